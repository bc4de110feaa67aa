"""numba's compiler, without the work that the engine's kernels do not need.

numba treats every function as one that Python may call: it optimises each helper alone, makes
machine code for it, and does both again in every caller. Here a helper is only simplified, and a
kernel is optimised once, with all of its helpers. This relies on numba's internals, so
`pyproject.toml` bounds its version.
"""

import operator
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import llvmlite.binding as llvm
from numba.core import (
    codegen,
    compiler,
    datamodel,
    ir,
    lowering,
    typed_passes,
    types,
    untyped_passes,
)
from numba.core.compiler_machinery import register_pass

VERSION = 1
"""Part of every cached kernel's key. Raise it when this file changes the machine code."""
UNUSED_PASSES = {
    untyped_passes.WithLifting,
    untyped_passes.InlineClosureLikes,
    untyped_passes.RewriteDynamicRaises,
    untyped_passes.InlineInlinables,
    untyped_passes.FindLiterallyCalls,
    untyped_passes.LiteralUnroll,
    untyped_passes.LiteralPropagationSubPipelinePass,
    typed_passes.NopythonRewrites,
}
"""Without these, a kernel has no `with` or closure, and each array operator makes an array."""
_INDEXING = operator.getitem, operator.setitem, len
_WRAPPER, _ENVIRONMENT = "_ZN7cpython", "_ZN08NumbaEnv"
_SCALARS = types.Number, types.Boolean
_signatures: dict[object, Any] = {}


def _is_wrapper(function: Any) -> bool:
    """Return whether an LLVM function is the one that unboxes Python's arguments."""
    return bool(function.name.startswith(_WRAPPER))


