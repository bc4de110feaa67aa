"""What becomes of a unit whose health is gone."""

import numpy as np

from isolume.core.arrays import Ids, Rows, distinct
from isolume.core.schema import NONE
from isolume.sim.combat.remains import Remains
from isolume.sim.entities.store import UnitStore
from isolume.sim.events import EventQueue
from isolume.sim.rules.scripts import Scripts
from isolume.sim.rules.trigger_system import TriggerSystem


class DeathSystem:
    """Reports deaths, and removes the dead only after the game has heard of them."""

    _STATE = ("dead",)

    def __init__(
        self,
        store: UnitStore,
        remains: Remains,
        triggers: TriggerSystem,
        events: EventQueue,
        scripts: Scripts,
    ) -> None:
        self._store, self._remains, self._triggers = store, remains, triggers
        self._events, self._scripts = events, scripts
        self.dead: Ids = np.zeros(0, np.int64)
        """The ids of the units whose deaths have been reported, and that are not yet removed."""

    def tick(self) -> None:
        """Raise a "died" event for the units that have lost the last of their health."""
        if len(rows := self._store.newly_dead()):
            table = self._store.table
            self.dead = table["id"][rows]
            self._events.about("died", table, rows, table["killer"][rows])
            table.write("killer", rows, NONE)

    def fire_leave_triggers(self) -> None:
        """Fire the "leave" triggers under the dead, and deliver those events before removal."""
        if self._triggers.armed:
            with self._events.set_aside():
                self._triggers.leave_level(self._still_dead())
                self._scripts.deliver()

    def remove_dead(self) -> None:
        """Remove those who are still dead, and leave their bodies."""
        if len(self.dead):
            self.fire_leave_triggers()
            rows, self.dead = self._still_dead(), self.dead[:0]
            if len(rows):
                self._remains.add_bodies(self._store.table, rows, self._store.kinds)
                self._store.remove(rows)

    def _still_dead(self) -> Rows:
        """Return the rows of the dead, without any that the game has removed or revived."""
        rows = distinct(self._store.table.lookup(self.dead))
        dead: Rows = rows[(rows >= 0) & (self._store.table["health"][rows] == 0)]
        return dead
