"""A client's copy of a level. Nothing that a server sends is written to it unchecked."""

from functools import partial
from typing import Any

import numpy as np

from isolume.art.artwork import Artwork
from isolume.core import checks, plain
from isolume.core.arrays import Array, Ids, Rows
from isolume.core.bounds import Bounds
from isolume.core.errors import Error
from isolume.core.layer import REGION, Layer, tiles_of
from isolume.core.schema import NONE
from isolume.core.state import like
from isolume.core.table import ROW_MASK, Table
from isolume.formats.world.codec import Codec
from isolume.formats.world.document import ART, build
from isolume.formats.world.packing import Decompressor, from_bytes
from isolume.maps.actions import Action
from isolume.maps.emitters import Effect, Lamp
from isolume.maps.feature import TEAMS, Feature
from isolume.maps.layers import TALLEST
from isolume.net.events import read_events
from isolume.net.interest import FLAG_BYTE
from isolume.net.map_replicator import SHARED, placed_rows
from isolume.net.protocol import (
    LARGEST_UNPACKED,
    Snapshot,
    TableDelta,
    Update,
    Welcome,
    decode,
    unpack,
)
from isolume.net.tables import (
    MOVING,
    Interpolator,
    attribute_dtype,
    read_rows,
    seen_tables,
    write_attributes,
)
from isolume.net.waypoints import read_waypoints
from isolume.sim.entities.kind import UnitKind
from isolume.sim.events import Event
from isolume.sim.rules.registry import Rules
from isolume.sim.teams import STANCES
from isolume.sim.visibility.memory.ground import standing_tables

ART_LISTS = "clips", "textures", "fluids"


def _decompress(data: bytes) -> bytes:
    return Decompressor(LARGEST_UNPACKED)(data)


def _overwrite(emitters: list[Any], sent: list[Any], kind: Any) -> None:
    """Overwrite a list of lamps or effects in place. It never shrinks, as columns index it."""
    if not all(isinstance(each, kind) for each in sent):
        raise Error("its lamps and effects make no sense")
    emitters[: len(sent)] = sent


