"""Client-side prediction of a steered hero, so that input takes effect without a round trip.

A proxy unit walks alone on the client's map. The distance that it has walked since the moment that
the server's updates have reached is added to the server's position. None of this is sent.
"""

from collections import deque

import numpy as np

from isolume.core.arrays import Array
from isolume.maps.feature import TEAMS
from isolume.sim.entities.store import UnitStore
from isolume.sim.events import EventQueue
from isolume.sim.movement.system import MovementSystem
from isolume.sim.orders import Steer
from isolume.sim.world import World

LONGEST = 1.5
"""The most seconds that the prediction runs ahead of the server."""
EASING = 8.0
"""The rate per second at which a prediction error is corrected."""
JUMP = 3.0
"""The tiles of error above which the hero snaps into place, as after a teleport."""


class Prediction:
    """Predicts the hero's position on one level, and reconciles it with the server's."""

    def __init__(self, world: World) -> None:
        self._world, rate = world, world._clock.tick_rate
        self._events, self._proxy = EventQueue(), UnitStore(world.map)
        self._movement = MovementSystem(
            self._proxy, world._pathfinder, world.teams, world._clock, self._events, 0
        )
        self._easing = min(EASING / rate, 1)
        self._ticks = self._stamp = self._began = 1
        self._direction: tuple[float, ...] = (0, 0)
        self._walked: deque[Array] = deque(maxlen=round(LONGEST * rate))
        """The proxy's total displacement at each recent tick. It is empty while not predicting."""
        self._hero: int | None = None
        self._true = self._shown = np.zeros(2)
        self._true_heading, self._true_floor, self._shown_floor = 0.0, 0, 0
        self.acknowledged = 0, 0
        """The stamp of the last steering that the server obeyed, and its own tick then."""

    def steer(self, direction: tuple[float, ...]) -> int:
        """Set the steering direction, and return the order's stamp: the tick at which it began."""
        if direction != self._direction:
            self._direction, self._stamp = direction, self._ticks
        return self._stamp

    def cancel(self) -> None:
        """Stop predicting, as when the server takes over the hero's path."""
        self._direction = 0, 0
        self._walked.clear()

    def rewind(self) -> None:
        """Put the hero back where the server has it. Call this before updates are played."""
        table = self._world.units._table
        if self._hero is not None:
            row = table.rows(self._hero)
            table["position"][row], table["heading"][row] = self._true, self._true_heading
            table["floor"][row] = self._true_floor

    def show(self, server_tick: float) -> None:
        """Move the hero to its predicted position. Call this after updates are played."""
        self._ticks += 1
        table, hero = self._world.units._table, self._world.hero
        if hero is None:
            self._hero = None
            return self.cancel()
        row = table.rows(hero)
        true, moved = table["position"][row].copy(), table["motion"][row].copy()
        self._true_heading = float(table["heading"][row])
        self._true_floor = int(table["floor"][row])
        if hero != self._hero or np.hypot(*(true - moved - self._true)) > 0.01:
            self._hero, self._true, self._shown = hero, true - moved, true - moved
            self._shown_floor = self._true_floor
            self._walked.clear()
        if not self._walked and any(self._direction):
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
        self._show_floor(row, true, shown)
        table["motion"][row] = (shown - self._shown) * moved.any()  # or it would walk on the spot
        self._true, self._shown = true, shown

    def _show_floor(self, row: Array, true: Array, shown: Array) -> None:
        """Put the hero on the server's floor or, while he is ahead, on the one he walked onto."""
        surface, floors = self._world.map._surface, np.array([self._shown_floor])
        if len(surface.floors) == 1 or (np.floor(true) == np.floor(shown)).all():
            self._shown_floor = self._true_floor
        else:
            self._shown_floor = int(surface.floors_after(self._shown[None], floors, shown[None])[0])
        self._world.units._table["floor"][row] = self._shown_floor

    def _begin(self, row: Array) -> None:
        """Spawn the proxy where the hero is shown."""
        units, proxy = self._world._unit_store, self._proxy
        proxy.remove(proxy.table.living_rows())
        proxy.spawn(
            units.kinds[units.table["kind"][row]], self._shown[None], units.table["team"][row]
        )
        proxy.table["heading"][:] = units.table["heading"][row]
        self._walked.append(np.zeros(2))
        self._began = self._stamp

    def _walk(self, row: Array) -> Array:
        """Run one tick of the proxy's movement, and return its (x, y) step in tiles."""
        table, own = self._world._unit_store.table, self._proxy.table
        own["position"][:], own["speed"][:] = self._shown, table["speed"][row]
        own["floor"][:] = self._shown_floor
        self._movement.floors.place(own.living_rows())
        order = Steer(own.ids(), self._direction)
        order.apply(order.validate(self._proxy), self._proxy, self._movement.dispatcher)
        self._movement.tick(lambda: np.zeros(TEAMS, np.int64))
        self._events.pending.clear()
        table["heading"][row] = own["heading"][0]
        step: Array = own["position"][0] - self._shown
        self._walked.append(self._walked[-1] + step)
        return step

    def _error(self, behind: Array, server_tick: float) -> Array:
        """Return the (x, y) from where the hero is shown to where it should be shown."""
        (stamp, tick), walked = self.acknowledged, np.array(self._walked)
        if stamp < self._began and len(walked) != self._walked.maxlen:
            return np.zeros(2)  # the server's answer is on its way
        ticks, reached = np.arange(-len(walked), 0) + self._ticks + 1, server_tick - tick + stamp
        ahead = walked[-1] - [np.interp(reached, ticks, axis) for axis in walked.T]
        if stamp == self._stamp and not any(self._direction) and not ahead.any():
            self._walked.clear()
        error: Array = behind + ahead
        return error
