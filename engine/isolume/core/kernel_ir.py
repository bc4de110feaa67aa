"""Keeping LLVM's IR short while it is still made of Python objects.

numba takes structs apart and puts them together again at each step. LLVM would remove that, but
printing and parsing those instructions takes far longer than leaving them out.
"""

from typing import Any

from llvmlite import ir

_PURE = {ir.InsertValue, ir.ExtractValue, ir.GEPInstr, ir.ICMPInstr, ir.SelectInstr, ir.LoadInstr}
_extract_value = ir.IRBuilder.extract_value


def extract_value(builder: Any, struct: Any, index: Any, name: str = "") -> Any:
    """Do as `IRBuilder.extract_value`, but return the very value that was put in, if known."""
    path = [*index] if isinstance(index, tuple | list) else [index]
    while path and type(struct) is ir.InsertValue and len(struct.indices) == 1:
        if struct.indices[0] == path[0]:
            struct, path = struct.value, path[1:]
        else:
            struct = struct.aggregate
    return _extract_value(builder, struct, path) if path else struct


def remove_dead_code(function: Any) -> None:
    """Remove the instructions that have no effect, and whose values nothing uses."""
    pending = [x for block in function.blocks for x in block.instructions if type(x) not in _PURE]
    used = set()
    while pending:
        each = pending.pop()
        for operand in (
            (x for x, _ in each.incomings) if type(each) is ir.PhiInstr else each.operands
        ):
            if type(operand) in _PURE and operand not in used:
                used.add(operand)
                pending.append(operand)
    for block in function.blocks:
        block.instructions[:] = [x for x in block.instructions if type(x) not in _PURE or x in used]
