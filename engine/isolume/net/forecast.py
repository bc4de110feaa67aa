"""Showing a steered hero where the server will have it, so that the keys answer at once.

A stand-in walks the client's map alone. What it has walked since the moment that the server's
updates have reached is added to the server's position. Nothing of this is ever sent.
"""

from collections import deque

import numpy as np

from isolume.jit import Array
from isolume.sim.rules.events import Events
from isolume.sim.units.units import Units
from isolume.sim.world import World

LONGEST = 1.5
"""Seconds that it runs ahead of the server at most."""
EASING = 8.0
"""How fast an error shrinks, per second."""
JUMP = 3.0
"""Tiles. A larger error is a teleport."""


class Forecast:
    def __init__(self, world: World) -> None:
        self._world, rate = world, world.clock.tick_rate
        self._events = Events()
        self._stand_ins = Units(world.finder, world.clock, self._events, world.teams, 0)
        world.map.journal.enrol(world.units, "units")  # which making the stand-ins took over
        self._easing = min(EASING / rate, 1)
        self._ticks = self._stamp = self._began = 1
        self._way: tuple[float, ...] = (0, 0)
        self._walked: deque[Array] = deque(maxlen=round(LONGEST * rate))
        """The stand-in's total at each recent tick. It is empty while there is no stand-in."""
        self._hero: int | None = None
        self._true = self._shown = np.zeros(2)
        self._true_heading = 0.0
        self.heeded = 0, 0
        """The stamp of the last steering that the server obeyed, and its own tick then."""

    def steer(self, way: tuple[float, ...]) -> int:
        """Returns a stamp for the order: the tick at which this steering began."""
        if way != self._way:
            self._way, self._stamp = way, self._ticks
        return self._stamp

    def give_up(self) -> None:
        """The server finds the hero's way from here."""
        self._way = 0, 0
        self._walked.clear()

    def withdraw(self) -> None:
        """Before updates are played: put the hero back where the server has it."""
        table = self._world.units.table
        if self._hero is not None:
            row = table.rows(self._hero)
            table["position"][row], table["heading"][row] = self._true, self._true_heading

    def show(self, server_tick: float) -> None:
        """After they are."""
        self._ticks += 1
        table, hero = self._world.units.table, self._world.hero
        if hero is None:
            self._hero = None
            return self.give_up()
        row = table.rows(hero)
        true, moved = table["position"][row].copy(), table["motion"][row].copy()
        self._true_heading = float(table["heading"][row])
        if hero != self._hero or np.hypot(*(true - moved - self._true)) > 0.01:
            self._hero, self._true, self._shown = hero, true - moved, true - moved
            self._walked.clear()
        if not self._walked and any(self._way):
            self._begin(row)
        if self._walked:
            moved = self._walk(row)
            shown = self._shown + moved
            error = self._error(true - shown, server_tick)
        else:
            shown = true + (self._shown - self._true)
            error = true - shown
        share = self._easing if 1e-3 < np.hypot(*error) < JUMP else 1
        shown = np.clip(shown + error * share, 0, self._world.map.size)
        table["position"][row] = shown
        table["motion"][row] = (shown - self._shown) * moved.any()  # or it would walk on the spot
        self._true, self._shown = true, shown

    def _begin(self, row: Array) -> None:
        units, stand_ins = self._world.units, self._stand_ins
        stand_ins.remove(stand_ins.ids)
        stand_ins.spawn(units.kinds[units.table["kind"][row]], self._shown)
        stand_ins.heading[:] = units.table["heading"][row]
        self._walked.append(np.zeros(2))
        self._began = self._stamp

    def _walk(self, row: Array) -> Array:
        table, stand_ins = self._world.units.table, self._stand_ins
        stand_ins.table["position"][:], stand_ins.table["speed"][:] = (
            self._shown,
            table["speed"][row],
        )
        stand_ins.steer(stand_ins.ids, self._way)
        stand_ins.tick()
        self._events.pending.clear()
        table["heading"][row] = stand_ins.table["heading"][0]
        step: Array = stand_ins.table["position"][0] - self._shown
        self._walked.append(self._walked[-1] + step)
        return step

    def _error(self, behind: Array, server_tick: float) -> Array:
        """How far the hero is from where it should be shown."""
        (stamp, tick), walked = self.heeded, np.array(self._walked)
        if stamp < self._began and len(walked) != self._walked.maxlen:
            return np.zeros(2)  # the server's answer is on its way
        ticks, reached = np.arange(-len(walked), 0) + self._ticks + 1, server_tick - tick + stamp
        ahead = walked[-1] - [np.interp(reached, ticks, axis) for axis in walked.T]
        if stamp == self._stamp and not any(self._way) and not ahead.any():
            self._walked.clear()
        error: Array = behind + ahead
        return error
