"""Kernels that work out a grid's nodes, links and jump stops, region by region."""

from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array, Mask
from isolume.core.kernels import Record, inlined, inner, kernel, lean, single, whole
from isolume.core.layer import REGION
from isolume.maps.layers import FASTEST_GROUND, SLOWEST_GROUND
from isolume.maps.terrain import tile_of
from isolume.sim.navigation.grid import (
    ALL_STEPS,
    SIZES,
    STEP_X,
    STEP_Y,
    UNEVEN,
    Grid,
    Locomotor,
    forced_turns,
    line_and_place,
)
from isolume.sim.navigation.passability import (
    FLIES,
    NO_FLOOR,
    SLOWS,
    Passability,
    floor_along,
    floor_beside,
)

SLOW_COST = 2
SUMMARY = np.dtype([("least_cost", "f4"), ("open", "i2"), ("stops", "i2")])
"""What a grid keeps for each region, over all floors."""
_SIDE = REGION + 2


class _Window(NamedTuple):
    """The nodes of one region and a rim of one node, each indexed [floor, y, x]."""

    open: Array
    cost: Array
    leads: Array
    """With a first axis for the four straight steps: the floor that each leads to, if any."""


@lean
def totals(summaries: Array) -> tuple[float, float]:
    """Return a grid's least cost and its clutter."""
    least, open, stops = SLOW_COST / SLOWEST_GROUND, 0, 0
    for j, i in np.ndindex(summaries.shape):
        region: Record = summaries[j, i]
        least, open, stops = min(least, region.least_cost), open + region.open, stops + region.stops
    return least, stops / max(open, 1)


@inlined
def _bears(passability: Passability, locomotor: Locomotor, x: int, y: int, floor: int) -> bool:
    if not passability.passable[floor, y, x] & locomotor.movement_class // SIZES:
        return False
    if locomotor.barred and passability.gates[floor, y, x] & locomotor.barred:
        return False
    relief = passability.relief
    return len(relief.slots) == 1 or tile_of(relief, x, y, floor).clearance > locomotor.headroom


@inner
def _bears_all(
    passability: Passability, locomotor: Locomotor, left: int, top: int, floor: int
) -> bool:
    """Return whether a large node's tiles all bear it and join, on whichever floors they are."""
    way, size = locomotor.movement_class // SIZES, locomotor.movement_class % SIZES + 1
    above = 0  # four bits for the floor of each tile in the row before
    for y in range(top, top + size):
        row = 0
        for i, x in enumerate(range(left, left + size)):
            if i:
                floor = floor_beside(passability, way, x - 1, y, floor, x, y)
            if y > top:
                below = floor_beside(passability, way, x, y - 1, above >> 4 * i & 15, x, y)
                floor = below if not i or below == floor else NO_FLOOR
            if floor == NO_FLOOR or not _bears(passability, locomotor, x, y, floor):
                return False
            row |= floor << 4 * i
        above = row
    return True


@inlined
def _is_open(passability: Passability, locomotor: Locomotor, x: int, y: int, floor: int) -> bool:
    size, (_, rows, columns) = locomotor.movement_class % SIZES + 1, passability.top.shape
    if min(x, y) < 0 or y + size > rows or x + size > columns:
        return False
    if not _bears(passability, locomotor, x, y, floor):
        return False
    return size == 1 or _bears_all(passability, locomotor, x, y, floor)


