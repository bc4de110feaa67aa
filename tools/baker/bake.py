"""Bakes one named piece of art into an assets folder and records it in the manifest."""

import io
import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from baker.catalog import SPRITES
from baker.quantize import indexed, quantize_glow, quantize_normals, quantize_sprite
from baker.sheet import render_sheet
from baker.textures import TEXTURES
from baker.textures.patterns import SPAN

NAMES = list(TEXTURES | SPRITES)


def bake(name: str, assets: Path) -> list[Path]:
    """Write the texture, the sprite or both called `name`, update art.json, return the images."""
    # Seeding by name makes each piece independent of what else is baked, and in which order.
    seed = zlib.crc32(name.encode())
    written = []
    if name in TEXTURES:
        colors = np.clip(TEXTURES[name](np.random.default_rng(seed)), 0, 1)
        pixels = np.rint(colors * 255).astype(np.uint8)
        file = f"textures/{name}.png"
        written.append(_store(assets / file, Image.fromarray(pixels)))
        _record(assets / "art.json", "textures", name, {"file": file, "span": SPAN})
    if name in SPRITES:
        sheet = render_sheet(SPRITES[name], np.random.default_rng(seed))
        files = {"file": f"sprites/{name}.png"}
        written.append(_store(assets / files["file"], indexed(quantize_sprite(sheet.pixels))))
        if sheet.glow.any():
            files["glow"] = f"sprites/{name}.glow.png"
            written.append(_store(assets / files["glow"], indexed(quantize_glow(sheet.glow))))
        files["normals"] = f"sprites/{name}.normals.png"
        written.append(_store(assets / files["normals"], indexed(quantize_normals(sheet.normals))))
        _record(assets / "art.json", "sprites", name, files | sheet.entry)
    return written


def _store(path: Path, image: Image.Image) -> Path:
    encoded = io.BytesIO()
    image.save(encoded, "png", optimize=True)
    _replace(path, encoded.getvalue())
    return path


def _record(path: Path, section: str, name: str, entry: dict[str, Any]) -> None:
    manifest = json.loads(path.read_text()) if path.exists() else {"textures": {}, "sprites": {}}
    manifest[section][name] = entry
    # One entry a line, so that a diff shows which pieces changed.
    blocks = []
    for title, entries in manifest.items():
        lines = ",\n".join(f'    "{key}": {json.dumps(entries[key])}' for key in sorted(entries))
        blocks.append(f'  "{title}": {{\n{lines}\n  }}')
    _replace(path, ("{\n" + ",\n".join(blocks) + "\n}\n").encode())


def _replace(path: Path, content: bytes) -> None:
    """Write through a rename, so that a running game never reads half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(content)
    partial.replace(path)
