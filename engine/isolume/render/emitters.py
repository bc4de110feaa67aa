"""Finds the lamps and particle effects that reach into the view, on the map or on units."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from isolume.core.arrays import Array
from isolume.core.layer import REGION
from isolume.maps.emitters import Effect, Lamp
from isolume.render.extract import Extract
from isolume.render.fog import FogOfWar
from isolume.render.view import View


class Emitters(NamedTuple):
    """Lamps or particle effects, as arrays with one row for each."""

    places: Array
    """(n, 2): the (x, y) of each, in tiles."""
    values: Array
    """(n, k): the numbers from its kind's `describe`. Column 3 is its radius in tiles."""
    strengths: Array
    """(n,): from 0, if it is switched off or hidden by fog of war, to 1."""
    seeds: Array
    """(n,): a stable number for each, so that they do not flicker in step."""
    floors: Array
    """(n,): the floor that each is on, in ascending order."""


NO_EMITTERS = Emitters(*np.zeros((5, 0)))
Describe = Callable[[Any], Sequence[float]]


def describe_lamp(lamp: Lamp) -> Sequence[float]:
    """Return a lamp's red, green, blue, radius, brightness, flicker and height."""
    return *lamp.color, lamp.radius, lamp.brightness, lamp.flicker, lamp.height


def values_of(emitters: Iterable[Lamp | Effect], kind: type, describe: Describe) -> Array:
    """Return a float32 row from `describe` for each emitter.

    An emitter that is not of `kind` gets that kind's defaults, so that the rows keep their indices.
    """
    blank = _blank(kind, describe)
    rows = [describe(each) if isinstance(each, kind) else blank for each in emitters]
    return np.array(rows, "f4").reshape(-1, len(blank))


@cache
def _blank(kind: type, describe: Describe) -> Sequence[float]:
    return describe(kind())


def emitters_in_view(
    view: View,
    extract: Extract,
    kind: type[Lamp | Effect],
    describe: Describe,
    fog: FogOfWar,
    headroom: float,
) -> tuple[Emitters, Emitters]:
    """Return the emitters of `kind` that may show: first those on the map, then those on units.

    `headroom` is how far above or below height 0 an emitter may show, in tiles.
    """
    placed, carried = NO_EMITTERS, NO_EMITTERS
    if extract.map._features.of(kind):
        placed = _in_view(view, _placed(extract, kind, describe, fog), headroom)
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
    extract: Extract, kind: type[Lamp | Effect], describe: Describe, fog: FogOfWar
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

    places, values, ids, floors, flags, x, y = features._derived((Emitters, kind), make, kind)
    on = (flags < 0) | (extract.map._flags._values[y, x] >> flags.clip(0) & 1 > 0)
    return Emitters(places, values, on * fog.explored_at(places, floors), ids, floors)


def _carried(
    extract: Extract, kind: type[Lamp | Effect], describe: Describe, fog: FogOfWar
) -> Emitters:
    units, column = extract.units, extract.units["lamp" if kind is Lamp else "effect"]
    rows = np.flatnonzero(column >= 0)
    rows = rows[units["id"][rows] >= 0]
    values = values_of(extract.attachments, kind, describe)[column[rows]]
    return Emitters(
        extract.drawn_at(rows), values, fog.unit_opacity(rows), rows, units["floor"][rows]
    )
