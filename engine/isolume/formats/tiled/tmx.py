"""Tiled's XML, rewritten in the shape of its JSON."""

from typing import Any
from xml.etree.ElementTree import Element

Node = dict[str, Any]
_LAYERS = {
    "layer": "tilelayer",
    "objectgroup": "objectgroup",
    "imagelayer": "imagelayer",
    "group": "group",
}
_LISTS = {"tile": "tiles", "object": "objects"}
_CONVERSIONS: dict[str, Any] = {
    "int": int,
    "object": int,
    "float": float,
    "bool": lambda text: text == "true",
}


def as_json(element: Element) -> Node:
    node: Node = dict(element.attrib)
    if element.tag in _LAYERS or element.tag in ("map", "tileset", "template"):
        node["type"] = _LAYERS.get(element.tag, element.tag)
    for child in element:
        tag = child.tag
        if element.tag == "template" or (element.tag, tag) == ("tile", "objectgroup"):
            node[tag] = as_json(child)
        elif tag in _LAYERS or tag in _LISTS or tag == "tileset":
            key = "layers" if tag in _LAYERS else _LISTS.get(tag, "tilesets")
            node.setdefault(key, []).append(as_json(child))
        elif tag == "properties":
            node[tag] = [_property(each) for each in child]
        elif tag == "image":
            node |= {"image": child.get("source", ""), "transparentcolor": child.get("trans", "")}
        elif tag == "data":
            chunks = [
                chunk.attrib | {"data": _cells(chunk, child)} for chunk in child.iter("chunk")
            ]
            node |= child.attrib | (
                {"chunks": chunks} if chunks else {"data": _cells(child, child)}
            )
        elif tag == "animation":
            node[tag] = [frame.attrib for frame in child]
        elif tag in ("polygon", "polyline"):
            pairs = (pair.partition(",") for pair in child.get("points", "").split())
            node[tag] = [{"x": x, "y": y} for x, _, y in pairs]
        elif tag in ("ellipse", "capsule", "point"):
            node[tag] = True
        elif tag in ("text", "tileoffset"):
            node[tag] = child.attrib | {"text": child.text or ""}
    return node


def _cells(holder: Element, data: Element) -> str:
    if data.get("encoding"):
        return holder.text or ""
    return ",".join(tile.get("gid", "0") for tile in holder)


def _property(element: Element) -> Node:
    kind = element.get("type", "string")
    value: Any = element.get("value", element.text or "")
    if kind == "class":
        members = map(_property, element.iterfind("properties/property"))
        value = {member["name"]: member["value"] for member in members}
    elif kind == "list":
        value = [_property(item) for item in element.iterfind("item")]
    elif kind in _CONVERSIONS:
        value = _CONVERSIONS[kind](value)
    return {"name": element.get("name", ""), "type": kind, "value": value}
