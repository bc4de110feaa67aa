"""The art that comes with the engine, by name."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

from isolume import checks
from isolume.jit import Array
from isolume.maps.sheets.load import load_sprite
from isolume.maps.sprite import Animation, Sprite, read_pixels


@cache
def _manifest() -> Any:
    return json.loads((files("isolume.assets") / "art.json").read_bytes())


def _pixels(file: str) -> Array:
    return read_pixels(str(files("isolume.assets") / file))


def is_name(source: object) -> bool:
    """Built-in names have no dot or slash, which tells them from paths."""
    return isinstance(source, str) and not set(source) & set("./\\")


@cache
def texture(name: str) -> tuple[Array, int]:
    """A texture's pixels, and how many tiles they span."""
    entry = checks.choice("built-in texture", name, _manifest()["textures"])
    return _pixels(entry["file"]), entry["span"]


@cache
def sprite(name: str) -> Sprite:
    entry = checks.choice("built-in sprite", name, _manifest()["sprites"])
    options = {key: value for key, value in entry.items() if key != "file"}
    options["animations"] = {
        key: Animation(**value) for key, value in entry.get("animations", {}).items()
    }
    if "glow" in entry:
        options["glow"] = _pixels(entry["glow"])
    return load_sprite(_pixels(entry["file"]), smooth=True, **options)
