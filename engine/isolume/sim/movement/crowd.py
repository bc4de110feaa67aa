"""Finds which bodies are near one another, so that `avoidance` can act on each pair."""

import math
from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array, Mask, cache_aligned
from isolume.core.kernels import (
    in_threads,
    kernel,
    lean,
    parts_of,
    unsigned,
    whole,
)
from isolume.core.threads import MAX_THREADS
from isolume.sim.entities.cells import Cells, bucket, sort_into_cells, span
from isolume.sim.movement.avoidance import NOTICE, meet
from isolume.sim.movement.bodies import BODY, ENCOUNTER, BodyColumns, body_of, fill_body
from isolume.sim.navigation.grid import node_at

SMALL = 0.5
"""Two bodies of at most this radius can only touch if their cells, a tile wide, do."""
MAX_NEIGHBOURS = 64
"""In each row of cells. A pile costs no more for each unit than a crowd does."""
BLOCK = 4
"""Tiles. Resting bodies are left out unless their block of this size is near one that is awake."""
FILLING_COST, MEETING_COST = 2, 4
"""Of making one body, and of its encounters in a dense crowd, as `parts_of` counts."""
_ONE_FLOOR = np.zeros((1, 0, 0), np.float32)


class Crowd(NamedTuple):
    """The bodies of one tick, sorted by where they are."""

    rows: Array
    """Of every unit that may move: those awake, and the resting bodies near them."""
    awake: Mask
    """By row: whether it has yet to be moved in this tick."""
    places: Array
    """Of each in `bodies` and `encounters`."""
    bodies: Array
    encounters: Array
    heights: Array
    """Of the tile under each body. It is empty on a map with one floor."""


class CrowdBuilder:
    """Makes each tick's crowd in the same memory, as fresh pages cost more than filling them."""

    def __init__(self) -> None:
        self._bodies, self._encounters = np.empty(0, BODY), np.empty(0, ENCOUNTER)

    def gather(
        self,
        units: BodyColumns,
        awake: Mask,
        shape: tuple[int, int],
        widest: float,
        enemies: Array,
        tops: Array | None,
    ) -> Crowd:
        """Return the bodies that may move, with all that their neighbours do to them.

        `awake` marks the rows to be steered, and `widest` is the largest radius. `tops` is
        `Passability.top`, or None on a map with neither floors nor links.
        """
        widest = widest and max(math.ceil(2 * widest - 1e-6), 1) / 2
        rows = (
            _concerned(units, awake, shape, widest) if widest else awake.nonzero()[0].astype("u4")
        )
        if tops is not None and units.climbing.any():
            rows = rows[~units.climbing[rows]]
        if not widest:
            return self._filled(units, rows, awake, np.arange(len(rows), dtype="u4"), None)
        cells, places = sort_into_cells(units.position, rows, 1.0)
        crowd = self._filled(units, rows, awake, places, tops)
        for turn in _bands(cells, len(rows), widest):
            in_threads(
                lambda band: _meet(cells, crowd, enemies, widest, band.start, band.stop), turn
            )
        return crowd

    def _filled(
        self, units: BodyColumns, rows: Array, awake: Mask, places: Array, tops: Array | None
    ) -> Crowd:
        """Return a crowd whose bodies have no neighbours yet."""
        if len(rows) > len(self._bodies):
            room = min(2 * len(rows), len(awake))
            self._bodies, self._encounters = cache_aligned(room, BODY), np.empty(room, ENCOUNTER)
        bodies, encounters = self._bodies[: len(rows)], self._encounters[: len(rows)]
        ground = _ONE_FLOOR if tops is None else tops
        heights = np.empty(len(rows) if len(ground) > 1 else 0, np.float32)
        in_threads(
            lambda part: _fill(units, rows[part], places[part], ground, bodies, heights),
            parts_of(len(rows), each=FILLING_COST),
        )
        return Crowd(rows, awake, places, bodies, encounters, heights)


