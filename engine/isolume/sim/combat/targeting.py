"""How a unit picks an enemy: the nearest that it sees and can get at, if few others have."""

import math
from typing import Any, NamedTuple

from isolume.core.arrays import Array, Mask, Rows
from isolume.core.kernels import Record, inlined, inner, lean, unsigned, whole
from isolume.core.schema import NONE
from isolume.sim.combat.arsenal import Arsenal, is_harmless
from isolume.sim.combat.reach import flat_gap, line_of_fire, nearest_point, overhang, stance, top_at
from isolume.sim.combat.scan import row_of_foe, striking_distance
from isolume.sim.entities.cells import bucket
from isolume.sim.entities.columns import CHASE, FIGHT, GUARD, NO_TASK, WAITING, WANDER
from isolume.sim.entities.kind import EYE_HEIGHT
from isolume.sim.entities.queries import CELL, Index, squared_distance
from isolume.sim.navigation.areas import NOWHERE, Labels, area_at
from isolume.sim.navigation.grid import Nodes, inset, node_under
from isolume.sim.navigation.lines import line_cost
from isolume.sim.visibility.rays import SIGHT, is_clear
from isolume.sim.visibility.solids import Solids

CROWDING, MOST_CROWDED = 0.3, 4
"""A target counts as this many tiles further for each unit that attacks it, up to so many."""
LOYALTY = 0.35
"""A unit's present target counts as this many tiles nearer, so that it does not dither."""
HARMLESS, IN_THE_WAY = 1000.0, 6.0
"""How many tiles further a building with no weapon counts as, and a wall beside a jam."""
ROUNDING = 1 / 4096
"""Scores are rounded to this, so that mirror images choose alike."""
HELD_UP = 2.0
"""Seconds in a jam, after which a unit on an attack-move turns on the walls beside it."""
LONG_WAY = 12.0
"""Tiles. Those sent to attack a target further than this may share a search, and press on."""
FIGHT_BEGINS, FIGHT_ENDS, GIVES_UP = 1, 2, 3


class TargetColumns(NamedTuple):
    """The columns that picking a target reads and writes."""

    id: Array
    position: Array
    floor: Array
    node_floor: Array
    radius: Array
    footprint: Array
    movement_class: Array
    directions: Array
    kind: Array
    team: Array
    health: Array
    sight: Array
    eye_height: Array
    speed: Array
    seen_by: Array
    holding: Array
    order: Array
    task: Array
    paused_task: Array
    fights: Array
    barred: Array
    stalled: Array
    home: Array
    reach: Array
    foe: Array
    foe_is_ordered: Array
    has_lost_foe: Array
    think_at: Array
    direct_until: Array
    sighted_at: Array
    attackers: Array
    incoming: Array
    has_cover: Array


class Battlefield(NamedTuple):
    """What is the same for every unit that looks for a target."""

    targets: Index
    sight: Solids
    shots: Solids
    enemies: Array
    blind_to: Array
    widest: float
    """The largest radius."""
    ticks: int


class Ground(NamedTuple):
    """The grid of the units that are looking, and its connected areas."""

    nodes: Nodes
    labels: Labels


@inlined
def is_doomed(units: Any, row: int) -> bool:
    """Return whether a unit is dead, or the blows on their way are sure to kill it."""
    return bool(units.health[row] <= (0.0 if units.has_cover[row] else units.incoming[row]))


@inlined
def is_rooted(units: TargetColumns, row: int) -> bool:
    """Return whether a unit strikes only what is in reach of where it stands."""
    return bool(units.holding[row] or units.speed[row] == 0 or units.task[row] == CHASE)


@inlined
def _score_of_a_building(
    units: TargetColumns, row: int, other: int, arsenal: Arsenal, score: float
) -> float:
    """Return the score of a harmless building, from that of a unit in its place.

    It is infinite for a wall, unless the unit is in a jam, its way is barred, or it has begun.
    """
    is_its_foe = units.foe[row] == units.id[other]
    if is_its_foe and units.order[row] < WAITING:
        score = -LOYALTY  # it does not leave this for another like it
    if not arsenal.kinds[units.kind[other]].is_wall:
        return score + HARMLESS
    if units.fights[row] and units.stalled[row] > HELD_UP:
        return score + IN_THE_WAY
    # After each wall it goes back to its move, which tells whether the way is open.
    is_barred = units.barred[row] and units.task[row] != FIGHT
    return score + HARMLESS if is_barred or is_its_foe else math.inf


@inlined
def _area_of(labels: Labels, x: float, y: float, floor: int) -> int:
    column, line, _ = node_under(labels.open, (x, y, floor))
    return area_at(labels, column, line, floor) if labels.open[floor, line, column] else NOWHERE


