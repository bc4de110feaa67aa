"""The art that comes with the engine, by name."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

from isolume.art.animation import Animation
from isolume.art.images import read_pixels
from isolume.art.sheets.load import read_sprite
from isolume.core import checks
from isolume.core.arrays import Array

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
    """Read a built-in sprite, and return the fields of its `Sprite`."""
    entry = checks.choice("built-in sprite", name, _manifest()["sprites"])
    options = {key: value for key, value in entry.items() if key not in ("file", "normals")}
    options["animations"] = {
        key: Animation(**value) for key, value in entry.get("animations", {}).items()
    }
    if "glow" in entry:
        options["glow"] = _path(entry["glow"])
    return read_sprite(_path(entry["file"]), smooth=True, **options)


def normal_map(name: str) -> Array:
    """Read a built-in sprite's normals, shaped like its cells. Only a renderer ever needs them."""
    entry = _manifest()["sprites"][name]
    (width, height), half_size = entry["frame_size"], read_pixels(_path(entry["normals"]))
    sheet = half_size.view("u4").repeat(2, axis=0).repeat(2, axis=1).view("u1")
    return sheet.reshape(entry["facings"], height, -1, width, 4).swapaxes(1, 2)
