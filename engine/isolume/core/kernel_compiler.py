"""numba's compiler, from Python to LLVM's bitcode, without the work that kernels do not need.

numba treats every function as one that Python may call: it optimises each helper alone, makes
machine code for it, and does both again in every caller. Here helpers are only linked into their
kernel, which `kernel_codegen` then compiles as a whole. This relies on numba's internals, so
`pyproject.toml` bounds its version. A start with a warm cache never imports it.
"""

import operator
import pickle
from collections import defaultdict
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

import llvmlite.ir
from numba.core import (
    compiler,
    interpreter,
    ir,
    itanium_mangler,
    lowering,
    postproc,
    ssa,
    transforms,
    typed_passes,
    types,
    untyped_passes,
)
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_machinery import register_pass
from numba.core.errors import WarningsFixer  # type: ignore[attr-defined]
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.runtime.context import NRTContext
from numba.core.types.containers import BaseNamedTuple, BaseTuple
from numba.core.types.misc import unliteral
from numba.core.typing.typeof import typeof
from numba.extending import intrinsic

from isolume.core import kernel_ir
from isolume.core.kernel_builtins import builtin_signature
from isolume.core.kernel_cache import digest
from isolume.core.kernel_codegen import run_passes
from isolume.core.kernel_loader import CONSTANTS, ENTRY, plain_number
from isolume.core.kernel_lowering import SCALARS, Lower, meminfos_of, replaced

UNUSED_PASSES = {
    untyped_passes.WithLifting,
    untyped_passes.InlineClosureLikes,
    untyped_passes.RewriteDynamicRaises,
    untyped_passes.InlineInlinables,
    untyped_passes.FindLiterallyCalls,
    untyped_passes.LiteralUnroll,
    untyped_passes.LiteralPropagationSubPipelinePass,
    untyped_passes.MakeFunctionToJitFunction,
    typed_passes.InlineOverloads,
    typed_passes.NopythonRewrites,
    typed_passes.AnnotateTypes,
    typed_passes.NoPythonSupportedFeatureValidation,
    typed_passes.DumpParforDiagnostics,
}
"""Without these, a kernel has no `with`, `yield` or closure, and array operators are not fused."""
_INDEXING = operator.getitem, operator.setitem
_WRAPPER, _ENVIRONMENT = "_ZN7cpython", "_ZN08NumbaEnv"
_run_ssa, _rewrite_blocks = ssa._run_ssa, ssa._run_block_rewrite
_signatures: dict[object, Any] = {}
_hashes: dict[int, tuple[int, Any]] = {}
_helpers: list[Any] = []
"""numba's types refer to these only weakly."""


class Dispatcher(CPUDispatcher):  # type: ignore[misc]
    """Compiles one function to LLVM's IR, once for each mix of types. Python cannot call it."""

    takes_whole_arrays = True
    """It has the calling convention of `kernel_lowering`."""

    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        usual = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True}
        options = {"no_cpython_wrapper": True} | options
        super().__init__(function, targetoptions=usual | options, pipeline_class=Compiler)

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """Compile it for the types of the arguments, and not again for each constant's value."""
        return super().get_call_template([*map(unliteral, arguments)], keywords)


def load() -> None:
    """Import the rest of numba's compiler, as the first kernel would."""
    cpu_target.target_context.refresh()


def type_of(function: Callable[..., Any], is_intrinsic: bool = False, **options: bool) -> Any:
    """Return numba's type for a new helper, by which kernels call it."""
    helper = intrinsic(function) if is_intrinsic else Dispatcher(function, **options)
    _helpers.append(helper)
    (typing := cpu_target.typing_context).refresh()
    return typing.resolve_value_type(helper)


def translate(function: Callable[..., Any], arguments: Any, **options: bool) -> tuple[bytes, bytes]:
    """Compile a kernel for the types of some arguments. Return its constants and its bitcode."""
    kernel = Dispatcher(function, no_cpython_wrapper=False, nogil=True, **options)
    _with_deep_stack(kernel.compile, signature := tuple(map(_argument_type, arguments)))
    compiled = kernel.overloads[signature]
    return pickle.dumps(compiled.environment.consts), compiled.library._final_module.as_bitcode()


def _with_deep_stack(function: Callable[[Any], object], argument: Any) -> None:
    """Call a function with room for all the frames of its calls.

    CPython keeps frames in chunks of 16 kB, and maps and unmaps one whenever a call crosses its
    edge. numba crosses one 20,000 times a second. This frame claims to be so large that it gets a
    chunk of 1 MB, and leaves half of that free.
    """
    function(argument)


_with_deep_stack.__code__ = _with_deep_stack.__code__.replace(co_stacksize=1 << 16)


def _argument_type(value: object) -> Any:
    if isinstance(value, tuple):
        return BaseTuple.from_types([*map(_argument_type, value)], type(value))
    return typeof(plain_number(value))


