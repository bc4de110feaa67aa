"""A world in which everything is going on at once, for tests of saving and replaying."""

import numpy as np

import isolume as iso
from helpers import BLUE, RED, solid

rules = iso.Rules()
SPRITE = iso.Sprite.load(solid(RED, 8, 16))
SOLDIER = rules.kind("soldier", sprite=SPRITE)
CART = rules.kind("cart", acceleration=3, turn_rate=90, radius=0.8, sprite=SPRITE)
GHOST = iso.UnitKind(radius=0, speed=1.7, sprite=SPRITE)


@rules.script
def volley(world, event):
    archers = world.units.of_team(0)[:5]
    targets = world.random.uniform(0, 40, (len(archers), 2))
    world.projectiles.launch(
        world.units.position[archers], targets, owner=archers, sprite=SPRITE, speed=5
    )
    world.data["volleys"] = world.data.get("volleys", 0) + event.data["by"]


@rules.script
def wound(world, event):
    world.units.damage(event.units[world.units.alive(event.units)], 60)
    world.burst(iso.Effect(style="sparks"), event.positions)


@rules.feature
class Flood(iso.Action):
    depth: float = 0.7

    def apply(self, patch):
        patch.fluid, patch.height = iso.Fluid.WATER, -self.depth


def busy_world():
    world, random = iso.World(150, 40, seed=3, rules=rules), np.random.default_rng(0)
    map, units = world.map, world.units
    map.ground[:9] = world.art.texture(solid(BLUE))
    map.wall[:30, 20] = map.occluder[:30, 20] = 1
    map.nav[32:, :10], map.light[5:9] = iso.Nav.SLOW, -0.5
    map.fluid[0, :3] = world.art.fluid(iso.FluidStyle((1, 0, 1), (0, 0, 0)))
    map.scenery.remove(map.scenery.add(SPRITE, [(3, 3), (140, 3), (25, 25)], footprint=(1, 1))[0])
    layer = map.add_image_layer("art")
    layer.tile[2, 140], layer.opacity = world.art.tile(solid(BLUE)), 0.5
    layer.place(1, (4, 4), degrees=30)
    cellar = iso.World(20, 20)
    world.levels.add("cellar", cellar)
    for feature in (
        iso.WallDown((20, 10, 1, 2), flag=1),
        Flood((30, 1, 4, 4), flag=1),
        iso.PlaceScenery((22, 2, 1, 1), flag=1, sprite=SPRITE),
        iso.Switch((8, 8, 6, 6), on="leave", target=(20, 10, 1, 1), flag=1, does="set", once=True),
        iso.Spawner((24, 14, 12, 12), kind="soldier", density=0.1, delay=0.5),
        iso.Npc((5, 35), kind=SOLDIER, behaviour="patrol", route=((12, 35),), data={"a": [1]}),
        iso.Teleport((9, 26, 2, 1), to=(5, 5), level="cellar"),
        iso.Heal((0, 0, 20, 20)),
        iso.Lamp((141, 5)),
    ):
        world.add(feature)
    army = units.spawn(SOLDIER, random.uniform(4, 14, (40, 2)))
    units.add_column("gold", np.int16, 5, (2,))[army[3]] = 9
    units.move_to(army[:25], (140, 20), formation="box")
    units.move_to(army[:25], (30, 35), queue=True)
    units.move_to(army[25:30], random.uniform(25, 39, (5, 2)))
    units.chase(army[30:34], cart := units.spawn(CART, (5, 20)))
    units.patrol(cart, [(15, 22), (5, 22)])
    units.follow(units.spawn(GHOST, [(1, 1), (10, 22)]), [(10, 30), (1, 20)], loop=True)
    units.attach(army[0], iso.Lamp(radius=3))
    units.play(army[35], "idle", once=True, cue=0)
    units.remove(army[39])
    world.teams.set(0, 2, "allied")
    world.hero, world.eyes, world.sight_mode, world.day_length = army[36], 0, "fog", 100
    world.after(0.35, volley, {"by": 2}, repeat=True)
    world.when("hit", wound, repeat=True)
    return world
