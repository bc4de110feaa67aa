"""A client: a world that shows what a server sends, and whose orders go to that server."""

import hmac
import math
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from ssl import SSLContext
from typing import Any, Self
from urllib.parse import urlsplit

import numpy as np

from isolume import checks
from isolume.errors import Error
from isolume.formats.files import user_file
from isolume.jit import Array
from isolume.maps.journal import Call
from isolume.net.forecast import Forecast
from isolume.net.link import Link
from isolume.net.mirror import Mirror
from isolume.net.orders import Chase, MoveTo, Order, Patrol, Steer, Writer, owned
from isolume.net.pacing import Pacer
from isolume.net.protocol import PROTOCOL, UPDATES_A_SECOND, Hello, Update, Welcome, printable
from isolume.reading import blaming
from isolume.sim.levels import Levels
from isolume.sim.rules.registry import Rules
from isolume.sim.world import World
from isolume.writing import locked, replacing

ORDERS = {
    "units": ("steer", "face", "move_to", "patrol", "chase", "stop"),
    "world": ("use", "emit"),
}
LOCAL = "eyes", "sight_mode", "watch", "_add_column"
"""Calls that change only how this end shows the world."""


class _Visited(Levels):
    """The level that the player is on, so that `iso.run` follows a hero as it does alone."""

    def enter(self, name: str, world: World) -> None:
        self._worlds, self.current, world.levels = {name: world}, world, self

    def name_of(self, world: World) -> str:
        return next(iter(self._worlds))


