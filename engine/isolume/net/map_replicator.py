"""Replication of a level's map to some players: the terrain once, and then each change."""

from dataclasses import replace
from typing import Any

import numpy as np

from isolume.core import plain
from isolume.core.arrays import Array, Rows, distinct
from isolume.core.layer import Changes, Layer, LayerSpec, runs_of, tiles_of
from isolume.core.schema import NONE
from isolume.core.table import ColumnSpec, Table
from isolume.formats.world.codec import Codec
from isolume.formats.world.document import ART, describe
from isolume.formats.world.packing import compress, to_bytes
from isolume.maps.actions import Action
from isolume.maps.emitters import Effect, Lamp
from isolume.maps.feature import Feature, Marker
from isolume.maps.gates import Gate
from isolume.maps.links import Link
from isolume.maps.map import Map
from isolume.net.faults import log_skipped
from isolume.net.protocol import encode
from isolume.net.tables import Selection, TableReplicator, padded
from isolume.sim.rules.spawners import Npc
from isolume.sim.rules.triggers import Trigger, awaited_flag
from isolume.sim.visibility.memory.ground import standing_tables
from isolume.sim.visibility.memory.map_copy import Written, map_layout, same_numbers
from isolume.sim.world import World

SHARED = "shared"
"""The one key of `world.data` that clients get."""


def placed_rows(map: Map) -> Any:
    """Return the rows of the scenery that flag actions placed. Each client places its own copy."""
    ids = [id for placed in map._flags._placed.values() for id in placed.values()]
    rows = map.scenery._table.lookup(np.array(ids, np.int64))
    return rows[rows >= 0]


def level_layout(level: World) -> object:
    """Return a value that changes whenever the whole level has to be sent again."""
    own = [(spec.name, spec.range) for spec in _own_columns(level)]
    return len(level.art._tiles), own, map_layout(level.map), level.sight_mode


def _own_columns(level: World) -> list[ColumnSpec[Any]]:
    return [
        spec for spec in level._unit_store.table.specs.values() if spec.is_own and spec.replicated
    ]


def _own_layers(level: World) -> list[LayerSpec]:
    return [spec for spec in level.map._own_layers() if spec.replicated]


def _replicated_layers(level: World) -> dict[str, Layer]:
    return {name: x for name, x in level.map._all_layers().items() if x.store.spec.replicated}


def initial_state(level: World, shown: World) -> tuple[bytes, bytes]:
    """Return the terrain and art as a world file, and the changes that bring it up to date.

    The file is made from a new world that borrows only those parts, so it cannot leak anything
    else. `shown` is as for `MapReplicator`.
    """
    map = shown.map
    bare = World(*map.size, projection=map.projection, tick_rate=level._clock.tick_rate)
    bare.art = shown.art
    for _ in map.floors[1:]:
        bare.map.add_floor()
    bare.map.image_layers.extend(map.image_layers)
    for column in _own_columns(level):
        bare._unit_store.declare(column)
    for spec in _own_layers(level):
        bare.map._declare_layer(spec.title, spec.default, spec.options() | {"saved": True})
    targets = bare.map._all_layers()
    for name, layer in _replicated_layers(shown).items():
        targets[name].store.borrow(layer.store)
    document = describe(bare)
    has_art = {path[1] for path in document if path[0] == ART}
    return to_bytes(document), MapReplicator(level, shown).take(has_art)


def public_part(level: World, id: int, feature: Feature) -> Feature | None:
    """Return only the part of a feature that a client needs to draw it or for `world.usable`."""
    if isinstance(feature, Action | Lamp | Effect | Gate | Link):
        return feature
    if isinstance(feature, Marker):
        return replace(feature, data={})
    if isinstance(feature, Npc):
        return Npc(name=feature.name)
    if isinstance(feature, Trigger) and feature.on == "use" and id not in level._triggers.spent:
        return Trigger(
            feature.area,
            name=feature.name,
            floor=feature.floor,
            on="use",
            team=feature.team,
            flag=awaited_flag(feature),
        )
    return None


def _shared(level: World) -> tuple[dict[str, Any], list[plain.Link]]:
    data = {SHARED: level.data[SHARED]} if SHARED in level.data else {}
    return plain.flatten({"world.data": data}, log_skipped)


class _StandingRows:
    """Encodes the changes to scenery, or to the pieces of an image layer."""

    def __init__(self, table: Table, with_actions: Map | None) -> None:
        """With the scenery's map, it leaves out what flag actions do, as clients repeat that."""
        self._sender, self._map = TableReplicator(table), with_actions
        self._version, self._known = -1, np.zeros(0, np.bool_)

    def take(self) -> list[Any]:
        """Return the fields of a `TableDelta` for what has changed, or nothing."""
        table, sender = self._sender.table, self._sender
        if table.version == self._version:
            return []
        standing, instead = table["id"] >= 0, dict[str, Any]()
        if self._map is not None:
            standing[placed_rows(self._map)], instead = False, {"flag_clip": NONE, "opened": False}
        sender.refresh(**instead)
        known = padded(self._known, len(standing))
        self._known, self._version = standing, table.version
        changed = sender.select(np.flatnonzero(standing), known)
        return self._fields(np.flatnonzero(known & ~standing), changed)

    def take_written(self, written: list[Array]) -> list[Any]:
        """Do as `take`, given the rows that have changed, which saves comparing them all."""
        if not written:
            return []
        ids, rows = self._sender.table["id"], distinct(np.concatenate(written))
        self._known = known = padded(self._known, len(ids))
        gone, known[rows] = rows[known[rows] & (ids[rows] < 0)], ids[rows] >= 0
        return self._fields(gone, self._sender.select_rows(rows[known[rows]]))

    def _fields(self, gone: Rows, changed: Selection) -> list[Any]:
        rows = self._sender.delta(gone, same_numbers, changed)
        return [rows.gone, rows.attributes, b"", rows.lazy] if rows else []


