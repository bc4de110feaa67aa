"""The records of everything that is drawn as a sprite, kept up to date with the world's tables."""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import or_
from typing import Any, NamedTuple

import numpy as np

from isolume.core.arrays import Array, Rows
from isolume.core.errors import Error
from isolume.core.kernels import in_threads, parts_of
from isolume.core.schema import NONE, OWN
from isolume.core.table import Table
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
from isolume.render.passes.sprite_layout import CullParams
from isolume.render.passes.sprite_looks import GEAR_ENTRY, MAX_EFFECT, LookColumns
from isolume.render.passes.sprite_records import (
    SceneryColumns,
    Slots,
    UnitColumns,
)
from isolume.render.view import View
from isolume.sim.combat.remains import CORPSE_SECONDS
from isolume.sim.entities.columns import GEAR_SLOTS

GHOST, GHOST_OPACITY = 0, 150
"""The index of the record of a building's preview, and its opacity out of 255."""
ALL_SHOWN, NO_COAST = np.zeros(0, np.float32), np.zeros(0, np.uint8)
NO_ENTRIES = np.zeros(0, np.int32)
NO_GEAR = np.zeros((0, GEAR_SLOTS), np.int32)
LOOKS = *LookColumns._fields, "gear"
MAX_DRIFT = 1 / 64
"""How many pixels a unit may be from where its record says, before that is uploaded again."""
SCATTERED_COST = 8
"""How many times more a row costs when it is not next to the last, and so misses the cache."""
Update = Callable[[Slots, Array, Array], tuple[int, int, bool]]


class LookBounds(NamedTuple):
    """How far looks can spread any sprite."""

    scale: float = 1
    lift: float = 0
    gear: tuple[float, float, float, float] = (0, 0, 0, 0)
    """The reach of all the gear that is worn, at zoom 1."""


