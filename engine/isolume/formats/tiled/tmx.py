"""Tiled's XML, rewritten in the shape of its JSON."""

from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from isolume.core.errors import Error

Node = dict[str, Any]
EMBEDDED = "data://"
"""Starts an `image` that is not a path, but the file itself in base64."""

_LAYERS = {
    "layer": "tilelayer",
    "objectgroup": "objectgroup",
    "imagelayer": "imagelayer",
    "group": "group",
}
_LISTS = {"tile": "tiles", "object": "objects", "tileset": "tilesets"}
_LISTS |= dict.fromkeys(_LAYERS, "layers")
_TYPES = _LAYERS | {tag: tag for tag in ("map", "tileset", "template")}


def parse_xml(data: bytes) -> Node:
    """Parse a Tiled XML file into the dicts and lists of its JSON form. Numbers stay as text."""
    builder, parser = TreeBuilder(), expat.ParserCreate()

    def start(tag: str, attributes: dict[str, str]) -> None:
        builder.start(tag, attributes)
        if tag == "data":
            parser.StartElementHandler, parser.EndElementHandler = start_in_data, end_in_data

    # The oldest encoding has an element for each cell. As CSV they take a fraction of the memory.
    def start_in_data(tag: str, attributes: dict[str, str]) -> None:
        if tag == "tile":
            builder.data(attributes.get("gid", "0") + ",")
        else:
            builder.start(tag, attributes)

    def end_in_data(tag: str) -> None:
        if tag != "tile":
            builder.end(tag)
        if tag == "data":
            parser.StartElementHandler, parser.EndElementHandler = start, builder.end

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, builder.end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = builder.data, _check_doctype
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        raise Error(f"it is cut short, or not XML: {error}") from None
    return _as_json(builder.close())


def _check_doctype(name: str, system: str | None, public: str | None, declares: bool) -> None:
    if declares:
        raise Error("it declares XML entities or defaults of its own, which Tiled never does")


def _as_json(element: Element) -> Node:
    node: Node = element.attrib
    if (own := element.tag) in _TYPES:
        node["type"] = _TYPES[own]
    for child in element:
        tag = child.tag
        if own == "template" or (own == "tile" and tag == "objectgroup"):
            node[tag] = _as_json(child)
        elif tag in _LISTS:
            node.setdefault(_LISTS[tag], []).append(_as_json(child))
        elif tag == "properties":
            node[tag] = [_property(each) for each in child]
        elif tag == "image":
            embedded = child.findtext("data")
            node[tag] = EMBEDDED + embedded if embedded else child.get("source", "")
            node["transparentcolor"] = child.get("trans", "")
        elif tag == "data":
            node |= child.attrib
            node["data"] = child.text or ""
            node["chunks"] = [chunk.attrib | {"data": chunk.text or ""} for chunk in child]
        elif tag == "animation":
            node[tag] = [frame.attrib for frame in child]
        elif tag in ("polygon", "polyline"):
            pairs = (pair.partition(",") for pair in child.get("points", "").split())
            node[tag] = [{"x": x, "y": y} for x, _, y in pairs]
        elif tag in ("ellipse", "capsule", "point"):
            node[tag] = True
        elif tag in ("text", "tileoffset", "grid"):
            node[tag] = child.attrib | {"text": child.text or ""}
    return node


def _property(element: Element) -> Node:
    node: Node = element.attrib
    if node.get("type") in ("class", "list"):
        parts = element.iterfind("item" if node["type"] == "list" else "properties/property")
        node["value"] = [_property(part) for part in parts]
    else:
        node.setdefault("value", element.text or "")
    return node
