"""Opening a saved game with the present version of its rules."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from isolume.core import checks
from isolume.core.errors import Error
from isolume.core.reading import blaming
from isolume.formats.patching import buried, names
from isolume.formats.patching.edition import Edition, Original, edition_of
from isolume.formats.patching.kinds import newest_kind, update_kinds_and_art
from isolume.formats.patching.levels import open_level, open_on_demand
from isolume.formats.patching.merge import merge
from isolume.formats.patching.versions import Versions
from isolume.formats.world.codec import Codec
from isolume.formats.world.document import Document, build, build_bare, codec_for
from isolume.formats.world.renames import Renames
from isolume.sim.rules.registry import Rules
from isolume.sim.world import World


class Migration(NamedTuple):
    """A game's version, and its hooks for a save of another."""

    version: Any
    names: Callable[[Renames, Any], None]
    world: Callable[[World, Any], None]


def as_saved(document: Document, rules: Rules, path: Path | str) -> World:
    """Return the game in a file, unchanged."""
    with blaming(path):
        codec = codec_for(document, rules)
        world = build(document, rules, codec=codec)
        _adopt(world, edition := edition_of(document, codec))
    world.levels._stale_edition = edition
    return world


def updated(
    document: Document, rules: Rules | None, path: Path | str, migration: Migration | None = None
) -> World:
    """Return the game in a file, with the kinds, the art and the levels that the rules have now.

    With no rules, a game that needs no migration opens as it was saved.
    """
    renames, has_rules = Renames(), rules is not None
    rules = Rules() if rules is None else checks.instance("rules", rules, Rules)
    with blaming(path):
        codec = codec_for(document, rules)
        edition = edition_of(document, codec)
        if migration and _is_later(edition.version, migration.version):
            raise Error(
                f"version {edition.version} of the game saved it, and this is {migration.version}"
            )
    if migration and migration.version == edition.version:
        migration = None
    # The game's own code runs outside `blaming`, so that its faults keep their tracebacks.
    if migration:
        migration.names(renames, edition.version)
    elif not has_rules:
        return as_saved(document, rules, path)
    with blaming(path):
        levels = (saved := build(document, rules, renames, codec)).levels
        _adopt(saved, edition)
        names.rename_edition(edition, renames)
        current = renames._of("level", saved.name)
        levels._put([renames._of("level", name) or name for name in levels], current or saved.name)
    for level in list(levels.values()):
        _update_level(level, _Save(path, edition, renames, codec))
    if migration:
        migration.world(levels.current, edition.version)
    lost = {x for level in levels.values() for x in names.unresolved(level, edition, renames)}
    with blaming(path):
        if lost:
            raise Error(
                f"it needs {', '.join(sorted(lost))}, which its game's rules do not have; "
                "Game.migrate_names renames or drops such things"
            )
    return levels.current


def _is_later(version: Any, other: Any) -> bool:
    return all(isinstance(each, int | float) for each in (version, other)) and version > other


def _adopt(world: World, edition: Edition) -> None:
    levels = world.levels
    levels._version = edition.version
    levels._originals = {levels[name]: each for name, each in edition.originals.items()}
    if edition.originals:
        open_on_demand(levels)


class _Save(NamedTuple):
    """What all the levels of a file are updated with."""

    path: Path | str
    edition: Edition
    renames: Renames
    codec: Codec

    def bring_up_to_date(self, world: World) -> World:
        """Give a level the present names, kinds and art, and return it."""
        names.rename(world, self.renames)
        update_kinds_and_art(world, self.edition)
        return world


def _update_level(level: World, save: _Save) -> None:
    """Give one level of a save the present names, kinds and art, and merge in its new version."""
    levels, rules, newest = level.levels, level.rules, None
    if original := levels._originals.get(level):
        original.name = save.renames._of("level", original.name) or original.name
        if original.name in rules._levels:
            newest = open_level(rules, original.name)[1]
            original.files = newest.files
    has_changed = bool(original and newest and newest.document != original.document)
    may_bury = has_changed or bool(save.renames._names["kind"])
    may_bury |= any(newest_kind(kind, rules, save.edition) != kind for kind in level.units.kinds)
    with blaming(f"{save.path}: {level.name}"):
        stood = buried.standing_units(level) if may_bury else None
        save.bring_up_to_date(level)
        if has_changed:
            assert original and newest
            level = _merge_level(level, original, newest, save)
        if stood is not None:
            buried.free_buried_units(level, stood)


def _merge_level(saved: World, original: Original, newest: Original, save: _Save) -> World:
    """Replace a level with its merged version, and return that."""
    levels, rules = saved.levels, saved.rules
    base = save.bring_up_to_date(build(original.document, rules, save.renames, save.codec))
    new, result = build(newest.document, rules), build_bare(newest.document, rules, newest.name)
    shift = newest.corner[0] - original.corner[0], newest.corner[1] - original.corner[1]
    merge(versions := Versions(base, saved, new, result, shift, original.ids))
    saved.data.update(
        {key: value for key, value in new.data.items() if key not in base.data | saved.data}
    )
    levels._replace(saved, result)
    newest.ids = versions.new_ids
    del levels._originals[saved]
    levels._originals[result] = newest
    return result