@inlined
def _sees(units: TargetColumns, row: int, other: int, gap: float, field: Battlefield) -> bool:
    """A watched team sees by its fog of war. A unit of any other team has only its own eyes."""
    if field.blind_to[units.team[row]] >> units.team[other] & 1:
        if units.seen_by[other] >> units.team[row] & 1:
            return True
        if not units.footprint[other, 0]:  # the middle of a building may be hidden by its walls
            return False
    x, y = units.position[row, 0], units.position[row, 1]
    to_x, to_y = nearest_point(units, other, x, y)
    eye = top_at(field.sight, x, y, whole(units.floor[row])) + units.eye_height[row]
    to_z = top_at(field.sight, to_x, to_y, whole(units.floor[other])) + EYE_HEIGHT
    return gap <= units.sight[row] and is_clear(field.sight, (x, y, eye), (to_x, to_y, to_z), SIGHT)


@inner
def _can_get_at(
    units: TargetColumns, row: int, other: int, weapon: Record, field: Battlefield, ground: Ground
) -> bool:
    """Return whether a unit sees another, and can strike it from here or from where it can walk."""
    x, y, floor = stance(units, row)
    gap = flat_gap(units, row, x, y, other)
    on_its_way = units.foe[row] == units.id[other] and units.order[row] >= WAITING
    if not ((on_its_way and not units.has_lost_foe[row]) or _sees(units, row, other, gap, field)):
        return False
    in_range = (gap >= weapon.least_range or not weapon.least_range) and gap <= weapon.reach
    if in_range and line_of_fire(units, row, (x, y, floor), other, weapon, field.shots):
        return True
    if is_rooted(units, row):
        return False
    task = units.paused_task[row] if units.task[row] == FIGHT else units.task[row]
    if task in (GUARD, WANDER):  # it is not lured far from its post
        leash = units.sight[row] + units.reach[row]
        post_x, post_y = float(units.home[row, 0]), float(units.home[row, 1])
        if flat_gap(units, row, post_x, post_y, other) > leash:
            return False
    elif units.task[row] == NO_TASK and units.order[row] < WAITING and gap > units.sight[row]:
        return False  # as here would become its post
    if field.ticks < units.direct_until[row]:
        shift, to_floor = inset(units.movement_class[row]), whole(units.floor[other])
        start = x - shift, y - shift, whole(units.node_floor[row])
        at_x, at_y = nearest_point(units, other, x, y)
        ahead = (gap - weapon.reach + overhang(units, row)) / math.hypot(at_x - x, at_y - y)
        end = start[0] + (at_x - x) * ahead, start[1] + (at_y - y) * ahead, to_floor
        has_line = line_of_fire(
            units, row, (end[0] + shift, end[1] + shift, to_floor), other, weapon, field.shots
        )
        is_open = line_cost(ground.nodes, 0.0, start, end) < math.inf
        return bool(gap > weapon.reach and has_line and is_open)
    return _can_walk_into_range(units, row, other, weapon, field, ground)


@inner
def _can_walk_into_range(
    units: TargetColumns, row: int, other: int, weapon: Record, field: Battlefield, ground: Ground
) -> bool:
    """Return whether a unit's connected area has a place from which it could strike another."""
    (x, y, floor), shift = stance(units, row), inset(units.movement_class[row])
    to_x, to_y, labels = units.position[other, 0], units.position[other, 1], ground.labels
    area = _area_of(labels, x - shift, y - shift, whole(units.node_floor[row]))
    if area == _area_of(labels, to_x - shift, to_y - shift, whole(units.floor[other])):
        return area != NOWHERE
    # It tries the nearest place that is in reach, and then some all round. Each is where the front
    # of its body would be. It looks harder before it gives up an order.
    away = weapon.reach - 0.01 + units.radius[other] + units.radius[row] - overhang(units, row)
    size = max(whole(units.footprint[other, 0]), whole(units.footprint[other, 1]), 1)
    sides = 4 * size * (4 if units.foe_is_ordered[row] else 1)
    for side in range(sides + 1):
        angle = math.atan2(y - to_y, x - to_x) if side == 0 else side * math.tau / sides
        way_x, way_y = math.cos(angle), math.sin(angle)
        outside = (to_x + way_x * size * 0.75, to_y + way_y * size * 0.75) if side else (x, y)
        at_x, at_y = nearest_point(units, other, outside[0], outside[1])
        at_x, at_y = at_x + way_x * away, at_y + way_y * away
        on = whole(units.floor[other])
        on = on if _area_of(labels, at_x - shift, at_y - shift, on) == area else floor
        if _area_of(labels, at_x - shift, at_y - shift, on) == area and line_of_fire(
            units, row, (at_x, at_y, on), other, weapon, field.shots
        ):
            return True
    return False


