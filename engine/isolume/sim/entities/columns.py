"""The columns of units, and the states that they hold. A new column needs only its line here."""

from typing import Any

import numpy as np

from isolume.core.column import Column
from isolume.core.schema import NONE
from isolume.core.table import ColumnSpec
from isolume.maps.feature import TEAMS
from isolume.maps.looks import LookColumns
from isolume.sim.entities.kind import EYE_HEIGHT, FASTEST, FURTHEST_SIGHT, MAX_HEALTH, WIDEST

# `order`: how a unit moves in this tick.
RESTING = 0
STOPPING = 1
"""For one tick, to clear the motion that drawing interpolates."""
JOSTLED = 2
"""Idle, but awake: it is being pushed, or is braking."""
WAITING = 3
"""For a path."""
FOLLOWING = 4
"""A route, with neither body nor inertia, which is the cheapest way to move."""
ROUTED = 5
STEERED = 6
FLOWING = 7
"""With its group, which gives it a direction."""

# `plan`: whether the engine finds the way to `goal`.
UNPLANNED, PLANNED, PENDING = range(3)
# `task`: what gives the unit its next goal.
NO_TASK, PATROL, WANDER, CHASE, ESCORT, GUARD, FIGHT = range(7)
"""A `GUARD` goes back to its post. `FIGHT` has interrupted the task that is in `paused_task`."""
# `outcome`: how its move ended in this tick.
ARRIVED, BLOCKED = 1, 2
# `jumped`: how it came to where it is, if not by moving.
PLACED, TELEPORTED = 1, 2

NEVER = np.iinfo(np.int64).max
"""A tick that does not come."""
FURTHEST = 10_000
"""Tiles: the longest reach of an order or a query."""
COMBAT_COLUMNS = (
    *("foe", "foe_is_ordered", "fights", "paused_task", "think_at", "ready_at", "blow_at"),
    *("swing_end", "sighted_at", "scan_turn", "attackers", "incoming", "has_cover"),
    *("force_fire", "direct_until", "has_lost_foe", "barred"),
)
"""The lazy columns that come into use with the first weapon."""
GEAR_SLOTS = 8
OPTIONAL = NONE, 0
"""The range of a column that refers to something, or to nothing."""
POSITIVE = 1e-30, np.inf

LONGEST_EFFECT = 1e6

Spec = ColumnSpec[Column]


def _status(doc: str, default: float, most: float, unit: str = "") -> Spec:
    shared: Any = dict.fromkeys(("lazy", "writable", "carried", "replicated"), True)
    return Spec("f8", default, doc, range=(0, most), unit=unit, **shared)


# fmt: off
class DrawnColumns(LookColumns):
    """What the renderer needs of anything that moves: units, projectiles and bodies."""

    position = Spec(
        "2f8", 0, "(x, y). Assigning it moves a unit at once.",
        place=True, unit="tiles", writable=True, replicated=True, uploaded=True,
    )
    floor = Spec(
        "u1", 0, "The floor that it is on. Assigning it moves a unit at once.",
        refers_to="floors", writable=True, replicated=True, uploaded=True,
    )
    heading = Spec(
        "f8", 0, "The way that it faces, from +x toward +y.",  # float32 would lose a slow turn
        range=(-1e6, 1e6), unit="radians",
        writable=True, carried=True, replicated=True, uploaded=True,
    )
    team = Spec(
        "u1", 0, "The side that it is on.",
        range=(0, TEAMS - 1), writable=True, replicated=True, uploaded=True,
    )
    footprint = Spec(
        "2u1", 0, "A building's size along x and y, or (0, 0).",
        unit="tiles", replicated=True, uploaded=True,
    )
    _motion = Spec("2f4", 0, "How far it moved in the last tick.", range=(-2e4, 2e4), uploaded=True)
    _altitude = Spec(
        "2f4", 0, "Its height above the ground, and how much that changed in the last tick.",
        replicated=True, uploaded=True,
    )
    _order = Spec("u1", RESTING, "How it moves in this tick.", range=(0, FLOWING), uploaded=True)
    _clip = Spec(
        "i4", NONE, "The animation that it shows. With `NONE` it walks or is idle, as it moves.",
        refers_to="clips", range=OPTIONAL, replicated=True, uploaded=True,
    )
    _clip_start = Spec(
        "f8", 0, "Its animation time as `clip` began.", replicated=True, uploaded=True,
    )
    _idle_clip = Spec(
        "i4", 0, "Shown at rest.", refers_to="clips", carried=True, replicated=True, uploaded=True,
    )
    _walk_clip = Spec(
        "i4", 0, "Shown moving.", refers_to="clips", carried=True, replicated=True, uploaded=True,
    )
    _gear = Spec(
        f"{GEAR_SLOTS}i4", NONE, "For each slot, the first clip of the art that it wears there.",
        refers_to="clips", range=OPTIONAL, lazy=True, replicated=True, uploaded=True,
    )


