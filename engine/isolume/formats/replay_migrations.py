"""Turning the calls in a replay of format 1, which named methods, into commands."""

from collections.abc import Iterator
from typing import Any

from isolume.core.journal import TICK, Command
from isolume.formats.assignments import ASSIGN
from isolume.formats.world.codec import Codec
from isolume.formats.world.packing import compress

CALLS = {
    "world.hour": "SetHour hour",
    "world.day_length": "SetDayLength seconds",
    "world._tick": f"{TICK} remove_dead",
    "world._take_dead": "RemoveDead",
    "world.after": "AddTimer seconds script data",
    "world.when": "AddWait event script data",
    "world.cancel": "Cancel id",
    "world.emit": "Emit name units data",
    "world.emit_now": "EmitNow name units data",
    "world.add": "AddFeature feature",
    "world.replace": "ReplaceFeature id feature",
    "world.remove": "RemoveFeature id",
    "world.use": "Use unit reach",
    "world.burst": "Burst effect positions",
    "world.teleport": "Teleport ids to level",
    "world.build": "Build sprite at turns occludes",
    "world.eyes": "SetEyes team",
    "world.sight_mode": "SetSightMode mode",
    "world.hero": "SetHero unit",
    "world.watch": "Watch team",
    "teams.set": "SetStance team other stance share_sight",
    "projectiles.launch": "Launch starts targets",
    "units._add_column": "AddColumn name default",
    "units.spawn": "SpawnUnits kind positions team",
    "units.remove": "RemoveUnits ids",
    "units.teleport": "TeleportUnits ids to",
    "units.damage": "Damage ids amount",
    "units.heal": "Heal ids amount",
    "units.play": "PlayAnimation ids animation",
    "units.attach": "Attach ids glow",
    "units.detach": "Detach ids",
    "units.move_to": "MoveTo units goal",
    "units.patrol": "Patrol units points",
    "units.wander": "Wander units radius pause",
    "units.chase": "Chase units targets reach",
    "units.follow": "Follow units waypoints",
    "units.steer": "Steer units direction",
    "units.stop": "Stop units",
    "units.face": "Face units points",
    "flags.set_byte": "SetFlags region byte",
    "image.place": "PlacePieces tile positions offset degrees",
    "image.remove": "RemovePieces ids",
    "scenery.add": "AddScenery sprite positions",
    "scenery.remove": "RemoveScenery ids",
    "scenery.show": "ShowScenery ids animation",
    "map.put_region": "WriteRegion layer x y values",
    "map.put_art": "AddArt textures fluids sprites tiles",
    "map.put_looks": "SetLooks background team_colors layers",
    "map.add_image_layer": "AddImageLayer name",
}
"""For each method: its command, then the fields that its positional arguments fill."""


def upgrade_calls(calls: list[Any], codec: Codec) -> Iterator[Command]:
    """Yield the commands that do what the calls of a format-1 replay did."""
    for level, target, method, arguments, options, raised in calls:
        if method == "_assign":
            changes = {target.removeprefix("unit."): tuple(arguments)}
            yield Command("SetColumns", {"changes": changes}, "units", level)
        elif method == "put_loose_state":
            random_state, data, (names, current) = arguments
            for part, value in (
                ("random", {level: random_state}),
                ("data", [{"world.data": data}, []]),
            ):
                yield Command(ASSIGN, {"part": part, "patch": compress(codec.encode(value))})
            yield Command("NameLevels", {"names": names, "current": current}, target, level)
        else:
            name, *order = CALLS[f"{target.split()[0]}.{method}"].split()
            renamed = {"bury": "remove_dead"} | ({"ids": "units"} if order[:1] == ["units"] else {})
            fields = dict(zip(order, arguments, strict=False))
            fields |= {renamed.get(key, key): value for key, value in options.items()}
            fields |= {"options": {}} if name == "AddColumn" else {}
            yield Command(name, fields, target, level, raised)
