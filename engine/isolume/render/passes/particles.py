"""Draws effects. The CPU only lists their emitters; shaders make each particle from the time."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from isolume.art.particles import MAX_KEYS, MAX_PARTICLES, WAKE, Particles
from isolume.art.sprite import Sprite
from isolume.core.arrays import Array, Mask, Rows
from isolume.maps.emitters import Effect
from isolume.maps.terrain import FLUID_LEVEL
from isolume.render import emitters
from isolume.render.extract import Extract
from isolume.render.floor_tiles import FloorTiles
from isolume.render.fog import FogOfWar
from isolume.render.frame import PICTURE_UNIT, TIME_WRAP, Frame
from isolume.render.gpu.assets import GpuAssets
from isolume.render.gpu.device import Device, Instances, TableTexture
from isolume.render.view import Box

EMITTER = np.dtype(
    [
        ("place", "f4", 4),
        ("color", "f4", 4),
        ("motion", "f4", 4),
        ("batch", "f4", 4),
        ("kind", "f4", 2),
    ]
)
BATCH = 24
"""How many particles each instance draws, as in particles.glsl."""
STYLE_ROWS = 7 + 2 * MAX_KEYS
MAX_IN_VIEW = 2_000_000
"""With more particles than this in view, every emitter is thinned."""
MAX_STYLES = 1024
"""With more styles than this in the table, it is emptied, and filled again by those in use."""
MIN_TILE_PIXELS = 6
"""Effects are not drawn when a tile is fewer pixels across than this."""
ALWAYS = 1e6
"""The age of an emitter that has always been on."""
# What `StyleTable.describe` gives for an effect, between its colour and its height.
REACH, STYLE, COUNT, SIZE, ABOVE, BELOW, IS_WEATHER = range(3, 10)


def pictures_of(extract: Extract) -> list[Sprite]:
    """Return the sprites that a world's particles show."""
    features = extract.map._features
    placed = features._derived(pictures_of, lambda: _pictures(features.of(Effect).values()), Effect)
    return [*placed, *_pictures([*extract.attachments, *extract.burst_effects])]


def _pictures(effects: Any) -> list[Sprite]:
    found = (each._particles.picture for each in effects if isinstance(each, Effect))
    return [each for each in dict.fromkeys(found) if isinstance(each, Sprite)]


class StyleTable:
    """The styles of particles that have been drawn, as the rows that particles.glsl reads."""

    def __init__(self, device: Device, assets: GpuAssets) -> None:
        self.texture, self._assets = TableTexture(device), assets
        self.rows: dict[Particles, int] = {}
        self._extents: dict[Particles, tuple[float, float, float]] = {}
        self.has_pictures, self._art_version = False, assets.version
        self.key = object()
        """Stands for the rows that `describe` gives. It is replaced when they no longer hold."""

    def refresh(self) -> None:
        """Start again if the table is full, or if pictures may have other clips."""
        renumbered = self.has_pictures and self._art_version != self._assets.version
        self._art_version = self._assets.version
        if renumbered or len(self.rows) > MAX_STYLES:
            self.texture.truncate(0)
            self.rows, self._extents, self.has_pictures, self.key = {}, {}, False, object()

    def row_of(self, style: Particles) -> int:
        """Return the first row of a style, after adding it if it is new."""
        if (row := self.rows.get(style)) is None:
            clip = self._assets.clip(style.picture) if isinstance(style.picture, Sprite) else -1
            self.has_pictures |= clip >= 0
            row = self.rows[style] = self.texture.extend(_style_rows(style, clip))
            self._extents[style] = _extent(style)
        return row

    def describe(self, effect: Effect) -> Sequence[float]:
        """Return an effect's colour, the values from `REACH` to `IS_WEATHER`, and its height."""
        style, size = effect._particles, effect.size
        row, count, extent = self.row_of(style), style.rate * style.life, self._extents[style]
        reach, above, below = (each * size for each in extent)
        if style.weather:
            count = min(count * math.pi * size**2, MAX_PARTICLES)
            reach, above, below = extent[0] + size, extent[1], extent[2]
        color = effect.color or (-1, -1, -1)
        return (
            *color,
            reach,
            row,
            max(round(count), 1),
            size,
            above,
            below,
            style.weather,
            effect.height,
        )


