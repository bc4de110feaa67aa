"""Writes docs/reference.md from the engine's signatures and docstrings."""

import ast
import copy
import dataclasses
import functools
import inspect
import sys
from collections.abc import Iterator
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import isolume as iso

PAGE = Path(__file__).resolve().parents[1] / "docs" / "reference.md"
HEAD = """# Reference

Every public name. Only what is listed here is promised: any other member belongs to the engine,
with or without an underscore, and may change. A class also has the members of the one it extends.
Settable attributes and the fields of a record are shown with their defaults, where they have one.

`python tools/make_reference.py` writes this page from the code.
"""
PARTS = {
    "world.art": "maps.art.Art",
    "world.events": "sim.rules.events.Events",
    "world.features": "maps.feature.Features",
    "world.flags": "maps.flags.Flags",
    "world.levels": "sim.levels.Levels",
    "world.map": "maps.map.Map",
    "world.map.image_layers[n]": "maps.image_layer.ImageLayer",
    "world.map.scenery": "maps.scenery.Scenery",
    "world.projectiles": "sim.projectiles.Projectiles",
    "world.teams": "sim.teams.Teams",
    "world.units": "sim.units.units.Units",
    "renderer.marks": "render.marks.Marks",
}
"""Classes that a game reaches through an attribute, and never makes."""
LEFT_OUT = {
    "Art": "put_tiles textures clips tiles fluids has sprites adopt clip siblings scale",
    "Camera": "fit set_ground view",
    "Animation": "holds frame_starts",
    "Canvas": "discard",
    "Event": "only",
    "Events": "STATE pending delivered describe about",
    "Features": "get by_id next_id derived has observe put",
    "Flags": "STATE values version placed changes wall_lag allow try_out follow refresh"
    " base_written scenery_added move_walls settle restored",
    "Icon": "still",
    "ImageLayer": "pieces",
    "Font": "faces choose",
    "Input": "begin finish feed_gamepad legends",
    "Levels": "get served_files origin name_of put",
    "Map": "art journal features flags put_region put_art tile_index places place relief"
    " relief_version height_range region_bounds all_layers looks put_looks put_image_layers"
    " number_image_layers",
    "Marker": "is_start",
    "Marks": "clear sprites",
    "MouseOrders": "update mark draw",
    "Projection": "rise tile_area front matrix",
    "Renderer": "fit",
    "Projectiles": "STATE table tick",
    "Rules": "find_kind script_name find_script",
    "Scenery": "table cover screen deck stand remove_rows override stamp",
    "Sprite": "checked same_as digest at_rest",
    "Teams": "STATE sharing stances enemies allies eyes",
    "Theme": "fonts",
    "UnitKind": "gait",
    "Units": "nearest_points STATE table driver buildings index teleport attachments restored tick"
    " drawn_at adopt_columns newly_dead kind_index",
    "World": "STATE clock finder remains sight scripts triggers spawners hero_id random_state"
    " put_loose_state put_levels restored put tick_for emit_now",
}
"""By class: the members that have no underscore and yet are for the engine alone."""


class Entry(NamedTuple):
    name: str
    usage: str
    text: str
    node: ast.stmt


@functools.cache
def _tree(module: str) -> ast.Module:
    return ast.parse(inspect.getsource(sys.modules[module]))


def _summary(text: str | None) -> str:
    return " ".join((text or "").strip().split("\n\n")[0].split())


def _parameters(function: ast.FunctionDef) -> str:
    arguments = copy.deepcopy(function.args)
    arguments.args = [each for each in arguments.args if each.arg not in ("self", "cls")]
    for node in ast.walk(arguments):
        if isinstance(node, ast.arg):
            node.annotation = None
    return f"({ast.unparse(arguments)})"


def _default(value: ast.expr | None) -> str:
    if isinstance(value, ast.Call):
        value = next((each.value for each in value.keywords if each.arg == "default"), None)
    try:
        return f" = {ast.literal_eval(value)!r}" if value else ""
    except ValueError:
        return ""


