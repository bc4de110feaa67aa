"""The art that comes with the engine, by name."""

import json
from concurrent.futures import Future
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from isolume.art.animation import Animation
from isolume.art.images import opened, read_pixels, to_rgba
from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.threads import spare_threads

_textures: dict[str, Array] = {}


@cache
def _manifest() -> Any:
    return json.loads((files("isolume.assets") / "art.json").read_bytes())


def _path(file: str) -> str:
    return str(files("isolume.assets") / file)


def is_name(source: object) -> bool:
    """Return whether a source is a built-in name, which unlike a path has no dot or slash."""
    return isinstance(source, str) and not set(source) & set("./\\")


def names(kind: str) -> list[str]:
    """Return the names of the built-in "sprites" or "textures", as `kind` says."""
    return list(_manifest()[kind])


def actors() -> list[str]:
    """Return the names of the built-in sprites that walk, but for gear."""
    entries = _manifest()["sprites"].items()
    return [name for name, entry in entries if _walks(entry) and "z_index" not in entry]


def props() -> list[str]:
    """Return the names of the built-in sprites that do not walk."""
    return [name for name, entry in _manifest()["sprites"].items() if not _walks(entry)]


def _walks(entry: dict[str, Any]) -> bool:
    return "walk" in entry.get("animations", {})


def texture(name: str) -> tuple[Array, int]:
    """Return a built-in texture's RGBA pixels, and how many tiles they span."""
    entry = checks.choice("built-in texture", name, _manifest()["textures"])
    if name not in _textures:
        _textures[name] = read_pixels(_path(entry["file"]))
    return _textures[name], entry["span"]


def texture_name(pixels: Array) -> str | None:
    """Return the name of the built-in texture that is this very array, or None."""
    return next((name for name, each in _textures.items() if each is pixels), None)


def sprite_fields(name: str) -> dict[str, Any]:
    """Return the fields of a built-in `Sprite`, but for its pictures. This reads no file."""
    entry = checks.choice("built-in sprite", name, _manifest()["sprites"])
    animations = entry.get("animations", {"idle": {"frames": [0]}})
    return {
        "pivot": checks.pair("pivot", entry["pivot"]),
        "animations": {key: Animation(**value) for key, value in animations.items()},
        "smooth": True,
        "sway": float(entry.get("sway", 0)),
        "footprint": checks.pair("footprint", entry.get("footprint", (0, 0))),
        "z_index": tuple(entry.get("z_index", [1])),
        "_pixels_above_pivot": float(entry["above_pivot"]),
        **{key: entry[key] for key in ("team_color", "glow_at_night") if key in entry},
        **{key: float(entry[key]) for key in ("tile_width", "height", "deck") if key in entry},
    }


class Sheet:
    """A built-in sprite's colours, glow or normals. Index it by [facing, frame], as `cells`.

    Its file is read only when a frame is wanted, and is kept as one byte for each pixel.
    """

    def __init__(self, file: str, entry: dict[str, Any]) -> None:
        self._file = Path(_path(file))
        frames = [each["frames"] for each in entry.get("animations", {}).values()]
        count, (width, height) = max(map(max, frames), default=0) + 1, entry["frame_size"]
        self.shape = entry["facings"], count, height, width, 4

    def __getitem__(self, frames: Any) -> Array:
        indices, palette = self._reading.result()
        colors: Array = palette.take(indices[frames], mode="wrap")
        if colors.shape[-1] < self.shape[3]:  # normals are stored at half the size
            colors = colors.repeat(2, axis=-2).repeat(2, axis=-1)
        return colors[..., None].view(np.uint8)

    def is_read(self) -> bool:
        """Return whether indexing would not wait for the file. If it would, that is being read."""
        return self._reading.done()

    @cached_property
    def _reading(self) -> Future[tuple[Array, Array]]:
        return spare_threads().submit(self._read)

    def _read(self) -> tuple[Array, Array]:
        """Return uint8 [facing, frame, y, x] indices, and the RGBA of each index as a uint32."""
        with opened(self._file) as image:
            swatches = image.crop((0, 0, 256, 1))
            swatches.putdata(range(256))
            (facings, count), indices = self.shape[:2], np.asarray(image)
            indices = indices.reshape(facings, image.height // facings, count, -1).swapaxes(1, 2)
            return indices, to_rgba(swatches).view(np.uint32).ravel()


@cache
def sheets(name: str) -> dict[str, Sheet]:
    """Return a built-in sprite's "cells" and "normals", and its "glow" if it has one."""
    entry = _manifest()["sprites"][name]
    keys = {"cells": "file", "glow": "glow", "normals": "normals"}
    return {part: Sheet(entry[key], entry) for part, key in keys.items() if key in entry}
