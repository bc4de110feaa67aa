"""The lamps and effects that reach into the view, from the map or from units."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from isolume.jit import Array
from isolume.maps.glow import Effect, Lamp
from isolume.maps.layer import REGION
from isolume.render.fading import Fading
from isolume.render.view import View
from isolume.sim.world import World


class Glows(NamedTuple):
    places: Array
    values: Array
    """A row for each, of what its kind's `describe` gave. The fourth is how far it reaches."""
    strengths: Array
    seeds: Array


Describe = Callable[[Any], Sequence[float]]


def describe_lamp(lamp: Lamp) -> Sequence[float]:
    return *lamp.color, lamp.radius, lamp.brightness, lamp.flicker, lamp.height


def values_of(glows: Sequence[Lamp | Effect], kind: type, describe: Describe) -> Array:
    return np.array(
        [describe(each if isinstance(each, kind) else kind()) for each in (*glows, None)], "f4"
    )


def in_view(view: View, glows: Glows, headroom: float) -> Glows:
    """`headroom` is in tiles, above and below the ground's level."""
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
    return Glows(*(part[kept] for part in glows))


def placed(world: World, kind: type[Lamp | Effect], describe: Describe, fading: Fading) -> Glows:
    def make() -> tuple[Array, ...]:
        found = world.features.of(kind)
        flags = np.array([-1 if each.flag is None else each.flag for each in found.values()], int)
        places = np.reshape([each.at for each in found.values()], (-1, 2))
        x, y = (np.minimum(places, np.subtract(world.map.size, 1)) // REGION).astype(int).T
        return (
            places,
            values_of(list(found.values()), kind, describe)[:-1],
            np.array(list(found), int),
            flags,
            x,
            y,
        )

    places, values, ids, flags, x, y = world.features.derived((Glows, kind), make)
    on = (flags < 0) | (world.flags.values[y, x] >> flags.clip(0) & 1 > 0)
    return Glows(places, values, on * fading.ground(places), ids)


def carried(world: World, kind: type[Lamp | Effect], describe: Describe, fading: Fading) -> Glows:
    units, column = world.units, world.units.table["lamp" if kind is Lamp else "effect"]
    rows = np.flatnonzero(column >= 0) if units.attachments else np.zeros(0, int)
    rows = rows[units.table["id"][rows] >= 0]
    values = values_of(units.attachments, kind, describe)[column[rows]]
    return Glows(units.drawn_at(rows), values, fading.units(rows), rows)