class MapReplicator:
    """Encodes the changes to a map. Its baseline is the present terrain and art, and no more."""

    def __init__(self, level: World, shown: World, written: Written | None = None) -> None:
        """`shown` has the map, art and kinds to send. It is the level, or a team's copy of it.

        With `written`, the baseline is all of that copy, and just those tiles and rows are sent.
        """
        self._written = written
        self._level, self._shown, art = level, shown, shown.art
        self._layers = {
            name: (x, Changes(x.store)) for name, x in _replicated_layers(shown).items()
        }
        for _, changes in self._layers.values():
            changes.take()
        self._counts = {
            name: len(getattr(art, f"_{name}")) for name in ("textures", "fluids", "clips")
        }
        self._facts: dict[str, Any] = {}
        self._features: dict[int, Feature] = {}
        self._features_as_of: object = None
        # A level's own clients work out what its flags do, moving walls included.
        self._lags = [Changes(floor._wall_lag) for floor in shown.map._floors if shown is not level]
        self._standing = {
            name: _StandingRows(table, shown.map if shown is level and floor is None else None)
            for name, (table, floor) in standing_tables(shown.map).items()
        }
        for name, each in self._standing.items():
            if name != "scenery" or written is not None:  # pieces of art come with the terrain
                each.take()
        if written is not None:
            written.clear()

    def take(self, has_art: set[str] | None = None) -> bytes:
        """Return the compressed changes since the last call, or empty bytes if there are none.

        `has_art` holds the hashes of the pictures that the client has already.
        """
        codec = Codec(self._level.rules)
        parts = self._additions() | {
            "edits": self._edits() if self._written is None else [],
            "tiles": self._written_tiles(self._written or {}),
            "features": self._changed_features(),
            "lags": self._moving_walls(),
            "tables": self._changed_tables(),
            "facts": self._changed_settings(codec),
        }
        if not any(parts.values()):
            return b""
        data = codec.encode({name: part for name, part in parts.items() if part})
        art = {name: each for name, each in codec.art.items() if name not in (has_art or ())}
        return compress(encode((data, art)))

    def _additions(self) -> dict[str, Any]:
        level, art = self._shown, self._shown.art
        lists: dict[str, list[Any]] = {
            "textures": art._textures,
            "fluids": art._fluids,
            "clips": art._clips,
            "kinds": level.units.kinds,
        }
        added = {name: items[self._counts.get(name, 0) :] for name, items in lists.items()}
        self._counts = {name: len(items) for name, items in lists.items()}
        added["sprites"] = list(dict.fromkeys(clip.sprite for clip in added.pop("clips")))
        return added

    def _edits(self) -> list[Any]:
        """Return (layer, top, left, values) for each horizontal run of dirty regions."""
        edits = []
        for name, (layer, changes) in self._layers.items():
            if (written := changes.take()) is not None:
                for tiles in runs_of(written):
                    edits.append((name, tiles[0].start, tiles[1].start, layer.store.read(tiles)))
        return edits

    def _written_tiles(self, written: Written) -> list[Any]:
        """Return (layer, gaps between flat indices, values) for each layer that was written."""
        found = []
        for name, (layer, _) in self._layers.items() if written else ():
            if parts := written.pop(layer.store, None):
                tiles = distinct(np.concatenate(parts))
                gaps = np.diff(tiles, prepend=0).astype(np.uint32)
                found.append((name, gaps, layer.store.values.take(tiles)))
        return found

    def _changed_tables(self) -> dict[str, Any]:
        written, tables = self._written, standing_tables(self._shown.map)
        found = {
            name: x.take() if written is None else x.take_written(written.pop(tables[name][0], []))
            for name, x in self._standing.items()
        }
        return {name: rows for name, rows in found.items() if rows}

    def _moving_walls(self) -> list[Any]:
        """Return (floor, x, y, values) for each region in which walls are seen to move."""
        found = []
        for floor, changes in zip(self._shown.map._floors, self._lags, strict=False):
            if (written := changes.take()) is not None:
                for y, x in np.argwhere(written & (floor._wall_lag.versions > 0)).tolist():
                    found.append((floor.number, x, y, floor._wall_lag.read(tiles_of(x, y))))
        return found

    def _changed_features(self) -> dict[int, Feature | None]:
        level, before = self._shown, self._features
        as_of = level.features._derived(MapReplicator, object), len(level._triggers.spent)
        if as_of == self._features_as_of:
            return {}
        shown = {id: public_part(level, id, feature) for id, feature in level.features.items()}
        now = {id: feature for id, feature in shown.items() if feature}
        self._features, self._features_as_of = now, as_of
        return {id: now.get(id) for id in before | now if before.get(id) != now.get(id)}

    def _changed_settings(self, codec: Codec) -> dict[str, Any]:
        level, shown = self._level, self._shown
        facts: dict[str, Any] = {
            "teams": (level.teams._stances, level.teams._sharing),
            "looks": level.map._looks(),
            "slots": list(shown._unit_store.slots),
            "attachments": list(shown._unit_store.attachments),
            "effects": list(shown._remains.effects),
            "day_length": level.day_length,
            "sight_mode": level.sight_mode,
            SHARED: _shared(level),
        }
        # These two are compared as bytes: == fails on arrays and NaN, and takes True for 1.
        teams = [each.tobytes() for each in facts["teams"]]
        shared = SHARED in level.data and codec.encode(facts[SHARED])
        before, self._facts = self._facts, facts | {"teams": teams, SHARED: shared}
        return {name: fact for name, fact in facts.items() if self._facts[name] != before.get(name)}
