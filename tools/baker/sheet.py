"""Lays a sprite's frames out on a grid and describes the grid for the manifest."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baker.mesh import TEAM, WORN, Mesh, Rng, rotation
from baker.render import EYE, TILE_WIDTH, Frame, render

ALIGNMENT = 4  # cells and pivots stay on whole pixels through two halvings


@dataclass(frozen=True)
class Animation:
    frames: int
    fps: int
    loop: bool = True


@dataclass(frozen=True)
class Sprite:
    """A recipe. `build` gives the model, or one model a frame in the order of `animations`."""

    build: Callable[[Rng], Mesh | Sequence[Mesh]]
    headings: Sequence[float] = (0,)
    footprint: tuple[float, float] | None = None
    animations: Mapping[str, Animation] = field(default_factory=dict)
    grounded: bool = True  # has a contact shadow, and is hidden below z = 0
    extras: Mapping[str, float | bool] = field(default_factory=dict)  # copied to the manifest


@dataclass(frozen=True)
class Sheet:
    """A row per facing and a column per frame."""

    pixels: NDArray[np.uint8]
    glow: NDArray[np.uint8]  # emitted RGB, which shares the alpha of `pixels`
    normals: NDArray[np.uint8]  # RGB at half the size
    entry: dict[str, Any]


def render_sheet(sprite: Sprite, rng: Rng) -> Sheet:
    built = sprite.build(rng)
    models = [built] if isinstance(built, Mesh) else built
    columns = [list(render(model, sprite.headings, sprite.grounded)) for model in models]
    pixels, frame_size, pivot = _pack(columns)
    opaque_rows = np.flatnonzero((pixels[: frame_size[1], : frame_size[0], 3] >= 128).any(axis=1))
    entry: dict[str, Any] = {
        "frame_size": frame_size,
        "pivot": pivot,
        "above_pivot": int(pivot[1] - opaque_rows[0]) if len(opaque_rows) else 0,
        "tile_width": TILE_WIDTH,
        "facings": len(sprite.headings),
    }
    worn = models[0].vertices[:, WORN] > 0
    if models[0].vertices[worn | ~worn.any(), TEAM].any():
        entry["team_color"] = True
    if worn.any():  # its wearer is cut out of it, so it is always in front. Nearer gear is higher.
        middle = models[0].points[worn].mean(0)
        entry["z_index"] = [
            round(20 + 10 * (rotation(z=h) @ middle @ EYE)) for h in sprite.headings
        ]
    if sprite.footprint:
        entry["footprint"] = list(sprite.footprint)
    entry |= sprite.extras
    first = 0
    for name, animation in sprite.animations.items():
        frames = list(range(first, first + animation.frames))
        timing = {"frames": frames, "fps": animation.fps, "loop": animation.loop}
        entry.setdefault("animations", {})[name] = timing
        first += animation.frames
    return Sheet(pixels[..., :4], pixels[..., 4:7], _halved(pixels[..., 7:]), entry)


def _halved(normals: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The mean of each 2×2 normals. Where there are none, it faces the viewer."""
    vectors = (normals - 128.0) * normals.any(-1, keepdims=True)
    sums = vectors.reshape(len(normals) // 2, 2, -1, 2, 3).sum((1, 3))
    sums[..., 2] += 1e-3
    units = sums / np.linalg.norm(sums, axis=-1, keepdims=True)
    return np.rint(units * 127 + 128).astype(np.uint8)


def _pack(columns: list[list[Frame]]) -> tuple[NDArray[np.uint8], list[int], list[int]]:
    frames = [frame for column in columns for frame in column]
    starts = np.array([(frame.left, frame.top) for frame in frames])
    ends = starts + [frame.pixels.shape[1::-1] for frame in frames]
    # A clear pixel all round stops filtering from bleeding between cells.
    pivot = -((starts.min(0) - 1) // ALIGNMENT) * ALIGNMENT
    width, height = pivot - (-(ends.max(0) + 1) // ALIGNMENT) * ALIGNMENT
    sheet = np.zeros((height * len(columns[0]), width * len(columns), 10), np.uint8)
    for column, facings in enumerate(columns):
        for row, frame in enumerate(facings):
            x, y = column * width + pivot[0] + frame.left, row * height + pivot[1] + frame.top
            sheet[y : y + frame.pixels.shape[0], x : x + frame.pixels.shape[1]] = frame.pixels
    return sheet, [int(width), int(height)], pivot.tolist()
