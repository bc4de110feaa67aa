"""A hero who explores the valley, or any map."""

from pathlib import Path

import numpy as np

import isolume as iso
from isolume.demo import valley
from isolume.demo.rules import HERO

SOLDIER = iso.UnitKind(sprite="soldier", speed=1.6, radius=0)


def open_level(path: Path | None, rules: iso.Rules) -> tuple[iso.World, tuple[float, float]]:
    """A world, and where to start in it."""
    world = valley.build() if path is None else iso.load(path, rules)
    return world, iso.starting_place(world)


def add_armies(world: iso.World, count: int) -> None:
    """Soldiers who pace to and fro over open ground."""
    if not count:
        return
    walkable, random = world.walkable(), world.random
    tiles = np.argwhere(walkable)[:, ::-1]
    if count < 0 or not len(tiles):
        raise iso.Error(f"there is no room for {count} units on this map")
    starts = tiles[random.integers(len(tiles), size=count)] + random.uniform(0.2, 0.8, (count, 2))
    angles = random.uniform(0, 2 * np.pi, count)
    stride, ends, clear = (
        np.c_[np.cos(angles), np.sin(angles)] / 4,
        starts.copy(),
        np.ones(count, bool),
    )
    for _ in range(32):
        x, y = np.clip(ahead := ends + stride, 0, np.subtract(world.map.size, 1)).astype(int).T
        clear &= walkable[y, x] & ((ahead > 0) & (ahead < world.map.size)).all(axis=1)
        ends[clear] = ahead[clear]
    ids = world.units.spawn(SOLDIER, starts, team=1 + (starts[:, 0] * 3 // world.map.size[0]))
    world.units.follow(ids, np.stack([ends, starts], axis=1), loop=True)


def explore(path: Path | None, rules: iso.Rules, units: int = 0) -> "Explorer":
    """A game for one player."""
    world, start = open_level(path, rules)
    add_armies(world, units)
    if world.hero is None:
        world.hero = int(world.units.spawn(HERO, start))
    return Explorer(world)


class Explorer(iso.Game):
    """It plays a world of its own or a client's alike."""

    def setup(self) -> None:
        self.camera = iso.Camera(iso.starting_place(self.world))

    def update(self, seconds: float) -> None:
        world, hero = self.world, self.world.hero
        if hero is None:
            return super().update(seconds)
        world.units.steer(hero, self.camera.ground_direction(self.input.direction()))
        if self.input.pressed("use"):
            world.use(hero)
        place = world.units.position[hero]
        self.camera.follow(place, seconds, float(world.map.height_at(place)))
        self.control_camera(seconds)
