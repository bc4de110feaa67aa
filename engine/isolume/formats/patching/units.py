"""Merging the units that a level places: by `units.spawn`, and as NPCs."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from isolume.core.arrays import Array, Ids, Rows
from isolume.core.schema import NONE
from isolume.core.table import Table
from isolume.formats.patching.kinds import change_kind
from isolume.formats.patching.things import Pairing, same_rows
from isolume.formats.patching.versions import Versions, merged, translated
from isolume.sim.entities.columns import PATROL, WANDER
from isolume.sim.rules.spawners import Npc
from isolume.sim.transfer import copy_units
from isolume.sim.world import World


@dataclass
class _Units:
    """Some units of one version of a level."""

    world: World
    rows: Rows

    def __getitem__(self, column: str) -> Array:
        values: Array = self.world.units._table[column][self.rows]
        return values

    def has(self, column: str) -> bool:
        """Return whether this version declares a column."""
        return column in self.world.units._table.specs

    def worn_in(self, slot: str) -> Array:
        """Return the clip of each unit's gear in a slot, or -1."""
        slots = self.world._unit_store.slots
        return (
            self["gear"][:, slots.index(slot)] if slot in slots else np.full_like(self.rows, NONE)
        )


def merge_units(versions: Versions) -> None:
    """Apply the author's changes to the units, which the result already has as they were saved."""
    base, saved, new, world = versions.base, versions.saved, versions.new, versions.result
    table, placed = world.units._table, new.units._table
    for spec in placed.specs.values():
        if spec.is_own and spec.name not in base.units._table.specs:
            for each in base, saved, world:
                if spec.name not in each.units._table.specs:
                    each._unit_store.declare(spec)
    pairing = _pair(versions)
    trio = _Units(base, pairing.base), _Units(saved, pairing.saved), _Units(new, pairing.new)
    _merge_kinds(world, *trio[1:])
    _merge_values(versions, *trio)
    _merge_places(versions, *trio)
    npc_ids = _merge_npcs(versions)
    world.units.remove(np.setdiff1d(table["id"][pairing.removed], world._hero_id))
    rows = pairing.added
    places = placed["position"][rows], placed["floor"][rows]
    copies = copy_units(new._unit_store, rows, world._unit_store, *places)
    added = table["id"][copies]
    _copy_orders(new, rows, world, added)
    versions.new_ids["units"] = np.r_[pairing.ids(added), npc_ids]
    if world._hero_id == NONE and base.hero is None and new.hero is not None:
        world._hero_id = int(translated(np.array(new.hero), versions.new_ids["units"]))


def _pair(versions: Versions) -> Pairing:
    numbers: dict[Hashable, int] = {}

    def keys(table: Table, rows: Rows, places: Array) -> list[Array]:
        world = versions.base if table is versions.base.units._table else versions.new
        kinds, team = world.units.kinds, table["team"][rows]

        def by_kind(values: list[Hashable]) -> Array:
            return np.take(
                [numbers.setdefault(x, len(numbers)) for x in values], table["kind"][rows]
            )

        kind = by_kind([each.name or each for each in kinds])
        is_hero = np.where(table["id"][rows] == world._hero_id, 0, np.nan)
        # A kind with no name is another kind once any of its values has changed.
        name = by_kind([each.name for each in kinds])
        art = by_kind([each.name or world.art.sprite(each.sprite)._digest for each in kinds])
        return [
            np.c_[kind, places],
            np.c_[is_hero],
            np.c_[kind, team],
            np.c_[name, team, places],
            np.c_[art, team],
        ]

    base, saved, new = (x.units._table for x in (versions.base, versions.saved, versions.new))
    return Pairing(versions, "units", (base, saved, new), keys)


def _merge_kinds(world: World, saved: _Units, new: _Units) -> None:
    """Give units the new version of a kind that is the level's own, and not from the rules."""
    for (own, now), rows in _groups(saved.rows, [saved["kind"], new["kind"]]):
        change_kind(world, rows, saved.world.units.kinds[own], new.world.units.kinds[now])


def _merge_values(versions: Versions, base: _Units, saved: _Units, new: _Units) -> None:
    """Merge the columns that a game may assign, and what the units wear and carry."""
    table = versions.result.units._table
    for name in table.names(lambda spec: spec.writable and not (spec.refers_to or spec.place)):
        if all(each.has(name) for each in (base, saved, new)):
            same = same_rows(versions, "", base[name], saved[name])
            table.write(name, saved.rows[same], new[name][same])
    _merge_attachments(versions.result, base, saved, new)
    _merge_gear(versions.result, base, saved, new)


