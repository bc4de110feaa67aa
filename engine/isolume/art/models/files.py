"""The files of a model: a .glb or .gltf, and the buffers and pictures that it names."""

import base64
import codecs
import os
import struct
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from typing import TypeVar
from urllib.parse import unquote, unquote_to_bytes

import msgspec

from isolume.art.models import schema
from isolume.core.errors import Error
from isolume.core.reading import as_on_disk, read_bytes

Files = Mapping[str, bytes]
"""The contents of each file, by the URI that names it. The model's own file is under `MAIN`."""
MAIN = ""
MAX_BYTES = 128 << 20
MAX_JSON_VALUES = 4_000_000
Json = TypeVar("Json", bound=schema.Header)


def check_limit(what: str, count: int, limit: int) -> None:
    """Raise if a model has more of something than it may."""
    if count > limit:
        raise Error(f"it has {count:,} {what}, past the limit of {limit:,}")


def decode(data: bytes, kind: type[Json]) -> tuple[Json, memoryview | None]:
    """Return the JSON of a .glb or .gltf file, and its binary chunk if it has one."""
    text, binary = _chunks(data) if data.startswith(b"glTF") else (data, None)
    check_limit("values in its JSON", text.count(b","), MAX_JSON_VALUES)
    try:
        found = msgspec.json.decode(text.removeprefix(codecs.BOM_UTF8), type=kind, strict=False)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise Error(f"it is damaged, or not glTF 2.0: {error}") from None
    if not found.asset.version.startswith("2."):
        raise Error(f"it is glTF {found.asset.version[:20]!r}, and only version 2 is read")
    if found.asset.min_version != "2.0":
        raise Error(f"it needs a reader of glTF {found.asset.min_version[:20]!r}, and not of 2.0")
    if lacking := sorted(set(found.extensions_required) - schema.EXTENSIONS):
        raise Error(f"it requires {', '.join(lacking[:8])}, which Isolume lacks: export it without")
    return found, binary


def _chunks(data: bytes) -> tuple[bytes, memoryview | None]:
    """Split a .glb file into its JSON and its binary chunk."""
    version, end = struct.unpack_from("<2I", data.ljust(12), 4)
    if end > len(data):
        raise Error("it is cut short")
    if version != 2:
        raise Error(f"it is glTF {version}, and only version 2 is read")
    chunks, start = dict[bytes, memoryview](), 12
    while start + 8 <= end and len(chunks) < 2:  # any further chunks belong to extensions
        length, kind = struct.unpack_from("<I4s", data, start)
        if start + 8 + length > end or kind in chunks:
            raise Error("its chunks are damaged")
        chunks[kind], start = memoryview(data)[start + 8 : start + 8 + length], start + 8 + length
    if b"JSON" not in chunks:
        raise Error("it has no JSON chunk")
    return bytes(chunks[b"JSON"]).rstrip(b"\0"), chunks.get(b"BIN\0")


def named_paths(path: Path) -> dict[str, Path]:
    """Return the path of each of a model's files, by the URI that names it."""
    check_limit("bytes", path.stat().st_size, MAX_BYTES)
    header, _ = decode(read_bytes(path), schema.Header)
    uris = [each.uri for each in header.buffers] + [each.uri for each in header.images]
    outside = {uri for uri in uris if uri and not _is_data(uri)}
    check_limit("other files", len(outside), 1024)
    return {MAIN: path} | {uri: _inside(path.parent, uri) for uri in sorted(outside)}


def _cleaned(uri: str) -> str:
    """Return a URI without the spaces round it, or tabs and line breaks, as glTF recommends."""
    return uri.strip().replace("\t", "").replace("\n", "").replace("\r", "")


def _is_data(uri: str) -> bool:
    return uri.lstrip()[:5].lower() == "data:"


def _inside(folder: Path, uri: str) -> Path:
    """Return the file that a URI names, unless that is outside of a folder's tree."""
    name = unquote(_cleaned(uri)).replace("\\", "/")
    if ":" not in name and "\0" not in name and not PureWindowsPath(name).anchor:
        path = Path(os.path.realpath(as_on_disk(folder / name)))
        if path.is_relative_to(os.path.realpath(folder)):
            return path
    raise Error(f"it names {uri[:200]!r}, and a model may name only files in its own folder tree")


def read_files(paths: Mapping[str, Path]) -> Files:
    """Read the files that `named_paths` found."""
    files, size = {}, 0
    for uri, path in paths.items():
        try:
            size += path.stat().st_size
            check_limit("bytes", size, MAX_BYTES)
            files[uri] = read_bytes(path)
        except (OSError, Error) as error:
            raise Error(f"its file {uri!r}: {getattr(error, 'strerror', error)}") from None
    return files


def content_of(uri: str, files: Files) -> bytes:
    """Return what a URI holds. It never reads the disk."""
    if _is_data(uri):
        kind, _, text = _cleaned(uri).partition(",")
        try:
            data = unquote_to_bytes(text)
            return base64.b64decode(data, validate=True) if kind.endswith(";base64") else data
        except ValueError:
            raise Error("one of its data URIs is not base64") from None
    if uri == MAIN or uri not in files:
        raise Error(f"its file {uri[:200]!r} is missing")
    return files[uri]
