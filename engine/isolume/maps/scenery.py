"""Things that stand on a map and do not move: trees, houses, bridges."""

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from isolume import checks
from isolume.jit import Array, kernel
from isolume.maps.layer import REGION, Store, region_shape
from isolume.maps.sprite import Sprite
from isolume.maps.table import Column, Table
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
        self.position = Column(table, "position", None)
        self.footprint = Column(table, "footprint", None)
        self.cover = Store(np.zeros(map.shape, np.int32))
        """How many footprints block each tile."""
        self.deck = Store(np.full(map.shape, NO_DECK, np.float32))
        """The height of the deck over each tile."""

    def __len__(self) -> int:
        return len(self.table)

    @property
    def ids(self) -> Array:
        return self.table["id"][self.table.living_rows()]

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
    ) -> Array:
        """Stand a sprite at each (x, y), the centre of its footprint. Returns their ids.

        `footprint` and `height` are in tiles, and default to the sprite's own. They say which
        units it hides, and the footprint blocks walking. It stands on the ground unless `z` is
        given; one with a deck stands at 0 at the least, so that a bridge clears its river.
        """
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
            clip=art.clip(drawn, animation),
            footprint=np.where(quarters[:, None] % 2, sides[::-1], sides),
            deck=NO_DECK if drawn.deck is None else np.add(base, drawn.deck),
        )
        self._stamp(rows, 1)
        return self.table["id"][rows].reshape(places.shape[:-1])[()]

    def remove(self, ids: ArrayLike) -> None:
        rows = np.unique(self.table.rows(ids))
        self._stamp(rows, -1)
        self.table.remove(rows)
        decks = self.table["deck"] != NO_DECK
        if decks[rows].any():  # another deck may have shared those tiles
            self._stamp(np.flatnonzero(decks & (self.table["id"] >= 0)), 1)

    def show(self, ids: ArrayLike, animation: str) -> None:
        """Switch to another of the sprite's animations, such as a door's "open"."""
        rows, clips = self.table.rows(ids).ravel(), self.table["clip"]
        clips[rows] = self._map.art.siblings(clips[rows], animation)
        self.table.version += 1

    def _stamp(self, rows: Array, sign: int) -> None:
        table, touched = self.table, np.zeros(region_shape(self._map.shape), np.bool_)
        # Flat things, such as rugs, block nothing.
        solid = (table["height"][rows] > 0) & (table["footprint"][rows] > 0).all(axis=1)
        decked = table["deck"][rows] != NO_DECK
        for store, chosen in (self.cover, rows[solid & ~decked]), (self.deck, rows[decked]):
            if len(chosen):
                boxes = tile_boxes(table["position"][chosen], table["footprint"][chosen])
                decks = table["deck"][chosen]
                _stamp_boxes(boxes, decks, sign, self.cover.values, self.deck.values, touched)
                store.touch(touched)


def tile_boxes(centers: Array, footprints: Array) -> Array:
    """(left, top, right, bottom) of the tiles whose centres each footprint covers; at least one."""
    first = np.minimum(np.ceil(centers - footprints / 2 - 0.5), np.floor(centers))
    last = np.maximum(np.ceil(centers + footprints / 2 - 0.5), np.floor(centers) + 1)
    return np.concatenate([first, last], axis=-1).astype(np.int64)


@kernel
def _stamp_boxes(
    boxes: Array, decks: Array, sign: int, cover: Array, deck: Array, touched: Array
) -> None:
    for index, (left, top, right, bottom) in enumerate(boxes):
        for y in range(max(top, 0), min(bottom, cover.shape[0])):
            for x in range(max(left, 0), min(right, cover.shape[1])):
                touched[y // REGION, x // REGION] = True
                if decks[index] == NO_DECK:
                    cover[y, x] += sign
                else:
                    deck[y, x] = max(deck[y, x], decks[index]) if sign > 0 else NO_DECK
