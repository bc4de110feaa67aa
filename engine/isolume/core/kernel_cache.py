"""Compiled kernels on disk, in the user's cache folder.

numba's own cache lies beside the code, misses a change in another file, and trusts what it reads.
Here a file is named by a hash of all that its machine code depends on, and has a checksum.
It ends in ".kernel", or in ".unoptimised" until that replaces it. See `kernel_codegen`.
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
from typing import Any, NamedTuple, Self

import llvmlite.binding as llvm
import numpy as np
import platformdirs

from isolume.core.kernel_loader import numba_module
from isolume.core.writing import replacing, try_lock

VERSION = 5
"""Part of every kernel's key. Raise it when the `kernel_` modules start to make other code."""
OPTIMISED, UNOPTIMISED = ".kernel", ".unoptimised"
MAX_BYTES = 200 << 20
"""Past this size the oldest files are deleted. One version's kernels take about 2 MB."""
SHIPPED = Path(__file__).parents[1] / "kernels"
"""The kernels that came in a frozen game or a wheel. They suit any processor, and are only read."""
CHECKSUM_BYTES = 32


def cache_folder() -> Path:
    """Return the folder for the kernels of this processor. `NUMBA_CACHE_DIR` moves it."""
    if folder := os.environ.get("NUMBA_CACHE_DIR"):
        return Path(folder, "isolume", _processor())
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
    """Return the names of the files of machine code, by `stem_of` their kernels."""
    names: dict[str, set[str]] = {}
    for folder in SHIPPED, cache_folder():
        with suppress(OSError):
            for name in os.listdir(folder):  # noqa: PTH208, as making paths takes far longer
                if name.endswith((OPTIMISED, UNOPTIMISED)):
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


def stem_of(kernel: Any) -> str:
    """Return the start of a kernel's files' names. It changes whenever its machine code would."""
    return f"{kernel.__name__}-{digest((_describe_compiler(), _describe(kernel)))}"


class Compiled(NamedTuple):
    """One kernel for one mix of types, as a file holds it."""

    constants: bytes
    """The pickled list of Python's objects that it needs, such as the types of its results."""
    bitcode: bytes
    """What optimised code is made from. It is empty once that has been done."""
    machine_code: bytes = b""

    def with_code(self, optimised: bool) -> Self:
        """Return it with machine code of one tier."""
        from isolume.core.kernel_codegen import generate

        code = generate(self.bitcode, optimised)
        return self._replace(machine_code=code, bitcode=b"" if optimised else self.bitcode)


def fetch(name: str) -> Compiled | None:
    """Return the best code that is kept under a name. A file that is damaged counts as none."""
    data = read(name + OPTIMISED) or read(name + UNOPTIMISED)
    return Compiled(*pickle.loads(data)) if data else None


def store(name: str, compiled: Compiled) -> None:
    """Keep a kernel, if the disk will take it."""
    keep(name + (UNOPTIMISED if compiled.bitcode else OPTIMISED), pickle.dumps([*compiled]))
    if not compiled.bitcode and find(name + OPTIMISED):
        _delete(name + UNOPTIMISED)


def _delete(name: str) -> None:
    with suppress(OSError):
        (cache_folder() / name).unlink()


@contextmanager
def claim(name: str) -> Iterator[bool]:
    """Yield whether this process may compile a kernel. Only one does so at a time."""
    path = cache_folder() / f"{name}.lock"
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
            _delete(path.name)


def list_unoptimised() -> set[str]:
    """Return the names, with no suffix, of the kernels that are still to be optimised."""
    files = (name for names in list_kernels().values() for name in names)
    return {name.removesuffix(UNOPTIMISED) for name in files if name.endswith(UNOPTIMISED)}


def optimise_all() -> None:
    """Optimise every kernel in the cache, but for those that other processes are at."""
    tried: set[str] = set()
    while names := list_unoptimised() - tried:
        tried |= names
        for name in names:
            with claim(name) as is_ours:
                if is_ours:
                    with suppress(RuntimeError):  # LLVM refuses the bitcode of a newer version
                        if (compiled := fetch(name)) and compiled.bitcode:
                            store(name, compiled.with_code(optimised=True))
                    _delete(name + UNOPTIMISED)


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
    name = os.environ.get("NUMBA_CPU_NAME") or llvm.get_host_cpu_name()
    features = os.environ.get("NUMBA_CPU_FEATURES")
    with suppress(RuntimeError):  # LLVM cannot tell them on every system
        features = features or llvm.get_host_cpu_features().flatten()
    return f"{name}-{digest((features, os.environ.get('NUMBA_ENABLE_AVX')))[:8]}"


@functools.cache
def _describe_compiler() -> object:
    """Describe the compiler and the system that it compiles for."""
    # The ending of extension modules names Python's version, the system and the kind of processor.
    python, numpy = sysconfig.get_config_var("EXT_SUFFIX"), np.__version__.partition(".")[0]
    numba = numba_module("_version").get_versions()["version"]
    return python, numba, numpy, VERSION, os.environ.get("NUMBA_BOUNDSCHECK", "0") != "0"


def _describe(value: Any) -> str:
    """Return text that changes whenever a kernel that uses `value` would compile differently."""
    function = getattr(value, "py_func", value)
    if isinstance(function, FunctionType):
        return f"{getattr(value, 'options', '')} {_hash_function(function)}"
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
