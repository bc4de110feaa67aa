"""Draws scenery and units, from lists of the indices of their records.

Scenery's opaque texels go first and write depth. Its soft texels and all units are then blended
from back to front in one draw, tested against that depth. Scenery that stands still is in the kept
picture. So are its soft texels, for as long as nothing moves behind them.
"""

import copy
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from isolume.core.arrays import Array, Rows
from isolume.maps.map import Map
from isolume.maps.terrain import FLUID_LEVEL
from isolume.render.cells import Cells
from isolume.render.extract import Extract
from isolume.render.fog import FogOfWar
from isolume.render.frame import PICK, VARIED_LIGHT, Frame
from isolume.render.gpu.assets import GpuAssets
from isolume.render.gpu.device import Device, Instances
from isolume.render.gpu.shaders import Shaders
from isolume.render.heights import heights_around
from isolume.render.marks import Ghost
from isolume.render.passes import sprite_lists as lists
from isolume.render.passes.sprite_records import (
    ANIMATED,
    BOX_SCALE,
    FLAGS,
    LIFT,
    MOVING,
    OUTLINE,
    POINT,
    SHADOW_HEIGHTS,
    SHAPE_X,
    SHAPE_Y,
    STILL,
)
from isolume.render.passes.sprite_store import GHOST, NO_ENTRIES, Segment, SpriteStore
from isolume.render.view import View

if TYPE_CHECKING:
    from isolume.render.passes.models import ModelPass

ModelPassMaker = Callable[[GpuAssets, SpriteStore], "ModelPass"]
MAX_TRACKED = 1000
"""With more moving sprites than this in view, they are taken to be everywhere."""
NO_FLUID = np.zeros((0, 0), np.uint8)


class SpriteList:
    """The entries that one draw call takes."""

    def __init__(self, device: Device, points: bool = False) -> None:
        self.instances, self.entries = Instances(device, points=points), NO_ENTRIES
        self.version, self.is_points = 0, points
        self._uploaded: object = None

    def set(self, entries: Array) -> None:
        """Take other entries. They are uploaded at the next draw, if they differ."""
        old, self.entries = self.entries, entries
        if entries is not old and not (len(old) == len(entries) and (old == entries).all()):
            self.version += 1

    def upload(self, store: SpriteStore, glows: bool) -> bool:
        """Upload the entries if need be, and return whether their gear is among them."""
        gear = None if self.is_points else store.gear_key
        if self._uploaded != (key := (self.version, gear)):
            self._uploaded, entries = key, self.entries
            self.instances.upload(
                store.with_gear(entries, glows) if gear else entries.view(lists.ENTRY)
            )
        return bool(gear)


