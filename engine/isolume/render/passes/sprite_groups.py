"""Sorts the sprites in view into the lists that are drawn.

Scenery that stands still is in the kept picture. So are its soft texels, but for the part that
something moves behind. All the rest is blended in each frame, from back to front.
"""

import numpy as np

from isolume.core.arrays import Array, Rows, distinct
from isolume.maps.terrain import FLUID_LEVEL
from isolume.render.cells import Cells
from isolume.render.extract import Extract
from isolume.render.frame import PICK, Frame
from isolume.render.gpu.assets import GpuAssets
from isolume.render.gpu.device import TABLE_WIDTH, Device, Instances, odd
from isolume.render.marks import Ghost
from isolume.render.passes import sprite_lists as lists
from isolume.render.passes.sprite_layout import (
    ANIMATED,
    BOX_SCALE,
    FLAGS,
    LIFT,
    MOVING,
    OUTLINE,
    POINT,
    SHAPE_X,
    SHAPE_Y,
    STILL,
)
from isolume.render.passes.sprite_segment import Segment
from isolume.render.passes.sprite_store import GHOST, NO_ENTRIES, SpriteStore

MAX_TRACKED = 1000
"""With more moving units than this in view, they are taken to be everywhere."""
MAX_UNSORTED_POINTS = 8000
"""A software rasteriser fills more points than this far faster when they come in order of place."""
POINT_ORDER_TICKS = 16
"""That order need only be rough, so it is kept for this many ticks."""
WHOLE_PART = np.array([-1, -1, 1, 1], np.float32) * lists.EVERYWHERE
NO_FLUID = np.zeros((0, 0), np.uint8)


class SpriteList:
    """The entries that one draw call takes."""

    def __init__(self, device: Device, points: bool = False, glows: bool = False) -> None:
        """With `glows`, the gear that is drawn with them has its glow too."""
        self.instances, self.entries = Instances(device, points=points), NO_ENTRIES
        self.version, self._is_points, self._glows = 0, points, glows
        self._device = device
        self._part: SpriteList | None = None
        self._uploaded: object = None

    def set(self, entries: Array) -> None:
        """Take other entries. They are uploaded at the next draw, if they differ."""
        old, self.entries = self.entries, entries
        if entries is not old:
            starts_alike = (
                len(old) == len(entries) and old[:256].tobytes() == entries[:256].tobytes()
            )
            self.version += not (starts_alike and (old == entries).all())

    def part(self, entries: Array) -> "SpriteList":
        """Return a list of some of the entries, which lasts until the next call."""
        if len(entries) == len(self.entries):
            return self
        if self._part is None:
            self._part = SpriteList(self._device, self._is_points, self._glows)
        self._part.set(entries)
        return self._part

    def upload(self, store: SpriteStore) -> bool:
        """Upload the entries if need be, and return whether their gear is among them."""
        gear = None if self._is_points else store.gear_key
        if self._uploaded != (key := (self.version, gear)):
            self._uploaded, entries = key, self.entries
            self.instances.upload(
                store.with_gear(entries, self._glows) if gear else entries.view(lists.ENTRY)
            )
        return bool(gear)


