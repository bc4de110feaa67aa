"""Reads a map with its tilesets and templates into one model, in which every path is absolute."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

from isolume.core.errors import Error
from isolume.core.reading import Sources, as_on_disk, beside, blaming, read_bytes, read_json
from isolume.formats.tiled.model import GID_MASK, Layer, Object, TiledMap, TileIndex, Tileset
from isolume.formats.tiled.problems import Problems
from isolume.formats.tiled.properties import plain_value
from isolume.formats.tiled.tmx import Node, parse_xml

SPARE_GIDS = 1 << 18
"""Room for the tiles of a tileset that only a template names."""

_OBJECT_FIELDS = dict(zip(Object.__struct_encode_fields__, Object.__struct_fields__, strict=True))
_SHAPES = {"ellipse", "capsule", "point", "polygon", "polyline", "text"}
_SIZE = {"width", "height"}
_UNLESS_EMPTY = {"name", "class", *_SHAPES}
_PARTS = {
    "map": {"tilesets": "tileset", "layers": "layer"},
    "tileset": {"tiles": "tile"},
    "tile": {"objectgroup": "layer"},
    "layer": {"layers": "layer", "objects": "object"},
    "template": {"tileset": "tileset", "object": "object"},
    "object": {},
}
_PATHS = {
    "tileset": ("source", "image"),
    "tile": ("image",),
    "layer": ("image",),
    "object": ("template",),
}


class Reader:
    """Reads one map's files, in XML or JSON of any version of Tiled."""

    def __init__(self, files: Sources, problems: Problems) -> None:
        """Make a reader that adds every file it opens to `files`."""
        self._files, self._problems = files, problems
        self._tilesets: list[Tileset] = []
        self._first_gids: dict[str, int] = {}
        self._sources: dict[str, Tileset] = {}
        self._templates: dict[str, Object | None] = {}

    def read_map(self, path: Path) -> TiledMap:
        """Return a map with its tilesets loaded and its objects' templates applied."""
        with blaming(path):
            node = self._document(path, "map")
            references = node.pop("tilesets", [])
            # All are listed first, since the template of a tile's shape may name any of them.
            for each in references:
                self._first_gids[each.get("source", "")] = int(each["firstgid"])
            for each in references:
                self._add_tileset(each)
            self._apply_templates(node)
            tiled = msgspec.convert(node, TiledMap, strict=False)
            tiled.tilesets = self._tilesets
            _inherit_from_tiles(tiled.layers, TileIndex(tiled.tilesets))
            return tiled

    def _document(self, path: Path, kind: str) -> Node:
        self._files.add(path.absolute())
        is_json = path.suffix.lower() in (".json", ".tmj", ".tsj", ".tj")
        node = read_json(path) if is_json else parse_xml(read_bytes(path))
        if not isinstance(node, dict) or node.pop("type", kind if is_json else None) != kind:
            raise Error(f"it is not a Tiled {kind}")
        _modernise(node, kind, cache(partial(beside, path)))
        return node

    def _add_tileset(self, reference: Node) -> None:
        if source := reference.get("source"):
            if source not in self._sources:
                self._sources[source] = Tileset(is_missing=True)
                with self._problems.fatal(), blaming(path := Path(source)):
                    self._sources[source] = self._tileset(self._document(path, "tileset"))
            tileset = self._sources[source]
        else:
            tileset = self._tileset(reference)
        self._tilesets.append(replace(tileset, firstgid=int(reference["firstgid"])))

    def _tileset(self, node: Node) -> Tileset:
        shapes = [tile["objectgroup"] for tile in node.get("tiles", []) if tile.get("objectgroup")]
        self._apply_templates({"layers": shapes})
        return msgspec.convert(node, Tileset, strict=False)

    def _apply_templates(self, parent: Node) -> None:
        for layer in parent.get("layers", []):
            self._apply_templates(layer)
            layer["objects"] = [
                self._object(each) if "template" in each else each
                for each in layer.get("objects", [])
            ]

    def _object(self, node: Node) -> Object:
        own = msgspec.convert(node, Object, strict=False)
        if not node.get("template"):
            return own
        base = Object()
        with self._problems.fatal():
            base = self._template(node["template"])
        # As in Tiled, an empty name, class, tile or size overrides nothing.
        given = {key for key, value in node.items() if value or key not in _UNLESS_EMPTY}
        given |= {"id", "x", "y"} | (_SHAPES if given & _SHAPES else set())
        given -= (set() if own.gid else {"gid"}) | (set() if own.width and own.height else _SIZE)
        changes = {name: getattr(own, name) for key in given if (name := _OBJECT_FIELDS.get(key))}
        if "properties" in changes:
            changes["properties"] = base.properties + own.properties
        return replace(base, **changes)

    def _template(self, source: str) -> Object:
        if source not in self._templates:
            self._templates[source], found = None, Object()
            with self._problems.fatal(), blaming(path := Path(source)):
                node = self._document(path, "template")
                found = self._object(node["object"])
                if found.gid and "gid" in node["object"]:
                    tileset = node["tileset"]
                    found.gid += self._first_gid(tileset["source"]) - int(tileset["firstgid"])
            self._templates[source] = found
        if (template := self._templates[source]) is None:
            with blaming(Path(source)):
                raise Error("this template leads back to itself")
        return template

    def _first_gid(self, source: str) -> int:
        if source not in self._first_gids:
            first = max(self._first_gids.values(), default=0) + SPARE_GIDS
            if first + SPARE_GIDS > GID_MASK:
                raise Error("the map has no tile ids left for this template's tileset")
            self._first_gids[source] = first
            self._add_tileset({"source": source, "firstgid": first})
        return self._first_gids[source]


