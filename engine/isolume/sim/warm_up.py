"""Which features need which kernels. Each stage runs those of one feature on a tiny world."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from isolume.art.sprite import Sprite
from isolume.maps.layers import Nav
from isolume.maps.links import Link
from isolume.sim.entities.kind import UnitKind
from isolume.sim.entities.weapon import Weapon
from isolume.sim.movement.grouping import SHARES_A_FIELD
from isolume.sim.rules.spawners import Npc, Spawner
from isolume.sim.rules.triggers import Trigger
from isolume.sim.world import World


class Stage(NamedTuple):
    """The kernels of one feature, and when a game has to have them."""

    run: Callable[[], None]
    """Calls each of them, with the types that it gets in play."""
    at_start: Callable[[World], object] = lambda world: False
    """Whether the first frame of a world waits for them. If not, they compile as it is played."""
    only_if: Callable[[World], object] | None = None
    """If this is false of every level of a game, they are not compiled until one is called."""

    def is_used(self, world: World) -> bool:
        """Return whether the game of a world may need these kernels."""
        return self.only_if is None or any(map(self.only_if, world.levels.values()))


def _small_world() -> tuple[World, UnitKind]:
    """Return a world and a kind whose art costs nothing to load."""
    world, pixels = World(24, 24), np.full((24, 24, 4), 255, np.uint8)
    map, sprite = world.map, Sprite.load(pixels, footprint=(1, 1))
    map.wall[4:, 12], map.occluder[4:, 12], map.nav[0, 0] = 1, True, Nav.SLOW
    map.scenery.add(sprite, (10, 14))
    world.add(Trigger((0, 0, 9, 9)))
    return world, UnitKind(sprite=sprite)


def _movement() -> None:
    world, kind = _small_world()
    world.units.follow(world.units.spawn(kind, [(2, 2)]), [(3, 3)])
    world.units.stop(world.units.ids)
    world.tick()


def _queued_routes() -> None:
    world, kind = _small_world()
    world.units.follow(world.units.spawn(kind, [(2, 2)]), np.full((2000, 2), 3.0))
    world.units.follow(world.units.ids, [(4, 4)], queue=True)
    world._movement.planner.routes.compact()


def _paths() -> None:
    world, kind = _small_world()
    ids, movement = world.units.spawn(kind, np.full((12, 2), 3.0)), world._movement
    world.units.move_to(ids[11], (5, 5))
    world.units.move_to(ids[10], (20, 9))
    movement.planner.search()
    movement.planner.map_changed((0, 0, 9, 9))


def _groups(formation: str = "crowd") -> None:
    world, kind = _small_world()
    ids, movement = world.units.spawn(kind, np.full((12, 2), 3.0)), world._movement
    world.units.move_to(ids[:10], (20, 20))
    world.units.move_to(ids[10:], (3, 3.1), formation=formation)
    for ticks in range(80):
        movement.groups.tick(ticks, movement.planner.queue)
        if ticks == 0:
            movement.groups.map_changed((0, 0, 24, 24))
    world.units.move_to(ids, (3, 3))
    movement.groups.tick(0, movement.planner.queue)
    world.units.move_to(world.units.spawn(kind, [(5, 5), (5, 5)]), (5, 5), formation=formation)
    movement.groups.tick(1, movement.planner.queue)


def _formations() -> None:
    _groups("box")


def _rules() -> None:
    world, kind = _small_world()
    ids = world.units.spawn(kind, [(2, 2), (3, 3)], team=[0, 1])
    world.units.nearest_enemy(ids)
    world.units.in_radius((2, 2), 1)
    world.units.damage(ids, 1)
    world.units.wander(ids)
    world.tick()


def _distances() -> None:
    world, kind = _small_world()
    ids = world.units.spawn(kind, [(2, 2), (3, 3)])
    world.units.gap(ids, ids)
    world.line_of_sight((1, 1), (5, 5, 1))


def _projectiles() -> None:
    world, kind = _small_world()
    world.units.spawn(kind, [(2, 2), (3, 3)], team=[0, 1])
    world.projectiles.launch((2, 2), (3, 3), sprite=kind.sprite)
    world.projectiles._tick()


def _effects() -> None:
    world, kind = _small_world()
    world.units.knock_back(world.units.spawn(kind, (2, 2)), (1, 1))
    world.tick()


def _combat(splash: float = 0) -> None:
    world, kind = _small_world()
    armed = UnitKind(sprite=kind.sprite, weapon=Weapon(reach=3, splash=splash))
    world.units.spawn(armed, [(2, 2), (3, 3)], team=[0, 1])
    world.advance(0.2)


def _splash() -> None:
    _combat(splash=1)


def _return_fire() -> None:
    world, kind = _small_world()
    bow = Weapon(reach=3, projectile=kind.sprite, wind_up=0)
    world.units.spawn(UnitKind(sprite=kind.sprite, weapon=bow), [(2, 2), (3, 3)], team=[0, 1])
    world.advance(0.3)


def _queries() -> None:
    world, kind = _small_world()
    world.units.spawn(kind, (3, 3))
    world.find_path((2, 9), (20, 9))
    world.travel_time((2, 9), avoid_units=True)
    world.can_build(kind.sprite, (5, 5))


def _world_with_floors() -> tuple[World, UnitKind]:
    world, kind = _small_world()
    upper = world.map.add_floor()
    upper.ground[:8, :8], upper.height[:8, :8] = 0, 2
    return world, kind


def _floors() -> None:
    world, kind = _world_with_floors()
    world.units.move_to(world.units.spawn(kind, [(2, 2)]), (4, 4), floor=1)
    world.advance(0.2)


def _travel_between_floors() -> None:
    world, kind = _world_with_floors()
    world.add(Link((2, 2), to=(2, 2), to_floor=1))
    ids = world.units.spawn(kind, [(2, 2)])
    world.units.move_to(ids, (4, 4), floor=1)
    world.advance(0.2)
    world.find_path((2, 2), (4, 4), kind=UnitKind(radius=1), goal_floor=1)
    world.find_path((12, 2), (12, 2), kind=UnitKind(radius=1), floor=0)
    world.map._surface.floors_after(np.ones((1, 2)), np.zeros(1), np.ones((1, 2)))
    world.units.escort(world.units.spawn(kind, [(3, 3)]), int(ids[0]))
    world.units.move_to(world.units.spawn(kind, np.full((2, 2), 5.0)), (9, 3), formation="box")
    world.advance(0.2)


def _sight(is_edited: bool = False) -> None:
    world, kind = _small_world()
    world.units.spawn(kind, (2, 2))
    world.watch(0)
    world._visibility.tick()
    if is_edited:
        world.map.occluder[1, 1] = True
    world.revealed()
    world.visible()


def _sight_after_edits() -> None:
    _sight(is_edited=True)


def _memory() -> None:
    world, kind = _small_world()
    world.units.spawn(kind, (2, 2))
    world.units.spawn(UnitKind(sprite=kind.sprite, building=True), (4, 4), team=1)
    world.sight_mode, world.eyes = "fog", 0
    for _ in range(2):
        world.map.scenery.add(kind.sprite, (3, 3))
        world._tick_sight()
    world._memory.buildings(0)


def _sight_over_heights() -> None:
    world, kind = _small_world()
    world.units.spawn(kind, (2, 2))
    world.watch(0)
    world.map.add_floor().ground[2, 2], world.map.height[4, 4] = 0, 3
    world.revealed()
    world.visible()


def _has_units(world: World) -> bool:
    return bool(len(world.units) or world.features.of(Spawner))


def _has_a_crowd(world: World) -> bool:
    """Return whether there are enough units for a group, besides those that the map has placed."""
    return len(world.units) - len(world.features.of(Npc)) >= SHARES_A_FIELD


def _has_weapons(world: World) -> bool:
    return any(kind.weapon for kind in (*world.units.kinds, *world.rules.kinds.values()))


def _has_fog(world: World) -> bool:
    return world.eyes is not None


def _remembers(world: World) -> bool:
    return _has_fog(world) and world.sight_mode == "fog"


def _has_fog_and_heights(world: World) -> bool:
    return _has_fog(world) and bool(world.map.height.any() or _has_floors(world))


def _has_floors(world: World) -> bool:
    return len(world.map.floors) > 1


STAGES = {
    "movement": Stage(_movement, at_start=_has_units),
    "combat": Stage(_combat, at_start=_has_weapons, only_if=_has_weapons),
    "paths": Stage(_paths, at_start=_has_units),
    "rules": Stage(_rules, at_start=_has_units),
    "groups": Stage(_groups, at_start=_has_a_crowd),
    "floors": Stage(_floors, at_start=_has_floors, only_if=_has_floors),
    "sight": Stage(_sight, at_start=_has_fog),
    "memory": Stage(_memory, at_start=_remembers),
    "sight over heights": Stage(_sight_over_heights, at_start=_has_fog_and_heights),
    "distances": Stage(_distances),
    "formations": Stage(_formations, at_start=_has_a_crowd),
    "sight after edits": Stage(_sight_after_edits),
    "queued routes": Stage(_queued_routes),
    "projectiles": Stage(_projectiles),
    "splash": Stage(_splash, only_if=_has_weapons),
    "return fire": Stage(_return_fire, only_if=_has_weapons),
    "effects": Stage(_effects),
    "queries": Stage(_queries),
    "travel between floors": Stage(_travel_between_floors, only_if=_has_floors),
}
"""Workers take them in this order: first those that a start waits for, and then the rest.
Those that are large and that most games need come early."""
USUAL_STAGES = ["movement"]
"""Workers start on these before they know the world."""
