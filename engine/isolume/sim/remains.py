"""What lingers only to be seen: the fallen, and bursts of particles."""

import numpy as np

from isolume.jit import Array
from isolume.maps.art import Art
from isolume.maps.glow import Effect, GlowIndex
from isolume.maps.table import Table, distinct
from isolume.sim.clock import Clock
from isolume.sim.units.columns import DRAWN, NONE, make_table
from isolume.sim.units.units import Units

LIES_FOR = 5.0
"""Seconds from a death until the body has faded."""
BURST_LASTS = 1.0


class Remains:
    """The dead until they are removed, their bodies, and bursts of particles."""

    STATE = "dead", "bodies", "bursts", "effects"

    def __init__(self, art: Art, clock: Clock) -> None:
        self._art, self._clock = art, clock
        self.dead = np.zeros(0, np.int64)
        """The ids of those whose deaths have been told, and who are still units."""
        self.bodies = make_table("body", DRAWN)
        self.bursts = make_table(
            "burst", {"position": ("2f8", 0), "effect": ("i4", 0), "clip_start": ("f8", 0)}
        )
        self.effects: list[Effect] = []
        self._glow_index = GlowIndex()

    def still_dead(self, units: Units) -> Array:
        """Return the rows of the dead, but for any that the game has removed or brought back."""
        rows = distinct(units.table.lookup(self.dead))
        dead: Array = rows[(rows >= 0) & (units.table["health"][rows] == 0)]
        return dead

    def take(self, units: Units) -> None:
        """Remove those who are still dead, and leave their bodies."""
        rows, self.dead = self.still_dead(units), self.dead[:0]
        if len(rows):
            self._lay_out(units.table, rows)
            units.remove(units.table["id"][rows])

    def _lay_out(self, units: Table, rows: Array) -> None:
        """Those whose sprites have a "death" animation play it."""
        art, (clips, which) = self._art, np.unique(units["idle_clip"][rows], return_inverse=True)
        sprites = [art.clips[clip].sprite for clip in clips]
        deaths = np.array(
            [art.clip(s, "death") if "death" in s.animations else NONE for s in sprites]
        )[which]
        rows = rows[deaths != NONE]
        copied = {name: units[name][rows] for name in ("position", "heading", "team")}
        self.bodies.add(
            len(rows), clip=deaths[deaths != NONE], clip_start=self._clock.time, **copied
        )

    def burst(self, effect: Effect, positions: Array) -> None:
        """Start one puff of an effect at each (x, y)."""
        bursts = self.bursts
        number = self._glow_index.number(
            self.effects, effect, lambda: bursts["effect"][bursts["id"] >= 0]
        )
        bursts.add(len(positions), position=positions, effect=number, clip_start=self._clock.time)

    def tick(self) -> None:
        if self._clock.ticks % 16 == 0:
            for table, lasts in (self.bodies, LIES_FOR), (self.bursts, BURST_LASTS):
                if len(table):
                    old = (table["clip_start"] + lasts < self._clock.time) & (table["id"] >= 0)
                    table.remove(np.flatnonzero(old))
