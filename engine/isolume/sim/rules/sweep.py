"""Swept tests of units against triggers. A unit's whole path in a tick counts, with its corners."""

import math
from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array, Ids, Positions
from isolume.core.kernels import inlined, kernel
from isolume.core.layer import REGION
from isolume.sim.entities.columns import TELEPORTED

MOMENTS = "enter", "leave", "stay"
ENTER, LEAVE, STAY = range(3)
MISSED, STEPS_IN_LEG = -1.0, 1 << 20


class TriggerAreas(NamedTuple):
    """The triggers that fire as units move, by slot. `TriggerIndex` keeps these arrays."""

    boxes: Array
    ids: Array
    moments: Array
    teams: Array
    floors: Array
    teleports: Array
    scripted: Array
    starts: Array
    """For each region [y, x], the (first, end) of its slots in `listed`."""
    listed: Array


class SweepColumns(NamedTuple):
    """The columns that give each unit's path since its last test."""

    id: Ids
    team: Array
    position: Positions
    checked_at: Positions
    floor: Array
    checked_floor: Array
    jumped: Array
    passed: Array
    route_start: Array
    waypoint: Array
    route_end: Array


@inlined
def _inside(boxes: Array, area: int, x: float, y: float) -> bool:
    return bool(boxes[area, 0] <= x < boxes[area, 2] and boxes[area, 1] <= y < boxes[area, 3])


@inlined
def _meets(areas: TriggerAreas, area: int, x: float, y: float, to_x: float, to_y: float) -> float:
    """Return the share of a segment at which it enters an area, or MISSED (a slab test).

    For a teleport that fires on leaving, it is the share at which the segment leaves.
    """
    boxes, first, last = areas.boxes, 0.0, 1.0
    for axis in range(2):
        start, by = (x, to_x - x) if axis == 0 else (y, to_y - y)
        low, high = boxes[area, axis] - start, boxes[area, axis + 2] - start
        if by:
            first, last = max(first, min(low / by, high / by)), min(last, max(low / by, high / by))
        elif not low <= 0 < high:
            return MISSED
    if first < last or _inside(boxes, area, to_x, to_y) or _inside(boxes, area, x, y):
        return max(first, last) if areas.teleports[area] and areas.moments[area] == LEAVE else first
    return MISSED


@kernel
def sweep(units: SweepColumns, points: Array, areas: TriggerAreas, jumps_only: bool) -> Array:
    """Return (n, 3) hits of (slot, row, distance along its path) for the triggers that fire.

    The distance is counted in `STEPS_IN_LEG` for each segment. With `jumps_only`, only units that
    jumped are tested, and no "stay" trigger fires. It updates `checked_at` for the units that it
    tests.
    """
    hits, count = np.empty((64, 3), np.int64), 0
    last_met = np.full(len(areas.ids), -1)
    for row in range(len(units.id)):
        if jumps_only and not units.jumped[row]:
            continue
        from_x, from_y = units.checked_at[row, 0], units.checked_at[row, 1]
        end_x, end_y, jumped = units.position[row, 0], units.position[row, 1], units.jumped[row]
        first, route = units.route_start[row], units.route_end[row] - units.route_start[row]
        corners = 0 if jumped or not route else min(units.passed[row], 2 * route + 1)
        units.checked_at[row, 0], units.checked_at[row, 1] = end_x, end_y
        floors = units.checked_floor[row], units.floor[row]
        floors = (floors[1], floors[1]) if math.isnan(from_x) else floors
        units.checked_floor[row] = units.floor[row]
        units.jumped[row] = units.passed[row] = 0
        if units.id[row] < 0:
            continue
        x, y = (end_x, end_y) if math.isnan(from_x) else (from_x, from_y)
        for leg in range(corners + 1 + (jumped > 0)):
            to_x, to_y = end_x, end_y
            if jumped:  # it was only at its two ends
                x, y = to_x, to_y = (x, y) if leg == 0 else (end_x, end_y)
            elif leg < corners:
                corner = first + (units.waypoint[row] - first - corners + leg) % route
                to_x, to_y = points[corner, 0], points[corner, 1]
            for j in range(int(min(y, to_y)) // REGION, int(max(y, to_y)) // REGION + 1):
                for i in range(int(min(x, to_x)) // REGION, int(max(x, to_x)) // REGION + 1):
                    for entry in range(areas.starts[j, i, 0], areas.starts[j, i, 1]):
                        area = areas.listed[entry]
                        # A move counts on the floors at both of its ends, and a jump on one each.
                        on_first = floors[0] == areas.floors[area]
                        on_last = floors[1] == areas.floors[area]
                        is_on = (on_last if leg else on_first) if jumped else on_first or on_last
                        if last_met[area] == row or not is_on:
                            continue
                        share = _meets(areas, area, x, y, to_x, to_y)
                        if share == MISSED:
                            continue
                        last_met[area] = row
                        if jumps_only and areas.moments[area] == STAY:
                            continue
                        was_in = on_first and _inside(areas.boxes, area, from_x, from_y)
                        is_in = on_last and _inside(areas.boxes, area, end_x, end_y)
                        if _fires(areas, area, units.team[row], jumped, was_in, is_in):
                            hits = hits if count < len(hits) else _doubled(hits)
                            hits[count, 0], hits[count, 1] = area, row
                            hits[count, 2] = (leg + share) * STEPS_IN_LEG
                            count += 1
            x, y = to_x, to_y
    return hits[:count]


@inlined
def _fires(
    areas: TriggerAreas, area: int, team: int, jumped: int, was_in: bool, is_in: bool
) -> bool:
    """Return whether a trigger fires for a unit whose path has touched its area."""
    if 0 <= areas.teams[area] != team or (areas.teleports[area] and jumped == TELEPORTED):
        return False
    if areas.moments[area] == STAY:
        return is_in or not was_in
    return not was_in if areas.moments[area] == ENTER else not is_in


@kernel
def _doubled(hits: Array) -> Array:
    grown = np.empty((2 * len(hits), 3), np.int64)
    for index, column in np.ndindex(hits.shape):
        grown[index, column] = hits[index, column]
    return grown


def stages(hits: Array, areas: TriggerAreas) -> Array:
    """Return the stage of the tick in which each hit is handled. Lower stages come first.

    A hit comes after every teleport and script earlier on its unit's path, since those may move the
    unit. Of the hits at one place, a teleport's comes last.
    """
    ports, scripts = areas.teleports[hits[:, 0]], areas.scripted[hits[:, 0]]
    found = ports.copy()
    if ports.any() or scripts.any():
        order = np.lexsort((areas.ids[hits[:, 0]], ports, hits[:, 2], hits[:, 1]))
        (rows, along), ports, scripts = hits[order, 1:].T, ports[order], scripts[order]
        ported, scripted = np.cumsum(ports) - ports, np.cumsum(scripts) - scripts
        set_out = np.searchsorted(rows, rows)
        places = np.cumsum((np.diff(rows, prepend=-1) != 0) | (np.diff(along, prepend=-1) != 0))
        came = np.searchsorted(places, places)
        waits = np.zeros(len(areas.ids), np.int64)  # by area, so that scripts split no batch
        np.maximum.at(waits, hits[order, 0], scripted[came] - scripted[set_out])
        found[order] += 2 * (ported - ported[set_out] + waits[hits[order, 0]])
    return found
