"""Scenery that comes with a light, an effect or a trigger."""

import isolume as iso

Place = tuple[float, float]


def torch(world: iso.World, place: Place) -> None:
    world.map.scenery.add("torch", place)
    world.add(iso.Lamp(place, radius=5.5, brightness=0.9))
    world.add(iso.Effect(place, size=0.4, height=1.15))


def brazier(world: iso.World, place: Place) -> None:
    world.map.scenery.add("brazier", place)
    world.add(iso.Lamp(place, radius=6, flicker=0.3))
    world.add(iso.Effect(place, size=0.8, height=0.6))


def shrine(world: iso.World, place: Place) -> None:
    world.map.scenery.add("shrine", place)
    world.add(iso.Lamp(place, color=(0.3, 0.75, 1), radius=5, flicker=0.1))
    world.add(iso.Effect(place, style="magic", size=1.2, height=0.2))
    world.add(iso.Heal((place[0] - 2.5, place[1] - 2.5, 5, 5), team=0, amount=9))


def lever(
    world: iso.World, tile: tuple[int, int], gate: tuple[int, int, int, int], name: str
) -> None:
    area = (*tile, 1, 1)
    world.map.scenery.add("lever", (tile[0] + 0.5, tile[1] + 0.5))
    world.add(iso.Switch(area, name=name, target=gate))
    world.add(iso.ChangeScenery(area, animation="on", blocks=True))
    world.add(iso.WallDown(gate))
