"""Gates: areas that only one team and its allies may enter."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator

from isolume.core.arrays import Array
from isolume.core.layer import regions_under
from isolume.maps.feature import TEAMS, Feature, Features, Team, Zone
from isolume.maps.floor import Floor


class Gate(Zone):
    """Lets a team and its allies through the tiles that it touches, and is a wall to all others.

    It stops neither sight nor projectiles, and draws nothing.
    """

    team: Team = 0
    """The team that owns it."""


class GateMask:
    """Keeps each floor's `_gate_teams` in step with the map's gates."""

    def __init__(self, floors: list[Floor], features: Features) -> None:
        self._floors = floors
        self.owners = 0
        """A bit for each team that has any gate."""
        self._gates: dict[int, Gate] = {}
        self._by_region = defaultdict[tuple[int, int], dict[int, Gate]](dict)
        self._counts = [0] * TEAMS
        features._observe(self._follow)

    def _follow(self, id: int, feature: Feature | None) -> None:
        if (old := self._gates.pop(id, None)) is not None:
            self._count(old, -1)
            self._tiles_of(old)[:] = 0
            near: dict[int, Gate] = {}
            for region in self._regions_of(old):
                del self._by_region[region][id]
                near |= self._by_region[region]
            for gate in near.values():
                if _overlap(_tile_box(gate), _tile_box(old)):
                    self._tiles_of(gate)[:] |= 1 << gate.team
        if isinstance(feature, Gate):
            self._gates[id] = feature
            for region in self._regions_of(feature):
                self._by_region[region][id] = feature
            self._count(feature, 1)
            self._tiles_of(feature)[:] |= 1 << feature.team

    def _count(self, gate: Gate, change: int) -> None:
        self._counts[gate.team] += change
        self.owners = sum(1 << team for team, count in enumerate(self._counts) if count)

    def _regions_of(self, gate: Gate) -> Iterator[tuple[int, int]]:
        ys, xs = regions_under(*_tile_box(gate))
        rows, columns = self._floors[0]._gate_teams.versions.shape
        return itertools.product(range(columns)[xs], range(rows)[ys])

    def _tiles_of(self, gate: Gate) -> Array:
        """Mark a gate's regions as changed, and return a view of the bits of its tiles."""
        left, top, right, bottom = box = _tile_box(gate)
        store = self._floors[gate.floor]._gate_teams
        store.touch(regions_under(*box))
        return store.values[top:bottom, left:right]


def _tile_box(gate: Gate) -> tuple[int, int, int, int]:
    left, top, right, bottom = gate.box
    return int(left), int(top), math.ceil(right), math.ceil(bottom)


def _overlap(one: tuple[int, ...], other: tuple[int, ...]) -> bool:
    return all(one[axis] < other[axis + 2] and other[axis] < one[axis + 2] for axis in (0, 1))
