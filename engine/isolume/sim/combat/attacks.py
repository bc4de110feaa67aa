"""One tick of every attack: closing in, winding up and striking.

Nobody moves or is hurt in here, so no unit gains by its place in the table.
"""

import math

from isolume.core.arrays import Array, Rows
from isolume.core.kernels import Record, inlined, inner, lean, whole
from isolume.core.schema import NONE
from isolume.core.table import ROW_MASK
from isolume.sim.combat.approach import (
    MAX_TRIES,
    RETRY_SECONDS,
    STEER_SECONDS,
    brake,
    close_in,
    leads_out_of_sight,
    presses_on,
    seconds_between_aims,
    seconds_to_meet,
    top_speed,
)
from isolume.sim.combat.arsenal import Arsenal, damage_to, is_harmless
from isolume.sim.combat.attack_state import AttackColumns, Moment
from isolume.sim.combat.reach import flat_gap, line_of_fire, nearest_point, stance
from isolume.sim.combat.scan import row_of_foe
from isolume.sim.combat.targeting import LONG_WAY, is_doomed
from isolume.sim.entities.columns import (
    CHASE,
    FIGHT,
    JOSTLED,
    NEVER,
    NO_TASK,
    PENDING,
    STOPPING,
    UNPLANNED,
    WAITING,
)
from isolume.sim.visibility.masks import is_hidden, went_unseen

FOLLOW_THROUGH = 0.6
"""Tiles by which a target may leave a blow's reach, beyond what the attacker could have run."""
WIDEST_AIM = math.radians(15)
"""A unit with a `turn_rate` strikes once it faces its foe to within this angle."""
DIRECT_SECONDS = 5.0
"""After a path has led a unit away from its foe, it picks only those in a straight line for this
long. Otherwise it would go to and fro for ever before an enemy across a river."""
# What `advance` lists.
BLOWS, LINES, SEEKERS, GIVERS_UP, TRAVELLERS = LISTS = range(5)


@inlined
def _list(lists: Array, counts: Array, which: int, value: int) -> None:
    lists[which, counts[which]] = value
    counts[which] += 1


@inlined
def _is_closing_in(units: AttackColumns, row: int) -> bool:
    return bool(units.task[row] == FIGHT and units.order[row] >= WAITING)


@inlined
def _is_alert(units: AttackColumns, row: int) -> bool:
    """Return whether a unit's orders let it pick a target, or a jam makes it doubt its own."""
    task, is_still = units.task[row], units.order[row] < WAITING and not units.group[row]
    if task == FIGHT and units.foe_is_ordered[row]:
        return bool(units.stuck[row] > 0 and not is_still)
    if task == FIGHT:
        return bool(units.blow_at[row] == NEVER and not is_still)
    if units.foe[row] != NONE:
        return False
    return bool(is_still or units.fights[row] or (task != NO_TASK and task != CHASE))


@lean
def advance(
    units: AttackColumns, rows: Rows, arsenal: Arsenal, now: Moment, lists: Array, counts: Array
) -> bool:
    """Take each attack that is due a step further. Returns whether any unit now wants a path.

    It fills the rows of `lists`, and their `counts`: who strikes in this tick and along which
    line, who needs a target, who cannot get at the one that it was told to attack, and who wants a
    long path to that one.
    """
    wants_path = False
    for row in rows:
        seeks, has_turn = False, units.scan_turn[row] == now.turn
        # One that is closing in has to know whether it still sees its foe, before it looks around.
        if units.think_at[row] <= now.ticks or (has_turn and _is_closing_in(units, row)):
            seeks = _think(units, row, arsenal, now, lists, counts)
            wants_path |= units.plan[row] == PENDING
        if has_turn and not seeks:
            seeks = units.id[row] >= 0 and not units.climbing[row] and _is_alert(units, row)
        if seeks:
            _list(lists, counts, SEEKERS, row)
    return wants_path


@inlined
def _living_foe(units: AttackColumns, row: int, reach: float, now: Moment) -> int:
    """Return the row of a unit's foe, or `NONE` if that is gone, out of sight or at peace.

    A building that fell out of sight counts as standing, until the unit has it in reach.
    """
    other, team = row_of_foe(units, row), units.team[row]
    if other == NONE or units.health[other] <= 0:
        if units.foe[row] == NONE or not went_unseen(units, row, units.foe[row], now.blind_to):
            return NONE
        other, (x, y, _) = whole(units.foe[row] & ROW_MASK), stance(units, row)
        if units.footprint[other, 0] and flat_gap(units, row, x, y, other) <= reach:
            return NONE
    is_forced = units.foe_is_ordered[row] and units.force_fire[row]
    if not (now.enemies[team] >> units.team[other] & 1 or is_forced):
        return NONE
    if is_hidden(units, row, other, now.blind_to) and not units.footprint[other, 0]:
        units.has_lost_foe[row] |= _is_closing_in(units, row)
        return NONE
    units.has_lost_foe[row] = False
    return other


