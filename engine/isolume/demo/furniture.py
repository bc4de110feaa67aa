"""Scenery that comes with a light, an effect or a trigger.

Most lamps are steady: their light is then drawn once and kept, where a flicker costs in each frame.
"""

import isolume as iso

Place = tuple[float, float]
WALL_TURNS = {(0, -1): 0, (-1, 0): 3, (1, 0): 1, (0, 1): 2}
"""For a step toward a wall, the quarter turns that put a sprite's back to it."""


def torch(world: iso.World, place: Place) -> None:
    """Add a torch, with its light and flame."""
    world.map.scenery.add("torch", place)
    world.add(iso.Lamp(place, radius=5.5, brightness=0.9, flicker=0))
    world.add(iso.Effect(place, size=0.4, height=1.15))


def hang(world: iso.World, sprite: str, place: Place, floor: int = 0) -> None:
    """Hang a sprite on the wall that is beside the tile at `place`."""
    layers, x, y = world.map.floors[floor], int(place[0]), int(place[1])
    turns = next(
        turns
        for (dx, dy), turns in WALL_TURNS.items()
        if layers.wall[y + dy, x + dx] or layers.occluder[y + dy, x + dx]
    )
    world.map.scenery.add(sprite, place, turns=turns, floor=floor)


def sconce(world: iso.World, place: Place) -> None:
    """Add a torch on the wall that is beside the tile at `place`, with its light."""
    hang(world, "sconce", place)
    world.add(iso.Lamp(place, color=(1, 0.62, 0.26), radius=4.5, brightness=0.8, flicker=0))


def glow(world: iso.World, place: Place) -> None:
    """Add a wide, dim lamp, which stands for the torchlight that a room's walls give back."""
    world.add(iso.Lamp(place, color=(1, 0.7, 0.3), radius=12, brightness=0.45, flicker=0))


def brazier(world: iso.World, place: Place, floor: int = 0) -> None:
    """Add a brazier, with its light and flame."""
    world.map.scenery.add("brazier", place, floor=floor)
    world.add(iso.Lamp(place, radius=6, flicker=0 if floor else 0.3, floor=floor))
    world.add(iso.Effect(place, size=0.8, height=0.6, floor=floor))


def shrine(world: iso.World, place: Place) -> None:
    """Add a shrine that heals the player's team within the 5×5 tiles around it."""
    world.map.scenery.add("shrine", place)
    world.add(iso.Lamp(place, color=(0.3, 0.75, 1), radius=5, flicker=0))
    world.add(iso.Effect(place, style="magic", size=1.2, height=0.2))
    world.add(iso.Heal((place[0] - 2.5, place[1] - 2.5, 5, 5), team=0, amount=9))


def lever(
    world: iso.World, tile: tuple[int, int], gate: tuple[int, int, int, int], name: str
) -> None:
    """Add a lever that, once used, lowers the walls in the (x, y, width, height) of `gate`."""
    area = (*tile, 1, 1)
    world.map.scenery.add("lever", (tile[0] + 0.5, tile[1] + 0.5))
    world.add(iso.Switch(area, name=name, target=gate, does="set", once=True))
    world.add(iso.ChangeScenery(area, animation="on", blocks=True))
    world.add(iso.WallDown(gate))


def chest(world: iso.World, place: Place, floor: int = 0) -> None:
    """Add a chest that runs the script `open_chest` when it is first used."""
    world.map.scenery.add("chest", place, floor=floor)
    area = tile_of(place)
    world.add(
        iso.Trigger(area, on="use", once=True, name="chest", script="open_chest", floor=floor)
    )


def ward(world: iso.World, place: Place, name: str, flag: int) -> None:
    """Add a ring of pillars, with a crystal in it while `flag` is set."""
    scenery, (x, y) = world.map.scenery, place
    scenery.remove(scenery.in_box((x - 4, y - 4), (x + 6, y + 6)))  # and what would hide it
    world.map.ground[int(y) - 2 : int(y) + 3, int(x) - 2 : int(x) + 3] = world.art.texture("rock")
    scenery.add("pillar", [(x - 2, y), (x + 2, y), (x, y - 2), (x, y + 2)])
    scenery.add("rubble", [(x - 1.8, y + 1.6), (x + 1.5, y - 2)], turns=[0, 1])
    world.add(iso.PlaceScenery(tile_of(place), sprite="crystal", flag=flag))
    world.add(iso.Lamp(place, color=(0.7, 0.3, 1), flag=flag))
    world.add(iso.Effect(place, style="magic", size=1.4, color=(0.75, 0.3, 1), flag=flag))
    world.add(
        iso.Trigger(
            tile_of(place),
            on="use",
            flag=flag,
            name=name,
            script="break_ward",
            data={"portrait": "crystal"},
        )
    )


def tile_of(place: Place) -> tuple[int, int, int, int]:
    """Return the area (x, y, 1, 1) of the tile under a place."""
    return int(place[0]), int(place[1]), 1, 1
