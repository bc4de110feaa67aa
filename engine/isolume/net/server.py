"""The authoritative server, which ticks the world, applies orders and sends each player a view."""

import math
import os
import re
import secrets
import signal
import socket
import sys
import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from ssl import SSLContext
from typing import Self

from isolume.core import checks
from isolume.core.errors import Error
from isolume.net.faults import log
from isolume.net.interest import ClientInterest, LevelReplicator
from isolume.net.listener import Listener, Peer, TokenBucket, bind, is_loopback
from isolume.net.map_replicator import level_layout
from isolume.net.orders import apply_request
from isolume.net.players import Player, Players
from isolume.net.protocol import UPDATES_A_SECOND, printable
from isolume.net.saves import SaveFile
from isolume.sim.compiling import warm_up
from isolume.sim.world import World

ORDER_TIME = 0.2
"""The share of the server's time that one player's orders may take. The rest of them wait."""
LARGEST_ORDER_COST = 0.1
"""The most seconds that one order is charged, so that a long search locks no player out."""
order_clock = time.perf_counter if sys.platform == "win32" else time.thread_time
"""Times an order. Windows counts a thread's own time in steps of 15.6 ms."""
FURTHEST_BEHIND = 0.25
"""The most seconds that the server catches up after a stall. The rest is skipped."""
MAX_REFUSALS = 8
SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@dataclass
class Session:
    """One connected player, with their socket, their view and their budget of CPU time."""

    player: Player
    peer: Peer
    interest: ClientInterest | None = None
    refusals: list[str] = field(default_factory=list)
    time: TokenBucket = field(
        default_factory=lambda: TokenBucket(ORDER_TIME, LARGEST_ORDER_COST / 10)
    )