class _HelperLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """The LLVM IR of a function that is only ever linked into others."""

    _has_wrapper = False

    @property
    def codegen(self) -> Any:
        """Where numba sets the function's environment. With no machine code there is none."""
        return self._codegen if self._has_wrapper else self

    def set_env(self, name: str, environment: Any) -> None:
        """Do nothing, in the place of the code generator."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        if any(map(_is_wrapper, module.functions)):
            self._has_wrapper = True
            self._run(module, "sroa", "instruction_combine", "simplify_cfg")
            return
        for function in module.functions:
            if not function.is_declaration:
                manager, builder = self._codegen._function_pass_manager()
                manager.run(function, builder)

    def _run(self, module: Any, *passes: str) -> None:
        manager = llvm.create_new_module_pass_manager()
        for name in passes:
            getattr(manager, f"add_{name}_pass")()
        manager.run(module, self._codegen._pass_builder())

    def _optimize_final_module(self) -> None:
        if self._has_wrapper:  # one of numba's own functions, which Python may call too
            super()._optimize_final_module()

    def _finalize_final_module(self) -> None:
        if self._has_wrapper:
            super()._finalize_final_module()
        self._finalized = True


class _KernelLibrary(_HelperLibrary):
    """The machine code of a kernel, which exports its wrapper alone."""

    def _optimize_final_module(self) -> None:
        module = self._final_module
        (self._wrapper,) = filter(_is_wrapper, module.functions)
        for attribute in "noinline", "optnone":  # it only calls Python, so optimising gains nothing
            self._wrapper.add_function_attribute(attribute)
        exported = self._wrapper.name, self._wrapper.name.replace(_WRAPPER, _ENVIRONMENT, 1)
        # LLVM drops the arguments that an internal function ignores, which are most of its columns.
        for each in (*module.functions, *module.global_variables):
            if not (each.is_declaration or each.name in exported or each.name.startswith("NRT_")):
                each.linkage = "internal"
        inlining = "always_inliner", "global_dead_code_eliminate", "dead_arg_elimination"
        self._run(module, *inlining, "refprune")
        manager, builder = self._codegen._module_pass_manager()
        manager.run(module, builder)

    def _get_module_for_linking(self) -> Any:
        """Return a stub. The cache keeps this module, and reads only the names that it defines."""
        return llvm.parse_assembly(f'define void @"{self._wrapper.name}"() {{ ret void }}')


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
    """Make a method of `_Lower` use the calling convention of `_WholeArray`."""

    def wrapped(lower: Any, *arguments: Any) -> Any:
        with _replaced(lower.context, "get_arg_packer", partial(datamodel.ArgPacker, _MODELS)):
            return method(lower, *arguments)

    return wrapped


class _Lower(lowering.Lower):  # type: ignore[misc]
    """Makes far less LLVM IR for a tuple of columns than numba does.

    An argument that is never assigned stays in registers, borrowed from the caller. numba would
    store it on the stack, and load the whole tuple to read one column.
    """

    setup_function = _passing_whole_arrays(lowering.Lower.setup_function)
    extract_function_arguments = _passing_whole_arrays(lowering.Lower.extract_function_arguments)
    create_cpython_wrapper = _passing_whole_arrays(lowering.Lower.create_cpython_wrapper)
    _lower_call_RecursiveCall = _passing_whole_arrays(lowering.Lower._lower_call_RecursiveCall)
    _call_helper = _passing_whole_arrays(lowering.Lower._lower_call_normal)

    def _lower_call_normal(self, callee: Any, *call: Any) -> Any:
        is_jitted = isinstance(callee, types.Dispatcher)
        if is_jitted and callee.dispatcher._compiler.pipeline_class is Compiler:
            return self._call_helper(callee, *call)
        return super()._lower_call_normal(callee, *call)

    def pre_lower(self) -> None:
        """Find the arguments that can be borrowed."""
        super().pre_lower()
        assignments = [x for block in self.blocks.values() for x in block.find_insts(ir.Assign)]
        counts = Counter(each.target.name for each in assignments)
        self._borrowed = {
            each.target.name: self.fnargs[each.value.index]
            for each in assignments
            if isinstance(each.value, ir.Arg)
            and counts[each.target.name] == 1
            and self.typeof(each.target.name) == self.typeof(f"arg.{each.value.name}")
        }

    def lower_inst(self, inst: Any) -> None:
        """Lower an instruction, unless it stores a borrowed argument."""
        if not (isinstance(inst, ir.Assign) and inst.target.name in self._borrowed):
            super().lower_inst(inst)

    def loadvar(self, name: str) -> Any:
        """Return the value of a variable."""
        return self._borrowed[name] if name in self._borrowed else super().loadvar(name)

    def delvar(self, name: str) -> None:
        """Release a variable, if it holds a counted reference."""
        if self.context.enable_nrt and name not in self._borrowed:
            super().delvar(name)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
    """numba's pass from its own IR to LLVM's, by `_Lower`."""

    _name = "isolume_lowering"
    lowering_class = _Lower


class Compiler(compiler.CompilerBase):  # type: ignore[misc]
    """The pipeline for kernels and helpers. Code from any other pipeline must not call them."""

    def define_pipelines(self) -> list[Any]:
        """Return numba's usual passes, but for those that kernels do not need."""
        manager = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.passes = [
            (_Lowering if each is typed_passes.NativeLowering else each, description)
            for each, description in manager.passes
            if each not in UNUSED_PASSES
        ]
        manager.finalize()
        return [manager]

    def compile_extra(self, function: Any) -> Any:
        """Compile a function. numba's own functions that it calls are helpers too."""
        generator, typing = self.state.targetctx.codegen(), self.state.typingctx
        if not self.state.flags.no_cpython_wrapper:
            self.state.library = _KernelLibrary(generator, function.__qualname__)
            self.state.library.enable_object_caching()
        with (
            _replaced(generator, "_library_class", _HelperLibrary),
            _replaced(typing, "resolve_function_type", _resolve_call.__get__(typing)),
        ):
            return super().compile_extra(function)


def _resolve_call(context: Any, function: Any, arguments: Any, keywords: Any) -> Any:
    """Return the signature of a call, and remember it for arithmetic and indexing.

    numba searches all of its overloads of `+` or `[]` again at each use, several times.
    """
    resolve = partial(type(context).resolve_function_type, context, function, arguments, keywords)
    if keywords or isinstance(function, str):  # an operation on constants, such as a slice
        return resolve()
    key = function, tuple(arguments)
    if key in _signatures:
        return _signatures[key]
    if (signature := resolve()) is not None:
        # Other calls may count references, so their code depends on whether the caller does.
        is_scalar = all(isinstance(x, _SCALARS) for x in (signature.return_type, *arguments))
        is_indexing = getattr(function, "typing_key", function) in _INDEXING
        if (is_scalar and not isinstance(function, types.Dispatcher)) or (
            is_indexing and isinstance(arguments[0], types.Array)
        ):
            _signatures[key] = signature
    return signature


@contextmanager
def _replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    """Change one of numba's objects for a block, which holds its lock. Other code is unaffected."""
    usual = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, usual)
