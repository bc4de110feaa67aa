"""Many things as columns: one array per attribute, and an id for each row."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import ArrayLike, DTypeLike

from isolume import checks
from isolume.errors import BadIndex, Error
from isolume.jit import Array, kernel
from isolume.maps.journal import Journal, recorded

MOST_ROWS = 1 << 24
"""Picking passes a row through a float32, which is exact up to here."""

Columns = TypeVar("Columns", bound=NamedTuple)

OWN = "game."
"""What the names of a game's own columns start with."""
ROW_BITS = 32
ROW_MASK = (1 << ROW_BITS) - 1


def distinct(values: Array) -> Array:
    """As `np.unique`, which hashes and is several times slower on whole numbers."""
    ordered = np.ravel(values)
    if (ordered[1:] < ordered[:-1]).any():
        ordered = np.sort(ordered)
    return np.delete(ordered, np.flatnonzero(ordered[1:] == ordered[:-1]))


class Table:
    """Rows never move, and a freed row is used again.

    An id is its row plus, above `ROW_BITS`, how often that row was used before. The `id` column
    holds each living id, and the complement of the last one, which is negative, for a free row.
    """

    def __init__(self, noun: str) -> None:
        self.noun = noun
        self.version = 0
        """Raised by every change."""
        self.used = 0
        """Rows ever used; kernels look no further."""
        self._arrays: dict[str, Array] = {"id": np.empty(0, np.int64)}
        self._defaults: dict[str, Any] = {}
        self._free = np.empty(0, np.int64)
        self._free_buffer = self._free
        """`remove` keeps `_free` at the start of this, which has room to append."""
        self._views: dict[object, Any] = {}

    def __len__(self) -> int:
        return self.used - len(self._free)

    def __getitem__(self, name: str) -> Array:
        """A column by row, free rows included."""
        if name not in self._views:
            self._views[name] = self._arrays[name][: self.used]
        column: Array = self._views[name]
        return column

    @property
    def names(self) -> list[str]:
        return list(self._defaults)

    def view(self, columns: type[Columns]) -> Columns:
        """The columns that a named tuple's fields name, for a kernel."""
        if columns not in self._views:
            self._views[columns] = columns._make(self[name] for name in columns._fields)
        view: Columns = self._views[columns]
        return view

    def add_column(
        self, name: str, dtype: DTypeLike, default: Any = 0, shape: tuple[int, ...] = ()
    ) -> None:
        self._arrays[name] = np.full((len(self._arrays["id"]), *shape), default, dtype)
        self._defaults[name] = default

    def add(self, count: int, **values: Any) -> Array:
        """Rows for `count` new things. Columns that are not given take their defaults."""
        if len(self) + count > MOST_ROWS:
            raise Error(f"no room for another {self.noun}: a world holds at most {MOST_ROWS:,}")
        kept = max(len(self._free) - count, 0)
        reused, self._free = self._free[kept:], self._free[:kept]
        fresh = np.arange(self.used, self.used + count - len(reused))
        self.used += len(fresh)
        self._views.clear()
        if self.used > len(self._arrays["id"]):
            self._grow(max(self.used, 2 * len(self._arrays["id"]), 64))
        ids = self._arrays["id"]
        ids[reused] = ~ids[reused] + (1 << ROW_BITS)
        ids[fresh] = fresh
        rows = np.concatenate([reused, fresh])
        where = rows if len(reused) else slice(self.used - count, self.used)
        for name, value in (self._defaults | values).items():
            self._arrays[name][where] = value
        self.version += 1
        return rows

    def place(self, ids: Array) -> None:
        """Take in things that another table numbered, in place of whatever has their rows."""
        rows = ids & ROW_MASK
        if (more := int(rows.max(initial=-1)) + 1 - self.used) > 0:
            self._free = self._free[:0]
            self.remove(self.add(more))
        for name, value in (self._defaults | {"id": ids}).items():
            self[name][rows] = value
        self._free = np.flatnonzero(self["id"] < 0)
        self.version += 1

    def _grow(self, capacity: int) -> None:
        for name, old in self._arrays.items():
            self._arrays[name] = np.empty((capacity, *old.shape[1:]), old.dtype)
            self._arrays[name][: len(old)] = old

    def remove(self, rows: Array) -> None:
        """Free living rows, none of which may be given twice."""
        self["id"][rows] = ~self["id"][rows]
        kept, count = len(self._free), len(self._free) + len(rows)
        if self._free.base is not self._free_buffer or count > len(self._free_buffer):
            self._free_buffer = np.empty(2 * count, np.int64)
            self._free_buffer[:kept] = self._free
        self._free = self._free_buffer[:count]
        self._free[kept:] = rows
        self.version += 1

    def dump(self) -> dict[str, Any]:
        """Return the table as plain data. The columns are views, and not copies."""
        columns = {name: self[name] for name in self._arrays}
        defaults = {name: value for name, value in self._defaults.items() if name.startswith(OWN)}
        return {
            "used": self.used,
            "free": self._free.copy(),
            "columns": columns,
            "defaults": defaults,
        }

    def load(self, dump: dict[str, Any]) -> None:
        """The reverse of `dump`, into a new table."""
        self.used, self._free = self.check_size(dump["used"]), dump["free"].astype(np.int64)
        for name, default in dump["defaults"].items():
            self.add_column(OWN + name.removeprefix(OWN), default.dtype, default, default.shape)
        for name, model in self._arrays.items():
            self._arrays[name] = column = dump["columns"][name]
            if (column.dtype, column.shape) != (model.dtype, (self.used, *model.shape[1:])):
                raise Error(f"it is damaged: the {name} of each {self.noun} is of the wrong type")
        self._views.clear()
        self.version += 1
        ids = self["id"]
        in_place = np.where(ids < 0, ~ids, ids) & ROW_MASK == np.arange(self.used)
        if not in_place.all() or not np.array_equal(np.sort(self._free), np.flatnonzero(ids < 0)):
            raise Error(f"it is damaged: the id of a {self.noun} makes no sense")

    @staticmethod
    def check_size(rows: int) -> int:
        return checks.integer("the number of things", rows, 0, MOST_ROWS)

    def default(self, name: str) -> Any:
        return self._defaults[name]

    def ids(self) -> Array:
        return np.compress(self["id"] >= 0, self["id"])

    def living_rows(self) -> Array:
        return np.flatnonzero(self["id"] >= 0)

    def rows_within(self, box: tuple[float, float, float, float]) -> Array:
        """The living rows whose `position` is in (left, top, right, bottom), far edges left out."""
        left, top, right, bottom = map(float, box)
        return _rows_within(self["id"], self["position"], left, top, right, bottom)

    def rows_between(self, corner: ArrayLike, opposite: ArrayLike) -> Array:
        """The same for any two opposite corners, with all four edges."""
        corners = np.array([checks.pair("corner", corner), checks.pair("opposite", opposite)])
        left, top = corners.min(axis=0)
        right, bottom = np.nextafter(corners.max(axis=0), np.inf)
        return self.rows_within((left, top, right, bottom))

    def lookup(self, ids: ArrayLike) -> Array:
        """The row of each id, or -1 for one that is gone, in the shape of `ids`."""
        if isinstance(ids, int | np.int64):  # one at a time, from a game's own loop
            row = int(ids) & ROW_MASK
            return np.array(row if ids >= 0 and row < self.used and self["id"][row] == ids else -1)
        given = checks.numbers("ids", ids)
        if given.dtype.kind not in "iu" and given.size:
            raise Error(f"ids are whole numbers, got {given.dtype} values")
        return _find_rows(self["id"], given.astype(np.int64).ravel()).reshape(given.shape)

    def rows(self, ids: ArrayLike) -> Array:
        """The rows of living ids, in the shape of `ids`."""
        rows = self.lookup(ids)
        if rows.size and (rows.min() if rows.ndim else rows.item()) < 0:
            missing = np.asarray(ids)[rows < 0].flat[0]
            raise BadIndex(f"there is no {self.noun} {missing}: it was removed, or never existed")
        return rows