class ExposedParts:
    """For each piece of still scenery, the part whose soft texels are not in the kept picture."""

    def __init__(self, device: Device, store: SpriteStore) -> None:
        self._device, self._store = device, store
        self._entries, self._parts = NO_ENTRIES, np.zeros((0, 4), np.float32)
        self.texture = device.texture((TABLE_WIDTH, odd(1)), "f4")
        """A row for each record of the scenery's table, in the form of `TableTexture`."""
        self._rows = self._parts

    def set(self, entries: Array, parts: Array) -> Array:
        """Take the (n, 4) parts of some entries, and return those whose part was another."""
        _, old, new = np.intersect1d(self._entries, entries, True, return_indices=True)
        differs: Array = entries[new[(self._parts[old] != parts[new]).any(axis=1)]]
        self._entries, self._parts, count = entries, parts, self._store.units.base
        if len(self._rows) < count:
            lines = odd(-(-count // TABLE_WIDTH))
            self.texture = self._device.texture((TABLE_WIDTH, lines), "f4")
            self._rows = np.full((lines * TABLE_WIDTH, 4), np.nan, np.float32)
        rows, parts = entries[entries < count], parts[entries < count]
        changed = rows[(self._rows[rows] != parts).any(axis=1)]
        self._rows[rows] = parts
        texels = self._rows.reshape(-1, TABLE_WIDTH, 4)
        for line in distinct(changed // TABLE_WIDTH).tolist():
            self._device.write(self.texture, texels[line : line + 1], top=line)
        return differs


class SpriteGroups:
    """The lists of scenery, units, bodies and projectiles. Each is kept until it changes."""

    def __init__(self, device: Device, store: SpriteStore, assets: GpuAssets) -> None:
        self._device, self._store, self._assets = device, store, assets
        self.scenery, self.still = SpriteList(device), SpriteList(device)
        """All the scenery and buildings that are quads, and those that stand still."""
        self.still_soft = SpriteList(device, glows=True)
        """Those of `still` some of whose soft texels are in the kept picture too."""
        self.parts = ExposedParts(device, store)
        self.animated = SpriteList(device)
        """The animated scenery whose opaque texels go first, to hide what is drawn before it."""
        self.late_depth = SpriteList(device)
        """The animated scenery that only particles and beams may be behind."""
        self.blended = SpriteList(device, glows=True)
        self.only_units = True
        """Whether `blended` has no scenery."""
        self.still_points, self.points = (SpriteList(device, points=True) for _ in range(2))
        self.rows_as_points: Segment | None = None
        """The units, if so many of them are points that they are all drawn with no list."""
        self.unit_casters, self.silhouettes, self.outlined = (SpriteList(device) for _ in range(3))
        self.crowd_fade = 1.0
        """The strength of units' shadows. It falls from 1 to 0 as `most_units` come into view."""
        self.scenery_key: object = None
        """It changes whenever the records of `scenery` may have."""
        self._whole_on_gpu: Segment | None = None
        self._all_animated = self._moving = self._glows = self._exposed = NO_ENTRIES
        """Animated scenery; other quads that move; the glows of still scenery; and its pieces
        whose soft texels are blended in each frame."""
        self._points, self._sorts_points = NO_ENTRIES, False
        self._keys: dict[str, object] = {}

    def _is_new(self, name: str, key: object) -> bool:
        old, self._keys[name] = self._keys.get(name), key
        return old != key

    def update(self, frame: Frame, extract: Extract, art_key: object) -> None:
        """Follow the records, which must be up to date."""
        store = self._store
        key = [each.grouping for each in store.segments]
        for each in store.segments[: 3 if extract.has_buildings else 1]:
            key += each.changes, each.look_changes
        if self._is_new("grouping", (key, art_key)):
            self._regroup(art_key)
        if frame.mode != PICK:
            self._list_extras(frame, extract)

    def _regroup(self, art_key: object) -> None:
        store = self._store
        scenery, units, *others = store.segments
        still, animated = (
            _joined(units.entries(state), store.remembered.entries(state))
            for state in (STILL, ANIMATED)
        )
        self.still.set(_joined(scenery.entries(STILL), still))
        self._all_animated = _joined(scenery.entries(ANIMATED), animated)
        self.scenery.set(_joined(self.still.entries, self._all_animated))
        self.still_points.set(scenery.entries(POINT))
        self._moving = _joined(*(each.entries(MOVING) for each in (units, *others)))
        built = _joined(still, animated)
        words = len(built) and store.records[_joined(built, built + store.to_looks)].tobytes()
        self.scenery_key = art_key, scenery.changes, scenery.look_changes, words
        quads = sum(len(units.entries(state)) for state in (MOVING, STILL, ANIMATED))
        points = int(np.count_nonzero(units.slots.state)) - quads
        self._sorts_points = self._device.is_software and points > MAX_UNSORTED_POINTS
        dense = 3 * points > units.used and not self._sorts_points
        self.rows_as_points = units if dense else None
        if dense and self._whole_on_gpu is not units:  # rows that were never in view are drawn too
            store.texture.upload_span(units.base, units.base + units.capacity)
            self._whole_on_gpu = units
        self._points = _joined(*(each.entries(POINT) for each in [units] * (not dense) + others))
        self.points.set(self._points)

    def _list_extras(self, frame: Frame, extract: Extract) -> None:
        """List the units that cast shadows, and what has an outline or a silhouette."""
        store, units = self._store, self._store.units
        quads = units.entries(MOVING)
        self.crowd_fade = min(max(4 - 4 * len(quads) / max(frame.quality.most_units, 1), 0), 1)
        frame.uniforms["crowd_fade"] = float(self.crowd_fade)
        casts = frame.casts_shadows and self.crowd_fade and frame.uniforms["sun"][3]
        self.unit_casters.set(quads if casts else NO_ENTRIES)
        if store.to_looks or len(self.outlined.entries):
            looks = [(each.grouping, each.look_changes) for each in store.segments]
            if self._is_new("outlines", (store.layouts, looks)):
                entries = (
                    _joined(self.scenery.entries, self._moving) if store.to_looks else NO_ENTRIES
                )
                self.outlined.set(entries[store.looks[entries, OUTLINE] != 0])
        team = extract.eyes if extract.hero is None else int(extract.units["team"][extract.hero])
        allies = int(extract.teams._allies()[team]) if team is not None and self.crowd_fade else 0
        if self._is_new("silhouettes", allies and (units, units.changes, units.grouping, allies)):
            found = quads if allies else NO_ENTRIES
            if len(found):
                found = found[allies >> (store.records[found, SHAPE_Y] >> 4 & 15) & 1 > 0]
            self.silhouettes.set(found)

    def sort(
        self, frame: Frame, extract: Extract, ghost: Ghost | None, tested: Array | None
    ) -> None:
        """Put what is blended in order, and decide which scenery needs to write its depth.

        `tested` are the boxes of the plane in which later passes test depth. None is everywhere.
        """
        store, quads = self._store, (self.scenery, self.blended, self.still_soft)
        if self._sorts_points:
            moment = store.tick // POINT_ORDER_TICKS * store.units.is_moving
            if self._is_new("points", (self._keys["grouping"], moment, frame.view.turns)):
                self.points.set(self._by_place(frame, self._points))
        if not (ghost or len(self._moving) or any(len(each.entries) for each in quads)):
            self._keys["order"] = None
            return
        changes = [(each.changes, each.look_changes) for each in store.segments]
        tick = store.tick * any(each.is_moving for each in store.segments)
        others = ghost and ghost[1:3], extract.map.fluid.store.version, self.silhouettes.version
        moved = self._keys["grouping"], changes, tick, frame.view.key, others
        if self._is_new("order", (moved, tested is None or tested.tobytes())):
            self._sort(frame, extract, ghost is not None, self._split_animated(frame, tested))

    def _in_kept_box(self, frame: Frame, entries: Array) -> Array:
        store = self._store
        if not len(entries):
            return NO_ENTRIES
        return lists.overlapping(store.records, entries, 0, store.params, frame.view.kept_box)

    def _split_animated(self, frame: Frame, tested: Array | None) -> Array:
        """Choose the animated scenery that writes depth, and return the entries to blend for all.

        The rest is drawn once and not twice, as sorting is enough for what is small.
        """
        store, entries = self._store, self._in_kept_box(frame, self._all_animated)
        has_points = self.rows_as_points or len(self.points.entries)
        allies = self.silhouettes.entries
        if tested is None or has_points or not len(entries) or len(allies) > MAX_TRACKED:
            self.animated.set(entries)
            self.late_depth.set(NO_ENTRIES)
            return entries
        cells = Cells.over(frame.view.kept_box, False)
        lists.mark_sprites(cells, store.records, allies, store.tick, store.params)
        is_large = (store.records[entries, SHAPE_X : SHAPE_Y + 1] >> 8 > BOX_SCALE).any(axis=1)
        solid = is_large | lists.in_marked_cells(cells, store.records, entries, store.params)
        self.animated.set(entries[solid])
        cells.mark(tested)
        rest = entries[~solid]
        self.late_depth.set(rest[lists.in_marked_cells(cells, store.records, rest, store.params)])
        return np.where(solid, entries, entries | lists.WHOLE)

    def _sort(self, frame: Frame, extract: Extract, has_ghost: bool, animated: Array) -> None:
        still = self._in_kept_box(frame, self.still.entries)
        others = _joined(self._moving, np.full(1, GHOST, np.int32)) if has_ghost else self._moving
        live = _joined(animated & lists.WHOLE - 1, others) if len(animated) else others
        if len(still) or len(self._exposed) or len(self.still_soft.entries):
            self._expose(frame, extract, still, _joined(self._all_animated, others))
        glows = self._glows, self._glows_of(live)
        self.blended.set(self._sorted(_joined(self._exposed, animated, others, *glows)))
        self.only_units = not len(still) and len(live) == len(self._moving)

    def _expose(self, frame: Frame, extract: Extract, still: Array, live: Array) -> None:
        """Split the soft texels of still scenery between the kept picture and each frame."""
        store, fluid = self._store, extract.map.fluid.store
        if len(self._moving) > MAX_TRACKED:
            parts = np.tile(WHOLE_PART, (len(still), 1))
        else:
            fluids = fluid.live if fluid.version else NO_FLUID
            parts = lists.exposed_parts(
                store.records,
                still,
                live,
                store.tick,
                store.params,
                fluids,
                bool(self._assets.models),
            )
        if not self._is_new("soft", (still.tobytes(), parts.tobytes(), self.scenery_key)):
            return
        is_exposed = parts.any(axis=1)
        parts[is_exposed & (still >= store.units.base)] = WHOLE_PART  # buildings are not split
        lists.mark_sprites(
            frame.stale, store.records, self.parts.set(still, parts), 0, store.params
        )
        self._exposed, self._glows = still[is_exposed], self._glows_of(still)
        self.still_soft.set(self._sorted(still[parts[:, 2] < lists.EVERYWHERE]))

    def _glows_of(self, entries: Array) -> Array:
        """Return an entry for the glow of each of these sprites that has one."""
        if not np.count_nonzero(self._assets.glows):
            return NO_ENTRIES
        return ~entries.compress(self._assets.glows[self._store.records[entries, FLAGS] & 0xFFFF])

    def _sorted(self, entries: Array) -> Array:
        store = self._store
        if not len(entries):
            return NO_ENTRIES
        return lists.back_to_front(store.records, entries, store.tick, store.params)

    def _by_place(self, frame: Frame, entries: Array) -> Array:
        """Return entries by the squares of 64 pixels that they are in, and from the bottom up."""
        places = lists.places_of(self._store.records, entries, self._store.tick)
        x, y = (frame.view.matrix[:, :2].T @ places.T).astype(np.int32)
        keys = (y >> 6 << 10 | (x >> 6 & 63) << 4 | y >> 2 & 15).astype(np.uint16)
        ordered: Array = entries[keys.argsort(kind="stable")[::-1]]
        return ordered

    def unit_rows(self) -> Rows:
        """Return the rows of the units that are in or near the view, and are not hidden."""
        slots, looks = self._store.units.slots, self._store.units.looks
        rows = np.flatnonzero(slots.state)
        rows = rows.compress(slots.records[rows, SHAPE_X] & 255 >= 128)
        return rows.compress(looks[rows, LIFT] & 255 < 255) if len(looks) else rows

    def swimmers(self, extract: Extract) -> Rows:
        """Return the rows of the units in view that are in a fluid, or none in a large crowd."""
        store = self._store
        if not (extract.map.fluid.store.version and self.crowd_fade):
            return np.zeros(0, np.int64)
        quads = store.units.entries(MOVING)
        heights = lists.places_of(store.records, quads, store.tick)[:, 2]
        return store.rows(quads[heights < FLUID_LEVEL - 1e-3])


def _joined(*parts: Array) -> Array:
    filled = [part for part in parts if len(part)] or [NO_ENTRIES]
    return filled[0] if len(filled) == 1 else np.concatenate(filled)
