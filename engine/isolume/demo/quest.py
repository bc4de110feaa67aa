"""The story, as scripts. All that it remembers is in `world.data["shared"]`, which players see."""

from typing import Any

import numpy as np

import isolume as iso
from isolume.demo import party
from isolume.demo.kinds import ARCHER, ELDER, FOLK, GOBLIN, GUARD, HERO, HORDE, KING, OGRE, rules

GOALS = {
    "elder": "Speak to the elder by the well",
    "squad": "Gather a squad",
    "return": "Return to the village before nightfall",
    "siege": "Hold the village, and keep the elder alive",
    "wards": "Break the three wards that seal the king's door",
    "keep": "Find the way down, in the keep",
    "king": "Slay the ogre king",
    "crystal": "Take back the Dawn Crystal",
    "won": "The valley is saved",
    "lost": "The valley has fallen",
}
WAVES = (8, 0), (14, 0), (18, 1), (26, 2), (32, 2), (40, 3)
"""The numbers of goblins and of ogres in each wave."""
SMALLEST_SQUAD = 6
WARDENS = 14, 2
"""The numbers of goblins and of ogres at each ward."""
WARDED_WITHIN = 5
WARD_HEALS, CHEST_HEALTH = 150, 50
GIFTS = {
    "wood ward": ("head", "hero_helmet"),
    "hill ward": ("shield", "hero_tower_shield"),
    "fire ward": ("body", "hero_armor"),
}
"""By ward: the slot and the gear of whoever breaks it."""
GATE_FLAG, PORTAL_FLAG, WARD_FLAG = range(3)
GATES = {
    "keep": ("lever", "portal", "First pull its lever"),
    "king": ("gate lever", "throne", "First open his gate"),
}
"""By stage: the lever, what lies beyond its gate, and the hint."""
TORCH = iso.Lamp(radius=6, brightness=0.8, height=1.4)
BLESSING = iso.Effect(style="magic", size=1.5, color=(1, 0.9, 0.4))


def story(world: iso.World) -> dict[str, Any]:
    """Return the story's state: its "stage", a "note" for the HUD, and "targets" by level."""
    shared: dict[str, Any] = world.data["shared"]
    return shared


def has_story(world: iso.World) -> bool:
    """Return whether a world is the demo's, and not just any map."""
    shared = world.data.get("shared")
    return isinstance(shared, dict) and "targets" in shared


def begin(world: iso.World) -> None:
    """Register the scripts of the story and of the party. Call it once for each level."""
    party.begin(world)
    world.when("died", mourn, repeat=True)
    world.when("flag", open_gate, repeat=True)
    world.when("joined", light_torch, repeat=True)
    world.when("left", free_squad, repeat=True)


def place_of(world: iso.World, name: str) -> tuple[float, float]:
    """Return the centre of the feature that has a name."""
    return world.features[world.features.named(name)].center


def advance(world: iso.World, stage: str, *targets: str, note: str = "") -> None:
    """Move the story to a stage. `targets` name the features that the player is pointed to."""
    places = [place_of(world, name) for name in targets]
    targets_by_level = {world.name: places}
    if world.name == "dungeon":  # for a player who is still above
        targets_by_level["main"] = [place_of(world.levels["main"], "portal")]
    world.data["shared"] = {"stage": stage, "note": note, "targets": targets_by_level}
    world.emit("stage", data={"stage": stage})


def _say(world: iso.World, event: iso.Event, text: str) -> None:
    speaker = {key: event.data[key] for key in ("name", "portrait") if key in event.data}
    world.emit("said", event.units, speaker | {"says": text})


def _heroes(world: iso.World, event: iso.Event) -> party.Ids:
    return np.intersect1d(event.units, world.units.of_kind(HERO))


def _volunteers(world: iso.World) -> list[str]:
    return [npc.name for npc in world.features.of(iso.Npc).values() if npc.script == "recruit"]


def _enlist(world: iso.World, kind: iso.UnitKind, place: Any, count: int) -> None:
    world.units.spawn(kind, place + world.random.uniform(-0.4, 0.4, (count, 2)), FOLK)
    world.burst(BLESSING, place)


def _reinforce(world: iso.World, at: str) -> None:
    _enlist(world, GUARD, place_of(world, at), max(SMALLEST_SQUAD - len(party.squad(world)), 0))


@rules.script
def light_torch(world: iso.World, event: iso.Event) -> None:
    """Give a torch to the hero of a player who has joined."""
    world.units.attach(_heroes(world, event), TORCH)


