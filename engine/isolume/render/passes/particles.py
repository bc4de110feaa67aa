"""Draws effects. The CPU only lists where they are; shaders make each particle from the time."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from isolume.core.arrays import Array
from isolume.maps.emitters import Effect, Style
from isolume.maps.terrain import FLUID_LEVEL
from isolume.render import emitters
from isolume.render.extract import Extract
from isolume.render.fading import Fading
from isolume.render.frame import Frame
from isolume.render.gpu.device import Device, Instances

EMITTER = np.dtype(
    [("place", "f4", 4), ("color", "f4", 4), ("style", "f4", 3), ("motion", "f4", 2)]
)
PARTICLES = 24
STYLES: tuple[str, ...] = (*get_args(Style), "wake")  # as in particles.glsl
SMALLEST = 6
"""Pixels along a tile, below which effects are too small to see."""


def _describe(effect: Effect) -> Sequence[float]:
    return *(effect.color or (-1, -1, -1)), effect.size, STYLES.index(effect.style), effect.height


class ParticlePass:
    def __init__(self, device: Device) -> None:
        self._emitters = Instances(device)

    def prepare(self, frame: Frame, world: Extract, fading: Fading, swimmers: Array) -> None:
        """`swimmers` are the rows of the units in view that are afloat."""
        found: list[Array] = []
        if frame.view.tile_pixels >= SMALLEST and not frame.uniforms["flat_view"]:
            headroom = max(map(abs, world.map._surface.height_range())) + 6
            effects = emitters.emitters_in_view(
                frame.view, world, Effect, _describe, fading, headroom
            )
            found += [_emitters(world, each, -1) for each in effects if len(each.places)]
            found += [_bursts(world, fading)] if len(world.bursts) else []
            found += [_wakes(world, fading, swimmers)] if len(swimmers) else []
        records = np.concatenate(found) if found else np.zeros(0, EMITTER)
        records["place"][:, :2] -= frame.view.origin
        self._emitters.replace(records)

    def draw(self, frame: Frame) -> None:
        if self._emitters.count:
            frame.state(blend=True, write_depth=False)
            self._emitters.draw(frame.program("particles.glsl"), quads=PARTICLES)


def _emitters(world: Extract, effects: emitters.Emitters, ages: Array | float) -> Array:
    places, values, strengths, seeds = effects
    records = np.zeros(len(places), EMITTER)
    records["place"] = np.c_[places, world.map.height_at(places) + values[:, 5], values[:, 3]]
    records["color"] = np.c_[values[:, :3], strengths]
    records["style"] = np.c_[values[:, 4], seeds % 4096, np.broadcast_to(ages, len(places))]
    # Rain fills its circle as thickly at any size.
    copies = np.where(
        values[:, 4] == STYLES.index("rain"), np.ceil(values[:, 3] ** 2 / 3), 1
    ).astype(int)
    records = np.repeat(records, copies)
    records["style"][:, 1] += (
        np.arange(len(records)) - np.repeat(np.cumsum(copies) - copies, copies)
    ) * 4096
    return records


def _bursts(world: Extract, fading: Fading) -> Array:
    table, clock = world.bursts, world.clock
    rows = table.living_rows()
    places, values = (
        table["position"][rows],
        emitters.values_of(world.burst_effects, Effect, _describe),
    )
    ages = clock.time + clock.fraction / clock.tick_rate - table["clip_start"][rows]
    seen = (
        world.visibility.sees(world.eyes, places)
        if len(fading.opacity) and world.eyes is not None
        else np.ones(len(rows))
    )
    return _emitters(
        world, emitters.Emitters(places, values[table["effect"][rows]], seen, rows), ages.clip(0)
    )


def _wakes(world: Extract, fading: Fading, rows: Array) -> Array:
    table, records = world.units, np.zeros(len(rows), EMITTER)
    records["place"][:, :2], records["place"][:, 2:] = world.drawn_at(rows), (FLUID_LEVEL, 1)
    records["color"][:, :3], records["color"][:, 3] = -1, fading.units(rows)
    records["style"][:, 0], records["style"][:, 1:] = (
        STYLES.index("wake"),
        np.c_[rows % 4096, -np.ones(len(rows))],
    )
    records["motion"] = (table["motion"][rows] * world.clock.tick_rate * 0.5).clip(-2, 2)
    return records
