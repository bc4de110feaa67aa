"""Compiled kernels on disk, in the user's cache folder.

numba's own cache lies beside the code, misses a change in another file, and trusts what it reads.
Here a file is named by a hash of all that its machine code depends on, and has a checksum.
"""

import functools
import hashlib
import os
import pickle
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core import caching, compiler, registry, serialize
from numba.core.runtime import rtsys

from isolume.core import kernel_compiler
from isolume.core.writing import replacing, try_lock

MAX_BYTES = 200 << 20
"""Past this size the oldest files are deleted. One version's kernels take about 3 MB."""
SHIPPED = Path(__file__).parents[1] / "kernels"
"""The kernels that came in a frozen game or a wheel. They suit any processor, and are only read."""
CHECKSUM_BYTES = 32


def cache_folder() -> Path:
    """Return the folder for the kernels of this processor. `NUMBA_CACHE_DIR` moves it."""
    if numba.config.CACHE_DIR:
        return Path(numba.config.CACHE_DIR, "isolume", _processor())
    return platformdirs.user_cache_path("isolume", appauthor=False) / "kernels" / _processor()


def cache_is_writable() -> bool:
    """Return whether a kernel that is compiled now can be kept."""
    with suppress(OSError):
        _prepare(cache_folder())
    return os.access(cache_folder(), os.W_OK)


def find(name: str) -> Path | None:
    """Return the file of this name, from the shipped kernels or else from the user's."""
    paths = (folder / name for folder in (SHIPPED, cache_folder()))
    return next(filter(os.path.exists, paths), None)


def list_kernels() -> dict[str, set[str]]:
    """Return the names of the files of machine code, by their kernels' `KernelCache.stem`."""
    names: dict[str, set[str]] = {}
    for folder in SHIPPED, cache_folder():
        with suppress(OSError):
            for name in os.listdir(folder):  # noqa: PTH208, as making paths takes far longer
                if name.endswith(".kernel"):
                    names.setdefault(name.rpartition("-")[0], set()).add(name)
    return names


def keep(name: str, data: bytes) -> None:
    """Write a file of the cache, if the disk will take it."""
    with suppress(OSError):
        _prepare(cache_folder())
        with replacing(cache_folder() / name) as draft:
            draft.write_bytes(hashlib.sha256(data).digest() + data)


def read(name: str) -> bytes | None:
    """Return what `keep` wrote, or None if the file is missing or damaged."""
    with suppress(OSError):
        data = path.read_bytes() if (path := find(name)) else b""
        if hashlib.sha256(data[CHECKSUM_BYTES:]).digest() == data[:CHECKSUM_BYTES]:
            return data[CHECKSUM_BYTES:]
    return None


def digest(value: object) -> str:
    """Return a short hash of a value's `repr`, for a file's name."""
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """The cache of one kernel. Any trouble with its files costs a recompile and nothing more."""

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel

    @functools.cached_property
    def stem(self) -> str:
        """The start of its files' names. It changes whenever the kernel's machine code would."""
        key = _describe_compiler(), _describe(self._kernel)
        return f"{self._kernel.__name__}-{digest(key)}"

    def holds(self, signature: Any) -> bool:
        """Return whether there is a file for these types of arguments."""
        return find(self._name(signature)) is not None

    def new_signatures(self, names: set[str]) -> Iterator[Any]:
        """Yield the types of arguments in some of its files, but for those that are loaded."""
        for name in names - set(map(self._name, self._kernel.signatures)):
            if content := _unpickled(name):
                yield content[0]

    @contextmanager
    def claim(self, signature: Any) -> Iterator[bool]:
        """Yield whether this process may compile these types. Only one does so at a time."""
        path = (cache_folder() / self._name(signature)).with_suffix(".lock")
        try:
            _prepare(cache_folder())
            lock = try_lock(path)
        except OSError:  # with no cache, each process compiles for itself
            yield True
            return
        try:
            yield lock is not None
        finally:
            if lock:
                lock.close()
                with suppress(OSError):
                    path.unlink()

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return the machine code for these types of arguments, or None if it must be compiled."""
        if not (content := _unpickled(self._name(signature))):
            return None
        rtsys.initialize(context)  # and none of the rest of the compiler, which is slow to import
        return compiler.CompileResult._rebuild(context, *content[1])

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Keep the machine code for these types of arguments."""
        code = serialize.dumps((signature, compiled._replace(type_annotation="")._reduce()))
        keep(self._name(signature), pickle.dumps(([*_tuple_fields(signature)], code)))

    def _name(self, signature: Any) -> str:
        return f"{self.stem}-{digest([*map(_describe_type, signature)])}.kernel"


def _unpickled(name: str) -> Any:
    """Return a file's signature and machine code, or None if it is missing, damaged or stale."""
    with suppress(Exception):  # unpickling can raise anything
        tuples, code = pickle.loads(read(name) or b"")
        # Unpickling the type of a tuple whose fields have changed would mislead numba for good.
        if all(kind._fields == fields for kind, fields in tuples):
            return pickle.loads(code)
    return None


def _tuple_fields(kinds: Any) -> Iterator[tuple[type, tuple[str, ...]]]:
    """Yield the class and the fields of each named tuple among some numba types, at any depth."""
    for kind in kinds:
        if isinstance(kind, numba.types.BaseNamedTuple):
            yield kind.instance_class, kind.fields
        if isinstance(kind, numba.types.BaseTuple):
            yield from _tuple_fields(kind)


@functools.cache
def _prepare(folder: Path) -> None:
    """Make the folder, and delete the oldest files if it has grown too large."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    files, size = {path: path.stat() for path in folder.iterdir()}, 0
    for path in sorted(files, key=lambda path: -files[path].st_mtime):
        if (size := size + files[path].st_size) > MAX_BYTES:
            path.unlink(missing_ok=True)


@functools.cache
def _processor() -> str:
    """Return a name for the processor that numba compiles for."""
    # Not LLVM's name for the system, which on macOS changes with each update.
    _, name, features = registry.cpu_target.target_context.codegen().magic_tuple()
    return f"{name}-{digest(features)[:8]}"


@functools.cache
def _describe_compiler() -> object:
    """Describe the compiler and the system that it compiles for."""
    # The ending of extension modules names Python's version, the system and the kind of processor.
    python, numpy = sysconfig.get_config_var("EXT_SUFFIX"), np.__version__.partition(".")[0]
    versions = python, numba.__version__, numpy, kernel_compiler.VERSION
    return versions, bool(numba.config.BOUNDSCHECK)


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
    if isinstance(function, FunctionType) and function.__module__.startswith("numba."):
        return function.__qualname__  # numba's version stands for its code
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
