"""The records of everything that is drawn as a sprite, kept up to date with the world's tables."""

import math
import operator
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from isolume.core.arrays import Array, Rows
from isolume.core.errors import Error
from isolume.core.schema import NONE, OWN
from isolume.core.table import Table
from isolume.render.cells import Cells
from isolume.render.extract import Extract
from isolume.render.fog import FogOfWar
from isolume.render.frame import PICK, PICTURE_UNIT, Frame
from isolume.render.gpu.assets import GpuAssets
from isolume.render.gpu.device import Device
from isolume.render.gpu.records import RecordTexture
from isolume.render.gpu.shaders import Program, Shaders
from isolume.render.marks import Ghost
from isolume.render.passes import sprite_layout as layout
from isolume.render.passes import sprite_lists, sprite_looks
from isolume.render.passes import sprite_records as kernels
from isolume.render.passes.sprite_crowds import update_motion
from isolume.render.passes.sprite_layout import CullParams
from isolume.render.passes.sprite_looks import GEAR_ENTRY, LookColumns
from isolume.render.passes.sprite_records import (
    SceneryColumns,
    UnitColumns,
)
from isolume.render.passes.sprite_segment import NO_GEAR, Segment
from isolume.render.view import View
from isolume.sim.combat.remains import CORPSE_SECONDS
from isolume.sim.entities.columns import GEAR_SLOTS
from isolume.sim.movement.waypoints import LONGEST_COAST

GHOST, GHOST_OPACITY = 0, 150
"""The index of the record of a building's preview, and its opacity out of 255."""
ALL_SHOWN, NO_COAST = np.zeros(0, np.float32), np.zeros(0, np.uint8)
NO_CELLS = Cells.over((0, 0, 0, 0), False)
NO_ENTRIES = np.zeros(0, np.int32)
LOOKS = *LookColumns._fields, "gear"
MAX_DRIFT = 1 / 64
"""How many pixels a unit may be from where its record says, before that is uploaded again."""


class LookBounds(NamedTuple):
    """How far looks can spread any sprite."""

    scale: float = 1
    lift: float = 0
    gear: tuple[float, float, float, float] = (0, 0, 0, 0)
    """The reach of all the gear that is worn, at zoom 1."""


