"""The records of everything that is drawn as a sprite, kept up to date with the world's tables."""

import math
from collections.abc import Callable
from functools import partial, reduce
from operator import or_

import numpy as np

from isolume.core.arrays import Array, Rows
from isolume.core.kernels import in_threads, parts_of
from isolume.core.table import Table
from isolume.render.extract import Extract
from isolume.render.fog import FogOfWar
from isolume.render.frame import Frame
from isolume.render.gpu.assets import GpuAssets
from isolume.render.gpu.device import Device
from isolume.render.gpu.records import RecordTexture
from isolume.render.gpu.shaders import Shaders
from isolume.render.marks import Ghost
from isolume.render.passes import sprite_records as layout
from isolume.render.passes.sprite_records import (
    CullParams,
    SceneryColumns,
    Slots,
    UnitColumns,
)
from isolume.render.view import Box
from isolume.sim.combat.remains import CORPSE_SECONDS

GHOST, GHOST_OPACITY = 0, 150
"""The index of the record of a building's preview, and its opacity out of 255."""
ALL_SHOWN, NO_COAST = np.zeros(0, np.float32), np.zeros(0, np.uint8)
NO_ENTRIES = np.zeros(0, np.int32)
MAX_DRIFT = 1 / 64
"""How many pixels a unit may be from where its record says, before that is uploaded again."""
SCATTERED_COST = 8
"""How many times more a row costs when it is not next to the last, and so misses the cache."""
Update = Callable[[Slots, Array, Array], tuple[int, int, bool]]


