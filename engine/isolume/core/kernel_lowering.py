"""numba's step from its own IR to LLVM's, made to emit a fraction of the instructions.

LLVM would remove the rest, so the machine code is the same. But making, printing, parsing and
removing them is most of the time that a kernel takes to compile.
"""

import operator
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial, reduce
from typing import Any

from numba.core import (
    analysis,
    cgutils,
    datamodel,
    errors,
    ir,
    lowering,
    pythonapi,
    types,
)
from numba.core.errors import new_error_context  # type: ignore[attr-defined]
from numba.core.runtime.context import NRTContext
from numba.core.types.containers import BaseNamedTuple, BaseTuple
from numba.core.types.iterators import RangeIteratorType, RangeType
from numba.core.types.misc import Optional
from numba.np import arrayobj

from isolume.core.kernel_builtins import BUILTINS, DATA, MEMINFO, SHAPE, STRIDES, builtin_signature

SCALARS = types.Number, types.Boolean
RANGES = RangeType, RangeIteratorType
_operators: dict[object, Any] = {}
"""The code of each operator for each signature of scalars."""


@contextmanager
def replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    """Change one of numba's objects for a block, which holds its lock. Other code is unaffected."""
    usual = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, usual)


class _WholeArray(datamodel.models.ArrayModel):  # type: ignore[misc]
    """Passes an array as one argument. numba passes seven or more, and so hundreds for a table."""

    def get_argument_type(self) -> Any:
        """Return the LLVM type of the one argument."""
        return self.get_value_type()

    def as_argument(self, builder: Any, value: Any) -> Any:
        """Return the array's struct as it is."""
        return value

    from_argument = as_argument


_MODELS = datamodel.default_manager.copy()
_MODELS.register(types.Array, _WholeArray)


def _passing_whole_arrays(method: Any) -> Any:
    """Make a method of `Lower` use the calling convention of `_WholeArray`."""

    def wrapped(lower: Any, *arguments: Any) -> Any:
        with replaced(lower.context, "get_arg_packer", partial(datamodel.ArgPacker, _MODELS)):
            return method(lower, *arguments)

    return wrapped


