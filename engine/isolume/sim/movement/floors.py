"""Keeps units on their floors: they cross seams, climb ladders, and fall where a floor has gone."""

import math
from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array, Rows
from isolume.core.kernels import inlined, inner, kernel, lean, unsigned, whole
from isolume.core.schema import NONE
from isolume.core.table import Table
from isolume.maps.links import Link
from isolume.maps.terrain import STEP, floor_at, surface, tile_of
from isolume.sim.entities.columns import (
    ARRIVED,
    FLOWING,
    JOSTLED,
    PENDING,
    PLANNED,
    RESTING,
    STOPPING,
    WAITING,
)
from isolume.sim.entities.kind import FLYING_HEIGHT
from isolume.sim.events import EventQueue
from isolume.sim.movement.progress import MAX_REPLANS
from isolume.sim.movement.waypoints import Step, length_of
from isolume.sim.navigation.grid import SIZES, Place, Stack, inset, node_at, nodes_of
from isolume.sim.navigation.lines import floor_after
from isolume.sim.navigation.passability import (
    PRESENT,
    Passability,
    PassabilityCache,
    is_flier,
    middle_floor_at,
    node_floor_at,
)

GRAVITY = 30.0
"""Tiles a second, in each second."""
LONG_LEG = 24
"""Tiles."""
_NO_ROWS = np.zeros(0, np.int64)


class FloorColumns(NamedTuple):
    """The columns that say which floor a unit is on, and how it gets to another."""

    id: Array
    position: Array
    motion: Array
    heading: Array
    altitude: Array
    footprint: Array
    radius: Array
    floor: Array
    node_floor: Array
    route_floor: Array
    movement_class: Array
    kind: Array
    team: Array
    simple: Array
    speed: Array
    in_pixels: Array
    order: Array
    coast: Array
    plan: Array
    outcome: Array
    replans: Array
    target: Array
    waypoint: Array
    route_end: Array
    link: Array
    climbing: Array


class FloorSystem:
    """The part of movement that only a map with floors or links needs."""

    def __init__(self, table: Table, passability: PassabilityCache, events: EventQueue) -> None:
        self._table, self._passability, self._events = table, passability, events
        self._map = passability.map
        self._in_the_air = False
        """Whether any unit may be falling, or bound for a link."""
        self.wants_paths = False
        """Whether the last `tick` may have left a unit waiting for a path."""
        self._placed_at: object = None
        """Changes when units are put somewhere, or the floors change under them."""
        self._moved_at = -1
        """The table's version when moves were last followed up."""

    @property
    def is_needed(self) -> bool:
        """Whether it has anything to do."""
        return len(self._map._floors) > 1 or bool(self._map._links.links) or self._in_the_air

    def restored(self) -> None:
        """Work out again what follows from the state that a file gave."""
        table = self._table
        self._in_the_air = bool(table["link"].any() or table["altitude"][:, 1].any())

    def place(self, rows: Rows) -> None:
        """Find the nodes of units that were put somewhere, and take them off any ladder."""
        table, classes = self._table, self._table["movement_class"][rows]
        places, floors = table["position"][rows], table["floor"][rows]
        table["node_floor"][rows] = self._passability.node_floors(classes, places, floors)
        table["link"][rows] = table["climbing"][rows] = table["altitude"][rows, 1] = 0
        table["altitude"][rows, 0] = FLYING_HEIGHT * is_flier(classes)

    def drop(self, stack: Stack, step: Step) -> Rows:
        """Drop the units that were put where their floor is not, or from under which it has gone.

        Returns their rows.
        """
        now = self._table.stamp("position", "floor"), self._map._surface.version
        if self._placed_at == now:
            return _NO_ROWS
        self._placed_at = now
        return self._settle(stack, step._replace(seconds=0.0))

    def tick(self, stack: Stack, step: Step) -> Rows:
        """Follow up a tick's moves. Returns the rows that fell, or came to the end of a ladder."""
        table, may_climb = self._table, self._in_the_air or self._map._links.links
        if may_climb and len(rows := np.flatnonzero(table["link"] != 0)):
            units, passability = table.view(FloorColumns), self._passability.passability()
            links = self._map._features._derived(FloorSystem, self._link_table, Link)
            rows = _climb(units, rows, passability, links, step)
            table.version += 1
            rows = np.concatenate([rows, self._settle(stack, step)])
            self.wants_paths = True
            return rows
        self.wants_paths = False
        is_still = self._moved_at == table.version and not self._in_the_air
        return _NO_ROWS if is_still else self._settle(stack, step)

    def _link_table(self) -> Array:
        links = self._map._features.of(Link).items()
        rows = [(id, *x.at, x.floor, *x.to, x.to_floor, x.speed) for id, x in links]
        return np.array(rows, np.float64).reshape(-1, 8)

    def _settle(self, stack: Stack, step: Step) -> Rows:
        table, passability = self._table, self._passability.passability()
        units, fallen = table.view(FloorColumns), np.empty((table.used, 2), np.int64)
        found = _settle(units, passability, stack, step, fallen)
        count, changed, self._in_the_air, self.wants_paths = found
        self._moved_at = table.version = table.version + changed
        if not count:
            return _NO_ROWS
        rows, floors = fallen[:count].T.copy()
        self._events.about("fell", table, rows[floors != NONE], floors[floors != NONE])
        return np.asarray(rows)