class CarrierColumns(DrawnColumns):
    """What units and projectiles can carry."""

    _lamp = Spec(
        "i4", NONE, "The lamp that it carries.",
        refers_to="attachments", range=OPTIONAL, replicated=True,
    )
    _effect = Spec(
        "i4", NONE, "The effect that it carries.",
        refers_to="attachments", range=OPTIONAL, replicated=True,
    )


class UnitColumns(CarrierColumns):
    """What is kept for each unit."""

    speed = Spec(
        "f4", 0, "Its top speed, in the units of the kind's `speed_in`.",
        range=(0, FASTEST), from_kind="speed", writable=True, carried=True, replicated=True,
    )
    sight = Spec(
        "f4", 0, "How far it sees.",
        range=(0, FURTHEST_SIGHT), unit="tiles", from_kind="sight",
        writable=True, carried=True, replicated=True,
    )
    eye_height = Spec(
        "f4", EYE_HEIGHT, "How far above its feet it sees from.",
        range=(0, 100), unit="tiles", from_kind="eye_height",
        writable=True, carried=True, replicated=True,
    )
    health = Spec(
        "f8", 1, "At 0 a unit dies.",  # float32 would lose a small change to a large value
        range=(0, MAX_HEALTH), from_kind="health", writable=True, carried=True, replicated=True,
    )
    max_health = Spec(
        "f8", 1, "What `heal` stops at.",
        range=(0.001, MAX_HEALTH), from_kind="health",
        writable=True, carried=True, replicated=True,
    )
    kind = Spec("i4", 0, "Its place in the list `kinds`.", refers_to="kinds", replicated=True)
    radius = Spec(
        "f4", 0, "The size of its body.",
        range=(0, WIDEST), unit="tiles", from_kind="radius", replicated=True,
    )
    source = Spec(
        "i4", 0, "The id of the NPC or spawner that made it, or 0.",
        range=(0, 1 << 30), replicated=True,
    )
    _clip_end = Spec("i8", NEVER, "The tick of its animation clock at which a `once` ends.")
    _cue_at = Spec("i8", NEVER, 'The tick of its animation clock for a "cue" event.')
    _seen_by = Spec("u2", 0, "A bit for each team that sees it or, for a building, has seen it.")
    _checked_at = Spec("2f8", np.nan, "Where triggers last saw it.", place=True, nan=True)
    _jumped = Spec("u1", PLACED, "How it came to where it is, if not by moving.")

    # Timed effects. Each counts down by itself.
    stun = _status("For how long it can neither move nor strike.", 0, LONGEST_EFFECT, "seconds")
    slow = _status("For how long `slow_factor` holds.", 0, LONGEST_EFFECT, "seconds")
    slow_factor = _status("Its share of its speed while `slow` lasts. Over 1 is haste.", 0.5, 4)
    poison = _status("For how long it takes `poison_damage`.", 0, LONGEST_EFFECT, "seconds")
    poison_damage = _status("Health lost in each second while `poison` lasts.", 1, MAX_HEALTH)
    _poisoner = Spec("i8", NONE, "The id of the unit that poisoned it.", lazy=True)
    _knock = Spec(
        "3f4", 0, "How far a knock-back still carries it along x and y, and in how many ticks.",
        range=(-1e6, 1e6), lazy=True,
    )
    _present_speed = Spec(
        "f4", FASTEST, "Its top speed under its effects.",
        range=(0, FASTEST), lazy=True, overrides="speed",
    )

    # Combat. Times are in ticks.
    _foe = Spec("i8", NONE, "The id of the unit that it attacks.", lazy=True)
    _foe_is_ordered = Spec("?", False, "Whether it was told to attack that one.", lazy=True)
    _force_fire = Spec("?", False, "Whether that one was not hostile at the time.", lazy=True)
    _direct_until = Spec("i8", 0, "Until when it picks no target that needs a path.", lazy=True)
    _has_lost_foe = Spec("?", False, "Whether fog hid its foe as it was closing in.", lazy=True)
    _fights = Spec("?", False, "Whether its last move was an attack-move.", lazy=True)
    _barred = Spec("?", False, "Whether its attack-move is shut out by walls.", lazy=True)
    _paused_task = Spec("u1", NO_TASK, "Its task after a fight.", range=(0, GUARD), lazy=True)
    _think_at = Spec("i8", NEVER, "When its attack next needs looking at.", lazy=True)
    _ready_at = Spec("f8", -1, "When it can begin another attack.", lazy=True)
    _blow_at = Spec("i8", NEVER, "When the attack that it has begun lands.", lazy=True)
    _swing_end = Spec("i8", NEVER, "When that attack's animation ends.", lazy=True)
    _sighted_at = Spec(
        "2f8", np.nan, "Where it was when last indexed.", place=True, nan=True, lazy=True,
    )
    _scan_turn = Spec("i2", NONE, "The tick of a scan in which it looks for a target.", lazy=True)
    _attackers = Spec("i4", 0, "How many units have it as their foe.", lazy=True)
    _incoming = Spec("f8", 0, "The damage of the blows and shots on their way to it.", lazy=True)
    _has_cover = Spec("?", False, "Whether the last shot at it struck something else.", lazy=True)
    _killer = Spec("i8", NONE, "The id of the unit that took the last of its health.", lazy=True)
    _rally = Spec("2f8", np.nan, "Where it sends new units.", place=True, nan=True, lazy=True)
    _rally_floor = Spec("u1", 0, "The floor of `rally`.", refers_to="floors", lazy=True)

    # How it can move.
    _movement_class = Spec("u1", 0, "The grid that it moves on.", from_kind="_movement_class")
    _in_pixels = Spec("?", False, "Whether its speed is in pixels.")
    _acceleration = Spec("f4", np.inf, "Speed gained in a second.", range=POSITIVE)
    _turn_rate = Spec("f4", np.inf, "Radians a second.", range=POSITIVE)
    _weight = Spec("f4", 1, "The lighter unit gives way.", range=POSITIVE, from_kind="weight")
    _pushable = Spec("?", True, "Whether other units can move it.")
    _directions = Spec("u1", 0, "4 or 8 if it steps from tile to tile, or else 0.", range=(0, 8))
    _simple = Spec("?", False, "Whether it has neither body nor inertia, so can be `FOLLOWING`.")

    # How it is moving.
    _target = Spec("2f8", 0, "The waypoint ahead, or the direction to go in.")
    _coast = Spec("u1", 0, "For how many more ticks it only repeats its motion.")
    _aim = Spec("2f4", 0, "The way that it wants to go, of length 1 or 0.", range=(-2, 2))
    _pace = Spec("f8", 0, "Its present speed.", range=(0, FASTEST))
    _stuck = Spec("f4", 0, "Seconds for which it, and all it waits for, have got nowhere.")
    _checkpoint = Spec("2f4", 0, "Where it was when it was last seen to have got somewhere.")
    _stalled = Spec("f4", 0, "Seconds among other bodies since then.", range=(0, 1e6))
    _replans = Spec("u1", 0, "How often it has looked for another way since its last order.")
    _detour = Spec("?", False, "Whether its way has to go round bodies that stand firm.")
    _sealed_off = Spec("?", False, "Whether the last search found no way round them.")
    _anchored = Spec("?", False, "Whether it goes back to `target` after being pushed.")
    _outcome = Spec("u1", 0, "How its move ended in this tick.")
    _route_start = Spec("i8", 0, "Where its route begins in the pool of waypoints.")
    _waypoint = Spec("i8", 0, "The place in that pool of the waypoint ahead.")
    _route_end = Spec("i8", 0, "The place just past its last waypoint.")
    _loops = Spec("?", False, "Whether its route repeats.")
    _passed = Spec("i4", 0, "Waypoints passed since triggers last saw it.", range=(0, 1 << 30))

    # Floors. All but `checked_floor` are those of its nodes, which differ for a large unit.
    _node_floor = Spec("u1", 0, "The floor that it is on.", refers_to="floors")
    _route_floor = Spec("u1", 0, "The floor on which its route ends.", refers_to="floors")
    _goal_floor = Spec("u1", 0, "The floor of `goal`.", refers_to="floors")
    _destination_floor = Spec("u1", 0, "The floor that it was sent to.", refers_to="floors")
    _home_floor = Spec("u1", 0, "The floor of `home`.", refers_to="floors")
    _checked_floor = Spec("u1", 0, "The floor of `checked_at`.", refers_to="floors")
    _link = Spec("i4", 0, "The id of the `Link` that it is bound for, negated for going back.")
    _climbing = Spec("?", False, "Whether it is on that link.")

    # Who goes first where there is no room to pass.
    _precedence = Spec("f4", 0, "The strength of its claim, in seconds.", range=(0, 1e4))
    _rank = Spec("i8", 0, "Its own claim, or one that was passed on to it.")
    _contest = Spec("u1", 0, "For how many more ticks `rank` and `yields` hold.")
    _yields = Spec("?", False, "Whether it is backing away to let another by.")

    # What it has been told to do.
    _destination = Spec(
        "2f8", np.nan, "Where it was sent, if by an order. Its group may give it another goal.",
        place=True, nan=True,
    )
    _facing = Spec("f4", np.nan, "Its heading once it arrives, if it is given one.", nan=True)
    _offset = Spec("2f4", 0, "Its place in a formation: how far ahead, and how far to the right.")
    _holding = Spec("?", False, "Whether it holds its ground.")
    _goal = Spec("2f8", 0, "Where it is going.", place=True)
    _plan = Spec("u1", UNPLANNED, "Whether the engine finds the way.", range=(0, PENDING))
    _short = Spec("?", False, "Whether it will fall short of where it was sent.")
    _group = Spec("i4", 0, "The number of the group that it moves with, or 0.")
    _task = Spec("u1", NO_TASK, "What gives it its next goal.")
    _next_step = Spec("i4", NONE, "The row of its first queued move.")
    _last_step = Spec("i4", NONE, "The row of its last queued move.")
    _quarry = Spec("i8", NONE, "The id of the unit that it chases.")
    _trailing = Spec("?", False, "Whether it knew in the last tick where its quarry was.")
    _tries = Spec("u1", 0, "How often it has tried to get to its quarry, its foe or its goal.")
    _home = Spec("2f4", 0, "The middle of where it wanders.", place=True)
    _reach = Spec("f4", 0, "Of a chase, of wandering, or of a guard's search.", range=(0, FURTHEST))
    _pause = Spec("f4", 0, "Seconds of rest between two strolls.", range=(0, 1e6))
    _wake = Spec("i8", 0, "The tick at which its task next acts.")
    _routine = Spec("?", False, "Whether it follows an NPC's behaviour, and not a game's order.")
# fmt: on