class SpritePass:
    """Sorts and draws scenery, units, bodies and projectiles."""

    def __init__(
        self, device: Device, shaders: Shaders, assets: GpuAssets, model_pass: ModelPassMaker
    ) -> None:
        """`model_pass` is called once there is a model to draw."""
        self._device, self._assets, self._make_model_pass = device, assets, model_pass
        self._models: ModelPass | None = None
        self.store = SpriteStore(device, shaders, assets)
        self._still, self._still_soft, self._animated, self._blended = (
            SpriteList(device) for _ in range(4)
        )
        self._still_points, self._points = (SpriteList(device, points=True) for _ in range(2))
        self.scenery_casters, self.unit_casters, self._silhouettes = (
            SpriteList(device) for _ in range(3)
        )
        self._outlined = SpriteList(device)
        self._every_row = device.quad(points=True)
        self._rows_as_points: Segment | None = None
        """The units, if so many of them are points that they are all drawn with no list."""
        self._whole_on_gpu: Segment | None = None
        self._for_picking: list[SpriteList] = []
        self._all_animated = self._moving = self._glows = self._exposed = NO_ENTRIES
        """Animated scenery; other quads that move; the glows of still scenery; and its pieces
        whose soft texels are blended in each frame."""
        self._blending = "UNITS"
        self._keys: dict[str, object] = {}
        self.crowd_fade = 1.0
        """The strength of units' shadows. It falls from 1 to 0 as `most_units` come into view."""
        self.scenery_key: object = None
        self.defines: tuple[str, ...] = ()

    def _is_new(self, name: str, key: object) -> bool:
        old, self._keys[name] = self._keys.get(name), key
        return old != key

    def update(self, frame: Frame, extract: Extract, fog: FogOfWar, ghost: Ghost | None) -> None:
        """Bring the records up to date, and upload each list of them that has changed."""
        store, uniforms = self.store, frame.uniforms
        store.update(frame, extract, fog)
        if ghost:
            store.put_ghost(extract, ghost)
        if self._models or self._assets.models:
            self._models = self._models or self._make_model_pass(self._assets, store)
            while self._models.measure(ghost is not None):
                store.update(frame, extract, fog)
            self._models.update(frame)
        if self._is_new(
            "defines",
            (
                frame.view.scale,
                self._assets.version,
                uniforms["wind"],
                uniforms["flat_view"],
                store.is_scaled,
            ),
        ):
            self.defines = self._defines(frame)
        grouping = store.layouts, [each.grouping for each in store.segments]
        scenery, *units = ((each.changes, each.look_changes) for each in store.segments[:3])
        built = units * extract.has_buildings
        art = self._assets.version, self._models and self._models.scenery_changes
        if self._is_new("grouping", (grouping, scenery, built, art)):
            self._regroup()
        if frame.mode != PICK:
            self._prepare_extras(frame, extract)

    def sort(
        self, frame: Frame, extract: Extract, ghost: Ghost | None, tested: Array | None
    ) -> None:
        """Put what is blended in order, and decide which scenery needs to write its depth.

        `tested` are the boxes of the plane in which later passes test depth. None is everywhere.
        """
        store = self.store
        changes = [(each.changes, each.look_changes) for each in store.segments]
        tick = store.tick * any(each.is_moving for each in store.segments)
        others = ghost and ghost[1:3], extract.map.fluid.store.version, self._silhouettes.version
        key = self._keys["grouping"], changes, tick, frame.view.key, others
        if self._is_new("order", (key, tested is None or tested.tobytes())):
            self._sort(frame, extract, ghost is not None, self._split_animated(frame, tested))

    def _split_animated(self, frame: Frame, tested: Array | None) -> Array:
        """Choose the animated scenery that writes depth, and return the entries to blend for all.

        The rest is drawn once and not twice, as sorting is enough for what is small.
        """
        store, entries = self.store, self._all_animated
        if len(entries):
            entries = lists.overlapping(
                store.records, entries, 0, store.params, frame.view.kept_box
            )
        has_points = self._rows_as_points or len(self._points.entries)
        if (
            tested is None
            or has_points
            or not len(entries)
            or len(self._silhouettes.entries) > MAX_TRACKED
        ):
            self._animated.set(entries)
            return entries
        (cells := Cells.over(frame.view.kept_box, False)).mark(tested)
        lists.mark_sprites(
            cells, store.records, self._silhouettes.entries, store.tick, store.params
        )
        is_large = (store.records[entries, SHAPE_X : SHAPE_Y + 1] >> 8 > BOX_SCALE).any(axis=1)
        solid = is_large | lists.in_marked_cells(cells, store.records, entries, store.params)
        self._animated.set(entries[solid])
        return np.where(solid, entries, entries | lists.WHOLE)

    def _regroup(self) -> None:
        store = self.store
        scenery, units, *others = store.segments
        still, animated = (
            _joined(units.entries(state), store.remembered.entries(state))
            for state in (STILL, ANIMATED)
        )
        self._still.set(_joined(scenery.entries(STILL), still))
        self._all_animated = _joined(scenery.entries(ANIMATED), animated)
        self.scenery_casters.set(_joined(self._still.entries, self._all_animated))
        self._still_points.set(scenery.entries(POINT))
        self._moving = _joined(*(each.entries(MOVING) for each in (units, *others)))
        built = _joined(still, animated)
        words = store.records[_joined(built, built + store.to_looks)].tobytes()
        changes = (
            scenery.changes,
            scenery.look_changes,
            self._models and self._models.scenery_changes,
        )
        self.scenery_key = store.layouts, self._assets.version, changes, words
        quads = sum(len(units.entries(state)) for state in (MOVING, STILL, ANIMATED))
        dense = 4 * (np.count_nonzero(units.slots.state) - quads) > 3 * units.used
        self._rows_as_points = units if dense else None
        if dense and self._whole_on_gpu is not units:  # rows that were never in view are drawn too
            store.texture.upload_span(units.base, units.base + units.capacity)
            self._whole_on_gpu = units
        self._points.set(_joined(*(each.entries(POINT) for each in [units] * (not dense) + others)))

    def _sort(self, frame: Frame, extract: Extract, has_ghost: bool, animated: Array) -> None:
        store, still = self.store, self._still.entries
        context = store.tick, store.params
        others = _joined(self._moving, np.full(int(has_ghost), GHOST, np.int32))
        live = _joined(animated & lists.WHOLE - 1, others)
        exposed = np.ones(len(still), np.bool_)
        if len(still) and len(live) <= MAX_TRACKED:
            fluid = extract.map.fluid.store
            exposed = lists.with_something_behind(
                store.records, still, live, *context, fluid.live if fluid.version else NO_FLUID
            )
        if self._is_new(
            "soft", (exposed.tobytes(), self._still.version, self.scenery_key, frame.view.key)
        ):
            flipped = np.setxor1d(self._exposed, still[exposed], assume_unique=True)
            lists.mark_sprites(
                frame.stale, store.records, np.intersect1d(flipped, still, True), *context
            )
            self._exposed = still[exposed]
            self._still_soft.set(self._sorted(still[~exposed]))
            self._glows = self._glows_of(still)
        self._blended.set(
            self._sorted(
                _joined(self._exposed, animated, others, self._glows, self._glows_of(live))
            )
        )
        self._blending = "BLENDED" if len(still) or len(live) > len(self._moving) else "UNITS"

    def _glows_of(self, entries: Array) -> Array:
        """Return an entry for the glow of each of these sprites that has one."""
        if not self._assets.glows.any():
            return NO_ENTRIES
        return ~entries.compress(self._assets.glows[self.store.records[entries, FLAGS] & 0xFFFF])

    def _sorted(self, entries: Array) -> Array:
        store = self.store
        if not len(entries):
            return NO_ENTRIES
        return lists.back_to_front(store.records, entries, store.tick, store.params)

    def _prepare_extras(self, frame: Frame, extract: Extract) -> None:
        """Upload the lists of the units that cast shadows, and of those that have silhouettes."""
        units = self.store.units
        quads = units.entries(MOVING)
        self.crowd_fade = min(max(4 - 4 * len(quads) / max(frame.quality.most_units, 1), 0), 1)
        frame.uniforms["crowd_fade"] = float(self.crowd_fade)
        self.unit_casters.set(
            quads
            if frame.casts_shadows and self.crowd_fade and frame.uniforms["sun"][3]
            else NO_ENTRIES
        )
        self._list_outlines()
        team = extract.eyes if extract.hero is None else int(extract.units["team"][extract.hero])
        allies = int(extract.teams._allies()[team]) if team is not None and self.crowd_fade else 0
        if self._is_new(
            "silhouettes", (units, units.changes * bool(allies), units.grouping, allies)
        ):
            teams = self.store.records[quads[: len(quads) * bool(allies)], SHAPE_Y] >> 4 & 15
            self._silhouettes.set(quads[: len(teams)][allies >> teams & 1 > 0])

    def _list_outlines(self) -> None:
        store = self.store
        key = store.layouts, [(each.grouping, each.look_changes) for each in store.segments]
        if self._is_new("outlines", key):
            shown = self.scenery_casters.entries, self._moving
            entries = _joined(*shown) if store.to_looks else NO_ENTRIES
            self._outlined.set(entries[store.looks[entries, OUTLINE] != 0])

    def shadowed_cells(self, view: View, map: Map) -> Cells:
        """Return the cells of the kept box on which the shadows of units may fall."""
        store, entries = self.store, self.unit_casters.entries
        cells = Cells.over(view.kept_box, everywhere := len(entries) > MAX_TRACKED)
        if not everywhere:
            places = lists.places_of(store.records, entries, store.tick)
            reach = store.params.clips["reach"][store.records[entries, FLAGS] & 0xFFFF]
            sizes = store.extent(view)[1] if store.to_looks else abs(reach).max(axis=1)
            radii = np.full(len(reach), 2.5) * sizes / view.rise  # at the lowest sun
            limits = places[:, 2:] + SHADOW_HEIGHTS
            heights = (np.add(heights_around(map, places[:, :2], radii), (0, 1))).clip(
                limits[:, :1], limits[:, 1:]
            )
            lists.mark_shadows(cells, store.records, entries, store.tick, store.params, heights)
        return cells

    def mark_standing(self, cells: Cells, height: float) -> None:
        """Mark the still scenery that stands in marked cells, up to so many pixels high."""
        if len(entries := self._still.entries):
            lists.mark_standing(cells, self.store.records, entries, self.store.params, height)

    def under(self, frame: Frame, extract: Extract) -> "SpritePass":
        """Return a pass that draws just what can be picked in the frame's clip box."""
        store, part, (x, y) = self.store, copy.copy(self), frame.view.corner
        box = frame.clip[0] + x, frame.clip[1] + y, frame.clip[2] + x, frame.clip[3] + y
        names = "_still", "_still_soft", "_animated", "_blended", "_still_points", "_points"
        if not self._for_picking:
            self._for_picking = [SpriteList(self._device, "points" in name) for name in names]
        for name, few in zip(names, self._for_picking, strict=True):
            entries = getattr(self, name).entries
            if name == "_points" and self._rows_as_points:
                entries = _joined(self._rows_as_points.entries(POINT), entries)
            entries = lists.overlapping(store.records, entries, store.tick, store.params, box)
            fading = store.bodies.base + np.flatnonzero(~extract.bodies["stays"])
            few.set(entries[~np.isin(entries, fading)] if len(fading) else entries)
            setattr(part, name, few)
        part._rows_as_points = None
        if self._models:
            part._models = self._models.among(_joined(*(x.entries for x in self._for_picking)))
        return part

    def unit_rows(self) -> Rows:
        """Return the rows of the units that are in or near the view, and are not hidden."""
        slots = self.store.units.slots
        rows = np.flatnonzero(slots.state)
        rows = rows.compress(slots.records[rows, SHAPE_X] & 255 >= 128)
        looks = self.store.units.looks
        return rows.compress(looks[rows, LIFT] & 255 < 255) if len(looks) else rows

    def swimmers(self, extract: Extract) -> Rows:
        """Return the rows of the units in view that are in a fluid, or none in a large crowd."""
        store = self.store
        if not (extract.map.fluid.store.version and self.crowd_fade):
            return np.zeros(0, np.int64)
        quads = store.units.entries(MOVING)
        return store.rows(
            quads[lists.places_of(store.records, quads, store.tick)[:, 2] < FLUID_LEVEL - 1e-3]
        )

    def _defines(self, frame: Frame) -> tuple[str, ...]:
        """Return the defines for the cheapest sampling that suits all the art, and for normals."""
        assets, has_effects = self._assets, not frame.uniforms["flat_view"]
        sampling = "SMOOTH" if assets.all_smooth and has_effects else "FILTERED"
        if assets.aligned(frame.view.scale) and not (
            frame.uniforms["wind"] or self.store.is_scaled
        ):
            sampling = "ALIGNED"
        has_normals = (assets.has_normals or bool(assets.models)) and has_effects
        return sampling, *self._team_defines, *["NORMALS"] * has_normals

    @property
    def _crowd_defines(self) -> list[str]:
        """The defines for units. In a crowd, models go without their normal maps."""
        keeps_normals = self.crowd_fade or self._assets.has_normals
        return [each for each in self.defines if each != "NORMALS" or keeps_normals]

    @property
    def _team_defines(self) -> list[str]:
        return [] if self._assets.has_team_color else ["NO_TEAM_COLOR"]

    def draw_list(self, frame: Frame, sprites: SpriteList, *variant: str, **uniforms: Any) -> None:
        """Draw a list with a shader that reads the records."""
        if len(sprites.entries):
            has_gear = sprites.upload(self.store, sprites in (self._blended, self._still_soft))
            sprites.instances.draw(
                self.store.program(frame, *variant, *["GEAR"] * has_gear, **uniforms)
            )

    def draw_shadows(self, frame: Frame, of_units: bool, **uniforms: Any) -> None:
        """Draw the shadows of the units, or else of the scenery, into a map of the light."""
        casters, defines = (
            (self.unit_casters, ["UNITS"]) if of_units else (self.scenery_casters, [])
        )
        self.draw_list(frame, casters, "sprite_shadow.glsl", *defines, **uniforms)
        if self._models:
            self._models.draw_shadows(
                frame, "units" if of_units else "scenery", *defines, **uniforms
            )

    def draw_still_solids(self, frame: Frame) -> None:
        """Draw the opaque texels of the scenery that stands still, and write their depth."""
        frame.state(blend=False, write_depth=True)
        self.draw_list(frame, self._still, "sprite.glsl", "SOLID", *_kept(frame), *self.defines)
        if self._models:
            self._models.draw_still(frame, *_kept(frame))

    def draw_still_rest(self, frame: Frame) -> None:
        """Draw the scenery that is points, and the soft texels that nothing moves behind."""
        frame.state(blend=False, write_depth=True)
        self.draw_list(frame, self._still_points, "speck.glsl", *self._team_defines)
        frame.state(blend=True, write_depth=False)
        self.draw_list(
            frame, self._still_soft, "sprite.glsl", "BLENDED", *_kept(frame), *self.defines
        )

    def draw_animated_solids(self, frame: Frame) -> None:
        """Draw the opaque texels of the scenery that is animated or sways."""
        if len(self._animated.entries):
            frame.state(blend=False, write_depth=True)
            self.draw_list(frame, self._animated, "sprite.glsl", "SOLID", *self.defines)
        if self._models:
            self._models.draw_animated(frame)

    def draw(self, frame: Frame) -> None:
        """Draw points, the silhouettes of hidden allies, all blended sprites, and outlines."""
        if (units := self._rows_as_points) or len(self._points.entries):
            frame.state(blend=False, write_depth=True)
            self.draw_list(frame, self._points, "speck.glsl", *self._team_defines)
        if units:
            program = self.store.program(frame, "speck.glsl", "EVERY_ROW", *self._team_defines)
            self._every_row.draw_points(program, units.base, units.used)
        if len(self._silhouettes.entries) and frame.mode != PICK:
            frame.state(blend=True, write_depth=False)
            frame.ctx.depth_func = ">"
            self.draw_list(frame, self._silhouettes, "sprite.glsl", "SILHOUETTE", self.defines[0])
            frame.ctx.depth_func = "<="
        if self._models:
            self._models.draw_moving(frame, self._silhouettes.entries)
        if len(self._blended.entries):
            frame.state(blend=True, write_depth=False)
            self.draw_list(
                frame, self._blended, "sprite.glsl", self._blending, *self._crowd_defines
            )
        if self._models and self._models.has_translucent:
            # Sprites write their depth only now, to hide the translucent models behind them.
            frame.state(blend=False, write_depth=True, write_color=False)
            self.draw_list(frame, self._blended, "sprite.glsl", "SOLID", *self.defines)
            self._models.draw_translucent(frame)
        if len(self._outlined.entries) and frame.mode != PICK:
            self._draw_outlines(frame)

    def _draw_outlines(self, frame: Frame) -> None:
        """Write the sprites' depth first, so that the line of a sword does not cross its bearer."""
        frame.state(blend=False, write_depth=True, write_color=False)
        self.draw_list(frame, self._outlined, "sprite.glsl", "SOLID", *self.defines)
        frame.state(blend=True, write_depth=False)
        frame.ctx.depth_func = "<"
        self.draw_list(frame, self._outlined, "sprite.glsl", "OUTLINE", self.defines[0])
        frame.ctx.depth_func = "<="
        if self._models:
            self._models.draw_outlines(frame)


def _kept(frame: Frame) -> list[str]:
    """Return the define for the kept picture, which matters only where light varies."""
    return ["KEPT"] * (frame.mode == VARIED_LIGHT)


def _joined(*parts: Array) -> Array:
    filled = [part for part in parts if len(part)] or [NO_ENTRIES]
    return filled[0] if len(filled) == 1 else np.concatenate(filled)
