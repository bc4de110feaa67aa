"""The sprite loader: it turns a source and its options into the fields of a `Sprite`."""

import os
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from PIL import Image

from isolume.art.animation import Animation
from isolume.art.images import Source, is_pixel_art, opened, read_pixels, to_rgba
from isolume.art.sheets.atlas import read_atlas
from isolume.art.sheets.cells import Cells, Column
from isolume.art.sheets.facings import (
    Compass,
    DirectionalRun,
    Facings,
    group_runs,
    nearest,
    shown_facings,
)
from isolume.art.sheets.grid import cut_grid
from isolume.art.sheets.model import Run, Sheet, check_frame_count
from isolume.art.sheets.names import summarize, words_of
from isolume.art.sheets.packed import read_packed
from isolume.art.sheets.series import is_animated, read_animated, read_folder
from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.errors import Error, report
from isolume.core.reading import blaming

GRID_OPTIONS = "frame_size", "margin", "spacing", "layout"


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of `Sprite.load`, as in docs/art.md.

    A grid's options go to `cut_grid` instead.
    """

    facings: Facings = None
    mirror: bool = False
    prefix: str = ""
    animations: dict[str, Animation] | None = None
    fps: float | None = None
    once: str | Collection[str] = ()
    pivot: checks.Pair | None = None
    smooth: bool | None = None
    tile_width: float | None = None
    team_color: bool = False
    footprint: checks.Pair = (0, 0)
    height: float | None = None
    deck: float | None = None
    normals: Source | None = None
    glow: Source | None = None
    glow_at_night: bool = False
    sway: float = 0
    z_index: int | Sequence[int] = 1


def read_sprite(source: Source, **given: Any) -> dict[str, Any]:
    """Return the fields of a `Sprite`, and warn on stderr about anything that is left out."""
    known = dict.fromkeys([*GRID_OPTIONS, *Options.__dataclass_fields__])
    for name in given:
        checks.choice("sprite option", name, known)
    grid = {name: given.pop(name) for name in GRID_OPTIONS if name in given}
    options, path = Options(**given), _path(source)
    compass = Compass.of(options.facings, checks.instance("mirror", options.mirror, bool))
    sheet = _read(source, compass, grid)

    def companion(name: str, other: Source | None) -> Array | None:
        if other is None:
            return None
        if path and _is_json(path) and not _is_json(_path(other)):
            frames = read_packed(path, other).frames
        else:
            frames = _read(other, compass, grid).frames
        if [each.size for each in frames] != [each.size for each in sheet.frames]:
            raise Error(f"{name} must have as many frames as the sprite, of the same sizes")
        return cells.filled(frames, normals=name == "normals")

    with _blaming(path):
        columns, animations = _arrange(sheet, compass, options)
        pivot = None if options.pivot is None else checks.pair("pivot", options.pivot, -1e5, 1e5)
        cells = Cells(sheet.frames, columns, pivot)
        colors, smooth = cells.filled(sheet.frames), options.smooth
        if smooth is None:
            smooth = not is_pixel_art(colors.reshape(-1, *colors.shape[3:]))
        sprite = dict(  # noqa: C408
            cells=colors,
            pivot=cells.pivot,
            animations=animations,
            smooth=checks.instance("smooth", smooth, bool),
            tile_width=_optional("tile_width", options.tile_width, 1, 4096),
            team_color=checks.instance("team_color", options.team_color, bool),
            footprint=checks.pair("footprint", options.footprint, 0, 250),
            height=_optional("height", options.height, 0, 250),
            deck=_optional("deck", options.deck, 0, 250),
            normals=companion("normals", options.normals),
            glow=companion("glow", options.glow),
            glow_at_night=checks.instance("glow_at_night", options.glow_at_night, bool),
            sway=checks.number("sway", options.sway, 0, 1),
            z_index=z_indices(options.z_index, len(colors)),
        )
    for warning in _warnings(sheet, options.prefix):
        report(Error(f"{path}: {warning}"))
    return sprite


def z_indices(given: Any, facings: int) -> tuple[int, ...]:
    """Return a sprite's `z_index` as one number, or as one for each facing, or raise."""
    numbers = checks.numbers("z_index", given).ravel()
    checks.within("z_index is a whole number from -100 to 100", numbers, -100, 100, whole=True)
    if len(numbers) not in (1, facings):
        raise Error(f"z_index has {len(numbers)} numbers, for a sprite of {facings} facings")
    return tuple(map(int, numbers))


