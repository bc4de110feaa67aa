"""The shadows of sprites and models. Scenery's are in the steady light, and units' have a map."""

import moderngl
import numpy as np

from isolume.core.arrays import Array
from isolume.maps.map import Map
from isolume.render.cells import Cells
from isolume.render.draping import drape
from isolume.render.frame import Frame
from isolume.render.passes import sprite_lists as lists
from isolume.render.passes.sprite_groups import MAX_TRACKED
from isolume.render.passes.sprite_layout import SHADOW_HEIGHTS, SHAPE_Y
from isolume.render.passes.sprites import SpritePass
from isolume.render.view import Box


class SpriteShadows:
    """Draws the shadows of what a sprite pass shows, and finds where they fall."""

    def __init__(self, sprites: SpritePass) -> None:
        self.sprites, self._groups, self._store = sprites, sprites.groups, sprites.store
        self._key: tuple[object, object] = None, None
        self._entries, self._words = np.zeros(0, np.int32), np.zeros((0, 0), np.int32)
        """The scenery whose shadows are in the light map, and its records and looks."""

    @property
    def has_scenery(self) -> bool:
        """Whether any scenery casts a shadow."""
        return len(self._groups.scenery.entries) > 0

    @property
    def has_units(self) -> bool:
        """Whether any unit casts a shadow."""
        return len(self._groups.unit_casters.entries) > 0

    def mark_changes(self, stale: Cells) -> object:
        """Mark the shadows of the scenery that has come, gone or changed since the last call.

        Returns a key that changes when all of the shadows may have.
        """
        groups, (old_art, old_key) = self._groups, self._key
        self._key = art, key = self.sprites.art_key, (groups.scenery.version, groups.scenery_key)
        if (art, key) != (old_art, old_key):
            entries = groups.scenery.entries
            words = self._words_of(entries)
            if art == old_art:
                differs = (self._words_of(self._entries) != self._words).any(axis=1)
                self._mark(stale, self._words[differs])
                self._mark(stale, words[~np.isin(entries, self._entries[~differs], kind="table")])
            self._entries, self._words = entries, words
        return art

    def _words_of(self, entries: Array) -> Array:
        store = self._store
        tables = [store.records, store.looks] if store.to_looks else [store.records]
        return np.concatenate([table.take(entries, axis=0) for table in tables], axis=1)

    def _mark(self, cells: Cells, words: Array) -> None:
        records, looks = words[:, :8].copy(), words[:, 8:].reshape(-1, 8).copy()
        entries = np.arange(len(words), dtype=np.int32)
        lists.mark_shadows(
            cells, records, entries, 0, self._store.params._replace(looks=looks), 0.0, 0.0
        )

    def cells_of_units(self, frame: Frame, map: Map, box: Box) -> Cells:
        """Return the cells of the kept box on which the shadows of units may fall.

        `box` is the part of the plane that the light's maps cover.
        """
        store, entries = self._store, self._groups.unit_casters.entries
        cells = Cells.over(frame.view.kept_box, everywhere := len(entries) > MAX_TRACKED)
        if not everywhere:
            feet = Cells.over(box, False)
            right, down, blur = store.params.shadow  # of which their own map has only a part
            params = store.params._replace(shadow=(right, down, blur / 2))
            lists.mark_shadows(feet, store.records, entries, store.tick, params, 0.0, 0.0)
            z = lists.places_of(store.records, entries, store.tick)[:, 2]
            heights = z.min() + SHADOW_HEIGHTS[0], z.max() + SHADOW_HEIGHTS[1]
            drape(feet, cells, map, frame.view, heights, headroom=1 if map.image_layers else 0)
        return cells

    def draw_scenery(self, frame: Frame, floor: int, box: Box) -> None:
        """Draw the shadows of a floor's scenery that may fall in a box of the light."""
        self._draw(frame, False, floor, box, strength=1.0)

    def draw_units(self, frame: Frame, floor: int, box: Box) -> None:
        """Draw the shadows of a floor's units."""
        self._draw(frame, True, floor, box, strength=float(self._groups.crowd_fade))

    def _draw(self, frame: Frame, of_units: bool, floor: int, box: Box, strength: float) -> None:
        store, groups, sprites = self._store, self._groups, self.sprites
        casters = groups.unit_casters if of_units else groups.scenery
        entries, defines = casters.entries, ["UNITS"] * of_units
        if frame.has_floors:
            entries = entries.compress(store.records[entries, SHAPE_Y] & 15 == floor)
        if not of_units:
            entries = lists.casting_into(store.records, entries, store.params, box)
        if not len(entries):
            return
        uniforms = {"strength": strength, "drawn_floor": floor}
        frame.blend(moderngl.ONE, moderngl.ONE, moderngl.MIN)
        sprites.draw_entries(frame, casters, entries, "sprite_shadow.glsl", *defines, **uniforms)
        if sprites.models:
            group = "units" if of_units else "scenery"
            sprites.models.draw_shadows(frame, group, *defines, **uniforms)
        frame.ctx.blend_equation = moderngl.FUNC_ADD, moderngl.FUNC_ADD
