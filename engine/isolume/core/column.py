"""A table and its columns, as a game reads and assigns them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import ArrayLike, DTypeLike

from isolume.core import checks
from isolume.core.arrays import Array, Ids, Rows
from isolume.core.bounds import Bounds
from isolume.core.errors import BadIndex, Error
from isolume.core.journal import Journal, command
from isolume.core.table import Table

Changes = dict[str, tuple[Ids | None, Array]]
"""By column: the ids to write to, or None for all, and their new values."""


class Column(NDArrayOperatorsMixin):
    """One attribute, indexed by id: `column[ids]`, `column[ids, 0]`, or `column[:]` for all.

    Reading gives a copy. To change values, assign: `column[ids] += 1`.
    """

    def __init__(
        self, table: Table, name: str, assign: Callable[[Changes], None] | None = None
    ) -> None:
        """`assign` validates, records and makes a change. With None, the column is read-only."""
        self._table, self._name, self._assign = table, name, assign

    def _index(self, key: Any) -> tuple[Any, ...]:
        two_axes = isinstance(key, tuple) and self._table[self._name].ndim > 1
        ids, *rest = key if two_axes else (key,)
        return self._rows(ids), *rest

    def _rows(self, ids: Any) -> Rows:
        if not isinstance(ids, slice):
            return self._table.rows(ids)
        if ids != slice(None):
            raise Error(f"{self._name} is indexed by ids, or by [:] for all; got {ids}")
        return self._table.living_rows()

    def __getitem__(self, key: Any) -> Any:
        index = self._index(key)
        try:
            return self._table[self._name][index].copy()
        except IndexError as error:
            raise BadIndex(f"{self._name}: {error}") from None

    def __setitem__(self, key: Any, value: ArrayLike) -> None:
        if self._assign is None:
            raise Error(f"{self._name} is read-only")
        (rows, *rest), column = self._index(key), self._table[self._name]
        given = checks.numbers(self._name, value)
        draft = column[rows.ravel()].astype(np.result_type(column, given))
        try:
            draft.reshape(rows.shape + column.shape[1:])[(..., *rest)] = given
        except (ValueError, IndexError) as error:
            raise Error(f"these values do not fit {self._name}: {error}") from None
        self._assign({self._name: (self._table["id"][rows.ravel()], draft)})

    def __len__(self) -> int:
        return len(self._table)

    def __iter__(self) -> Any:
        return iter(self[:])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.asarray(self[:], dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        """Apply a ufunc to `column[:]`. Otherwise `column == 0` would silently be False."""
        plain = [each[:] if isinstance(each, Column) else each for each in inputs]
        if not isinstance(out := options.get("out", [None])[0], Column):
            return getattr(ufunc, method)(*plain, **options)
        out[:] = getattr(ufunc, method)(*plain)
        return out

    def __repr__(self) -> str:
        return f"Column({self._name}, {self[:]})"


class Computed(Column):
    """A read-only column of one number for each row, which is worked out when it is read."""

    def __init__(self, table: Table, name: str, compute: Callable[[Rows], Array]) -> None:
        super().__init__(table, name)
        self._compute = compute

    def __getitem__(self, key: Any) -> Any:
        return self._compute(self._rows(key))[()]


class Entities:
    """A table with a `Column` for each public column that its class declares."""

    def __init__(self, table: Table, bounds: Bounds, journal: Journal, target: str) -> None:
        """`target` is the name by which commands refer to it."""
        self._table, self._bounds, self._journal = table, bounds, journal
        journal.register(self, target)
        for spec in table.specs.values():
            if spec.public and not spec.is_own:
                assign = self._assign if spec.writable else None
                vars(self)[spec.name] = Column(table, spec.name, assign)

    def __len__(self) -> int:
        return len(self._table)

    def __setattr__(self, name: str, value: Any) -> None:
        if isinstance(column := vars(self).get(name), Column):
            column[:] = value
        else:
            super().__setattr__(name, value)

    @property
    def ids(self) -> Ids:
        """The id of each, in the order of `column[:]`."""
        return self._table.ids()

    @command("SetColumns")
    def _assign(self, changes: Changes) -> None:
        table, writes = self._table, []
        for name, (ids, values) in changes.items():
            spec = checks.choice("column", name, table.specs)
            if not spec.writable:
                raise Error(f"{spec.title} is read-only")
            spec.check(values, self._bounds)
            writes.append((name, table.all_rows() if ids is None else table.rows(ids), values))
        for write in writes:
            table.write(*write)


@contextmanager
def editing(
    table: Table, names: list[str], find_changes: bool
) -> Iterator[tuple[tuple[Array, ...], Changes]]:
    """Yield copies of some columns, and a dict that receives their changes when the block ends.

    Rows are compared only if `find_changes` is set or the column has a listener. Otherwise the
    whole column counts as changed, which is faster.
    """
    if len(set(names)) != len(names):
        raise Error("a column is named twice, so one set of changes would be lost")
    if fixed := [name for name in names if not table.specs[name].writable]:
        raise Error(f"{fixed[0]} is read-only")
    rows, version, changes = table.all_rows(), table.version, Changes()
    copy = np.copy if isinstance(rows, slice) else partial(np.take, indices=rows, axis=0)
    arrays = tuple(copy(table[name]) for name in names)
    yield arrays, changes
    if table.version != version:
        raise Error(f"another call changed a {table.noun} inside edit: make it after the block")
    for name, values in zip(names, arrays, strict=True):
        changes[name] = None, values
        if find_changes or table.has_listener(name):
            differs = (values != table[name][rows]).any(axis=tuple(range(1, values.ndim)))
            if not differs.all():
                changes[name] = table["id"][rows].compress(differs), values.compress(differs, 0)
