"""Finds the lamps and particle effects that reach into the view, on the map or carried."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from isolume.core.arrays import Array, Rows
from isolume.core.kernels import elementwise, lean
from isolume.core.layer import REGION
from isolume.core.table import ROW_MASK, Table
from isolume.maps.emitters import Effect, Lamp
from isolume.maps.map import Map
from isolume.render.extract import Extract
from isolume.render.fog import FogOfWar
from isolume.render.view import View


class Emitters(NamedTuple):
    """Lamps or particle effects, as arrays with one row for each."""

    places: Array
    """(n, 2): the (x, y) of each, in tiles."""
    values: Array
    """(n, k): the numbers from its kind's `describe`. Column 3 is its radius in tiles, and the
    last is its height."""
    strengths: Array
    """(n,): from 0, if it is switched off or hidden by fog of war, to 1."""
    seeds: Array
    """(n,): a stable number for each, so that they do not flicker in step."""
    floors: Array
    """(n,): the floor that each is on, in ascending order."""


class Window(NamedTuple):
    """The part of the plane that an emitter must reach into."""

    across: tuple[float, float, float]
    down: tuple[float, float, float]
    """For each axis: the pixels for a tile along x and along y, and the window's middle."""
    halves: tuple[float, float]
    reach: float
    """The most pixels that a tile of an emitter's radius spans."""


class CarrierColumns(NamedTuple):
    """The columns of units that say where what they carry is."""

    id: Array
    position: Array
    motion: Array
    floor: Array
    lift: Array


NO_EMITTERS = Emitters(*np.zeros((5, 0)))
PROJECTILE_SEEDS = 1 << 26
"""The seed of what a projectile carries is this plus its row."""
Describe = Callable[[Any], Sequence[float]]


def describe_lamp(lamp: Lamp) -> Sequence[float]:
    """Return a lamp's red, green, blue, radius, brightness, flicker and height."""
    return *lamp.color, lamp.radius, lamp.brightness, lamp.flicker, lamp.height


def values_of(emitters: Iterable[Lamp | Effect], kind: type, describe: Describe) -> Array:
    """Return a float32 row from `describe` for each emitter.

    An emitter that is not of `kind` gets that kind's defaults, so that the rows keep their indices.
    """
    rows = [describe(each if isinstance(each, kind) else _blank(kind)) for each in emitters]
    return np.array(rows, "f4")


@cache
def _blank(kind: type) -> Any:
    return kind()


def in_sight(extract: Extract, fog: FogOfWar, places: Array, floors: Array) -> Array:
    """Return 1 for each place that is in sight of the team that is drawn, and 0 for the rest."""
    if not len(fog.opacity) or extract.eyes is None:
        return np.ones(len(places), np.float32)
    seen = extract.visibility.sees(extract.eyes, places.clip(0, extract.map.size), floors)
    return seen.astype(np.float32)


class EmitterFinder:
    """Finds the emitters of one kind that may show.

    `headroom` is how far above or below height 0 an emitter may show, in tiles.
    """

    def __init__(self, kind: type[Lamp | Effect], describe: Describe) -> None:
        self._kind, self._describe = kind, describe
        self._placed = NO_EMITTERS
        self._all: tuple[Array, ...] = ()
        self._key: object = None
        self._rows: Rows = np.zeros(0, np.int64)
        self._stamp: object = None

    def placed(
        self, view: View, extract: Extract, fog: FogOfWar, headroom: float, key: object = None
    ) -> Emitters:
        """Return those on the map, as the same object for as long as they are the same.

        `key` is another object whenever `describe` would give other results.
        """
        map, kind = extract.map, self._kind
        if not map._features.of(kind):
            return NO_EMITTERS
        kept = map._features._derived((Emitters, kind), dict, kind)
        if key not in kept:
            kept.clear()
            kept[key] = _all_placed(map, kind, self._describe)
        flagged = map._flags._values.tobytes()
        now = view.key, headroom, flagged, fog.levels.size and fog.ground_version
        if self._all is not kept[key] or self._key != now:
            self._all, self._key = kept[key], now
            places, values, ids, floors, flags, x, y = self._all
            on = (flags < 0) | (map._flags._values[y, x] >> flags.clip(0) & 1 > 0)
            strengths = (on * fog.explored_at(places, floors)).astype(np.float32)
            found = Emitters(places, values, strengths, ids, floors)
            self._placed = _by_floor(_in_view(_window(view, headroom), found))
        return self._placed

    def carried(self, view: View, extract: Extract, fog: FogOfWar, headroom: float) -> Emitters:
        """Return those that units and projectiles carry."""
        kind, attachments = self._kind, extract.attachments
        if not (attachments and any(isinstance(each, kind) for each in attachments)):
            return NO_EMITTERS
        name = "lamp" if kind is Lamp else "effect"
        if self._stamp != (stamp := extract.units.stamp(name)):
            self._stamp, self._rows = stamp, _carriers(extract.units, name)
        described, window = values_of(attachments, kind, self._describe), _window(view, headroom)
        found = _carried_by_units(extract, name, self._rows, described, fog, window)
        if others := _carried_by_others(extract, name, described, fog):
            parts = found, *(_in_view(window, each) for each in others)
            found = Emitters(*map(np.concatenate, zip(*parts, strict=True)))
        return _by_floor(found) if len(extract.map._floors) > 1 else found


