import hashlib
import math
import os
import re
import subprocess
import sys
from collections import namedtuple
from typing import NamedTuple

import llvmlite.binding as llvm
import numba
import numpy as np
import pytest
from numba.core import intrinsics

from isolume.core import kernel_cache, kernel_loader
from isolume.core.kernel_compiler import Dispatcher
from isolume.core.kernels import KERNELS, Kernel, inlined, kernel, optimised_later

FILES = {
    "constants": "import numpy as np\nSCALE = 2\nTABLE = np.array([10, 20])\nBONUS = 0",
    "helper": """
from isolume.core.kernels import inner
from game import constants
from game.constants import SCALE, TABLE
@inner
def scaled(x):
    "A docstring."
    return x * SCALE + TABLE[1] + constants.BONUS
""",
    "pair": "from collections import namedtuple\nPair = namedtuple('Pair', 'a b')",
    "main": """
from isolume.core.kernels import lean
from game.helper import scaled
from game.pair import Pair
@lean
def work(pair):
    return scaled(pair.a)
""",
}
RUN = """
import sys
from game.main import *
print(work(Pair(a=1, b=5)), int("numba" not in sys.modules))
"""


@pytest.fixture
def run(tmp_path):
    """Gives the kernel's result in a new process, and whether it came from the cache."""
    (tmp_path / "game").mkdir()
    for name, text in FILES.items():
        (tmp_path / f"game/{name}.py").write_text(text)
    env = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}

    def run(before="", cache=tmp_path / "cache"):
        command = [sys.executable, "-B", "-c", f"{before}\n{RUN}"]
        folder = {"XDG_CACHE_HOME": str(cache)}
        done = subprocess.run(command, cwd=tmp_path, env=env | folder, capture_output=True)
        assert not done.stderr
        return tuple(map(int, done.stdout.split()))

    return run


def test_any_edit_that_changes_a_kernel_recompiles_it_and_no_other_does(run, tmp_path):
    assert run() == (22, False)
    for name, old, new, expected in [
        ("helper", "A docstring.", "Other words.", (22, True)),
        ("constants", "SCALE = 2", "SCALE = 3", (23, False)),
        ("constants", "20", "30", (33, False)),
        ("constants", "BONUS = 0", "BONUS = 100", (133, False)),
        ("helper", "x * SCALE", "x - SCALE", (128, False)),
        ("pair", "a b", "b a", (128, False)),
    ]:
        file = tmp_path / f"game/{name}.py"
        file.write_text(file.read_text().replace(old, new))
        assert run() == expected
    assert sorted(path.stem for path in (tmp_path / "game").iterdir()) == sorted(FILES)


def test_a_damaged_cache_is_compiled_again_and_mended(run, tmp_path):
    run()
    for damage in [
        lambda data: b"",
        lambda data: data[:3000],
        lambda data: data[:1024] + bytes(64) + data[1088:],
    ]:
        (file,) = tmp_path.glob("cache/isolume/kernels/*/*")
        file.write_bytes(damage(file.read_bytes()))
        assert run() == (22, False)
    assert run() == (22, True)


def test_a_cache_that_cannot_be_written_is_no_error(run):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999))"
    assert run(full) == run(cache=os.devnull) == (22, False)


