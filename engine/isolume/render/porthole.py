"""The circle around the hero in which whatever hides him fades."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import moderngl
import numpy as np

from isolume.core.arrays import Array
from isolume.maps.map import Map
from isolume.maps.terrain import FLUID_LEVEL
from isolume.render.cells import Cells
from isolume.render.draping import drape
from isolume.render.extract import Extract
from isolume.render.frame import PICTURE_UNIT, TRANSPARENT, Frame, StillPicture
from isolume.render.gpu.device import Device, odd
from isolume.render.passes import sprite_lists as lists
from isolume.render.passes.sprites import SpritePass
from isolume.render.view import CELL, Box, View

PORTHOLE_DIAMETER = 3.4
"""The width in tiles of the circle around the hero in which whatever hides him fades."""
FADED_RADIUS = 0.46
"""Beyond this share of the diameter from its middle, the fading is too faint to see."""


class Porthole(NamedTuple):
    """The square of the picture around the hero, which is drawn again without what is in front."""

    box: Box
    near: float
    """Only fragments that are nearer than this depth are cut away."""
    min_height: float
    """Nothing lower than this is cut away. It is in pixels above height 0."""

    @staticmethod
    def around_hero(extract: Extract, view: View) -> "Porthole | None":
        """Return the hero's porthole, or None if there is no hero in view or he is too small."""
        if extract.hero is None or view.tile_pixels < 16:
            return None
        rows, units = np.array([extract.hero]), extract.units
        place, altitude = extract.drawn_at(rows)[0], float(units["altitude"][rows[0], 0])
        z = max(float(extract.heights_of(rows)[0]), FLUID_LEVEL)
        x, y, near = view.project(np.array([*place, z])).tolist()
        side = odd(min(round(PORTHOLE_DIAMETER * view.tile_pixels), 1000))
        left, top = round(x - side / 2), round(y - (0.6 + altitude) * view.rise - side / 2)
        if not (-side < left < view.size[0] and -side < top < view.size[1]):
            return None
        box = left, top, left + side, top + side
        return Porthole(box, near + 0.4 * view.tile_pixels, (z + 0.3) * view.rise)

    def holds(self, pixel: tuple[int, int]) -> bool:
        """Return whether a pixel is in the part of the circle that is clearly seen through."""
        left, top, right, bottom = self.box
        return math.dist(pixel, ((left + right) / 2, (top + bottom) / 2)) < 0.4 * (right - left)

    def apply_to(self, frame: Frame) -> Frame:
        """Return a copy of a frame whose shaders discard what is in front of the hero."""
        cutaway = self.near, frame.crop[3] + self.min_height
        return frame.but(uniforms=frame.uniforms | {"cutaway": cutaway}, cuts_away=True)


class PortholePass:
    """Draws the hero's surroundings again without what is in front of him, and blends that in."""

    def __init__(self, device: Device, sprites: SpritePass) -> None:
        self._device, self._sprites, self._quad = device, sprites, device.quad()
        self._targets: list[moderngl.Framebuffer] = []

    def draw(
        self,
        frame: Frame,
        porthole: Porthole,
        map: Map,
        has_flat_art: bool,
        draw_still: Callable[[Frame], None],
        draw_live: Callable[[Frame], None],
    ) -> None:
        """Draw the part of the porthole in which anything is cut away, which is often none."""
        box = porthole.box
        if not (clip := box if has_flat_art else self._covered_part(frame, porthole, map)):
            return
        device, side = self._device, box[2] - box[0]
        if not self._targets or self._targets[0].size != (side, side):
            makers = device.target_with_depth, device.target_with_depth, device.target_for_bytes
            self._targets = [make((side, side)) for make in makers]
        still, whole, surfaces = self._targets
        inside = porthole.apply_to(frame.but(target=still, crop=box, clip=box))
        inside.bind()
        inside.clear(TRANSPARENT)
        inside.clip = clip
        inside.scissor(None)
        draw_still(inside)
        device.blit(still, (0, 0, side, side), whole, (0, 0))
        inside.target = whole
        inside.bind()
        unknown = Cells.over(frame.view.kept_box, False)
        unknown.mark(np.array(frame.view.on_plane(clip)))
        inside.still = StillPicture(still, lambda: surfaces, unknown, box, has_flat_art)
        draw_live(inside)
        frame.target.viewport = box[0], frame.view.size[1] - box[3], side, side
        frame.scissor(clip)
        frame.target.use()
        frame.blend(moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA)
        picture: Any = whole.color_attachments[0]
        picture.use(PICTURE_UNIT)
        self._quad.draw(frame.program("porthole.glsl", picture=PICTURE_UNIT))
        frame.bind()

    def _covered_part(self, frame: Frame, porthole: Porthole, map: Map) -> Box | None:
        """Return a box of the picture around all that the porthole may cut away, if anything."""
        view, store = frame.view, self._sprites.store
        left, top, right, bottom = box = view.on_plane(porthole.box)
        near, min_height = porthole.near + view.corner[1], porthole.min_height / view.rise
        scenery = self._sprites.groups.scenery.entries
        lowest = 0.0 if self._sprites.models else lists.LOW_SCENERY  # a model's box is no measure
        boxes = [
            lists.boxes_in_front(
                store.records, scenery, store.params, box, near, min_height, lowest
            )
        ]
        if (highest := frame.heights[1]) > min_height:
            corner = left - left % CELL, int(near) - int(near) % CELL
            feet = Cells.over(
                (*corner, right, max(round(bottom + highest * view.rise), corner[1])), True
            )
            shown = Cells.over((corner[0], top, right, bottom), False)
            drape(feet, shown, map, view, (min_height, math.inf))
            boxes.append(shown.rectangles() + (shown.left, shown.top) * 2)
        return _around_those_in_circle(np.concatenate(boxes) - view.corner * 2, porthole.box)


def _around_those_in_circle(boxes: Array, square: Box) -> Box | None:
    """Return the part of a square that holds the (n, 4) boxes that reach into its circle."""
    if not len(boxes):
        return None
    middle = np.add(square[:2], square[2:]) / 2
    apart = np.maximum(np.maximum(boxes[:, :2] - middle, middle - boxes[:, 2:]), 0)
    boxes = boxes[np.hypot(*apart.T) < FADED_RADIUS * (square[2] - square[0])]
    if not len(boxes):
        return None
    left, top = np.maximum(boxes[:, :2].min(axis=0), square[:2]).astype(int).tolist()
    right, bottom = np.minimum(boxes[:, 2:].max(axis=0) + 1, square[2:]).astype(int).tolist()
    return left, top, right, bottom
