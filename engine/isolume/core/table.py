"""Entities as a structure of arrays: one array per attribute, and an id for each row."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from isolume.core import checks
from isolume.core.arrays import Array, Ids, Mask, Positions, Rows
from isolume.core.bounds import Bounds
from isolume.core.errors import BadIndex, Error
from isolume.core.kernels import kernel
from isolume.core.schema import OWN, Spec, declare_own, specs_of

MAX_ROWS = 1 << 24
"""Picking passes a row through a float32, which is exact up to here."""

View = TypeVar("View")
Columns = TypeVar("Columns", bound=NamedTuple)

ROW_BITS = 32
ROW_MASK = (1 << ROW_BITS) - 1


@dataclass(eq=False)
class ColumnSpec(Spec[View]):
    """The declaration of a column."""

    _: KW_ONLY
    writable: bool = False
    """Whether a game may assign it."""
    from_kind: str = ""
    """The attribute of a unit's kind that it starts as, in place of `default`."""
    carried: bool = False
    """Whether a unit keeps it when it goes to another level."""
    uploaded: bool = False
    """Whether the renderer culls by it or keeps it in a sprite's record."""
    lazy: bool = False
    """Whether it takes no memory or time until a row has a value other than the default."""
    overrides: str = ""
    """The column in whose place kernels get this one, once it is in use."""


def own_column(name: str, default: Array, **options: Any) -> ColumnSpec[Any]:
    """Return the declaration of a game's own column. `options` are as for `declare_own`."""
    return declare_own(ColumnSpec, name, default, **options, writable=True, carried=True)


