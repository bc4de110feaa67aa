"""The light that changes in every frame: carried lamps, flicker, and the shadows of units.

Each is drawn into a map, which then multiplies the kept picture in the cells that it reaches. So
nothing under them is drawn again.
"""

from typing import Any

import moderngl
import numpy as np

from isolume.maps.map import Map
from isolume.render.cells import Cells
from isolume.render.draping import drape
from isolume.render.frame import EVEN_LIGHT, PICTURE_UNIT, SPARE_UNIT, Frame, StillPicture
from isolume.render.gpu.device import Device, Instances
from isolume.render.lighting.grid import LightGrid
from isolume.render.lighting.lamps import LAMP_CEILING, Lamps
from isolume.render.lighting.sprite_shadows import SpriteShadows

BOX = np.dtype([("box", "f4", 4)])
NO_GAIN = 64 / 255, 64 / 255, 64 / 255, 0  # as in lib/light.glsl
MAX_TRACKED_LAMPS = 100
"""With more lamps than this, the whole picture is relit, as finding where would cost more."""


class CellQuads:
    """The marked cells of a grid, as quads."""

    def __init__(self, device: Device) -> None:
        self._boxes, self.cells = Instances(device), Cells.over((0, 0, 0, 0), False)
        self._key: object = None

    def __bool__(self) -> bool:
        return self._boxes.count > 0

    def set(self, cells: Cells | None) -> None:
        """Take other cells, or none."""
        self.cells = cells or self.cells
        if self._key != (key := cells and (cells.marked.shape, cells.marked.tobytes())):
            self._key, boxes = key, cells.rectangles() if cells else np.zeros((0, 4))
            self._boxes.upload(boxes.astype(np.float32).view(BOX)[:, 0])

    def draw(self, frame: Frame, *variant: str, **uniforms: Any) -> None:
        """Draw them with a shader that includes lib/cells.glsl."""
        corner = self.cells.left - frame.view.corner[0], self.cells.top - frame.view.corner[1]
        self._boxes.draw(frame.program(*variant, cells_corner=corner, **uniforms))


