"""The memory of scenery and other art that stands: the old values of rows that have changed."""

from typing import Any

import numpy as np

from isolume.core import checks
from isolume.core.arrays import Array, Mask, Rows
from isolume.core.bounds import Bounds
from isolume.core.errors import Error
from isolume.core.layer import REGION, with_neighbours
from isolume.core.state import like
from isolume.core.table import ROW_MASK, Table
from isolume.sim.visibility.memory.tiles import Footprints, differing


class RowCopies:
    """Copies of some rows of a table, in ascending order. A free row has a negative id."""

    def __init__(self, table: Table, rows: Rows, columns: dict[str, Array]) -> None:
        """A column that is not given has its default."""
        self._table, self.rows, self.columns = table, rows, columns

    @staticmethod
    def view(table: Table) -> "RowCopies":
        """Return all the rows of a table, with no copy."""
        columns = {name: table[name] for name in ("id", *filter(table.uses, table.specs))}
        return RowCopies(table, np.arange(table.used), columns)

    @staticmethod
    def of(table: Table, rows: Rows) -> "RowCopies":
        """Copy rows of a table as they are now. Those past its end are free."""
        return RowCopies.view(table).at(rows)

    def __getitem__(self, name: str) -> Array:
        if name in self.columns:
            return self.columns[name]
        return self._table._blank(name, len(self.rows))

    def take(self, which: Array) -> "RowCopies":
        """Return those that a mask or an index picks."""
        columns = {name: values[which] for name, values in self.columns.items()}
        return RowCopies(self._table, self.rows[which], columns)

    def at(self, rows: Rows) -> "RowCopies":
        """Return ascending rows, of copies that start at row 0 and leave none out."""
        inside = self.take(rows[rows < len(self.rows)])
        past = rows[len(inside.rows) :]
        if not len(past):
            return inside
        free = RowCopies(self._table, past, {"id": ~past})
        columns = {name: np.concatenate([x, free[name]]) for name, x in inside.columns.items()}
        return RowCopies(self._table, rows, columns)

    def with_(self, other: "RowCopies") -> "RowCopies":
        """Return these and the rows of `other`, which win where both have one."""
        if not len(other.rows):
            return self
        rows, first = np.unique(np.concatenate([other.rows, self.rows]), return_index=True)
        names = self.columns | other.columns
        columns = {name: np.concatenate([other[name], self[name]])[first] for name in names}
        return RowCopies(self._table, rows, columns)

    def differs(self, other: "RowCopies") -> Mask:
        """Compare with copies of the same rows. Two free rows are equal, whatever they held."""
        found: Mask = self["id"] != other["id"]
        for name in () if found.all() else self.columns | other.columns:
            found |= differing(self[name], other[name])
        return found & ((self["id"] >= 0) | (other["id"] >= 0))

    def put_into(self, table: Table) -> Rows:
        """Write the living ones into free rows of another table, and return those rows."""
        living = self.take(self["id"] >= 0)
        table.place(living["id"])
        for name in filter(living.columns.__contains__, table.specs):
            table.write(name, living.rows, living[name])
        return living.rows


def footprints(things: Table | RowCopies, floor: int | None) -> Footprints:
    """Return where scenery stands or, given their `floor`, pieces of an image layer."""
    position = np.ascontiguousarray(things["position"])
    if floor is None:
        return Footprints(
            position, *(np.require(things[x], None, ("C", "W")) for x in ("footprint", "floor"))
        )
    return Footprints(position, np.zeros(position.shape, "f4"), np.full(len(position), floor, "u1"))


