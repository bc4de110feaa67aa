"""Renders a model in the engine's projection, with an outline and a ground shadow."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from baker.lighting import Lighting
from baker.mesh import GLOW, INK, Array, Mesh, rotation, unit
from baker.raster import interpolate, outline, rasterise

TILE_WIDTH = 128
SCREEN = np.array([[64, -64, 0], [32, 32, -71.55]])
EYE = unit([1, 1, 64 / 71.55])
SUPERSAMPLE = 3
MARGIN = 18  # room for the outline and the shadow's blur
# Steeper than the sun, which keeps shadows short and sprite cells small.
SHADOW_SLANT = np.array([0.23, -0.17])
CONTACT_HEIGHT = 0.16  # parts lower than this also darken the ground all round them
SHADOW_OPACITY = 0.345


@dataclass(frozen=True)
class Frame:
    """Straight-alpha pixels, with their top left corner relative to the model's origin."""

    pixels: NDArray[np.uint8]
    left: int
    top: int


def render(
    model: Mesh, headings: Sequence[float], grounded: bool = True, shadow_pinch: float = 0
) -> Iterator[Frame]:
    """One frame per heading. A grounded model casts a shadow and is hidden below z = 0."""
    lighting = Lighting(model)
    for heading in headings:
        turn = rotation(z=heading)
        world = model.points @ turn.T
        on_screen, on_ground = world @ SCREEN.T, _cast(world, shadow_pinch) @ SCREEN[:, :2].T
        both = np.concatenate([on_screen, on_ground])
        corner = np.floor(both.min(0)).astype(int) - MARGIN
        width, height = np.ceil(both.max(0)).astype(int) + MARGIN - corner
        above_floor = world[:, 2].copy() if grounded else np.ones(len(world))

        projected = np.column_stack([(on_screen - corner) * SUPERSAMPLE, world @ EYE])
        buffers = rasterise(
            projected, model.triangles, above_floor, height * SUPERSAMPLE, width * SUPERSAMPLE
        )
        body = _paint(lighting, turn, *buffers)
        shadow = np.zeros((height, width))
        if grounded:
            shadow = _shadow(model, on_ground - corner, above_floor, height, width)
        yield _cropped(_compose(body, shadow), *corner)


def _paint(lighting: Lighting, turn: Array, depth: Array, nearest: Array, weights: Array) -> Array:
    """Premultiplied red, green, blue, team amount and coverage at the final size."""
    model, covered = lighting.model, nearest >= 0
    samples = interpolate(model.vertices, model.triangles[nearest[covered]], weights[covered])
    image = np.zeros((*depth.shape, 5), np.float32)
    image[covered, :4] = lighting.shade(samples, turn, EYE)
    image[..., 4] = covered
    ink = np.zeros(depth.shape, np.float32)
    ink[covered] = samples[:, INK]
    image = outline(image, depth, ink, SUPERSAMPLE, 0.36)
    rows = sum(image[offset::SUPERSAMPLE] for offset in range(SUPERSAMPLE))
    return sum(rows[:, offset::SUPERSAMPLE] for offset in range(SUPERSAMPLE)) / SUPERSAMPLE**2


def _cast(world: Array, pinch: float) -> Array:
    """Where on the ground each point's shadow falls."""
    heights = world[:, 2:]
    return world[:, :2] * (1 - pinch * np.clip(heights * 2, 0, 1)) + heights * SHADOW_SLANT


def _blurred(mask: Array, radius: float) -> Array:
    image = Image.fromarray((mask * 255).astype(np.uint8))
    return np.asarray(image.filter(ImageFilter.GaussianBlur(radius))) / 255


def _shadow(model: Mesh, on_ground: Array, heights: Array, height: int, width: int) -> Array:
    opaque = model.triangles[model.vertices[model.triangles[:, 0], GLOW] < 1]
    # Depth comes out as minus the height of the lowest thing overhead.
    depth, nearest, _ = rasterise(
        np.column_stack([on_ground, -heights]), opaque, heights, height, width
    )
    cast = _blurred((nearest >= 0) * np.clip(1 + depth * 0.1, 0.75, 1), 3)
    contact = _blurred(depth > -CONTACT_HEIGHT, 5)
    return np.clip(np.maximum(cast * 1.15, contact * 3) - 0.06, 0, 1) * SHADOW_OPACITY


def _compose(body: Array, shadow: Array) -> NDArray[np.uint8]:
    coverage = body[..., 4]
    alpha = coverage + shadow * (1 - coverage)
    channels = np.rint(body[..., :4] / np.maximum(alpha, 1e-6)[..., None] * 255)
    red, green, blue, team = np.moveaxis(channels, -1, 0)
    # The engine reads any excess of red and blue over green as team paint, so only that has any.
    green = np.maximum(green, np.minimum(red, blue))
    pixels = np.stack([red + team, green, blue + team, np.rint(alpha * 255)], -1)
    pixels[pixels[..., 3] == 0] = 0
    return pixels.clip(0, 255).astype(np.uint8)


def _cropped(pixels: NDArray[np.uint8], left: int, top: int) -> Frame:
    rows, columns = np.nonzero(pixels[..., 3])
    inside = pixels[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    return Frame(inside, int(left + columns.min()), int(top + rows.min()))