def _bands(cells: Cells, count: int, widest: float) -> list[list[slice]]:
    """Return stretches of the bodies, in turns. No two of one turn write to the same body.

    They depend on the crowd alone, so sums come out the same with any number of threads.
    """
    bands = parts_of(count, 2 * MAX_THREADS, MEETING_COST)
    if (
        len(bands) > 1
        and widest <= SMALL
        and (cells.bottom - cells.top + 1) * cells.stride <= cells.mask
    ):
        stops = np.array([band.stop for band in bands[:-2]], cells.starts.dtype)
        last = np.searchsorted(cells.starts, stops, side="right")
        reach = cells.starts.take(last + cells.stride + 2, mode="clip")  # a row of cells further on
        if (reach <= [band.start for band in bands[2:]]).all():
            return [bands[::2], bands[1::2]]
    return [[slice(0, count)]]


@kernel
def _concerned(units: BodyColumns, awake: Mask, shape: tuple[int, int], widest: float) -> Array:
    position, radius, total = units.position, units.radius, 0
    for is_awake in awake:
        total += is_awake
    # Finding the few who are not concerned would cost more than taking them along.
    everyone = 3 * total > 2 * len(awake)
    near = np.zeros((shape[0] // BLOCK + 1, shape[1] // BLOCK + 1), np.bool_)
    rows, count = np.empty(len(awake), np.uint32), 0
    for row in range(unsigned(0 if everyone else len(awake))):
        if awake[row] & (radius[row] > 0):
            # As far as the neighbours of its neighbours, which hold those in place.
            x, y, reach = position[row, 0], position[row, 1], radius[row] + 3 * widest
            right, bottom = min(int(x + reach), shape[1]), min(int(y + reach), shape[0])
            for j in range(max(int(y - reach), 0) // BLOCK, bottom // BLOCK + 1):
                for i in range(max(int(x - reach), 0) // BLOCK, right // BLOCK + 1):
                    near[j, i] = True
    for row in range(unsigned(len(awake))):
        wanted = awake[row]
        if (radius[row] > 0) & ~wanted:
            j, i = unsigned(position[row, 1] / BLOCK), unsigned(position[row, 0] / BLOCK)
            if not (everyone or near[j, i]):
                continue
            wanted = units.id[row] >= 0
        rows[unsigned(count)], count = row, count + wanted
    return rows[:count]


@lean
def _fill(
    units: BodyColumns, rows: Array, places: Array, tops: Array, bodies: Array, heights: Array
) -> None:
    for index, row in enumerate(rows):
        fill_body(units, row, body_of(bodies, places, index))
        if len(heights):
            column, line = node_at(tops, units.position[row, 0], units.position[row, 1])
            heights[places[index]] = tops[units.floor[row], line, column]


@lean
def _meet(cells: Cells, crowd: Crowd, enemies: Array, widest: float, start: int, stop: int) -> None:
    """Each pair meets once: small ones look east and south, and large ones all round."""
    starts, bodies, encounters = cells.starts, crowd.bodies, crowd.encounters
    for one in range(start, stop):
        body = bodies[one]
        x, y, radius = body.x, body.y, body.radius
        if radius > SMALL:
            reach = radius + widest + NOTICE
            for line in range(int(y - reach), int(y + reach) + 1):
                first, end = span(cells, int(x - reach), int(x + reach), line)
                for other in range(first, min(end, first + int(reach * MAX_NEIGHBOURS))):
                    if int(bodies[other].y) == line and (
                        bodies[other].radius <= SMALL or other > one
                    ):
                        meet(bodies, encounters, crowd.heights, enemies, one, other)
        elif radius > 0:
            # float32 may have rounded it across the far edge.
            column, line = min(int(x), cells.right), min(int(y), cells.bottom)
            here, below = bucket(cells, column, line), bucket(cells, column, line + 1)
            for first, end in (
                (one + 1, whole(starts[here + 2])),
                (whole(starts[below - 1]), whole(starts[below + 2])),
            ):
                # In a pile, each looks at a different few.
                skip = 1 if end - first <= MAX_NEIGHBOURS else (end - first) // MAX_NEIGHBOURS + 1
                other = first if skip == 1 else first + one % skip
                while other < end:
                    if bodies[unsigned(other)].radius <= SMALL:
                        meet(bodies, encounters, crowd.heights, enemies, one, other)
                    other += skip