@rules.script
def free_squad(world: iso.World, event: iso.Event) -> None:
    """Release the squad of a player who has left, so that it can join another."""
    world.units["player"][np.intersect1d(event.units, party.squad(world))] = 0


@rules.script
def hear_elder(world: iso.World, event: iso.Event) -> None:
    """Make the elder speak of the present stage. The first time, this starts the quest."""
    stage = story(world)["stage"]
    if stage == "elder":
        advance(world, "squad", *_volunteers(world))
        text = (
            "The ogre king has taken the Dawn Crystal, and without it we cannot keep his horde "
            "away. They come tonight. Find our captain, the hunter and the watch across the river."
        )
    elif stage in ("squad", "return", "siege"):
        text = "Stay near the shrine when they come. It mends all who stand by it."
    elif stage == "wards":
        text = "Three wards seal the king's door: in the wood, on the hill and past the fire."
    else:
        text = "The seal is broken. The king's lair lies under the keep, east of the river."
    _say(world, event, text)


@rules.script
def recruit(world: iso.World, event: iso.Event) -> None:
    """Replace a volunteer with his soldiers, if the squad is being gathered."""
    if story(world)["stage"] != "squad":
        return _say(world, event, "I take my orders from the elder.")
    place = world.units.position[event.others[0]]
    world.remove(event.data["feature"])
    _enlist(world, ARCHER if event.data["bows"] else GUARD, place, event.data["count"])
    _say(world, event, event.data["answer"])
    if left := _volunteers(world):
        advance(world, "squad", *left, note=f"{len(left)} more to find")
    else:
        advance(world, "return", "village")


@rules.script
def enter_village(world: iso.World, event: iso.Event) -> None:
    """Start the siege when the hero comes back with his squad."""
    if story(world)["stage"] == "return" and len(_heroes(world, event)):
        advance(world, "siege", note="Night is falling")
        _pass_time(world, until=21.5)
        world.after(14, send_wave, {"wave": 0})


def _pass_time(world: iso.World, until: float, seconds: float = 12) -> None:
    world.day_length = seconds * 24 / max((until - world.hour) % 24, 0.1)
    world.after(seconds, slow_time)


@rules.script
def slow_time(world: iso.World, event: iso.Event) -> None:
    """Restore the usual length of the day, after the clock was run fast."""
    world.day_length = 2400


@rules.script
def send_wave(world: iso.World, event: iso.Event) -> None:
    """Spawn one wave of raiders at the camps."""
    wave = event.data["wave"]
    advance(world, "siege", note=f"Wave {wave + 1} of {len(WAVES)}")
    camps = np.array(
        [marker.at for marker in world.features.of(iso.Marker).values() if marker.type == "camp"]
    )
    raiders = []
    for kind, count in zip((GOBLIN, OGRE), WAVES[wave], strict=True):
        places = np.resize(camps[: wave + 1], (count, 2)) + world.random.uniform(-1, 1, (count, 2))
        raiders += world.units.spawn(kind, places, HORDE).tolist()
    world.units.attach(raiders[::5], iso.Lamp(color=(1, 0.35, 0.15), radius=4, brightness=0.6))
    world.emit("wave")
    world.after(0, drive_wave, {"wave": wave, "raiders": raiders})


@rules.script
def drive_wave(world: iso.World, event: iso.Event) -> None:
    """Send idle raiders at the elder once a second, and go on when the wave is over."""
    units, wave = world.units, event.data["wave"]
    raiders = np.compress(units.alive(event.data["raiders"]), event.data["raiders"])
    if story(world)["stage"] != "siege":
        return
    if world.data.pop("overrun", False):
        units.remove(raiders)
        advance(world, "siege", note="The elder fell, and the night begins again")
        _reinforce(world, "Elder")
        world.after(14, send_wave, {"wave": 0})
    elif len(raiders):
        idle = raiders[~units.moving(raiders) & (units.quarry(raiders) < 0)]
        units.attack_move(idle, place_of(world, "Elder"))
        world.after(1, drive_wave, event.data)
    elif wave + 1 < len(WAVES):
        advance(world, "siege", note="More are coming")
        _reinforce(world, "Elder")
        world.after(10, send_wave, {"wave": wave + 1})
    else:
        _pass_time(world, until=8)
        _reinforce(world, "Elder")
        _raise_wards(world)


def _wards(world: iso.World) -> list[iso.Trigger]:
    return [each for each in world.features.of(iso.Trigger).values() if each.script == "break_ward"]


