"""Kernels: plain Python functions over arrays, compiled by numba.

numba checks no bounds, so whoever calls a kernel validates its arguments first.
"""

import functools
import itertools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from isolume.core.arrays import Array
from isolume.core.kernel_cache import KernelCache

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
MAX_THREADS = 8
Function = TypeVar("Function", bound=Callable[..., Any])


KERNELS: list[Any] = []
"""Every kernel that Python can call."""


def _compiled(function: Function, **options: bool) -> Function:
    compile = numba.njit(error_model="numpy", no_cfunc_wrapper=True, **options)
    return cast(Function, compile(function))


def _cached(function: Function, allocates: bool) -> Function:
    compiled: Any = _compiled(function, nogil=True, _nrt=allocates)
    compiled._cache = KernelCache(compiled)
    KERNELS.append(compiled)
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Declare a kernel. It is compiled on first use, is cached on disk and releases the GIL."""
    return _cached(function, allocates=True)


def lean(function: Function) -> Function:
    """Declare a kernel that allocates no arrays, so that numba can omit reference counting."""
    return _cached(function, allocates=False)


def inner(function: Function) -> Function:
    """Declare a helper that only kernels can call. It must allocate no arrays."""
    return _compiled(function, no_cpython_wrapper=True, _nrt=False)


def inlined(function: Function) -> Function:
    """Declare an `inner` helper that is inlined into each caller."""
    return _compiled(function, forceinline=True, no_cpython_wrapper=True, _nrt=False)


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


def parts_of(count: int, most: int = MAX_THREADS, each: int = 1) -> list[slice]:
    """Split `count` items into at most `most` slices, each worth the cost of a thread.

    `each` is the cost of one item, counted in ticks of one unit. The number of slices is a power of
    two, so that most machines can share them evenly, and does not depend on the machine.
    """
    worth = max(min(count * each // WORTH_A_THREAD, most), 1)
    return _split(count, 1 << worth.bit_length() - 1)


def in_threads(work: Callable[[slice], Result], parts: list[slice]) -> list[Result]:
    """Run `work` on each slice in a thread pool, and return the results in order.

    The slices must not depend on one another. The calling thread does a share of the work.
    """
    threads = min(len(parts), os.cpu_count() or 1) if len(parts) > 1 else 1  # asking is slow
    if threads < 2:
        return [*map(work, parts)]
    own, *shares = (parts[part] for part in _split(len(parts), threads))
    others = _pool(os.getpid()).map(lambda share: [*map(work, share)], shares)
    return [*map(work, own), *itertools.chain(*others)]


def _split(count: int, parts: int) -> list[slice]:
    return [slice(count * n // parts, count * (n + 1) // parts) for n in range(parts)]


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Return the thread pool of a process id. A forked process has none of its parent's threads."""
    return ThreadPoolExecutor(MAX_THREADS)
