"""Who has played on a server, and which units are theirs. All of it is saved with the world."""

import hashlib
from collections.abc import Container
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from isolume.core.arrays import Rows
from isolume.core.errors import Error
from isolume.core.schema import NONE, OWN
from isolume.maps.feature import Team
from isolume.net.protocol import Hello, printable
from isolume.net.tables import OWNER
from isolume.sim.entities.columns import STEERED
from isolume.sim.events import Event
from isolume.sim.start import starting_floor, starting_place
from isolume.sim.world import World

RECORDS = "server"
"""The key of `world.data` under which the `Records` are saved."""
HERO_COLUMN = "player_hero"
"""The column that marks heroes, so that they are found on another level or after a restart."""
JOINING = "joining"
"""A script of this name gives players their units, in place of the server."""
MAX_KNOWN = 4096


class Player(Struct):
    """The saved record of one player. `level` is where their hero was last found."""

    number: int
    name: str
    key: str
    """The SHA-256 of the client's key."""
    level: str
    team: Team = 0


class Records(Struct):
    """All that a server saves in `world.data`: its start level, its token and its players."""

    home: str
    """The level on which players start."""
    token: str = ""
    players: list[Player] = []


class Players:
    """The registry of everyone who has joined this game, and of their units and heroes."""

    def __init__(self, world: World) -> None:
        self._levels = world.levels
        try:
            self.records = msgspec.convert(world.data.get(RECORDS, {"home": world.name}), Records)
        except msgspec.ValidationError as error:
            raise Error(f"world.data[{RECORDS!r}] is for the server's own use: {error}") from None
        self._heroes: dict[int, int] = {}
        self.add_columns()
        for player in self.records.players:
            self.stop_steering(player)

    def add_columns(self) -> None:
        """Give every level the columns for a unit's owner and hero mark, if it lacks them."""
        for level in self._levels.values():
            specs = level._unit_store.table.specs
            if OWN + HERO_COLUMN not in specs or not specs[OWN + OWNER].replicated:
                level.units.add_column(OWNER, np.int32, replicated=True)
                level.units.add_column(HERO_COLUMN, np.bool_)

    def write(self) -> None:
        """Copy the records into `world.data`, so that the next save has them."""
        self._levels.current.data[RECORDS] = msgspec.to_builtins(self.records)

    def admit(self, hello: Hello, online: Container[int], full: bool) -> Player:
        """Return the player for a client that connects, or raise if there is no room.

        This is the player that it was before, or else the first offline player with its key and
        name, or else a new one.
        """
        players, name = self.records.players, printable(hello.name)
        key = hashlib.sha256(hello.key.encode()).hexdigest()
        own = [each for each in players if (each.key, each.name) == (key, name)]
        found = [each for each in own if each.number == hello.player]
        if full and not (found and hello.player in online):
            raise Error("the server is full")
        if found := found or [each for each in own if each.number not in online]:
            return found[0]
        if len(players) >= MAX_KNOWN:
            raise Error(f"this game has had its limit of {MAX_KNOWN} players")
        players.append(Player(len(players) + 1, name, key, self.records.home))
        return players[-1]

    def equip(self, player: Player) -> None:
        """Give units to a player who has none."""
        if self.locate(player) != NONE:
            return
        home, player.level = self._levels[self.records.home], self.records.home
        owners = home.units[OWNER]
        if JOINING in home.rules.scripts:
            home.rules.scripts[JOINING](home, Event(JOINING, data=_about(player)))
        elif home.hero is not None and not owners[home.hero]:
            owners[home.hero] = player.number
        else:
            start, floor = starting_place(home, hero=False), starting_floor(home, hero=False)
            hero = home.units.spawn(home.rules._find_kind("hero"), start, floor=floor)
            owners[hero] = player.number

    def locate(self, player: Player) -> int:
        """Update the player's level and team, and return the hero's id, or -1 if there is none."""
        table = self._levels[player.level].units._table
        row = table.lookup(hero := self._heroes.get(player.number, NONE))
        if row < 0 or table[OWN + OWNER][row] != player.number or not table[OWN + HERO_COLUMN][row]:
            if (hero := self._find_hero(player)) == NONE:
                return NONE
            table = self._levels[player.level].units._table
            row, self._heroes[player.number] = table.lookup(hero), hero
        player.team = int(table["team"][row])
        return hero

    def _find_hero(self, player: Player) -> int:
        for must_be_hero in True, False:
            for name in player.level, *self._levels:
                level = self._levels[name]
                table, rows = level.units._table, self._rows(level, player)
                if len(rows := rows[table[OWN + HERO_COLUMN][rows]] if must_be_hero else rows):
                    player.level, hero = name, int(table["id"][rows[0]])
                    level.units[HERO_COLUMN][hero] = True
                    return hero
        return NONE

    def announce(self, name: str, player: Player) -> None:
        """Emit an event, such as "joined" or "left", about the player's units."""
        level = self._levels[player.level]
        level.emit(name, level.units._table["id"][self._rows(level, player)], _about(player))

    def stop_steering(self, player: Player) -> None:
        """Stop the player's steered units, which would otherwise walk on for ever."""
        self.add_columns()
        for level in self._levels.values():
            table, rows = level.units._table, self._rows(level, player)
            if len(rows := rows[table["order"][rows] == STEERED]):
                level.units.stop(table["id"][rows])

    @staticmethod
    def _rows(level: World, player: Player) -> Rows:
        table = level.units._table
        return np.flatnonzero((table[OWN + OWNER] == player.number) & (table["id"] >= 0))


def _about(player: Player) -> dict[str, Any]:
    return {"player": player.number, "name": player.name}