@kernel
def _find_rows(id_column: Array, ids: Array) -> Array:
    rows = np.empty(len(ids), np.int64)
    for index, wanted in enumerate(ids):
        row = wanted & ROW_MASK
        alive = wanted >= 0 and row < len(id_column) and id_column[row] == wanted
        rows[index] = row if alive else -1
    return rows


@kernel
def _rows_within(
    ids: Array, position: Array, left: float, top: float, right: float, bottom: float
) -> Array:
    rows, count = np.empty(len(ids), np.int64), 0
    for row in range(len(ids)):
        x, y = position[row, 0], position[row, 1]
        if (left <= x) & (x < right) & (top <= y) & (y < bottom) and ids[row] >= 0:
            rows[count] = row
            count += 1
    return rows[:count]


class Column(NDArrayOperatorsMixin):
    """One attribute, indexed by id: `column[ids]`, `column[ids, 0]`, or `column[:]` for all.

    Reading gives a copy. To change values, assign: `column[ids] += 1`.
    """

    def __init__(
        self,
        table: Table,
        name: str,
        check: Callable[[Array], object] | None,
        written: Callable[[Array], None] | None = None,
        journal: Journal | None = None,
    ) -> None:
        """Without a `check` the column is read-only. `written` hears of the rows assigned."""
        self._table, self._name, self._check, self._written = table, name, check, written
        (journal or Journal()).enrol(self, f"{table.noun}.{name}")

    def _index(self, key: Any) -> tuple[Any, ...]:
        two_axes = isinstance(key, tuple) and self._table[self._name].ndim > 1
        ids, *rest = key if two_axes else (key,)
        if not isinstance(ids, slice):
            return self._table.rows(ids), *rest
        if ids != slice(None):
            raise Error(f"{self._name} is indexed by ids, or by [:] for all; got {ids}")
        return self._table.living_rows(), *rest

    def __getitem__(self, key: Any) -> Any:
        index = self._index(key)
        try:
            return self._table[self._name][index].copy()
        except IndexError as error:
            raise BadIndex(f"{self._name}: {error}") from None

    def __setitem__(self, key: Any, value: ArrayLike) -> None:
        (rows, *rest), column = self._index(key), self._table[self._name]
        given = checks.numbers(self._name, value)
        draft = column[rows.ravel()].astype(np.result_type(column, given))
        try:
            draft.reshape(rows.shape + column.shape[1:])[(..., *rest)] = given
        except (ValueError, IndexError) as error:
            raise Error(f"these values do not fit {self._name}: {error}") from None
        self._assign(self._table["id"][rows.ravel()], draft)

    @recorded
    def _assign(self, ids: Array, values: Array) -> None:
        if self._check is None:
            raise Error(f"{self._name} is read-only")
        rows = self._table.rows(ids)
        self._check(values)
        self._table[self._name][rows] = values
        self._table.version += 1
        if self._written:
            self._written(rows)

    def __len__(self) -> int:
        return len(self._table)

    def __iter__(self) -> Any:
        return iter(self[:])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.asarray(self[:], dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        """As `column[:]`. Without this, `column == 0` would quietly be False."""
        plain = [each[:] if isinstance(each, Column) else each for each in inputs]
        if not isinstance(out := options.get("out", [None])[0], Column):
            return getattr(ufunc, method)(*plain, **options)
        out[:] = getattr(ufunc, method)(*plain)
        return out

    def __repr__(self) -> str:
        return f"Column({self._name}, {self[:]})"
