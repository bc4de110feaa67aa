"""Reads a map with its tilesets and templates into one model, in which every path is absolute."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import msgspec

from isolume.errors import Error
from isolume.formats.tiled.model import TiledMap
from isolume.formats.tiled.tmx import Node, as_json

LARGEST_FILE = 1 << 29
GID_MASK = (1 << 28) - 1
SPARE_GIDS = 1 << 20
"""Room for the tiles of a tileset that only a template names."""


class FileError(Error):
    """An error that already names its file."""


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Whatever goes wrong inside is the fault of this file, and is reported so."""
    try:
        yield
    except FileError:
        raise
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from None
    except RecursionError:
        raise FileError(f"{path}: it is nested too deeply") from None
    except (Error, ValueError, LookupError, ElementTree.ParseError) as error:
        raise FileError(f"{path}: {error}") from None
    except (TypeError, AttributeError) as error:
        raise FileError(f"{path}: it is not laid out as Tiled writes it ({error})") from None


class Reader:
    def __init__(self) -> None:
        self.files: set[Path] = set()
        """Everything that the map was read from."""
        self._tilesets: list[Node] = []
        self._templates: dict[Path, Node | None] = {}

    def read_map(self, path: Path) -> TiledMap:
        with blaming(path):
            node = self._document(path, "map")
            node["tilesets"] = self._tilesets = [self._tileset(t) for t in node.get("tilesets", [])]
            self._apply_templates(node)
            return msgspec.convert(node, TiledMap, strict=False)

    def _document(self, path: Path, kind: str) -> Node:
        self.files.add(path)
        if path.stat().st_size > LARGEST_FILE:
            raise Error(f"it is larger than the limit of {LARGEST_FILE >> 20} MB")
        data = path.read_bytes()
        is_json = path.suffix.lower() in (".json", ".tmj", ".tsj", ".tj")
        node = json.loads(data) if is_json else as_json(ElementTree.fromstring(data))
        if not isinstance(node, dict) or node.get("type", kind if is_json else None) != kind:
            raise Error(f"it is not a Tiled {kind}")
        _modernise(node, path.parent)
        node.pop("type", None)
        return node

    def _tileset(self, reference: Node) -> Node:
        if "source" not in reference:
            return reference
        with blaming(path := Path(reference["source"])):
            return self._document(path, "tileset") | reference

    def _apply_templates(self, parent: Node) -> None:
        for layer in parent.get("layers", []):
            self._apply_templates(layer)
            layer["objects"] = [self._filled(each) for each in layer.get("objects", [])]

    def _filled(self, own: Node) -> Node:
        if "template" not in own:
            return own
        base = self._template(Path(own["template"]))
        properties = {
            each["name"]: each for node in (base, own) for each in node.get("properties", [])
        }
        return base | own | {"properties": list(properties.values())}

    def _template(self, path: Path) -> Node:
        with blaming(path):
            if path not in self._templates:
                self._templates[path] = None
                node = self._document(path, "template")
                found = self._filled(node["object"])
                if "tileset" in node and "gid" in node["object"]:
                    shift = self._first_gid(node["tileset"]) - int(node["tileset"]["firstgid"])
                    found["gid"] = int(found["gid"]) + shift
                self._templates[path] = found
            if (template := self._templates[path]) is None:
                raise Error("this template leads back to itself")
            return template

    def _first_gid(self, reference: Node) -> int:
        for tileset in self._tilesets:
            if tileset.get("source") == reference["source"]:
                return int(tileset["firstgid"])
        first = max((int(each["firstgid"]) for each in self._tilesets), default=0) + SPARE_GIDS
        self._tilesets.append(self._tileset(reference | {"firstgid": first}))
        return first


def _modernise(node: Any, folder: Path) -> None:
    """Make paths absolute, and bring the JSON of Tiled 1.1 and before up to date."""

    def absolute(path: str) -> str:
        return path and str((folder / path.replace("\\", "/")).resolve())

    if isinstance(properties := node.get("properties"), dict):
        types = node.get("propertytypes", {})
        node["properties"] = [
            {"name": name, "value": value, "type": types.get(name, "string")}
            for name, value in properties.items()
        ]
    if isinstance(node.get("tiles"), dict) or "tileproperties" in node:
        tiles, own = node.get("tiles", {}), node.get("tileproperties", {})
        node["tiles"] = [
            {"id": key, "properties": own.get(key, {}), **tiles.get(key, {})} for key in tiles | own
        ]
    for key in "image", "source", "template":
        if key in node:
            node[key] = absolute(node[key])
    for each in node.get("properties", []):
        if each.get("type") == "file":
            each["value"] = absolute(each["value"])
    for key in "tilesets", "tiles", "layers", "objects":
        for child in node.get(key, []):
            _modernise(child, folder)
    for key in "object", "tileset", "objectgroup":
        if key in node:
            _modernise(node[key], folder)
