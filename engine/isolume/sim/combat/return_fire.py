"""What an idle unit does when it is shot by someone whom it has not seen: it goes to look.

It goes by the way that the shot came from, and not by where the shooter is, which fog may hide.
"""

import math
from typing import NamedTuple

from isolume.core.arrays import Array, Mask, Rows
from isolume.core.kernels import inlined, lean, whole
from isolume.core.schema import NONE
from isolume.sim.combat.arsenal import Arsenal
from isolume.sim.entities.columns import GUARD, NO_TASK, WAITING
from isolume.sim.navigation.grid import Stack, inset, nodes_of, set_place
from isolume.sim.navigation.lines import trace_line
from isolume.sim.visibility.masks import is_hidden

FURTHEST_FROM_POST = 3
"""In ranges of sight, so that a shooter that retreats cannot lead a unit across the map."""


class GuardColumns(NamedTuple):
    """The columns that say whether a unit stands guard, and where."""

    position: Array
    node_floor: Array
    movement_class: Array
    kind: Array
    team: Array
    health: Array
    speed: Array
    sight: Array
    seen_by: Array
    order: Array
    group: Array
    task: Array
    holding: Array
    fights: Array
    short: Array
    foe: Array
    home: Array


@inlined
def _is_on_guard(units: GuardColumns, row: int, arsenal: Arsenal) -> bool:
    waits_for_a_breach = units.fights[row] and units.short[row]
    is_idle = units.order[row] < WAITING and not (units.group[row] or waits_for_a_breach)
    is_free = units.task[row] == GUARD or (units.task[row] == NO_TASK and is_idle)
    can_go = units.health[row] > 0 and units.speed[row] > 0 and not units.holding[row]
    is_automatic = arsenal.kinds[units.kind[row]].automatic
    return bool(is_free and can_go and is_automatic and units.foe[row] == NONE)


@inlined
def _is_within_sight(units: GuardColumns, row: int, other: int, blind_to: Array) -> bool:
    by_x = units.position[other, 0] - units.position[row, 0]
    by_y = units.position[other, 1] - units.position[row, 1]
    return bool(
        math.hypot(by_x, by_y) <= units.sight[row] and not is_hidden(units, row, other, blind_to)
    )


@lean
def find_lookouts(
    units: GuardColumns,
    rows: Rows,
    shooters: Rows,
    headings: Array,
    arsenal: Arsenal,
    stack: Stack,
    blind_to: Array,
    places: Array,
    goes: Mask,
) -> None:
    """Mark in `goes` the rows that go to look for a shooter, and fill in their (n, 3) `places`.

    Each was hit by a shot that flew along its heading. It goes up to its range of sight back along
    that line, if nothing is in the way. A shooter that it sees is left to `targeting`, which
    knows whether it can be got at.
    """
    for index, row in enumerate(rows):
        if not _is_on_guard(units, row, arsenal):
            continue
        if shooters[index] == NONE or _is_within_sight(units, row, shooters[index], blind_to):
            continue
        nodes = nodes_of(stack, stack.number[units.kind[row], units.team[row]])
        x, y, sight = units.position[row, 0], units.position[row, 1], float(units.sight[row])
        post_x, post_y, shift = x, y, inset(units.movement_class[row])
        if units.task[row] == GUARD:
            post_x, post_y = units.home[row, 0], units.home[row, 1]
        start = x - shift, y - shift, whole(units.node_floor[row])
        _, height, width = nodes.links.shape
        for share in 1.0, 0.5:
            to_x = x - math.cos(headings[index]) * sight * share
            to_y = y - math.sin(headings[index]) * sight * share
            is_near = math.hypot(to_x - post_x, to_y - post_y) < FURTHEST_FROM_POST * sight
            if is_near and not goes[index] and shift < to_x < width and shift < to_y < height:
                cost, floor = trace_line(nodes, 0.0, start, to_x - shift, to_y - shift)
                set_place(places, index, (to_x, to_y, floor))
                goes[index] = cost < math.inf
