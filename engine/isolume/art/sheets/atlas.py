"""Finds and reads the files of a packed sheet, which may have several pages."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from isolume.art.sheets.names import natural_key
from isolume.art.sheets.schema import Document, Metadata, PackedFrame, Texture
from isolume.core.errors import Error
from isolume.core.reading import beside, blaming, file_beside, read_bytes, read_json


class Page(NamedTuple):
    """One picture of an atlas, and the frames in it. Each frame has its `filename`."""

    picture: Path
    frames: list[PackedFrame]


class Atlas(NamedTuple):
    """All the pages of a packed sheet."""

    pages: list[Page]
    meta: Metadata
    animations: dict[str, list[str]]
    files: list[Path]
    """The JSON files that it is read from, with any that are missing."""
    warnings: list[str]


def read_atlas(path: Path) -> Atlas:
    """Read a JSON file and the other pages that it names. No picture is opened."""
    path = Path(os.path.normpath(path.absolute()))
    documents = {path: _read_document(path)}
    atlas = Atlas([], documents[path].meta, {}, [path], [])
    for written in atlas.meta.related_multi_packs or []:
        if (other := _find_file(path, written)) in atlas.files:
            continue
        atlas.files.append(other)
        if not os.path.exists(other):  # noqa: PTH110 (it never raises)
            atlas.warnings.append(f"the page {written!r} is missing, and so are its frames")
            continue
        with blaming(other):
            documents[other] = _read_document(other)
    # Sorted, so that the result is the same from whichever page it is loaded.
    for file in sorted(documents, key=lambda file: natural_key(file.name)):
        textures = documents[file].textures
        for texture in textures:
            picture = _find_picture(file, texture.image, len(textures) == 1, atlas.warnings)
            atlas.pages.append(Page(picture, _frame_list(texture)))
        for name, frames in documents[file].animations.items():
            listed = set(atlas.animations.setdefault(name, []))
            atlas.animations[name] += [each for each in frames if each not in listed]
    return atlas


def _read_document(path: Path) -> Document:
    """Read one file, and list its pages in `textures` whatever its format."""
    document = msgspec.convert(read_json(path), Document, strict=False)
    frames = document.frames
    if frames is None:
        if not document.textures:
            raise Error("it is not a sprite sheet: it has neither 'frames' nor 'textures'")
        return document
    if isinstance(frames, dict):
        frames = _with_repeated_keys(path) or frames
    return replace(document, textures=[Texture(frames, document.meta.image)])


def _with_repeated_keys(path: Path) -> list[PackedFrame] | None:
    """Return every frame of a hash in which a key repeats, or None if no key does.

    Aseprite writes such a hash if its filename format has no frame number, and a JSON decoder
    keeps only the last frame of each name.
    """

    def keep_all(pairs: list[tuple[str, Any]]) -> Any:
        merged = dict(pairs)
        if len(merged) < len(pairs) and all(isinstance(value, dict) for _, value in pairs):
            return [value | {"filename": name} for name, value in pairs]
        return merged

    frames = json.loads(read_bytes(path), object_pairs_hook=keep_all)["frames"]
    if isinstance(frames, dict):
        return None
    return msgspec.convert(frames, list[PackedFrame], strict=False)


def _frame_list(texture: Texture) -> list[PackedFrame]:
    if isinstance(texture.frames, list):
        return texture.frames
    names = list(texture.frames)
    # Tags count frames in order, which a tool that sorts keys does not keep.
    if len({re.sub(r"\d+(?=\D*$)", "", name) for name in names}) == 1:
        names.sort(key=natural_key)
    return [replace(texture.frames[name], filename=name) for name in names]


def _find_picture(file: Path, written: str, is_only_page: bool, warnings: list[str]) -> Path:
    """Return the picture that `file` names, or else the one that has the name of `file`."""
    if not written:
        return file.with_suffix(".png")
    picture = _find_file(file, written)
    if is_only_page and not _is_file(picture):
        for suffix in picture.suffix, ".png":
            if _is_file(renamed := file.with_name(file.stem + suffix)):
                warnings.append(f"the picture {written!r} is missing, so {renamed.name!r} is used")
                return renamed
    return picture


def _find_file(file: Path, written: str) -> Path:
    """Return the file that a path in `file` means, or the path as written if there is none."""
    return next(filter(_is_file, _candidates(file, written)), Path(beside(file, written)))


def _candidates(file: Path, written: str) -> Iterator[Path]:
    """Yield the places to look. The path may be from the artist's computer, or for a browser."""
    yield file_beside(file, written)
    parts = PureWindowsPath(written.partition("?")[0]).parts
    for start in range(max(len(parts) - 8, 0), len(parts)):
        yield file_beside(file, "/".join(parts[start:]))


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (it never raises)
