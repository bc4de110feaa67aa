"""Kernels: plain Python functions over arrays, compiled by numba.

numba checks no bounds, so whoever calls a kernel validates its arguments first.
"""

import functools
import itertools
import os
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core.registry import CPUDispatcher
from numba.extending import intrinsic

from isolume.core.arrays import Array
from isolume.core.kernel_cache import KernelCache
from isolume.core.kernel_compiler import Compiler
from isolume.core.threads import MAX_THREADS, thread_pool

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


class _Helper(CPUDispatcher):  # type: ignore[misc]
    """A function that only kernels can call."""

    takes_whole_arrays = True
    """It has the calling convention of `kernel_lowering`."""

    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        usual = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True}
        options = {"no_cpython_wrapper": True} | options
        super().__init__(function, targetoptions=usual | options, pipeline_class=Compiler)

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """Compile it for the types of the arguments, and not again for each constant's value."""
        return super().get_call_template([*map(numba.types.unliteral, arguments)], keywords)


class Kernel(_Helper):
    """A function that Python can call. Its machine code is kept on disk."""

    def __init__(self, function: Callable[..., Any], allocates: bool) -> None:
        super().__init__(function, no_cpython_wrapper=False, nogil=True, _nrt=allocates)
        self._cache = KernelCache(self)
        KERNELS.append(self)

    def _compilation_chain_init_hook(self) -> None:
        """Skip numba's slow search of all installed packages for extensions, as none is used."""

    def compile(self, signature: Any) -> Any:
        """Load the machine code for these types of arguments, or have one process compile it."""
        load_or_compile = functools.partial(super().compile, signature)

        def attempt() -> bool:
            with self._cache.claim(signature) as is_ours:
                if is_ours:
                    load_or_compile()
            return is_ours

        if not self._cache.holds(signature):
            on_cache_miss.get()(attempt)
        return load_or_compile()

    def load_cached(self, files: dict[str, set[str]]) -> Iterator[None]:
        """Load its signatures among the files of `list_kernels`, and yield after each new one."""
        for signature in self._cache.new_signatures(files.get(self.stem, set())):
            self.compile(signature)
            yield

    @property
    def stem(self) -> str:
        """A name that changes whenever its machine code would."""
        return self._cache.stem

    @functools.cached_property
    def _as_helper(self) -> _Helper:
        return _Helper(self.py_func, _nrt=self.targetoptions["_nrt"])

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """Type a call from another kernel, which links this one in as a helper."""
        return self._as_helper.get_call_template(arguments, keywords)

    def get_overload(self, signature: Any) -> Any:
        """Return the code for a call from another kernel."""
        return self._as_helper.get_overload(signature)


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


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        place = builder.gep(data, [context.cast(builder, arguments[1], index, numba.intp)])
        hints = [cgutils.int32_t(hint) for hint in (1, 3, 1)]  # write, high locality, data
        operands = [builder.bitcast(place, cgutils.voidptr_t), *hints]
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in operands])
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch"), operands
        )
        return context.get_dummy_value()

    return numba.void(array, index), emit


prefetch = cast(Callable[[Array, int], None], intrinsic(_prefetch))
"""In a kernel, starts to bring an item of a flat array into the processor's cache."""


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
    own, *shares = (parts[part] for part in _split(len(parts), threads))
    others = thread_pool().map(lambda share: [*map(work, share)], shares)
    return [*map(work, own), *itertools.chain(*others)]


def _split(count: int, parts: int) -> list[slice]:
    return [slice(count * n // parts, count * (n + 1) // parts) for n in range(parts)]
