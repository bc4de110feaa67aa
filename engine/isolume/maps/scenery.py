"""Things that stand on a map and do not move: trees, houses, bridges."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from isolume import checks
from isolume.jit import Array, lean
from isolume.maps.actions import Box
from isolume.maps.journal import recorded
from isolume.maps.layer import REGION, Store
from isolume.maps.sprite import Sprite, built_in_name
from isolume.maps.table import Column, Table, distinct
from isolume.maps.terrain import NO_DECK

if TYPE_CHECKING:
    from isolume.maps.map import Map

UNBOUNDED = 250.0
"""The height of scenery that nothing passes over."""


class Scenery:
    """A map's scenery, as columns indexed by id."""

    def __init__(self, map: "Map") -> None:
        self._map = map
        self.table = table = Table("scenery")
        table.add_column("position", np.float64, shape=(2,))
        table.add_column("z", np.float32)  # NaN stands on the ground
        table.add_column("turns", np.uint8)
        table.add_column("clip", np.int32)
        table.add_column("footprint", np.float32, shape=(2,))
        table.add_column("height", np.float32)
        table.add_column("deck", np.float32)
        table.add_column("occludes", np.bool_)
        # What a flag's action lays over it.
        table.add_column("flag_clip", np.int32, -1)
        table.add_column("opened", np.bool_)
        self.position = Column(table, "position", None)
        """The (x, y) of each, by id. It is read-only."""
        self.footprint = Column(table, "footprint", None)
        """The size of each along x and y, by id. It is read-only."""
        self.cover = Store(np.zeros(map.shape, np.int32))
        """How many footprints block each tile."""
        self.screen = Store(np.zeros(map.shape, np.int32))
        """How many of them stop sight too."""
        self.deck = Store(np.full(map.shape, NO_DECK, np.float32))
        """The height of the deck over each tile."""
        map.journal.enrol(self, "scenery")

    def __len__(self) -> int:
        return len(self.table)

    @property
    def ids(self) -> Array:
        """Those of all the scenery."""
        return self.table.ids()

    def exists(self, ids: ArrayLike) -> Array:
        """Whether each id is still that of a piece of scenery."""
        return self.table.lookup(ids) >= 0

    def sprite_of(self, id: int) -> str | Sprite:
        """What a piece shows: a built-in name, or else the game's own sprite."""
        clip = self.table["clip"][self.table.rows(checks.integer("id", id))]
        sprite = self._map.art.clips[clip].sprite
        return built_in_name(sprite) or sprite

    def in_box(self, corner: ArrayLike, opposite: ArrayLike) -> Array:
        """The ids of the scenery whose middles are in a box on the map."""
        ids: Array = self.table["id"][self.table.rows_between(corner, opposite)]
        return ids

    @recorded
    def add(
        self,
        sprite: str | Sprite,
        positions: ArrayLike,
        *,
        turns: ArrayLike = 0,
        animation: str | None = None,
        footprint: checks.Pair | None = None,
        height: float | None = None,
        z: float | None = None,
        occludes: bool = False,
    ) -> Array:
        """Stand a sprite at each (x, y), the centre of its footprint. Returns their ids.

        `footprint` and `height` are in tiles, and default to the sprite's own. They say which
        units it hides, and the footprint blocks walking, and with `occludes` sight and light. It
        stands on the ground unless `z` is given; one with a deck stands at 0 at the least, so
        that a bridge clears its river.
        """
        ids = self.stand(sprite, positions, turns, animation, footprint, height, z, occludes)
        self._map.flags.scenery_added(self.position[np.ravel(ids)])
        return ids

    def stand(
        self,
        sprite: str | Sprite,
        positions: ArrayLike,
        turns: ArrayLike = 0,
        animation: str | None = None,
        footprint: checks.Pair | None = None,
        height: float | None = None,
        z: float | None = None,
        occludes: bool = False,
    ) -> Array:
        art = self._map.art
        drawn = art.sprite(sprite)
        places = self._map.places("positions", positions)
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
            base = np.maximum(self._map.height_at(places).ravel(), 0)
        rows = self.table.add(
            len(quarters),
            position=places.reshape(-1, 2),
            z=base,
            turns=quarters,
            height=checks.number("height", height, 0, UNBOUNDED),
            footprint=np.where(quarters[:, None] % 2, sides[::-1], sides),
            deck=NO_DECK if drawn.deck is None else np.add(base, drawn.deck),
            occludes=checks.boolean("occludes", occludes),
            clip=art.clip(drawn, animation),
        )
        self.stamp(rows, 1)
        return self.table["id"][rows].reshape(places.shape[:-1])[()]

    @recorded
    def remove(self, ids: ArrayLike) -> None:
        """Take scenery away."""
        self.remove_rows(distinct(self.table.rows(ids)))

    def remove_rows(self, rows: Array) -> None:
        self.stamp(rows, -1)
        self.table.remove(rows)
        if (self.table["deck"][rows] != NO_DECK).any():  # another deck may have shared those tiles
            self.stamp(np.flatnonzero((self.table["deck"] != NO_DECK) & (self.table["id"] >= 0)), 1)

    @recorded
    def show(self, ids: ArrayLike, animation: str) -> None:
        """Switch to another of the sprite's animations, such as a door's "open"."""
        rows, clips = self.table.rows(ids).ravel(), self.table["clip"]
        clips[rows] = self._map.art.siblings(clips[rows], animation)
        self.table.version += 1

    def override(self, box: Box, changes: list[tuple[Box, str | None, bool]]) -> None:
        """Lay (box, animation, blocks) over the scenery in `box`, in place of any before."""
        table, art = self.table, self._map.art
        rows = table.rows_within(box)
        rows = rows[table["deck"][rows] == NO_DECK]
        clips, opened = np.full(len(rows), -1), np.zeros(len(rows), np.bool_)
        for (left, top, right, bottom), animation, blocks in changes:
            places = table["position"][rows]
            inside = ((places >= (left, top)) & (places < (right, bottom))).all(axis=1)
            for index in np.flatnonzero(inside):
                sprite = art.clips[table["clip"][rows[index]]].sprite
                if animation is None or animation in sprite.animations:
                    clips[index] = -1 if animation is None else art.clip(sprite, animation)
                    opened[index] = not blocks
        flipped = rows[opened != table["opened"][rows]]
        self.stamp(flipped, -1)
        table["flag_clip"][rows], table["opened"][rows] = clips, opened
        self.stamp(flipped, 1)
        table.version += 1

    def stamp(self, rows: Array, sign: int) -> None:
        """Add these rows' footprints to the tiles under them, or with -1 take them away."""
        columns, touched = (
            self.table.view(_Footprints),
            np.zeros((3, *self.deck.versions.shape), "?"),
        )
        stores = self.cover, self.screen, self.deck
        _stamp(
            columns, rows, sign, self.cover.values, self.screen.values, self.deck.values, touched
        )
        for store, regions in zip(stores, touched, strict=True):
            if regions.any():
                store.touch(regions)


class _Footprints(NamedTuple):
    position: Array
    footprint: Array
    height: Array
    deck: Array
    occludes: Array
    opened: Array


@lean
def tile_span(center: float, side: float) -> tuple[int, int]:
    """The first tile whose centre a footprint covers, and the one past its last; at least one."""
    first = min(math.ceil(center - side / 2 - 0.5), math.floor(center))
    return first, max(math.ceil(center + side / 2 - 0.5), math.floor(center) + 1)


@lean
def _stamp(
    scenery: _Footprints,
    rows: Array,
    sign: int,
    cover: Array,
    screen: Array,
    deck: Array,
    touched: Array,
) -> None:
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
                    screen[y, x] += sign
                    touched[1, y // REGION, x // REGION] = True
