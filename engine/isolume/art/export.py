"""Writes a sprite as a packed sheet, in the JSON hash of TexturePacker that most engines read."""

import json
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from isolume.art.sheets.names import COMPASS
from isolume.art.sprite import Sprite
from isolume.core.arrays import Array
from isolume.core.errors import Error
from isolume.core.writing import replacing

PADDING = 2


def write_sheet(sprite: Sprite, path: Path, keep: Iterable[Path] = ()) -> list[Path]:
    """Write a JSON file, and beside it the pictures of a sprite's colours, normals and glow.

    Frames are named as in "walk/sw/0", so the sprite's facings must divide 16. It returns the
    paths that it wrote, and refuses to write over any in `keep`.
    """
    facings, _, tall, wide, _ = sprite.cells.shape
    cells, runs, durations = dict[str, tuple[int, int]](), {}, dict[str, int]()
    for name, animation in sprite.animations.items():
        for facing, point in enumerate(COMPASS[:: len(COMPASS) // facings]):
            run = f"{name}/{point}" if facings > 1 else name
            runs[run] = [f"{run}/{number}" for number in range(len(animation.frames))]
            cells |= {key: (facing, n) for key, n in zip(runs[run], animation.frames, strict=True)}
            durations |= dict.fromkeys(runs[run], round(1000 / animation.fps))
    boxes = np.array(
        [
            Image.fromarray(sprite.cells[at][..., 3]).getbbox() or (0, 0, 1, 1)
            for at in cells.values()
        ]
    )
    corners, size = _packed(boxes[:, 2:] - boxes[:, :2] + PADDING)
    parts = {"": sprite.cells, "_normals": sprite.normals, "_glow": sprite.glow}
    pictures = {
        path.with_name(f"{path.stem}{suffix}.png"): (part, np.zeros((*size[::-1], 4), np.uint8))
        for suffix, part in parts.items()
        if part is not None
    }
    for file in {each.resolve() for each in keep} & {each.resolve() for each in pictures}:
        raise Error(f"the sheet would replace {file}, which it is made from: give it another name")
    frames: dict[str, Any] = {}
    pivot = {"x": sprite.pivot[0] / wide, "y": sprite.pivot[1] / tall}
    for key, (left, top, right, bottom), (x, y) in zip(cells, boxes.tolist(), corners, strict=True):
        w, h = right - left, bottom - top
        for part, sheet in pictures.values():
            sheet[y : y + h, x : x + w] = part[cells[key]][top:bottom, left:right]
        frames[key] = {
            "frame": {"x": x, "y": y, "w": w, "h": h},
            "rotated": False,
            "trimmed": True,
            "spriteSourceSize": {"x": left, "y": top, "w": w, "h": h},
            "sourceSize": {"w": wide, "h": tall},
            "pivot": pivot,
            "anchor": pivot,
            "duration": durations[key],
        }
    meta = {"image": f"{path.stem}.png", "format": "RGBA8888", "scale": "1"}
    document = {
        "frames": frames,
        "animations": runs,
        "meta": meta | {"size": dict(zip("wh", size, strict=True))},
    }
    try:
        for file, (_, sheet) in pictures.items():
            with replacing(file) as draft:
                Image.fromarray(sheet).save(draft)
        with replacing(path) as draft:
            draft.write_text(json.dumps(document), "utf-8")
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror}") from None
    return [path, *pictures]


def _packed(sizes: Array) -> tuple[list[tuple[int, int]], tuple[int, int]]:
    """Return a corner for each (width, height), on shelves, and the size of the whole sheet."""
    width = max(math.isqrt(int(sizes.prod(axis=1).sum() * 1.1)), int(sizes[:, 0].max()))
    corners, x, y, shelf = [(0, 0)] * len(sizes), 0, 0, 0
    for index in np.argsort(-sizes[:, 1], kind="stable").tolist():
        wide, tall = sizes[index].tolist()
        if x + wide > width:
            x, y, shelf = 0, y + shelf, 0
        corners[index], x, shelf = (x, y), x + wide, max(shelf, tall)
    return corners, (width, y + shelf)