@inlined
def _usual_altitude(units: FloorColumns, row: int) -> float:
    return float(np.float32(FLYING_HEIGHT)) if is_flier(units.movement_class[row]) else 0.0


@lean
def _settle(
    units: FloorColumns, passability: Passability, stack: Stack, step: Step, fallen: Array
) -> tuple[int, bool, bool, bool]:
    """Set each unit's `floor`, and let those that fall sink for `step.seconds`.

    It lists in `fallen` the row and the old floor of each that lost its floor. A building that has
    another floor for any other reason is listed with `NONE`. Returns how many it listed, whether
    anything changed, whether any unit is in the air, and whether any has to plan again.
    """
    count, changed, in_the_air, any_lost = 0, False, False, False
    relief = passability.relief
    for row in range(unsigned(len(units.id))):
        in_the_air |= units.link[row] != 0
        if step.seconds and not units.altitude[row, 1] and _stays_on_its_tile(units, row):
            continue
        if units.id[row] < 0 or units.climbing[row]:
            continue
        if step.seconds:
            if units.plan[row] == PLANNED and _is_due_a_check(units, row, step):
                any_lost |= _check_route(units, row, stack)
            if _has_crossed_no_seam(units, row) and not units.altitude[row, 1]:
                continue
        x, y = units.position[row, 0], units.position[row, 1]
        movement_class = whole(units.movement_class[row])
        floor, (column, line) = whole(units.node_floor[row]), node_at(passability.top, x, y)
        if movement_class % SIZES:
            floor = middle_floor_at(passability, movement_class, x, y, floor)
        held = floor
        while not passability.passable[floor, line, column] & PRESENT:
            floor -= 1
        has_fallen = floor != held
        if has_fallen:
            from_column, from_line = node_at(
                passability.top, x - units.motion[row, 0], y - units.motion[row, 1]
            )
            height = passability.top[held, from_line, from_column] - surface(relief, x, y, floor)
            units.altitude[row, 0] += max(height, 0.0)
            units.altitude[row, 1] = -1e-6  # so that a file shows it to be falling
            fallen[count, 0], fallen[count, 1], count = row, held, count + 1
        if tile_of(relief, column, line, floor).clearance <= STEP:  # a ramp was laid over it
            floor = floor_at(relief, x, y, passability.top[floor, line, column])
        if floor != held:
            units.node_floor[row] = node_floor_at(passability, movement_class, x, y, floor)
        if floor != units.floor[row] and units.footprint[row, 0] and not has_fallen:
            fallen[count, 0], fallen[count, 1], count = row, NONE, count + 1
        changed |= floor != units.floor[row]
        units.floor[row] = floor
        if units.altitude[row, 1]:
            in_the_air = True
            if step.seconds:
                _sink(units, row, step.seconds)
                changed = True
    return count, changed, in_the_air, any_lost


@inlined
def _stays_on_its_tile(units: FloorColumns, row: int) -> bool:
    return bool((units.coast[row] and not units.radius[row]) or units.order[row] == RESTING)


@inlined
def _has_crossed_no_seam(units: FloorColumns, row: int) -> bool:
    """A small body cannot leave its floor in any other way, as a large one or a point can."""
    is_small_body = units.radius[row] > 0 and not units.movement_class[row] % SIZES
    return bool(is_small_body and units.floor[row] == units.node_floor[row])


@inlined
def _is_due_a_check(units: FloorColumns, row: int, step: Step) -> bool:
    """Return whether to check a unit's last leg now. A long one costs more, so has fewer checks."""
    if units.outcome[row] == ARRIVED:
        return True
    if (step.ticks + row) & 15 or units.order[row] <= WAITING:
        return False
    length = abs(units.target[row, 0] - units.position[row, 0])
    length += abs(units.target[row, 1] - units.position[row, 1])
    is_due = length <= LONG_LEG or (step.ticks + row) // 16 % int(4 * length / LONG_LEG) == 0
    return bool(is_due and units.waypoint[row] + 1 == units.route_end[row])


@inlined
def _sink(units: FloorColumns, row: int, seconds: float) -> None:
    height = units.altitude[row, 0] - _usual_altitude(units, row)
    fall = min(GRAVITY * seconds * seconds - min(units.altitude[row, 1], 0), height)
    units.altitude[row, 0] = _usual_altitude(units, row) + (height - fall)
    units.altitude[row, 1] = -fall


@inner
def _check_route(units: FloorColumns, row: int, stack: Stack) -> bool:
    """Have a unit plan again if it was pushed off its route, and would end on the wrong floor.

    Returns whether it has to.
    """
    shift = inset(units.movement_class[row])
    start = (
        units.position[row, 0] - shift,
        units.position[row, 1] - shift,
        whole(units.node_floor[row]),
    )
    nodes = nodes_of(stack, stack.number[units.kind[row], units.team[row]])
    floor = floor_after(nodes, start, units.target[row, 0] - shift, units.target[row, 1] - shift)
    if floor != units.route_floor[row] or (units.outcome[row] == ARRIVED and units.link[row]):
        units.replans[row] = min(units.replans[row] + 1, MAX_REPLANS + 1)
        units.order[row], units.plan[row], units.outcome[row] = WAITING, PENDING, 0
        units.coast[row] = 0
    return bool(units.plan[row] == PENDING)


