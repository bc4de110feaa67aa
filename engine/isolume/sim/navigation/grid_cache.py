"""Builds each locomotor's grid on first use, and afterwards only the regions that changed."""

import numpy as np

from isolume.core.arrays import Array, Mask
from isolume.core.kernels import Record, inlined, kernel, lean, single, whole
from isolume.core.layer import REGION, region_shape, with_neighbours
from isolume.maps.feature import TEAMS
from isolume.maps.layers import FASTEST_GROUND, SLOWEST_GROUND
from isolume.maps.terrain import STEP
from isolume.sim.navigation.areas import Areas, Labels
from isolume.sim.navigation.grid import (
    ALL_STEPS,
    SIZES,
    STEP_X,
    STEP_Y,
    Grid,
    Locomotor,
    Stack,
    forced_turns,
    line_and_place,
)
from isolume.sim.navigation.passability import (
    FLIES,
    SLOWS,
    Passability,
    PassabilityCache,
    passability_changes,
)
from isolume.sim.teams import Teams

SLOW_COST = 2
_SUMMARY = np.dtype([("least_cost", "f4"), ("open", "i2"), ("stops", "i2")])
_NO_GATES = (0,) * TEAMS
_NO_NODES = np.zeros((0, 0, 0), np.uint8)
NO_GRIDS = Stack(np.zeros((0, TEAMS), "i4"), _NO_NODES, _NO_NODES, _NO_NODES.astype(np.float32))


