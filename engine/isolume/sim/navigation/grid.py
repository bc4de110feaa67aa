"""The map as each movement class of unit meets it: a grid of nodes, and the links between them.

A movement class is a way of moving and a size in tiles. A node is a square of that many tiles,
named by its top left one. So a large unit is a point on its own grid, `inset` from its place.
"""

import math
from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array
from isolume.core.kernels import inlined, kernel, lean, whole
from isolume.core.layer import REGION, with_neighbours
from isolume.maps.terrain import STEP
from isolume.sim.navigation.areas import Areas, Labels
from isolume.sim.navigation.passability import (
    FLIES,
    SLOWS,
    Passability,
    PassabilityCache,
    passability_changes,
)

STEP_X, STEP_Y = (1, 1, 0, -1, -1, -1, 0, 1), (0, 1, 1, 1, 0, -1, -1, -1)
"""Bit d of a node's links allows the step d. Odd steps are diagonal."""
OPEN = 255
SIZES = 8
MOVEMENT_CLASSES = (FLIES + 1) * SIZES
SLOW_COST = 2


def movement_class_of(way: int, radius: float) -> int:
    return way * SIZES + max(math.ceil(2 * radius - 1e-6), 1) - 1


@lean
def inset(movement_class: int) -> float:
    return movement_class % SIZES / 2


@inlined
def node_at(links: Array, x: float, y: float) -> tuple[int, int]:
    return max(min(int(x), links.shape[-1] - 1), 0), max(min(int(y), links.shape[-2] - 1), 0)


@inlined
def step_toward(x: int, y: int) -> int:
    """The step whose signs are those of (x, y)."""
    if y == 0:
        return 0 if x > 0 else 4
    turn = 2 if x == 0 else 1 if x > 0 else 3
    return turn if y > 0 else 8 - turn


class Grid(NamedTuple):
    links: Array
    cost: Array
    """Of crossing each node; 0 where there is no standing."""
    mixed: Array
    """Whether a node's cost differs from that of one it is linked to."""
    stops: Array
    """[straight step, line, word]: a bit for each node at which a jump has to stop and look."""


class Stack(NamedTuple):
    """The grids of all movement classes in use, for kernels that move units of any."""

    number: Array
    """[movement class]: its place along the first axis of the others."""
    links: Array
    cost: Array