@inner
def _best_target(
    units: TargetColumns,
    row: int,
    arsenal: Arsenal,
    field: Battlefield,
    ground: Ground,
    tests_access: bool,
) -> int:
    """Search rings of cells outward. The result does not depend on the order of the search.

    Without `tests_access`, it does not ask whether a unit can get at a target.
    """
    weapon, index, cells = arsenal.kinds[units.kind[row]], field.targets, field.targets.cells
    x, y, enemies = units.position[row, 0], units.position[row, 1], field.enemies[units.team[row]]
    far = striking_distance(units, row, weapon, field.widest)
    far = far if is_rooted(units, row) else max(far, float(units.sight[row]))
    best, least, column, line = whole(NONE), math.inf, int(x / CELL), int(y / CELL)
    span, has_foe = far + index.overhang, units.foe[row] != NONE
    left, right = max(int((x - span) / CELL), cells.left), min(int((x + span) / CELL), cells.right)
    top, bottom = max(int((y - span) / CELL), cells.top), min(int((y + span) / CELL), cells.bottom)
    for ring in range(max(column - left, right - column, line - top, bottom - line) + 1):
        if (ring - 1) * CELL - index.overhang - LOYALTY > least:
            break
        for j in range(max(line - ring, top), min(line + ring, bottom) + 1):
            step = 1 if abs(j - line) == ring else 2 * ring  # only the ring's outline
            by_y = max(abs(y - (j + 0.5) * CELL) - CELL / 2 - index.overhang, 0.0)
            for i in range(column - ring, column + ring + 1, step):
                key = unsigned(bucket(cells, i, j))
                if not (left <= i <= right and index.bucket_teams[key] & enemies):
                    continue
                by_x = max(abs(x - (i + 0.5) * CELL) - CELL / 2 - index.overhang, 0.0)
                limit = min(far, least + ROUNDING + LOYALTY * has_foe) ** 2
                if by_x * by_x + by_y * by_y > limit:
                    continue
                for place in range(unsigned(cells.starts[key]), unsigned(cells.starts[key + 1])):
                    squared = squared_distance(index, place, x, y)
                    if (squared > limit) | (index.team_bits[place] & enemies == 0):
                        continue
                    other, score = index.rows[place], math.sqrt(squared)
                    crowd = units.attackers[other] - (units.id[other] == units.foe[row])
                    score += CROWDING * min(crowd, MOST_CROWDED)
                    score -= LOYALTY * (units.id[other] == units.foe[row])
                    if index.footprints[place, 0] and is_harmless(units, other, arsenal):
                        score = _score_of_a_building(units, row, other, arsenal, score)
                        if score == math.inf:
                            continue
                    score = math.floor(score / ROUNDING + 0.5) * ROUNDING
                    if (
                        (score < least or (score == least and other < best))
                        and units.id[other] >= 0
                        and not is_doomed(units, other)
                        and not math.isnan(units.sighted_at[other, 0])
                        and (
                            not tests_access
                            or _can_get_at(units, row, other, weapon, field, ground)
                        )
                    ):
                        best, least = other, score
    return best


@lean
def pick_targets(
    units: TargetColumns,
    rows: Rows,
    is_on_grid: Mask,
    arsenal: Arsenal,
    field: Battlefield,
    ground: Ground,
    changes: Array,
) -> None:
    """Give each row on one grid the best `foe` that there is, or none.

    A unit that was told whom to attack picks no other. In `changes` it notes for which of them a
    fight begins or ends, and which have no way to the one that they were told to attack.
    """
    for index, row in enumerate(rows):
        if not is_on_grid[index]:
            continue
        before, weapon = units.foe[row], arsenal.kinds[units.kind[row]]
        if not units.foe_is_ordered[row]:
            if weapon.automatic:
                _pick_target(units, row, arsenal, field, ground)
        elif _is_hopeless(units, row, weapon, field, ground):
            changes[index] = GIVES_UP
        if units.foe[row] == NONE:
            changes[index] = FIGHT_ENDS * (units.task[row] == FIGHT)
        elif units.foe[row] != before or units.task[row] != FIGHT:
            units.think_at[row] = field.ticks + 1
            is_free = units.task[row] not in (FIGHT, CHASE) and not units.holding[row]
            changes[index] = FIGHT_BEGINS * is_free


@inlined
def _is_hopeless(
    units: TargetColumns, row: int, weapon: Record, field: Battlefield, ground: Ground
) -> bool:
    """Return whether a unit has come near to its foe, and has no way into range of it."""
    other, x, y = row_of_foe(units, row), units.position[row, 0], units.position[row, 1]
    if other == NONE or units.has_lost_foe[row]:
        return False
    if flat_gap(units, row, x, y, other) > weapon.reach + LONG_WAY:
        return False
    return not _can_walk_into_range(units, row, other, weapon, field, ground)


@inlined
def _pick_target(
    units: TargetColumns, row: int, arsenal: Arsenal, field: Battlefield, ground: Ground
) -> None:
    best, weapon = whole(NONE), arsenal.kinds[units.kind[row]]
    for tests_access in False, True:  # as the best of all can nearly always be got at
        best = _best_target(units, row, arsenal, field, ground, tests_access)
        if best == NONE or tests_access or _can_get_at(units, row, best, weapon, field, ground):
            break
    if best == NONE and units.has_lost_foe[row]:
        return
    chosen = NONE if best == NONE else units.id[best]
    if best != NONE and chosen != units.foe[row]:
        units.attackers[best] += 1
    units.foe[row], units.has_lost_foe[row] = chosen, False
