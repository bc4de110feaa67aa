"""The order of the systems in a tick, by the names that a game places its own by."""

SYSTEMS = (
    "timers",
    "jumps",
    "status",
    "movement",
    "animation",
    "combat",
    "projectiles",
    "damage",
    "triggers",
    "spawners",
    "flags",
    "sight",
    "remains",
    "deaths",
    "events",
)
"""The engine's systems, in the order that they run. `World` has a function for each name."""
USUAL_PLACE = "deaths"
"""A game's system runs before this, so that a unit that it kills dies in the same tick."""
