"""The JSON that Aseprite and TexturePacker export beside a sheet."""

import re
from bisect import bisect_right
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np
from msgspec import Meta, Struct, field

from isolume import checks
from isolume.errors import Error
from isolume.jit import Array
from isolume.maps.sheets.model import MOST_FRAMES, Frame, Run, Sheet, check_frame_count
from isolume.maps.sheets.names import natural_key, runs_by_name
from isolume.maps.sprite import LARGEST_PICTURE, Source, read_pixels
from isolume.reading import beside, read_json

Side = Annotated[int, Meta(ge=0, le=LARGEST_PICTURE)]
Index = Annotated[int, Meta(ge=0, le=MOST_FRAMES)]
Number = Annotated[float, Meta(ge=-1e5, le=1e5)]


class Point(Struct):
    x: Number
    y: Number


class Box(Struct):
    w: Side
    h: Side
    x: Side = 0
    y: Side = 0


class Packed(Struct, rename="camel"):
    frame: Box
    """Its width and height are those from before it was rotated."""
    filename: str = ""
    rotated: bool = False
    sprite_source_size: Box | None = None
    source_size: Box | None = None
    duration: Annotated[int, Meta(ge=0, le=1_000_000)] | None = None
    pivot: Point | None = None
    """As a share of the untrimmed size. The export for PixiJS calls it `anchor`."""
    anchor: Point | None = None


class Tag(Struct):
    name: str
    first: Index = field(name="from")
    last: Index = field(name="to")
    direction: Literal["forward", "reverse", "pingpong", "pingpong_reverse"] = "forward"
    repeat: Index = 0


class SliceKey(Struct):
    frame: Index
    bounds: Point
    pivot: Point | None = None


class Part(Struct):
    """A slice or a layer."""

    name: str = ""
    keys: list[SliceKey] = []


class About(Struct, rename="camel"):
    image: str = ""
    frame_tags: list[Tag] = []
    slices: list[Part] = []
    layers: list[Part] = []


class Document(Struct):
    frames: dict[str, Packed] | list[Packed]
    meta: About = field(default_factory=About)
    animations: dict[str, list[str]] = {}


def _document(path: Path) -> Document:
    if isinstance(plain := read_json(path), dict) and "textures" in plain:
        raise Error("it is a multi-page atlas; export it as JSON (Hash) or (Array), on one page")
    return msgspec.convert(plain, Document, strict=False)


def picture_of(path: Path, about: About | None = None) -> Path:
    image = (about or _document(path).meta).image
    return Path(beside(path, image)) if image else path.with_suffix(".png")


def read_packed(path: Path, picture: Source | None = None) -> Sheet:
    """`picture` stands in for the image that the file names."""
    document = _document(path)
    if isinstance(entries := document.frames, dict):
        names = list(entries)
        # Tags count frames in order, which a tool that sorts keys does not keep.
        if len({re.sub(r"\d+(?=\D*$)", "", name) for name in names}) == 1:
            names.sort(key=natural_key)
        entries = [entries[name] for name in names]
    else:
        names = [each.filename for each in entries]
    check_frame_count(len(entries))
    about = document.meta
    if len(about.layers) > 1 and any(f"({each.name})" in names[0] for each in about.layers):
        raise Error("its layers are separate frames; export it without Split Layers")
    if picture is None:
        picture = picture_of(path, about)
    pixels, pivots = read_pixels(picture), _slice_pivots(about.slices, len(entries))
    frames = [_frame(pixels, *each) for each in zip(names, entries, pivots, strict=True)]
    return Sheet(frames, _runs(document, names))


def _frame(sheet: Array, name: str, packed: Packed, pivot: checks.Pair | None) -> Frame:
    box = packed.frame
    wide, tall = (box.h, box.w) if packed.rotated else (box.w, box.h)
    pixels = sheet[box.y : box.y + tall, box.x : box.x + wide]
    if pixels.shape[:2] != (tall, wide):
        raise Error(f"frame {name!r} lies outside the {sheet.shape[1]}x{len(sheet)} image")
    whole, trim = packed.source_size or box, packed.sprite_source_size or Box(box.w, box.h)
    size = max(whole.w, trim.x + box.w, 1), max(whole.h, trim.y + box.h, 1)
    if share := packed.pivot or packed.anchor:
        pivot = share.x * whole.w, share.y * whole.h
    upright = np.rot90(pixels) if packed.rotated else pixels  # packed a quarter turn clockwise
    return Frame(upright, size, (trim.x, trim.y), pivot, packed.duration)


def _slice_pivots(slices: list[Part], count: int) -> list[checks.Pair | None]:
    """From the slice called "pivot", or else the first with one. A key holds until the next."""
    for each in sorted(slices, key=lambda each: each.name.lower() != "pivot"):
        keys = sorted(
            (key.frame, (key.bounds.x + key.pivot.x, key.bounds.y + key.pivot.y))
            for key in each.keys
            if key.pivot
        )
        if keys:
            starts = [start for start, _ in keys]
            return [keys[max(bisect_right(starts, n) - 1, 0)][1] for n in range(count)]
    return [None] * count


def _runs(document: Document, names: list[str]) -> list[Run]:
    runs = []
    for tag in document.meta.frame_tags:
        if not tag.first <= tag.last < len(names):
            raise Error(
                f"tag {tag.name!r} runs from frame {tag.first} to {tag.last}, "
                f"of only {len(names)} frames"
            )
        runs.append(Run(tag.name, range(tag.first, tag.last + 1), tag.direction, tag.repeat))
    numbers = {name: number for number, name in enumerate(names)}
    for name, frames in document.animations.items():
        if missing := [each for each in frames if each not in numbers]:
            raise Error(f"animation {name!r} uses {missing[0]!r}, which is not a frame")
        check_frame_count(len(frames))
        runs.append(Run(name, [numbers[each] for each in frames]))
    return runs or runs_by_name(names)