class Lower(lowering.Lower):  # type: ignore[misc]
    """Keeps values in registers, where numba would put them on the stack to read one field."""

    setup_function = _passing_whole_arrays(lowering.Lower.setup_function)
    extract_function_arguments = _passing_whole_arrays(lowering.Lower.extract_function_arguments)
    _lower_call_RecursiveCall = _passing_whole_arrays(lowering.Lower._lower_call_RecursiveCall)
    _wrap = _passing_whole_arrays(lowering.Lower.create_cpython_wrapper)

    def create_cpython_wrapper(self, release_gil: bool = False) -> None:
        """Make the function that Python calls."""
        with (
            replaced(pythonapi.PythonAPI, "to_native_value", _unbox),
            replaced(pythonapi.PythonAPI, "from_native_return", _box),
        ):
            self._wrap(release_gil)

    def _lower_call_normal(self, callee: Any, call: Any, signature: Any) -> Any:
        context, key = self.context, getattr(callee, "typing_key", None)
        if getattr(getattr(callee, "dispatcher", None), "takes_whole_arrays", False):
            emit = partial(self._call_helper, callee.dispatcher.overloads[signature.args])
        elif key is range and len(signature.args) < 3:
            emit = partial(self._range, context.get_value_type(signature.return_type))
        elif not call.kws and builtin_signature(context.typing_context, callee, signature.args):
            emit = partial(BUILTINS[key].emit, context, self.builder, signature)
        else:
            return super()._lower_call_normal(callee, call, signature)
        return emit(self.fold_call_args(callee, signature, call.args, call.vararg, call.kws))

    @_passing_whole_arrays
    def _call_helper(self, helper: Any, arguments: Any) -> Any:
        """Call a helper. It writes any exception straight to where this function's caller looks."""
        context, builder, described = self.context, self.builder, helper.fndesc
        if isinstance(described.restype, Optional):
            raise errors.TypingError(f"{described.qualname} returns None in only some cases")
        context.add_linking_libs([helper.library])
        function = context.declare_function(builder.module, described)
        place = cgutils.alloca_once(builder, function.args[0].type.pointee)
        packed = context.get_arg_packer(described.argtypes).as_arguments(builder, arguments)
        status = builder.call(function, [place, self.function.args[1], *packed])
        with cgutils.if_unlikely(builder, builder.icmp_signed("!=", status, status.type(0))):
            builder.ret(status)
        return context.get_returned_value(builder, described.restype, builder.load(place))

    def _range(self, struct: Any, bounds: Any) -> Any:
        """Return the struct of `range(*bounds)`, whose step is 1."""
        number = bounds[0].type
        return _pack(self.builder, struct, *(number(0), *bounds)[-2:], number(1))

    def _iterate(self, resty: Any, expr: Any) -> Any:
        """Start a loop over a range whose step is 1, or take a step in one. Else give None."""
        builder, struct = self.builder, self.context.get_value_type(resty)
        fields = cgutils.unpack_tuple(builder, self.loadvar(expr.value.name))
        zero, one = fields[1].type(0), fields[1].type(1)
        if expr.op == "iternext":
            next_place, _, step, count_place = fields
            number, count = builder.load(next_place), builder.load(count_place)
            builder.store(builder.add(number, step), next_place)
            builder.store(builder.sub(count, one, flags=["nsw"]), count_place)
            return _pack(builder, struct, number, builder.icmp_signed(">", count, zero))
        if len(fields) > 3 or fields[2] != one:
            return None
        start, stop, _ = fields
        count = builder.sub(stop, start)
        count = builder.select(builder.icmp_signed(">", count, zero), count, zero)
        places = [cgutils.alloca_once_value(builder, each) for each in (start, count)]
        return _pack(builder, struct, places[0], stop, one, places[1])

    def _find_singly_assigned_variable(self) -> None:
        """Find the variables that need no place on the stack, and those that count no reference.

        An argument that is never assigned is borrowed from the caller, and so are its fields.
        """
        assignments = [
            (label, each)
            for label, block in self.blocks.items()
            for each in block.find_insts(ir.Assign)
        ]
        counts = Counter(each.target.name for _, each in assignments)
        once = {x.target.name: (label, x) for label, x in assignments if counts[x.target.name] == 1}
        plain = {name for name in counts if not self._holds_reference(name)}
        self._borrowed: set[str] = set()
        for name, (_, each) in once.items():
            if name not in plain and self._borrowed_type(each.value) == self.typeof(name):
                self._borrowed.add(name)
        self._uncounted = plain | self._borrowed
        # Blocks are lowered in the order of their labels, and a value must come before its uses.
        dominators = analysis.compute_cfg_from_blocks(self.blocks).dominators()
        local, early = set(once), set(once)
        for label, names in analysis.compute_use_defs(self.blocks).usemap.items():
            local -= names
            for name in names & early:
                if not (once[name][0] < label and once[name][0] in dominators.get(label, ())):
                    early.remove(name)
        self._singly_assigned_vars = local | (early & self._uncounted)
        self._blk_local_varmap: dict[str, Any] = {}

    def _borrowed_type(self, value: Any) -> Any:
        """Return the type of a value that the caller keeps alive, or None for any other."""
        if isinstance(value, ir.Arg):
            return self.typeof(f"arg.{value.name}")
        if isinstance(value, ir.Var):
            return self.typeof(value.name) if value.name in self._borrowed else None
        if (index := self._field_index(value)) is None or value.value.name not in self._borrowed:
            return None
        return self.typeof(value.value.name)[index]

    def _field_index(self, value: Any) -> int | None:
        """Return which field of a named tuple an expression reads, if it reads one."""
        if not (isinstance(value, ir.Expr) and value.op == "getattr"):
            return None
        kind = self.typeof(value.value.name)
        is_field = isinstance(kind, BaseNamedTuple) and value.attr in kind.fields
        return kind.fields.index(value.attr) if is_field else None

    def _holds_reference(self, name: str) -> bool:
        model = self.context.data_model_manager[self.typeof(name)]
        return bool(self.context.enable_nrt and model.contains_nrt_meminfo())

    def lower_block(self, block: Any) -> None:
        """Lower a block, but for the releases that would do nothing."""
        self.pre_block(block)
        with new_error_context("lowering {lower.loc}", lower=self):
            for each in block.body:
                if not (isinstance(each, ir.Del) and each.value in self._uncounted):
                    self.loc = each.loc
                    self.lower_inst(each)
        self.post_block(block)

    def lower_inst(self, inst: Any) -> None:
        """Lower a statement."""
        if not isinstance(inst, ir.Assign):
            super().lower_inst(inst)
            return
        name, value = inst.target.name, inst.value
        if name not in self._borrowed:
            self.storevar(self.lower_assign(self.typeof(name), inst), name)
        elif isinstance(value, ir.Arg):
            self.storevar(self.fnargs[value.index], name)
        elif isinstance(value, ir.Var):
            self.storevar(self.loadvar(value.name), name)
        else:
            self.storevar(self._part_of(value.value, self._field_index(value)), name)

    def _part_of(self, variable: Any, index: Any) -> Any:
        return self.builder.extract_value(self.loadvar(variable.name), index)

    def storevar(self, value: Any, name: str, argidx: int | None = None) -> None:
        """Give a variable a value."""
        if name in self._uncounted and name not in self._singly_assigned_vars:
            self.builder.store(value, self.getvar(name))
        else:
            super().storevar(value, name)

    def alloca_lltype(self, name: str, lltype: Any, datamodel: Any = None) -> Any:
        """Make a place on the stack, with nothing for a debugger."""
        return cgutils.alloca_once(self.builder, lltype, name=name, zfill=False)

    def lower_expr(self, resty: Any, expr: Any) -> Any:
        """Lower an expression."""
        if expr.op in ("getitem", "static_getitem"):
            index = expr.index if expr.op == "getitem" else expr.index_var
            kind = self.typeof(expr.value.name)
            if index is not None and (item := self._item(expr.value, index)):
                value = arrayobj.load_item(self.context, self.builder, kind, item)
                return self.context.cast(self.builder, value, kind.dtype, resty)
        if expr.op in ("getiter", "iternext") and isinstance(self.typeof(expr.value.name), RANGES):
            return self._iterate(resty, expr) or super().lower_expr(resty, expr)
        if expr.op in ("pair_first", "pair_second") and isinstance(resty, SCALARS):
            return self._part_of(expr.value, int(expr.op == "pair_second"))
        if (index := self._field_index(expr)) is not None:
            field, kind = self._part_of(expr.value, index), self.typeof(expr.value.name)[index]
            self.incref(kind, field)
            return self.context.cast(self.builder, field, kind, resty)
        is_shape = expr.op == "getattr" and expr.attr == "shape"
        if is_shape and isinstance(self.typeof(expr.value.name), types.Array):
            return self._part_of(expr.value, SHAPE)
        return super().lower_expr(resty, expr)

    def lower_binop(self, resty: Any, expr: Any, op: Any) -> Any:
        """Lower an operator. numba would search for its code several times at each use."""
        signature, cast = self.fndesc.calltypes[expr], partial(self.context.cast, self.builder)
        if op is operator.pow or not all(isinstance(each, SCALARS) for each in signature.args):
            return super().lower_binop(resty, expr, op)  # which unrolls a constant power
        if (key := (op, signature)) not in _operators:
            function = self.context.typing_context.resolve_value_type(op)
            exact = function.get_call_type(self.context.typing_context, signature.args, {})
            _operators[key] = self.context.get_function(function, exact)
        operands = [
            cast(self.loadvar(each.name), self.typeof(each.name), kind)
            for each, kind in zip((expr.lhs, expr.rhs), signature.args, strict=True)
        ]
        return cast(_operators[key](self.builder, operands), signature.return_type, resty)

    def lower_setitem(self, target: Any, index: Any, value: Any, signature: Any) -> None:
        """Lower `target[index] = value`."""
        kind, given = self.typeof(target.name), self.typeof(value.name)
        if isinstance(given, SCALARS) and (item := self._item(target, index)):
            cast = partial(self.context.cast, self.builder)
            number = cast(self.loadvar(value.name), given, signature.args[2])
            number = cast(number, signature.args[2], kind.dtype)
            arrayobj.store_item(self.context, self.builder, kind, number, item)
        else:
            super().lower_setitem(target, index, value, signature)

    def _item(self, array: Any, index: Any) -> Any:
        """Return a pointer to `array[index]` if that is one number, and otherwise None."""
        kind, index_kind, builder = self.typeof(array.name), self.typeof(index.name), self.builder
        is_tuple = isinstance(index_kind, BaseTuple)
        kinds = list(index_kind) if is_tuple else [index_kind]
        if not (
            isinstance(kind, types.Array)
            and isinstance(kind.dtype, SCALARS)
            and len(kinds) == kind.ndim
            and all(isinstance(each, types.Integer) for each in kinds)
        ):
            return None
        struct, given = self.loadvar(array.name), self.loadvar(index.name)
        shape, indices = [], []
        for axis, each in enumerate(kinds):
            shape.append(side := builder.extract_value(struct, (SHAPE, axis)))
            at = builder.extract_value(given, axis) if is_tuple else given
            indices.append(arrayobj.fix_integer_index(self.context, builder, each, at, side))
        strides = [
            builder.extract_value(struct, (STRIDES, n))
            for n in range(kind.ndim)
            if kind.layout == "A"
        ]
        return cgutils.get_item_pointer2(
            self.context,
            builder,
            builder.extract_value(struct, DATA),
            shape,
            strides,
            kind.layout,
            indices,
            boundscheck=self.context.enable_boundscheck,
        )