class _HelperLibrary(JITCodeLibrary):  # type: ignore[misc]
    """The LLVM IR of a function, of which numba makes no machine code."""

    @property
    def codegen(self) -> Any:
        """Where numba sets the function's environment. With no machine code there is none."""
        return self

    def set_env(self, name: str, environment: Any) -> None:
        """Do nothing, in the place of the code generator."""

    def add_ir_module(self, module: Any) -> None:
        """Take the IR of a function, or of its wrapper."""
        for function in module.functions:
            kernel_ir.remove_dead_code(function)
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        run_passes(module, "sroa", "simplify_cfg")

    def _optimize_final_module(self) -> None:
        """Leave that to `kernel_codegen`."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _KernelLibrary(_HelperLibrary):
    """The IR of a kernel with all its helpers. It exports only the function that Python calls."""

    def _optimize_final_module(self) -> None:
        module = self._final_module
        (wrapper,) = (each for each in module.functions if each.name.startswith(_WRAPPER))
        for attribute in "noinline", "optnone":  # it only calls Python, so optimising gains nothing
            wrapper.add_function_attribute(attribute)
        constants = module.get_global_variable(wrapper.name.replace(_WRAPPER, _ENVIRONMENT, 1))
        wrapper.name, constants.name = exported = ENTRY, CONSTANTS
        for each in (*module.functions, *module.global_variables):
            if not (each.is_declaration or each.name in exported or each.name.startswith("NRT_")):
                each.linkage = "internal"
        run_passes(module, "global_dead_code_eliminate")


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
        # With no references to count, nothing needs to know where a variable dies.
        unused = UNUSED_PASSES | (set() if self.state.flags.nrt else {typed_passes.IRLegalization})
        manager.passes = [
            (_Lowering if each is typed_passes.NativeLowering else each, description)
            for each, description in manager.passes
            if each not in unused
        ]
        manager.finalize()
        return [manager]

    def compile_extra(self, function: Any) -> Any:
        """Compile a function. numba's own functions that it calls are helpers too."""
        generator, typing = self.state.targetctx.codegen(), self.state.typingctx
        self.state.targetctx = self.state.targetctx.subtarget(mangler=_short_name)
        if not self.state.flags.no_cpython_wrapper:
            self.state.library = _KernelLibrary(generator, function.__qualname__)
        with (
            replaced(generator, "_library_class", _HelperLibrary),
            replaced(typing, "resolve_function_type", _resolve_call.__get__(typing)),
            replaced(llvmlite.ir.IRBuilder, "extract_value", kernel_ir.extract_value),
            replaced(NRTContext, "get_meminfos", meminfos_of),
            replaced(WarningsFixer, "catch_warnings", lambda *_, **__: nullcontext()),
            replaced(BaseNamedTuple, "__hash__", _hash_once),
            replaced(ir.Inst, "_rec_list_vars", _variables_in),
            replaced(postproc.PostProcessor, "run", _post_process),
            replaced(ssa, "_run_ssa", _run_sparse_ssa),
            replaced(interpreter, "peep_hole_delete_with_exit", lambda function: function),
            replaced(lowering.Lower, "create_cpython_wrapper", _make_no_wrapper),
            replaced(lowering.Lower, "create_cfunc_wrapper", _make_no_wrapper),
        ):
            return super().compile_extra(function)


def _short_name(name: str, kinds: Any, **options: Any) -> str:
    """Return a function's name in LLVM. numba would spell out each column of each table in it."""
    return str(itanium_mangler.mangle(name, [digest([*map(str, kinds)])], **options))


def _hash_once(kind: Any) -> int:
    """Return the usual hash of a named tuple's type. numba would visit its fields each time."""
    if id(kind) not in _hashes:
        _hashes[id(kind)] = hash(kind.key), kind
    return _hashes[id(kind)][0]


def _variables_in(statement: Any, parts: Any) -> list[Any]:
    """Return the variables among the parts of a statement, with far fewer calls than numba's."""
    found = []
    for each in parts.values() if isinstance(parts, dict) else parts:
        if isinstance(each, ir.Var):
            found.append(each)
        elif isinstance(each, ir.Inst):
            found += each.list_vars()
        elif isinstance(each, (list, tuple, dict)):
            found += _variables_in(statement, each)
    return found


def _run_sparse_ssa(blocks: Any) -> Any:
    """Put blocks in static single assignment form. numba rewrites all of them for each variable."""

    def rewrite(blocks: Any, states: Any, handler: Any) -> Any:
        using = {label: blocks[label] for label in labels[states["varname"]]}
        return blocks | _rewrite_blocks(using, states, handler)

    labels = defaultdict[str, list[int]](list)
    for label, block in blocks.items():
        for name in {each.name for statement in block.body for each in statement.list_vars()}:
            labels[name].append(label)
    with replaced(ssa, "_run_block_rewrite", rewrite):
        return _run_ssa(blocks)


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
    """Return the signature of a call, and remember it for arithmetic, indexing and helpers.

    numba searches all of its overloads of `+` or `[]` again at each use, several times.
    """
    resolve = partial(type(context).resolve_function_type, context, function, arguments, keywords)
    if keywords or isinstance(function, str):  # an operation on constants, such as a slice
        return resolve()
    # numba's own functions are not lowered by `Lower`, so they need numba's own built-ins.
    is_ours = context.callstack and not context.callstack[0].func_id.modname.startswith("numba.")
    if is_ours and (signature := builtin_signature(context, function, arguments)):
        return signature
    key = function, tuple(arguments)
    if key in _signatures:
        return _signatures[key]
    if (signature := resolve()) is not None:
        # Other calls may count references, so their code depends on whether the caller does.
        is_scalar = all(isinstance(x, SCALARS) for x in (signature.return_type, *arguments))
        is_indexing = getattr(function, "typing_key", function) in _INDEXING
        if isinstance(function, types.Dispatcher):
            is_fixed = isinstance(function.dispatcher, Dispatcher)
        else:
            is_fixed = is_scalar or (is_indexing and isinstance(arguments[0], types.Array))
        if is_fixed:
            _signatures[key] = signature
    return signature