def _window(view: View, headroom: float) -> Window:
    (right_x, down_x, _), (right_y, down_y, _), _ = view.matrix.tolist()
    left, top, right, bottom = view.window
    halves = (right - left) / 2, (bottom - top) / 2 + headroom * view.rise
    axes = (right_x, right_y, (left + right) / 2), (down_x, down_y, (top + bottom) / 2)
    return Window(*axes, halves, 2 * view.tile_pixels)


@elementwise
def _reaches_in(window: Window, x: Any, y: Any, radius: Any) -> Any:
    across, down, reach = window.across, window.down, radius * window.reach
    beside = abs(x * across[0] + y * across[1] - across[2]) - window.halves[0]
    beyond = abs(x * down[0] + y * down[1] - down[2]) - window.halves[1]
    return (beside < reach) & (beyond < reach)


def _in_view(window: Window, emitters: Emitters) -> Emitters:
    x, y = emitters.places.T
    reaches_in = _reaches_in(window, x, y, emitters.values[:, 3])
    return _chosen(emitters, np.flatnonzero(reaches_in & (emitters.strengths > 0)))


def _by_floor(emitters: Emitters) -> Emitters:
    return _chosen(emitters, emitters.floors.argsort(kind="stable"))


def _chosen(emitters: Emitters, rows: Rows) -> Emitters:
    return Emitters(*[part.take(rows, axis=0) for part in emitters])


def _all_placed(map: Map, kind: type[Lamp | Effect], describe: Describe) -> tuple[Array, ...]:
    """Return the places, values, ids, floors and flags of a map's emitters, and their regions."""
    found = map._features.of(kind)
    flags = np.array([-1 if each.flag is None else each.flag for each in found.values()], int)
    places = np.reshape([each.at for each in found.values()], (-1, 2))
    x, y = (np.minimum(places, np.subtract(map.size, 1)) // REGION).astype(int).T
    floors = np.array([each.floor for each in found.values()], np.uint8)
    values = values_of(found.values(), kind, describe)
    return places, values, np.array(list(found), int), floors, flags, x, y


def _carriers(table: Table, name: str) -> Rows:
    """Return the rows, living or not, that have something in the column "lamp" or "effect"."""
    return np.flatnonzero(table[name] >= 0)


def _carried_by_units(
    extract: Extract, name: str, rows: Rows, described: Array, fog: FogOfWar, window: Window
) -> Emitters:
    units, count = extract.units, len(rows)
    room = Emitters(
        np.empty((count, 2)),
        np.empty((count, described.shape[1]), np.float32),
        np.empty(count, np.float32),
        np.empty(count, np.int64),
        np.empty(count, np.uint8),
    )
    carriers = units.view(CarrierColumns), units[name], rows, fog.opacity
    found = _gather(*carriers, described, 1.0 - extract.clock.fraction, window, room)
    return room if found == count else Emitters(*[part[:found] for part in room])


@lean
def _gather(
    units: CarrierColumns,
    carried: Array,
    rows: Rows,
    opacity: Array,
    described: Array,
    tick_left: float,
    window: Window,
    found: Emitters,
) -> int:
    """Write to `found` what the units in some rows carry into view, and return how many that is."""
    count, last = 0, described.shape[1] - 1
    for row in rows:
        x = units.position[row, 0] - units.motion[row, 0] * tick_left
        y = units.position[row, 1] - units.motion[row, 1] * tick_left
        strength, number = opacity[row] if len(opacity) else 1.0, carried[row]
        if units.id[row] >= 0 and strength > 0 and _reaches_in(window, x, y, described[number, 3]):
            found.places[count, 0], found.places[count, 1], found.strengths[count] = x, y, strength
            found.seeds[count], found.floors[count] = row, units.floor[row]
            for column in range(last + 1):
                found.values[count, column] = described[number, column]
            found.values[count, last] += units.lift[row] if len(units.lift) else 0.0
            count += 1
    return count


def _carried_by_others(
    extract: Extract, name: str, described: Array, fog: FogOfWar
) -> list[Emitters]:
    """Return what remembered buildings and projectiles carry, if there are any."""

    def carriers(table: Table) -> tuple[Array, Array, Array]:
        rows = _carriers(table, name)
        rows = rows[table["id"][rows] >= 0]
        return rows, described.take(table[name][rows], axis=0), table["floor"][rows]

    found, shots = [], extract.projectiles
    if (remembered := extract.remembered).table.used and remembered.unseen.any():
        table = remembered.table
        rows, values, floors = carriers(table)
        values[:, -1] += table["lift"][rows]
        seeds, strengths = table["unit"][rows] & ROW_MASK, remembered.unseen[rows].astype("f4")
        found.append(Emitters(table["position"][rows], values, strengths, seeds, floors))
    if len(shots):
        rows, values, floors = carriers(shots)
        points = extract.flights(rows)[0]
        places = points[:, :2].clip(0, extract.map.size)
        values[:, -1] = np.maximum(points[:, 2] - extract.map._surface.height_at(places, floors), 0)
        seen = in_sight(extract, fog, places, floors)
        found.append(Emitters(places, values, seen, rows + PROJECTILE_SEEDS, floors))
    return found
