"""Calling a kernel's machine code without importing numba, which takes a sixth of a warm start.

The code needs only LLVM's linker and three of numba's C modules. In the place of numba's
dispatcher, `fingerprint` tells one mix of argument types from another.
"""

import builtins
import ctypes
import functools
import sys
from collections.abc import Callable
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Any, cast

import llvmlite.binding as llvm
import numpy as np

ENTRY, CONSTANTS = "isolume.entry", "isolume.constants"
"""What a kernel's object file exports: a C function for Python, and a place for its constants."""
MATH = (
    "acos acosh asin asinh atan atan2 atanh ceil cos cosh exp expm1 fabs floor fmod log log10 "
    "log1p pow round sin sinh sqrt tan tanh trunc"
).split()
"""numba takes these from the C library that it was built with, and so must we."""
_LAYOUT_FLAGS = 0x403
"""numpy's flags C_CONTIGUOUS, F_CONTIGUOUS and WRITEABLE."""
_FINGERPRINT = f"""
%object = type {{ [{object.__basicsize__ - 8} x i8], ptr }}
; numpy's PyArrayObject: head, data, ndim, shape, strides, base, dtype, flags
%ndarray = type {{ %object, ptr, i32, ptr, ptr, ptr, ptr, i32 }}
declare i32 @PyType_IsSubtype(ptr, ptr)
declare i64 @PyObject_Hash(ptr)
declare i64 @PyTuple_Size(ptr)
declare ptr @PyTuple_GetItem(ptr, i64)
declare ptr @PyLong_FromLongLong(i64)

define internal i64 @mix(i64 %hash, i64 %word) {{
  %both = xor i64 %hash, %word
  %product = mul i64 %both, u0x9E3779B97F4A7C15
  %high = lshr i64 %product, 29
  %mixed = xor i64 %product, %high
  ret i64 %mixed
}}

define internal i64 @add(i64 %hash, ptr %value) {{
  %class.at = getelementptr %object, ptr %value, i32 0, i32 1
  %class = load ptr, ptr %class.at
  %class.id = ptrtoint ptr %class to i64
  %classed = call i64 @mix(i64 %hash, i64 %class.id)
  %arrays = call i32 @PyType_IsSubtype(ptr %class, ptr inttoptr (i64 {id(np.ndarray)} to ptr))
  %is_array = trunc i32 %arrays to i1
  br i1 %is_array, label %array, label %other
array:
  %ndim.at = getelementptr %ndarray, ptr %value, i32 0, i32 2
  %dtype.at = getelementptr %ndarray, ptr %value, i32 0, i32 6
  %flags.at = getelementptr %ndarray, ptr %value, i32 0, i32 7
  %ndim = load i32, ptr %ndim.at
  %dtype = load ptr, ptr %dtype.at
  %flags = load i32, ptr %flags.at
  %layout = and i32 %flags, {_LAYOUT_FLAGS}
  %axes = shl i32 %ndim, 16
  %form = or i32 %axes, %layout
  %form.wide = zext i32 %form to i64
  %dtype.hash = call i64 @PyObject_Hash(ptr %dtype)
  %formed = call i64 @mix(i64 %classed, i64 %form.wide)
  %typed = call i64 @mix(i64 %formed, i64 %dtype.hash)
  ret i64 %typed
other:
  %tuples = call i32 @PyType_IsSubtype(ptr %class, ptr inttoptr (i64 {id(tuple)} to ptr))
  %is_tuple = trunc i32 %tuples to i1
  br i1 %is_tuple, label %tuple, label %scalar
scalar:
  ret i64 %classed
tuple:
  %size = call i64 @PyTuple_Size(ptr %value)
  br label %test
test:
  %index = phi i64 [0, %tuple], [%next, %step]
  %so_far = phi i64 [%classed, %tuple], [%with_item, %step]
  %is_over = icmp eq i64 %index, %size
  br i1 %is_over, label %end, label %step
step:
  %item = call ptr @PyTuple_GetItem(ptr %value, i64 %index)
  %with_item = call i64 @add(i64 %so_far, ptr %item)
  %next = add i64 %index, 1
  br label %test
end:
  %sized = call i64 @mix(i64 %so_far, i64 %size)
  ret i64 %sized
}}

define ptr @{ENTRY}(ptr %self, ptr %arguments, ptr %keywords) {{
  %hash = call i64 @add(i64 0, ptr %arguments)
  %number = call ptr @PyLong_FromLongLong(i64 %hash)
  ret ptr %number
}}
"""
_classes: set[type] = set()
"""Keeps alive each class that a fingerprint has the address of."""


