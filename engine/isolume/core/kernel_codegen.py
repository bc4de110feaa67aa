"""From a kernel's LLVM bitcode to machine code, in one of two tiers.

Optimising takes a third of the time that a kernel needs to compile. So a first run plays with
*unoptimised* kernels, and swaps in the optimised ones as they come. Both tiers compute the same
results, since no kernel allows LLVM to reorder or fuse arithmetic.
"""

import functools
from typing import Any

import llvmlite.binding as llvm
from numba.core import registry

from isolume.core.kernel_loader import ENTRY


def generate(bitcode: bytes, optimised: bool) -> bytes:
    """Return the machine code of a kernel and its helpers, as an object file."""
    module = llvm.parse_bitcode(bitcode)
    # LLVM drops the arguments that an internal function ignores, which are most of its columns.
    pruning = "global_dead_code_eliminate", "dead_arg_elimination", "refprune"
    if optimised:
        run_passes(module, "instruction_combine", "simplify_cfg", "always_inliner", *pruning)
        manager, builder = _codegen()._module_pass_manager()
        manager.run(module, builder)
    else:
        run_passes(module, *pruning)
    for each in module.functions:  # only now, as reference counts are pruned by these names
        if not (each.is_declaration or each.name == ENTRY):
            each.linkage = "internal"
    return bytes((_codegen()._tm if optimised else _quick_machine()).emit_object(module))


def run_passes(module: Any, *passes: str) -> None:
    """Run some of LLVM's passes, which are named as in llvmlite."""
    manager = llvm.create_new_module_pass_manager()
    for name in passes:
        getattr(manager, f"add_{name}_pass")()
    manager.run(module, _codegen()._pass_builder())


def _codegen() -> Any:
    return registry.cpu_target.target_context.codegen()


@functools.cache
def _quick_machine() -> Any:
    """Return a code generator like numba's, but one that does not optimise."""
    _codegen()._customize_tm_options(options := {"opt": 0})
    return llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(**options)
