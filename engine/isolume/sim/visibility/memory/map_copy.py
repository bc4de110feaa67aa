"""A map of its own that shows what one team knows, for whatever draws or sends a map."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from operator import or_
from typing import Any

import numpy as np

from isolume.core.arrays import Array, Mask, Rows, distinct
from isolume.core.layer import Changes, Store
from isolume.core.schema import Spec
from isolume.core.table import Table
from isolume.maps.emitters import Effect, Lamp
from isolume.maps.image_layer import LOOKS
from isolume.maps.map import Map
from isolume.sim.visibility.memory.emitters import Emitters, footprints_of
from isolume.sim.visibility.memory.ground import MapMemory, standing_tables
from isolume.sim.visibility.memory.layers import LayerMemory, remembered_stores
from isolume.sim.visibility.memory.rows import RowCopies, TableMemory, footprints
from isolume.sim.visibility.memory.tiles import block_index, read_blocks, write_blocks
from isolume.sim.visibility.system import VisibilitySystem

Renumber = Callable[[Spec[Any], Array], Array]
"""Turns the numbers of art in a column or a layer into those of another map."""


Written = dict[Store | Table, list[Array]]
"""Flat indices of tiles, or rows."""


def same_numbers(spec: Spec[Any], values: Array) -> Array:
    """Renumber nothing, for maps that share their art."""
    return values


def map_layout(map: Map) -> object:
    """Return a value that changes when a map gains or loses a floor or a layer."""
    own = [(spec, spec.range) for spec in map._own_layers() if spec.replicated]
    return map.floors, list(map.image_layers), own


class MapCopy:
    """Keeps a new map equal to a team's memory of another. It writes only what differs.

    The copy has no flag actions: its layers are the live ones, and its emitters those that are lit.
    With a [floor, y, x] mask `explored`, it holds only what is on those tiles.
    """

    def __init__(
        self,
        memory: MapMemory,
        sight: VisibilitySystem,
        team: int,
        target: Map,
        explored: Mask | None = None,
        renumber: Renumber = same_numbers,
    ) -> None:
        self._memory, self._sight, self._team, self.map = memory, sight, team, target
        self._explored, self._renumber, source = explored, renumber, memory.map
        self.layout = map_layout(source)
        for _ in source._floors[1:]:
            target.add_floor()
        for layer in source.image_layers:
            target.add_image_layer(floor=layer.floor)
        for spec in (each for each in source._own_layers() if each.replicated):
            target._declare_layer(spec.title, spec.default, spec.options())
        targets = target._all_layers()
        self._layers = [
            (store, floor, targets[name].store, Changes(store))
            for name, (store, floor) in remembered_stores(source).items()
        ]
        lags = [floor._wall_lag for floor in source._floors]
        self.edits = Changes(*(store for store, *_ in self._layers), *lags)
        """A cursor over the original's layers, which is left for the owner to take."""
        self._lags, self._refreshed = Changes(*lags), Changes(memory.refreshed)
        self._row_versions = dict.fromkeys(standing_tables(source), -1)
        self.written: Written = defaultdict(list)
        """With `explored`, the tiles and rows that it has written. Its reader takes them."""
        self._emitters: Emitters = {}
        self._key: object = None
        self._emitter_key: object = None

    def update(self, discovered: Mask | None = None) -> None:
        """Bring the copy up to date. `discovered` are the regions in which `explored` has grown."""
        memory, team = self._memory, self._team
        self._copy_looks()
        memory.note_changes()
        tables = memory.tables()
        versions = [x.version for x in tables.values()], memory.emitters.version, self.edits.version
        outdated = memory.outdated(team)
        key = versions, memory.refreshed.version, outdated.any() and memory.key(team)
        if self._key == key and discovered is None:
            return
        self._key, lagging = key, self._lags.take()
        if lagging is not None:
            lagging &= sum(floor._wall_lag.versions for floor in memory.map._floors) > 0
        seen = self._sight.in_sight(team, outdated if lagging is None else outdated | lagging)
        self._copy_layers(seen, discovered)
        if lagging is not None:
            self._copy_lags(np.flatnonzero(lagging), seen)
        for name, (target, _) in standing_tables(self.map).items():
            self._copy_rows(name, tables[name], target, seen, discovered)
        self._copy_emitters(memory.emitters.unseen(team, seen), discovered is not None)

    def _copy_looks(self) -> None:
        source = self._memory.map
        self.map.background = source.background
        for layer, copy in zip(source.image_layers, self.map.image_layers, strict=True):
            vars(copy).update({name: getattr(layer, name) for name in LOOKS})

    def _copy_layers(self, seen: Mask, discovered: Mask | None) -> None:
        memory = self._memory.layers.get(self._team, LayerMemory())
        in_reach = self._sight.regions_in_reach(self._team)
        for_all = [each for each in (self._refreshed.take(), discovered) if each is not None]
        for store, floor, target, changes in self._layers:
            if not store.version and store is not self._memory.map.ground.store:
                continue  # it has never been written, so the copy equals it
            masks = [each for each in (changes.take(), *for_all) if each is not None]
            regions = memory.regions_of(store, in_reach)
            if masks:
                stale = reduce(or_, masks).copy()
                if store is not self._memory.map.ground.store:
                    stale &= store.versions > 0
                stale.flat[regions] = True
                regions = np.flatnonzero(stale)
            if len(regions):
                self._copy_blocks(
                    memory.recall(store, regions, seen[floor]), floor, target, regions
                )

    def _copy_blocks(self, blocks: Array, floor: int, target: Store, regions: Array) -> None:
        if self._explored is not None:
            shown = self._explored[floor][block_index(self.map.shape, regions)]
            blocks, known = read_blocks(target, regions), blocks[shown]
            blocks[shown] = self._renumber(target.spec, known)
        self._note(target, write_blocks(target, regions, blocks))

    def _note(self, target: Store | Table, written: Array) -> None:
        if self._explored is not None and len(written):
            self.written[target].append(written)

    def _copy_lags(self, regions: Array, seen: Mask) -> None:
        """Let walls be seen to move only where they are in sight."""
        for floor, copy in zip(self._memory.map._floors, self.map._floors, strict=True):
            in_sight = seen[floor.number][block_index(self.map.shape, regions)]
            write_blocks(copy._wall_lag, regions, read_blocks(floor._wall_lag, regions) * in_sight)

    def _copy_rows(
        self, name: str, memory: TableMemory, target: Table, seen: Mask, discovered: Mask | None
    ) -> None:
        if not memory.table.used:
            return
        old, unseen = memory.old.get(self._team), memory.unseen(self._team, seen)
        parts = [np.flatnonzero(memory.versions > self._row_versions[name])]
        parts += [np.setdiff1d(old.rows, unseen.rows)] if old and old is not unseen else []
        if discovered is not None and self._explored is not None:
            near = memory.rows_near(discovered)
            near = near[target.lookup(memory.table["id"][near]) < 0]
            parts += [near[footprints(memory.table, memory.floor).on(self._explored, near)]]
            if len(unseen.rows):
                is_explored = footprints(unseen, memory.floor).on(self._explored)
                parts += [unseen.rows[is_explored & (target.lookup(unseen["id"]) < 0)]]
        self._row_versions[name] = memory.version
        if not len(rows := distinct(np.concatenate(parts))):
            return
        wanted = memory.recall(rows, unseen)
        if self._explored is not None:
            wanted["id"][~footprints(wanted, memory.floor).on(self._explored)] = -1
            stands = wanted["id"] >= 0
            for column in target.names(lambda spec: spec.refers_to and spec.name in wanted.columns):
                wanted[column][stands] = self._renumber(
                    target.specs[column], wanted[column][stands]
                )
        present = RowCopies.of(target, rows)
        if (differs := wanted.differs(present)).any():
            self._note(target, rows[differs])
            self._replace_rows(target, rows[differs & (present["id"] >= 0)], wanted.take(differs))

    def _replace_rows(self, target: Table, gone: Rows, new: RowCopies) -> None:
        scenery = self.map.scenery
        if target is scenery._table and self._explored is None:  # no one asks what the other blocks
            scenery._remove_rows(gone)
            scenery._stamp(new.put_into(target), 1)
        else:
            target.remove(gone)
            new.put_into(target)

    def _copy_emitters(self, unseen: Emitters, has_discovered: bool) -> None:
        emitters, before = self._memory.emitters, self._emitters
        waits = has_discovered and len(before) < len(emitters.lit) + len(unseen)
        if self._emitter_key == (emitters.version, unseen) and not waits:
            return
        self._emitter_key = emitters.version, unseen
        known: dict[int, Lamp | Effect] = {id: x for id, x in (emitters.lit | unseen).items() if x}
        if self._explored is not None:
            new = {id: each for id, each in known.items() if before.get(id) is not each}
            for id, shown in zip(new, footprints_of(new.values()).on(self._explored), strict=True):
                if not shown:
                    del known[id]
        self._emitters = dict(known)
        for id in sorted(id for id in before | known if before.get(id) is not known.get(id)):
            each = known.get(id)
            self.map._features._put(
                id, each and (each if each.flag is None else replace(each, flag=None))
            )