class Segment:
    """The records of one table, which start at index `base`."""

    def __init__(self, texture: RecordTexture, base: int, capacity: int) -> None:
        self._texture, self.base, self.capacity = texture, base, capacity
        self.slots = Slots(
            texture.records[base : base + capacity],
            np.zeros(capacity, np.uint8),
            np.full(capacity, -1, np.int32),
            np.zeros(capacity, np.uint8),
        )
        self._rows, self._changed = (
            np.arange(capacity, dtype=np.uint32),
            np.empty(capacity, np.int32),
        )
        self._flags, self._due = np.zeros(capacity // 8 + 1, np.uint64), np.empty_like(self._rows)
        self.used = 0
        self.is_moving = False
        """Whether any record in view has a velocity, and so must be checked in each tick."""
        self.grouping = self.changes = 0
        """These rise when the `state` of any row changes, and when any record does."""
        self.key: object = None
        self._entries: dict[int, Array] = {}

    def update(self, used: int, update: Update, coasting: tuple[Array, int] | None = None) -> None:
        """Run a kernel over the rows, in threads, and upload the records that it changes.

        With `coasting`, which is the column `coast` and the tick, it skips the units that coast.
        """
        slots, changed, rows, self.used = self.slots, self._changed, self._rows[:used], used
        if coasting:
            coast, tick = coasting
            rows = self._due[: layout.find_due(coast, slots, tick, self._flags, self._due)]
        parts = parts_of(len(rows), each=SCATTERED_COST if coasting else 1)
        results = in_threads(lambda part: update(slots, rows[part], changed[part]), parts)
        counts, states, moving = zip(*results, strict=True)
        self.is_moving = any(moving) or len(rows) < used
        if any(counts):
            found = [changed[part][:count] for part, count in zip(parts, counts, strict=True)]
            self._texture.upload(found, self.base)
            self.changes += 1
        if regrouped := reduce(or_, states):
            self.grouping += 1
            self._entries = {k: v for k, v in self._entries.items() if not regrouped >> k & 1}

    def entries(self, state: int) -> Array:
        """Return the indices of the records that are drawn in one way."""
        if state not in self._entries:
            rows = np.flatnonzero(self.slots.state[: self.used] == state)
            self._entries[state] = rows.astype(np.int32) + self.base
        return self._entries[state]


class SpriteStore:
    """Culls scenery, units, bodies and projectiles, and uploads the records that have changed."""

    def __init__(self, device: Device, shaders: Shaders, assets: GpuAssets) -> None:
        self._device, self._shaders, self._assets = device, shaders, assets
        self.layouts = 0
        """Rises when the tables outgrow the texture, and every record moves."""
        self._lay_out([0, 0, 0, 0])
        self.tick = 0
        self._params_key: object = None
        self._last_moved: tuple[object, int, int] = None, 0, 0
        self._checked_tiles = 0.0, 0.0, 0.0, 0.0
        self._full_updates = 0
        """How many updates in a row could skip no unit. After a few, coasting is not tracked."""
        self._looks: object = None

    def _lay_out(self, sizes: list[int]) -> None:
        capacities = [size + size // 2 + 256 for size in sizes]
        bases = np.cumsum([GHOST + 1, *capacities]).tolist()
        self.texture = RecordTexture(self._device, self._shaders, bases[-1])
        self.records = self.texture.records
        self.segments = [
            Segment(self.texture, *each) for each in zip(bases, capacities, strict=False)
        ]
        self.scenery, self.units, self.bodies, self.projectiles = self.segments
        self.layouts += 1

    def rows(self, entries: Array) -> Rows:
        """Return the rows of units, given their entries."""
        return entries.astype(np.int64) - self.units.base

    def row_of(self, index: int) -> int:
        """Return the row that a record has in its own table."""
        return index - max(each.base for each in self.segments if each.base <= index)

    def update(self, frame: Frame, extract: Extract, fog: FogOfWar) -> None:
        """Bring the records up to date, and mark in the kept picture the scenery that changed."""
        map, scenery = extract.map, extract.map.scenery._table
        tables = scenery, extract.units, extract.bodies, extract.projectiles
        if any(
            table.used > each.capacity for table, each in zip(tables, self.segments, strict=True)
        ):
            self._lay_out([table.used for table in tables])
            frame.stale.marked[:] = True
        frame.uniforms["tick"] = self.tick = extract.clock.ticks & 0x3FFFFFFF
        view, relief = frame.view, map._surface.relief()
        shape = frame.epoch, map._surface.version, self._assets.version, self.layouts
        key = shape, view.key, frame.shadow_window, frame.quality, frame.uniforms["wind"]
        if self._params_key != (key, frame.uniforms["sun"]):
            self._params_key = key, frame.uniforms["sun"]
            self.params = _cull_params(frame, extract, self._assets)
            # What a record depends on besides its unit. A zoom matters only if it changes these.
            self._looks = shape, self.params.clips["as_point"].tobytes(), self.params.tolerance
        # Only buildings cast shadows from further off than the view's own window.
        params = (
            self.params._replace(window=_floats(view.window))
            if not extract.has_buildings
            else self.params
        )
        if scenery.used and self.scenery.key != (key, scenery.drawn_version):
            self.scenery.key, front = (key, scenery.drawn_version), map.projection._front()
            columns = scenery.view(SceneryColumns)
            update = partial(
                layout.update_scenery, columns, front, relief, self.params, frame.stale
            )
            self.scenery.update(scenery.used, update)

        def update_units(segment: Segment, table: Table, opacity: Array, seen: object) -> None:
            is_units, now = segment is self.units, (key, seen, table.drawn_version)
            if segment.key not in ((now, None), (now, self.tick)):
                only_moved = is_units and self._only_moved(table, (self._looks, seen))
                update = partial(
                    layout.update_units,
                    table.view(UnitColumns),
                    table["coast"] if is_units and self._full_updates < 3 else NO_COAST,
                    opacity,
                    0 if is_units else layout.IS_UNPICKABLE,
                    relief,
                    params,
                    frame.stale,
                    self.tick,
                )
                segment.update(
                    table.used, update, (table["coast"], self.tick) if only_moved else None
                )
                segment.key = now, self.tick if segment.is_moving else None

        if extract.units.used:
            update_units(self.units, extract.units, fog.opacity, fog.unit_version)
        for segment, table in (
            (self.bodies, extract.bodies),
            (self.projectiles, extract.projectiles),
        ):
            if table.used:
                opacity = _unpickable_opacity(extract, table, fog) if len(table) else ALL_SHOWN
                update_units(segment, table, opacity, opacity.tobytes())

    def _only_moved(self, table: Table, looks: object) -> bool:
        """Return whether the units that are coasting can be trusted to be as their records say.

        Movement raises the table's version once in each tick in which anything coasts. So if it
        has risen by just the number of ticks, nothing else has written to the table.
        """
        (old_looks, version, tick), checked = self._last_moved, self._checked_tiles
        self._last_moved = looks, table.drawn_version, self.tick
        # They are not culled either, so not once the view has moved far.
        tiles = self.params.tiles
        strayed = max(abs(now - then) for now, then in zip(tiles, checked, strict=True))
        trusted = (
            looks == old_looks
            and table.drawn_version - version == self.tick - tick
            and strayed <= (tiles[2] - tiles[0]) / 8
        )
        self._full_updates = 0 if trusted else self._full_updates + 1
        self._checked_tiles = checked if trusted else tiles
        return trusted

    def put_ghost(self, extract: Extract, ghost: Ghost) -> None:
        """Write the record of a building's preview."""
        map, footprint = extract.map, (ghost.footprint * layout.BOX_SCALE).astype(int)
        z = float(map.floors[ghost.floor].height_at(ghost.at))
        heading = round((map.projection._front() + ghost.turns * np.pi / 2) * layout.HEADING_SCALE)
        record = (
            *(round(each * layout.POSITION_SCALE) for each in (*ghost.at, z)),
            0,
            footprint[0] << 8 | GHOST_OPACITY,
            footprint[1] << 8 | ghost.floor,
            32000 << 10 | heading & 1023,
            self._assets.clip(ghost.sprite) | layout.IS_SCENERY | layout.IS_UNPICKABLE,
        )
        if (self.records[GHOST] != record).any():
            self.records[GHOST] = record
            self.texture.upload_span(GHOST, GHOST + 1)


def _cull_params(frame: Frame, extract: Extract, assets: GpuAssets) -> CullParams:
    window = frame.shadow_window
    view, (low, high) = frame.view, extract.map._surface.height_range()
    clips = np.empty(len(assets.reach), layout.CLIP)
    clips["reach"] = reach = assets.reach * view.scale
    clips["duration"], clips["glows"] = assets.durations, assets.glows
    clips["as_point"] = (reach[:, 2:] - reach[:, :2]).max(axis=1) <= frame.quality.specks
    clips["is_still"] = (assets.frame_rates == 0) & ~(assets.swaying & bool(frame.uniforms["wind"]))
    rim = abs(reach).max(initial=0) + 4 * view.tile_pixels  # with room for a tick's motion
    left, top, right, bottom = window
    feet = left - rim, top - rim + low * view.rise, right + rim, bottom + rim + high * view.rise
    right_by, down_by = view.shadow_of_a_tile(frame.uniforms["sun"])
    blur = frame.uniforms["light_blur"] * frame.casts_shadows
    return CullParams(
        matrix=(*view.matrix[:2, 0].tolist(), *view.matrix[:, 1].tolist()),
        window=_floats(window),
        tiles=_floats(view.tiles_under(feet, extract.map.shape)),
        heights=(low, high),
        shadow=(right_by / view.rise, down_by / view.rise, float(blur)),
        epoch=frame.epoch,
        tolerance=int(layout.POSITION_SCALE * MAX_DRIFT)
        >> max(math.ceil(math.log2(view.tile_pixels)), 0),
        clips=clips,
    )


def _floats(box: Box) -> tuple[float, float, float, float]:
    return float(box[0]), float(box[1]), float(box[2]), float(box[3])


def _unpickable_opacity(extract: Extract, table: Table, fog: FogOfWar) -> Array:
    opacity = np.ones(table.used, np.float32)
    if table is extract.bodies:
        opacity *= (table["clip_start"] + CORPSE_SECONDS - extract.clock.time).clip(0, 1)
    if len(fog.opacity) and extract.eyes is not None:
        places = table["position"].clip(0, extract.map.size)
        opacity *= extract.visibility.sees(extract.eyes, places)
    return opacity
