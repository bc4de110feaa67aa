"""Tiled's project files, which define classes and hold their defaults."""

import json
import os
from functools import partial
from pathlib import Path
from typing import Any

from isolume.art import builtin
from isolume.core import checks
from isolume.core.reading import Sources, beside, blaming, read_json
from isolume.formats.tiled.classes import Level, classes_of
from isolume.formats.tiled.members import members_of
from isolume.formats.tiled.properties import plain_value
from isolume.maps.feature import Feature
from isolume.maps.layers import Nav
from isolume.sim.rules.registry import Rules
from isolume.sim.rules.triggers import Teleport

Defaults = dict[str, dict[str, Any]]
"""Default values by class name, then by member name."""

_PROJECTS = "*.[Tt][Ii][Ll][Ee][Dd]-[Pp][Rr][Oo][Jj][Ee][Cc][Tt]"
"""A glob that ignores case."""
_IS_CLASS = {"class": True, "enum": False}
_COLORS = "#ff4f9dde #ffe0a030 #ff5fb85a #ffd9534f #ffa06cd5 #ff2ec7d1".split()


def tiled_project(rules: Rules | None = None) -> str:
    """Return the text of a .tiled-project file with the engine's classes and a game's own."""
    rules = Rules() if rules is None else checks.instance("rules", rules, Rules)
    definitions = [each | {"id": n} for n, each in enumerate(_definitions(rules), 1)]
    project = {"folders": ["."], "propertyTypes": definitions}
    return json.dumps(project, indent=4, sort_keys=True) + "\n"


def class_defaults(map: Path, rules: Rules, files: Sources) -> Defaults:
    """Return the class defaults of the nearest project that has the map in one of its folders.

    A default that is still the engine's own is left out, since many of them stand for None.
    """
    map = Path(os.path.normpath(map.absolute()))
    for path in (each for folder in map.parents for each in sorted(folder.glob(_PROJECTS))):
        with blaming(path):
            files.add(path)
            project = read_json(path)
            if any(map.is_relative_to(beside(path, each)) for each in project.get("folders", ())):
                usual = _defaults(_definitions(rules), path)
                return {
                    name: {k: v for k, v in values.items() if usual.get(name, {}).get(k, ...) != v}
                    for name, values in _defaults(project.get("propertyTypes", ()), path).items()
                }
    return {}


def _defaults(definitions: list[dict[str, Any]], path: Path) -> Defaults:
    value_of = partial(plain_value, absolute=partial(beside, path))
    return {
        each["name"]: {
            checks.instance("a member's name", member["name"], str): value_of(member)
            for member in each.get("members", ())
        }
        for each in definitions
        # One that serves only as a property's type may share its name with an object's class.
        if checks.choice("kind of type", each.get("type", "enum"), _IS_CLASS)
        and each.get("useAs") != ["property"]
    }


def _definitions(rules: Rules) -> list[dict[str, Any]]:
    textures = "Texture", ["", *builtin.names("textures")]
    named = dict.fromkeys(("ground", "cliff", "wall_texture"), textures)
    named["sprite"] = "Sprite", ["", *sorted([*builtin.props(), *builtin.actors()])]
    named["kind"] = "Kind", sorted({*builtin.actors(), *rules.kinds})
    enums: dict[tuple[str, ...], dict[str, Any]] = {}
    classes = []
    for index, (name, kind) in enumerate(classes_of(rules).items()):
        members = []
        for key, member in sorted(members_of(kind).items()):
            entry = {"name": key, "type": member.tiled_type, "value": member.tiled_default}
            title, choices = f"{name}.{key}", member.choices
            if member.hint is str and key in named and entry["value"] in named[key][1]:
                title, choices = named[key]
            elif choices and member.optional and member.hint is not Nav:
                choices = ["", *choices]
            if choices:
                enum = {"name": title, "type": "enum", "storageType": "string", "values": choices}
                enum_entry = enum | {"valuesAsFlags": member.hint is Nav}
                entry["propertyType"] = enums.setdefault(tuple(choices), enum_entry)["name"]
            if key == "level" and issubclass(kind, Teleport):
                entry["type"] = "file"
            members.append(entry)
        classes.append(
            {"name": name, "type": "class", "members": members, "useAs": _uses(kind)}
            | {"color": _COLORS[index % len(_COLORS)], "drawFill": True}
        )
    return [*enums.values(), *classes]


def _uses(kind: type[Feature]) -> list[str]:
    return ["map"] if kind is Level else ["layer", "object", "tile", "tileset"]
