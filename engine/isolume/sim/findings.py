"""What is wrong with a level: the mistakes that would otherwise show only in play."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.errors import Error
from isolume.core.layer import regions_under
from isolume.maps.actions import Action, ChangeScenery
from isolume.maps.feature import FLAGS, Feature, Marker
from isolume.maps.floor_faults import floor_faults
from isolume.maps.layers import Nav
from isolume.maps.links import Link
from isolume.maps.terrain import PIT_LEVEL, STEP
from isolume.sim.entities.kind import UnitKind
from isolume.sim.navigation.grid import SIZES
from isolume.sim.rules.spawn_system import spawn_points
from isolume.sim.rules.spawners import Npc, Spawner
from isolume.sim.rules.triggers import Switch, Teleport, Trigger, awaited_flag
from isolume.sim.world import POINT, World

Fault = tuple[checks.Pair | None, int, str]


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong. `at` is the (x, y) of its cause, if that has a place."""

    level: str
    """The name of the level that it is on."""
    at: tuple[float, float] | None
    """The (x, y) of its cause, or None."""
    message: str
    """What is wrong, in one line."""
    floor: int = 0
    """The floor that `at` is on."""

    def __str__(self) -> str:
        floor = f", floor {self.floor}" * bool(self.floor)
        place = "" if self.at is None else f" ({self.at[0]:g}, {self.at[1]:g}{floor})"
        return f"{self.level}{place}: {self.message}"


def check(world: World) -> list[Finding]:
    """Return the problems in a world and its other levels, with the flags as they are now."""
    checks.instance("world", world, World).levels._open_all()
    return [
        Finding(name, at, message, floor)
        for name, level in world.levels.items()
        for at, floor, message in _Inspection(level).faults()
    ]


