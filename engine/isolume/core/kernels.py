"""Kernels: plain Python functions over arrays, compiled by numba.

numba checks no bounds, so whoever calls a kernel validates its arguments first. numba is
imported only when a kernel has to be compiled.
"""

import functools
import inspect
import os
import pickle
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import ir

from isolume.core import kernel_cache, kernel_loader
from isolume.core.arrays import Array
from isolume.core.kernel_cache import OPTIMISED, Compiled
from isolume.core.kernel_loader import fingerprint
from isolume.core.threads import MAX_THREADS, SharedWork

Record = Any
"""One element of a structured array."""
whole = cast(Callable[[Any], int], np.int64)
"""Casts to int64 in a kernel. `int` keeps a narrow or literal type, which costs a recompile."""
single = cast(Callable[[Any], float], np.float32)
"""Casts to float32 in a kernel."""
unsigned = cast(Callable[[Any], int], np.uint32)
"""Casts to uint32 in a kernel. numba skips the negative-index test for such an index."""
Result = TypeVar("Result")
WORTH_A_THREAD = 10_000
"""The least work, counted in ticks of one unit, that pays for handing it to a thread."""
CORES = os.cpu_count() or 1
Function = TypeVar("Function", bound=Callable[..., Any])
Attempt = Callable[[], bool]
"""Compiles a kernel. It returns False at once if another process is compiling that kernel."""
RETRY_SECONDS = 0.05


def keep_trying(attempt: Attempt) -> None:
    """Compile a kernel, or wait for the process that is doing so."""
    while not attempt():
        time.sleep(RETRY_SECONDS)


on_cache_miss: ContextVar[Callable[[Attempt], None]] = ContextVar("miss", default=keep_trying)
"""What this thread does when it calls a kernel that has not been compiled yet."""
_will_be_optimised: list[Callable[[], bool]] = []


@contextmanager
def optimised_later(is_arranged: Callable[[], bool]) -> Iterator[None]:
    """Let all threads use unoptimised kernels in the block, as long as `is_arranged` says so.

    It is asked before each one is loaded or compiled, and should see that a worker optimises it.
    """
    _will_be_optimised.append(is_arranged)
    try:
        yield
    finally:
        _will_be_optimised.remove(is_arranged)
        for each in KERNELS:
            each.drop_unoptimised()


def is_in_a_hurry() -> bool:
    """Return whether some thread is in a block of `optimised_later`."""
    return bool(_will_be_optimised)


def _may_be_unoptimised() -> bool:
    return any(is_arranged() for is_arranged in _will_be_optimised)


class _Helper:
    """A function that only kernels can call. numba knows nothing of it until one is compiled."""

    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        functools.update_wrapper(cast(Any, self), function)
        self.py_func, self.options = function, options

    @functools.cached_property
    def _numba_type_(self) -> Any:
        """What numba takes it for, in a kernel that calls it."""
        from isolume.core.kernel_compiler import type_of

        return type_of(self.py_func, **self.options)


class _Elementwise(_Helper):
    """A helper that Python can call too, as the plain function."""

    def __call__(self, *arguments: Any) -> Any:
        return self.py_func(*arguments)


class Kernel(_Helper):
    """A function that Python can call. Its machine code is kept on disk.

    Another kernel that calls it links it in, as a helper.
    """

    def __init__(self, function: Callable[..., Any], allocates: bool) -> None:
        super().__init__(function, _nrt=allocates)
        self.signatures: dict[str, Callable[..., Any]] = {}
        """The function for each mix of types that has been loaded, by its name in the cache."""
        self.unoptimised: set[str] = set()
        """The names of those that are still to be replaced."""
        self._by_fingerprint: dict[int, Callable[..., Any]] = {}
        KERNELS.append(self)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """Run it, after loading or compiling it if these types of arguments are new."""
        if keywords:
            arguments = inspect.signature(self.py_func).bind(*arguments, **keywords).args
        function = self._by_fingerprint.get(fingerprint(*arguments)) or self._prepare(arguments)
        return function(*arguments)

    @functools.cached_property
    def stem(self) -> str:
        """A name that changes whenever its machine code would."""
        return kernel_cache.stem_of(self)

    def _prepare(self, arguments: tuple[Any, ...]) -> Callable[..., Any]:
        """Return the function for some arguments. One process compiles it, if none has yet."""
        name = f"{self.stem}-{kernel_cache.digest(kernel_loader.describe(arguments))}"

        def translate() -> Compiled:
            from isolume.core.kernel_compiler import translate

            return Compiled(*translate(self.py_func, arguments, **self.options))

        if not (name in self.signatures or self._load(name, kernel_cache.fetch(name))):
            on_cache_miss.get()(functools.partial(self._attempt, name, translate))
        function = self._by_fingerprint[fingerprint(*arguments)] = self.signatures[name]
        return function

    def _attempt(self, name: str, translate: Callable[[], Compiled]) -> bool:
        with kernel_cache.claim(name) as is_ours:
            if is_ours and not self._load(name, compiled := kernel_cache.fetch(name)):
                source = compiled if compiled and compiled.bitcode else translate()
                compiled = source.with_code(optimised=not _may_be_unoptimised())
                kernel_cache.store(name, compiled)
                self._install(name, compiled)
        return is_ours

    def _load(self, name: str, compiled: Compiled | None) -> bool:
        """Use what the cache holds, and return whether it would do."""
        if compiled is None or (compiled.bitcode and not _may_be_unoptimised()):
            return False
        self._install(name, compiled)
        return True

    def _install(self, name: str, compiled: Compiled) -> None:
        """Make calls use this code from now on. A thread that is in the old code keeps that."""
        constants = pickle.loads(compiled.constants)
        function = kernel_loader.load(compiled.machine_code, self.py_func.__name__, constants)
        self.signatures[name] = function
        (self.unoptimised.add if compiled.bitcode else self.unoptimised.discard)(name)
        self._by_fingerprint.clear()

    def drop_unoptimised(self) -> None:
        """Have the next call of each unoptimised version load or compile the optimised one."""
        while self.unoptimised:
            del self.signatures[self.unoptimised.pop()]
            self._by_fingerprint.clear()

    def load_cached(self, files: dict[str, set[str]]) -> Iterator[None]:
        """Load what is new of it among the files of `list_kernels`, and yield after each."""
        for file in files.get(self.stem, ()):
            name = file.rpartition(".")[0]
            is_better = name in self.unoptimised and file.endswith(OPTIMISED)
            if is_better or name not in self.signatures:
                with suppress(AttributeError, ImportError):  # it names a class that is gone
                    self._load_or_optimise(name)
                yield

    def _load_or_optimise(self, name: str) -> None:
        if (compiled := kernel_cache.fetch(name)) and not self._load(name, compiled):
            on_cache_miss.get()(functools.partial(self._attempt, name, lambda: compiled))