class SpriteStore:
    """Culls scenery, units, bodies and projectiles, and uploads the records that have changed."""

    def __init__(self, device: Device, shaders: Shaders, assets: GpuAssets) -> None:
        self._device, self._shaders, self._assets = device, shaders, assets
        self.layouts = 0
        """Rises when the tables outgrow the texture, and every record moves."""
        self._lay_out([0] * 5, False)
        self._remembered: Table | None = None
        self._bodies_stay = np.zeros(0, np.bool_)
        self.defines: tuple[str, ...] = ()
        """What shaders need to show the looks that are in use."""
        self.is_scaled = False
        self._gear_clips, self._front = np.zeros(0, sprite_looks.GEAR_CLIP), 0.0
        self._bounds_key: object = None
        self._bounds = LookBounds()
        self.tick = 0
        self._look_key: object = None
        self._window_key: object = None
        """What records depend on besides their tables: how things look, and where the view is."""
        self._params_key: object = None
        self._clips_key: object = None
        self._scenery_content: object = None
        self._last_moved: tuple[object, int] = None, 0
        self._drawn_with: object = None
        self._checked_tiles = 0.0, 0.0, 0.0, 0.0
        self._fog_version = 0
        self._full_updates = 0
        """How many updates in a row could skip no unit. After a few, coasting is not tracked."""
        self._depends_on: object = None

    def _lay_out(self, sizes: list[int], has_looks: bool) -> None:
        capacities = [size + size // 2 + 256 for size in sizes]
        *bases, count = np.cumsum([GHOST + 1, *capacities]).tolist()
        self.to_looks = count * has_looks
        self.texture = RecordTexture(self._device, self._shaders, count + self.to_looks)
        self.records = self.texture.records
        self.looks, self._worn = self.records[count : count + self.to_looks], NO_GEAR
        if has_looks:
            self.texture.upload_span(count, 2 * count)
        self.segments = [
            Segment(self.texture, base, capacity, self.to_looks)
            for base, capacity in zip(bases, capacities, strict=True)
        ]
        self.scenery, self.units, self.remembered, self.bodies, self.projectiles = self.segments
        self.layouts += 1

    def rows(self, entries: Array) -> Rows:
        """Return the rows of units, given their entries."""
        return entries.astype(np.int64) - self.units.base

    def locate(self, index: int) -> tuple[Segment, int]:
        """Return the segment that holds a record, and the row that it has in that table."""
        segment = next(each for each in reversed(self.segments) if each.base <= index)
        return segment, index - segment.base

    def within(self, frame: Frame, entries: Array) -> Array:
        """Return the entries that may reach into the frame's clip box, or can be picked there."""
        box = frame.view.on_plane(frame.clip)
        entries = sprite_lists.overlapping(self.records, entries, self.tick, self.params, box)
        if frame.mode == PICK and not self._bodies_stay.all():
            fading = self.bodies.base + np.flatnonzero(~self._bodies_stay)
            return entries[~np.isin(entries, fading)]
        return entries

    def extent(self, view: View) -> tuple[float, float]:
        """Return how many pixels the widest art reaches to a side, and the tallest up."""
        (wide, tall), scale = self._assets.extent, view.scale * self._bounds.scale
        return wide * scale, tall * scale + self._bounds.lift * view.rise

    @property
    def gear_key(self) -> object:
        """What `with_gear` depends on besides its entries, or None if no gear is in use."""
        if not len(self._worn):
            return None
        changes = [(each.changes, each.look_changes) for each in self.segments[1:4]]
        return self.layouts, changes, self._front, len(self._gear_clips)

    def with_gear(self, entries: Array, glows: bool) -> Array:
        """Return `GEAR_ENTRY` records for entries, with their gear around them."""
        pairs = sprite_looks.with_gear(
            self.records, entries, self._worn, self._gear_clips, self._front, glows
        )
        return pairs.view(GEAR_ENTRY)[:, 0]

    def program(self, frame: Frame, *variant: str, **uniforms: Any) -> Program:
        """Return a shader that reads the records, with them bound."""
        self.texture.texture.use(PICTURE_UNIT)
        return frame.program(
            *variant, *self.defines, records=PICTURE_UNIT, to_looks=self.to_looks, **uniforms
        )

    def update(self, frame: Frame, extract: Extract, fog: FogOfWar) -> None:
        """Bring the records up to date, and mark in the kept picture the scenery that changed."""
        self.start(frame, extract, fog)
        self.finish()

    def start(self, frame: Frame, extract: Extract, fog: FogOfWar) -> None:
        """Begin to `update`. Other threads may be at work on the records until `finish`."""
        remembered, self._bodies_stay = extract.remembered, extract.bodies["stays"]
        scenery = extract.map.scenery._table
        tables = scenery, extract.units, remembered.table, extract.bodies, extract.projectiles
        effects = _effect_columns(extract.units, frame.effect_columns)
        self._make_room(frame, tables, bool(effects) or any(x.uses(*LOOKS) for x in tables))
        frame.uniforms["tick"] = self.tick = extract.clock.ticks & 0x3FFFFFFF
        self._note_looks(frame, extract, tables, bool(effects))
        self._update_params(frame, extract)
        for table, segment in zip(tables, self.segments, strict=True) if self.to_looks else ():
            own = effects if table is extract.units else []
            if table.used and segment.looks_key != (now := (own, table.stamp(*LOOKS, *own))):
                segment.looks_key = now
                segment.update_looks(table, own, self._worn, self.params, frame)
        if scenery.used:
            self._update_scenery(frame, extract, scenery)
        update = partial(self._update_units, frame, extract)
        if extract.units.used:
            self._follow_fading(fog)
            update(self.units, extract.units, 0, fog.opacity, fog.unit_version)
        if remembered.table.used:
            opacity = remembered.unseen.astype(np.float32)
            update(self.remembered, remembered.table, 0, opacity, opacity.tobytes())
        for segment, table, flags in (
            (self.bodies, extract.bodies, layout.IS_BODY),
            (self.projectiles, extract.projectiles, layout.IS_UNPICKABLE),
        ):
            if table.used:
                opacity = _opacity_in_sight(extract, table, fog) if len(table) else ALL_SHOWN
                update(segment, table, flags, opacity, opacity.tobytes())

    def finish(self) -> None:
        """Complete what `start` began."""
        for segment in self.segments:
            segment.finish()

    def _follow_fading(self, fog: FogOfWar) -> None:
        """Have the units whose opacity has changed looked at, even if they coast."""
        if self._fog_version != fog.unit_version:
            rows = fog.faded if self._fog_version == fog.faded_since else slice(None)
            self.units.slots.coast[rows] = self.units.slots.is_fogged[rows] = 0
            self._fog_version = fog.unit_version

    def _make_room(self, frame: Frame, tables: tuple[Table, ...], has_looks: bool) -> None:
        """Lay the records out again if the tables no longer fit, or are those of another team."""
        before, self._remembered = self._remembered, tables[2]
        if (
            (self.remembered.used and before is not tables[2])
            or has_looks != bool(self.to_looks)
            or any(x.used > each.capacity for x, each in zip(tables, self.segments, strict=True))
        ):
            self._lay_out([table.used for table in tables], has_looks)
            frame.stale.marked[:] = True

    def _update_params(self, frame: Frame, extract: Extract) -> None:
        art, view = (self._assets.version, self._assets.reach_version), frame.view
        shape = frame.epoch, extract.map._surface.version, art, self.layouts, self._bounds
        self._look_key = shape, frame.quality, frame.uniforms["wind"], view.turns, view.scale
        self._window_key = view.key, frame.shadow_window
        if self._clips_key != self._look_key:
            self._clips_key, self._clips = self._look_key, _clip_traits(frame, self._assets)
            self._farthest = float(abs(self._clips["reach"]).max(initial=0))
        if self._params_key != (key := (self._look_key, self._window_key, frame.uniforms["sun"])):
            self._params_key = key
            self.params = self._cull_params(frame, extract)
            # What a record depends on besides its unit. A zoom matters only if it changes these.
            self._depends_on = shape, self._clips["as_point"].tobytes(), self.params.tolerance

    def _cull_params(self, frame: Frame, extract: Extract) -> CullParams:
        view, (low, high), bounds = frame.view, frame.heights, self._bounds
        rim = self._farthest * bounds.scale + bounds.lift * view.rise
        rim += 4 * view.tile_pixels  # room for a tick's motion
        left, top, right, bottom = frame.shadow_window
        feet = left - rim, top - rim + low * view.rise, right + rim, bottom + rim + high * view.rise
        right_by, down_by = view.shadow_of_a_tile(frame.uniforms["sun"])
        blur = frame.uniforms["light_blur"] * frame.casts_shadows
        right_x, down_x, _, right_y, down_y, _, _, down_z, _ = frame.uniforms["to_picture"]
        return CullParams(
            matrix=(right_x, right_y, down_x, down_y, down_z),
            window=_floats(frame.shadow_window),
            tiles=_floats(view.tiles_under(feet, extract.map.shape)),
            heights=(low, high),
            shadow=(right_by / view.rise, down_by / view.rise, float(blur)),
            epoch=frame.epoch,
            tolerance=int(layout.POSITION_SCALE * MAX_DRIFT)
            >> max(math.ceil(math.log2(view.tile_pixels)), 0),
            clips=self._clips,
            looks=self.looks,
            gear_reach=_floats([side * view.scale for side in bounds.gear]),
        )

    def _update_scenery(self, frame: Frame, extract: Extract, table: Table) -> None:
        segment, map, content = self.scenery, extract.map, (self._look_key, table.drawn_version)
        if segment.key == (content, self._window_key):
            return
        # What comes and goes as the window moves is too far off to show in the kept picture.
        stale = NO_CELLS if self._scenery_content == content else frame.stale
        segment.key, self._scenery_content = (content, self._window_key), content
        columns, params = table.view(SceneryColumns), self.params._replace(looks=segment.looks)
        context = map.projection._front(), map._surface.relief(), params, stale
        segment.start(table.used, partial(kernels.update_scenery, columns, *context))

    def _update_units(
        self,
        frame: Frame,
        extract: Extract,
        segment: Segment,
        table: Table,
        flags: int,
        opacity: Array,
        opacity_key: object,
    ) -> None:
        now = self._look_key, self._window_key, opacity_key, table.drawn_version
        if segment.key == now and (segment.tick == self.tick or not segment.is_moving):
            return
        # Only buildings cast shadows from further off than the view's own window.
        window = self.params.window if extract.has_buildings else _floats(frame.view.window)
        params = self.params._replace(window=window, looks=segment.looks)
        columns, relief = table.view(UnitColumns), extract.map._surface.relief()
        coast, coasting, sift = NO_COAST, None, None
        if segment is self.units:
            if self._only_moved(table, ticks := self.tick - segment.tick):
                coasting = table["coast"], ticks
            coast = table["coast"] if self._full_updates < 3 else NO_COAST
            old, self._drawn_with = self._drawn_with, (self._depends_on, segment.look_changes)
            if old == self._drawn_with and not table.uses("animation_clock"):
                sift = partial(update_motion, columns, coast, opacity, relief, params, self.tick)
        context = opacity, flags, relief, params, frame.stale, self.tick
        update = partial(kernels.update_units, columns, coast, *context)
        segment.start(table.used, update, coasting, sift)
        segment.key, segment.tick = now, self.tick

    def _note_looks(
        self, frame: Frame, extract: Extract, tables: tuple[Table, ...], has_effects: bool
    ) -> None:
        """Choose the defines for the looks in use, and find how far those can spread a sprite."""
        if not self.to_looks:
            self.defines, self.is_scaled, self._bounds = (), False, LookBounds()
            return
        self.defines = "LOOKS", *["EFFECT"] * has_effects
        self.is_scaled, self._front = any(x.uses("scale") for x in tables), frame.uniforms["front"]
        if any(table.uses("gear") for table in tables):
            if not len(self._worn):
                self._worn = np.full((self.to_looks, GEAR_SLOTS), NONE, np.int32)
            if len(self._gear_clips) != len(extract.map._art._clips):
                self._gear_clips = sprite_looks.gear_clips(extract.map._art)
        stamps = [table.stamp("scale", "lift", "gear") for table in tables]
        key = self._assets.version, self._assets.reach_version, stamps
        if self._bounds_key != key:
            self._bounds_key, old = key, self._bounds
            self._bounds = _look_bounds(tables, self._gear_clips, self._assets.reach, old)
            frame.art_extent = self.extent(frame.view)

    def _only_moved(self, table: Table, ticks: int) -> bool:
        """Return whether the units that are coasting can be trusted to be as their records say.

        Movement raises the table's version once in each tick in which anything coasts. So if it
        has risen by just the number of ticks, nothing else has written to the table.
        """
        (old_key, version), checked = self._last_moved, self._checked_tiles
        self._last_moved = self._depends_on, table.drawn_version
        # They are not culled either, so not once the view has moved far.
        tiles = self.params.tiles
        strayed = 0 if tiles is checked else max(map(abs, map(operator.sub, tiles, checked)))
        trusted = (
            old_key == self._depends_on
            and table.drawn_version - version == ticks <= LONGEST_COAST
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


def _effect_columns(units: Table, names: tuple[str, ...]) -> list[str]:
    """Return the keys of the columns that feed a game's effect, or none if a world lacks any."""
    if not names:
        return []
    keys = [OWN + name for name in names]
    for spec in filter(None, map(units.specs.get, keys)):
        if spec.shape:
            raise Error(f"{spec.title!r} cannot feed an effect: it has several numbers for a unit")
    return keys if all(key in units.specs for key in keys) else []


def _look_bounds(
    tables: tuple[Table, ...], clips: Array, reach: Array, old: LookBounds
) -> LookBounds:
    """Return bounds on the tables' looks. They only grow, in steps, since each change costs."""

    def most(name: str, least: float) -> float:
        return math.ceil(
            max([least, *(abs(x[name]).max(initial=0) for x in tables if x.uses(name))])
        )

    worn = np.zeros(len(clips) + 1, np.bool_)
    for table in tables:
        if table.uses("gear"):
            worn[table["gear"]] = True
    boxes = reach[: len(clips)][np.isin(clips["siblings"][:, 0], clips["siblings"][worn[:-1], 0])]
    corners = *boxes[:, :2].min(axis=0, initial=0), *boxes[:, 2:].max(axis=0, initial=0)
    return LookBounds(most("scale", old.scale), most("lift", old.lift), _floats(corners))


def _clip_traits(frame: Frame, assets: GpuAssets) -> Array:
    """Return a `CLIP` record for each clip."""
    clips, scale = np.empty(len(assets.reach), layout.CLIP), frame.view.scale
    clips["reach"] = assets.reach * scale
    clips["duration"], clips["glows"] = assets.durations, assets.glows
    clips["as_point"] = assets.sizes * scale <= frame.quality.specks
    clips["is_still"] = (assets.frame_rates == 0) & ~(assets.swaying & bool(frame.uniforms["wind"]))
    return clips


def _floats(box: Sequence[float]) -> tuple[float, float, float, float]:
    return float(box[0]), float(box[1]), float(box[2]), float(box[3])


def _opacity_in_sight(extract: Extract, table: Table, fog: FogOfWar) -> Array:
    opacity = np.ones(table.used, np.float32)
    if table is extract.bodies:
        opacity *= (table["clip_start"] + CORPSE_SECONDS - extract.clock.time).clip(
            table["stays"], 1
        )
    if len(fog.opacity) and extract.eyes is not None:
        places = table["position"].clip(0, extract.map.size)
        opacity *= extract.visibility.sees(extract.eyes, places, table["floor"])
    return opacity
