"""Timed effects on units: stun, slow and poison. They are columns of seconds that count down."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array, Rows
from isolume.core.kernels import inlined, lean
from isolume.core.table import Table
from isolume.sim.clock import Clock
from isolume.sim.entities.kind import FASTEST

EFFECTS = "stun", "slow", "poison", "knock"


class StatusColumns(NamedTuple):
    """The columns that `_count_down` reads and writes. Those that are not in use are empty."""

    id: Array
    stun: Array
    slow: Array
    slow_factor: Array
    poison: Array
    knock: Array
    present_speed: Array
    coast: Array


class StatusSystem:
    """Counts effects down, and gives movement each unit's speed under them."""

    def __init__(self, table: Table, clock: Clock, poison: Callable[[Rows, Array], object]) -> None:
        """`poison` is called with the rows of units, and the damage that poison does them."""
        self._table, self._clock, self._poison = table, clock, poison
        self._idle_since: object = None
        """The columns' stamp when no unit was under any effect."""

    def tick(self) -> None:
        """Apply one tick of every effect. It costs nothing while there are none."""
        table = self._table
        if not table.uses("present_speed", *EFFECTS):
            return
        if self._idle_since == (stamp := table.stamp("speed", *EFFECTS)):
            return
        if not (table.uses("present_speed") or any(table[name].any() for name in EFFECTS)):
            self._idle_since = stamp  # as in a loaded game, which has dropped these columns
            return
        table.allocate("present_speed")
        seconds = 1 / self._clock.tick_rate
        if table.uses("poison") and len(rows := np.flatnonzero(table["poison"] > 0)):
            rows = rows[table["id"][rows] >= 0]
            lasting = np.minimum(table["poison"][rows], seconds)
            self._poison(rows, table["poison_damage"][rows] * lasting)
        factor = table.specs["slow_factor"].default
        affected, changed = _count_down(table.view(StatusColumns), table["speed"], factor, seconds)
        table.version += bool(changed)
        self._idle_since = None if affected else stamp


@inlined
def _lasts(column: Array, row: int, seconds: float) -> bool:
    """Return whether an effect holds in this tick, and take the tick from it."""
    if not len(column) or column[row] <= 0:
        return False
    column[row] = column[row] - seconds if column[row] > seconds + 1e-9 else 0.0
    return True


@lean
def _count_down(
    units: StatusColumns, speed: Array, usual_factor: float, seconds: float
) -> tuple[int, int]:
    """Return how many units are under an effect, and how many have another speed."""
    affected = changed = 0
    for row in range(len(units.id)):
        if units.id[row] < 0:
            continue
        is_thrown = len(units.knock) > 0 and units.knock[row, 2] > 0
        is_held = _lasts(units.stun, row, seconds) | is_thrown
        is_slowed, top = _lasts(units.slow, row, seconds), speed[row] * 1.0
        if is_slowed:
            top *= units.slow_factor[row] if len(units.slow_factor) else usual_factor
        affected += _lasts(units.poison, row, seconds) | is_held | is_slowed
        present = np.float32(0 if is_held else min(top, FASTEST))
        if units.present_speed[row] != present:
            units.present_speed[row], units.coast[row], changed = present, 0, changed + 1
    return affected, changed
