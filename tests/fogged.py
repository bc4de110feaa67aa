"""A world under fog with one of everything, changes to it, and a line to a client."""

from contextlib import contextmanager

import numpy as np

import isolume as iso
from helpers import BLUE, GREEN, RED, solid
from isolume.net.interest import ClientInterest, LevelReplicator
from isolume.net.orders import apply_request, request_fields
from isolume.net.protocol import Request, Update, decode
from isolume.net.replica import Replica

HALL = iso.UnitKind(sprite=iso.Sprite.load(solid(BLUE, 60), footprint=(2, 2)), building=True)
GUARD = iso.UnitKind(sprite=iso.Sprite.load(solid(RED, 12, 30)), radius=0)
WEST, EAST, NORTH = (6, 36, 22, 52), (42, 38, 58, 52), (42, 4, 58, 12)
"""Boxes of tiles, too far apart for a scout in one to see into another."""


def place_in(box, random):
    return tuple(random.uniform(box[:2], box[2:]).tolist())


def country(seed, has_floors):
    """The hero, on team 0, is a scout."""
    world, random = iso.World(70, 60), np.random.default_rng(seed)
    map, tile = world.map, world.art.tile(solid(GREEN, 30, 40))
    world.hour, world.sight_mode, world.eyes = (21, 15)[seed % 2], "fog", 0
    world.units.add_column("player", np.int32, replicated=True)
    world.hero = int(
        world.units.spawn(iso.UnitKind(sprite=GUARD.sprite, sight=7, radius=0), WEST[:2])
    )
    world.units["player"][world.hero] = 1
    map.add_layer("owner", np.uint8, replicated=True)
    art, deck = map.add_image_layer(), map.add_floor() if has_floors else None
    for box in WEST, EAST, NORTH:
        (x, y), area = np.add(box[:2], 3), (*box[:2], 2, 3)
        map.height[y + 5 : y + 7, x : x + 3], map.wall[y, x : x + 3] = 0.4, 1.6
        map.occluder[y, x : x + 3] = True
        for sprite in "rock", "door", "oak":
            map.scenery.add(sprite, [place_in(box, random) for _ in range(3)])
        art.place(tile, place_in(box, random))
        for feature in iso.WallUp(area), iso.PlaceScenery(area, flag=1), iso.Marker(area[:2]):
            world.add(feature)
        world.add(iso.ChangeScenery((*box[:2], 16, 14), flag=1))
        for flag in None, 0:
            world.add(iso.Lamp(place_in(box, random), flag=flag))
        halls = world.units.spawn(HALL, [place_in(box, random) for _ in range(3)], team=1)
        world.units.attach(halls[0], iso.Lamp(radius=3))
        world.units.spawn(GUARD, place_in(box, random), team=1)
        if deck:
            tiles = np.s_[y + 1 : y + 4, x + 6 : x + 10]
            deck.ground[tiles], deck.height[tiles] = world.art.texture("planks"), 2
    return world


def scout(world, box):
    """Show the hero all of a box."""
    for x in range(box[0] - 2, box[2] + 4, 5):
        for y in range(box[1] - 2, box[3] + 4, 5):
            world.units.position[world.hero] = x, y
            world.tick()


def change(world, box, random, makes_ids=True):
    """Do one thing that a game might, within a box."""
    map, units, place = world.map, world.units, place_in(box, random)
    floor, (x, y) = map.floors[random.integers(len(map.floors))], np.int64(place)
    tiles, shade = np.s_[y : y + 2, x : x + 2], random.integers(256, size=3)
    scenery = map.scenery.in_box(box[:2], box[2:])[:1]
    enemies = np.intersect1d(units.in_box(box[:2], box[2:]), units.of_team(1))
    enemy = random.permutation(enemies)[:1]
    lamps = [
        n
        for n, x in world.features.of(iso.Lamp).items()
        if box[0] < x.at[0] < box[2] and box[1] < x.at[1] < box[3]
    ]
    match random.integers(19 if makes_ids else 10):
        case 0:
            floor.ground[tiles], floor.height[tiles] = (
                world.art.texture(solid(shade)),
                2 * floor.number,
            )
        case 1:
            floor.wall[tiles] = floor.occluder[tiles] = random.integers(2)
        case 2:
            map.height[tiles], map.light[tiles] = (
                random.choice([0, 0.4, 1.2]),
                random.integers(-1, 2),
            )
        case 3:
            map.fluid[tiles] = world.art.fluid(iso.FluidStyle(shade / 255, shade / 300, glow=1))
        case 4:
            map["owner"][tiles], map.image_layers[0].tile[y, x] = shade[0], random.integers(2)
        case 5:
            world.flags.toggle(box[:2], 0)
        case 6:
            units.damage(enemy, 1)
            units.tint[enemy] = shade / 255
        case 7:
            units.position[enemy] = place
        case 8:
            map.scenery.tint[scenery] = shade / 255
        case 9 if lamps:
            world.replace(lamps[0], iso.Lamp(place, color=shade / 255))
        case 10:
            map.scenery.remove(scenery)
        case 11:
            map.scenery.add(
                iso.Sprite.load(solid(shade, 40), footprint=(1, 1)), place, occludes=True
            )
        case 12:
            units.damage(enemy, 1e6)
        case 13:
            sprite = iso.Sprite.load(solid(shade, 30), footprint=(1, 1))
            new = units.spawn(
                iso.UnitKind(sprite=sprite, building=bool(shade[0] % 2), radius=0), place, 1
            )
            units.attach(new, iso.Lamp(color=shade / 255))
        case 14:
            world.add(
                random.choice(
                    [iso.Lamp(place), iso.Effect(place), iso.Gate((*place, 1, 1), team=1)]
                )
            )
        case 15 if lamps:
            world.remove(lamps[0])
        case 16:
            world.flags.toggle(box[:2], 1)
        case 17:
            world.burst(iso.Effect(color=shade / 255), place)
            world.beam(place, np.add(place, 1), seconds=2)
            world.projectiles.launch(
                place, np.add(place, 0.5), team=1, sprite=GUARD.sprite, speed=1
            )
        case 18:
            layer = map.image_layers[0]
            layer.remove(layer.in_box(box[:2], box[2:]))
            layer.place(1, place)


class Line:
    """What a server does for one player of team 0 who has just joined, with no socket between."""

    def __init__(self, world):
        self._world, self._replicator = world, LevelReplicator(world)
        self._interest = ClientInterest(self._replicator, 1, 0, 1, reach=100)

    def send(self):
        """Return the next update, which `replica` has then taken in."""
        replicator, interest = self._replicator, self._interest
        replicator.events += self._world.events
        replicator.refresh({0})
        snapshot = interest.snapshot()
        replicator.audience(0).pack_changes()
        update = decode(interest.update(snapshot, self._world.hero, []), Update)
        if update.welcome:
            self.replica = Replica(update.welcome, self._world.rules)
        self.replica.apply(update)
        return update

    @contextmanager
    def relaying(self):
        """Yield the client's units, whose orders go to the server."""

        def relay(command):
            request = Request(1, command.name, request_fields(world, command))
            apply_request(request, 1, self._interest)

        world = self.replica.world
        world._journal.relay = relay
        yield world.units
        world._journal.relay = None
