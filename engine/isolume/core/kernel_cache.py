"""Compiled kernels on disk, in the user's cache folder.

numba's own cache lies beside the code, misses a change in another file, and trusts what it reads.
Here a file is named by a hash of all that its machine code depends on, and has a checksum.
"""

import functools
import hashlib
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core import caching, compiler, serialize

MAX_BYTES = 200 << 20
"""Past this size the oldest files are deleted. One version's kernels take about 7 MB."""


def cache_folder() -> Path:
    """Return the folder for compiled kernels. `NUMBA_CACHE_DIR` moves it."""
    if numba.config.CACHE_DIR:
        return Path(numba.config.CACHE_DIR, "isolume")
    return platformdirs.user_cache_path("isolume", appauthor=False) / "kernels"


def cache_is_writable() -> bool:
    """Return whether a kernel that is compiled now can be kept."""
    with suppress(OSError):
        _prepare(cache_folder())
    return os.access(cache_folder(), os.W_OK)


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """The cache of one kernel. Any trouble with its files costs a recompile and nothing more."""

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return the machine code for these argument types, or None if it must be compiled."""
        context.refresh()
        file = self._file(signature, context.codegen())
        with suppress(Exception):  # unpickling a damaged file can raise anything
            checksum, data = file.load(0)
            if hashlib.sha256(data).digest() == checksum:
                return compiler.CompileResult._rebuild(context, *pickle.loads(data))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Keep the machine code for these argument types, if the disk will take it."""
        file, data = self._file(signature, compiled.codegen), serialize.dumps(compiled._reduce())
        with suppress(OSError):
            _prepare(cache_folder())
            file.flush()  # or a damaged index would be read
            file.save(0, (hashlib.sha256(data).digest(), data))

    def _file(self, signature: Any, codegen: Any) -> Any:
        key = [
            *(sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK),
            *(codegen.magic_tuple(), *map(_describe_type, signature), _describe(self._kernel)),
        ]
        name = f"{self._kernel.__name__}-{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}"
        return caching.IndexDataCacheFile(cache_folder(), name, None)


@functools.cache
def _prepare(folder: Path) -> None:
    """Make the folder, and delete the oldest files if it has grown too large."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    files, size = {path: path.stat() for path in folder.iterdir()}, 0
    for path in sorted(files, key=lambda path: -files[path].st_mtime):
        if (size := size + files[path].st_size) > MAX_BYTES:
            path.unlink(missing_ok=True)


def _describe_type(kind: Any) -> object:
    """Describe a numba type with its tuple fields.

    numba's name omits them, but the code needs them.
    """
    if isinstance(kind, numba.types.BaseTuple):
        return str(kind), getattr(kind, "fields", ()), [*map(_describe_type, kind)]
    return str(kind)


def _describe(value: Any) -> str:
    """Return text that changes whenever a kernel that uses `value` would compile differently."""
    function = getattr(value, "py_func", None) or getattr(value, "_defn", value)
    if isinstance(function, FunctionType):
        return f"{getattr(value, 'targetoptions', '')} {_hash_function(function)}"
    if isinstance(value, np.ndarray):
        return repr((value.dtype, value.shape, value.tobytes()))
    if isinstance(value, tuple):
        return repr([*map(_describe, value)])
    return repr((value, getattr(value, "_fields", ())))


@functools.cache
def _hash_function(function: Callable[..., Any]) -> str:
    """Hash a function's code, with the constants and functions that it uses from any file."""
    parts: list[object] = [function.__module__, function.__qualname__, function.__defaults__]
    for code in _code_objects(function.__code__):
        values = [each for each in code.co_consts if not isinstance(each, CodeType)]
        parts += code.co_code, code.co_names, [x for x in values if x is not function.__doc__]
        for value in (function.__globals__.get(name) for name in code.co_names):
            if not isinstance(value, ModuleType):
                parts.append(_describe(value))
            elif value.__name__.partition(".")[0] == function.__module__.partition(".")[0]:
                parts += (_describe(vars(value).get(name)) for name in code.co_names)
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _code_objects(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_objects(constant)
