"""The server: it alone ticks the world, obeys the players and tells each what they can see."""

import math
import os
import re
import secrets
import signal
import socket
import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from ssl import SSLContext
from typing import Self

from isolume import checks
from isolume.errors import Error
from isolume.net.faults import log
from isolume.net.feed import Feed, Gaze
from isolume.net.ledger import build_of
from isolume.net.listener import Allowance, Listener, Peer, bind, is_loopback
from isolume.net.orders import obey
from isolume.net.players import Player, Players
from isolume.net.protocol import UPDATES_A_SECOND, printable
from isolume.net.saves import SaveFile
from isolume.sim.world import World
from isolume.warm_up import warm_up

ORDER_TIME = 0.2
"""The share of the server's time that one player's orders may take. The rest of them wait."""
DEAREST_ORDER = 0.1
"""Seconds. No order is charged more, so one long search does not lock a player out."""
FURTHEST_BEHIND = 0.25
"""Seconds. After a longer stall the server goes on from where it was, and does not rush ahead."""
MOST_REFUSALS = 8
SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@dataclass
class Seat:
    player: Player
    peer: Peer
    gaze: Gaze | None = None
    refusals: list[str] = field(default_factory=list)
    time: Allowance = field(default_factory=lambda: Allowance(ORDER_TIME, DEAREST_ORDER / 10))


