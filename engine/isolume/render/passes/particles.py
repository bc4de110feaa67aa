"""Draws effects. The CPU only lists where they are; shaders make each particle from the time."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from isolume.core.arrays import Array, Rows
from isolume.maps.emitters import Effect, Style
from isolume.maps.terrain import FLUID_LEVEL
from isolume.render import emitters
from isolume.render.extract import Extract
from isolume.render.fog import FogOfWar
from isolume.render.frame import Frame
from isolume.render.gpu.device import Device, Instances

EMITTER = np.dtype(
    [
        ("place", "f4", 4),
        ("color", "f4", 4),
        ("style", "f4", 3),
        ("motion", "f4", 2),
        ("floor", "f4"),
    ]
)
PARTICLES = 24
"""How many particles each emitter has."""
STYLES: tuple[str, ...] = (*get_args(Style), "wake")  # as in particles.glsl
MIN_TILE_PIXELS = 6
"""Effects are not drawn when a tile is fewer pixels across than this."""


def _describe(effect: Effect) -> Sequence[float]:
    return *(effect.color or (-1, -1, -1)), effect.size, STYLES.index(effect.style), effect.height


class ParticlePass:
    """Draws effects, bursts and wakes in one call, with one instance for each emitter."""

    def __init__(self, device: Device) -> None:
        self._emitters = Instances(device)
        self.boxes = np.zeros((0, 4))
        """The boxes of the plane that the particles stay within."""

    def prepare(self, frame: Frame, extract: Extract, fog: FogOfWar, swimmers: Rows) -> None:
        """Upload the emitters in view. `swimmers` are the rows of the units that leave wakes."""
        found: list[Array] = []
        if frame.view.tile_pixels >= MIN_TILE_PIXELS and not frame.uniforms["flat_view"]:
            headroom = max(map(abs, extract.map._surface.height_range())) + 6
            effects = emitters.emitters_in_view(
                frame.view, extract, Effect, _describe, fog, headroom
            )
            found += [_emitters(extract, each, -1) for each in effects if len(each.places)]
            found += [_bursts(extract, fog)] if len(extract.bursts) else []
            found += [_wakes(extract, fog, swimmers)] if len(swimmers) else []
        if not (found or self._emitters.count):
            return
        records = np.concatenate(found) if found else np.zeros(0, EMITTER)
        places, sizes = records["place"][:, :3], records["place"][:, 3:]
        rise = np.where(records["style"][:, 0] == STYLES.index("rain"), np.inf, 3 * sizes[:, 0])
        tiles = np.c_[places[:, :2] - 1.4 * sizes, places[:, :2] + 1.4 * sizes]
        self.boxes = frame.view.boxes_over(tiles, places[:, 2] - sizes[:, 0], places[:, 2] + rise)
        records["place"][:, :2] -= frame.view.origin
        self._emitters.replace(records)

    def draw(self, frame: Frame) -> None:
        """Blend the particles over the picture, tested against its depth."""
        if self._emitters.count:
            frame.state(blend=True, write_depth=False)
            self._emitters.draw(frame.program("particles.glsl"), quads=PARTICLES)


def _emitters(extract: Extract, effects: emitters.Emitters, ages: Array | float) -> Array:
    places, values, strengths, seeds, floors = effects
    records = np.zeros(len(places), EMITTER)
    heights = extract.map._surface.height_at(places, floors) + values[:, 5]
    records["place"], records["floor"] = np.c_[places, heights, values[:, 3]], floors
    records["color"] = np.c_[values[:, :3], strengths]
    records["style"] = np.c_[values[:, 4], seeds % 4096, np.broadcast_to(ages, len(places))]
    # Rain gets more emitters as its circle grows, so that its density stays the same.
    copies = np.where(
        values[:, 4] == STYLES.index("rain"), np.ceil(values[:, 3] ** 2 / 3), 1
    ).astype(int)
    records = np.repeat(records, copies)
    records["style"][:, 1] += (
        np.arange(len(records)) - np.repeat(np.cumsum(copies) - copies, copies)
    ) * 4096
    return records


def _bursts(extract: Extract, fog: FogOfWar) -> Array:
    table, clock = extract.bursts, extract.clock
    rows = table.living_rows()
    places, values = (
        table["position"][rows],
        emitters.values_of(extract.burst_effects, Effect, _describe),
    )
    ages = clock.time + clock.fraction / clock.tick_rate - table["clip_start"][rows]
    seen = (
        extract.visibility.sees(extract.eyes, places, table["floor"][rows])
        if len(fog.opacity) and extract.eyes is not None
        else np.ones(len(rows))
    )
    return _emitters(
        extract,
        emitters.Emitters(places, values[table["effect"][rows]], seen, rows, table["floor"][rows]),
        ages.clip(0),
    )


def _wakes(extract: Extract, fog: FogOfWar, rows: Rows) -> Array:
    table, records = extract.units, np.zeros(len(rows), EMITTER)
    records["place"][:, :2], records["place"][:, 2:] = extract.drawn_at(rows), (FLUID_LEVEL, 1)
    records["color"][:, :3], records["color"][:, 3] = -1, fog.unit_opacity(rows)
    records["style"][:, 0], records["style"][:, 1:] = (
        STYLES.index("wake"),
        np.c_[rows % 4096, -np.ones(len(rows))],
    )
    records["motion"] = (table["motion"][rows] * extract.clock.tick_rate * 0.5).clip(-2, 2)
    return records