class Segment:
    """The records of one table, which start at index `base`, and their looks."""

    def __init__(self, texture: RecordTexture, base: int, capacity: int, to_looks: int) -> None:
        """A look is `to_looks` after its record in the texture. With 0 there are no looks."""
        self._texture, self.base, self.capacity = texture, base, capacity
        self._first_look = base + to_looks
        self.looks = texture.records[self._first_look :][: capacity * bool(to_looks)]
        self.looks_key: object = None
        self.look_changes = 0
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
            rows = self._due[: kernels.find_due(coast, slots, tick, self._flags, self._due)]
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

    def update_looks(
        self, table: Table, effects: list[str], worn: Array, params: CullParams, frame: Frame
    ) -> None:
        """Pack a table's looks, with its columns `effects`, and upload those that have changed."""
        changed, values = self._changed[: table.used], np.array([table[x] for x in effects], "f8")
        count = sprite_looks.pack_looks(
            table.view(LookColumns),
            np.nan_to_num(values.reshape(-1, table.used), copy=False).clip(-MAX_EFFECT, MAX_EFFECT),
            table["gear"] if table.uses("gear") else NO_GEAR,
            worn[self.base :],
            self.slots.records,
            params._replace(looks=self.looks),
            frame.stale,
            changed,
        )
        if count:
            self._texture.upload([changed[:count]], self._first_look)
            self.look_changes += 1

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
        self._params_key: object = None
        self._last_moved: tuple[object, int, int] = None, 0, 0
        self._checked_tiles = 0.0, 0.0, 0.0, 0.0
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
        map, scenery = extract.map, extract.map.scenery._table
        remembered, self._bodies_stay = extract.remembered, extract.bodies["stays"]
        tables = scenery, extract.units, remembered.table, extract.bodies, extract.projectiles
        effects = _effect_columns(extract.units, frame.effect_columns)
        has_looks = bool(effects) or any(table.uses(*LOOKS) for table in tables)
        is_of_another_team = self.remembered.used and self._remembered is not remembered.table
        self._remembered = remembered.table
        if (
            is_of_another_team
            or has_looks != bool(self.to_looks)
            or any(
                table.used > each.capacity
                for table, each in zip(tables, self.segments, strict=True)
            )
        ):
            self._lay_out([table.used for table in tables], has_looks)
            frame.stale.marked[:] = True
        frame.uniforms["tick"] = self.tick = extract.clock.ticks & 0x3FFFFFFF
        view, relief = frame.view, map._surface.relief()
        self._note_looks(frame, extract, tables, bool(effects))
        art = self._assets.version, self._assets.reach_version
        shape = frame.epoch, map._surface.version, art, self.layouts, self._bounds
        key = shape, view.key, frame.shadow_window, frame.quality, frame.uniforms["wind"]
        if self._params_key != (key, frame.uniforms["sun"]):
            self._params_key = key, frame.uniforms["sun"]
            self.params = _cull_params(frame, extract, self._assets, self.looks, self._bounds)
            # What a record depends on besides its unit. A zoom matters only if it changes these.
            self._depends_on = shape, self.params.clips["as_point"].tobytes(), self.params.tolerance
        for table, segment in zip(tables, self.segments, strict=True) if has_looks else ():
            own = effects if table is extract.units else []
            if table.used and segment.looks_key != (now := (own, table.stamp(*LOOKS, *own))):
                segment.looks_key = now
                segment.update_looks(table, own, self._worn, self.params, frame)
        # Only buildings cast shadows from further off than the view's own window.
        params = (
            self.params._replace(window=_floats(view.window))
            if not extract.has_buildings
            else self.params
        )
        if scenery.used and self.scenery.key != (key, scenery.drawn_version):
            self.scenery.key, front = (key, scenery.drawn_version), map.projection._front()
            columns = scenery.view(SceneryColumns)
            own_params = self.params._replace(looks=self.scenery.looks)
            update = partial(
                kernels.update_scenery, columns, front, relief, own_params, frame.stale
            )
            self.scenery.update(scenery.used, update)

        def update_units(segment: Segment, table: Table, opacity: Array, seen: object) -> None:
            is_units, now = segment is self.units, (key, seen, table.drawn_version)
            if segment.key not in ((now, None), (now, self.tick)):
                only_moved = is_units and self._only_moved(table, (self._depends_on, seen))
                update = partial(
                    kernels.update_units,
                    table.view(UnitColumns),
                    table["coast"] if is_units and self._full_updates < 3 else NO_COAST,
                    opacity,
                    0
                    if table.noun == "unit"
                    else layout.IS_BODY
                    if table is extract.bodies
                    else layout.IS_UNPICKABLE,
                    relief,
                    params._replace(looks=segment.looks) if has_looks else params,
                    frame.stale,
                    self.tick,
                )
                segment.update(
                    table.used, update, (table["coast"], self.tick) if only_moved else None
                )
                segment.key = now, self.tick if segment.is_moving else None

        if extract.units.used:
            update_units(self.units, extract.units, fog.opacity, fog.unit_version)
        if remembered.table.used:
            opacity = remembered.unseen.astype(np.float32)
            update_units(self.remembered, remembered.table, opacity, opacity.tobytes())
        for segment, table in (
            (self.bodies, extract.bodies),
            (self.projectiles, extract.projectiles),
        ):
            if table.used:
                opacity = _opacity_in_sight(extract, table, fog) if len(table) else ALL_SHOWN
                update_units(segment, table, opacity, opacity.tobytes())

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

    def _only_moved(self, table: Table, key: object) -> bool:
        """Return whether the units that are coasting can be trusted to be as their records say.

        Movement raises the table's version once in each tick in which anything coasts. So if it
        has risen by just the number of ticks, nothing else has written to the table.
        """
        (old_key, version, tick), checked = self._last_moved, self._checked_tiles
        self._last_moved = key, table.drawn_version, self.tick
        # They are not culled either, so not once the view has moved far.
        tiles = self.params.tiles
        strayed = max(abs(now - then) for now, then in zip(tiles, checked, strict=True))
        trusted = (
            key == old_key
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


def _effect_columns(units: Table, names: tuple[str, ...]) -> list[str]:
    """Return the keys of the columns that feed a game's effect, or none if a world lacks any."""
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


def _cull_params(
    frame: Frame, extract: Extract, assets: GpuAssets, looks: Array, bounds: LookBounds
) -> CullParams:
    window = frame.shadow_window
    view, (low, high) = frame.view, extract.map._surface.height_range()
    clips = np.empty(len(assets.reach), layout.CLIP)
    clips["reach"] = reach = assets.reach * view.scale
    clips["duration"], clips["glows"] = assets.durations, assets.glows
    clips["as_point"] = assets.sizes * view.scale <= frame.quality.specks
    clips["is_still"] = (assets.frame_rates == 0) & ~(assets.swaying & bool(frame.uniforms["wind"]))
    rim = abs(reach).max(initial=0) * bounds.scale + bounds.lift * view.rise
    rim += 4 * view.tile_pixels  # room for a tick's motion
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
        looks=looks,
        gear_reach=_floats([side * view.scale for side in bounds.gear]),
    )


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