def _raise_wards(world: iso.World) -> None:
    for ward in _wards(world):
        world.flags.set(ward.area, WARD_FLAG)
        for kind, count in zip((GOBLIN, OGRE), WARDENS, strict=True):
            angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
            ring = ward.center + 1.4 * np.c_[np.cos(angles), np.sin(angles)]
            world.units.wander(world.units.spawn(kind, ring, HORDE), radius=2)
    advance(world, "wards", *(ward.name for ward in _wards(world)))


@rules.script
def break_ward(world: iso.World, event: iso.Event) -> None:
    """Break a ward that no enemy guards. Breaking the last one opens the portal."""
    place = place_of(world, event.data["name"])
    if len(world.units.in_radius(place, WARDED_WITHIN, HORDE)):
        return _say(world, event, "It will not break while its wardens stand by.")
    world.flags.set(place, WARD_FLAG, False)
    _reinforce(world, event.data["name"])
    world.units.heal(np.r_[event.units, party.squad(world)], WARD_HEALS)
    world.units.equip(event.units, *GIFTS[event.data["name"]])
    world.emit("blessed", event.units, {"says": "The ward breaks. Its light mends you all."})
    if left := [ward.name for ward in _wards(world) if world.flags.get(ward.area, WARD_FLAG)]:
        advance(world, "wards", *left, note=f"{len(left)} more to break")
    else:
        world.units.equip(event.units, "sword", "hero_flame_sword")
        world.flags.set(place_of(world, "portal"), PORTAL_FLAG)
        _point_past_gate(world, "keep")


@rules.script
def open_chest(world: iso.World, event: iso.Event) -> None:
    """Open a chest, and raise the maximum health of the unit that used it."""
    box, scenery = world.features[event.data["feature"]].box, world.map.scenery
    scenery.show(scenery.in_box(box[:2], box[2:]), "open")
    world.units.max_health[event.units] += CHEST_HEALTH
    world.units.heal(event.units, CHEST_HEALTH)
    world.burst(BLESSING, event.positions, floor=event.floors)
    world.emit("blessed", event.units, {"says": f"An elixir. You gain {CHEST_HEALTH} health."})


@rules.script
def descend(world: iso.World, event: iso.Event) -> None:
    """Take a hero's squad down to the dungeon with him."""
    if len(heroes := _heroes(world, event)):
        dungeon, squad = world.levels["dungeon"], party.squad(world)
        theirs = np.isin(party.players_of(world, squad), [0, *party.players_of(world, heroes)])
        world.teleport(squad[theirs], place_of(dungeon, "start"), "dungeon")
        if story(world)["stage"] == "keep":
            _reinforce(dungeon, "start")
            _point_past_gate(dungeon, "king")


def _point_past_gate(world: iso.World, stage: str) -> None:
    lever, beyond, note = GATES[stage]
    if world.flags.get(place_of(world, lever), GATE_FLAG):
        advance(world, stage, beyond)
    else:
        advance(world, stage, lever, note=note)


@rules.script
def open_gate(world: iso.World, event: iso.Event) -> None:
    """Point the player past a gate when its lever has been pulled."""
    if (stage := story(world)["stage"]) == ("king" if world.name == "dungeon" else "keep"):
        _point_past_gate(world, stage)


@rules.script
def take_crystal(world: iso.World, event: iso.Event) -> None:
    """Win the game, if the king is dead."""
    if story(world)["stage"] == "crystal":
        world.burst(BLESSING, place_of(world, "crystal"))
        advance(world, "won")
    else:
        _say(world, event, "It will not come loose while the king lives.")


@rules.script
def mourn(world: iso.World, event: iso.Event) -> None:
    """Handle the death of a hero, the elder or the king.

    A server has no saved game to go back to, so there heroes and the elder come back to life.
    """
    units, heroes, stage = world.units, _heroes(world, event), story(world)["stage"]
    elder, king = (np.intersect1d(event.units, units.of_kind(kind)) for kind in (ELDER, KING))
    if stage in ("won", "lost"):
        return
    if "player" not in units and (len(heroes) or len(elder)):
        return advance(
            world, "lost", note="You have fallen." if len(heroes) else "The elder is dead."
        )
    if len(heroes):
        units.health[heroes] = HERO.health / 2
        world.teleport(heroes, place_of(world, "start"))
        world.emit("blessed", heroes, {"says": "You have fallen, and rise where you set out."})
    if len(elder):
        units.health[elder], world.data["overrun"] = ELDER.health, stage == "siege"
    if len(king):
        advance(world, "crystal", "crystal")
