"""A unit uses the nearest trigger that waits for that, or speaks to the nearest NPC."""

import math
from typing import TYPE_CHECKING

import numpy as np

from isolume.sim.rules.scripts import plain_data
from isolume.sim.rules.spawners import Npc
from isolume.sim.rules.triggers import Trigger

if TYPE_CHECKING:
    from isolume.sim.world import World


def usable(world: "World", unit: int, reach: float) -> int | None:
    """The id of the nearest feature that the unit can use, and not through a wall."""
    units, (x, y) = world.units, world.units.position[unit]
    features, team, places = world.features.by_id, units.team[unit], {}
    for id in world.triggers.index(world).near_box((x - reach, y - reach, x + reach, y + reach)):
        trigger = features[id]
        if isinstance(trigger, Trigger) and trigger.on == "use" and trigger.team in (None, team):
            left, top, right, bottom = trigger.box
            places[id] = min(max(x, left), right - 1e-6), min(max(y, top), bottom - 1e-6)
    if world.features.has(Npc):
        rows = units.table.rows(np.setdiff1d(units.in_radius((x, y), reach), unit))
        nearest = units.nearest_points(rows, (x, y))
        sources = zip(units.table["source"][rows].tolist(), nearest, strict=True)
        places |= {id: tuple(place) for id, place in sources if isinstance(features.get(id), Npc)}
    for distance, id in sorted((math.dist(place, (x, y)), id) for id, place in places.items()):
        if distance > reach:
            break
        ready = isinstance(features[id], Npc) or world.triggers.ready(world, id)
        if ready and world.line_of_sight((x, y), np.minimum(places[id], world.map.size)):
            return id
    return None


def use(world: "World", unit: int, id: int) -> None:
    """Make a unit set off the trigger, or speak to the NPC, that has this id."""
    units, feature = world.units, world.features[id]
    rows = units.table.rows([unit])
    if not isinstance(feature, Npc):
        return world.triggers.fire(world, id, rows)
    script, speaker = (
        feature.script and world.rules.find_script(feature.script),
        world.spawned_by(id),
    )
    if feature.behaviour != "stand":
        world.spawners.listen(world, id)
    can_turn = (units.footprint[speaker][:, 0] == 0) & ~units.moving(speaker)
    units.face(speaker[can_turn], units.position[unit])
    data = plain_data(feature.data) | {"feature": id, "name": feature.name, "says": feature.says}
    world.events.pending.append(
        event := world.events.describe("spoke", units.table, rows, speaker, **data)
    )
    if script:
        script(world, event)