def _style_rows(style: Particles, clip: int) -> Array:
    rows, direction = np.zeros((STYLE_ROWS, 4), np.float32), np.array(style.direction)
    colors, sizes = np.array(style.color), np.array(style.size)
    radius = style.radius if np.ndim(style.radius) else (0, style.radius)
    rows[:7] = [
        (*np.resize(style.speed, 2), *np.resize(radius, 2)),
        (*np.resize(style.height, 2), *style.wind),
        (*direction / np.linalg.norm(direction), round(TIME_WRAP / style.life)),
        (math.cos(math.radians(style.spread)), style.gravity, style.swirl, style.inward),
        (style.stretch, style.spin, style.flicker, style.additive),
        (style.ring, style.weather, clip, 0),
        (len(colors) - 1, len(sizes) - 1, 0, 0),
    ]
    rows[7 : 7 + len(colors)], rows[7 + MAX_KEYS :][: len(sizes), 0] = colors, sizes
    return rows


def _extent(style: Particles) -> tuple[float, float, float]:
    """Return how many tiles the particles can get to a side, above and below their emitter."""
    flown, fallen = np.max(style.speed) * style.life, style.life**2 / 2
    tilt = math.acos(style.direction[2] / math.hypot(*style.direction))
    spread = math.radians(style.spread)
    steepest, flattest = max(tilt - spread, 0), min(tilt + spread, math.pi)
    sideways = (
        1 if steepest <= math.pi / 2 <= flattest else max(map(math.sin, (steepest, flattest)))
    )
    half = np.max(style.size) * max(style.stretch, 1) * (0.5 if style.picture is None else 2)
    side = (np.max(style.radius) + flown * sideways) * max(1 - style.inward, 1)
    above = (
        np.max(style.height) + flown * max(math.cos(steepest), 0) - min(style.gravity, 0) * fallen
    )
    below = flown * max(-math.cos(flattest), 0) + max(style.gravity, 0) * fallen
    return side + math.hypot(*style.wind) * fallen + half, above + half, below + half


class ParticlePass:
    """Draws effects, bursts and wakes in one call."""

    def __init__(self, device: Device, assets: GpuAssets, floors: FloorTiles | None) -> None:
        self._floors = floors
        self._batches, self._styles = Instances(device), StyleTable(device, assets)
        self.boxes = np.zeros((0, 4))
        """The boxes of the plane that the particles stay within."""
        self._finder = emitters.EmitterFinder(Effect, self._styles.describe)
        self._shown: tuple[emitters.Emitters | None, int] = None, 0
        """If only the map's effects are uploaded: those, and the version of the ground."""

    def prepare(self, frame: Frame, extract: Extract, fog: FogOfWar, swimmers: Rows) -> None:
        """Upload the emitters in view. `swimmers` are the rows of the units that leave wakes."""
        view, styles, (low, high) = frame.view, self._styles, frame.heights
        placed, found = emitters.NO_EMITTERS, []
        if view.tile_pixels >= MIN_TILE_PIXELS and not frame.uniforms["flat_view"]:
            styles.refresh()
            headroom = max(-low, high) + 6
            placed = self._finder.placed(view, extract, fog, headroom, styles.key)
            carried = self._finder.carried(view, extract, fog, headroom)
            found += [_emitters(extract, carried)] if len(carried.places) else []
            found += [_bursts(extract, fog, styles)] if len(extract.bursts) else []
            found += [_wakes(extract, fog, swimmers, styles)] if len(swimmers) else []
        ground = len(placed.places) and extract.map._surface.version
        if found or self._shown[0] is not placed or self._shown[1] != ground:
            self._shown = None if found else placed, ground
            self._upload(
                frame, [_emitters(extract, placed), *found] if len(placed.places) else found
            )

    def _upload(self, frame: Frame, found: list[tuple[Array, Array]]) -> None:
        if not found:
            self.boxes = self.boxes[:0]
            self._batches.replace(np.zeros(0, EMITTER))
            return
        records, values = map(np.concatenate, zip(*found, strict=True))
        places, motion = records["place"][:, :3], records["motion"]
        trail = np.linalg.norm(motion[:, :3], axis=1) * motion[:, 3]
        reach = values[:, REACH] + trail
        low, high = places[:, 2] - values[:, BELOW] - trail, places[:, 2] + values[:, ABOVE] + trail
        if self._floors and len(weather := np.flatnonzero(values[:, IS_WEATHER])):
            # It comes down on the highest floor.
            weather = weather[self._floors.are_near(places[weather, :2], reach[weather])]
            high[weather] = np.maximum(high[weather], frame.heights[1] + values[weather, ABOVE])
        boxes = frame.view.boxes_around(places[:, :2], reach, low, high)
        in_view = _overlap(boxes, frame.view.kept_box)
        self.boxes, records = boxes[in_view], records[in_view]
        records["place"][:, :2] -= frame.view.origin
        self._batches.replace(_in_batches(records))

    def draw(self, frame: Frame) -> None:
        """Blend the particles over the picture, tested against its depth."""
        if self._batches.count and self._reach_into(frame):
            frame.state(blend=True, write_depth=False, cull=False)
            self._styles.texture.use(PICTURE_UNIT)
            defines = ["PICTURES"] * self._styles.has_pictures
            program = frame.program("particles.glsl", *defines, styles=PICTURE_UNIT)
            self._batches.draw(program, quads=BATCH)

    def _reach_into(self, frame: Frame) -> bool:
        return not frame.is_partial or bool(
            _overlap(self.boxes, frame.view.on_plane(frame.clip)).any()
        )


