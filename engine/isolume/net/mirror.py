"""A client's copy of a level. Nothing that a server sends is written to it unchecked."""

from typing import Any

import numpy as np

from isolume import checks, plain
from isolume.errors import Error
from isolume.formats.world.codec import Codec, like
from isolume.formats.world.document import ART, build
from isolume.formats.world.packing import Inflater, from_bytes
from isolume.maps.actions import Action
from isolume.maps.feature import TEAMS, Feature
from isolume.maps.glow import Effect, Lamp
from isolume.maps.layer import REGION, tiles_of
from isolume.maps.sprite import Sprite
from isolume.maps.table import ROW_MASK
from isolume.net.feed import FLAG_BYTE
from isolume.net.ledger import SHARED, placed_rows
from isolume.net.news import read_events
from isolume.net.protocol import LARGEST_UNPACKED, Rows, Sights, Update, Welcome, decode, unpack
from isolume.net.rows import OWNER, Glide, read_rows, seen_tables, write_looks
from isolume.sim.rules.events import Event
from isolume.sim.rules.registry import Rules
from isolume.sim.teams import STANCES
from isolume.sim.units.columns import NONE
from isolume.sim.units.kind import UnitKind


def _inflate(data: bytes) -> bytes:
    return Inflater(LARGEST_UNPACKED)(data)


def _renew(glows: list[Any], sent: list[Any], kind: Any) -> None:
    """The list cannot shrink, since columns hold places in it."""
    if not all(isinstance(each, kind) for each in sent):
        raise Error("its lamps and effects make no sense")
    glows[: len(sent)] = sent


class Mirror:
    def __init__(self, welcome: Welcome, rules: Rules) -> None:
        document = from_bytes(welcome.terrain, LARGEST_UNPACKED)
        self.world = world = build(document, rules)
        if any(table.used for table in seen_tables(world)):
            raise Error("its terrain has units on it")
        self._codec = Codec(rules, {p[1]: data for p, data in document.items() if p[0] == ART})
        self._clips = np.arange(len(world.art.clips))
        """This world's number for each of the server's clips. A game may add its own between."""
        world.units.add_column(OWNER, np.int32)
        world.eyes = welcome.team
        explored = np.unpackbits(np.frombuffer(_inflate(welcome.explored), np.uint8))
        world.sight.explored[welcome.team][:] = np.resize(explored, world.map.shape)
        self.glides = {table.noun: Glide(world, table) for table in seen_tables(world)[:2]}

    def apply(self, update: Update) -> None:
        world = self.world
        if update.changes:
            self._change(update.changes)
        sights = decode(_inflate(update.sights), Sights)
        self._set_flags(sights.flags)
        for table in seen_tables(world):
            if rows := sights.tables.get(table.noun):
                gone, looks = read_rows(world, table, rows, self._clips, self._choices(table.noun))
                table.remove(gone)
                new = write_looks(table, looks)
                if table.noun in self.glides:
                    self.glides[table.noun].aim(rows.poses, new)
        if any(kind.building for kind in world.units.kinds):
            table = world.units.table
            table["seen_by"][table["footprint"][:, 0] > 0] = (1 << TEAMS) - 1
            world.units.buildings.settle_all()
        world.hour, world.hero_id = update.hour, update.hero
        world.events.pending += read_events(sights)
        world.events.pending += [Event("refused", data={"reason": why}) for why in update.refusals]

    def _choices(self, noun: str) -> dict[str, Any]:
        units = self.world.units
        if noun == "burst":
            return {"effect": range(len(self.world.remains.effects))}
        return {"kind": range(len(units.kinds))} | {
            name: [NONE, *(n for n, each in enumerate(units.attachments) if isinstance(each, kind))]
            for name, kind in (("lamp", Lamp), ("effect", Effect))
        }

    def _set_flags(self, data: bytes) -> None:
        flags = self.world.flags
        for x, y, byte, watched in unpack(data, FLAG_BYTE).tolist():
            flags.set_byte((x, y), byte)
            if not watched:  # its walls moved before the player came
                flags.wall_lag.values[tiles_of(x, y)] = 0
        flags.changes.clear()

    def _change(self, changes: bytes) -> None:
        data, art = decode(_inflate(changes), tuple[bytes, dict[str, bytes]])
        self._codec.art |= art
        parts, layers = self._codec.decode(data), list(self.world.map.all_layers().values())
        self._add(parts)
        for number, top, left, values in parts.get("edits", ()):
            layers[number][top : top + values.shape[0], left : left + values.shape[1]] = values
        if "scenery" in parts:
            self._change_scenery(Rows(*parts["scenery"]))
        for id, feature in parts.get("features", {}).items():
            self._put(checks.integer("a feature's id", id, 1, 1 << 30), feature)
        for name, fact in parts.get("facts", {}).items():
            self._learn(name, fact)

    def _add(self, parts: dict[str, Any]) -> None:
        world = self.world
        world.map.put_art(parts.get("textures", []), parts.get("fluids", []), [], [])
        for sprite in parts.get("sprites", ()):
            names = checks.instance("a sprite", sprite, Sprite).animations
            self._clips = np.append(self._clips, [world.art.clip(sprite, name) for name in names])
        world.units.kinds += [
            checks.instance("a kind", k, UnitKind) for k in parts.get("kinds", ())
        ]

    def _change_scenery(self, rows: Rows) -> None:
        map = self.world.map
        scenery, table = map.scenery, map.scenery.table
        gone, looks = read_rows(self.world, table, rows, self._clips, {})
        written = looks.get("id", gone[:0]) & ROW_MASK
        # What flags stand here may be in rows that the server has used, so it is stood again.
        old = np.unique(np.concatenate([gone, written[written < table.used], placed_rows(map)]))
        scenery.remove_rows(old[table["id"][old] >= 0])
        regions = set(map.flags.placed)
        map.flags.placed.clear()
        scenery.stamp(write_looks(table, looks), 1)
        under = np.unique(table["position"][written] // REGION, axis=0).astype(int).tolist()
        map.flags.refresh(regions | {(x, y) for x, y in under})

    def _put(self, id: int, feature: Feature | None) -> None:
        """As `World.put`, except that an NPC's unit is the server's to make."""
        world = self.world
        if feature is not None:
            world.map.place("a feature", checks.instance("a feature", feature, Feature).box[:2])
        if isinstance(feature, Action):
            world.flags.try_out(feature)
        old = world.features.by_id.get(id)
        world.features.put(id, feature)
        world.flags.follow(id, old, feature)

    def _learn(self, name: str, fact: Any) -> None:
        world, teams = self.world, self.world.teams
        if name == "teams":
            checks.within("a stance is out of range", fact[0], 0, len(STANCES) - 1)
            teams.stances[:] = like("stances", fact[0], teams.stances)
            teams.sharing[:] = like("shared sight", fact[1], teams.sharing)
        elif name == "looks":
            if len(fact[2]) != len(world.map.image_layers):
                raise Error("the looks of image layers do not fit the map")
            world.map.put_looks(*fact)
        elif name == "attachments":
            _renew(world.units.attachments, fact, Lamp | Effect)
        elif name == "effects":
            _renew(world.remains.effects, fact, Effect)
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
