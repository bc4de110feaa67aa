"""Purely visual leftovers: corpses, and bursts of particles."""

import numpy as np

from isolume.art.library import Art
from isolume.core.arrays import Array, Positions, Rows
from isolume.core.bounds import Bounds
from isolume.core.schema import NONE
from isolume.core.table import Table
from isolume.maps.emitters import Effect, EmitterIndex
from isolume.sim.clock import Clock
from isolume.sim.entities.columns import DrawnColumns, Spec

CORPSE_SECONDS = 5.0
"""Seconds from a death until the body has faded."""
BURST_SECONDS = 1.0


class BurstColumns:
    """What is kept for each puff of particles."""

    _position = Spec("2f8", 0, "Where it is.", place=True, replicated=True)
    _floor = Spec("u1", 0, "The floor that it is on.", refers_to="floors", replicated=True)
    _effect = Spec("i4", 0, "What it shows.", refers_to="burst effects", replicated=True)
    _clip_start = Spec("f8", 0, "The time at which it began.", replicated=True)


class Remains:
    """The bodies of the dead, and bursts of particles. Both fade and are then dropped."""

    _STATE = "bodies", "bursts", "effects"

    def __init__(self, art: Art, clock: Clock, bounds: Bounds) -> None:
        self._art, self._clock = art, clock
        self.bodies, self.bursts = Table("body", DrawnColumns), Table("burst", BurstColumns)
        bounds.lists["burst effects"] = lambda: self.effects
        self.effects: list[Effect] = []
        self._emitter_index = EmitterIndex()

    def add_bodies(self, units: Table, rows: Rows) -> None:
        """Leave a body for each of these units whose sprite has a "death" animation."""
        art, (clips, which) = self._art, np.unique(units["idle_clip"][rows], return_inverse=True)
        sprites = [art._clips[clip].sprite for clip in clips]
        deaths = np.array(
            [art._clip(s, "death") if "death" in s.animations else NONE for s in sprites]
        )[which]
        rows = rows[deaths != NONE]
        copied = {name: units[name][rows] for name in ("position", "floor", "heading", "team")}
        self.bodies.add(
            len(rows), clip=deaths[deaths != NONE], clip_start=self._clock.time, **copied
        )

    def burst(self, effect: Effect, positions: Positions, floors: Array) -> None:
        """Start one puff of an effect at each (x, y)."""
        bursts = self.bursts
        number = self._emitter_index.number(
            self.effects, effect, lambda: bursts["effect"][bursts["id"] >= 0]
        )
        bursts.add(
            len(positions),
            position=positions,
            floor=floors,
            effect=number,
            clip_start=self._clock.time,
        )

    def tick(self) -> None:
        """Remove what has faded, once in every 16 ticks."""
        if self._clock.ticks % 16 == 0:
            for table, lasts in (self.bodies, CORPSE_SECONDS), (self.bursts, BURST_SECONDS):
                if len(table):
                    old = (table["clip_start"] + lasts < self._clock.time) & (table["id"] >= 0)
                    table.remove(np.flatnonzero(old))