KERNELS: list[Kernel] = []
"""Every kernel of the modules that have been imported."""


def kernel(function: Function) -> Function:
    """Declare a kernel. It is compiled on first use, is cached on disk and releases the GIL."""
    return cast(Function, Kernel(function, allocates=True))


def lean(function: Function) -> Function:
    """Declare a kernel that allocates no arrays, so that numba can omit reference counting."""
    return cast(Function, Kernel(function, allocates=False))


def inner(function: Function) -> Function:
    """Declare a helper that only kernels can call. It must allocate no arrays."""
    return cast(Function, _Helper(function, _nrt=False))


def inlined(function: Function) -> Function:
    """Declare an `inner` helper that is inlined into each caller."""
    return cast(Function, _Helper(function, forceinline=True, _nrt=False))


def elementwise(function: Function) -> Function:
    """Declare an `inlined` helper of plain arithmetic, which also works on numpy arrays."""
    return cast(Function, _Elementwise(function, forceinline=True, _nrt=False))


@inner
def extremes(values: Array) -> tuple[Any, Any]:
    """In a kernel, return the least and the greatest of one or more numbers.

    numba takes ten times as long to compile an array's own `min` and `max`.
    """
    least = greatest = values[0]
    for index in range(1, len(values)):
        least, greatest = min(least, values[index]), max(greatest, values[index])
    return least, greatest


def intrinsic(function: Callable[..., Any]) -> Any:
    """Declare a helper in LLVM's instructions, as with numba's decorator of this name."""
    return _Helper(function, is_intrinsic=True)


def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    from numba.core import cgutils, types

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        place = builder.gep(data, [context.cast(builder, arguments[1], index, types.intp)])
        hints = [cgutils.int32_t(hint) for hint in (1, 3, 1)]  # write, high locality, data
        operands = [builder.bitcast(place, cgutils.voidptr_t), *hints]
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in operands])
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch"), operands
        )
        return context.get_dummy_value()

    return types.void(array, index), emit


def _trailing_zeros(typing: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return bits(bits), emit


prefetch = cast(Callable[[Array, int], None], intrinsic(_prefetch))
"""In a kernel, starts to bring an item of a flat array into the processor's cache."""
trailing_zeros = cast(Callable[[int], int], intrinsic(_trailing_zeros))
"""In a kernel, counts the zero bits below the lowest one that is set."""


def parts_of(count: int, most: int | None = None, each: int = 1) -> list[slice]:
    """Split `count` items into at most `most` slices, each worth the cost of a thread.

    `each` is the cost of one item, counted in ticks of one unit. The number of slices is a power of
    two, so that threads can share them evenly. By default `most` is the number of threads, so work
    whose result depends on its slices must give its own.
    """
    worth = max(min(count * each // WORTH_A_THREAD, most or min(CORES, MAX_THREADS)), 1)
    return _split(count, 1 << worth.bit_length() - 1)


def in_threads(work: Callable[[slice], Result], parts: list[slice]) -> list[Result]:
    """Run `work` on each slice in a thread pool, and return the results in order.

    The slices must not depend on one another. The calling thread does a share of the work.
    """
    threads = min(len(parts), CORES)
    if threads < 2:
        return [*map(work, parts)]
    return SharedWork(work, parts, threads - 1).finish()


def _split(count: int, parts: int) -> list[slice]:
    return [slice(count * n // parts, count * (n + 1) // parts) for n in range(parts)]
