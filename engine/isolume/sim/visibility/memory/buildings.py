"""The memory of buildings: each one of another side, as a team last saw it."""

from typing import Any, NamedTuple

import numpy as np

from isolume.core import checks
from isolume.core.arrays import Array, Ids, Mask, Positions, Rows
from isolume.core.kernels import inlined, kernel, whole
from isolume.core.schema import NONE
from isolume.core.table import ROW_MASK, ColumnSpec, Table
from isolume.sim.entities.store import UnitStore
from isolume.sim.navigation.grid import node_at
from isolume.sim.teams import Teams
from isolume.sim.visibility.memory.tiles import differing
from isolume.sim.visibility.system import VisibilitySystem


class RememberedColumns:
    """What is kept for a remembered building, besides the columns that are drawn or sent."""

    _unit = ColumnSpec[None]("i8", NONE, "Its id among the units, which may be gone.")


class _Copies(NamedTuple):
    """The columns that say whether a remembered building's place is seen."""

    id: Ids
    position: Positions
    floor: Array
    team: Array
    unit: Ids


class _Buildings(NamedTuple):
    """The columns that say whether a building is seen to stand."""

    id: Ids
    position: Positions
    floor: Array
    team: Array
    health: Array
    seen_by: Array


class BuildingMemory:
    """One team's copies of the buildings that it has seen."""

    def __init__(self, store: UnitStore, teams: Teams, sight: VisibilitySystem, team: int) -> None:
        self._store, self._teams, self._sight, self._team = store, teams, sight, team
        self.table = Table("unit", RememberedColumns)
        self._ticked: object = None
        self._unseen: tuple[object, tuple[Mask, Rows]] = None, (np.zeros(0, "?"), np.zeros(0, int))
        self._add_columns()

    def _add_columns(self) -> None:
        for name, spec in self._store.table.specs.items():
            if name not in self.table.specs and (spec.replicated or spec.uploaded):
                self.table.add_column(spec)
        self._names = [name for name in self.table.specs if name != "unit"]
        self._column_count = len(self._store.table.specs)

    def _key(self) -> object:
        return self._store.table.version, self.table.version, self._sight.sight_key(self._team)

    def _sides(self) -> tuple[_Copies, _Buildings, Array, int]:
        team = self._team
        columns = self.table.view(_Copies), self._store.table.view(_Buildings)
        return *columns, self._sight.counts(team), self._teams._shared_sight(team)

    def unseen(self) -> tuple[Mask, Rows]:
        """Return a mask of the copies that are shown in place of their buildings, and their rows.

        The rows are those among the units, and may be free.
        """
        if self._unseen[0] != (key := self._key()):
            shown = _out_of_sight(*self._sides())
            self._unseen = key, (shown, self.unit_rows(shown))
        return self._unseen[1]

    def unit_rows(self, which: Mask | None = None) -> Rows:
        """Return the units' rows, which may be free, of all that it remembers or of some."""
        rows = self.table["unit"] & ROW_MASK
        return np.compress(self.table["id"] >= 0 if which is None else which, rows)

    def tick(self, buildings: Rows) -> None:
        """Copy those of the buildings that are in sight, and forget those seen to be gone."""
        table, units = self.table, self._store.table
        if self._ticked == self._key():
            return
        gone, rows, copies = _compare(*self._sides(), 1 << self._team, buildings)
        if len(gone):
            table.remove(gone)
        if len(rows):
            if len(units.specs) != self._column_count:
                self._add_columns()
            if (new := copies == NONE).any():
                copies[new] = table.add(int(new.sum()), unit=units["id"][rows[new]])
            for name in self._names:
                if not table.specs[name].lazy:
                    table[name][copies] = units[name].take(rows, axis=0)
                elif units.uses(name) and differing(table[name][copies], units[name][rows]).any():
                    table.write(name, copies, units[name][rows])
            table.version += 1
        self._ticked = self._key()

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


@inlined
def _is_in_sight(things: Any, row: int, counts: Array) -> bool:
    x, y = node_at(counts, things.position[row, 0], things.position[row, 1])
    return bool(counts[min(whole(things.floor[row]), len(counts) - 1), y, x] > 0)


@kernel
def _out_of_sight(copies: _Copies, units: _Buildings, counts: Array, own: int) -> Mask:
    """Return which copies have neither their place nor their building known to a team."""
    found = np.zeros(len(copies.id), np.bool_)
    for index in range(len(found)):
        row = copies.unit[index] & ROW_MASK
        if copies.id[index] >= 0 and not own >> copies.team[index] & 1:
            is_alive = units.id[row] == copies.unit[index]
            is_known = is_alive and (own >> units.team[row] & 1 or _is_in_sight(units, row, counts))
            found[index] = not (is_known or _is_in_sight(copies, index, counts))
    return found


@kernel
def _compare(
    copies: _Copies, units: _Buildings, counts: Array, own: int, bit: int, buildings: Rows
) -> tuple[Rows, Rows, Rows]:
    """Return the copies to drop, the buildings to copy, and where their copies are or `NONE`.

    It clears a team's `bit` of `seen_by` for a building that is no longer where it was seen.
    """
    unseen = _out_of_sight(copies, units, counts, own)
    copy_of = np.full(len(units.id), NONE, np.int32)
    gone, dropped = np.empty(len(copies.id), np.int64), 0
    for index in range(len(copies.id)):
        row = copies.unit[index] & ROW_MASK
        if copies.id[index] >= 0:
            is_foreign = units.id[row] == copies.unit[index] and not own >> units.team[row] & 1
            is_seen = is_foreign and units.health[row] > 0 and _is_in_sight(units, row, counts)
            if is_seen or unseen[index]:
                copy_of[row] = index
            else:
                gone[dropped], dropped = index, dropped + 1
                units.seen_by[row] &= ~(bit * (is_foreign or units.id[row] < 0))
    rows, places, count = np.empty_like(buildings), np.empty_like(buildings), 0
    for row in buildings:
        if not own >> units.team[row] & 1 and units.health[row] > 0:
            # One with no copy was seen before there was a memory, or the team has just lost it.
            is_lacking = units.seen_by[row] & bit and copy_of[row] == NONE
            if is_lacking or _is_in_sight(units, row, counts):
                rows[count], places[count], count = row, copy_of[row], count + 1
    return gone[:dropped], rows[:count], places[:count]
