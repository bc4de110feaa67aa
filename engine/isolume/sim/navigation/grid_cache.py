"""Builds each locomotor's grid on first use, and afterwards only the regions that changed."""

import numpy as np

from isolume.core.arrays import Array, Mask, floor_zeros, sparse_zeros
from isolume.core.layer import REGION, region_shape, runs_of, with_neighbours
from isolume.maps.feature import TEAMS
from isolume.sim.navigation.areas import Areas, Labels
from isolume.sim.navigation.grid import Grid, Locomotor, Nodes, Stack
from isolume.sim.navigation.ladders import NO_LADDERS, add_ladders
from isolume.sim.navigation.linking import SUMMARY, link_regions, mark_stops, totals
from isolume.sim.navigation.passability import PassabilityCache, passability_changes
from isolume.sim.teams import Teams

_NO_GATES = (0,) * TEAMS
NO_GRIDS = Stack._make(
    [np.zeros((0, TEAMS), "i4"), *(np.zeros((0, 0, 0, 0), t) for t in ("u1", "u1", "f4", "u4"))]
)


class GridCache:
    """The grids of one map. Teams to which the same gates are open share theirs."""

    def __init__(self, passability: PassabilityCache, teams: Teams) -> None:
        self._passability, self._teams, self._map = passability, teams, passability.map
        self._changes, self._gates = passability_changes(passability.map), passability.map._gates
        self._reset(_NO_GATES)

    def _reset(self, access: tuple[int, ...]) -> None:
        self._access, self._top_floor, self._stack = access, self._map._floors[-1], NO_GRIDS
        self._room = NO_GRIDS
        """The arrays that those of the stack are the start of."""
        self._kinds: list[Locomotor] = []
        self.locomotors: list[Locomotor] = []
        """In the order of the stack, which depends on what was asked for before."""
        self._grids: dict[Locomotor, Grid] = {}
        self._areas: dict[Locomotor, Areas] = {}
        self._summaries: dict[Locomotor, Array] = {}

    def access(self) -> tuple[int, ...]:
        """Return, for each team, a bit for each team whose gates are shut to it."""
        owners = self._gates.owners
        return tuple((owners & ~self._teams._allies()).tolist()) if owners else _NO_GATES

    def for_team(self, locomotor: Locomotor, team: int) -> Locomotor:
        """Return a kind's locomotor with the gates that are shut to a team."""
        return locomotor._replace(barred=self.access()[team]) if self._gates.owners else locomotor

    def grid(self, locomotor: Locomotor) -> Grid:
        """Return a grid that is up to date. The object is a new one after each change."""
        self._refresh()
        if locomotor not in self._grids:
            self._add(locomotor)
        return self._grids[locomotor]

    def holds(self, grid: Grid) -> bool:
        """Return whether a grid that was asked for earlier is still the present one."""
        return any(grid is each for each in self._grids.values())

    def labelled(self, locomotor: Locomotor) -> tuple[Grid, Labels]:
        """Return a grid that is up to date, and its connected areas."""
        grid = self.grid(locomotor)
        return grid, self._areas[locomotor].labels(grid.nodes, grid.ladders)

    def stack(self, kinds: list[Locomotor]) -> Stack:
        """Return the grids of every team, given each kind's locomotor. That list only grows."""
        self._refresh()
        known = self._stack.number[: None if kinds is self._kinds else 0]
        if len(known) != len(kinds):
            wanted = [
                kind._replace(barred=bits) for kind in kinds[len(known) :] for bits in self._access
            ]
            for locomotor in wanted:
                self.grid(locomotor)
            added = np.array([*map(self.locomotors.index, wanted)], "i4").reshape(-1, TEAMS)
            self._kinds, self._stack = kinds, self._stack._replace(number=np.r_[known, added])
        return self._stack

    def _refresh(self) -> None:
        access, top_floor = self.access(), self._map._floors[-1]
        if access != self._access or top_floor is not self._top_floor:
            self._reset(access)
        if (changed := self._changes.take()) is not None:
            changed = with_neighbours(changed)
            for locomotor in self.locomotors:
                self._build(locomotor, changed)

    def _add(self, locomotor: Locomotor) -> None:
        shape, floors = self._map.shape, len(self._map._floors)
        regions, side = region_shape(shape), max(shape)
        mixed = floor_zeros(floors, shape, "u1")
        stops = floor_zeros(floors, (4, side, -(-side // 64)), "u8")
        self.locomotors.append(locomotor)
        self._grids[locomotor] = Grid(Nodes(*[mixed] * 4), mixed, stops, NO_LADDERS, 1.0, 0.0)
        self._areas[locomotor] = Areas(floors, shape)
        self._summaries[locomotor] = np.zeros(regions, SUMMARY)
        self._restack()
        self._build(locomotor, np.ones(regions, np.bool_))

    def _restack(self) -> None:
        """Give the stack room for every locomotor, and costs once any ground has them."""
        count, room = len(self.locomotors), self._room
        lacks_costs = not room.cost.size and self._passability.is_weighted()
        if count > len(room.links) or lacks_costs:
            self._room = room = self._enlarged(1 << (count - 1).bit_length())
        self._stack = Stack(self._stack.number, *(each[:count] for each in room[1:]))
        for number, locomotor in enumerate(self.locomotors):
            nodes = Nodes._make(each[number] for each in room[1:])
            self._grids[locomotor] = self._grids[locomotor]._replace(nodes=nodes)

    def _enlarged(self, count: int) -> Stack:
        """Return a copy of the stack with room for `count` grids. Unused room takes no memory."""
        map, old = self._map, self._stack
        floors, arrays = len(map._floors), []
        needed = True, True, old.cost.size or self._passability.is_weighted(), floors > 1
        parts = [(0, np.s_[:, :])]
        parts += [(x.number, tiles) for x in map._floors[1:] for tiles in runs_of(x._used)]
        for before, is_needed in zip(old[1:], needed, strict=True):
            shape = (count, floors, *map.shape) if is_needed else (count, 0, 0, 0)
            arrays.append(new := (sparse_zeros if floors > 1 else np.zeros)(shape, before.dtype))
            for floor, tiles in parts if is_needed else ():
                if before is old.cost and not before.size:
                    new[: len(self.locomotors), floor, *tiles] = 1
                elif before.size and (before is not old.seams or before[:, floor, *tiles].any()):
                    new[: len(before), floor, *tiles] = before[:, floor, *tiles]
        return Stack(old.number, *arrays)

    def _build(self, locomotor: Locomotor, regions: Mask) -> None:
        if not self._stack.cost.size and self._passability.is_weighted():
            self._restack()
        grid, summary = self._grids[locomotor], self._summaries[locomotor]
        listed, passability = np.argwhere(regions).copy(), self._passability.passability()
        plain = link_regions(passability, locomotor, listed, grid, summary)
        ladders, ladder_cost = NO_LADDERS, np.inf
        if self._map._links.links:
            ends, ladders, ladder_cost = add_ladders(grid, locomotor, self._passability)
            has_end = np.zeros_like(regions)
            has_end[ends[:, 1] // REGION, ends[:, 0] // REGION] = True
            plain &= ~has_end[regions]
        mark_stops(grid, listed, plain, passability.relief.slots, summary)
        least_cost, clutter = totals(summary)
        self._grids[locomotor] = Grid(*grid[:3], ladders, min(least_cost, ladder_cost), clutter)
        self._areas[locomotor].invalidate(regions, passability.relief.slots)
