"""Things that stand on a map and do not move: trees, houses, bridges."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from isolume.art.artwork import Artwork
from isolume.art.images import Source
from isolume.art.library import Art
from isolume.core import checks
from isolume.core.arrays import Array, Ids, Mask, Positions, Rows, distinct
from isolume.core.bounds import Bounds
from isolume.core.column import Column, Entities
from isolume.core.journal import Journal, command
from isolume.core.kernels import lean
from isolume.core.layer import REGION, regions_under
from isolume.core.schema import NONE
from isolume.core.table import ColumnSpec, Table
from isolume.maps.actions import Box, Change
from isolume.maps.feature import MAX_IDS
from isolume.maps.floor import Floor
from isolume.maps.looks import LookColumns, animation_time, keep_animation_clocks
from isolume.maps.terrain import NO_DECK

UNBOUNDED = 250.0
"""The height of scenery that nothing passes over."""


# fmt: off
class SceneryColumns(LookColumns):
    """What is kept for each piece of scenery."""

    position = ColumnSpec[Column](
        "2f8", 0, "The (x, y) of the middle of its footprint.",
        place=True, unit="tiles", replicated=True, uploaded=True,
    )
    floor = ColumnSpec[Column](
        "u1", 0, "The floor that it stands on.", refers_to="floors", replicated=True, uploaded=True,
    )
    _z = ColumnSpec[Column](
        "f4", 0, "The height of its base. With NaN it stands on the ground.",
        range=(-250, 250), nan=True, replicated=True, uploaded=True,
    )
    _turns = ColumnSpec[Column](
        "u1", 0, "Quarter turns.", range=(0, 3), replicated=True, uploaded=True,
    )
    _clip = ColumnSpec[Column](
        "i4", 0, "What it shows.", refers_to="clips", replicated=True, uploaded=True,
    )
    footprint = ColumnSpec[Column](
        "2f4", 0, "Its size along x and y.",
        range=(0, 250), unit="tiles", replicated=True, uploaded=True,
    )
    _height = ColumnSpec[Column](
        "f4", 0, "How tall it is.", range=(0, UNBOUNDED), replicated=True, uploaded=True,
    )
    _deck = ColumnSpec[Column](
        "f4", 0, "The height at which units walk on it, or `NO_DECK`.", replicated=True,
    )
    _occludes = ColumnSpec[Column](
        "?", False, "Whether it stops sight and light.", replicated=True, uploaded=True,
    )
    _flag_clip = ColumnSpec[Column](
        "i4", NONE, "What a flag's action shows in place of `clip`.",
        refers_to="clips", range=(NONE, 0), replicated=True, uploaded=True,
    )
    _opened = ColumnSpec[Column](
        "?", False, "Whether a flag's action lets things through it.", replicated=True,
    )
    _clip_start = ColumnSpec[Column](
        "f8", math.nan, "Its animation time as `clip` began, or NaN if it has always shown.",
        nan=True, lazy=True, replicated=True, uploaded=True,
    )
    feature = ColumnSpec[Column](
        "i4", 0, "The id of the feature that it is the art of, and goes with, or 0.",
        range=(0, MAX_IDS), lazy=True, writable=True, replicated=True,
    )
# fmt: on


class Scenery(Entities, SceneryColumns):
    """A map's scenery, as columns indexed by id."""

    def __init__(self, bounds: Bounds, art: Art, floors: list[Floor], journal: Journal) -> None:
        super().__init__(Table("scenery", SceneryColumns), bounds, journal, "scenery")
        self._art, self._floors = art, floors
        self._on_add: Callable[[Positions], None] = lambda positions: None
        """A callback with the positions of the scenery that a game adds."""
        self._now: Callable[[], float] = float
        """Gives the time of the map's world."""
        keep_animation_clocks(self._table, lambda: self._now())

    def exists(self, ids: ArrayLike) -> Mask:
        """Return whether each id is still that of a piece of scenery."""
        return self._table.lookup(ids) >= 0

    def sprite_of(self, id: int) -> str | Artwork:
        """Return the art of a piece: a built-in name, or else a `Sprite` or a `Model`."""
        row = self._table.rows(checks.integer("id", id))
        return self._art._source_of(int(self._table["clip"][row]))

    def of_sprite(self, *sprites: Source | Artwork) -> Ids:
        """Return the ids of the scenery that shows any of these sprites, each given as to `add`."""
        table, art = self._table, self._art
        wanted, rows = [art.sprite(each) for each in sprites], table.living_rows()
        clips = table["clip"][rows]
        matching = [
            clip
            for clip in distinct(clips).tolist()
            if any(map(art._clips[clip].sprite._same_as, wanted))
        ]
        return np.compress(np.isin(clips, matching), table["id"][rows])

    def of_feature(self, id: int) -> Ids:
        """Return the scenery that is the art of a feature, such as a Tiled object's picture."""
        table, id = self._table, checks.integer("a feature's id", id, 1)
        if not table.uses("feature"):
            return np.zeros(0, np.int64)
        return np.compress((table["feature"] == id) & (table["id"] >= 0), table["id"])

    def in_box(self, corner: ArrayLike, opposite: ArrayLike, *, floor: int | None = None) -> Ids:
        """Return the ids of the scenery whose centres are in a box, on one floor or on any."""
        rows = self._table.rows_between(corner, opposite)
        if floor is not None:
            rows = rows[self._table["floor"][rows] == self._bounds.floor("floor", floor)]
        ids: Ids = self._table["id"][rows]
        return ids

    @command("AddScenery")
    def add(
        self,
        sprite: str | Artwork,
        positions: ArrayLike,
        *,
        turns: ArrayLike = 0,
        animation: str | None = None,
        footprint: checks.Pair | None = None,
        height: float | None = None,
        z: float | None = None,
        occludes: bool = False,
        floor: int = 0,
    ) -> Ids:
        """Stand a sprite at each (x, y), the centre of its footprint. Returns their ids.

        `footprint` and `height` are in tiles, and default to the sprite's own. They say which
        units it hides, and the footprint blocks walking, and with `occludes` sight and light. It
        stands on its floor unless `z` is given; one with a deck stands at 0 at the least, so
        that a bridge clears its river.
        """
        ids = self._place(
            sprite, positions, turns, animation, footprint, height, z, occludes, floor
        )
        self._on_add(self.position[np.ravel(ids)])
        return ids

    def _place(
        self,
        sprite: str | Artwork,
        positions: ArrayLike,
        turns: ArrayLike = 0,
        animation: str | None = None,
        footprint: checks.Pair | None = None,
        height: float | None = None,
        z: float | None = None,
        occludes: bool = False,
        floor: int = 0,
    ) -> Ids:
        art, floor = self._art, self._bounds.floor("floor", floor)
        drawn = art.sprite(sprite)
        places = self._bounds.places("positions", positions)
        quarters = checks.numbers("turns", turns)
        checks.within("turns is 0 to 3 quarter turns", quarters, 0, 3, whole=True)
        quarters = checks.each("turns", quarters, places.shape[:-1]).ravel()
        sides = (
            drawn.footprint if footprint is None else checks.pair("footprint", footprint, 0, 250)
        )
        if height is None:
            height = next((h for h in (drawn.height, drawn.deck) if h is not None), UNBOUNDED)
        base: ArrayLike = math.nan if z is None else checks.number("z", z, -250, 250)
        if z is None and drawn.deck is not None:
            base = np.maximum(self._floors[floor].height_at(places).ravel(), 0)
        rows = self._table.add(
            len(quarters),
            position=places.reshape(-1, 2),
            floor=floor,
            z=base,
            turns=quarters,
            height=checks.number("height", height, 0, UNBOUNDED),
            footprint=np.where(quarters[:, None] % 2, sides[::-1], sides),
            deck=NO_DECK if drawn.deck is None else np.add(base, drawn.deck),
            occludes=checks.boolean("occludes", occludes),
            clip=art._clip(drawn, animation),
        )
        self._stamp(rows, 1)
        return self._table["id"][rows].reshape(places.shape[:-1])[()]

    @command("RemoveScenery")
    def remove(self, ids: ArrayLike) -> None:
        """Take scenery away."""
        self._remove_rows(distinct(self._table.rows(ids)))

    def _remove_rows(self, rows: Rows) -> None:
        self._stamp(rows, -1)
        table = self._table
        table.remove(rows)
        if (table["deck"][rows] != NO_DECK).any():  # another deck may have shared those tiles
            self._stamp(np.flatnonzero((table["deck"] != NO_DECK) & (table["id"] >= 0)), 1)

    @command("ShowScenery")
    def show(self, ids: ArrayLike, animation: str) -> None:
        """Switch to another of the sprite's animations, such as a door's "open".

        One that does not loop shows its last frame. `play` starts from the first.
        """
        self._start(self._table.rows(ids).ravel(), animation, math.nan)

    @command("PlayScenery")
    def play(self, ids: ArrayLike, animation: str) -> None:
        """Play an animation from its first frame. One that does not loop stays on its last."""
        rows = self._table.rows(ids).ravel()
        self._start(rows, animation, animation_time(self._table, rows, self._now()))

    def _start(self, rows: Rows, animation: str, times: ArrayLike) -> None:
        table = self._table
        table.write("clip", rows, self._art._named_clips(table["clip"][rows], animation))
        table.write("clip_start", rows, times)

    @command("SetScenerySprite")
    def set_sprite(self, ids: ArrayLike, sprite: str | Artwork) -> None:
        """Give scenery other art. Its id, footprint, height and what it blocks stay."""
        rows, art = self._table.rows(ids).ravel(), self._art
        self._table.write("clip", rows, art._clip(art.sprite(sprite)))
        self._table.write("flag_clip", rows, NONE)
        self._table.write("clip_start", rows, math.nan)
        self._on_add(self._table["position"][rows])

    def _override(self, box: Box, changes: list[Change]) -> None:
        """Apply the changes of flag actions to the scenery in `box`, replacing any."""
        table, art = self._table, self._art
        rows = table.rows_within(box)
        rows = rows[table["deck"][rows] == NO_DECK]
        clips, opened = np.full(len(rows), -1), np.zeros(len(rows), np.bool_)
        for (left, top, right, bottom), floor, animation, blocks in changes:
            places = table["position"][rows]
            inside = ((places >= (left, top)) & (places < (right, bottom))).all(axis=1)
            for index in np.flatnonzero(inside & (table["floor"][rows] == floor)):
                sprite = art._clips[table["clip"][rows[index]]].sprite
                if animation is None or animation in sprite.animations:
                    clips[index] = -1 if animation is None else art._clip(sprite, animation)
                    opened[index] = not blocks
        flipped = rows[opened != table["opened"][rows]]
        self._stamp(flipped, -1)
        table["flag_clip"][rows], table["opened"][rows] = clips, opened
        self._stamp(flipped, 1)
        table.version += 1

    def _stamp(self, rows: Rows, sign: int) -> None:
        """Add these rows' footprints to the tiles under them, or with -1 take them away."""
        table = self._table
        for floor in self._floors:
            own = rows[table["floor"][rows] == floor.number] if len(self._floors) > 1 else rows
            if not len(own):
                continue
            stores = floor._cover, floor._opaque_cover, floor._deck
            for row in own[table["deck"][own] != NO_DECK] if floor.number else ():
                middle, half = table["position"][row], table["footprint"][row] / 2 + 1
                box = np.r_[middle - half, middle + half].clip(0).astype(int).tolist()
                floor._deck.fill_in(regions_under(*box))
            cover, opaque_cover, deck = (store.values for store in stores)
            touched = np.zeros((3, *floor._deck.versions.shape), np.bool_)
            _stamp(table.view(_Footprints), own, sign, cover, opaque_cover, deck, touched)
            for store, regions in zip(stores, touched, strict=True):
                if regions.any():
                    store.touch(regions)