def _inherit_from_tiles(layers: list[Layer], index: TileIndex) -> None:
    find = cache(index.find)
    for layer in layers:
        _inherit_from_tiles(layer.layers, index)
        for each in layer.objects:
            if each.gid and ((tile := find(each.gid)[1]).class_ or tile.properties):
                each.class_ = each.class_ or tile.class_
                each.properties = tile.properties + each.properties


def _modernise(node: Node, kind: str, absolute: Callable[[str], str]) -> None:
    """Make paths absolute and values plain, and bring the forms of older versions up to date."""
    if isinstance(properties := node.get("properties", ()), dict):  # JSON before 1.2
        types = node.get("propertytypes", {})
        node["properties"] = properties = [
            {"name": name, "value": value, "type": types.get(name, "string")}
            for name, value in properties.items()
        ]
    for each in properties:
        each["value"] = plain_value(each, absolute)
    for key in _PATHS.get(kind, ()):
        if key in node:
            node[key] = path = absolute(node[key])
            if path and "://" not in path:
                node[key] = str(as_on_disk(Path(path)))
    if kind in ("object", "tile") and node.get("type"):  # only 1.9 calls it `class`
        node["class"] = node.get("class") or node["type"]
    elif kind == "tileset" and (isinstance(node.get("tiles"), dict) or "tileproperties" in node):
        tiles, own = node.get("tiles", {}), node.get("tileproperties", {})
        types = node.get("tilepropertytypes", {})
        node["tiles"] = [
            {"id": key, "properties": own.get(key, {}), "propertytypes": types.get(key, {})}
            | tiles.get(key, {})
            for key in tiles | own
        ]
    elif node.get("type") == "imagelayer":  # before 0.15, its offset was its position
        node.setdefault("offsetx", node.pop("x", 0))
        node.setdefault("offsety", node.pop("y", 0))
    for key, part in _PARTS[kind].items():
        children = node.get(key) or []
        for child in children if isinstance(children, list) else [children]:
            if (
                part != "object"
                or child.get("type")
                or "properties" in child
                or "template" in child
            ):
                _modernise(child, part, absolute)
