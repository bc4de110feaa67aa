"""The lamps and effects that reach into the view, from the map or from units."""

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
    places: Array
    values: Array
    """A row for each, of what its kind's `describe` gave. The fourth is how far it reaches."""
    strengths: Array
    seeds: Array


NO_EMITTERS = Emitters(*np.zeros((4, 0)))
Describe = Callable[[Any], Sequence[float]]


def describe_lamp(lamp: Lamp) -> Sequence[float]:
    return *lamp.color, lamp.radius, lamp.brightness, lamp.flicker, lamp.height


def values_of(emitters: Iterable[Lamp | Effect], kind: type, describe: Describe) -> Array:
    """A row for each, though one of the other kind gets only a blank."""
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
    """Those on the map, and those on units. `headroom` is in tiles above and below the ground."""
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
    return Emitters(*(part[kept] for part in emitters))


def _placed(
    extract: Extract, kind: type[Lamp | Effect], describe: Describe, fog: FogOfWar
) -> Emitters:
    def make() -> tuple[Array, ...]:
        found = extract.map._features.of(kind)
        flags = np.array([-1 if each.flag is None else each.flag for each in found.values()], int)
        places = np.reshape([each.at for each in found.values()], (-1, 2))
        x, y = (np.minimum(places, np.subtract(extract.map.size, 1)) // REGION).astype(int).T
        return (
            places,
            values_of(found.values(), kind, describe),
            np.array(list(found), int),
            flags,
            x,
            y,
        )

    places, values, ids, flags, x, y = extract.map._features._derived((Emitters, kind), make, kind)
    on = (flags < 0) | (extract.map._flags._values[y, x] >> flags.clip(0) & 1 > 0)
    return Emitters(places, values, on * fog.ground_level(places), ids)


def _carried(
    extract: Extract, kind: type[Lamp | Effect], describe: Describe, fog: FogOfWar
) -> Emitters:
    units, column = extract.units, extract.units["lamp" if kind is Lamp else "effect"]
    rows = np.flatnonzero(column >= 0)
    rows = rows[units["id"][rows] >= 0]
    values = values_of(extract.attachments, kind, describe)[column[rows]]
    return Emitters(extract.drawn_at(rows), values, fog.unit_opacity(rows), rows)