class Table:
    """A structure of arrays with generational ids. Rows never move, and freed rows are reused.

    An id is its row plus, above `ROW_BITS`, how often that row was used before. The `id` column
    holds each living id, and the complement of the last one, which is negative, for a free row.
    """

    def __init__(self, noun: str, schema: type) -> None:
        """`schema` is a class whose attributes declare the columns."""
        self.noun = noun
        self.specs: dict[str, ColumnSpec[Any]] = {}
        self.version = 0
        """Raised by every change."""
        self._unseen_writes = 0
        self._writes = defaultdict[str, int](int)
        """How often each column has been written. Under "id", how often rows were added."""
        self._on_write: dict[str, list[Callable[[Rows], None]]] = {}
        self.reserves: Callable[[Rows], Mask] | None = None
        """Says which of some free rows may not be reused yet."""
        self.used = 0
        """The number of rows that have ever been used. Kernels look no further."""
        self._arrays: dict[str, Array] = {"id": np.empty(0, np.int64)}
        self._defaults: dict[str, Any] = {}
        self._overriding: dict[str, str] = {}
        self._free = np.empty(0, np.int64)
        self._free_buffer = self._free
        """`remove` keeps `_free` at the start of this, which has room to append."""
        self._views: dict[object, Any] = {}
        for spec in specs_of(schema, ColumnSpec):
            self.add_column(spec)

    def __len__(self) -> int:
        return self.used - len(self._free)

    def __getitem__(self, name: str) -> Array:
        """Return a writable view of a column, indexed by row. It includes the free rows.

        The view of a lazy column that is not in use is read-only.
        """
        if name not in self._views:
            self._views[name] = (
                self._arrays[name][: self.used] if self.uses(name) else self._blank(name, self.used)
            )
        column: Array = self._views[name]
        return column

    def _blank(self, name: str, count: int) -> Array:
        spec = self.specs[name]
        return np.broadcast_to(np.asarray(spec.default, spec.dtype), (count, *spec.shape))

    def uses(self, *names: str) -> bool:
        """Return whether any of these columns is allocated. Only lazy ones may not be."""
        return not self._arrays.keys().isdisjoint(names)

    def allocate(self, *names: str) -> None:
        """Bring lazy columns into use, so that kernels can write to them."""
        for name in names:
            if name not in self._arrays:
                self._arrays[name] = self._blank(name, len(self._arrays["id"])).copy()
                self._defaults[name] = self.specs[name].default
                if overridden := self.specs[name].overrides:
                    self._overriding[overridden] = name
                self._views.clear()

    def _is_needed(self, name: str, values: ArrayLike) -> bool:
        """Return whether a column must be stored to hold these values."""
        if not (name in self.specs and self.specs[name].lazy):
            return True
        given, spec = np.asarray(values), self.specs[name]
        default = np.asarray(spec.default, spec.dtype)
        return not ((given == default) | np.isnan(given) & np.isnan(default)).all()

    def stamp(self, *names: str) -> tuple[int, ...]:
        """Return a value that changes when rows are added, or `write` assigns these columns."""
        return tuple([self._writes[name] for name in ("id", *names)])

    @property
    def drawn_version(self) -> int:
        """A version that ignores each `write` to a column that is not `uploaded`."""
        return self.version - self._unseen_writes

    def names(self, wanted: Callable[[ColumnSpec[Any]], object] = bool) -> list[str]:
        """Return the names of the columns whose declarations pass a test, or of them all."""
        return [name for name, spec in self.specs.items() if wanted(spec)]

    def view(self, columns: type[Columns]) -> Columns:
        """Return a named tuple of the columns that its fields name, to pass to a kernel.

        The views are valid until the next `add`, which may reallocate the columns. A lazy column
        that is not in use is an empty array.
        """
        if columns not in self._views:
            instead = self._overriding
            self._views[columns] = columns._make(
                self[instead.get(name, name)] if self.uses(name) else self._blank(name, 0).copy()
                for name in columns._fields
            )
        view: Columns = self._views[columns]
        return view

    def add_column(self, spec: ColumnSpec[Any]) -> None:
        """Add a column, in which every row has the default."""
        self.specs[spec.name] = spec
        if not spec.lazy:
            self.allocate(spec.name)

    def redeclare(self, spec: ColumnSpec[Any]) -> None:
        """Give a column another declaration of the same type. Its rows keep their values."""
        self.specs[spec.name], self._defaults[spec.name] = spec, spec.default

    def on_write(self, name: str, listener: Callable[[Rows], None]) -> None:
        """Call `listener` with the rows each time that `write` assigns to a column."""
        self._on_write.setdefault(name, []).append(listener)

    def has_listener(self, name: str) -> bool:
        """Return whether anything needs to know just which rows of a column are written."""
        return name in self._on_write

    def write(self, name: str, rows: Rows | slice, values: ArrayLike) -> None:
        """Assign values that have been checked, and tell those who depend on the column."""
        if not (self.uses(name) or self._is_needed(name, values)):
            return
        self.allocate(name)
        self[name][rows] = values
        self.note_write(name)
        self._unseen_writes += not self.specs[name].uploaded
        for listener in self._on_write.get(name, ()):
            listener(np.arange(self.used)[rows] if isinstance(rows, slice) else rows)

    def note_write(self, name: str) -> None:
        """Raise the version and a column's stamp, after a direct write that tells no listener."""
        self.version += 1
        self._writes[name] += 1

    def check(self, bounds: Bounds) -> None:
        """Raise unless every row of every column holds what its declaration allows."""
        for name in filter(self.uses, self.specs):
            try:
                self.specs[name].check(self[name], bounds, stored=True)
            except Error as error:
                raise Error(f"it is damaged: a {self.noun} is out of range: {error}") from None

    def add(self, count: int, **values: Any) -> Rows:
        """Allocate `count` rows and return them. Columns that are not given take their defaults."""
        if len(self) + count > MAX_ROWS:
            raise Error(f"no room for another {self.noun}: a world holds at most {MAX_ROWS:,}")
        for name in values.keys() - self._arrays.keys():
            if self._is_needed(name, values[name]):
                self.allocate(name)
            else:
                del values[name]
        kept = max(len(self._free) - count, 0)
        if self.reserves and kept < len(self._free) and self.reserves(self._free[kept:]).any():
            reserved = self.reserves(self._free)
            self._free = np.concatenate([self._free[reserved], self._free[~reserved]])
            kept = max(kept, int(reserved.sum()))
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
        self.note_write("id")
        return rows

    def place(self, ids: Ids) -> None:
        """Insert ids that another table allocated, replacing whatever has their rows."""
        rows = ids & ROW_MASK
        if (more := int(rows.max(initial=-1)) + 1 - self.used) > 0:
            self._free = self._free[:0]
            self.remove(self.add(more))
        for name, value in (self._defaults | {"id": ids}).items():
            self[name][rows] = value
        self._free = np.flatnonzero(self["id"] < 0)
        self.note_write("id")

    def _grow(self, capacity: int) -> None:
        for name, old in self._arrays.items():
            self._arrays[name] = np.empty((capacity, *old.shape[1:]), old.dtype)
            self._arrays[name][: len(old)] = old

    def remove(self, rows: Rows) -> None:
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
        own = [spec for spec in self.specs.values() if spec.is_own]
        saved = self.names(lambda x: x.saved and self.uses(x.name))
        return {
            "used": self.used,
            "free": self._free.copy(),
            "columns": {x: self[x] for x in ("id", *saved) if self._is_needed(x, self[x])},
            "defaults": {spec.name: spec.default for spec in own},
            "options": {spec.name: spec.options() for spec in own},
        }

    def load(self, dump: dict[str, Any]) -> None:
        """Take in what `dump` gave. A column that it lacks has its default."""
        self.used, self._free = self.check_size(dump["used"]), dump["free"].astype(np.int64)
        for name, default in dump["defaults"].items():
            options = dump.get("options", {}).get(name, {})
            self.add_column(own_column(name.removeprefix(OWN), default, **options))
        for name in self.names(lambda spec: spec.lazy):
            if name in dump["columns"] and self._is_needed(name, dump["columns"][name]):
                self.allocate(name)
        for name, model in self._arrays.items():
            shape = self.used, *model.shape[1:]
            if name in self.specs and name not in dump["columns"]:
                self._arrays[name] = np.full(shape, self._defaults[name], model.dtype)
                continue
            self._arrays[name] = column = np.require(dump["columns"][name], requirements="W")
            if (column.dtype, column.shape) != (model.dtype, shape):
                raise Error(f"it is damaged: the {name} of each {self.noun} is of the wrong type")
        self._views.clear()
        self.note_write("id")
        ids = self["id"]
        in_place = np.where(ids < 0, ~ids, ids) & ROW_MASK == np.arange(self.used)
        if not in_place.all() or not np.array_equal(np.sort(self._free), np.flatnonzero(ids < 0)):
            raise Error(f"it is damaged: the id of a {self.noun} makes no sense")

    @staticmethod
    def check_size(rows: int) -> int:
        """Return a row count that was read from a file, or raise if it is out of range."""
        return checks.integer("the number of things", rows, 0, MAX_ROWS)

    def ids(self) -> Ids:
        """Return the living ids, in the order of their rows."""
        return np.compress(self["id"] >= 0, self["id"])

    def living_rows(self) -> Rows:
        """Return the rows that are in use, in ascending order."""
        return np.flatnonzero(self["id"] >= 0)

    def all_rows(self) -> Rows | slice:
        """Return the living rows as an index, which is a slice if no row is free."""
        return self.living_rows() if len(self._free) else slice(None)

    def rows_within(self, box: tuple[float, float, float, float]) -> Rows:
        """Return the living rows whose `position` is in (left, top, right, bottom).

        The right and bottom edges are exclusive. This is one pass over all rows.
        """
        left, top, right, bottom = map(float, box)
        return _rows_within(self["id"], self["position"], left, top, right, bottom)

    def rows_between(self, corner: ArrayLike, opposite: ArrayLike) -> Rows:
        """Return the living rows in the box between two opposite corners, edges included."""
        corners = np.array([checks.pair("corner", corner), checks.pair("opposite", opposite)])
        left, top = corners.min(axis=0)
        right, bottom = np.nextafter(corners.max(axis=0), np.inf)
        return self.rows_within((left, top, right, bottom))

    def lookup(self, ids: ArrayLike) -> Rows:
        """Return the row of each id, or -1 for one that is gone, in the shape of `ids`."""
        if isinstance(ids, int | np.int64):  # one at a time, from a game's own loop
            row = int(ids) & ROW_MASK
            return np.array(row if ids >= 0 and row < self.used and self["id"][row] == ids else -1)
        given = checks.numbers("ids", ids)
        if given.dtype.kind not in "iu" and given.size:
            raise Error(f"ids are whole numbers, got {given.dtype} values")
        return _find_rows(self["id"], given.astype(np.int64).ravel()).reshape(given.shape)

    def rows(self, ids: ArrayLike) -> Rows:
        """Return the row of each id, in the shape of `ids`. It raises if any is gone."""
        rows = self.lookup(ids)
        if rows.size and (rows.min() if rows.ndim else rows.item()) < 0:
            missing = np.asarray(ids)[rows < 0].flat[0]
            raise BadIndex(f"there is no {self.noun} {missing}: it was removed, or never existed")
        return rows


@kernel
def _find_rows(id_column: Ids, ids: Ids) -> Rows:
    rows = np.empty(len(ids), np.int64)
    for index, wanted in enumerate(ids):
        row = wanted & ROW_MASK
        alive = wanted >= 0 and row < len(id_column) and id_column[row] == wanted
        rows[index] = row if alive else -1
    return rows


@kernel
def _rows_within(
    ids: Ids, position: Positions, left: float, top: float, right: float, bottom: float
) -> Rows:
    rows, count = np.empty(len(ids), np.int64), 0
    for row in range(len(ids)):
        x, y = position[row, 0], position[row, 1]
        if (left <= x) & (x < right) & (top <= y) & (y < bottom) and ids[row] >= 0:
            rows[count] = row
            count += 1
    return rows[:count]
