"""The game behind the frozen files in formats/worlds. It uses every system and recorded call.

A new format's files are written once, with `python tests/frozen_game.py tests/formats/worlds/N`.
Old files hold the names of the scripts, kinds and features below, so those names must stay.
"""

import json
import sys
from pathlib import Path

import numpy as np

import isolume as iso
from helpers import BLUE, GREEN, RED, solid

LAYERS = "ground rotation height cliff wall wall_texture occluder fluid light nav".split()
COLUMNS = "position heading speed sight team health max_health radius footprint source".split()

rules = iso.Rules()
SWING = iso.Animation.timed([0, 1, 2], [400, 100, 200], loop=False)
SPRITE = iso.Sprite.load(
    solid(RED, 24, 16),
    frame_size=(8, 16),
    animations={"idle": iso.Animation([0]), "swing": SWING, "death": iso.Animation([2])},
)
GUARD = rules.kind("guard", sprite=SPRITE)
WAGON = rules.kind("wagon", sprite="cart", acceleration=3, turn_rate=120, radius=0.6)
MOTH = rules.kind("moth", sprite=SPRITE, flies=True, radius=0)
FORT = rules.kind("fort", sprite="house", building=True, health=1e6)


@rules.script
def tally(world, event):
    world.data["tally"][event.name] = world.data["tally"].get(event.name, 0) + 1


@rules.feature
class Quicksand(iso.Action):
    depth: float = 0.2

    def apply(self, patch):
        patch.nav, patch.height = iso.Nav.SLOW, -self.depth


def build():
    """The game as it is saved: in mid-stride, with shots in flight and an NPC listening."""
    world = iso.World(140, 36, seed=11, rules=rules)
    map, units = world.map, world.units
    world.hour, world.day_length, world.sight_mode, world.eyes = 6.5, 240, "fog", 0
    world.data.update(tally={}, quest={"step": 2, 7: ["Ünë", "門", None, 0.5]})
    map.properties["music"], map.background = "march", (0, 0, 0.25)
    map.ground[:3], map.rotation[:3, ::2] = world.art.texture(solid(BLUE)), 1
    map.height[30:, 130:], map.light[:6, 40:50], map.nav[33:, :9] = 1.5, -1, iso.Nav.SLOW
    map.wall[:26, 22] = map.occluder[:26, 22] = 1
    map.fluid[:, 60:62] = world.art.fluid(iso.FluidStyle((1, 0, 1), (0, 0, 0), swimmable=True))
    map.scenery.add("bridge", (61, 12.5))
    map.scenery.remove(map.scenery.add("oak", [(3, 3), (135, 3), (30, 30)], occludes=True)[0])
    rugs = map.add_image_layer("rugs")
    rugs.tile[4, 133], rugs.opacity = world.art.tile(solid(GREEN), flip="h"), 0.5
    rugs.place(1, (4, 4), degrees=30)
    world.levels.add("cellar", iso.World(12, 12))
    world.levels["cellar"].units.spawn(MOTH, (2, 2), team=2)
    for feature in (
        iso.WallDown((22, 10, 1, 2), flag=1),
        iso.WallUp((28, 2, 1, 2), flag=1),
        iso.PlaceScenery((25, 2, 1, 1), flag=1, sprite=SPRITE),
        Quicksand((17, 1, 3, 3), flag=1),
        iso.Switch((44, 20, 1, 1), flag=2, name="lever"),
        iso.Spawner((100, 4, 8, 8), kind="guard", density=0.1, delay=1),
        iso.Npc((40.8, 20), name="miller", kind=GUARD, behaviour="wander", says="Well met."),
        iso.Teleport((46, 26, 1, 1), to=(5, 5), level="cellar"),
        iso.Trigger((38, 18, 4, 4), on="enter", once=True, script="tally"),
        iso.Heal((0, 0, 9, 9)),
        iso.Lamp((41, 21)),
        iso.Effect((41, 22), style="smoke"),
        iso.Marker((40, 20), name="start", data={"a": [1]}),
    ):
        world.add(feature)
    world.flags.set((22, 10), 1)
    world.teams.set(0, 2, "allied")
    world.hero = units.spawn(GUARD, (40, 20))
    units.attach(world.hero, iso.Lamp(radius=3))
    army = units.spawn(GUARD, world.random.uniform(4, 14, (24, 2)))
    units.add_column("gold", np.int16, 5, (2,))[army[3]] = 9
    units.move_to(army[:12], (34, 8), formation="box")
    units.move_to(army[:12], (34, 16), queue=True)
    units.move_to(army[12:15], [(30, 20), (32, 22), (34, 24)])
    units.patrol(wagon := units.spawn(WAGON, (5, 20)), [(15, 22), (5, 22)])
    units.chase(army[15:17], wagon)
    units.wander(army[17])
    units.follow(units.spawn(MOTH, (70, 5)), [(80, 5), (70, 9)], loop=True)
    units.damage(army[20:22], (30, 100))
    units.remove(army[23])
    units.spawn(FORT, (120, 20), team=1)
    runner = units.spawn(MOTH, (90, 30), team=1)
    units.move_to(runner, (99, 30))
    world.after(0.75, tally, repeat=True)
    world.when("arrived", tally, units=army[12])
    for name in "hit", "landed", "cue", "played":
        world.when(name, tally, repeat=True)
    world.advance(1)
    world.use(world.hero)
    units.play(army[18], "swing", once=True, cue=0)
    world.projectiles.launch((84, 30), at=runner, arc=1, sprite=SPRITE)
    world.projectiles.launch((70, 20), (80, 20), speed=5)
    world.burst(iso.Effect(style="sparks"), (9, 9))
    world.advance(0.1)
    world.emit("saved", world.hero, {"slot": 1})
    return world