class _Footprints(NamedTuple):
    """The columns that the kernel needs to rasterise footprints onto tiles."""

    position: Array
    footprint: Array
    height: Array
    deck: Array
    occludes: Array
    opened: Array


@lean
def tile_span(center: float, side: float) -> tuple[int, int]:
    """Return the (first, end) tiles on one axis whose centres a footprint covers.

    `end` is exclusive, and the span has at least one tile.
    """
    first = min(math.ceil(center - side / 2 - 0.5), math.floor(center))
    return first, max(math.ceil(center + side / 2 - 0.5), math.floor(center) + 1)


@lean
def _stamp(
    scenery: _Footprints,
    rows: Rows,
    sign: int,
    cover: Array,
    opaque_cover: Array,
    deck: Array,
    touched: Mask,
) -> None:
    """Rasterise footprints into the grids, and mark the regions of each grid in `touched`."""
    for row in rows:
        wide, deep = float(scenery.footprint[row, 0]), float(scenery.footprint[row, 1])
        decked = scenery.deck[row] != NO_DECK
        # Flat things, such as rugs, block nothing.
        if not decked and (scenery.opened[row] or min(wide, deep, scenery.height[row]) <= 0):
            continue
        left, right = tile_span(scenery.position[row, 0], wide)
        top, bottom = tile_span(scenery.position[row, 1], deep)
        for y in range(max(top, 0), min(bottom, cover.shape[0])):
            for x in range(max(left, 0), min(right, cover.shape[1])):
                touched[2 if decked else 0, y // REGION, x // REGION] = True
                if decked:
                    deck[y, x] = max(deck[y, x], scenery.deck[row]) if sign > 0 else NO_DECK
                    continue
                cover[y, x] += sign
                if scenery.occludes[row]:
                    opaque_cover[y, x] += sign
                    touched[1, y // REGION, x // REGION] = True