class _Inspection:
    """The checks on one level."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._used_flags = _flags_in_use(world)
        self._awaited_events = {wait.event for wait in world._scripts.waits.values()}

    def faults(self) -> Iterator[Fault]:
        """Yield the place, the floor and the message of each problem."""
        world, scripts = self._world, self._world._scripts
        for feature in world.features.of(Feature).values():
            label = f"{type(feature).__name__} {feature.name!r}".removesuffix(" ''")
            for message in self._feature(feature):
                yield feature.center, feature.floor, f"{label}: {message}"
        if (hero := world.hero) is not None:
            units = world.units
            (x, y), kind = units.position[hero].tolist(), units.kinds[units.kind[hero]]
            for where in (
                [] if kind.building else _obstacle(world, (x, y), int(units.floor[hero]), kind)
            ):
                yield (x, y), int(units.floor[hero]), f"the hero stands {where}"
        yield from floor_faults(world.map)
        yield from _misplaced_buildings(world)
        waiting = [each.script for each in scripts.timers]
        for name in dict.fromkeys(waiting + [each.script for each in scripts.waits.values()]):
            for message in _error_of(world.rules._find_script, name):
                yield None, 0, f"a waiting script: {message}"

    def _feature(self, feature: Feature) -> Iterator[str]:
        world = self._world
        if isinstance(feature, Trigger | Npc) and feature.script:
            yield from _error_of(world.rules._find_script, feature.script)
        if isinstance(feature, Npc | Spawner):
            unknown = _error_of(world.rules._find_kind, feature.kind)
            yield from unknown or self._standing(feature, world.rules._find_kind(feature.kind))
        elif isinstance(feature, Teleport):
            yield from self._teleport(feature)
        elif isinstance(feature, Link):
            for (x, y), floor in (feature.at, feature.floor), (feature.to, feature.to_floor):
                for where in _obstacle(world, (x, y), floor):
                    yield f"its end at ({x:g}, {y:g}) is {where}"
        elif isinstance(feature, Switch):
            yield from self._switch(feature)
        elif isinstance(feature, ChangeScenery):
            table, name = world.map.scenery._table, feature.animation
            sprites = [
                world.art._clips[n].sprite for n in table["clip"][table.rows_within(feature.box)]
            ]
            if not sprites:
                yield "there is no scenery in its area"
            elif name and not any(name in sprite.animations for sprite in sprites):
                yield f"no scenery in its area has an animation called {name!r}"
        elif isinstance(feature, Marker) and feature._is_start:
            yield from (
                f"play starts {where}" for where in _obstacle(world, feature.at, feature.floor)
            )

    def _standing(self, feature: Npc | Spawner, kind: UnitKind) -> Iterator[str]:
        world = self._world
        if isinstance(feature, Spawner):
            if not (room := len(spawn_points(world._pathfinder.grids, feature, kind))):
                yield "no ground in its area bears its kind of unit"
            elif feature.density and not round(feature.density * room):
                yield f"a density of {feature.density:g} on {room} tiles comes to no units"
            return
        for where in [] if kind.building else _obstacle(world, feature.at, feature.floor, kind):
            yield f"it stands {where}"
        for x, y in feature.route:
            for where in _obstacle(world, (x, y), feature.floor, kind):
                yield f"its route leads to ({x:g}, {y:g}), {where}"

    def _teleport(self, teleport: Teleport) -> Iterator[str]:
        world, (x, y) = self._world, teleport.to
        if (
            world.map.floors[teleport.floor].live("nav")[_tiles(world, teleport.box)]
            & Nav.NO_TELEPORT
        ).all():
            yield "all of its area is NO_TELEPORT"
        if teleport.level and (unknown := _error_of(world.levels.__getitem__, teleport.level)):
            yield from unknown
            return
        there = world.levels[teleport.level] if teleport.level else world
        obstacles = _obstacle(there, teleport.to, teleport.to_floor)
        if not obstacles and not there.map._allows(teleport.to, teleport.to_floor, Nav.NO_TELEPORT):
            obstacles = ["on a NO_TELEPORT tile"]
        of_level = f" of {teleport.level!r}" if teleport.level else ""
        yield from (f"it leads to ({x:g}, {y:g}){of_level}, {where}" for where in obstacles)

    def _switch(self, switch: Switch) -> Iterator[str]:
        boxes, (width, height) = [switch.box], self._world.map.size
        if switch.target:
            x, y, wide, deep = switch.target
            boxes.append((x, y, x + wide, y + deep))
            if x > width or y > height:
                yield f"its target is off the {width}x{height} map"
        scripted = switch.script or self._awaited_events & {"flag", "trigger"}
        used = (self._used_flags[_regions(self._world, box)] >> switch.flag & 1 for box in boxes)
        if not scripted and not any(part.any() for part in used):
            yield f"flag {switch.flag} drives nothing in its region or its target's"


def _misplaced_buildings(world: World) -> Iterator[Fault]:
    """Yield a fault for each building that overlaps another, or stands where nothing could walk."""
    table, boxes = world.units._table, sorted(world._unit_store.buildings.boxes.items())
    on_tile = defaultdict[tuple[int, int, int], list[int]](list)
    for row, (left, top, right, bottom, number) in boxes:
        for x, y in product(range(left, right), range(top, bottom)):
            on_tile[x, y, number].append(row)
    faults = dict[tuple[int, str], None]()
    for (x, y, number), (first, *later) in on_tile.items():
        other = "on the building at ({:g}, {:g})".format(*table["position"][first])
        faults |= dict.fromkeys((row, other) for row in later)
        for where in _obstacle(world, (x + 0.5, y + 0.5), number, buildings=1 + len(later)):
            faults[first, where] = None
    for row, where in faults:
        x, y = table["position"][row].tolist()
        yield (x, y), int(table["floor"][row]), f"a building stands {where}"


def _error_of(find: Callable[[Any], object], name: object) -> list[str]:
    """Return the message of the `Error` that `find(name)` raises, in a list, or an empty list."""
    try:
        find(name)
    except Error as error:
        return [str(error)]
    return []


def _obstacle(
    world: World, point: checks.Pair, number: int, kind: UnitKind = POINT, buildings: int = 0
) -> list[str]:
    """Return why a unit cannot stand at a point, in a list that is empty if it can.

    So many `buildings` on the tile do not count.
    """
    map = world.map
    if _error_of(lambda point: map._bounds.place("", point), point):
        return [f"off the {map.size[0]}x{map.size[1]} map"]
    if number >= len(map.floors):
        return [f"on floor {number}, which the map does not have"]
    floor, tile = map.floors[number], map._bounds.tile_index("point", point)
    if not floor.exists(point):
        return [f"where floor {number} has no tile"]
    if STEP < map._surface.upper_tiles("clearance", number, *tile) <= kind._locomotor.headroom:
        return ["under a floor that leaves no headroom"]
    if (
        world._pathfinder.passability.passability().passable[number][tile]
        & kind._movement_class // SIZES
    ):
        return []
    causes = {
        "in a wall": floor.wall.store.live[tile] > 0,
        "on an impassable tile": floor.nav.store.live[tile] & Nav.IMPASSABLE,
        "in a fluid": floor.fluid.store.live[tile] or floor.nav.store.live[tile] & Nav.SWIM,
        "inside scenery": floor._cover.values[tile] > buildings,
        "in a pit": not buildings or floor.height_at(point) <= PIT_LEVEL,
    }
    return [cause for cause, holds in causes.items() if holds][:1]


def _tiles(world: World, box: tuple[float, ...]) -> tuple[slice, slice]:
    """Return an index of the tiles under a box, or of the nearest tile."""
    left, top = (min(int(box[n]), world.map.size[n] - 1) for n in range(2))
    return np.s_[top : max(math.ceil(box[3]), top + 1), left : max(math.ceil(box[2]), left + 1)]


def _regions(world: World, box: tuple[float, ...]) -> tuple[slice, slice]:
    rows, columns = _tiles(world, box)
    return regions_under(columns.start, rows.start, columns.stop, rows.stop)


def _flags_in_use(world: World) -> Array:
    """Return uint8 [y, x] by region, with a bit for each flag that some feature depends on."""
    used = np.zeros_like(world.flags._values)
    for feature in world.features.values():
        flag: Any = awaited_flag(feature)  # a game's own feature may mean anything by "flag"
        if flag in range(FLAGS):
            box = feature.box if isinstance(feature, Action) else feature.center * 2
            used[_regions(world, box)] |= 1 << int(flag)
    return used