def play(world):
    """What the replay records: each call that changes a world, at least once."""
    map, units, hero = world.map, world.units, world.hero
    world.hour, world.day_length, world.eyes, world.sight_mode = 20, 0, 2, "rooms"
    world.watch(1)
    world.teams.set(0, 3, "neutral")
    world.data["quest"]["step"] = int(world.random.integers(3, 99))
    map.background, map.wall[30, 50:53] = (0.25, 0, 0), 2
    map.ground[5] = world.art.texture(solid(GREEN, 4))
    roofs = map.add_image_layer("roofs")
    roofs.tile[8, 8] = tile = world.art.tile(solid(RED, 6))
    roofs.remove(roofs.place(tile, [(3, 3), (5, 5)])[0])
    props = map.scenery.add(SPRITE, [(50, 5), (52, 5)], turns=1)
    map.scenery.show(props[0], "swing")
    map.scenery.remove(props[1])
    world.build("cottage", (76, 28))
    world.flags.toggle((22, 10), 1)
    world.replace(lamp := world.add(iso.Lamp((1, 1))), iso.Lamp((2, 2), radius=9))
    world.remove(world.add(iso.Marker((1, 1), name=f"after {lamp}")))
    world.cancel(world.after(1, tally))
    world.when("bell", tally, {"loud": True}, repeat=True)
    world.emit("bell", hero)
    moths = units.spawn(MOTH, [(110 + n, 30) for n in range(8)], team=3)
    units.add_column("mana", np.float32, 0.5)[moths[0]] = 2
    units.speed[moths], units.position[moths[7]] = 6, (111, 33)
    units.move_to(moths[0], (112, 26))
    units.follow(moths[1], [(113, 28)])
    units.patrol(moths[2], [(112, 32), (113, 32)])
    units.wander(moths[3], 1)
    units.chase(moths[4], moths[7])
    units.steer(moths[5], (1, 0))
    units.face(moths[6], (116, 0))
    units.play(moths[6], "swing")
    units.attach(moths[:2], iso.Effect())
    units.detach(moths[1])
    units.damage(moths[:2], 40)
    units.heal(moths[0], 15)
    world.projectiles.launch((70, 24), (72, 24))
    world.burst(iso.Effect(style="magic"), (8, 8))
    world.advance(1.5)
    units.stop(moths[5])
    units.remove(moths[2:5])
    units._teleport(hero, (44.5, 20.5))
    world.use(hero)
    world.teleport(moths[7], (6, 6), "cellar")
    world.hero = moths[0]
    world.advance(0.5)


def facts(game):
    """What must come back from a file, through the public interface, as JSON holds it."""
    found = {"data": repr(game.data), "hero": game.hero, "gold": game.units["gold"][:].tolist()}
    found["explored"] = int(game.explored(0).sum())
    found["random"] = game.random.bit_generator.state
    for name, world in game.levels.items():
        map, units = world.map, world.units
        weights = np.arange(map.ground.size).reshape(map.shape) % 97 + 1
        found[name] = {
            "clock": [world.time, round(world.hour, 6), world.day_length, world.eyes],
            "layers": {each: float((map.live(each) * weights).sum()) for each in LAYERS},
            "art": [[x.name, x.opacity, int((x.tile * weights).sum())] for x in map.image_layers],
            "map": [map.properties, map.background, world.flags.bytes.tolist()],
            "scenery": [map.scenery.ids.tolist(), map.scenery.position[:].tolist()],
            "features": [[id, type(x).__name__, x.name, x.box] for id, x in world.features.items()],
            "ids": units.ids.tolist(),
            "moving": units.moving(units.ids).tolist(),
            "shots": len(world.projectiles),
            **{each: getattr(units, each)[:].astype(float).round(3).tolist() for each in COLUMNS},
        }
    return json.loads(json.dumps(found))


def write(folder):
    folder.mkdir()  # which fails if it is there: frozen files are never written again
    iso.save(world := build(), folder / "save.world")
    start, replay = facts(world), iso.Replay(world)
    play(world)
    replay.save(folder / "replay.world")
    (folder / "facts.json").write_text(json.dumps({"start": start, "end": facts(world)}) + "\n")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
