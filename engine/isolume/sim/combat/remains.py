"""Purely visual leftovers: bodies, bursts of particles, and beams."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from isolume.art.library import Art
from isolume.core.arrays import Array, Mask, Positions, Rows, distinct
from isolume.core.bounds import Bounds
from isolume.core.column import Entities
from isolume.core.journal import Journal, command
from isolume.core.schema import NONE
from isolume.core.table import Table
from isolume.maps.emitters import Effect, EmitterIndex
from isolume.maps.looks import keep_animation_clocks
from isolume.sim.clock import Clock
from isolume.sim.entities.columns import OPTIONAL, DrawnColumns, Spec
from isolume.sim.entities.kind import UnitKind

CORPSE_SECONDS = 5.0
"""Seconds from a death until the body has faded."""
WIDEST_BEAM, LONGEST_BEAM = 8, 3600
KEPT_IN_DEATH = "position", "floor", "heading", "team", "kind", "tint", "opacity", "scale", "gear"


class BurstColumns:
    """What is kept for each puff of particles."""

    _position = Spec("2f8", 0, "Where it is.", place=True, replicated=True)
    _floor = Spec("u1", 0, "The floor that it is on.", refers_to="floors", replicated=True)
    _effect = Spec("i4", 0, "What it shows.", refers_to="burst effects", replicated=True)
    _clip_start = Spec("f8", 0, "The time at which it began.", replicated=True)


class BeamColumns:
    """What is kept for each beam."""

    _position = Spec("2f8", 0, "Where it starts.", place=True, replicated=True)
    _floor = Spec("u1", 0, "The floor that it starts on.", refers_to="floors", replicated=True)
    _end = Spec("2f8", 0, "Where it ends.", range=(-1e9, 1e9), replicated=True)
    _heights = Spec("2f4", 0, "Its z at each end.", range=(-1e4, 1e4), replicated=True)
    _color = Spec("3f4", 1, "(red, green, blue).", range=(0, 1), replicated=True)
    _width = Spec("f4", 0, "In tiles.", range=(0, WIDEST_BEAM), replicated=True)
    _jitter = Spec("f4", 0, "How far it strays.", range=(0, WIDEST_BEAM), replicated=True)
    _seconds = Spec("f4", 1, "How long it shows.", range=(0.001, LONGEST_BEAM), replicated=True)
    _clip_start = Spec("f8", 0, "The time at which it began.", replicated=True)


class BodyColumns(DrawnColumns):
    """What is kept for each body."""

    unit = Spec("i8", NONE, "The id that it had as a unit.", replicated=True)
    kind = Spec(
        "i4",
        NONE,
        "Its place in `units.kinds`.",
        refers_to="kinds",
        range=OPTIONAL,
        replicated=True,
    )
    stays = Spec("?", False, "Whether it stays, and can be picked.", lazy=True, replicated=True)


class Bodies(Entities, BodyColumns):
    """The bodies of the dead, by id. Each fades after 5 seconds, unless its kind's body stays."""

    def __init__(self, table: Table, bounds: Bounds, journal: Journal) -> None:
        super().__init__(table, bounds, journal, "bodies")

    def exists(self, ids: ArrayLike) -> Mask:
        """Return whether each id is still that of a body."""
        return self._table.lookup(ids) >= 0

    @command("RemoveBodies")
    def remove(self, ids: ArrayLike) -> None:
        """Take bodies away."""
        self._table.remove(distinct(self._table.rows(ids)))


class Remains:
    """The bodies of the dead, bursts of particles, and beams. They fade and are then dropped."""

    _STATE = "bodies", "bursts", "effects", "beams"

    def __init__(self, art: Art, clock: Clock, bounds: Bounds) -> None:
        self._art, self._clock = art, clock
        self.bodies, self.bursts = Table("body", BodyColumns), Table("burst", BurstColumns)
        self.beams = Table("beam", BeamColumns)
        keep_animation_clocks(self.bodies, lambda: clock.time)
        bounds.lists["burst effects"] = lambda: self.effects
        self.effects: list[Effect] = []
        self._emitter_index = EmitterIndex()

    def add_bodies(self, units: Table, rows: Rows, kinds: list[UnitKind]) -> None:
        """Leave a body for each unit that has a "death" animation, or whose body stays."""
        art, (clips, which) = self._art, np.unique(units["idle_clip"][rows], return_inverse=True)
        sprites = [art._clips[clip].sprite for clip in clips]
        deaths = np.array(
            [art._clip(s, "death") if "death" in s.animations else NONE for s in sprites]
        )[which]
        numbers, which = np.unique(units["kind"][rows], return_inverse=True)
        stays = np.array([kinds[number].body_stays for number in numbers])[which]
        left = (deaths != NONE) | stays
        rows, deaths = rows[left], deaths[left]
        added = self.bodies.add(
            len(rows),
            unit=units["id"][rows],
            stays=stays[left],
            clip=np.where(deaths == NONE, units["idle_clip"][rows], deaths),
            clip_start=self._clock.time,
            **{name: units[name][rows] for name in KEPT_IN_DEATH if units.uses(name)},
        )
        self.bodies.write("animation_speed", added, deaths != NONE)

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

    def beam(self, starts: Array, ends: Array, floor: int, **style: Any) -> None:
        """Start a beam between each pair of (x, y, z). `style` has its other columns."""
        self.beams.add(
            len(starts),
            position=starts[:, :2],
            floor=floor,
            end=ends[:, :2],
            heights=np.c_[starts[:, 2], ends[:, 2]],
            clip_start=self._clock.time,
            **style,
        )

    def tick(self) -> None:
        """Remove what has faded, once in every 16 ticks."""
        if self._clock.ticks % 16:
            return
        if len(self.bodies):
            self._expire(self.bodies, np.where(self.bodies["stays"], np.inf, CORPSE_SECONDS))
        if len(self.bursts):
            lives = np.array([each._particles.life for each in self.effects])
            self._expire(self.bursts, lives[self.bursts["effect"]])
        if len(self.beams):
            self._expire(self.beams, self.beams["seconds"])

    def _expire(self, table: Table, seconds: Array) -> None:
        old = (table["clip_start"] + seconds < self._clock.time) & (table["id"] >= 0)
        table.remove(np.flatnonzero(old))
