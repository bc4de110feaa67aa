"""Playing a copy of the world, so that the one being edited stays as it is."""

import numpy as np

import isolume as iso
from isolume.core.checks import Pair
from isolume.editor.copies import copy_of

HERO = iso.UnitKind(name="hero", sprite="hero", speed=4.5, swims=True)
LONGEST_FRAME = 0.2


class PlayMode:
    """A game in progress on a copy of the world, with a hero and a camera that follows him."""

    def __init__(self, world: iso.World, at: Pair, camera: iso.Camera, floor: int = 0) -> None:
        """Start near `at`. The hero is the game's own, or of its kind "hero", or a stand-in."""
        self.world = world = copy_of(world)
        units, kind, team = world.units, world.rules.kinds.get("hero", HERO), 0
        home = next(
            (each for each in (world, *world.levels.values()) if each.hero is not None), world
        )
        if (hero := home.hero) is not None:
            kind, team = home.units.kinds[home.units.kind[hero]], home.units.team[hero]
        start, floor = _nearest_walkable(world, kind, at, floor)
        if hero is not None and home is not world:
            home.hour, home.day_length = world.hour, world.day_length  # which go with the hero
            home.teleport(hero, start, world.name, floor=floor)
        if (hero := world.hero) is None:
            world.hero = hero = int(units.spawn(kind, start, team))
        units.position[hero], units.floor[hero] = start, floor
        world.eyes = int(units.team[hero])
        self.camera = iso.Camera(camera.center, camera.zoom, camera.turns, camera.elevation)

    def advance(self, seconds: float, direction: Pair = (0, 0), use: bool = False) -> list[str]:
        """Play one frame, and return what NPCs said. `direction` is (right, down) on screen."""
        world = self.world
        if (hero := world.hero) is not None:
            world.units.steer(hero, self.camera.ground_direction(direction))
            if use:
                world.use(hero)
        world.advance(min(seconds, LONGEST_FRAME))
        events, self.world = world.events, world.levels.current
        if (hero := self.world.hero) is not None:
            place = self.world.units.position[hero]
            lag = 0.12 if self.world is world else 0
            self.camera.follow(place, seconds, float(self.world.units.z[hero]), lag)
        return [each.data["says"] for each in events if each.name == "spoke" and each.data["says"]]


def _nearest_walkable(
    world: iso.World, kind: iso.UnitKind, at: Pair, floor: int
) -> tuple[Pair, int]:
    """Return the nearest tile that bears a kind, on the first floor down that is under `at`."""
    for number in range(floor, -1, -1):
        if number and not world.map.floors[number].exists(np.clip(at, 0, world.map.size)):
            continue
        if len(tiles := np.argwhere(world.walkable(kind, floor=number))[:, ::-1] + 0.5):
            x, y = tiles[np.square(tiles - at).sum(axis=1).argmin()].tolist()
            return (x, y), number
    raise iso.Error("there is no ground on this map for the hero to stand on")
