"""Finds the lamps and particle effects that reach into the view, on the map or carried."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from isolume.core.arrays import Array
from isolume.core.layer import REGION
from isolume.core.table import ROW_MASK, Table
from isolume.maps.emitters import Effect, Lamp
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


def emitters_in_view(
    view: View,
    extract: Extract,
    kind: type[Lamp | Effect],
    describe: Describe,
    fog: FogOfWar,
    headroom: float,
    key: object = None,
) -> tuple[Emitters, Emitters]:
    """Return the emitters of `kind` that may show: first those on the map, then those carried.

    `headroom` is how far above or below height 0 an emitter may show, in tiles. `key` is another
    object whenever `describe` would give other results.
    """
    placed, carried = NO_EMITTERS, NO_EMITTERS
    if extract.map._features.of(kind):
        placed = _in_view(view, _placed(extract, kind, describe, fog, key), headroom)
    if any(isinstance(each, kind) for each in extract.attachments):
        carried = _in_view(view, _carried(extract, kind, describe, fog), headroom)
    return placed, carried


def _in_view(view: View, emitters: Emitters, headroom: float) -> Emitters:
    (left, top, right, bottom), pixels = view.window, emitters.places @ view.matrix[:2, :2]
    reach = emitters.values[:, 3] * view.tile_pixels * 2
    across = (pixels[:, 0] > left - reach) & (pixels[:, 0] < right + reach)
    reach += headroom * view.rise
    kept = (
        across
        & (pixels[:, 1] > top - reach)
        & (pixels[:, 1] < bottom + reach)
        & (emitters.strengths > 0)
    )
    rows = np.flatnonzero(kept)
    rows = rows[emitters.floors[rows].argsort(kind="stable")]
    return Emitters(*(part.take(rows, axis=0) for part in emitters))


def _placed(
    extract: Extract, kind: type[Lamp | Effect], describe: Describe, fog: FogOfWar, key: object
) -> Emitters:
    features = extract.map._features

    def make() -> tuple[Array, ...]:
        found = features.of(kind)
        flags = np.array([-1 if each.flag is None else each.flag for each in found.values()], int)
        places = np.reshape([each.at for each in found.values()], (-1, 2))
        x, y = (np.minimum(places, np.subtract(extract.map.size, 1)) // REGION).astype(int).T
        return (
            places,
            values_of(found.values(), kind, describe),
            np.array(list(found), int),
            np.array([each.floor for each in found.values()], np.uint8),
            flags,
            x,
            y,
        )

    kept = features._derived((Emitters, kind), dict, kind)
    if key not in kept:
        kept.clear()
        kept[key] = make()
    places, values, ids, floors, flags, x, y = kept[key]
    on = (flags < 0) | (extract.map._flags._values[y, x] >> flags.clip(0) & 1 > 0)
    return Emitters(places, values, on * fog.explored_at(places, floors), ids, floors)


def _carried(
    extract: Extract, kind: type[Lamp | Effect], describe: Describe, fog: FogOfWar
) -> Emitters:
    name, units, shots = "lamp" if kind is Lamp else "effect", extract.units, extract.projectiles
    described = values_of(extract.attachments, kind, describe)

    def carriers(table: Table) -> tuple[Array, Array, Array]:
        rows = np.flatnonzero(table[name] >= 0)
        rows = rows[table["id"][rows] >= 0]
        return rows, described[table[name][rows]], table["floor"][rows]

    rows, values, floors = carriers(units)
    values[:, -1] += units["lift"][rows]
    found = [Emitters(extract.drawn_at(rows), values, fog.unit_opacity(rows), rows, floors)]
    if (remembered := extract.remembered).unseen.any():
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
    return Emitters(*map(np.concatenate, zip(*found, strict=True))) if found[1:] else found[0]
