"""The columns of the unit table, and the states that they hold."""

import numpy as np

from isolume.maps.table import Table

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

# `plan`: whether the engine finds the way to `goal`.
UNPLANNED, PLANNED, PENDING = range(3)
# `task`: what gives the unit its next goal.
NO_TASK, PATROL, WANDER, CHASE = range(4)
# `outcome`: how its move ended in this tick.
ARRIVED, BLOCKED = 1, 2
# `jumped`: how it came to where it is, if not by moving.
PLACED, TELEPORTED = 1, 2

NONE = -1
"""In `clip`, it means "walk" while moving and "idle" otherwise."""
NEVER = np.iinfo(np.int64).max

Spec = dict[str, tuple[str, float]]
"""For each column, a dtype (a leading 2 makes it a pair) and a default."""

DRAWN: Spec = {
    "position": ("2f8", 0),
    "motion": ("2f4", 0),  # in the last tick
    "lift": ("2f4", 0),  # above the ground, and how much that changed in the last tick
    "heading": ("f8", 0),  # float32 would lose a slow turn
    "team": ("u1", 0),
    "footprint": ("2u1", 0),  # of a building, in tiles
    "order": ("u1", RESTING),
    "clip": ("i4", NONE),
    "clip_start": ("f8", 0),
    "idle_clip": ("i4", 0),
    "walk_clip": ("i4", 0),
}
BODY: Spec = {
    "kind": ("i4", 0),
    "speed": ("f4", 0),
    "in_pixels": ("?", False),
    "acceleration": ("f4", np.inf),
    "turn_rate": ("f4", np.inf),  # radians a second
    "weight": ("f4", 1),
    "radius": ("f4", 0),
    "gait": ("u1", 0),
    "simple": ("?", False),  # whether it can be FOLLOWING
    "sight": ("f4", 0),
    "health": ("f8", 1),  # float32 would lose a small change to a large value
    "max_health": ("f8", 1),
    "clip_end": ("i8", NEVER),  # ticks
    "cue_at": ("i8", NEVER),
    "lamp": ("i4", NONE),
    "effect": ("i4", NONE),
    "source": ("i4", 0),  # the id of the feature that spawned it
    "seen_by": ("u2", 0),  # a bit for each team
    "checked_at": ("2f8", np.nan),  # where triggers last saw it
    "jumped": ("u1", PLACED),
}
MOTION: Spec = {
    "target": ("2f8", 0),  # the waypoint ahead, or the direction to go in
    "coast": ("u1", 0),  # for how many more ticks it only repeats its motion
    "aim": ("2f4", 0),  # the way it wants to go, of length 1 or 0
    "pace": ("f8", 0),  # float32 would lose a low acceleration
    "stuck": ("u2", 0),  # ticks
    "anchored": ("?", False),  # whether it goes back to `target` after being pushed
    "outcome": ("u1", 0),
    "route_start": ("i8", 0),
    "waypoint": ("i8", 0),
    "route_end": ("i8", 0),
    "loops": ("?", False),
    "passed": ("i4", 0),  # waypoints, since triggers last saw it
}
ORDERS: Spec = {
    "goal": ("2f8", 0),
    "plan": ("u1", UNPLANNED),
    "short": ("?", False),  # whether it will fall short of where it was sent
    "group": ("i4", 0),
    "task": ("u1", NO_TASK),
    "routine": ("?", False),  # whether it follows an NPC's behaviour, and no order of the game's
    "next_step": ("i4", NONE),
    "last_step": ("i4", NONE),
    "quarry": ("i8", NONE),
    "trailing": ("?", False),  # whether it knew in the last tick where its quarry was
    "tries": ("u1", 0),  # at getting to a building
    "home": ("2f4", 0),
    "reach": ("f4", 0),  # of a chase, or of wandering
    "pause": ("f4", 0),
    "wake": ("i8", 0),
}


def make_table(noun: str, spec: Spec) -> Table:
    table = Table(noun)
    for name, (code, default) in spec.items():
        dtype = np.dtype(code)
        table.add_column(name, dtype.base, default, dtype.shape)
    return table
