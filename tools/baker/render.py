"""Renders a model in the engine's projection, with an outline and a contact shadow."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from baker.lighting import Lighting
from baker.mesh import COLOR, INK, NORMAL, WORN, Array, Mesh, rotation, unit
from baker.raster import FAR, interpolate, outline, rasterise

TILE_WIDTH = 128
SCREEN = np.array([[64, -64, 0], [32, 32, -71.55]])
EYE = unit([1, 1, 64 / 71.55])
TO_NORMAL_MAP = np.array([unit([1, -1, 0]), [0, 0, 1], unit([1, 1, 0])])  # right, up, toward
SUPERSAMPLE = 3
MARGIN = 12  # room for the outline and the shadow's blur
# The engine casts the sun's shadows, so a sprite only darkens the ground right under itself.
CONTACT_HEIGHT = 0.55  # parts higher than this darken nothing
CONTACT_BLUR = 3
SHADOW_OPACITY = 0.28
SPILL_BLUR = 7
SPILL_STRENGTH = 2.2


@dataclass(frozen=True)
class Frame:
    """Straight-alpha RGBA, emitted RGB, then a normal. The corner is from the model's origin."""

    pixels: NDArray[np.uint8]
    left: int
    top: int


def render(model: Mesh, headings: Sequence[float], grounded: bool = True) -> Iterator[Frame]:
    """One frame per heading. A grounded model has a shadow and is hidden below z = 0."""
    lighting = Lighting(model)
    for heading in headings:
        turn = rotation(z=heading)
        world = model.points @ turn.T
        on_screen, on_ground = world @ SCREEN.T, world[:, :2] @ SCREEN[:, :2].T
        both = np.concatenate([on_screen, on_ground])
        corner = np.floor(both.min(0)).astype(int) - MARGIN
        width, height = np.ceil(both.max(0)).astype(int) + MARGIN - corner
        above_floor = world[:, 2].copy() if grounded else np.ones(len(world))

        projected = np.column_stack([(on_screen - corner) * SUPERSAMPLE, world @ EYE])
        buffers = rasterise(
            projected, model.triangles, above_floor, height * SUPERSAMPLE, width * SUPERSAMPLE
        )
        if is_gear := model.vertices[:, WORN].any():
            depth, nearest, _ = buffers
            wearer = model.vertices[model.triangles[nearest, 0], WORN] == 0
            depth[wearer], nearest[wearer] = FAR, -1
        body = _spilled(_paint(lighting, turn, *buffers))
        shadow = np.zeros((height, width))
        if grounded and not is_gear:
            shadow = _shadow(model, on_ground - corner, above_floor, height, width)
        normals = _normals(model, turn, *buffers[1:])
        yield _cropped(np.dstack([_compose(body, shadow), normals]), *corner)


def _paint(lighting: Lighting, turn: Array, depth: Array, nearest: Array, weights: Array) -> Array:
    """Premultiplied RGB, team amount, emitted RGB and coverage at the final size."""
    model, covered = lighting.model, nearest >= 0
    samples = interpolate(model.vertices, model.triangles[nearest[covered]], weights[covered])
    image = np.zeros((*depth.shape, 8), np.float32)
    image[covered, :-1] = lighting.shade(samples, turn, EYE)
    image[..., -1] = covered
    ink = np.zeros(depth.shape, np.float32)
    ink[covered] = samples[:, INK]
    image = outline(image, depth, ink, SUPERSAMPLE, 0.36)
    return _downsampled(image)


def _normals(model: Mesh, turn: Array, nearest: Array, weights: Array) -> NDArray[np.uint8]:
    """Each pixel's mean normal as a colour. It is black where the model is not."""
    covered, image = nearest >= 0, np.zeros((*nearest.shape, 3), np.float32)
    samples = interpolate(model.vertices, model.triangles[nearest[covered]], weights[covered])
    normals = unit(samples[:, NORMAL:COLOR]) @ turn.T
    normals[normals @ EYE < -0.25] *= -1  # sheets such as capes are seen from both sides
    image[covered] = normals @ TO_NORMAL_MAP.T
    mean = _downsampled(image)
    lengths = np.linalg.norm(mean, axis=-1, keepdims=True)
    return np.rint((mean / np.maximum(lengths, 1e-6) * 127 + 128) * (lengths > 0)).astype(np.uint8)


def _downsampled(image: Array) -> Array:
    rows = sum(image[offset::SUPERSAMPLE] for offset in range(SUPERSAMPLE))
    return sum(rows[:, offset::SUPERSAMPLE] for offset in range(SUPERSAMPLE)) / SUPERSAMPLE**2


def _blurred(mask: Array, radius: float) -> Array:
    image = Image.fromarray((mask * 255).astype(np.uint8))
    return np.asarray(image.filter(ImageFilter.GaussianBlur(radius))) / 255


def _spilled(body: Array) -> Array:
    """Let emitted light fall on the parts round it, so that it does not float in the dark."""
    color, emitted = body[..., :3], body[..., 4:7]
    unlit = np.clip(1 - 2 * emitted.max(-1, keepdims=True), 0, 1)
    spill = _blurred(emitted, SPILL_BLUR) * SPILL_STRENGTH * color * unlit
    return np.dstack([body[..., :4], emitted + spill, body[..., 7:]])


def _shadow(model: Mesh, on_ground: Array, heights: Array, height: int, width: int) -> Array:
    # Depth comes out as minus the height of the lowest thing overhead, buried parts included.
    from_below = np.column_stack([on_ground, -heights])
    depth, _, _ = rasterise(from_below, model.triangles, CONTACT_HEIGHT - heights, height, width)
    nearness = np.clip(1 + depth / CONTACT_HEIGHT, 0, 1)
    return np.clip(_blurred(nearness, CONTACT_BLUR) * 2.4 - 0.06, 0, 1) * SHADOW_OPACITY


def _compose(body: Array, shadow: Array) -> NDArray[np.uint8]:
    coverage = body[..., -1]
    alpha = coverage + shadow * (1 - coverage)
    channels = np.rint(body[..., :-1] / np.maximum(alpha, 1e-6)[..., None] * 255)
    red, green, blue, team, *emitted = np.moveaxis(channels, -1, 0)
    # The engine reads any excess of red and blue over green as team paint, so only that has any.
    green = np.maximum(green, np.minimum(red, blue))
    pixels = np.stack([red + team, green, blue + team, np.rint(alpha * 255), *emitted], -1)
    pixels[pixels[..., 3] == 0] = 0
    return pixels.clip(0, 255).astype(np.uint8)


def _cropped(pixels: NDArray[np.uint8], left: int, top: int) -> Frame:
    rows, columns = np.nonzero(pixels[..., 3])
    if not len(rows):  # gear that its wearer hides
        return Frame(pixels[:0, :0], 0, 0)
    inside = pixels[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    return Frame(inside, int(left + columns.min()), int(top + rows.min()))
