"""Giving a saved world the kinds of unit and the art that its rules have now."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from isolume.art.artwork import Artwork
from isolume.art.library import load_artwork
from isolume.art.sprite import built_in_name
from isolume.core.arrays import Rows
from isolume.core.schema import NONE
from isolume.core.table import Table
from isolume.formats.patching.edition import Edition
from isolume.maps.feature import field_types
from isolume.sim.entities.columns import COMBAT_COLUMNS, FIGHT, JOSTLED, RESTING
from isolume.sim.entities.kind import UnitKind
from isolume.sim.rules.registry import Rules
from isolume.sim.world import World

_SHAPE_OF_A_MOVE = {"radius", "movement_class", "simple", "directions"}
"""If one of these changes, a move that is under way may no longer suit its unit."""


def update_kinds_and_art(world: World, edition: Edition) -> None:
    """Replace each kind, and each named sprite, of which the rules have a newer version."""
    rules, store = world.rules, world._unit_store
    pairs = [(old, rules.sprites.get(name, old)) for name, old in edition.sprites.items()]
    kinds = [newest_kind(kind, rules, edition) for kind in store.kinds]
    old_kinds, store.kinds = store.kinds, kinds
    in_use = [*rules.sprites.values(), *(kind.sprite for kind in (*kinds, *rules.kinds.values()))]
    wanted = {each._digest for each in in_use if isinstance(each, Artwork)}
    for number, (old, new) in enumerate(zip(old_kinds, kinds, strict=True)):
        if old != new:
            _update_units(world, np.flatnonzero(store.table["kind"] == number), old, new)
            was, now = load_artwork(old.sprite), load_artwork(new.sprite)
            if not built_in_name(was) and was._digest not in wanted:  # on its bodies too
                pairs.insert(0, (was, now))
    successors = {old._digest: new for old, new in pairs if not old._same_as(new)}
    if successors:
        _replace_art(world, successors)
    _update_features(world, edition, successors)
    if successors or old_kinds != kinds:
        store.refit_gear(store.table.living_rows())
        store.buildings.settle_all()


def newest_kind(kind: UnitKind, rules: Rules, edition: Edition) -> UnitKind:
    """Return the rules' kind of this name, unless this is a variant that the game made."""
    is_variant = edition.kinds.get(kind.name, kind) != kind
    return kind if is_variant else rules.kinds.get(kind.name, kind)


def change_kind(world: World, rows: Rows, old: UnitKind, new: UnitKind) -> None:
    """Move some units from one kind to another, as if that were its new version."""
    if old != new and len(rows):
        store = world._unit_store
        store.table.write("kind", rows, store.number_of(new))
        _update_units(world, rows, old, new)
        store.refit_gear(rows)
        store.buildings.settle_all()


def _update_units(world: World, rows: Rows, old: UnitKind, new: UnitKind) -> None:
    """Give units the values of a kind's new version, but for those that were set in play."""
    store, table = world._unit_store, world.units._table
    living = rows[table["id"][rows] >= 0]
    before, after = store.columns_of(old), store.columns_of(new)
    changed = {name for name in before if before[name] != after[name]}
    if (old.wall, old.wall_texture) != (new.wall, new.wall_texture):
        store.buildings.lift(living)  # so that its walls are raised again
    if "max_health" in changed:  # the wounded keep their share
        usual = rows[table["max_health"][rows] == old.health]
        share = table["health"][usual] / old.health
        table.write("health", usual, share.clip(0, 1) * new.health)
    for name in changed - {"health"}:
        is_usual = table[name][rows] == np.asarray(before[name], table[name].dtype)
        is_usual = is_usual.all(axis=tuple(range(1, is_usual.ndim))) | (name == "footprint")
        table.write(name, rows[is_usual], after[name])
    own_art = table["idle_clip"][rows] != world.art._clip(load_artwork(old.sprite))
    world.units._animation.set_sprite(rows[~own_art], load_artwork(new.sprite))
    table["coast"][living] = 0
    if old.weapon and not new.weapon:
        _end_fights(world, living)
    if "footprint" in changed:
        world._movement.dispatcher.halt(living)
    elif changed & _SHAPE_OF_A_MOVE:
        world._movement.dispatcher.restart(living)
    if changed & _SHAPE_OF_A_MOVE:
        table["order"][living[table["order"][living] == RESTING]] = JOSTLED


def _end_fights(world: World, rows: Rows) -> None:
    """Stop those that were told to attack, and let the others go on with their orders."""
    table, dispatcher = world.units._table, world._movement.dispatcher
    with_goals, _, foes = dispatcher.planner.queue.goals(rows)
    dispatcher.halt(np.unique(with_goals[foes != NONE]))
    dispatcher.resume(rows[table["task"][rows] == FIGHT])
    for name in COMBAT_COLUMNS:
        table.write(name, rows, table.specs[name].default)


def _replace_art(world: World, successors: dict[str, Artwork]) -> None:
    """Number the clips anew, without the old art. An animation that is gone becomes the default."""
    art = world.art
    clips = [(clip.sprite, art._name_of(number)) for number, clip in enumerate(art._clips)]
    art._clips, art._first_clips, numbers = [], {}, []
    for old, name in clips:
        new = successors.get(old._worn_by(None, "")._digest, old)
        numbers.append(art._clip(new, name if name in new.animations else None))
    renumbered = np.array([*numbers, NONE])
    units = world.units._table
    tables: list[Table] = [units, world.projectiles._table, world._remains.bodies]
    world._memory.forget_map()
    for table in *tables, world.map.scenery._table, *world._memory.tables():
        for name in table.names(lambda spec: spec.refers_to == "clips"):
            if table.uses(name):
                table.write(name, slice(None), renumbered[table[name]])
    art._tiles[1:] = [x._replace(clip=numbers[x.clip]) for x in art._tiles if x is not None]
    for clip in np.unique(units["idle_clip"]).tolist():  # it may have learnt to walk
        rows = np.flatnonzero(units["idle_clip"] == clip)
        for name, moving in art._moving_clips(art._clips[clip].sprite).items():
            units.write(name, rows, moving)


def _update_features(world: World, edition: Edition, successors: dict[str, Artwork]) -> None:
    """Update the kinds and sprites that features hold themselves, and not by name."""

    def newest(value: Any) -> Any:
        if isinstance(value, UnitKind):
            return newest_kind(value, world.rules, edition)
        return successors.get(value._digest, value) if isinstance(value, Artwork) else value

    for kind, features in list(world.features._by_class.items()):
        names = [name for name, (_, objects) in field_types(cast(Any, kind)).items() if objects]
        for id, feature in list(features.items()) if names else ():
            values = {name: newest(getattr(feature, name)) for name in names}
            if any(value != getattr(feature, name) for name, value in values.items()):
                world.features._put(id, new := replace(feature, **values))
                world.flags._follow(id, feature, new)