class Replica:
    """A client's world, which is built from a `Welcome` and kept current by updates."""

    def __init__(self, welcome: Welcome, rules: Rules) -> None:
        document = from_bytes(welcome.terrain, LARGEST_UNPACKED)
        self.world = world = build(document, rules)
        if any(table.used for table in seen_tables(world)):
            raise Error("its terrain has units on it")
        self._codec = Codec(rules, {p[1]: data for p, data in document.items() if p[0] == ART})
        self._numbers = {
            name: np.arange(len(world.map._bounds.lists[name]())) for name in ART_LISTS
        }
        """This world's number for each item of the server's art. A game may add its own between."""
        self._bounds = Bounds(world.map.size)
        self._bounds.lists = world.map._bounds.lists | {
            name: partial(self._numbers.__getitem__, name) for name in ART_LISTS
        }
        # Fixed now, as the game may declare columns of its own on this end.
        tables = [*seen_tables(world), *(table for table, _ in standing_tables(world.map).values())]
        self._records = {table.noun: attribute_dtype(table) for table in tables}
        world.eyes = welcome.team
        explored = np.unpackbits(np.frombuffer(_decompress(welcome.explored), np.uint8))
        mask = world._visibility.explored[welcome.team]
        mask[np.resize(explored, mask.shape) > 0] = True
        self.interpolators = {
            table.noun: Interpolator(self._bounds, table, world.map._surface)
            for table in tables
            if table.noun in MOVING
        }

    def apply(self, update: Update) -> None:
        """Validate an update, and write it to the world. Positions go to the interpolators."""
        world = self.world
        if update.changes:
            self._change(update.changes)
        snapshot = decode(_decompress(update.snapshot), Snapshot)
        self._set_flags(snapshot.flags)
        for table in seen_tables(world):
            if rows := snapshot.tables.get(table.noun):
                gone, attributes = self._read(table, rows)
                if table is world.units._table:
                    self._drop_waypoints(gone, attributes.get("id", gone[:0]))
                table.remove(gone)
                new = write_attributes(table, attributes)
                if table.noun in self.interpolators:
                    self.interpolators[table.noun].set_targets(rows.poses, new)
        if snapshot.waypoints:
            read_waypoints(world, snapshot.waypoints)
        if any(kind.building for kind in world.units.kinds):
            table = world.units._table
            table["seen_by"][table["footprint"][:, 0] > 0] = (1 << TEAMS) - 1
            world._unit_store.buildings.settle_all()
        world.hour, world._hero_id = update.hour, update.hero
        world._events.pending += read_events(snapshot)
        world._events.pending += [Event("refused", data={"reason": why}) for why in update.refusals]

    def _drop_waypoints(self, gone: Rows, sent: Ids) -> None:
        """Drop the goals of the units that are gone, or whose rows the `sent` units take."""
        table, queue = self.world.units._table, self.world._movement.planner.queue
        if len(queue.steps):
            taken = sent[table.lookup(sent) < 0] & ROW_MASK
            queue.clear(np.concatenate([gone, taken[taken < table.used]]))

    def _read(self, table: Table, rows: TableDelta) -> tuple[Rows, dict[str, Array]]:
        gone, attributes = read_rows(
            table, self._records[table.noun], rows, self._bounds, self._numbers["clips"]
        )
        if "lamp" in attributes:
            attachments = self.world._unit_store.attachments
            for name, kind in ("lamp", Lamp), ("effect", Effect):
                used = [attachments[n] for n in set(attributes[name].tolist()) - {NONE}]
                if not all(isinstance(each, kind) for each in used):
                    raise Error(f"{table.noun} {name} is out of range")
        if table.noun != "unit" and "clip" in attributes and (attributes["clip"] == NONE).any():
            raise Error(f"{table.noun} clip is out of range")
        return gone, attributes

    def _set_flags(self, data: bytes) -> None:
        flags = self.world.flags
        for x, y, byte, watched in unpack(data, FLAG_BYTE).tolist():
            flags.set_byte((x, y), byte)
            # Its walls moved before the player came, so they are not shown moving.
            if not watched and self.world.sight_mode != "fog":
                for floor in self.world.map.floors:
                    floor._wall_lag.values[tiles_of(x, y)] = 0
        flags._changes.clear()

    def _change(self, changes: bytes) -> None:
        data, art = decode(_decompress(changes), tuple[bytes, dict[str, bytes]])
        self._codec.art |= art
        parts, layers = self._codec.decode(data), self.world.map._all_layers()
        self._add(parts)
        for name, top, left, values in parts.get("edits", ()):
            tiles = np.s_[top : top + values.shape[0], left : left + values.shape[1]]
            self._write(layers[name], tiles, values)
        for name, gaps, values in parts.get("tiles", ()):
            self._write(layers[name], np.divmod(gaps.cumsum(), self.world.map.size[0]), values)
        for floor, x, y, values in parts.get("lags", ()):
            self._move_walls(floor, (x, y), values)
        for name, rows in parts.get("tables", {}).items():
            table, floor = checks.choice("table", name, standing_tables(self.world.map))
            if floor is None:
                self._change_scenery(TableDelta(*rows))
            else:
                gone, attributes = self._read(table, TableDelta(*rows))
                table.remove(gone)
                write_attributes(table, attributes)
        for id, feature in parts.get("features", {}).items():
            self._put(checks.integer("a feature's id", id, 1, 1 << 30), feature)
        for name, fact in parts.get("facts", {}).items():
            self._apply_setting(name, fact)

    def _write(self, layer: Layer, tiles: Any, values: Array) -> None:
        if (spec := layer.store.spec).refers_to in self._numbers:
            spec.check(values, self._bounds)
            values = np.append(self._numbers[spec.refers_to], NONE)[values.astype(int)]
        layer[tiles] = values

    def _add(self, parts: dict[str, Any]) -> None:
        world = self.world
        art, textures = world.art, parts.get("textures", ())
        sprites = [checks.instance("a sprite", x, Artwork) for x in parts.get("sprites", ())]
        added = {
            "textures": [art.texture(each.pixels, each.span, each.smooth) for each in textures],
            "fluids": [art.fluid(style) for style in parts.get("fluids", ())],
            "clips": [art._clip(sprite, name) for sprite in sprites for name in sprite.animations],
        }
        for name, numbers in added.items():
            self._numbers[name] = np.append(self._numbers[name], np.array(numbers, int))
        world._unit_store.kinds += [
            checks.instance("a kind", k, UnitKind) for k in parts.get("kinds", ())
        ]

    def _move_walls(self, floor: int, region: tuple[int, int], lag: Array) -> None:
        """Show a region's walls on their way to their true heights."""
        store = self.world.map.floors[checks.integer("a floor", floor, 0)]._wall_lag
        for index, count in zip(region, store.versions.shape[::-1], strict=True):
            checks.integer("a region", index, 0, count - 1)
        checks.within("a moving wall is out of range", lag, -2 * TALLEST, 2 * TALLEST)
        store.values[tiles_of(*region)] = lag
        self.world.flags._lagging.add((store, region))

    def _change_scenery(self, rows: TableDelta) -> None:
        map = self.world.map
        scenery, table = map.scenery, map.scenery._table
        gone, attributes = self._read(table, rows)
        written = attributes.get("id", gone[:0]) & ROW_MASK
        # Scenery that flags placed here may be in rows that the server uses, so place it again.
        old = np.unique(np.concatenate([gone, written[written < table.used], placed_rows(map)]))
        scenery._remove_rows(old[table["id"][old] >= 0])
        regions = set(map._flags._placed)
        map._flags._placed.clear()
        scenery._stamp(write_attributes(table, attributes), 1)
        under = np.unique(table["position"][written] // REGION, axis=0).astype(int).tolist()
        map._flags._refresh(regions | {(x, y) for x, y in under})

    def _put(self, id: int, feature: Feature | None) -> None:
        """Add, replace or remove a feature. Unlike `World._put`, it spawns no unit for an NPC."""
        world = self.world
        if feature is not None:
            world.map._check_place_of(checks.instance("a feature", feature, Feature))
        if isinstance(feature, Action):
            world.flags._try_out(feature)
        old = world.features._by_id.get(id)
        world.features._put(id, feature)
        world.flags._follow(id, old, feature)

    def _apply_setting(self, name: str, fact: Any) -> None:
        world, teams = self.world, self.world.teams
        if name == "teams":
            checks.within("a stance is out of range", fact[0], 0, len(STANCES) - 1)
            teams._stances[:] = like("stances", fact[0], teams._stances)
            teams._sharing[:] = like("shared sight", fact[1], teams._sharing)
        elif name == "looks":
            if len(fact[2]) != len(world.map.image_layers):
                raise Error("the looks of image layers do not fit the map")
            world.map._set_looks(*fact)
        elif name == "attachments":
            _overwrite(world._unit_store.attachments, fact, Lamp | Effect)
        elif name == "slots":
            world._unit_store.slots = [checks.instance("a slot", each, str) for each in fact]
        elif name == "effects":
            _overwrite(world._remains.effects, fact, Effect)
        elif name in ("day_length", "sight_mode"):
            setattr(world, name, fact)
        elif name != SHARED:
            raise Error(f"it tells of {name!r}, which this version does not know")
        else:
            roots = {name: checks.plain(name, tree) for name, tree in fact[0].items()}
            plain.relink(roots, fact[1])
            if (shared := roots["world.data"].get(SHARED)) is None:
                world.data.pop(SHARED, None)
            else:
                world.data[SHARED] = shared
