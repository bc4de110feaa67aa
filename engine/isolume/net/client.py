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

from isolume.core import checks
from isolume.core.arrays import Ids
from isolume.core.errors import Error
from isolume.core.journal import HANDLERS, TICK, Command
from isolume.core.reading import blaming
from isolume.core.writing import locked, replacing
from isolume.formats.user_folder import user_file
from isolume.net.connection import CONTINUOUS_ORDERS, Connection
from isolume.net.orders import is_request, owned, request_fields
from isolume.net.pacing import JitterBuffer
from isolume.net.prediction import Prediction
from isolume.net.protocol import (
    PROTOCOL,
    UPDATES_A_SECOND,
    Hello,
    Request,
    Update,
    Welcome,
    printable,
)
from isolume.net.replica import Replica
from isolume.sim.levels import Levels
from isolume.sim.rules.registry import Rules
from isolume.sim.world import World

LOCAL = "SetEyes", "SetSightMode", "Watch", "AddColumn", "AddLayer"
"""Commands that change only how this end shows the world."""


class _ClientLevels(Levels[World]):
    """A client's `Levels`, which holds only the current level. `iso.run` follows it as usual."""

    def enter(self, name: str, world: World) -> None:
        """Replace the current level with a new one."""
        self._worlds, self.current, world.levels = {name: world}, world, self

    def _name_of(self, world: World) -> str:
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
        self._predicts = checks.truth("predict", predict)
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
        self._levels: _ClientLevels | None = None
        self._shown, self._goal = 0.0, 0
        """The server tick that is being shown, and the tick of the last update applied."""
        hello = Hello(PROTOCOL, token, key, name)
        self._connection = Connection(self._url, hello, tls, checks.number("timeout", timeout, 0.1))
        with self._receiving():
            while not self._connection.inbox:
                self._connection.check()
                time.sleep(0.005)
            self._apply_update(self._connection.inbox.popleft())
        self.world.map._journal.relay = self._relay

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def world(self) -> World:
        """The level that the player is on. After a teleport or a reconnection it is a new one."""
        return self._replica.world

    @property
    def player(self) -> int:
        """This player's number, as in `world.units["player"]`."""
        return self._player

    @property
    def units(self) -> Ids:
        """The ids of this player's own units on the level."""
        ids = self.world.units.ids
        return ids.compress(owned(self.world, self._player, ids))

    @property
    def connected(self) -> bool:
        """Whether it is connected. While it reconnects, the orders that are given are dropped."""
        return self._connection.connected

    def close(self) -> None:
        """Leave the server."""
        self._connection.close()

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

    def _relay(self, command: Command) -> Any:
        """Send a command to the server, run it here if it only affects the view, or refuse it."""
        if is_request(command.name):
            return self._request(command)
        if command.name not in (TICK, *LOCAL):
            raise Error(f"{_as_called(command)} is for the server alone; ask it with world.emit")
        self.world._journal.relay = None
        try:
            return self._tick() if command.name == TICK else self.world._journal.repeat(command)
        finally:
            self.world._journal.relay = self._relay

    def _request(self, command: Command) -> Any:
        fields = request_fields(self.world, command)
        request, units = Request(self._visit, command.name, fields), fields["units"]
        usable = self.world.usable(units[0], fields["reach"]) if command.name == "Use" else None
        if self._predicts and (hero := self.world.hero) is not None and hero in units:
            if command.name in CONTINUOUS_ORDERS:
                directions = np.broadcast_to(fields.get("direction", 0.0), (len(units), 2))
                direction = tuple(directions[units.index(hero)].tolist())
                request.stamp = self._prediction.steer(direction)
            elif command.name not in ("Face", "Use", "Emit"):
                self._prediction.cancel()
        if units or command.name == "Emit":
            self._connection.send(request)
        return usable

    def _tick(self) -> None:
        """Stand in for the world's tick: play updates back, then predict the hero."""
        self.world._events.delivered = []
        self._prediction.rewind()
        for interpolator in self._replica.interpolators.values():
            interpolator.clear_motion()
        with self._receiving():
            if not self._connection.inbox:
                self._connection.check()
            self._play()
        if not self.connected:
            self._prediction.cancel()
        self._prediction.show(self._shown)
        world, events, rate = self.world, self.world._events, self.world._clock.tick_rate
        # An update is applied this long before its own tick, and its animations start then.
        world._clock.ticks = round(self._shown) + math.ceil(rate / UPDATES_A_SECOND)
        world.flags._move_walls(1 / rate)
        world._visibility.tick()
        events.delivered, events.pending = events.pending, []

    def _play(self) -> None:
        """Advance playback by about one tick, and apply each update that becomes due."""
        inbox = self._connection.inbox
        waiting = list(inbox)
        if any(update.welcome for update in waiting):
            for update in waiting:  # skip straight to the new level
                self._apply_update(inbox.popleft())
                self._interpolate(math.inf)
                if update.welcome:
                    return
        newest = waiting[-1].tick if waiting else self._goal
        stride = self._jitter_buffer.stride(self._shown, newest)
        stride = self._interpolate(stride)
        for _ in waiting:
            if stride <= 0:
                break
            self._apply_update(inbox.popleft())
            stride = self._interpolate(stride)

    def _interpolate(self, ticks: float) -> float:
        """Advance by up to `ticks` toward the last update applied, and return the ticks left."""
        left = self._goal - self._shown
        if left > 0:
            for interpolator in self._replica.interpolators.values():
                interpolator.move(min(ticks / left, 1))
        self._shown = min(self._shown + ticks, self._goal)
        return ticks - left

    def _apply_update(self, update: Update) -> None:
        if update.welcome:
            self._enter_level(update.welcome, update.tick)
        self._goal = checks.integer("its tick", update.tick, self._shown)
        self._replica.apply(update)
        self._prediction.acknowledged = update.acknowledged

    def _enter_level(self, welcome: Welcome, tick: int) -> None:
        replica, self._player = Replica(welcome, self._rules), welcome.player
        world = replica.world
        if self._levels:
            old = self.world
            old.map._journal.relay, world.data = self._relay, old.data
            world._events.pending, old._events.pending = old._events.pending, []
        self._replica, self._levels = replica, self._levels or _ClientLevels(world)
        self._levels.enter(welcome.level, world)
        self._visit = welcome.visit
        self._prediction = Prediction(world)
        self._jitter_buffer, self._shown = JitterBuffer(world._clock.tick_rate), float(tick)
        world._clock.ticks = tick


def _as_called(command: Command) -> str:
    """Return a command as a game writes it, such as "units.spawn"."""
    if command.name == "SetColumns":
        return f"unit.{next(iter(command.fields['changes']), '')}"
    method = getattr(HANDLERS[command.name].function, "__name__", command.name.lower())
    return f"{command.target}.{method.lstrip('_')}"


def _own_key(host: str) -> str:
    """Return this user's key for a host. Keys differ by host, so no server can reuse one."""
    path = user_file("isolume", "player.key")
    with blaming(path):
        with locked(path.with_suffix(".lock")):  # another window may be making it
            if not path.exists() or not path.stat().st_size:
                with replacing(path) as draft:
                    draft.touch(0o600)  # readable only by its owner
                    draft.write_bytes(secrets.token_bytes(32))
        return hmac.new(path.read_bytes(), host.encode(), "sha256").hexdigest()