@inlined
def _node_cost(
    passability: Passability, locomotor: Locomotor, left: int, top: int, floor: int
) -> float:
    """Return the cost of the tile in the middle of a node."""
    way, size = locomotor.movement_class // SIZES, locomotor.movement_class % SIZES + 1
    _, rows, columns = passability.top.shape
    if way == FLIES or not (0 <= left < columns and 0 <= top < rows):
        return 1.0
    x, y = min(left + size // 2, columns - 1), min(top + size // 2, rows - 1)
    if size > 1 and len(passability.top) > 1:
        floor = floor_along(passability, way, left, top, floor, x, y)
    speed = float(passability.speed[floor, y, x]) or 1.0
    if speed != 1 and locomotor.sensitivity != 1:
        speed = min(max(speed**locomotor.sensitivity, SLOWEST_GROUND), FASTEST_GROUND)
    return (SLOW_COST if passability.passable[floor, y, x] & SLOWS else 1) / speed


@inlined
def _is_plain(passability: Passability, locomotor: Locomotor, region_x: int, region_y: int) -> bool:
    """Return whether a region, and all that its nodes depend on, is level and bare."""
    way, size = locomotor.movement_class // SIZES, locomotor.movement_class % SIZES + 1
    left, top = region_x * REGION, region_y * REGION
    right, bottom = left + REGION + size + 1, top + REGION + size + 1
    passable, heights = passability.passable[0], passability.top[0]
    if min(left, top) < 2 or bottom > passable.shape[0] or right > passable.shape[1]:
        return False
    for j, i in np.ndindex(3, 3):
        if passability.marked[region_y + j - 1, region_x + i - 1]:
            return False
    plain, height = True, heights[top, left]
    for y in range(top - 2, bottom):
        for x in range(left - 2, right):
            plain &= (passable[y, x] & way != 0) & (heights[y, x] == height)
        if not plain:
            break
    return plain


@inlined
def _floors_near(slots: Array, region_x: int, region_y: int) -> int:
    """Return one more than the highest floor that has tiles in a region or beside it."""
    count = 1
    for floor in range(1, len(slots)):
        for j in range(max(region_y - 1, 0), min(region_y + 2, slots.shape[1])):
            for i in range(max(region_x - 1, 0), min(region_x + 2, slots.shape[2])):
                count = floor + 1 if slots[floor, j, i] else count
    return count


@kernel
def link_regions(
    passability: Passability, locomotor: Locomotor, regions: Array, grid: Grid, summaries: Array
) -> Mask:
    """Work out the nodes of (n, 2) regions, on all floors. Returns whether each is plain."""
    plain, slots, nodes = np.empty(len(regions), np.bool_), passability.relief.slots, grid.nodes
    shape = len(slots), _SIDE, _SIDE
    window = _Window(
        np.empty(shape, np.uint8), np.ones(shape, np.float32), np.empty((4, *shape), np.int8)
    )
    for index in range(len(regions)):
        region_y, region_x = regions[index, 0], regions[index, 1]
        top, left, summary = region_y * REGION, region_x * REGION, summaries[region_y, region_x]
        plain[index] = _is_plain(passability, locomotor, region_x, region_y)
        if plain[index]:
            summary.least_cost, summary.open = 1, REGION * REGION
            for y in range(top, top + REGION):
                for x in range(left, left + REGION):
                    nodes.links[0, y, x], nodes.open[0, y, x], grid.mixed[0, y, x] = ALL_STEPS, 1, 0
                for x in range(left, left + REGION * (len(nodes.cost) > 0)):
                    nodes.cost[0, y, x] = 1
            continue
        summary.least_cost, summary.open = np.inf, 0
        floors = _floors_near(slots, region_x, region_y)
        _fill_window(passability, locomotor, window, floors, left, top, len(nodes.cost) > 0)
        for floor in range(floors):
            if not floor or slots[floor, region_y, region_x]:
                _write_nodes(window, grid, summary, left, top, floor)
    return plain


@inlined
def _fill_window(
    passability: Passability,
    locomotor: Locomotor,
    window: _Window,
    floors: int,
    left: int,
    top: int,
    weighted: bool,
) -> None:
    (open, cost, leads), way = window, locomotor.movement_class // SIZES
    for floor, j, i in np.ndindex(floors, _SIDE, _SIDE):
        x, y = left + i - 1, top + j - 1
        open[floor, j, i] = _is_open(passability, locomotor, x, y, floor)
        if weighted:
            cost[floor, j, i] = _node_cost(passability, locomotor, x, y, floor)
        for step in range(4):
            leads[step, floor, j, i] = NO_FLOOR
    for floor, j, i in np.ndindex(floors, _SIDE, _SIDE):
        x, y = left + i - 1, top + j - 1
        for down in range(2 * open[floor, j, i]):  # east, and then south
            to_i, to_j, to_x, to_y = i + 1 - down, j + down, x + 1 - down, y + down
            on_map = to_x < passability.top.shape[2] and to_y < passability.top.shape[1]
            if on_map and max(to_i, to_j) < _SIDE:
                other = floor_beside(passability, way, x, y, floor, to_x, to_y)
                if other != NO_FLOOR and open[other, to_j, to_i]:
                    leads[down, floor, j, i], leads[2 + down, other, to_j, to_i] = other, floor


@inlined
def _floor_after_step(leads: Array, i: int, j: int, floor: int, step: int) -> int:
    """Return the floor that a step leads to. A diagonal one needs both ways round it."""
    if not step & 1:
        return whole(leads[step >> 1, floor, j, i])
    one, other = step - 1, (step + 1) & 7
    by_one, by_other = leads[one >> 1, floor, j, i], leads[other >> 1, floor, j, i]
    if by_one == NO_FLOOR or by_other == NO_FLOOR:
        return NO_FLOOR
    end = whole(leads[other >> 1, by_one, j + STEP_Y[one], i + STEP_X[one]])
    agrees = end == leads[one >> 1, by_other, j + STEP_Y[other], i + STEP_X[other]]
    return end if agrees else NO_FLOOR


@inlined
def _write_nodes(
    window: _Window, grid: Grid, summary: Record, left: int, top: int, floor: int
) -> None:
    (open, cost, leads), nodes = window, grid.nodes
    weighted, (_, rows, columns) = len(nodes.cost) > 0, nodes.links.shape
    for j in range(1, min(REGION, rows - top) + 1):
        for i in range(1, min(REGION, columns - left) + 1):
            x, y, links, seams, differs = left + i - 1, top + j - 1, 0, 0, False
            for step in range(8):
                other = _floor_after_step(leads, i, j, floor, step)
                if other != NO_FLOOR:
                    links, seams = links | 1 << step, seams | (floor ^ other) << 4 * step
                    if weighted:
                        there = cost[other, j + STEP_Y[step], i + STEP_X[step]]
                        differs |= there != cost[floor, j, i]
            nodes.links[floor, y, x], nodes.open[floor, y, x] = links, open[floor, j, i]
            grid.mixed[floor, y, x] = UNEVEN * (differs or seams != 0)
            if weighted:
                nodes.cost[floor, y, x] = cost[floor, j, i]
            if len(nodes.seams) and nodes.seams[floor, y, x] != seams:
                nodes.seams[floor, y, x] = seams
            summary.open += open[floor, j, i]
            summary.least_cost = min(summary.least_cost, single(cost[floor, j, i]))


@lean
def mark_stops(grid: Grid, regions: Array, plain: Mask, slots: Array, summaries: Array) -> None:
    """Work out the bits of `grid.stops` in (n, 2) regions."""
    for index in range(len(regions)):
        region_y, region_x = regions[index, 0], regions[index, 1]
        summary = summaries[region_y, region_x]
        summary.stops = 0
        for floor in range(len(slots)):
            if not floor or slots[floor, region_y, region_x]:
                left, top = region_x * REGION, region_y * REGION
                summary.stops += _mark_region(grid, left, top, floor, plain[index])


@inlined
def _mark_region(grid: Grid, left: int, top: int, floor: int, plain: bool) -> int:
    """Mark the stops of one region of one floor, and return at how many a path can turn."""
    links, stops, count = grid.nodes.links, grid.stops[floor], 0
    _, rows, columns = links.shape
    for step in range(0, 8, 2):
        down = step >> 1 & 1
        for across in range(min(REGION, columns - left if down else rows - top)):
            bits = 0
            for along in range(0 if plain else REGION):
                x, y = (left + across, top + along) if down else (left + along, top + across)
                # A jump only comes to a node that is linked to the one behind it.
                if x < columns and y < rows and links[floor, y, x] >> (step ^ 4) & 1:
                    turns = grid.mixed[floor, y, x] or forced_turns(links, x, y, floor, step)
                    count += turns != 0
                    if turns or not links[floor, y, x] >> step & 1:
                        bits |= 1 << (REGION - 1 - along if step & 4 else along)
            line, place = line_and_place(
                grid, left + across * down, top + across * (1 - down), step
            )
            shift = np.uint64(place % 64 // REGION * REGION)
            kept = stops[step >> 1, line, place // 64] & ~(np.uint64(0xFFFF) << shift)
            stops[step >> 1, line, place // 64] = kept | np.uint64(bits) << shift
    return count