def _overlap(boxes: Array, box: Box) -> Mask:
    return np.asarray(((boxes[:, :2] < box[2:]) & (boxes[:, 2:] > box[:2])).all(axis=1))


def _in_batches(records: Array) -> Array:
    """Repeat each emitter's record for every `BATCH` of its particles."""
    counts = records["batch"][:, 2]
    counts[:] = np.ceil(counts * min(MAX_IN_VIEW / max(counts.sum(), 1), 1))
    copies = np.ceil(counts / BATCH).astype(int)
    if len(records) == copies.sum():
        return records
    batches = np.repeat(records.view("f4").reshape(len(records), -1), copies, 0).view(EMITTER)[:, 0]
    firsts = np.repeat(np.cumsum(copies) - copies, copies)
    batches["batch"][:, 1] = (np.arange(len(batches)) - firsts) * BATCH
    return batches


def _emitters(extract: Extract, effects: emitters.Emitters) -> tuple[Array, Array]:
    """Return the `EMITTER` records of effects, and their values."""
    places, values, strengths, seeds, floors = effects
    records = np.zeros(len(places), EMITTER)
    records["place"][:, :2], records["place"][:, 3] = places, values[:, SIZE]
    records["place"][:, 2] = extract.map._surface.height_at(places, floors) + values[:, -1]
    records["color"][:, :3], records["color"][:, 3] = values[:, :3], strengths
    records["batch"][:, 0], records["batch"][:, 2] = seeds % 4096, values[:, COUNT]
    records["kind"][:, 0], records["kind"][:, 1] = values[:, STYLE], floors
    records["motion"][:, 3] = ALWAYS
    if len(flying := np.flatnonzero(seeds >= emitters.PROJECTILE_SEEDS)):
        rows = seeds[flying] - emitters.PROJECTILE_SEEDS
        records["motion"][flying] = np.c_[extract.flights(rows)[1:]]
    return records, values


def _bursts(extract: Extract, fog: FogOfWar, styles: StyleTable) -> tuple[Array, Array]:
    table = extract.bursts
    rows = table.living_rows()
    places, floors = table["position"][rows], table["floor"][rows]
    values = emitters.values_of(extract.burst_effects, Effect, styles.describe)
    seen = emitters.in_sight(extract, fog, places, floors)
    bursts = emitters.Emitters(places, values[table["effect"][rows]], seen, rows, floors)
    records, values = _emitters(extract, bursts)
    records["motion"][:, 3], records["batch"][:, 3] = extract.ages(table, rows), 1
    return records, values


def _wakes(extract: Extract, fog: FogOfWar, rows: Rows, styles: StyleTable) -> tuple[Array, Array]:
    values = np.tile(np.array(styles.describe(_WAKE), "f4"), (len(rows), 1))
    floors = np.zeros(len(rows), np.uint8)
    wakes = emitters.Emitters(extract.drawn_at(rows), values, fog.unit_opacity(rows), rows, floors)
    records, values = _emitters(extract, wakes)
    velocity = extract.units["motion"][rows] * extract.clock.tick_rate
    records["place"][:, 2], records["motion"][:, :2] = FLUID_LEVEL, (velocity / 2).clip(-2, 2)
    records["motion"][:, 3] = WAKE.life
    return records, values


_WAKE = Effect(style=WAKE)
