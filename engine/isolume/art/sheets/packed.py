"""Cuts the frames out of a sheet that Aseprite or TexturePacker has packed."""

from bisect import bisect_right
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from isolume.art.images import Source, check_pixels, read_pixels
from isolume.art.sheets.atlas import Atlas, read_atlas
from isolume.art.sheets.model import Frame, Run, Sheet, check_frame_count
from isolume.art.sheets.names import runs_by_name, summarize
from isolume.art.sheets.schema import Box, PackedFrame, Part, Tag
from isolume.art.sheets.timeline import Timeline, match_timeline
from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.errors import Error


def read_packed(path: Path, picture: Source | None = None) -> Sheet:
    """Read a sheet from its JSON file. `picture` stands in for the one that the file names."""
    atlas = read_atlas(path)
    names = [each.filename for page in atlas.pages for each in page.frames]
    check_frame_count(len(names))
    meta = atlas.meta
    if len(meta.layers) > 1 and any(f"({each.name})" in names[0] for each in meta.layers):
        raise Error("its layers are separate frames; export it without Split Layers")
    if picture is not None and len(atlas.pages) > 1:
        raise Error(f"it has {len(atlas.pages)} pages, so its normals and glow need a JSON file")
    timeline = match_timeline(names, meta)
    frames = _cut_pages(atlas, picture, _slice_pivots(meta.slices, timeline.numbers))
    runs = [
        Run(tag.name, tagged, tag.direction, tag.repeat)
        for tag, tagged in zip(meta.tags, timeline.tagged, strict=True)
        if tagged
    ]
    runs = runs + _listed_runs(atlas.animations, names) or runs_by_name(names)
    used = {index for run in runs for index in run.frames}
    unused = [name or f"frame {n}" for n, name in enumerate(names) if n not in used]
    return Sheet(frames, runs, atlas.warnings + _tag_warnings(meta.tags, timeline), unused)


def _cut_pages(
    atlas: Atlas, picture: Source | None, pivots: list[checks.Pair | None]
) -> list[Frame]:
    frames: list[Frame] = []
    total = 0
    for page in atlas.pages:
        pixels = read_pixels(page.picture if picture is None else picture)
        check_pixels("its pages", total := total + pixels.size // 4)
        for each in page.frames:
            if each.triangles:  # only these are copied out of the page
                check_pixels("its frames", total := total + each.frame.w * each.frame.h)
            frames.append(_frame(pixels, each, pivots[len(frames)]))
    return frames


def _frame(page: Array, packed: PackedFrame, pivot: checks.Pair | None) -> Frame:
    """Cut out one frame, and find where it lay in the artist's picture."""
    pixels = _upright_pixels(page, packed)
    tall, wide = pixels.shape[:2]
    trim = packed.sprite_source_size or Box(wide, tall)
    # Aseprite counts its inner padding in `frame`, but not in `spriteSourceSize`.
    padding = (wide - trim.w) // 2
    if padding > 0 and (wide - trim.w, tall - trim.h) == (2 * padding, 2 * padding):
        pixels, wide, tall = pixels[padding:-padding, padding:-padding], trim.w, trim.h
    whole, x, y = packed.source_size or Box(wide, tall), trim.x, trim.y
    # TexturePacker's "Crop, keep position" gives the cropped size, with the old corner.
    cropped = packed.source_size == Box(wide, tall) and (x, y) != (0, 0)
    if cropped and packed.duration is not None:  # Aseprite's Split Grid: the corner is a cell's
        cropped, x, y = False, 0, 0
    if share := packed.pivot or packed.anchor:
        left, top = (x, y) if cropped else (0, 0)
        pivot = left + share.x * whole.w, top + share.y * whole.h
    size = max(whole.w, x + wide, 1), max(whole.h, y + tall, 1)
    return Frame(pixels, size, (x, y), pivot, packed.duration, cropped)


def _upright_pixels(page: Array, packed: PackedFrame) -> Array:
    box = packed.frame
    wide, tall = (box.h, box.w) if packed.rotated else (box.w, box.h)
    pixels = page[box.y : box.y + tall, box.x : box.x + wide]
    if pixels.shape[:2] != (tall, wide):
        raise Error(f"frame {packed.filename!r} lies outside the {page.shape[1]}x{len(page)} image")
    if packed.triangles and packed.vertices_uv:
        pixels = pixels * _outline_mask(packed, wide, tall)[..., None]
    return np.rot90(pixels) if packed.rotated else pixels  # packed a quarter turn clockwise


def _outline_mask(packed: PackedFrame, wide: int, tall: int) -> Array:
    """Return which pixels are inside a polygon outline. The rest may belong to other frames."""
    corners = [(x - packed.frame.x, y - packed.frame.y) for x, y in packed.vertices_uv]
    if max(map(max, packed.triangles)) >= len(corners):
        raise Error(f"a triangle of frame {packed.filename!r} uses a vertex that is not listed")
    mask = Image.new("1", (wide, tall))
    draw = ImageDraw.Draw(mask)
    for triangle in packed.triangles:
        draw.polygon([corners[index] for index in triangle], fill=1)
    return np.asarray(mask)


def _slice_pivots(slices: list[Part], numbers: Sequence[int]) -> list[checks.Pair | None]:
    """Return each frame's pivot from the slice called "pivot", or else the first with a pivot.

    A slice's key holds until its next key.
    """
    for each in sorted(slices, key=lambda each: each.name.lower() != "pivot"):
        keys = sorted(
            (key.frame, (key.bounds.x + key.pivot.x, key.bounds.y + key.pivot.y))
            for key in each.keys
            if key.pivot
        )
        if keys:
            starts = [start for start, _ in keys]
            return [keys[max(bisect_right(starts, n) - 1, 0)][1] for n in numbers]
    return [None] * len(numbers)


def _listed_runs(animations: dict[str, list[str]], names: list[str]) -> list[Run]:
    """Return the animations that the export for PixiJS lists by their frames' names."""
    numbers = {name: number for number, name in enumerate(names)}
    runs = []
    for name, frames in animations.items():
        if missing := [each for each in frames if each not in numbers]:
            raise Error(f"animation {name!r} uses {missing[0]!r}, which is not a frame")
        check_frame_count(len(frames))
        runs.append(Run(name, [numbers[each] for each in frames]))
    return runs


def _tag_warnings(tags: list[Tag], timeline: Timeline) -> list[str]:
    counts = [(tag, len(frames)) for tag, frames in zip(tags, timeline.tagged, strict=True)]
    warnings = []
    if absent := [tag.name for tag, count in counts if not count]:
        warnings.append(f"tags with no exported frames are left out: {summarize(absent)}")
    if short := [tag.name for tag, count in counts if 0 < count < tag.length]:
        warnings.append(f"tags play without the frames that were not exported: {summarize(short)}")
    return warnings
