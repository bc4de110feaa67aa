"""A hero who explores the valley, or any map."""

from itertools import combinations
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import isolume as iso
from isolume.demo import land, quest, valley
from isolume.demo.rules import HERO
from isolume.demo.rules import rules as demo_rules

SOLDIER = iso.UnitKind(sprite="soldier", speed=1.6, radius=0, sight=0)
TEAMS = 16
ARMIES = 3, 4, 6, 8
RANKS = (np.indices((7, 7)).reshape(2, -1).T - 3) * 0.7
WAYS = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)]) / 4


def open_level(path: Path | None, rules: iso.Rules) -> tuple[iso.World, tuple[float, float]]:
    """Return the world in a file, or the valley if `path` is None, and its starting place."""
    world = (
        valley.build() if path is None else iso.load(path, rules, update=rules is not demo_rules)
    )
    # The demo's rules stand in for those of any game, whose kinds they must not replace. But a
    # saved game of the demo's own is brought up to date.
    if path is not None and rules is demo_rules and quest.has_story(world):
        world = iso.load(path, rules)
    return world, iso.starting_place(world)


def make_peace(world: iso.World) -> None:
    """Keep the demo's armed kinds from fighting on a map that only borrows them."""
    if world.rules is demo_rules and not quest.has_story(world):
        for first, second in combinations(range(TEAMS), 2):
            if world.teams.hostile(first, second):
                world.teams.set(first, second, "neutral")


def add_armies(world: iso.World, count: int) -> None:
    """Spawn `count` friendly soldiers, in companies that march to and fro over open ground."""
    if not count:
        return
    free = world.walkable() & (world.eyes is None or world.revealed(world.eyes))
    random = world.random
    tiles = np.argwhere(free)[:, ::-1]
    if count < 0 or not len(tiles):
        raise iso.Error(f"there is no room for {count} units on this map")

    def is_free(places: NDArray[np.float64]) -> NDArray[np.bool_]:
        x, y = np.moveaxis(np.clip(places, 0, np.subtract(world.map.size, 1)).astype(int), -1, 0)
        return np.asarray(free[y, x] & ((places > 0) & (places < world.map.size)).all(axis=-1))

    for team in ARMIES:
        world.teams.set(0, team, "allied")
        world.teams.set(1, team, "neutral")
    while count:
        companies = count // len(RANKS) + 1
        starts = tiles[random.integers(len(tiles), size=companies), None] + 0.5 + RANKS
        present, strides = is_free(starts), WAYS[random.integers(4, size=companies), None]
        ends, clear = starts.copy(), np.ones(companies, bool)
        for _ in range(24):
            clear &= (is_free(ends + strides) | ~present).mean(axis=1) > 0.9
            ends += strides * (clear[:, None] & is_free(ends + strides))[..., None]
        teams = np.broadcast_to(random.choice(ARMIES, (companies, 1)), present.shape)[present][
            :count
        ]
        routes = np.stack([ends[present], starts[present]], axis=1)[:count]
        world.units.follow(world.units.spawn(SOLDIER, routes[:, 1], teams), routes, loop=True)
        count -= len(routes)


def explore(path: Path | None, rules: iso.Rules, units: int = 0) -> iso.World:
    """Return a world for one player, with a hero, and with fog on the levels that need it."""
    world, start = open_level(path, rules)
    make_peace(world)
    add_armies(world, units)
    if world.hero is None:
        world.hero = int(world.units.spawn(HERO, start, floor=iso.starting_floor(world)))
    for level in world.levels.values():
        hides = level.map.live("occluder").any() or level.features.of(iso.Spawner)
        if level.eyes is None and hides:
            level.eyes = int(world.units.team[world.hero])
    return world


class Explorer(iso.Game):
    """A game in which the player walks a hero about, in a local world or in a client's."""

    follows = True
    """Whether the camera stays with the hero."""
    client: "iso.Client | None" = None

    def setup(self) -> None:
        """Put the camera at the starting place."""
        self.camera, self._steering = iso.Camera(), False
        start, floor = iso.starting_place(self.world), iso.starting_floor(self.world)
        self.camera.center_on(start, float(self.world.map.floors[floor].height_at(start)))

    def update(self, seconds: float) -> None:
        """Steer the hero and use what is near. With no hero, move the camera instead."""
        world, hero, input = self.world, self.world.hero, self.input
        if hero is None:
            return super().update(seconds)
        way = input.direction()
        if any(way) or self._steering:  # so that letting go does not cancel an order by mouse
            world.units.steer(hero, self.camera.ground_direction(way))
        self._steering = any(way)
        if input.pressed("use") and not self.hud.focused:
            world.use(hero)
        self.control_camera(seconds)

    def draw(self) -> None:
        """Follow the hero with the camera and draw, with a notice if the connection is lost."""
        # Here, after the ticks, so that the hero does not shiver against the ground.
        if (hero := self.world.hero) is not None and self.follows:
            units = self.world.units
            self.camera.follow(units.shown_position(hero), self.frame_time, float(units.z[hero]))
        self.renderer.background = land.backdrop(self.world)
        super().draw()
        if self.client and not self.client.connected:
            with self.hud.panel("top"):
                self.hud.label("The connection is lost. Trying again…")