def files_of(path: Path) -> list[Path]:
    """Return the files that the sprite at `path` is read from."""
    with suppress(Error), blaming(path):  # loading it will report the error
        if not _is_json(path):
            return [path, *path.rglob("*")]
        atlas = read_atlas(path)
        return [*atlas.files, *(page.picture for page in atlas.pages)]
    return [path]


def _warnings(sheet: Sheet, prefix: str) -> list[str]:
    """Return the sheet's warnings, and one for unused frames that `prefix` does not exclude."""
    wanted = words_of(prefix)
    unused = [name for name in sheet.unused if words_of(name)[: len(wanted)] == wanted]
    if not unused:
        return list(sheet.warnings)
    return [*sheet.warnings, f"frames in no tag or animation are left out: {summarize(unused)}"]


def _path(source: Source) -> Path | None:
    return Path(source) if isinstance(source, str | os.PathLike) else None


def _blaming(path: Path | None) -> AbstractContextManager[None]:
    return blaming(path) if path else nullcontext()


def _is_json(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() == ".json"


def _read(source: Source, compass: Compass, grid: dict[str, Any]) -> Sheet:
    path = _path(source)
    found: Sheet | Array
    if path and (_is_json(path) or os.path.isdir(path)):  # noqa: PTH112 (it never raises)
        with blaming(path):
            found = read_packed(path) if _is_json(path) else read_folder(path)
    elif file := source if isinstance(source, Image.Image) else path:
        with opened(file) as image:
            found = read_animated(image) if is_animated(image) else to_rgba(image)
    else:
        found = read_pixels(source)
    with _blaming(path):
        if not isinstance(found, Sheet):
            return cut_grid(found, len(compass.stored) or 1, **grid)
        if grid:
            raise Error(f"it has frames of its own, so it takes no {', '.join(grid)}")
        return found


def _arrange(
    sheet: Sheet, compass: Compass, options: Options
) -> tuple[list[Column], dict[str, Animation]]:
    """Return the columns of the sprite's cells, and the animations that play them."""
    runs = _selected(sheet.runs, checks.instance("prefix", options.prefix, str))
    check_frame_count(sum(len(run.frames) for run in runs))
    actions = group_runs(runs, compass)
    facings = shown_facings(list(actions.values()), compass)
    fps = _optional("fps", options.fps, 0.001, 1000)
    numbers: dict[Column, int] = {}
    animations = {}
    for name, action in actions.items():
        rows = [nearest(action, facing, compass) for facing in facings]
        own = zip(*([(n, mirrored) for n in frames] for frames, mirrored in rows), strict=True)
        columns = [numbers.setdefault(column, len(numbers)) for column in own]
        if not options.animations:
            animations[name] = _animation(sheet, action, columns, fps)
    if options.animations:
        animations = _checked(options.animations, len(numbers))
    once: Any = options.once
    for name in once if isinstance(once, list | tuple | set) else [once]:
        animations[name] = replace(checks.choice("animation", name, animations), loop=False)
    return list(numbers), animations


def _selected(runs: list[Run], prefix: str) -> list[Run]:
    wanted = words_of(prefix)
    kept = [
        run._replace(name="_".join(words[len(wanted) :]))
        for run in runs
        if (words := words_of(run.name))[: len(wanted)] == wanted
    ]
    if not kept:
        raise Error(f"no frame or tag starts with {prefix!r}")
    return kept


def _animation(
    sheet: Sheet, action: DirectionalRun, columns: list[int], fps: float | None
) -> Animation:
    order, loop = action.run.play_order(len(columns))
    frames, first = [columns[step] for step in order], next(iter(action.drawn.values()))
    times = [sheet.frames[first[step]].milliseconds or 0 for step in order]
    if fps is None and any(times):
        return Animation.timed(frames, times, loop)
    return Animation(frames, fps or Animation.fps, loop)


def _checked(animations: Any, count: int) -> dict[str, Animation]:
    for name, animation in checks.instance("animations", animations, dict).items():
        checks.instance("an animation's name", name, str)
        last = max(checks.instance(f"animation {name!r}", animation, Animation).frames)
        if last >= count:
            raise Error(f"animation {name!r} uses frame {last}, of only {count} frames")
    return dict(animations)


def _optional(name: str, value: Any, low: float, high: float) -> float | None:
    return None if value is None else checks.number(name, value, low, high)