def test_the_oldest_files_make_room(tmp_path, monkeypatch):
    monkeypatch.setattr(kernel_cache, "MAX_BYTES", 25)
    for age in range(4):
        (file := tmp_path / str(age)).write_bytes(bytes(10))
        os.utime(file, (100 - age, 100 - age))
    kernel_cache._prepare(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["0", "1"]


def test_no_key_depends_on_where_the_code_is_installed(monkeypatch):
    """A frozen game's kernels are compiled in one place, and found in another."""
    import isolume.render.renderer  # noqa: F401

    hashed, sha256 = [], hashlib.sha256
    monkeypatch.setattr(hashlib, "sha256", lambda data: hashed.append(data) or sha256(data))
    kernel_cache._hash_function.cache_clear()
    for each in KERNELS:
        kernel_cache._describe(each)
    assert len(hashed) > len(KERNELS) / 2
    assert not [text for text in hashed if re.search(rb"\.py\b| at 0x", text)]


def test_kernels_for_any_processor_that_came_with_a_game_are_used_and_not_copied(run, tmp_path):
    generic = "import os; os.environ['NUMBA_CPU_NAME'] = 'generic'"
    assert run(generic) == (22, False)
    (folder,) = tmp_path.glob("cache/isolume/kernels/generic-*")
    shipped = folder.rename(tmp_path / "shipped")
    setup = f"import isolume.core.kernel_cache as c; c.SHIPPED = c.Path({str(shipped)!r})"
    assert run(setup) == (22, True)
    assert not list(tmp_path.glob("cache/isolume/kernels/*/*"))


def test_a_kernel_that_another_process_is_compiling_is_awaited(run):
    """The other is a connection of this process, which ends its claim after one attempt."""
    setup = """
from game.main import *
from isolume.core.kernels import on_cache_miss
from isolume.core.kernel_cache import claim, digest
from isolume.core.kernel_loader import describe
claim = claim(f"{work.stem}-{digest(describe((Pair(1, 5),)))}")
assert claim.__enter__()
def wait(attempt):
    assert not attempt() and not work.signatures
    claim.__exit__(None, None, None)
    assert attempt()
    print(1)
on_cache_miss.set(wait)
"""
    assert run(setup) == (1, 22, False)


@inlined
def _first(values):
    return values[0]


@kernel
def _scaled(values, by):
    return values * _first(by)


@kernel
def _chosen(values, other, swap):
    if swap:
        values = _scaled(other, other)
    return values


def test_arguments_and_results_keep_their_reference_counts():
    values, other = np.ones(3), np.full(3, 2.0)
    counts = sys.getrefcount(values), sys.getrefcount(other)
    for _ in range(10):
        assert _chosen(values, other, False) is values
        assert _chosen(values, other, True).tolist() == [4, 4, 4]
    assert (sys.getrefcount(values), sys.getrefcount(other)) == counts


@kernel
def _shuffle(grid, marks, places):
    """Indexes in each way, with variables that are set once, in branches and across iterations."""
    total, last = 0.0, grid[0]
    for n in range(len(places)):
        y, x = places[n, 0], places[n, -1]
        if n % 2:
            step = grid[y, x] ** 2
            last = grid[y] + 1
        else:
            step = -grid[np.uint8(n), x]
        total += step * last[x] // 3
        grid[y, x], marks[y] = total % 50, step > 9
    return total, grid.shape


@pytest.mark.parametrize(
    "layout", [np.array, np.asfortranarray, lambda grid: grid.repeat(2, 1)[:, ::2]]
)
def test_a_kernel_computes_what_python_does(layout):
    places = np.array([(0, 1), (-1, -2), (2, 0), (1, -3), (3, 2)], np.int16)
    results = []
    for function in _shuffle, _shuffle.py_func:
        grid, marks = layout(np.arange(15.0).reshape(5, 3)), np.zeros(5, bool)
        results.append((function(grid, marks, places), grid.tolist(), marks.tolist()))
    assert results[0] == results[1]
    with pytest.raises(IndexError):
        _shuffle(grid, marks, places + np.int16(3))


class Pair(NamedTuple):
    first: np.ndarray
    second: np.ndarray


@kernel
def _either(pair, swap):
    first = pair.first
    same, other = first, pair.second
    if swap:
        other = same
    return same, other


def test_the_fields_of_an_argument_keep_their_reference_counts():
    pair = Pair(np.ones(3), np.ones(3))
    counts = [*map(sys.getrefcount, pair)]
    for swap in False, True:
        assert [*map(id, _either(pair, swap))] == [id(pair.first), id(pair[not swap])]
    assert [*map(sys.getrefcount, pair)] == counts


def _built_ins(small, single, grid):
    """Uses each built-in that the engine compiles itself, and some that it leaves to numba."""
    steps = 0
    for bounds in (3, 7), (7, 3), (-2, -2), (-3, 0):
        for n in range(bounds[0], bounds[1]):
            steps = steps * 3 + n
    for n in range(small):
        for back in range(n, -1, -2):
            steps += back
    extremes = min(small, -3), max(single, small), min(single, math.nan), max(math.nan, single, 2)
    arrays = np.zeros((2, small), np.int16), np.zeros(len(grid)), np.empty(0, grid.dtype)
    full = np.full((2, small), single), np.full(3, -single, np.int8), np.full(1, 7)
    typed = np.full(0, small, grid.dtype), np.full(2, True), np.full(2, 2, np.bool_)
    return (
        steps,
        extremes,
        max(grid.shape),
        min(True, False),
        int(-single),
        int(small),
        (arrays, full, typed),
    )


def test_built_ins_give_the_types_and_values_that_numba_s_own_do():
    arguments = np.uint8(5), np.float32(2.7), np.zeros((3, 4), np.float32)
    ours, theirs = kernel(_built_ins), numba.njit(_built_ins)
    assert repr(ours(*arguments)) == repr(theirs(*arguments))
    translated = Dispatcher(_built_ins)
    translated.compile(theirs.signatures[0])
    assert translated.nopython_signatures == theirs.nopython_signatures


def _arithmetic(doubles, singles):
    """Has what an optimiser might fuse, reorder or narrow."""
    results, total = np.empty((len(doubles), 3)), np.float32(0)
    for n in range(len(doubles)):
        x, y = doubles[n], singles[n]
        total += y * y + y / np.float32(3)
        results[n, 0] = x * y + x / 3 + x**2 + math.sqrt(abs(y)) + x % 0.7 + int(x * 9) // 4
        results[n, 1] = math.sin(x) * math.cos(x) + math.hypot(x, y) + math.atan2(y, x)
        results[n, 2] = total
    return results


@pytest.fixture
def cached(tmp_path, monkeypatch):
    """Gives the suffixes of the files in a cache of the test's own."""
    monkeypatch.setattr(kernel_cache, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr("isolume.core.kernels.KERNELS", [])
    return lambda: [path.suffix for path in tmp_path.iterdir()]


def test_an_unoptimised_kernel_gives_the_same_bits_and_is_replaced_as_it_is_used(cached):
    numbers = np.random.default_rng(0).normal(0, 9, 20_000)
    work, arguments = Kernel(_arithmetic, allocates=True), (numbers, numbers.astype("f4")[::-1])
    with optimised_later(lambda: True):
        first, (slow,) = work(*arguments), work.signatures.values()
        assert cached() == [".unoptimised"] and work.unoptimised
        kernel_cache.optimise_all()
        assert cached() == [".kernel"]
        assert len([*work.load_cached(kernel_cache.list_kernels())]) == 1
        (fast,) = work.signatures.values()
        assert fast is not slow and not work.unoptimised
        assert work(*arguments).tobytes() == first.tobytes()


def test_no_kernel_stays_unoptimised_where_no_worker_will_see_to_it(cached, monkeypatch):
    work = Kernel(lambda x: x + 1, allocates=False)
    with optimised_later(lambda: True):
        assert work(1) == 2
    monkeypatch.delattr("isolume.core.kernel_compiler.translate")  # since its bitcode is there
    with optimised_later(lambda: False):
        assert work(1) == 2
    assert cached() == [".kernel"] and not work.unoptimised


def test_a_damaged_unoptimised_kernel_is_dropped(cached, tmp_path):
    (tmp_path / "work-1-2.unoptimised").write_bytes(bytes(99))
    kernel_cache.store("work-1-3", kernel_cache.Compiled(b"", b"what LLVM cannot read"))
    kernel_cache.optimise_all()
    assert cached() == []


def test_arguments_that_numba_types_differently_have_different_names_and_fingerprints():
    grid, fixed, other = np.zeros((2, 3)), np.zeros((2, 3)), namedtuple("Pair", "second first")
    fixed.flags.writeable = False
    forms = ("a", True), ("c", True), ("a", False)
    records = [np.zeros(2, np.dtype([(x, "u1"), ("b", "f4")], align=align)) for x, align in forms]
    values = [None, 1, 1.0, True, np.int32(1), np.uint64(1), np.float32(1), *records]
    values += (), (1, 2), (1, 2, 3), ((1, 2), 3), (grid, grid), other(grid, grid)
    values += grid, grid.T, grid[:, ::2], grid[0], grid.astype("f4"), grid.astype("i8"), fixed
    values += Pair(grid, grid), Pair(grid, fixed), Pair(fixed, grid)
    for tell in numba.typeof, kernel_loader.fingerprint, lambda x: repr(kernel_loader.describe(x)):
        assert len({*map(tell, values)}) == len(values)
    for one, alike in [(grid, np.ones((5, 4))), (records[0], np.ones(3, records[0].dtype))]:
        assert kernel_loader.fingerprint(one, 1) == kernel_loader.fingerprint(alike, 2)
    assert kernel_loader.describe((np.int64(1), np.float64(1))) == kernel_loader.describe((1, 1.0))
    with pytest.raises(TypeError, match="got list"):
        _scaled([1], [2])


def test_the_linker_knows_what_numba_would_tell_it():
    numba.njit(lambda: np.zeros(1))()
    ours = kernel_loader._symbols()
    assert ours == {name: llvm.address_of_symbol(name) for name in ours}
    assert ours.keys() >= intrinsics.INTR_MATH


def test_a_game_can_import_numba_after_kernels_have_run_without_it(run):
    assert run() == (22, False)
    later = """
from game.main import *
assert work(Pair(1, 5)) == 22
import numba, numpy
assert numba.njit(lambda: numpy.ones(3))().sum() == 3
"""
    assert run(later) == (22, False)


def test_a_huge_first_argument_does_not_change_what_later_integers_are(cached):
    work = Kernel(lambda x: x // 2, allocates=False)
    with pytest.raises(OverflowError):
        work(1 << 63)
    assert work(-4) == work(x=-3) == -2


def test_a_kernel_s_error_is_raised_where_numba_was_not_imported(run, tmp_path):
    (tmp_path / "game/faulty.py").write_text(
        "from isolume.core.kernels import lean\n@lean\ndef first(values): return values[0]"
    )
    faulty = """
import numpy, sys
from game.faulty import first
first(numpy.ones(1))
print(int("numba" in sys.modules))
try:
    first(numpy.ones(0))
except IndexError:
    print(7)
"""
    assert [run(faulty)[:2], run(faulty)[:2]] == [(1, 7), (0, 7)]