@inlined
def _end_of(passability: Passability, link: Array, first: int, movement_class: int) -> Place:
    """Return where a unit stands at one end of a link, with the floor of its node."""
    x, y, shift = link[first], link[first + 1], inset(movement_class)
    column, line = node_at(passability.top, x - shift, y - shift)
    floor = node_floor_at(passability, movement_class, x, y, whole(link[first + 2]))
    return column + 0.5 + shift, line + 0.5 + shift, floor


@inlined
def _height_of(passability: Passability, movement_class: int, place: Place) -> float:
    x, y, floor = place
    return surface(
        passability.relief, x, y, middle_floor_at(passability, movement_class, x, y, floor)
    )


@kernel
def _climb(
    units: FloorColumns, rows: Rows, passability: Passability, links: Array, step: Step
) -> Rows:
    """Start and move the rows that are bound for a link. Returns those whose climb has ended.

    Each row of `links` is an id, the (x, y, floor) of both ends, and a speed, in order of id.
    """
    ended, count = np.empty_like(rows), 0
    for row in rows:
        id, index, end = abs(units.link[row]), 0, len(links)
        while index < end:
            middle = (index + end) // 2
            index, end = (middle + 1, end) if links[middle, 0] < id else (index, middle)
        is_over = index == len(links) or links[index, 0] != id or units.id[row] < 0
        if not is_over:
            movement_class, backward = whole(units.movement_class[row]), units.link[row] < 0
            near = _end_of(passability, links[index], 1 + 3 * backward, movement_class)
            if not units.climbing[row]:
                _start_climbing(units, row, near)
                continue
            far = _end_of(passability, links[index], 4 - 3 * backward, movement_class)
            speed = units.speed[row] / length_of(1.0, 0.0, units.in_pixels[row], step.pixels)
            stride = speed * links[index, 7] * step.seconds
            is_over = _move_along(units, row, passability, near, far, stride)
        if is_over:
            ended[count], count = row, count + (units.climbing[row] and units.id[row] >= 0)
            if units.climbing[row]:
                units.order[row] = max(units.order[row], STOPPING if units.simple[row] else JOSTLED)
                units.altitude[row, 1] = units.altitude[row, 1] or -1e-6
            units.link[row], units.climbing[row] = 0, False
    return ended[:count]


@inlined
def _start_climbing(units: FloorColumns, row: int, foot: Place) -> None:
    """Take a unit out of the crowd, if it is on its way and has come to the node of its link."""
    away = max(abs(units.position[row, 0] - foot[0]), abs(units.position[row, 1] - foot[1]))
    is_moving = units.order[row] > WAITING or units.outcome[row] == ARRIVED
    if is_moving and away <= 0.5 and units.node_floor[row] == foot[2]:
        units.climbing[row], units.outcome[row], units.coast[row] = True, 0, 0
        if units.order[row] != FLOWING:
            units.order[row], units.plan[row] = WAITING, PENDING


@inlined
def _move_along(
    units: FloorColumns, row: int, passability: Passability, near: Place, far: Place, stride: float
) -> bool:
    """Move a unit by `stride` tiles: upright at the lower end, and level at the upper one.

    Returns whether it has come to the far end.
    """
    relief, movement_class = passability.relief, whole(units.movement_class[row])
    x, y, before = units.position[row, 0], units.position[row, 1], float(units.altitude[row, 0])
    z = surface(relief, x, y, whole(units.floor[row])) + before - _usual_altitude(units, row)
    to_z = _height_of(passability, movement_class, far)
    to_x, to_y, _ = near if z < to_z - 1e-3 else far
    apart = math.hypot(to_x - x, to_y - y)
    if apart > 0:
        share = min(stride / apart, 1.0)
        x, y = (to_x, to_y) if share == 1 else (x + (to_x - x) * share, y + (to_y - y) * share)
        units.heading[row] = (
            math.atan2(y - units.position[row, 1], x - units.position[row, 0]) % math.tau
        )
    else:
        z += min(max(to_z - z, -stride), stride)
    units.motion[row, 0] = x - units.position[row, 0]
    units.motion[row, 1] = y - units.position[row, 1]
    units.position[row, 0], units.position[row, 1], units.coast[row] = x, y, 0
    arrived = x == far[0] and y == far[1] and abs(z - to_z) <= 1e-3
    if arrived:
        units.node_floor[row], units.altitude[row, 0], units.altitude[row, 1] = (
            far[2],
            _usual_altitude(units, row),
            0,
        )
    else:
        altitude = z - surface(relief, x, y, whole(units.floor[row])) + _usual_altitude(units, row)
        units.altitude[row, 0], units.altitude[row, 1] = altitude, altitude - before
    return arrived
