"""The map as a unit meets it: a grid of nodes, the links between them, and what they cost.

A movement class is a way of moving and a size in tiles. A node is a square of that many tiles,
named by the (x, y, floor) of its top left one. So a large unit is a point on its own grid, `inset`
from its place.

A step from a node leads to at most one other, since floors are more than two steps apart. So any
move is a move in (x, y), and the floor follows from the seams that it crosses.
"""

import math
from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array
from isolume.core.kernels import elementwise, inlined, single, whole

STEP_X, STEP_Y = (1, 1, 0, -1, -1, -1, 0, 1), (0, 1, 1, 1, 0, -1, -1, -1)
"""Bit d of a node's links allows the step d. Odd steps are diagonal."""
ALL_STEPS, STRAIGHT_STEPS, DIAGONAL_STEPS = 0xFF, 0x55, 0xAA
DIAGONAL = math.sqrt(2)
SIZES = 8
UNEVEN, HAS_LADDER = 1, 2
"""Bits of `Grid.mixed`. An uneven node has a neighbour of another cost, or on another floor."""
LADDER = np.dtype([("start", "i4"), ("end", "i4"), ("cost", "f4"), ("link", "i4")])
"""One direction of a `Link`, between two packed nodes. `link` is its id, negated for going back."""
_COORDINATE_BITS = 12

Node = tuple[int, int, int]
"""The x, y and floor of a node."""
Place = tuple[float, float, int]
"""The x and y of a point on a grid, and its floor."""


class Locomotor(NamedTuple):
    """All that decides which grid a unit moves on."""

    movement_class: int
    sensitivity: float
    """The power to which `map.speed` is raised for it."""
    headroom: float
    barred: int = 0
    """A bit for each team whose gates are shut to it."""

    @property
    def inset(self) -> float:
        """What to subtract from a unit's x and y to get its point on this grid."""
        return inset(self.movement_class)


class Nodes(NamedTuple):
    """What a move on a grid depends on. Each array is indexed [floor, y, x]."""

    links: Array
    open: Array
    """0 where a unit cannot stand."""
    cost: Array
    """The time to cross a node at a speed of 1. It is empty if the map's ground is all alike."""
    seams: Array
    """Four bits for each step: the XOR of the floors at its ends. It is empty with one floor."""


class Grid(NamedTuple):
    """The nodes of one locomotor, and what searches need besides."""

    nodes: Nodes
    mixed: Array
    """[floor, y, x]: not 0 where a search has to take single steps."""
    stops: Array
    """[floor, straight step, line, word]: a bit for each node at which a jump stops and looks."""
    ladders: Array
    """`LADDER` records, sorted by `start`."""
    least_cost: float
    clutter: float
    """How many stops there are for each open node."""


class Stack(NamedTuple):
    """The `Nodes` of all locomotors in use, for kernels that move units of any kind."""

    number: Array
    """[kind, team]: the place of its grid along the first axis of the others."""
    links: Array
    open: Array
    cost: Array
    seams: Array


def movement_class_of(way: int, radius: float) -> int:
    """Return the movement class of a body that moves in one of the ways of `passability`."""
    return way * SIZES + max(math.ceil(2 * radius - 1e-6), 1) - 1


@inlined
def nodes_of(stack: Stack, number: int) -> Nodes:
    """Return one grid's nodes."""
    return Nodes(stack.links[number], stack.open[number], stack.cost[number], stack.seams[number])


@elementwise
def inset(movement_class: int) -> float:
    """Return what to subtract from a unit's x and y to get its point on its grid."""
    return movement_class % SIZES / 2


@inlined
def node_at(links: Array, x: float, y: float) -> tuple[int, int]:
    """Return the column and row of the node that is nearest to a point."""
    return max(min(int(x), links.shape[-1] - 1), 0), max(min(int(y), links.shape[-2] - 1), 0)


@inlined
def node_under(links: Array, place: Place) -> Node:
    """Return the x, y and floor of the node that is nearest to a place."""
    x, y = node_at(links, place[0], place[1])
    return x, y, place[2]


@inlined
def place_at(places: Array, index: int) -> Place:
    """Return one row of an array whose first three columns are x, y and floor."""
    return float(places[index, 0]), float(places[index, 1]), whole(places[index, 2])


@inlined
def set_place(places: Array, index: int, place: Place) -> None:
    """Write one row of such an array."""
    places[index, 0], places[index, 1], places[index, 2] = place


@inlined
def pack_node(x: int, y: int, floor: int) -> int:
    """Return one number for a node, as queues and files keep it."""
    return (floor << _COORDINATE_BITS | y) << _COORDINATE_BITS | x


@inlined
def unpack_node(node: int) -> Node:
    """Return the x, y and floor of a node's number."""
    mask = (1 << _COORDINATE_BITS) - 1
    return node & mask, node >> _COORDINATE_BITS & mask, node >> 2 * _COORDINATE_BITS


@inlined
def flat_index(links: Array, x: int, y: int, floor: int) -> int:
    """Return a node's place in a flat copy of a grid."""
    return whole((floor * links.shape[1] + y) * links.shape[2] + x)


@inlined
def seams_at(nodes: Nodes, x: int, y: int, floor: int) -> int:
    """Return a node's seams, which are 0 if every step stays on its floor."""
    return whole(nodes.seams[floor, y, x]) if len(nodes.seams) else 0


@inlined
def neighbour(nodes: Nodes, x: int, y: int, floor: int, step: int) -> Node:
    """Return the node that a step leads to. One that is not linked stays on its floor."""
    return x + STEP_X[step], y + STEP_Y[step], floor ^ seams_at(nodes, x, y, floor) >> 4 * step & 15


@inlined
def ladders_from(grid: Grid, x: int, y: int, floor: int) -> tuple[int, int]:
    """Return the (first, end) of the records in `grid.ladders` that start at a node."""
    if not grid.mixed[floor, y, x] & HAS_LADDER:
        return 0, 0
    node, ladders = pack_node(x, y, floor), grid.ladders
    first, end = 0, len(ladders)
    while first < end:
        middle = (first + end) // 2
        first, end = (middle + 1, end) if ladders[middle].start < node else (first, middle)
    while end < len(ladders) and ladders[end].start == node:
        end += 1
    return first, end


@inlined
def cost_at(cost: Array, x: int, y: int, floor: int) -> float:
    """Return the cost of a node."""
    return cost[floor, y, x] if len(cost) else single(1)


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
def forced_turns(links: Array, x: int, y: int, floor: int, step: int) -> int:
    """Return the steps from a node, reached by a straight one, that no diagonal could replace."""
    here, turns = whole(links[floor, y, x]), 0
    behind = whole(links[floor, y - STEP_Y[step], x - STEP_X[step]])
    for side in 1, 7:
        diagonal, square = (step + side) & 7, (step + 2 * side) & 7
        if here >> square & 1 and not behind >> diagonal & 1:
            turns |= 1 << square | 1 << diagonal
    return turns


@inlined
def line_and_place(grid: Grid, x: int, y: int, step: int) -> tuple[int, int]:
    """Return where a node's bit is in `stops`. Places count up along the step's direction."""
    line, place = (x, y) if step & 2 else (y, x)
    return line, grid.stops.shape[3] * 64 - 1 - place if step & 4 else place