def _entries(body: list[ast.stmt], on_self: bool = False) -> Iterator[Entry]:
    """What a body defines. An attribute is described by the string that follows it."""
    for node, following in pairwise([*body, ast.Pass()]):
        if isinstance(node, ast.FunctionDef) and not on_self:
            if node.name in ("__init__", "resize"):  # a renderer is given its size by the second
                yield from _entries(node.body, on_self=True)
            is_value = any("property" in ast.unparse(each) for each in node.decorator_list)
            usage = node.name + ("" if is_value else _parameters(node))
            yield Entry(node.name, usage, _summary(ast.get_docstring(node)), node)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            text = getattr(getattr(following, "value", None), "value", None)
            text = _summary(text) if isinstance(following, ast.Expr) and type(text) is str else ""
            several = isinstance(target, ast.Tuple)
            for name in map(ast.unparse, target.elts if several else [target]):
                if name.startswith("self.") == on_self:
                    name = name.removeprefix("self.")
                    yield Entry(name, name + ("" if several else _default(node.value)), text, node)


def _body(kind: type) -> list[ast.stmt]:
    module = "isolume.errors" if kind is iso.Error else kind.__module__
    classes = (node for node in _tree(module).body if isinstance(node, ast.ClassDef))
    return next(node for node in classes if node.name == kind.__name__).body


def _lineage(kind: type) -> list[type]:
    return [each for each in kind.__mro__ if each.__module__.startswith("isolume.")]


def _public_base(kind: type) -> type | None:
    return next((each for each in _lineage(kind)[1:] if each.__name__ in iso.__all__), None)


def defined(kind: type) -> dict[str, Entry]:
    """A class's members, with those of its bases that have no section of their own."""
    lineage, base = _lineage(kind), _public_base(kind)
    found: dict[str, Entry] = {}
    for owner in reversed(lineage[: lineage.index(base)] if base else lineage):
        for entry in _entries(_body(owner)):
            if entry.name.isidentifier() and not entry.name.startswith("_"):
                first = found.setdefault(entry.name, entry)
                found[entry.name] = first._replace(text=first.text or entry.text)
    while base:
        for name, entry in defined(base).items():
            if name in found and not found[name].text:
                found[name] = found[name]._replace(text=entry.text)
        base = _public_base(base)
    return found


def members(kind: type) -> list[Entry]:
    left_out = LEFT_OUT.get(kind.__name__, "").split()
    return [entry for name, entry in defined(kind).items() if name not in left_out]


def classes() -> dict[str, type]:
    """By the title of their sections."""
    named = {f"iso.{name}": getattr(iso, name) for name in sorted(iso.__all__)}
    for title, path in PARTS.items():
        module, name = path.rsplit(".", 1)
        named[title] = getattr(import_module(f"isolume.{module}"), name)
    return {title: each for title, each in named.items() if isinstance(each, type)}


def functions_and_constants() -> Iterator[Entry]:
    for name in sorted(iso.__all__):
        if not isinstance(getattr(iso, name), type):
            body = _tree(f"isolume.{iso._HOMES[name]}").body
            yield next(entry for entry in _entries(body) if entry.name == name)


def _constructor(kind: type) -> Iterator[Entry]:
    if kind.__name__ not in iso.__all__ or dataclasses.is_dataclass(kind) or kind is iso.Patch:
        return
    for owner in _lineage(kind):
        for entry in _entries(_body(owner)):
            if entry.name == "__init__" and kind is not iso.Canvas:
                usage = entry.usage.replace("__init__", kind.__name__)
                yield entry._replace(usage=usage, text=f"Makes one. {entry.text}".strip())
                return


def sections() -> Iterator[tuple[str, str, list[Entry]]]:
    """The title, description and entries of each."""
    yield "Functions and constants", "Each is in `iso`.", list(functions_and_constants())
    for title, kind in classes().items():
        text = _summary(ast.get_docstring(ast.Module(_body(kind), [])))
        if text and (base := _public_base(kind)):
            text += f" Extends `{base.__name__}`."
        yield title, text, [*_constructor(kind), *members(kind)]


def page() -> str:
    lines = [HEAD]
    for title, text, entries in sections():
        lines += [f"## {title}", "", text, ""]
        if entries:
            rows = ((f"`{entry.usage}`", entry.text) for entry in entries)
            lines += ["| Name | Description |", "|---|---|"]
            lines += ["| " + " | ".join(c.replace("|", "\\|") for c in row) + " |" for row in rows]
            lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