@inlined
def _shun_detours(units: AttackColumns, row: int, now: Moment) -> None:
    units.direct_until[row] = now.ticks + int(DIRECT_SECONDS * now.rate)


@inner
def _think(
    units: AttackColumns, row: int, arsenal: Arsenal, now: Moment, lists: Array, counts: Array
) -> bool:
    """Act for one unit, and set when it next needs to. Returns whether it needs a new target."""
    weapon, ticks = arsenal.kinds[units.kind[row]], now.ticks
    other = _living_foe(units, row, weapon.reach, now) if units.id[row] >= 0 else NONE
    is_moving = units.order[row] >= WAITING
    if is_moving and units.task[row] != FIGHT:  # it struck from where it stood, and has left
        other = NONE
    is_stunned = len(units.stun) > 0 and units.stun[row] > 0
    if units.blow_at[row] != NEVER and (other == NONE or is_stunned):
        units.blow_at[row], units.ready_at[row] = NEVER, ticks  # it never fell, and costs no time
    if units.swing_end[row] <= ticks or is_moving:
        _end_swing(units, row, arsenal)
    units.think_at[row] = units.swing_end[row]
    if other == NONE:
        return _do_without_foe(units, row, weapon, now)

    here = stance(units, row)
    gap, wait, seeks = flat_gap(units, row, here[0], here[1], other), 1, False
    in_range = (gap >= weapon.least_range or not weapon.least_range) and gap <= weapon.reach
    if units.blow_at[row] != NEVER or is_stunned or units.climbing[row]:
        wait = 1
    elif in_range and line_of_fire(units, row, here, other, weapon, now.shots):
        _stand(units, row)
        if not _face(units, row, other):
            wait = 1
        elif units.ready_at[row] > ticks + 1e-6:
            # Its foe may die or leave during a long cooldown.
            wait = math.ceil(min(units.ready_at[row] - ticks - 1e-6, RETRY_SECONDS * now.rate))
        elif is_doomed(units, other):
            seeks, wait = not units.foe_is_ordered[row], 1 + 3 * units.foe_is_ordered[row]
        else:
            _begin_swing(units, row, other, arsenal, now)
    elif units.task[row] != FIGHT:
        seeks = True
    else:
        seeks, wait = _pursue(units, row, other, gap, arsenal, now, lists, counts)

    if units.blow_at[row] <= ticks:
        _land_blow(units, row, other, gap, arsenal, now, lists, counts)
        seeks = not units.foe_is_ordered[row] and is_harmless(units, other, arsenal)
    due = ticks + wait if units.blow_at[row] == NEVER else units.blow_at[row]
    units.think_at[row] = min(due, units.swing_end[row])
    return seeks


@inlined
def _do_without_foe(units: AttackColumns, row: int, weapon: Record, now: Moment) -> bool:
    """Go on to where a foe was last seen, or forget it. Returns whether a unit needs another."""
    if units.has_lost_foe[row]:
        if presses_on(units, row, weapon.reach, now):
            units.think_at[row] = now.ticks + int(STEER_SECONDS * now.rate) + 1
            return False
        units.has_lost_foe[row] = False
        _shun_detours(units, row, now)
    had_foe, units.foe[row] = units.foe[row] != NONE, NONE
    return bool(units.id[row] >= 0 and (had_foe or units.task[row] == FIGHT))


@inlined
def _pursue(
    units: AttackColumns,
    row: int,
    other: int,
    gap: float,
    arsenal: Arsenal,
    now: Moment,
    lists: Array,
    counts: Array,
) -> tuple[bool, int]:
    """Go after a foe that a unit cannot strike from here, or give it up.

    Returns whether the unit looks for another, and the ticks until it next acts.
    """
    weapon, is_ordered = arsenal.kinds[units.kind[row]], units.foe_is_ordered[row]
    if units.tries[row] > MAX_TRIES or units.footprint[row, 0]:
        units.tries[row] = 0
        if is_ordered:
            _list(lists, counts, GIVERS_UP, row)
        elif units.short[row]:  # or it would pick the same one again
            _shun_detours(units, row, now)
        return not is_ordered, 1
    if not is_ordered and leads_out_of_sight(units, row, weapon.reach, now):
        _shun_detours(units, row, now)
        return True, 1
    # Before it follows one that it has struck, it looks for a nearer one, and to its leash.
    has_just_struck = units.order[row] < WAITING and units.ready_at[row] > now.ticks - 1
    _end_swing(units, row, arsenal)
    close_in(units, row, other, gap, weapon, now)
    brake(units, row, other, gap, weapon, now)
    to_meet = seconds_to_meet(units, row, other, gap - weapon.reach, now)
    wait = int(min(to_meet, seconds_between_aims(to_meet)) * now.rate) + 1
    if units.plan[row] == PENDING and not is_ordered:
        wait = 1  # to look at the path as it comes
    elif units.plan[row] == PENDING and gap > max(LONG_WAY, weapon.reach):
        _list(lists, counts, TRAVELLERS, row)
    return bool(has_just_struck and not is_ordered), wait