class Server:
    """Serves a world, and listens as soon as it is made. Call `run`, or call `step` in a loop.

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
        self._sessions: dict[int, Session] = {}
        self._replicators: dict[World, LevelReplicator] = {}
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
            warm_up(self.world)
            server_socket = on_failure.enter_context(bind(host, port))
            records = self._players.records
            if token is None and not is_loopback(server_socket):
                token = records.token = records.token or secrets.token_hex(16)
            self.save()
            self.url = _url(server_socket, host, token, tls)
            """What players join by, with the token if there is one."""
            self._listener = Listener(server_socket, str(token or ""), tls, timeout, most_players)
            on_failure.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        self._close(save=kind is None)

    @property
    def players(self) -> dict[int, str]:
        """The names of those who are connected, by number."""
        return {number: session.player.name for number, session in list(self._sessions.items())}

    def run(self) -> None:
        """Play in real time until `stop` or a signal to end. Then save and close."""
        signals = SIGNALS if threading.current_thread() is threading.main_thread() else []
        handlers = {each: signal.signal(each, lambda *_: self.stop()) for each in signals}
        try:
            with self:
                due = time.perf_counter()
                while not self._stopping:
                    self.step()
                    now = time.perf_counter()
                    due = max(due + 1 / self.world._clock.tick_rate, now - FURTHEST_BEHIND)
                    time.sleep(max(due - now, 0))
        finally:
            for each, handler in handlers.items():
                signal.signal(each, handler)

    def stop(self) -> None:
        """Make `run` end. Any thread may call it."""
        self._stopping = True

    def step(self) -> None:
        """Tick each level that has a player, and handle the orders and updates that are due."""
        if self._closed:
            raise Error("this server is closed")
        rate = self.world._clock.tick_rate
        for session in list(self._sessions.values()):
            self._handle_orders(session)
        for level, replicator in self._replicators.items():
            self._advance(level, 1 / rate)
            replicator.events += level._events.delivered
        self._steps += 1
        if self._steps % math.ceil(rate / UPDATES_A_SECOND) == 0:
            self._players.add_columns()
            self._admit()
            self._update()
        if self._file and self._steps % math.ceil(self._save_every * rate) == 0:
            self._players.write()
            self._file.write_in_background()

    def _advance(self, level: World, seconds: float) -> None:
        try:
            level.advance(seconds)
        except Exception as error:
            if error is not level._scripts.raised:
                raise
            if (fault := repr(error)) != self._last_fault:  # it may fail in every tick
                self._last_fault = fault
                log.exception("a script failed")

    def save(self) -> None:
        """Save the game now, if there is a `save` file."""
        if self._file:
            self._players.write()
            self._file.write()

    def drop(self, player: int, reason: str) -> None:
        """End a player's connection. Their client raises an error with the reason."""
        if checks.integer("player", player) not in self._sessions:
            raise Error(f"there is no player {player!r} connected")
        self._sessions[player].peer.drop(str(reason))

    def close(self) -> None:
        """Save, and stop listening."""
        self._close(save=True)

    def _close(self, save: bool) -> None:
        """Close. Do not `save` after an error, since a tick may be half done."""
        if not self._closed:
            self._closed = True
            try:
                if save:
                    self.save()
            finally:
                self._listener.close()
                if self._file:
                    self._file.close()

    def _handle_orders(self, session: Session) -> None:
        peer, interest, number = session.peer, session.interest, session.player.number
        while interest and peer.orders and not peer.gone and session.time.spend(0):
            if (order := peer.orders.popleft()).visit != interest.visit:
                continue
            start = order_clock()
            try:
                apply_request(order, number, interest)
            except Error as error:
                session.refusals = [*session.refusals, printable(str(error), 200)][-MAX_REFUSALS:]
            except Exception:  # a script trusted what the player sent
                log.exception("a script failed on an order from player %d", number)
                peer.drop("the game could not handle an order")
            session.time.spend(min(order_clock() - start, LARGEST_ORDER_COST))
        if peer.gone:
            self._end_session(session)

    def _end_session(self, session: Session) -> None:
        player = self._sessions.pop(session.player.number).player
        self._players.stop_steering(player)
        self._players.announce("left", player)
        log.info("player %d left: %s", player.number, session.peer.gone and session.peer.gone[1])

    def _admit(self) -> None:
        """Admit at most one client, so that many joining at once do not stall the game."""
        arrivals = self._listener.arrivals
        while arrivals and arrivals[0].gone:
            arrivals.popleft()
        if not arrivals:
            return
        peer, full = arrivals.popleft(), len(self._sessions) >= self._most_players
        try:
            player = self._players.admit(peer.hello, self._sessions, full)
        except Error as error:
            return peer.drop(str(error))
        if stale := self._sessions.get(player.number):
            stale.peer.drop("this player has connected again")
            self._end_session(stale)
        try:
            self._players.equip(player)
        except Exception:
            log.exception("a script failed as player %d joined", player.number)
            return peer.drop("the game could not take another player")
        self._players.locate(player)
        self._players.announce("joined", player)
        self._sessions[player.number] = Session(player, peer)
        log.info("player %d joined", player.number)

    def _update(self) -> None:
        """Send each player an update of the level that their hero is on."""
        heroes = {n: self._players.locate(session.player) for n, session in self._sessions.items()}
        reusable = {
            level: old
            for level, old in self._replicators.items()
            if old.layout == level_layout(level)
        }
        replicators, interests = dict[World, LevelReplicator](), dict[int, ClientInterest]()
        for number, session in self._sessions.items():
            level = self.world.levels[session.player.level]
            interest, team = session.interest, session.player.team
            if level not in replicators:
                if interest and level not in self._replicators:
                    left = interest.replicator.level  # its own clock has stood still
                    level.hour, level.day_length = left.hour, left.day_length
                replicators[level] = reusable.get(level) or LevelReplicator(level)
            if not interest or (interest.replicator, interest.team) != (replicators[level], team):
                self._visits += 1
                interest = ClientInterest(
                    replicators[level], number, team, self._visits, self._reach
                )
            session.interest = interests[number] = interest
        for level, replicator in replicators.items():
            if level in self._replicators:
                replicator.events = self._replicators[level].events
            replicator.refresh({x.team for x in interests.values() if x.replicator is replicator})
        self._replicators = replicators
        snapshots = {number: interest.snapshot() for number, interest in interests.items()}
        for replicator in replicators.values():
            for audience in replicator.audiences.values():
                audience.pack_changes()
        for number, session in self._sessions.items():
            update = interests[number].update(snapshots[number], heroes[number], session.refusals)
            session.peer.send(update)
            session.refusals = []
        self._listener.flush()


def _url(server_socket: socket.socket, host: str, token: str | None, tls: SSLContext | None) -> str:
    address, port, *_ = server_socket.getsockname()
    name = socket.gethostname() if address in ("0.0.0.0", "::") else host
    place = f"[{name}]" if ":" in name else name
    return f"{'wss' if tls else 'ws'}://{place}:{port}{f'/#{token}' if token else ''}"
