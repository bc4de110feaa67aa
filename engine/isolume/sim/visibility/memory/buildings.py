"""The memory of buildings: each one of another side, as a team last saw it."""

from typing import Any

import numpy as np

from isolume.core import checks
from isolume.core.arrays import Array, Mask, Rows
from isolume.core.schema import NONE
from isolume.core.table import ROW_MASK, ColumnSpec, Table
from isolume.sim.entities.store import UnitStore
from isolume.sim.teams import Teams
from isolume.sim.visibility.system import VisibilitySystem


class RememberedColumns:
    """What is kept for a remembered building, besides the columns that are drawn or sent."""

    _unit = ColumnSpec[None]("i8", NONE, "Its id among the units, which may be gone.")


class BuildingMemory:
    """One team's copies of the buildings that it has seen."""

    def __init__(self, store: UnitStore, teams: Teams, sight: VisibilitySystem, team: int) -> None:
        self._store, self._teams, self._sight, self._team = store, teams, sight, team
        self.table = Table("unit", RememberedColumns)
        self._ticked: object = None
        self._unseen: tuple[object, Mask] = None, np.zeros(0, np.bool_)
        self._add_columns()

    def _add_columns(self) -> None:
        for name, spec in self._store.table.specs.items():
            if name not in self.table.specs and (spec.replicated or spec.uploaded):
                self.table.add_column(spec)

    def _key(self) -> object:
        return self._store.table.version, self.table.version, self._sight.sight_key(self._team)

    def _is_known(self, table: Table, rows: Rows) -> tuple[Mask, Mask]:
        """Return whether each building's middle is in sight, and whether it is an ally's."""
        counts = self._sight.counts(self._team)
        x, y = (
            np.minimum(table["position"][rows], np.subtract(counts.shape[:0:-1], 1)).astype(int).T
        )
        floors = np.minimum(table["floor"][rows], len(counts) - 1)
        return counts[floors, y, x] > 0, self._teams._sharing[self._team].take(table["team"][rows])

    def unseen(self) -> Mask:
        """Return for each row of `table` whether it is shown in place of the building itself."""
        table, units = self.table, self._store.table
        if not len(table):
            return np.zeros(table.used, np.bool_)
        if self._unseen[0] != (key := self._key()):
            shown = (table["id"] >= 0) & ~np.logical_or(
                *self._is_known(table, np.arange(table.used))
            )
            rows = units.lookup(table["unit"])
            shown[rows >= 0] &= ~np.logical_or(*self._is_known(units, rows[rows >= 0]))
            self._unseen = key, shown
        return self._unseen[1]

    def unit_rows(self, which: Mask | None = None) -> Rows:
        """Return the units' rows, which may be free, of all that it remembers or of some."""
        rows = self.table["unit"] & ROW_MASK
        return np.compress(self.table["id"] >= 0 if which is None else which, rows)

    def tick(self) -> None:
        """Copy the buildings that are in sight, and forget those that are seen to be gone."""
        table, units = self.table, self._store.table
        if self._ticked == self._key():
            return
        rows, bit = np.sort(self._store.buildings.rows()), 1 << self._team
        in_sight, is_own = self._is_known(units, rows)
        is_standing = ~is_own & (units["health"][rows] > 0)
        seen = rows[in_sight & is_standing]
        gone = (table["id"] >= 0) & ~self.unseen() & ~np.isin(table["unit"], units["id"][seen])
        if gone.any():
            moved = units.lookup(table["unit"][gone])
            units["seen_by"][np.setdiff1d(moved[moved >= 0], rows[is_own])] &= ~np.uint16(bit)
            table.remove(np.flatnonzero(gone))
        copies = np.full(units.used, NONE) if len(rows) else rows
        if len(rows):
            copies[self.unit_rows()] = table.living_rows()
        # Also copy one that was seen before there was a memory, or that the team has just lost.
        lacking = (units["seen_by"][rows] & bit > 0) & (copies[rows] == NONE)
        self._copy(rows[is_standing & (in_sight | lacking)], copies)
        self._ticked = self._key()

    def _copy(self, rows: Rows, copies: Array) -> None:
        table, units = self.table, self._store.table
        if not len(rows):
            return
        self._add_columns()
        if len(new := rows[copies[rows] == NONE]):
            copies[new] = table.add(len(new), unit=units["id"][new])
        for name in filter(units.uses, table.specs.keys() - {"unit"}):
            table.write(name, copies[rows], units[name][rows])

    def dump(self) -> Table:
        """Return `table`, with every column that the units have now."""
        self._add_columns()
        return self.table

    def load(self, dump: dict[str, Any]) -> None:
        """Validate and take in a dump of `table`."""
        table, units = self.table, self._store.table
        table.load(dump | {"defaults": {}})
        table.check(self._store.map._bounds)
        checks.within("a remembered building has no id", table["unit"], 0, np.inf)
        checks.within("there is no such unit", table["unit"] & ROW_MASK, 0, units.used - 1)