class Server:
    """Listens from the moment that it is made. `run` plays; so does a loop around `step`.

    If the `save` file exists, `world` only lends its rules, and `server.world` is the saved game.
    Players are sent what is within `reach` tiles of their units, or a little more. One that is
    silent or behind for `timeout` seconds is dropped.
    """

    def __init__(
        self,
        world: World,
        *,
        host: str = "127.0.0.1",
        port: int = 7420,
        token: str | None = None,
        tls: SSLContext | None = None,
        save: str | os.PathLike[str] | None = None,
        save_every: float = 10,
        most_players: int = 64,
        reach: int = 32,
        timeout: float = 20,
    ) -> None:
        checks.instance("world", world, World)
        if token is not None and not re.fullmatch(r"[\w.~-]{1,256}", str(token), re.ASCII):
            raise Error("a token is 1 to 256 letters, digits, and any of . ~ - _")
        if tls is not None:
            checks.instance("tls", tls, SSLContext)
        self._save_every = checks.number("save_every", save_every, 0.01)
        self._most_players = checks.integer("most_players", most_players, 1)
        self._reach = checks.integer("reach", reach, 0)
        timeout = checks.number("timeout", timeout, 0.1)
        host, port = checks.instance("host", host, str), checks.integer("port", port, 0, 65535)
        self._seats: dict[int, Seat] = {}
        self._feeds: dict[World, Feed] = {}
        self._steps = self._visits = 0
        self._stopping = self._closed = False
        self._last_fault = ""
        with ExitStack() as on_failure:
            self._file = None if save is None else SaveFile(save, world)
            if self._file:
                on_failure.callback(self._file.close)
            self.world = self._file.world if self._file else world
            """The world that is served: the saved one, if a game was resumed."""
            self._players = Players(self.world)
            warm_up()
            door, records = on_failure.enter_context(bind(host, port)), self._players.records
            if token is None and not is_loopback(door):
                token = records.token = records.token or secrets.token_hex(16)
            self.save()
            self.url = _url(door, host, token, tls)
            """What players join by, with the token if there is one."""
            self._listener = Listener(door, str(token or ""), tls, timeout, most_players)
            on_failure.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        self._close(save=kind is None)

    @property
    def players(self) -> dict[int, str]:
        """The names of those who are connected, by number."""
        return {number: seat.player.name for number, seat in list(self._seats.items())}

    def run(self) -> None:
        """Play in real time until `stop` or a signal to end. Then save and close."""
        signals = SIGNALS if threading.current_thread() is threading.main_thread() else []
        handlers = {each: signal.signal(each, lambda *_: self.stop()) for each in signals}
        try:
            with self:
                due = time.monotonic()
                while not self._stopping:
                    self.step()
                    now = time.monotonic()
                    due = max(due + 1 / self.world.clock.tick_rate, now - FURTHEST_BEHIND)
                    time.sleep(max(due - now, 0))
        finally:
            for each, handler in handlers.items():
                signal.signal(each, handler)

    def stop(self) -> None:
        """Make `run` end. Any thread may call it."""
        self._stopping = True

    def step(self) -> None:
        """One tick of each level that has a player, with the orders and updates that are due."""
        if self._closed:
            raise Error("this server is closed")
        rate = self.world.clock.tick_rate
        for seat in list(self._seats.values()):
            self._heed(seat)
        for level, feed in self._feeds.items():
            self._advance(level, 1 / rate)
            feed.events += level.events.delivered
        self._steps += 1
        if self._steps % math.ceil(rate / UPDATES_A_SECOND) == 0:
            self._players.add_columns()
            self._admit()
            self._update()
        if self._file and self._steps % math.ceil(self._save_every * rate) == 0:
            self._players.write()
            self._file.write_behind()

    def _advance(self, level: World, seconds: float) -> None:
        try:
            level.advance(seconds)
        except Exception as error:
            if error is not level.scripts.raised:
                raise
            if (fault := repr(error)) != self._last_fault:  # it may fail in every tick
                self._last_fault = fault
                log.exception("a script failed")

    def save(self) -> None:
        """Now, if there is a `save` file."""
        if self._file:
            self._players.write()
            self._file.write()

    def drop(self, player: int, reason: str) -> None:
        """End a player's connection. Their client raises an error with the reason."""
        if player not in self._seats:
            raise Error(f"there is no player {player!r} connected")
        self._seats[player].peer.drop(str(reason))

    def close(self) -> None:
        """Save, and stop listening."""
        self._close(save=True)

    def _close(self, save: bool) -> None:
        """After an error a tick may be half done, and the last save is the better one."""
        if not self._closed:
            self._closed = True
            try:
                if save:
                    self.save()
            finally:
                self._listener.close()
                if self._file:
                    self._file.close()

    def _heed(self, seat: Seat) -> None:
        peer, gaze, number = seat.peer, seat.gaze, seat.player.number
        while gaze and peer.orders and not peer.gone and seat.time.spend(0):
            if (order := peer.orders.popleft()).visit != gaze.visit:
                continue
            start = time.thread_time()
            try:
                obey(order, number, gaze)
            except Error as error:
                seat.refusals = [*seat.refusals, printable(str(error), 200)][-MOST_REFUSALS:]
            except Exception:  # a script trusted what the player sent
                log.exception("a script failed on an order from player %d", number)
                peer.drop("the game could not handle an order")
            seat.time.spend(min(time.thread_time() - start, DEAREST_ORDER))
        if peer.gone:
            self._unseat(seat)

    def _unseat(self, seat: Seat) -> None:
        player = self._seats.pop(seat.player.number).player
        self._players.let_go(player)
        self._players.announce("left", player)
        log.info("player %d left: %s", player.number, seat.peer.gone and seat.peer.gone[1])

    def _admit(self) -> None:
        """One an update, so that a rush of them does not stall those who are playing."""
        arrivals = self._listener.arrivals
        while arrivals and arrivals[0].gone:
            arrivals.popleft()
        if not arrivals:
            return
        peer, full = arrivals.popleft(), len(self._seats) >= self._most_players
        try:
            player = self._players.admit(peer.hello, self._seats, full)
        except Error as error:
            return peer.drop(str(error))
        if stale := self._seats.get(player.number):
            stale.peer.drop("this player has connected again")
            self._unseat(stale)
        try:
            self._players.equip(player)
        except Exception:
            log.exception("a script failed as player %d joined", player.number)
            return peer.drop("the game could not take another player")
        self._players.locate(player)
        self._players.announce("joined", player)
        self._seats[player.number] = Seat(player, peer)
        log.info("player %d joined", player.number)

    def _update(self) -> None:
        heroes = {n: self._players.locate(seat.player) for n, seat in self._seats.items()}
        awake = {level: f for level, f in self._feeds.items() if f.build == build_of(level)}
        feeds, gazes = dict[World, Feed](), dict[int, Gaze]()
        for number, seat in self._seats.items():
            level, gaze, team = self.world.levels[seat.player.level], seat.gaze, seat.player.team
            if level not in feeds:
                if gaze and level not in self._feeds:
                    left = gaze.feed.level  # its own clock has stood still
                    level.hour, level.day_length = left.hour, left.day_length
                feeds[level] = awake.get(level) or Feed(level)
            if not gaze or (gaze.feed, gaze.team) != (feeds[level], team):
                self._visits += 1
                gaze = Gaze(feeds[level], number, team, self._visits, self._reach)
            seat.gaze = gazes[number] = gaze
        for level, feed in feeds.items():
            if level in self._feeds:
                feed.events = self._feeds[level].events
            feed.refresh()
        self._feeds = feeds
        for number, seat in self._seats.items():
            seat.peer.send(gazes[number].update(heroes[number], seat.refusals))
            seat.refusals = []
        self._listener.flush()


def _url(door: socket.socket, host: str, token: str | None, tls: SSLContext | None) -> str:
    address, port, *_ = door.getsockname()
    name = socket.gethostname() if address in ("0.0.0.0", "::") else host
    place = f"[{name}]" if ":" in name else name
    return f"{'wss' if tls else 'ws'}://{place}:{port}{f'/#{token}' if token else ''}"
