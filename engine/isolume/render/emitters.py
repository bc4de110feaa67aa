"""The lamps and effects that reach into the view, from the map or from units."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from isolume.core.arrays import Array
from isolume.core.layer import REGION
from isolume.maps.emitters import Effect, Lamp
from isolume.render.extract import Extract
from isolume.render.fading import Fading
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


def values_of(glows: Iterable[Lamp | Effect], kind: type, describe: Describe) -> Array:
    """A row for each, though one of the other kind gets only a blank."""
    blank = _blank(kind, describe)
    rows = [describe(each) if isinstance(each, kind) else blank for each in glows]
    return np.array(rows, "f4").reshape(-1, len(blank))


@cache
def _blank(kind: type, describe: Describe) -> Sequence[float]:
    return describe(kind())


def emitters_in_view(
    view: View,
    world: Extract,
    kind: type[Lamp | Effect],
    describe: Describe,
    fading: Fading,
    headroom: float,
) -> tuple[Emitters, Emitters]:
    """Those on the map, and those on units. `headroom` is in tiles above and below the ground."""
    placed, carried = NO_EMITTERS, NO_EMITTERS
    if world.map._features.of(kind):
        placed = _in_view(view, _placed(world, kind, describe, fading), headroom)
    if any(isinstance(each, kind) for each in world.attachments):
        carried = _in_view(view, _carried(world, kind, describe, fading), headroom)
    return placed, carried


def _in_view(view: View, glows: Emitters, headroom: float) -> Emitters:
    (left, top, right, bottom), pixels = view.window, glows.places @ view.matrix[:2, :2]
    reach = glows.values[:, 3] * view.tile_pixels * 2
    across = (pixels[:, 0] > left - reach) & (pixels[:, 0] < right + reach)
    reach += headroom * view.rise
    kept = (
        across
        & (pixels[:, 1] > top - reach)
        & (pixels[:, 1] < bottom + reach)
        & (glows.strengths > 0)
    )
    return Emitters(*(part[kept] for part in glows))


def _placed(
    world: Extract, kind: type[Lamp | Effect], describe: Describe, fading: Fading
) -> Emitters:
    def make() -> tuple[Array, ...]:
        found = world.map._features.of(kind)
        flags = np.array([-1 if each.flag is None else each.flag for each in found.values()], int)
        places = np.reshape([each.at for each in found.values()], (-1, 2))
        x, y = (np.minimum(places, np.subtract(world.map.size, 1)) // REGION).astype(int).T
        return (
            places,
            values_of(found.values(), kind, describe),
            np.array(list(found), int),
            flags,
            x,
            y,
        )

    places, values, ids, flags, x, y = world.map._features._derived((Emitters, kind), make, kind)
    on = (flags < 0) | (world.map._flags._values[y, x] >> flags.clip(0) & 1 > 0)
    return Emitters(places, values, on * fading.ground(places), ids)


def _carried(
    world: Extract, kind: type[Lamp | Effect], describe: Describe, fading: Fading
) -> Emitters:
    units, column = world.units, world.units["lamp" if kind is Lamp else "effect"]
    rows = np.flatnonzero(column >= 0)
    rows = rows[units["id"][rows] >= 0]
    values = values_of(world.attachments, kind, describe)[column[rows]]
    return Emitters(world.drawn_at(rows), values, fading.units(rows), rows)
