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
from typing import Any, NamedTuple

import isolume as iso
from isolume.core.schema import Spec, specs_of

PAGE = Path(__file__).resolve().parents[1] / "docs" / "reference.md"
HEAD = """# Reference

Every public name. A member whose name starts with an underscore belongs to the engine and may
change, and so may every module inside `isolume`. A class also has the members of its base.
Settable attributes and the fields of a record are shown with their defaults, where they have one.

`python tools/make_reference.py` writes this page from the code.
"""
PARTS = {
    "world.art": "art.library.Art",
    "world.events": "sim.events.Events",
    "world.features": "maps.feature.Features",
    "world.flags": "maps.flags.Flags",
    "world.levels": "sim.levels.Levels",
    "world.map": "maps.map.Map",
    "world.map.floors[n]": "maps.floor.Floor",
    "world.map.image_layers[n]": "maps.image_layer.ImageLayer",
    "world.map.scenery": "maps.scenery.Scenery",
    "world.bodies": "sim.combat.remains.Bodies",
    "world.projectiles": "sim.combat.projectiles.Projectiles",
    "world.projectiles.trace(...)": "sim.combat.projectiles.Trace",
    "world.teams": "sim.teams.Teams",
    "world.units": "sim.units.Units",
    "game.window": "app.window.Window",
    "game.settings": "app.settings.Settings",
    "game.saves()[n]": "formats.saves.Save",
    "audio.play(...)": "audio.playback.Playback",
    "hud.dropped": "ui.widgets.slots.Drop",
    "hud.widget(...)": "ui.focus.WidgetState",
    "renderer.marks": "render.marks.Marks",
    "frame, in a game's pass": "render.passes.custom.PassContext",
}
"""Classes that a game reaches through an attribute, and never makes."""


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
    for listed in arguments.posonlyargs, arguments.args:
        listed[:] = [each for each in listed if each.arg not in ("self", "cls")]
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
            if any(ast.unparse(each) == "overload" for each in node.decorator_list):
                continue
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
    module = "isolume.core.errors" if kind is iso.Error else kind.__module__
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
    specs = {spec.name: _declared(spec) for spec in specs_of(kind, Spec) if spec.public}
    return [
        entry._replace(text=specs.get(name, entry.text)) for name, entry in defined(kind).items()
    ]


def _declared(spec: Spec[Any]) -> str:
    """What a column's or a layer's declaration says of it."""
    facts = [f"`{spec.dtype}`" + "".join(f" × {side}" for side in spec.shape)]
    facts += [f"in {spec.unit}"] * bool(spec.unit)
    if spec.range and not spec.refers_to:
        facts.append(f"from {spec.range[0]:,g} to {spec.range[1]:,g}")
    facts += ["read-only"] * (not getattr(spec, "writable", True))
    return f"{spec.doc} ({', '.join(facts)})"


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
