"""The built-in functions that kernels call most, as a few instructions in the caller.

numba compiles a function of its own for `min`, `int` or `np.empty`, once for each mix of types.
These have the same types and results. Any other use of those names is still left to numba.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numba.core import cgutils, types
from numba.core.types.misc import unliteral
from numba.core.typing import npydecl
from numba.cpython.builtins import do_minmax
from numba.np import arrayobj

MEMINFO, DATA, SHAPE, STRIDES = 0, 4, 5, 6
"""The places of some fields in numba's struct for an array."""
REALS = types.Integer, types.Float


class Builtin(NamedTuple):
    """How to compile the calls of one function."""

    result: Callable[..., Any]
    """Given the typing context and the types of arguments, returns the result's, or else None."""
    emit: Callable[[Any, Any, Any, Any], Any]
    """Takes the context, the builder, the signature and the arguments, as numba's own do."""


def builtin_signature(typing: Any, callee: Any, arguments: Any) -> Any:
    """Return the signature of a call with these numba types, or None if it is left to numba."""
    builtin = BUILTINS.get(getattr(callee, "typing_key", None))
    plain = [*map(unliteral, arguments)] if builtin else []
    result = builtin.result(typing, *plain) if builtin and plain else None
    return None if result is None else result(*plain)


def _common_type(typing: Any, *numbers: Any) -> Any:
    is_known = len(numbers) > 1 and all(isinstance(each, REALS) for each in numbers)
    return typing.unify_types(*numbers) if is_known else None


def _extreme(is_better: Any, context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return do_minmax(context, builder, signature.args, values, is_better)


def _whole_type(typing: Any, number: Any, *base: Any) -> Any:
    if base or not isinstance(number, REALS):
        return None
    return number if isinstance(number, types.Integer) else types.intp


def _cast(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return context.cast(builder, values[0], signature.args[0], signature.return_type)


def _length_type(typing: Any, array: Any, *others: Any) -> Any:
    return types.intp if isinstance(array, types.Array) and array.ndim and not others else None


def _length(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.extract_value(values[0], (SHAPE, 0))


def _array_type(typing: Any, shape: Any, *dtypes: Any) -> Any:
    if len(dtypes) > 1 or not all(isinstance(each, types.DTypeSpec) for each in dtypes):
        return None
    axes, item = npydecl.parse_shape(shape), dtypes[0].dtype if dtypes else types.float64
    return types.Array(item, axes, "C") if axes else None


def _new_array(is_zeroed: bool, context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, shape = arrayobj._parse_empty_args(context, builder, signature, values)
    array = arrayobj._empty_nd_impl(context, builder, kind, shape)
    if is_zeroed:
        cgutils.memset(builder, array.data, builder.mul(array.itemsize, array.nitems), 0)
    return array._getvalue()


def _filled_type(typing: Any, shape: Any, value: Any = None, *dtypes: Any) -> Any:
    if not isinstance(value, REALS):
        return None
    return _array_type(typing, shape, *dtypes or [types.NumberClass(value)])


def _filled_array(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, shape = arrayobj._parse_empty_args(context, builder, signature, values)
    array = arrayobj._empty_nd_impl(context, builder, kind, shape)
    value = context.cast(builder, values[1], signature.args[1], kind.dtype)
    with cgutils.for_range(builder, array.nitems) as loop:
        arrayobj.store_item(context, builder, kind, value, builder.gep(array.data, [loop.index]))
    return array._getvalue()


BUILTINS: dict[object, Builtin] = {
    min: Builtin(_common_type, partial(_extreme, operator.lt)),
    max: Builtin(_common_type, partial(_extreme, operator.gt)),
    int: Builtin(_whole_type, _cast),
    len: Builtin(_length_type, _length),
    np.empty: Builtin(_array_type, partial(_new_array, False)),
    np.zeros: Builtin(_array_type, partial(_new_array, True)),
    np.full: Builtin(_filled_type, _filled_array),
}
