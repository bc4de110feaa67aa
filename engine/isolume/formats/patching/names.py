"""The names of scripts, kinds and levels in a saved world: renaming them, and finding the lost."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from isolume.art import builtin
from isolume.formats.patching.edition import Edition
from isolume.formats.world.renames import Renames, lost_class
from isolume.maps.feature import Feature, Marker
from isolume.sim.entities.kind import UnitKind
from isolume.sim.rules.spawners import Npc, Spawner
from isolume.sim.rules.triggers import Teleport, Trigger
from isolume.sim.world import World


def rename(world: World, renames: Renames) -> None:
    """Give a level's scripts, kinds and teleports their new names, and remove what is dropped."""
    scripts, store = world._scripts, world._unit_store
    waiting: dict[int, Any] = {**scripts.waits, **{timer.id: timer for timer in scripts.timers}}
    for id, each in waiting.items():
        if renames._of("script", each.script) is None:
            scripts.cancel(id)
    if renames._names["script"]:
        scripts.timers = [_with_script(timer, renames) for timer in scripts.timers]
        scripts.waits = {id: _with_script(wait, renames) for id, wait in scripts.waits.items()}
    for id, feature in list(world.features.items()) if any(renames._names.values()) else ():
        if (renamed := _renamed_feature(feature, renames)) is None:
            world.remove(id)
        elif renamed != feature:
            world.features._put(id, renamed)
    kinds = [_renamed_kind(kind, renames) for kind in store.kinds]
    for number in (number for number, kind in enumerate(kinds) if kind is None):
        rows = store.table.living_rows()
        world.units.remove(store.table["id"][rows[store.table["kind"][rows] == number]])
    store.kinds = [new or old for new, old in zip(kinds, store.kinds, strict=True)]


def rename_edition(edition: Edition, renames: Renames) -> None:
    """Give the kinds and levels of an edition their new names."""
    kinds = renames._keys("kind", edition.kinds)
    edition.kinds = {name: kind and _renamed_kind(kind, renames) for name, kind in kinds.items()}
    edition.levels = [renames._of("level", name) or name for name in edition.levels]


def _with_script(record: Any, renames: Renames) -> Any:
    name = renames._of("script", record.script) or ""
    return record if name == record.script else replace(record, script=name)


def _renamed_kind(kind: Any, renames: Renames) -> Any:
    """Return a kind, or the name of one, as it is now called. It is None if it has been dropped."""
    if not isinstance(kind, UnitKind):
        return renames._of("kind", kind)
    name = renames._of("kind", kind.name)
    return kind if name == kind.name else None if name is None else replace(kind, name=name)


def _renamed_feature(feature: Feature, renames: Renames) -> Feature | None:
    if (lost := lost_class(feature)) and renames._of("feature", lost) is None:
        return None
    if isinstance(feature, Trigger | Npc):
        feature = _with_script(feature, renames)
    if isinstance(feature, Teleport):
        return replace(feature, level=renames._of("level", feature.level) or "")
    if isinstance(feature, Npc | Spawner):
        kind = _renamed_kind(feature.kind, renames)
        return None if kind is None else replace(feature, kind=kind)
    return feature


def unresolved(world: World, edition: Edition, renames: Renames) -> Iterator[str]:
    """Yield a description of each thing that a level names, and that its rules do not have."""
    rules, features, table = world.rules, world.features, world.units._table
    users: list[Any] = [*world._scripts.timers, *world._scripts.waits.values()]
    users += [*features.of(Trigger).values(), *features.of(Npc).values()]
    for name in {each.script for each in users} - {"", *rules.scripts}:
        yield f"the script {name!r}"
    # A game may also have kinds and levels that it never registers, and those are not missed.
    in_use = {world.units.kinds[n].name for n in np.unique(table["kind"][table.all_rows()])}
    kinds = in_use & edition.kinds.keys()
    makers: list[Any] = [*features.of(Npc).values(), *features.of(Spawner).values()]
    kinds |= {x.kind for x in makers if isinstance(x.kind, str)} - {*builtin.actors()}
    for name in kinds - rules.kinds.keys():
        yield f"the kind {name!r}"
    targets = {teleport.level for teleport in features.of(Teleport).values()}
    for name in targets & {*edition.levels}:
        if name not in world.levels:
            yield f"the level {name!r}"
    for name in filter(None, set(map(lost_class, features.of(Marker).values()))):
        yield f"the class of feature {renames._of('feature', name)!r}"