@inlined
def _land_blow(
    units: AttackColumns,
    row: int,
    other: int,
    gap: float,
    arsenal: Arsenal,
    now: Moment,
    lists: Array,
    counts: Array,
) -> None:
    """End a wind-up, and list the blow unless it misses."""
    weapon, units.blow_at[row] = arsenal.kinds[units.kind[row]], NEVER
    line = line_of_fire(units, row, stance(units, row), other, weapon, now.shots)
    if not weapon.shoots:  # a shot stays on its way
        units.incoming[other] -= damage_to(arsenal, units.kind[row], units.kind[other])
    wind_up = (now.ticks - units.ready_at[row] + weapon.cooldown) / now.rate
    lunge = FOLLOW_THROUGH + wind_up * top_speed(units, row, now) * (units.task[row] == FIGHT)
    if weapon.shoots or (line and gap <= weapon.reach + lunge):
        _list(lists, counts, BLOWS, row)
        _list(lists, counts, LINES, line)


@inlined
def _stand(units: AttackColumns, row: int) -> None:
    """Stop a unit. One that moves from tile to tile then steps to the middle of its own."""
    if units.order[row] >= WAITING:
        units.order[row] = STOPPING if units.simple[row] else JOSTLED
        units.plan[row], units.coast[row], units.tries[row], units.wake[row] = UNPLANNED, 0, 0, 0
        units.aim[row, 0] = units.aim[row, 1] = units.stuck[row] = units.stalled[row] = 0
        units.pace[row] *= not units.directions[row]
        units.anchored[row] = units.group[row] = 0


@inlined
def _face(units: AttackColumns, row: int, other: int) -> bool:
    """Turn a unit to its foe, or have it start to. Returns whether it may strike yet."""
    if units.footprint[row, 0]:
        return True
    x, y = units.position[row, 0], units.position[row, 1]
    to_x, to_y = nearest_point(units, other, x, y)
    angle = math.atan2(to_y - y, to_x - x) % math.tau
    if units.turn_rate[row] == math.inf:
        units.heading[row] = angle
        return True
    units.facing[row], units.order[row] = angle, max(units.order[row], JOSTLED)
    return math.cos(angle - units.heading[row]) >= math.cos(WIDEST_AIM)


@inlined
def _begin_swing(units: AttackColumns, row: int, other: int, arsenal: Arsenal, now: Moment) -> None:
    """Start an attack, with its animation placed so that the cue shows as the blow lands."""
    weapon, ticks = arsenal.kinds[units.kind[row]], now.ticks
    swing = arsenal.swings[weapon.style, units.idle_clip[row]]
    wind_up = swing.blow * now.rate if math.isnan(weapon.wind_up) else weapon.wind_up
    units.blow_at[row] = ticks + min(math.ceil(wind_up - 1e-4), int(weapon.cooldown) - 1)
    began = units.ready_at[row] if ticks - units.ready_at[row] < 1 else ticks  # keeps the fraction
    units.ready_at[row] = began + weapon.cooldown
    units.incoming[other] += damage_to(arsenal, units.kind[row], units.kind[other])
    if swing.clip != NONE:
        seconds = units.blow_at[row] / now.rate
        if len(units.animation_clock):
            seconds = units.animation_clock[row, 0] + units.animation_clock[row, 1] * seconds
        units.clip[row], units.clip_start[row] = swing.clip, seconds - swing.blow
        recovery = math.ceil((swing.length - swing.blow) * now.rate)
        units.swing_end[row] = units.blow_at[row] + recovery


@inlined
def _end_swing(units: AttackColumns, row: int, arsenal: Arsenal) -> None:
    style = arsenal.kinds[units.kind[row]].style
    if (
        units.swing_end[row] != NEVER
        and units.clip[row] == arsenal.swings[style, units.idle_clip[row]].clip
    ):
        units.clip[row] = NONE
    units.swing_end[row] = NEVER