class RelightPass:
    """Draws the gain map and the map of the shadows of units, and applies them."""

    def __init__(self, device: Device, map: Map, grid: LightGrid, shadows: SpriteShadows) -> None:
        self._map, self._grid, self._shadows = map, grid, shadows
        self._gained, self._relit, self._shadowed, self._unknown = (
            CellQuads(device) for _ in range(4)
        )
        self._maps: dict[str, moderngl.Framebuffer] = {}
        self._has_upper = False

    def _cleared(self, name: str, color: tuple[float, float, float, float]) -> moderngl.Framebuffer:
        """Return a map of one colour. It is made when it is first needed."""
        if name not in self._maps or self._maps[name].size != self._grid.texture_size:
            self._maps[name] = self._grid.target()
        self._maps[name].use()
        self._maps[name].clear(*color)
        return self._maps[name]

    def draw_changes(
        self, frame: Frame, placed: Lamps, carried: Lamps, daylight: moderngl.Framebuffer
    ) -> None:
        """Draw the carried lamps and the flicker, over the steady light, which is bound."""
        if frame.mode == EVEN_LIGHT or not (carried.count or placed.flickers):
            return
        self._has_upper = carried.reaches_floors() or placed.reaches_floors(flickering=True)
        daylight.color_attachments[0].use(PICTURE_UNIT)  # type: ignore[union-attr]
        changes, grid = self._cleared("changes", (0, 0, 0, 0)), self._grid
        for floor, _ in grid.layers(changes, [grid.box], self._has_upper):
            carried.draw(frame, floor, "CARRIED")
            if placed.flickers:
                placed.draw(frame, floor, "FLICKER")

    def draw_gain_map(self, frame: Frame, placed: Lamps, carried: Lamps) -> Any:
        """Draw the gain that follows from `draw_changes`, and return its texture, if any."""
        if frame.mode == EVEN_LIGHT or not (carried.count or placed.flickers):
            self._relit.set(None)
            return None
        is_crowded = placed.count * placed.flickers + carried.count > MAX_TRACKED_LAMPS
        grid, feet = self._grid, Cells.over(self._grid.box, is_crowded)
        if is_crowded:
            self._relit.set(Cells.over(frame.view.kept_box, True))
        else:
            if placed.flickers:
                placed.mark_lit(feet, frame.view, of_flicker=True)
            if carried.count:
                carried.mark_lit(feet, frame.view, of_flicker=False)
            self._relit.set(self.lit_cells(frame, feet, LAMP_CEILING))
        self._gained.set(feet)
        gain = self._cleared("gain", NO_GAIN)
        self._maps["changes"].color_attachments[0].use(PICTURE_UNIT)  # type: ignore[union-attr]
        frame.ctx.enable_only(moderngl.NOTHING)
        for floor, _ in grid.layers(gain, [grid.box], self._has_upper):
            self._gained.draw(frame, "gain.glsl", changes=PICTURE_UNIT, drawn_floor=floor)
        return gain.color_attachments[0]

    def lit_cells(self, frame: Frame, feet: Cells, ceiling: float) -> Cells:
        """Return the cells that show what stands in some cells of the light.

        Scenery counts up to `ceiling` tiles above its foot.
        """
        cells = Cells.over(frame.view.kept_box, False)
        headroom = LAMP_CEILING if self._map.image_layers else 0  # whose art may be upright
        drape(feet, cells, self._map, frame.view, headroom=headroom)
        self._shadows.sprites.mark_standing(feet, cells, ceiling * frame.view.rise)
        return cells

    def draw_shadow_map(self, frame: Frame, has_sun: bool) -> None:
        """Draw the shadows of units into their map, and find the cells that they fall on."""
        if not (has_sun and self._shadows.has_units):
            self._shadowed.set(None)
            return
        target, grid = self._cleared("shadows", (1, 1, 1, 1)), self._grid
        for floor, box in grid.layers(target, [grid.box]):
            self._shadows.draw_units(frame, floor, box)
        self._shadowed.set(self._shadows.cells_of_units(frame, self._map, grid.box))

    def find_surfaces(self, frame: Frame) -> None:
        """Work out the surfaces that the cells to be relit lack, from the picture's depth."""
        still = frame.still
        if not (still and (self._relit or self._shadowed)):
            return
        first, *others = (each.cells.marked for each in (self._relit, self._shadowed) if each)
        stale = still.unknown
        if np.count_nonzero(missing := stale.marked & (first | others[0] if others else first)):
            stale.marked[missing] = False
            self._unknown.set(stale._replace(marked=missing))
            part = frame.but(target=still.surfaces(), crop=still.crop, clip=still.crop)
            part.bind()
            still.picture.depth_attachment.use(SPARE_UNIT)  # type: ignore[union-attr]
            frame.ctx.enable_only(moderngl.NOTHING)
            self._unknown.draw(
                part, "surface.glsl", kept_depth=SPARE_UNIT, has_flat_art=still.has_flat_art
            )
            frame.bind()

    def draw_lamps(self, frame: Frame) -> None:
        """Replace the lit cells with those of the still picture, times the gain map."""
        if self._relit and frame.still:
            frame.ctx.enable_only(moderngl.NOTHING)
            _apply(frame, frame.still, self._relit, frame.still.picture)

    def draw_shadows(self, frame: Frame) -> None:
        """Multiply the cells around units by the map of their shadows."""
        if self._shadowed and frame.still:
            frame.blend(moderngl.ZERO, moderngl.SRC_COLOR)
            _apply(frame, frame.still, self._shadowed, self._maps["shadows"], "SHADOWS")


def _apply(frame: Frame, still: StillPicture, quads: CellQuads, source: Any, *defines: str) -> None:
    source.color_attachments[0].use(PICTURE_UNIT)
    still.surfaces().color_attachments[0].use(SPARE_UNIT)  # type: ignore[union-attr]
    textures = {"source": PICTURE_UNIT, "surfaces": SPARE_UNIT}
    quads.draw(frame, "relight.glsl", *defines, kept_crop=still.crop, **textures)
