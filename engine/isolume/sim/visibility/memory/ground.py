"""What teams remember of a map under fog: only where it differs from the map as it is."""

import weakref
from collections import defaultdict
from typing import Any

import numpy as np

from isolume.core import checks
from isolume.core.arrays import Mask
from isolume.core.layer import Store, Versions
from isolume.core.table import Table
from isolume.maps.map import Map
from isolume.sim.visibility.memory.emitters import EmitterMemory
from isolume.sim.visibility.memory.layers import LayerMemory
from isolume.sim.visibility.memory.rows import TableMemory
from isolume.sim.visibility.system import VisibilitySystem


def standing_tables(map: Map) -> dict[str, tuple[Table, int | None]]:
    """Return by name the table of scenery, and that of each image layer's pieces with its floor."""
    pieces = {f"image {n}": (x._pieces, x.floor) for n, x in enumerate(map.image_layers)}
    return {"scenery": (map.scenery._table, None), **pieces}


class MapMemory:
    """Keeps the old state of all that changes on a map, for each team, until that team sees it.

    Only a tick forgets anything, so the state does not depend on when it is read.
    """

    def __init__(self, map: Map, sight: VisibilitySystem) -> None:
        self.map, self._sight = map, sight
        self.layers: dict[int, LayerMemory] = {}
        """For each team that has a memory."""
        self.emitters = EmitterMemory(map)
        self._tables: dict[Table, TableMemory] = {}
        self.refreshed = Versions(map.shape)
        """The regions in which a team's memory of the layers has changed."""
        self._versions = defaultdict[int, int](int)
        self._outdated: dict[int, tuple[int, Mask]] = {}
        self._ticked: dict[int, object] = {}
        # Weakly, as caches of a map are dropped with its world, which the map must not keep alive.
        keep = weakref.WeakMethod(self._keep)
        map._watch_writes(lambda store, regions: (method := keep()) and method(store, regions))

    def _keep(self, store: Store, regions: Any) -> None:
        if store.spec.replicated and self.layers:
            written = np.zeros(store.versions.shape, np.bool_)
            written[regions] = True
            for team, layers in self.layers.items():
                layers.keep(store, np.flatnonzero(written))
                self._versions[team] += 1

    def tables(self) -> dict[str, TableMemory]:
        """Return the memory of each of `standing_tables`."""
        standing, known = standing_tables(self.map), self._tables
        self._tables = {
            table: known.get(table) or TableMemory(table, floor, list(self.layers))
            for table, floor in standing.values()
        }
        return dict(zip(standing, self._tables.values(), strict=True))

    def note_changes(self) -> None:
        """Find what has changed among the things, which unlike layers do not say so themselves."""
        changed = [each.note_changes() for each in self.tables().values()]
        if self.emitters.note_changes() or any(changed):
            for team in self.layers:
                self._versions[team] += 1

    def key(self, team: int) -> object:
        """Return a value that changes whenever what `outdated` or `in_sight` gives may."""
        return self._versions[team], self._sight.sight_key(team)

    def outdated(self, team: int) -> Mask:
        """Return a [y, x] mask of the regions in which a team remembers anything that is old."""
        if self._outdated.get(team, (None,))[0] != self._versions[team]:
            regions = self.emitters.places(team).regions(self.map.shape)
            for table in self._tables.values():
                regions |= table.places(team).regions(self.map.shape)
            self.layers.get(team, LayerMemory()).mark(regions)
            self._outdated[team] = self._versions[team], regions
        return self._outdated[team][1]

    def hides_any(self, team: int) -> bool:
        """Return whether anything that a team does not see is other than it remembers."""
        if not (outdated := self.outdated(team)).any():
            return False
        seen = self._sight.in_sight(team, outdated)
        return (
            any(len(table.unseen(team, seen).rows) for table in self._tables.values())
            or bool(self.emitters.unseen(team, seen))
            or self.layers[team].hides_any(self.map, seen)
        )

    def tick(self, teams: list[int]) -> None:
        """Bring each team's memory up to date where it sees. A new team's starts from now."""
        self.note_changes()
        for team in teams:
            if team not in self.layers:
                self._add_team(team)
            if self._ticked.get(team) == self._versions[team]:
                continue  # all that it remembers is still so
            if not (outdated := self.outdated(team)).any():
                self._ticked[team] = self._versions[team]
            elif self._ticked.get(team) != self.key(team):
                self._refresh(team, outdated & self._sight.regions_in_reach(team))
                self._ticked[team] = self.key(team)

    def _add_team(self, team: int) -> None:
        self.layers[team], self.emitters.old[team] = LayerMemory(), {}
        for table in self._tables.values():
            table.add_team(team)

    def _refresh(self, team: int, regions: Mask) -> None:
        if regions.any():
            seen = self._sight.in_sight(team, regions)
            changed = [x.refresh(team, seen) for x in self._tables.values()]
            changed.append(self.emitters.refresh(team, seen))
            if len(refreshed := self.layers[team].refresh(self.map, seen, regions)):
                self.refreshed.touch(np.divmod(refreshed, regions.shape[1]))
            self._versions[team] += any(changed) or bool(len(refreshed))

    def forget(self) -> None:
        """Drop the memory of every team."""
        for memories in self.layers, self.emitters.old, self._outdated, self._ticked:
            memories.clear()
        for table in self._tables.values():
            table.forget()

    def dump(self) -> dict[int, dict[str, Any]]:
        """Return each team's memory as plain data."""
        self.note_changes()
        return {
            team: {
                "layers": layers.dump(self.map),
                "tables": {name: table.dump(team) for name, table in self.tables().items()},
                "emitters": dict(sorted(self.emitters.old[team].items())),
            }
            for team, layers in sorted(self.layers.items())
        }

    def load(self, team: int, dump: dict[str, Any]) -> None:
        """Validate and take in what `dump` gave for a team."""
        tables = self.tables()
        self._add_team(team)
        self.layers[team].load(self.map, dump["layers"])
        self.emitters.load(team, dump["emitters"])
        for name, rows in dump["tables"].items():
            checks.choice("remembered table", name, tables).load(team, rows, self.map._bounds)
        self._versions[team] += 1
