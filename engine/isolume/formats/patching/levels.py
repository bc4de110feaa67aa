"""The levels that the rules name: opening one, and remembering how it was before play."""

from functools import partial
from pathlib import Path

from isolume.core import checks
from isolume.core.errors import Error
from isolume.core.reading import blaming
from isolume.formats.patching.edition import Original, edition_of
from isolume.formats.patching.kinds import update_kinds_and_art
from isolume.formats.tiled.importer import TILED
from isolume.formats.tiled.opening import open_tiled
from isolume.formats.world import database
from isolume.formats.world.document import build, codec_for, describe
from isolume.sim.levels import Levels
from isolume.sim.rules.registry import Rules
from isolume.sim.world import World

FIRST_ID_IN_PLAY = 1 << 22
"""Features that are added in play are numbered from here, clear of a later version's own."""


def new_game(rules: Rules, level: str | None = None) -> World:
    """Start on a level from `rules.level`, by default the first. The rest open on demand."""
    if not checks.instance("rules", rules, Rules)._levels:
        raise Error("these rules have no levels: register each with rules.level")
    world, original = open_level(rules, next(iter(rules._levels)) if level is None else level)
    world.levels._originals[world] = original
    open_on_demand(world.levels)
    return world


def open_on_demand(levels: Levels[World]) -> None:
    """Make a game open each level of its rules when that is first asked for."""
    levels._open = partial(_add_level, levels)


def _add_level(levels: Levels[World], name: str) -> None:
    world, original = open_level(levels.current.rules, name)
    levels.add(name, world)
    levels._originals[world] = original


def open_level(rules: Rules, name: str) -> tuple[World, Original]:
    """Return one of the rules' levels as it is today, alone, with the record of that."""
    source, original = checks.choice("level", name, rules._levels), Original(name, {})
    if not isinstance(source, Path):
        world = checks.instance(f"what the level {name} returns", source(), World)
        if len(world.levels) > 1 or world.levels._open:
            raise Error(f"the level {name} must return a new world, with no other levels")
        world.rules = rules
    elif source.suffix.lower() in TILED:
        world = open_tiled(source, rules, files=original.files, alone=True)
        assert world.levels._origin
        original.corner = tuple(world.levels._origin.corners[world.name].tolist())
    else:
        original.files.add(source)
        with blaming(source):
            codec = codec_for(document := database.read(source), rules)
            world = build(document, rules, codec=codec)
            world = world.levels.get(name, world)
            update_kinds_and_art(world, edition_of(document, codec))
    world.levels = Levels(world)
    world.levels.rename(world, name)
    world.features._next_id = max(world.features._next_id, FIRST_ID_IN_PLAY)
    original.document = describe(world)
    return world, original