def _merge_attachments(world: World, *trio: _Units) -> None:
    store, lists = world._unit_store, [[*x.world._unit_store.attachments, None] for x in trio]
    for name in "lamp", "effect":
        for numbers, rows in _groups(trio[1].rows, [each[name] for each in trio]):
            if emitter := merged(*(each[n] for each, n in zip(lists, numbers, strict=True))):
                store.attach(store.table, rows, emitter)
            else:
                store.table.write(name, rows, NONE)


def _merge_gear(world: World, *trio: _Units) -> None:
    for slot in dict.fromkeys(slot for each in trio for slot in each.world._unit_store.slots):
        for clips, rows in _groups(trio[1].rows, [each.worn_in(slot) for each in trio]):
            was, own, now = (
                clip != NONE and each.world.art._clips[clip].sprite._worn_by(None, "")._digest
                for each, clip in zip(trio, clips, strict=True)
            )
            if own == was != now:
                adopted = world.art._adopted_clips(np.array(clips[2:]), trio[2].world.art)
                world._unit_store.equip(rows, slot, adopted)


def _groups(rows: Rows, columns: list[Array]) -> list[tuple[list[int], Rows]]:
    """Return each combination of values that some columns have, with the rows that have it."""
    values, which = np.unique(np.column_stack(columns), axis=0, return_inverse=True)
    return [(each, rows[which.ravel() == n]) for n, each in enumerate(values.tolist())]


def _merge_places(versions: Versions, *trio: _Units) -> None:
    """Move the units that the author has moved, unless they have moved in play."""
    was, own, now = (np.c_[each["position"], each["floor"]] for each in trio)
    moved = (was == own).all(axis=1) & (np.add(was, (*versions.shift, 0)) != now).any(axis=1)
    units, rows = versions.result.units, trio[1].rows[moved]
    units._table.write("floor", rows, now[moved, 2])
    units.position[units._table["id"][rows]] = now[moved, :2]


def _merge_npcs(versions: Versions) -> Array:
    """Merge what a level's function gives to its NPCs' units. Returns pairs for `Original.ids`."""
    base, saved, new, world = versions.base, versions.saved, versions.new, versions.result
    was, own, now = _npc_rows(base), _npc_rows(world), _npc_rows(new)
    played = versions.played_ids("features", np.array([*was], np.int64)).tolist()
    was = dict(zip(played, was.values(), strict=True))
    pairs = versions.new_ids["features"].tolist()
    found = [(was.get(b, NONE), own[b], now[a]) for a, b in pairs if a in now and b in own]
    base_rows, rows, new_rows = np.array(found, np.int64).reshape(-1, 3).T
    ids = world.units._table["id"][rows]
    is_fresh = saved.units._table.lookup(ids) == NONE  # the merge has just spawned it
    kept = ~is_fresh & (base_rows != NONE)
    trio = _Units(base, base_rows[kept]), _Units(saved, rows[kept]), _Units(new, new_rows[kept])
    _merge_values(versions, *trio)
    fresh = _Units(world, rows[is_fresh])
    _merge_values(versions, fresh, fresh, _Units(new, new_rows[is_fresh]))
    return np.column_stack([new.units._table["id"][new_rows], ids])


def _npc_rows(world: World) -> dict[int, int]:
    """Return the row of each living NPC's unit, by the id of the NPC."""
    table = world.units._table
    rows = np.flatnonzero(np.isin(table["source"], [*world.features.of(Npc)]) & (table["id"] >= 0))
    return dict(zip(table["source"][rows].tolist(), rows.tolist(), strict=True))


def _copy_orders(source: World, rows: Rows, world: World, ids: Ids) -> None:
    """Make new units hold, wander or patrol as they do in the level that they were copied from."""
    table, steps = source.units._table, source._movement.planner.queue.steps
    world.units.hold(ids[table["holding"][rows]])
    busy = np.isin(table["task"][rows], (WANDER, PATROL))
    for row, id in zip(rows[busy].tolist(), ids[busy].tolist(), strict=True):
        if table["task"][row] == WANDER:
            world.units.wander(id, float(table["reach"][row]), float(table["pause"][row]))
            continue
        route = [table["next_step"][row]]
        while steps["next"][route[-1]] != NONE:
            route.append(steps["next"][route[-1]])
        route.insert(0, route.pop())  # the move that is under way is queued last
        world.units.patrol(id, steps["goal"][route], floor=steps["floor"][route])
