"""The map as a unit meets it: a grid of nodes, the links between them, and what they cost.

A movement class is a way of moving and a size in tiles. A node is a square of that many tiles,
named by its top left one. So a large unit is a point on its own grid, `inset` from its place.
"""

import math
from typing import NamedTuple

from isolume.core.arrays import Array
from isolume.core.kernels import inlined, lean, single, whole

STEP_X, STEP_Y = (1, 1, 0, -1, -1, -1, 0, 1), (0, 1, 1, 1, 0, -1, -1, -1)
"""Bit d of a node's links allows the step d. Odd steps are diagonal."""
ALL_STEPS, STRAIGHT_STEPS, DIAGONAL_STEPS = 0xFF, 0x55, 0xAA
DIAGONAL = math.sqrt(2)
SIZES = 8
_COORDINATE_BITS = 12


class Locomotor(NamedTuple):
    """All that decides which grid a unit moves on."""

    movement_class: int
    sensitivity: float
    """The power to which `map.speed` is raised for it."""
    barred: int = 0
    """A bit for each team whose gates are shut to it."""


class Grid(NamedTuple):
    """The nodes of one locomotor, each array indexed [y, x]."""

    links: Array
    open: Array
    """0 where a unit cannot stand."""
    cost: Array
    """The time to cross a node at a speed of 1. It is empty if the map's ground is all alike."""
    mixed: Array
    """Whether a node's cost differs from that of one it is linked to."""
    stops: Array
    """[straight step, line, word]: a bit for each node at which a jump has to stop and look."""
    least_cost: float
    clutter: float
    """How many stops there are for each open node."""


class Stack(NamedTuple):
    """The grids of all locomotors in use, for kernels that move units of any kind."""

    number: Array
    """[kind, team]: the place of its grid along the first axis of the others."""
    links: Array
    open: Array
    cost: Array


def movement_class_of(way: int, radius: float) -> int:
    """Return the movement class of a body that moves in one of the ways of `passability`."""
    return way * SIZES + max(math.ceil(2 * radius - 1e-6), 1) - 1


@lean
def inset(movement_class: int) -> float:
    """Return what to subtract from a unit's x and y to get its point on its grid."""
    return movement_class % SIZES / 2


@inlined
def node_at(links: Array, x: float, y: float) -> tuple[int, int]:
    """Return the column and row of the node that is nearest to a point."""
    return max(min(int(x), links.shape[-1] - 1), 0), max(min(int(y), links.shape[-2] - 1), 0)


@inlined
def pack_node(x: int, y: int) -> int:
    """Return one number for a node, as queues and files keep it."""
    return y << _COORDINATE_BITS | x


@inlined
def unpack_node(node: int) -> tuple[int, int]:
    """Return the x and y of a node's number."""
    return node & (1 << _COORDINATE_BITS) - 1, node >> _COORDINATE_BITS


@inlined
def cost_at(cost: Array, x: int, y: int) -> float:
    """Return the cost of a node."""
    return cost[y, x] if len(cost) else single(1)


@inlined
def step_cost(here: float, there: float, step: int) -> float:
    """Return the cost of a step, which spends half of its length in each node.

    It is a float32, so that a float64 total is exact in whatever order it is added up.
    """
    return (here + there) * single(DIAGONAL / 2 if step & 1 else 0.5)


@inlined
def step_toward(x: int, y: int) -> int:
    """Return the step whose signs are those of (x, y)."""
    if y == 0:
        return 0 if x > 0 else 4
    turn = 2 if x == 0 else 1 if x > 0 else 3
    return turn if y > 0 else 8 - turn


@inlined
def octile(wide: int, tall: int) -> float:
    """Return the length of the shortest path of steps over open ground."""
    wide, tall = abs(wide), abs(tall)
    return max(wide, tall) + (DIAGONAL - 1) * min(wide, tall)


@inlined
def forced_turns(links: Array, x: int, y: int, step: int) -> int:
    """Return the steps from a node, reached by a straight one, that no diagonal could replace."""
    here, behind = whole(links[y, x]), whole(links[y - STEP_Y[step], x - STEP_X[step]])
    turns = 0
    for side in 1, 7:
        diagonal, square = (step + side) & 7, (step + 2 * side) & 7
        if here >> square & 1 and not behind >> diagonal & 1:
            turns |= 1 << square | 1 << diagonal
    return turns


@inlined
def line_and_place(grid: Grid, x: int, y: int, step: int) -> tuple[int, int]:
    """Return where a node's bit is in `stops`. Places count up along the step's direction."""
    line, place = (x, y) if step & 2 else (y, x)
    return line, grid.stops.shape[2] * 64 - 1 - place if step & 4 else place