class Grids:
    """Builds a movement class's grid on first use, and afterwards only the regions that changed."""

    def __init__(self, survey: PassabilityCache) -> None:
        self._survey, self._shape = survey, survey.map.shape
        self._changes = passability_changes(survey.map)
        empty = np.zeros((0, *self._shape), np.uint8)
        self._stack = Stack(np.zeros(MOVEMENT_CLASSES, np.int64), empty, empty)
        self._grids: dict[int, Grid] = {}
        self._areas: dict[int, Areas] = {}

    def stack(self, movement_classes: set[int]) -> Stack:
        if (changed := self._changes.take()) is not None:
            changed = with_neighbours(changed)
            for movement_class in self._grids:
                self._build(movement_class, changed)
        for movement_class in movement_classes - self._grids.keys():
            self._add(movement_class)
        return self._stack

    def grid(self, movement_class: int) -> Grid:
        self.stack({movement_class})
        return self._grids[movement_class]

    def labels(self, movement_class: int) -> Labels:
        grid = self.grid(movement_class)
        return self._areas[movement_class].labels(grid.cost, grid.links)

    def _add(self, movement_class: int) -> None:
        number, blank, side = self._stack.number, np.zeros(self._shape, np.uint8), max(self._shape)
        number[movement_class] = len(self._grids)
        links, cost = (np.concatenate([old, blank[None]]) for old in self._stack[1:])
        self._stack = Stack(number, links, cost)
        stops = np.zeros((4, side, -(-side // 64)), np.uint64)
        self._grids[movement_class], self._areas[movement_class] = (
            Grid(blank, blank, blank, stops),
            Areas(self._shape),
        )
        for each, grid in self._grids.items():
            self._grids[each] = grid._replace(links=links[number[each]], cost=cost[number[each]])
        self._build(movement_class, np.ones_like(self._survey.passability().slow))

    def _build(self, movement_class: int, regions: Array) -> None:
        grid, (way, size) = self._grids[movement_class], divmod(movement_class, SIZES)
        listed = np.argwhere(regions).copy()
        plain = _link(self._survey.passability(), way, size + 1, listed, grid)
        _mark_stops(grid, listed, plain)
        self._areas[movement_class].invalidate(regions)


@inlined
def _level(passability: Passability, way: int, x: int, y: int, to_x: int, to_y: int) -> bool:
    return way == FLIES or bool(
        abs(passability.floor[to_y, to_x] - passability.floor[y, x]) <= STEP
    )


@inlined
def _node_cost(passability: Passability, way: int, size: int, left: int, top: int) -> int:
    if (
        min(left, top) < 0
        or top + size > len(passability.passable)
        or left + size > passability.passable.shape[1]
    ):
        return 0
    for y in range(top, top + size):
        for x in range(left, left + size):
            if not passability.passable[y, x] & way:
                return 0
            if x > left and not _level(passability, way, x, y, x - 1, y):
                return 0
            if y > top and not _level(passability, way, x, y, x, y - 1):
                return 0
    slows = way != FLIES and passability.passable[top + size // 2, left + size // 2] & SLOWS != 0
    return SLOW_COST if slows else 1


@inlined
def _is_plain(passability: Passability, way: int, size: int, left: int, top: int) -> bool:
    """Whether a region, and all that its nodes depend on, is level ground with nothing on it."""
    right, bottom = left + REGION + size + 1, top + REGION + size + 1
    if (
        min(left, top) < 2
        or bottom > len(passability.passable)
        or right > passability.passable.shape[1]
    ):
        return False
    plain, floor = True, passability.floor[top, left]
    for y in range(top - 2, bottom):
        for x in range(left - 2, right):
            plain &= (passability.passable[y, x] & (way | SLOWS) == way) & (
                passability.floor[y, x] == floor
            )
        if not plain:
            break
    return plain


@kernel
def _link(passability: Passability, way: int, size: int, regions: Array, grid: Grid) -> Array:
    """Also returns whether each region is plain."""
    plain = np.empty(len(regions), np.bool_)
    # The region with a rim of one node: each one's cost, and its links east and south.
    cost, east, south = np.zeros((3, REGION + 2, REGION + 2), np.uint8)
    for index in range(len(regions)):
        top, left = regions[index, 0] * REGION, regions[index, 1] * REGION
        plain[index] = _is_plain(passability, way, size, left, top)
        if plain[index]:
            for y in range(top, top + REGION):
                for x in range(left, left + REGION):
                    grid.links[y, x], grid.cost[y, x], grid.mixed[y, x] = OPEN, 1, 0
            continue
        for j, i in np.ndindex(REGION + 2, REGION + 2):
            x, y = left + i - 1, top + j - 1
            cost[j, i] = own = _node_cost(passability, way, size, x, y)
            if i:
                east[j, i - 1] = own * cost[j, i - 1] > 0 and _level(
                    passability, way, x, y, x - 1, y
                )
            if j:
                south[j - 1, i] = own * cost[j - 1, i] > 0 and _level(
                    passability, way, x, y, x, y - 1
                )
        for j in range(1, min(REGION, grid.links.shape[0] - top) + 1):
            for i in range(1, min(REGION, grid.links.shape[1] - left) + 1):
                to_e, to_s, to_w, to_n = east[j, i], south[j, i], east[j, i - 1], south[j - 1, i]
                links = to_e | to_s << 2 | to_w << 4 | to_n << 6
                # A diagonal step needs both ways round it.
                links |= (to_e & to_s & south[j, i + 1] & east[j + 1, i]) << 1
                links |= (to_w & to_s & south[j, i - 1] & east[j + 1, i - 1]) << 3
                links |= (to_w & to_n & south[j - 1, i - 1] & east[j - 1, i - 1]) << 5
                links |= (to_e & to_n & south[j - 1, i + 1] & east[j - 1, i]) << 7
                mixed = 0
                for step in range(8):
                    mixed |= links >> step & (
                        cost[j + STEP_Y[step], i + STEP_X[step]] != cost[j, i]
                    )
                x, y = left + i - 1, top + j - 1
                grid.links[y, x], grid.cost[y, x], grid.mixed[y, x] = links, cost[j, i], mixed
    return plain


@inlined
def forced_turns(links: Array, x: int, y: int, step: int) -> int:
    """The steps from a node, reached by a straight one, that no diagonal could have cut short."""
    here, behind = whole(links[y, x]), whole(links[y - STEP_Y[step], x - STEP_X[step]])
    turns = 0
    for side in 1, 7:
        diagonal, square = (step + side) & 7, (step + 2 * side) & 7
        if here >> square & 1 and not behind >> diagonal & 1:
            turns |= 1 << square | 1 << diagonal
    return turns


@inlined
def line_and_place(grid: Grid, x: int, y: int, step: int) -> tuple[int, int]:
    """Where a node's bit is in `stops`. Places count up along the step, whichever way it goes."""
    line, place = (x, y) if step & 2 else (y, x)
    return line, grid.stops.shape[2] * 64 - 1 - place if step & 4 else place


@lean
def _mark_stops(grid: Grid, regions: Array, plain: Array) -> None:
    links, (rows, columns) = grid.links, grid.links.shape
    for index in range(len(regions)):
        top, left = regions[index, 0] * REGION, regions[index, 1] * REGION
        for step in range(0, 8, 2):
            for across in range(min(REGION, columns - left if step & 2 else rows - top)):
                bits = 0
                for along in range(0 if plain[index] else REGION):
                    x, y = (
                        (left + across, top + along) if step & 2 else (left + along, top + across)
                    )
                    # A jump only comes to a node that is linked to the one behind it.
                    if x < columns and y < rows and links[y, x] >> (step ^ 4) & 1:
                        ends = not links[y, x] >> step & 1 or grid.mixed[y, x] != 0
                        if ends or forced_turns(links, x, y, step):
                            bits |= 1 << (REGION - 1 - along if step & 4 else along)
                line, place = line_and_place(
                    grid, left + across * (step >> 1 & 1), top + across * (~step >> 1 & 1), step
                )
                shift = np.uint64(place % 64 // REGION * REGION)
                kept = grid.stops[step >> 1, line, place // 64] & ~(np.uint64(0xFFFF) << shift)
                grid.stops[step >> 1, line, place // 64] = kept | np.uint64(bits) << shift