class Client:
    """Joins a server, and waits for the level. Each tick of `world` then shows what has come.

    A server knows a player again by `name` and `key`. The key is by default this user's own for
    that host. The client gives up once it has heard nothing for `timeout` seconds. With `predict`,
    the hero is shown to follow `steer` at once, ahead of the server.
    """

    def __init__(
        self,
        url: str,
        rules: Rules | None = None,
        *,
        name: str = "",
        key: str | None = None,
        tls: SSLContext | None = None,
        timeout: float = 120,
        predict: bool = True,
    ) -> None:
        self._predicts = bool(predict)
        self._url, _, token = checks.instance("url", url, str).partition("#")
        self._rules = Rules() if rules is None else checks.instance("rules", rules, Rules)
        with blaming(self._url):
            parts = urlsplit(self._url)
            if parts.scheme not in ("ws", "wss") or not parts.hostname:
                raise Error("a server's URL is written like ws://127.0.0.1:7420")
        key = _own_key(parts.hostname) if key is None else key
        for label, text, longest in ("name", name, 64), ("key", key, 256), ("token", token, 256):
            checks.integer(
                f"a {label}'s length", len(checks.instance(label, text, str)), 0, longest
            )
        if tls is not None:
            checks.instance("tls", tls, SSLContext)
        self._levels: _Visited | None = None
        self._shown, self._goal = 0.0, 0
        """The server's tick that is on show, and that of the update last taken."""
        hello = Hello(PROTOCOL, token, key, name)
        self._link = Link(self._url, hello, tls, checks.number("timeout", timeout, 0.1))
        with self._receiving():
            while not self._link.inbox:
                self._link.check()
                time.sleep(0.005)
            self._take(self._link.inbox.popleft())
        self.world.map.journal.relay = self._relay

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def world(self) -> World:
        """The level that the player is on. After a teleport or a reconnection it is a new one."""
        return self._mirror.world

    @property
    def player(self) -> int:
        """This player's number, as in `world.units["player"]`."""
        return self._player

    @property
    def units(self) -> Array:
        """The ids of this player's own units on the level."""
        ids = self.world.units.ids
        return ids.compress(owned(self.world, self._player, ids))

    @property
    def connected(self) -> bool:
        """False while it tries to get back to the server. Orders given meanwhile are dropped."""
        return self._link.connected

    def close(self) -> None:
        """Leave the server."""
        self._link.close()

    @contextmanager
    def _receiving(self) -> Iterator[None]:
        try:
            with blaming(self._url):
                yield
        except BaseException as error:
            self.close()
            if isinstance(error, Error):
                raise Error(printable(str(error), 400)) from None
            raise

    def _relay(self, call: Call) -> Any:
        if call.method in ORDERS.get(call.owner, ()):
            return getattr(self._writer, call.method)(*call.arguments, **call.options)
        if call.method not in ("_tick", *LOCAL):
            what = call.owner if call.method == "_assign" else f"{call.owner}.{call.method}"
            raise Error(f"{what} is for the server alone; ask it with world.emit")
        self.world.map.journal.relay = None
        try:
            return self._tick() if call.method == "_tick" else self.world.map.journal.repeat(call)
        finally:
            self.world.map.journal.relay = self._relay

    def _send(self, order: Order) -> None:
        if self._predicts and (hero := self.world.hero) is not None and hero in order.units:
            if isinstance(order, Steer):
                ways = checks.each("direction", np.array(order.directions), (len(order.units), 2))
                order.stamp = self._forecast.steer(tuple(ways[order.units.index(hero)].tolist()))
            elif isinstance(order, MoveTo | Patrol | Chase):
                self._forecast.give_up()
        self._link.send(order)

    def _tick(self) -> None:
        self.world.events.delivered = []
        self._forecast.withdraw()
        for glide in self._mirror.glides.values():
            glide.rest()
        with self._receiving():
            if not self._link.inbox:
                self._link.check()
            self._play()
        if not self.connected:
            self._forecast.give_up()
        self._forecast.show(self._shown)
        world, events, rate = self.world, self.world.events, self.world.clock.tick_rate
        # An update's animations start as it is taken, which is this long before its own tick.
        world.clock.ticks = round(self._shown) + math.ceil(rate / UPDATES_A_SECOND)
        world.flags.move_walls(1 / rate)
        world.sight.tick(events)
        events.delivered, events.pending = events.pending, []

    def _play(self) -> None:
        """Move on by about a tick: toward the update last taken, and on reaching it to the next."""
        inbox = self._link.inbox
        waiting = list(inbox)
        if any(update.welcome for update in waiting):
            for update in waiting:  # there is no call to linger on a level that has been left
                self._take(inbox.popleft())
                self._glide(math.inf)
                if update.welcome:
                    return
        stride = self._pacer.stride(self._shown, waiting[-1].tick if waiting else self._goal)
        stride = self._glide(stride)
        for _ in waiting:
            if stride <= 0:
                break
            self._take(inbox.popleft())
            stride = self._glide(stride)

    def _glide(self, ticks: float) -> float:
        """Returns the ticks that are left over."""
        left = self._goal - self._shown
        if left > 0:
            for glide in self._mirror.glides.values():
                glide.move(min(ticks / left, 1))
        self._shown = min(self._shown + ticks, self._goal)
        return ticks - left

    def _take(self, update: Update) -> None:
        if update.welcome:
            self._arrive(update.welcome, update.tick)
        self._goal = checks.integer("its tick", update.tick, self._shown)
        self._mirror.apply(update)
        self._forecast.heeded = update.heeded

    def _arrive(self, welcome: Welcome, tick: int) -> None:
        mirror, self._player = Mirror(welcome, self._rules), welcome.player
        world = mirror.world
        if self._levels:
            old = self.world
            old.map.journal.relay, world.data = self._relay, old.data
            world.events.pending, old.events.pending = old.events.pending, []
        self._mirror, self._levels = mirror, self._levels or _Visited(world)
        self._levels.enter(welcome.level, world)
        self._writer = Writer(world, welcome.visit, self._send)
        self._forecast = Forecast(world)
        self._pacer, self._shown = Pacer(world.clock.tick_rate), float(tick)
        world.clock.ticks = tick


def _own_key(host: str) -> str:
    """It differs for each host, so that one server cannot pose as the player on another."""
    path = user_file("isolume", "player.key")
    with blaming(path):
        with locked(path.with_suffix(".lock")):  # another window may be making it
            if not path.exists() or not path.stat().st_size:
                with replacing(path) as draft:
                    draft.touch(0o600)  # for its owner's eyes
                    draft.write_bytes(secrets.token_bytes(32))
        return hmac.new(path.read_bytes(), host.encode(), "sha256").hexdigest()