class TableMemory:
    """Finds what changes in one table, and keeps the old rows for each team until it sees them."""

    def __init__(self, table: Table, floor: int | None, teams: list[int]) -> None:
        self.table, self.floor = table, floor
        self._last = RowCopies.of(table, np.arange(table.used))
        self._table_version, self.version = table.version, 0
        self.versions = np.zeros(table.used, np.int64)
        """For each row, the `version` at which it changed, or a team's memory of it did."""
        self._none = self._last.take(np.zeros(0, np.int64))
        self.old = dict.fromkeys(teams, self._none)
        self._places: dict[int, tuple[RowCopies, Footprints]] = {}
        self._by_region: tuple[int, Rows, Array] | None = None
        table.reserves = self._is_remembered

    def add_team(self, team: int) -> None:
        """Start a team's memory from the table as it was at the last `note_changes`."""
        self.old[team] = self._none

    def _is_remembered(self, rows: Rows) -> Mask:
        """Return whether a team may still believe that something stands in each free row."""
        stood, found = np.append(self._last["id"], -1).take(rows, mode="clip") >= 0, rows < 0
        for old in self.old.values():
            found |= stood & ~np.isin(rows, old.rows) | np.isin(rows, old.rows[old["id"] >= 0])
        return found

    def note_changes(self) -> bool:
        """Compare the table with its last copy, if it has changed. Returns whether any row has."""
        if self._table_version == self.table.version:
            return False
        table, last, self._table_version = self.table, self._last, self.table.version
        if len(last.rows) != table.used:
            self._last = last = last.at(np.arange(table.used))
            self.versions = np.resize(self.versions, table.used)
        now = RowCopies.view(table)
        before = last.take(np.flatnonzero(last.differs(now)))
        for name, values in now.columns.items():
            if name not in last.columns:
                last.columns[name] = last[name].copy()
            last.columns[name][before.rows] = values[before.rows]
        self._touch(before.rows)
        for team, old in self.old.items():
            self._keep_differing(team, before.with_(old))
        return bool(len(before.rows))

    def _touch(self, rows: Rows) -> None:
        self.version += bool(len(rows))
        self.versions[rows[rows < len(self.versions)]] = self.version

    def _keep_differing(self, team: int, old: RowCopies) -> None:
        self.old[team] = old.take(old.differs(self._last.at(old.rows)))

    def rows_near(self, regions: Mask) -> Rows:
        """Return living rows, among which are all that reach into a [y, x] mask of regions."""
        if not self._by_region or self._by_region[0] != self.table.version:
            rows, things = self.table.living_rows(), footprints(self.table, self.floor)
            x, y = (things.position[rows] // REGION).clip(0, np.subtract(regions.shape[::-1], 1)).T
            keys = (y * regions.shape[1] + x).astype(np.int32)
            keys[things.footprint[rows].max(axis=1) > REGION] = regions.size  # these come last
            order = np.argsort(keys)
            starts = keys[order].searchsorted(np.arange(regions.size + 2))
            self._by_region = self.table.version, rows[order], starts
        _, rows, starts = self._by_region
        wanted = [*np.flatnonzero(with_neighbours(regions)).tolist(), regions.size]
        return np.concatenate([rows[starts[key] : starts[key + 1]] for key in wanted])

    def places(self, team: int) -> Footprints:
        """Return where the team has to look to learn of each of its old rows."""
        old = self.old.get(team, self._none)
        if self._places.get(team, (None,))[0] is not old:
            either = self._last.at(old.rows).with_(old.take(old["id"] >= 0))
            self._places[team] = old, footprints(either, self.floor)
        return self._places[team][1]

    def unseen(self, team: int, seen: Mask) -> RowCopies:
        """Return the team's old rows but for those on the tiles that it sees now."""
        old = self.old.get(team, self._none)
        if len(old.rows) and (is_seen := self.places(team).on(seen)).any():
            return old.take(~is_seen)
        return old

    def recall(self, rows: Rows, unseen: RowCopies) -> RowCopies:
        """Return ascending rows as a team knows them, given what `unseen` says of it."""
        now = self._last.at(rows)
        return now.with_(unseen.take(np.isin(unseen.rows, rows))) if len(unseen.rows) else now

    def refresh(self, team: int, seen: Mask) -> bool:
        """Drop the team's old rows that it sees, and return whether there were any."""
        old, self.old[team] = self.old[team], self.unseen(team, seen)
        if changed := len(old.rows) != len(self.old[team].rows):
            self._touch(np.setdiff1d(old.rows, self.old[team].rows))
        return changed

    def forget(self) -> None:
        """Drop the memory of every team."""
        self.old.clear()

    def dump(self, team: int) -> dict[str, Any]:
        """Return a team's old rows as plain data, which does not depend on when they were found."""
        old = self.old[team]
        stood = old.take(old["id"] >= 0)
        names = (
            x
            for x in self.table.specs
            if differing(stood[x], self.table._blank(x, len(stood.rows))).any()
        )
        return {"new": old.rows[old["id"] < 0], "old": {x: stood[x] for x in ("id", *names)}}

    def load(self, team: int, dump: dict[str, Any], bounds: Bounds) -> None:
        """Validate and take in what `dump` gave."""
        table, no_ids, columns = self.table, np.zeros(0, np.int64), dump["old"]
        new, ids = like("new rows", dump["new"], no_ids), like("old ids", columns["id"], no_ids)
        for name in columns.keys() - {"id"}:
            spec = checks.choice("column", name, table.specs)
            spec.check(like(name, columns[name], table._blank(name, len(ids))), bounds, stored=True)
        for rows in new, ids & ROW_MASK:
            checks.within(f"there is no such {table.noun}", rows, 0, table.used - 1)
            if (np.diff(rows) <= 0).any() or (ids < 0).any():
                raise Error("it is damaged: what a team remembers is out of order")
        old = RowCopies(table, ids & ROW_MASK, columns)
        self._keep_differing(team, RowCopies(table, new, {"id": ~new}).with_(old))
