"""Each feature through the Python interface, at sizes a hundred times apart."""

from collections.abc import Callable

import numpy as np

import isolume as iso
from benchmarks.timing import header, milliseconds, row

SOLDIER = iso.UnitKind(sprite=iso.Sprite.load(np.full((24, 16, 4), 255)), sight=6)
Work = Callable[[], object]


def calls(count: int, renderer: iso.Renderer) -> dict[str, Work]:
    """The map grows with the units, so that they are as dense."""
    side, random = int(count**0.5 * 3), np.random.default_rng(0)
    world, camera = iso.World(side, side), iso.Camera((side / 2, side / 2))
    map, units, places = world.map, world.units, random.uniform(1, side - 1, (count, 2))
    map.occluder[random.random(map.shape) < 0.02] = True
    ids = units.spawn(SOLDIER, places, np.arange(count) % 2)
    world.add(iso.WallUp((4, 4, 2, 2)))
    world.advance(2)
    one, spot = int(ids[7]), (side / 2, side / 2)

    def edit_tile() -> None:
        map.wall[9, 9] = 1 - map.wall[9, 9]
        world.tick()

    def tick_with(feature: Callable[[float, float], iso.Feature]) -> Work:
        other = iso.World(side, side)
        for x, y in places[: count // 10].tolist():
            other.add(feature(x, y))
        walkers = other.units.spawn(iso.UnitKind(sprite=SOLDIER.sprite, radius=0), places)
        other.units.follow(walkers, np.stack([places[::-1], places], axis=1), loop=True)
        return other.tick

    def pick() -> None:
        renderer.pick((100, 100))

    return {
        "Spawn and remove one": lambda: units.remove(units.spawn(SOLDIER, spot)),
        "Spawn and remove as many again": lambda: units.remove(units.spawn(SOLDIER, places)),
        "Read one position": lambda: units.position[one],
        "Write one's health": lambda: units.health.__setitem__(one, 50),
        "Read all positions": lambda: units.position[ids],
        "Damage all": lambda: units.damage(ids, 0.01),
        "Units in a radius": lambda: units.in_radius(spot, 5),
        "Nearest enemy of each": lambda: (units.heal(one, 0), units.nearest_enemy(ids)),
        "Neighbours of each": lambda: units.around(places, 2),
        "Line of sight for each": lambda: world.line_of_sight(
            places, places + 0.99 * np.sign(spot - places)
        ),
        "A tick at rest": world.tick,
        "Edit a tile, and tick": edit_tile,
        "Toggle a flag, and tick": lambda: (world.flags.toggle((4, 4), 0), world.tick()),
        "Draw 256×256 pixels": lambda: (renderer.draw(world, camera), renderer.ctx.finish()),
        "Pick": pick,
        "Steer one": lambda: units.steer(one, (1, 0)),
        "Send one": lambda: units.move_to(one, spot),
        "Send all to one place": lambda: units.move_to(ids, spot),
        "Send each to its own": lambda: units.move_to(ids, places[::-1]),
        "A walking tick, a trigger for each ten": tick_with(lambda x, y: iso.Trigger((x, y, 1, 1))),
        "Add and remove a lamp": lambda: world.remove(world.add(iso.Lamp(spot))),
        "Add and remove as much scenery": lambda: map.scenery.remove(
            map.scenery.add(SOLDIER.sprite, places)
        ),
    }


def lamps_and_effects(renderer: iso.Renderer) -> None:
    header("In view at 1280×720, at night", "Frame, ms")
    renderer.resize((1280, 720))
    for name, count, kind in (
        ("Nothing", 0, iso.Lamp),
        ("1,000 lamps", 1000, iso.Lamp),
        ("1,000 fires", 1000, iso.Effect),
    ):
        world, random = iso.World(128, 128), np.random.default_rng(0)
        world.hour, world.map.occluder[random.random((128, 128)) < 0.02] = 0, True
        for place in random.uniform(44, 84, (count, 2)):
            world.add(iso.Lamp(place, radius=3) if kind is iso.Lamp else iso.Effect(place))

        def frame(world: iso.World = world) -> None:
            world.tick()
            renderer.draw(world, iso.Camera((64, 64), 0.5))
            renderer.ctx.finish()

        row(name, milliseconds(frame))


def run() -> None:
    with iso.Renderer((256, 256)) as renderer:
        columns = [
            {name: milliseconds(work, 7, 2) for name, work in calls(count, renderer).items()}
            for count in (1000, 100_000)
        ]
        header("Milliseconds", "1,000 units", "100,000 units", "Times as long")
        for name, small in columns[0].items():
            row(name, small, columns[1][name], columns[1][name] / small)
        print()
        lamps_and_effects(renderer)