def describe(value: object) -> object:
    """Return all that numba's type for an argument depends on. It is the same in every process."""
    _classes.add(kind := type(value))
    if isinstance(value, np.ndarray):
        flags, dtype = value.flags, value.dtype
        layout = "C" if flags.c_contiguous else "F" if flags.f_contiguous else "A"
        return repr(dtype) if dtype.names else dtype.str, value.ndim, layout, flags.writeable
    if isinstance(value, tuple):
        fields = getattr(kind, "_fields", ())
        return kind.__module__, kind.__qualname__, fields, [*map(describe, value)]
    if isinstance(value, int | float | np.number | np.bool_):
        return np.asarray(plain_number(value)).dtype.str
    if value is None:
        return None
    raise TypeError(f"a kernel takes arrays, numbers, None and tuples of them, got {kind.__name__}")


def plain_number(value: object) -> object:
    """Return 0 for any Python integer. Each is an int64 to a kernel, whatever its size or class."""
    return 0 if isinstance(value, int) and not isinstance(value, bool) else value


def load(machine_code: bytes, name: str, constants: list[object]) -> Callable[..., Any]:
    """Link a kernel's object file into this process, and return its function."""
    engine = _engine(empty := llvm.parse_assembly(""))  # one for each, so that names never clash
    engine.remove_module(empty)  # or compiling that would take longer than all the rest
    engine.add_object_file(llvm.ObjectFileRef.from_data(machine_code))
    function, environment = _entry_of(engine, name)
    environment.consts.extend(constants)
    ctypes.c_void_p.from_address(engine.get_global_value_address(CONSTANTS)).value = id(environment)
    return function


def _engine(module: Any) -> Any:
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    return llvm.create_mcjit_compiler(module, machine)


def _entry_of(engine: Any, name: str) -> tuple[Callable[..., Any], Any]:
    """Return an engine's `ENTRY` as a function that keeps it alive, and numba's environment."""
    engine.finalize_object()
    maker, address = numba_module("_dynfunc"), engine.get_function_address(ENTRY)
    environment = maker.Environment({})
    return maker.make_function(builtins, name, "", address, environment, engine), environment


@functools.cache
def numba_module(name: str) -> Any:
    """Return a module of numba's that needs none of the others, and do not import its package."""
    if (full_name := f"numba.{name}") in sys.modules:
        return sys.modules[full_name]
    package = Path(cast(Any, find_spec("numba")).submodule_search_locations[0])
    spec: Any = PathFinder.find_spec(full_name, [str(package.joinpath(*name.split(".")[:-1]))])
    spec.loader.exec_module(module := module_from_spec(spec))
    sys.modules.pop(full_name, None)  # so that numba can import it as usual. Its state is shared.
    return module


def _symbols() -> dict[str, int]:
    """Return the addresses that numba would give to LLVM's linker."""
    helpers = numba_module("_helperlib").c_helpers | numba_module("_dynfunc").c_helpers
    runtime = numba_module("core.runtime._nrt_python")
    runtime.memsys_use_cpython_allocator()
    errors = (
        x for x in vars(builtins).values() if isinstance(x, type) and issubclass(x, Exception)
    )
    return {
        "_Py_NoneStruct": id(None),
        **{f"PyExc_{each.__name__}": id(each) for each in errors},
        **{f"numba_{name}": address for name, address in helpers.items()},
        **{name: helpers[name] for each in MATH for name in (each, f"{each}f")},
        **{"NRT_" * (name[0] != "_") + name: at for name, at in runtime.c_helpers.items()},
    }


llvm.initialize_native_target()
llvm.initialize_native_asmprinter()
for _name, _address in _symbols().items():
    llvm.add_symbol(_name, _address)
fingerprint: Callable[..., int]
fingerprint, _ = _entry_of(_engine(llvm.parse_assembly(_FINGERPRINT)), "fingerprint")
"""Returns a hash of what `describe` says of its arguments, for this process. It is far quicker."""