def _pack(builder: Any, struct: Any, *fields: Any) -> Any:
    """Return a value of an LLVM struct type, made of these fields."""
    value = cgutils.get_null_value(struct)
    for index, field in enumerate(fields):
        value = builder.insert_value(value, field, index)
    return value


_all_meminfos = NRTContext.get_meminfos


def meminfos_of(runtime: Any, builder: Any, kind: Any, value: Any) -> Any:
    """Return the reference counts in a value. numba would read each field of an array for them."""
    if isinstance(kind, types.Array):
        return [(kind, builder.extract_value(value, MEMINFO))]
    return _all_meminfos(runtime, builder, kind, value)


_checked_unbox = pythonapi.PythonAPI.to_native_value


def _unbox(api: Any, kind: Any, given: Any) -> Any:
    """Unbox an argument. Its fingerprint has settled the types of arrays and tuples."""
    context, builder = api.context, api.builder
    if isinstance(kind, types.Array):
        place = cgutils.alloca_once(builder, context.get_value_type(kind), zfill=False)
        adapt = api.nrt_adapt_ndarray_from_python if context.enable_nrt else api.numba_array_adaptor
        adapt(given, builder.bitcast(place, api.voidptr))
        return pythonapi.NativeValue(builder.load(place))
    if isinstance(kind, BaseTuple):
        parts = [_unbox(api, each, api.tuple_getitem(given, n)) for n, each in enumerate(kind)]
        errors = (each.is_error for each in parts if each.is_error is not cgutils.false_bit)
        whole = context.make_tuple(builder, kind, [each.value for each in parts])
        return pythonapi.NativeValue(whole, reduce(builder.or_, errors, cgutils.false_bit))
    return _checked_unbox(api, kind, given)


_pickling_box = pythonapi.PythonAPI.from_native_return


def _box(api: Any, kind: Any, value: Any, environment: Any) -> Any:
    """Box a result. numba would unpickle its class in each call, and here it is a constant."""

    def constant(each: object) -> Any:
        api.incref(pointer := environment.read_const(environment.add_const(each)))
        return pointer

    with replaced(api, "serialize_object", constant), replaced(api, "unserialize", lambda x: x):
        return _pickling_box(api, kind, value, environment)