class GridCache:
    """The grids of one map. Teams to which the same gates are open share theirs."""

    def __init__(self, passability: PassabilityCache, teams: Teams) -> None:
        self._passability, self._teams, self._shape = passability, teams, passability.map.shape
        self._changes, self._gates = passability_changes(passability.map), passability.map._gates
        self._reset(_NO_GATES)

    def _reset(self, access: tuple[int, ...]) -> None:
        empty = np.zeros((0, *self._shape), np.uint8)
        self._access = access
        self._stack = NO_GRIDS._replace(links=empty, open=empty)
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

    def labels(self, locomotor: Locomotor) -> Labels:
        """Return the connected areas of a grid."""
        grid = self.grid(locomotor)
        return self._areas[locomotor].labels(grid.open, grid.links)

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
        if (access := self.access()) != self._access:
            self._reset(access)
        if (changed := self._changes.take()) is not None:
            changed = with_neighbours(changed)
            for locomotor in self.locomotors:
                self._build(locomotor, changed)

    def _add(self, locomotor: Locomotor) -> None:
        regions, side = region_shape(self._shape), max(self._shape)
        blank, stops = np.zeros(self._shape, "u1"), np.zeros((4, side, -(-side // 64)), "u8")
        self.locomotors.append(locomotor)
        self._grids[locomotor] = Grid(blank, blank, blank, blank, stops, 1.0, 0.0)
        self._areas[locomotor] = Areas(self._shape)
        self._summaries[locomotor] = np.zeros(regions, _SUMMARY)
        self._restack(
            *(
                np.concatenate([old, np.ones((1, *old.shape[1:]), old.dtype)])
                for old in self._stack[1:]
            )
        )
        self._build(locomotor, np.ones(regions, np.bool_))

    def _restack(self, links: Array, open: Array, cost: Array) -> None:
        self._stack = Stack(self._stack.number, links, open, cost)
        for number, locomotor in enumerate(self.locomotors):
            self._grids[locomotor] = self._grids[locomotor]._replace(
                links=links[number], open=open[number], cost=cost[number]
            )

    def _build(self, locomotor: Locomotor, regions: Mask) -> None:
        links, open, cost = self._stack[1:]
        if not cost.size and self._passability.is_weighted():
            self._restack(links, open, np.ones(links.shape, np.float32))
        grid, summary = self._grids[locomotor], self._summaries[locomotor]
        listed = np.argwhere(regions).copy()
        plain = _link(self._passability.passability(), locomotor, listed, grid, summary)
        _mark_stops(grid, listed, plain, summary)
        self._grids[locomotor] = Grid(*grid[:-2], *_totals(summary))
        self._areas[locomotor].invalidate(regions)


@lean
def _totals(summaries: Array) -> tuple[float, float]:
    """Return a grid's least cost and its clutter."""
    least, open, stops = SLOW_COST / SLOWEST_GROUND, 0, 0
    for j, i in np.ndindex(summaries.shape):
        region: Record = summaries[j, i]
        least, open, stops = min(least, region.least_cost), open + region.open, stops + region.stops
    return least, stops / max(open, 1)


@inlined
def _is_level(passability: Passability, way: int, x: int, y: int, to_x: int, to_y: int) -> bool:
    floor = passability.floor
    return way == FLIES or bool(abs(floor[to_y, to_x] - floor[y, x]) <= STEP)


@inlined
def _is_open(passability: Passability, locomotor: Locomotor, left: int, top: int) -> bool:
    way, size = locomotor.movement_class // SIZES, locomotor.movement_class % SIZES + 1
    rows, columns = passability.passable.shape
    if min(left, top) < 0 or top + size > rows or left + size > columns:
        return False
    for y in range(top, top + size):
        for x in range(left, left + size):
            if not passability.passable[y, x] & way or passability.gates[y, x] & locomotor.barred:
                return False
            if x > left and not _is_level(passability, way, x, y, x - 1, y):
                return False
            if y > top and not _is_level(passability, way, x, y, x, y - 1):
                return False
    return True


@inlined
def _node_cost(passability: Passability, locomotor: Locomotor, left: int, top: int) -> float:
    """Return the cost of the tile in the middle of a node."""
    way, size = locomotor.movement_class // SIZES, locomotor.movement_class % SIZES + 1
    if way == FLIES:
        return 1.0
    rows, columns = passability.passable.shape
    x, y = min(max(left + size // 2, 0), columns - 1), min(max(top + size // 2, 0), rows - 1)
    speed = float(passability.speed[y, x])
    if speed != 1 and locomotor.sensitivity != 1:
        speed = min(max(speed**locomotor.sensitivity, SLOWEST_GROUND), FASTEST_GROUND)
    return (SLOW_COST if passability.passable[y, x] & SLOWS else 1) / speed


@inlined
def _is_plain(passability: Passability, locomotor: Locomotor, region_x: int, region_y: int) -> bool:
    """Return whether a region, and all that its nodes depend on, is level and bare."""
    way, size = locomotor.movement_class // SIZES, locomotor.movement_class % SIZES + 1
    left, top = region_x * REGION, region_y * REGION
    right, bottom = left + REGION + size + 1, top + REGION + size + 1
    rows, columns = passability.passable.shape
    if min(left, top) < 2 or bottom > rows or right > columns:
        return False
    for j, i in np.ndindex(3, 3):
        if passability.marked[region_y + j - 1, region_x + i - 1]:
            return False
    plain, floor = True, passability.floor[top, left]
    for y in range(top - 2, bottom):
        for x in range(left - 2, right):
            plain &= (passability.passable[y, x] & way != 0) & (passability.floor[y, x] == floor)
        if not plain:
            break
    return plain


@kernel
def _link(
    passability: Passability, locomotor: Locomotor, regions: Array, grid: Grid, summaries: Array
) -> Mask:
    """Work out the nodes of (n, 2) regions. Returns whether each region is plain."""
    plain, way = np.empty(len(regions), np.bool_), locomotor.movement_class // SIZES
    # The region with a rim of one node: which are open, their links east and south, and costs.
    open, east, south = np.zeros((3, REGION + 2, REGION + 2), np.uint8)
    cost, weighted = np.ones((REGION + 2, REGION + 2), np.float32), len(grid.cost) > 0
    for index in range(len(regions)):
        region_y, region_x = regions[index, 0], regions[index, 1]
        top, left, summary = region_y * REGION, region_x * REGION, summaries[region_y, region_x]
        plain[index] = _is_plain(passability, locomotor, region_x, region_y)
        if plain[index]:
            summary.least_cost, summary.open = 1, REGION * REGION
            for y in range(top, top + REGION):
                for x in range(left, left + REGION):
                    grid.links[y, x], grid.open[y, x], grid.mixed[y, x] = ALL_STEPS, 1, 0
                for x in range(left, left + REGION * weighted):
                    grid.cost[y, x] = 1
            continue
        summary.least_cost, summary.open = np.inf, 0
        for j, i in np.ndindex(REGION + 2, REGION + 2):
            x, y = left + i - 1, top + j - 1
            open[j, i] = own = _is_open(passability, locomotor, x, y)
            if weighted:
                cost[j, i] = _node_cost(passability, locomotor, x, y)
            if i:
                joined = own and open[j, i - 1] > 0
                east[j, i - 1] = joined and _is_level(passability, way, x, y, x - 1, y)
            if j:
                joined = own and open[j - 1, i] > 0
                south[j - 1, i] = joined and _is_level(passability, way, x, y, x, y - 1)
        for j in range(1, min(REGION, grid.links.shape[0] - top) + 1):
            for i in range(1, min(REGION, grid.links.shape[1] - left) + 1):
                x, y, links, mixed = left + i - 1, top + j - 1, _links_of(east, south, i, j), 0
                if weighted:
                    grid.cost[y, x] = cost[j, i]
                    for step in range(8):
                        differs = cost[j + STEP_Y[step], i + STEP_X[step]] != cost[j, i]
                        mixed |= links >> step & differs
                grid.links[y, x], grid.open[y, x], grid.mixed[y, x] = links, open[j, i], mixed
                summary.open += open[j, i]
                summary.least_cost = min(summary.least_cost, single(cost[j, i]))
    return plain


@inlined
def _links_of(east: Array, south: Array, i: int, j: int) -> int:
    to_e, to_s, to_w, to_n = east[j, i], south[j, i], east[j, i - 1], south[j - 1, i]
    links = to_e | to_s << 2 | to_w << 4 | to_n << 6
    # A diagonal step needs both ways round it.
    links |= (to_e & to_s & south[j, i + 1] & east[j + 1, i]) << 1
    links |= (to_w & to_s & south[j, i - 1] & east[j + 1, i - 1]) << 3
    links |= (to_w & to_n & south[j - 1, i - 1] & east[j - 1, i - 1]) << 5
    links |= (to_e & to_n & south[j - 1, i + 1] & east[j - 1, i]) << 7
    return whole(links)


@lean
def _mark_stops(grid: Grid, regions: Array, plain: Mask, summaries: Array) -> None:
    links, (rows, columns) = grid.links, grid.links.shape
    for index in range(len(regions)):
        top, left = regions[index, 0] * REGION, regions[index, 1] * REGION
        summary = summaries[regions[index, 0], regions[index, 1]]
        summary.stops = 0
        for step in range(0, 8, 2):
            down = step >> 1 & 1
            for across in range(min(REGION, columns - left if down else rows - top)):
                bits = 0
                for along in range(0 if plain[index] else REGION):
                    x, y = (left + across, top + along) if down else (left + along, top + across)
                    # A jump only comes to a node that is linked to the one behind it.
                    if x < columns and y < rows and links[y, x] >> (step ^ 4) & 1:
                        turns = grid.mixed[y, x] != 0 or forced_turns(links, x, y, step) != 0
                        summary.stops += turns
                        if turns or not links[y, x] >> step & 1:
                            bits |= 1 << (REGION - 1 - along if step & 4 else along)
                x, y = left + across * down, top + across * (1 - down)
                line, place = line_and_place(grid, x, y, step)
                shift = np.uint64(place % 64 // REGION * REGION)
                kept = grid.stops[step >> 1, line, place // 64] & ~(np.uint64(0xFFFF) << shift)
                grid.stops[step >> 1, line, place // 64] = kept | np.uint64(bits) << shift
