"""The uniforms of lib/view.glsl, which tell shaders about the camera."""

import math
from functools import lru_cache

from isolume.maps.projection import Projection
from isolume.render.frame import GUARD_BAND
from isolume.render.gpu.shaders import Uniforms
from isolume.render.view import View

KEY_LIGHT_TURN, KEY_LIGHT_HEIGHT = math.radians(60), math.radians(53)
"""The light that shades terrain comes from the upper left of the screen, as in the built-in art."""
DEPTH_REACH = 600
"""Tiles of height, above and below, that the depth buffer covers."""
DEPTH_STEP = 2048
"""Depth counts from a multiple of this many pixels, so that the kept depth can be scrolled."""


def view_uniforms(view: View) -> Uniforms:
    """Return the uniforms that depend on the view alone."""
    (left, top, right, bottom), (x, y) = view.kept_box, view.corner
    fixed = _projection_uniforms(view.projection, view.turns, view.scale)
    right_x, down_x, _, right_y, down_y, *_ = fixed["to_picture"]
    down = view.origin[0] * down_x + view.origin[1] * down_y - y
    return fixed | {
        "origin": view.origin,
        "origin_pixel": (view.origin[0] * right_x + view.origin[1] * right_y - x, down, down),
        "clip_middle": (
            (left + right) / 2 - x,
            (top + bottom) / 2 - y,
            top - top % DEPTH_STEP + DEPTH_STEP - y,
        ),
        "to_clip": (
            2 / (right - left + 2 * GUARD_BAND),
            -2 / (bottom - top + 2 * GUARD_BAND),
            -1 / (bottom - top + DEPTH_STEP + DEPTH_REACH * view.rise),
        ),
    }


@lru_cache(maxsize=16)
def _projection_uniforms(projection: Projection, turns: int, scale: float) -> Uniforms:
    view, front = View(projection, turns, scale, (0, 0, 0), (1, 1)), projection._front(turns)
    level, turn = math.cos(KEY_LIGHT_HEIGHT), front + KEY_LIGHT_TURN
    return {
        "to_picture": tuple(view.matrix.ravel().tolist()),
        "to_ground": tuple(view.to_ground.ravel().tolist()),
        "zoom": scale,
        "tile_pixels": view.tile_pixels,
        "front": front,
        "key_light": (level * math.cos(turn), level * math.sin(turn), math.sin(KEY_LIGHT_HEIGHT)),
    }
