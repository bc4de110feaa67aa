"""numba's compiler, without the work that the engine's kernels do not need.

numba treats every function as one that Python may call: it optimises each helper alone, makes
machine code for it, and does both again in every caller. Here a helper is only simplified, and a
kernel is optimised once, with all of its helpers. This relies on numba's internals, so
`pyproject.toml` bounds its version.
"""

import operator
from functools import partial
from typing import Any

import llvmlite.binding as llvm
from numba.core import compiler, lowering, postproc, transforms, typed_passes, types, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_machinery import register_pass

from isolume.core.kernel_lowering import SCALARS, Lower, replaced

VERSION = 2
"""Part of every cached kernel's key. Raise it when this file or `kernel_lowering` changes code."""
UNUSED_PASSES = {
    untyped_passes.WithLifting,
    untyped_passes.InlineClosureLikes,
    untyped_passes.RewriteDynamicRaises,
    untyped_passes.InlineInlinables,
    untyped_passes.FindLiterallyCalls,
    untyped_passes.LiteralUnroll,
    untyped_passes.LiteralPropagationSubPipelinePass,
    untyped_passes.MakeFunctionToJitFunction,
    typed_passes.NopythonRewrites,
    typed_passes.NoPythonSupportedFeatureValidation,
    typed_passes.DumpParforDiagnostics,
}
"""Without these, a kernel has no `with`, `yield` or closure, and array operators are not fused."""
_INDEXING = operator.getitem, operator.setitem, len
_WRAPPER, _ENVIRONMENT = "_ZN7cpython", "_ZN08NumbaEnv"
_signatures: dict[object, Any] = {}


def _is_wrapper(function: Any) -> bool:
    """Return whether an LLVM function is the one that unboxes Python's arguments."""
    return bool(function.name.startswith(_WRAPPER))


class _HelperLibrary(JITCodeLibrary):  # type: ignore[misc]
    """The LLVM IR of a function that is only ever linked into others."""

    @property
    def codegen(self) -> Any:
        """Where numba sets the function's environment. With no machine code there is none."""
        return self

    def set_env(self, name: str, environment: Any) -> None:
        """Do nothing, in the place of the code generator."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        self._run(module, "sroa", "instruction_combine", "simplify_cfg")

    def _run(self, module: Any, *passes: str) -> None:
        manager = llvm.create_new_module_pass_manager()
        for name in passes:
            getattr(manager, f"add_{name}_pass")()
        manager.run(module, self._codegen._pass_builder())

    def _optimize_final_module(self) -> None:
        """Leave that to the kernel which links it in."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _KernelLibrary(_HelperLibrary):
    """The machine code of a kernel, which exports its wrapper alone."""

    codegen = JITCodeLibrary.codegen
    _finalize_final_module = JITCodeLibrary._finalize_final_module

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


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
    """numba's pass from its own IR to LLVM's, by `Lower`."""

    _name = "isolume_lowering"
    lowering_class = Lower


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
            replaced(generator, "_library_class", _HelperLibrary),
            replaced(typing, "resolve_function_type", _resolve_call.__get__(typing)),
            replaced(postproc.PostProcessor, "run", _post_process),
            replaced(lowering.Lower, "create_cpython_wrapper", _make_no_wrapper),
            replaced(lowering.Lower, "create_cfunc_wrapper", _make_no_wrapper),
        ):
            return super().compile_extra(function)


def _make_no_wrapper(*_: Any) -> None:
    """Stand in for the makers of the wrappers by which Python could call numba's own functions."""


def _post_process(processor: Any, emit_dels: bool = False, extend_lifetimes: bool = False) -> None:
    """Do as numba does between passes, but find variables' lifetimes only when they are needed."""
    function = processor.func_ir
    function.blocks = transforms.canonicalize_cfg(function.blocks)
    function.variable_lifetime = postproc.VariableLifetime(function.blocks)
    function.generator_info = None
    if emit_dels:
        processor._insert_var_dels(extend_lifetimes=extend_lifetimes)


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
        is_scalar = all(isinstance(x, SCALARS) for x in (signature.return_type, *arguments))
        is_indexing = getattr(function, "typing_key", function) in _INDEXING
        if (is_scalar and not isinstance(function, types.Dispatcher)) or (
            is_indexing and isinstance(arguments[0], types.Array)
        ):
            _signatures[key] = signature
    return signature
