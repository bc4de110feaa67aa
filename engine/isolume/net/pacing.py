"""How fast to play updates back, so that they never run out and are no older than they must be."""

from collections import deque

MEMORY = 4.0
"""Seconds for which the latest arrival sets the delay."""
MARGIN = 0.03
"""Seconds of updates to have left even then."""
FURTHEST_BEHIND = 1.0
"""Seconds. From further back it jumps."""
SLOWEST, FASTEST = 0.7, 1.15
EAGERNESS = 2.0
"""The change of speed for each second that it is off."""


class Pacer:
    def __init__(self, tick_rate: float) -> None:
        self._rate, self._ticks = tick_rate, 0
        self._leads: deque[float] = deque(maxlen=round(MEMORY * tick_rate))
        """How far the newest update was ahead of this end's own count, at each recent tick."""

    def stride(self, shown: float, newest: int) -> float:
        """The server's ticks to play in this one, given the tick shown and the newest at hand."""
        self._ticks += 1
        if newest - shown > FURTHEST_BEHIND * self._rate:
            self._leads.clear()
            return newest - shown - 4 * MARGIN * self._rate
        self._leads.append(newest - self._ticks)
        behind = (self._ticks + min(self._leads) - shown - 1) / self._rate - MARGIN
        return min(max(1 + EAGERNESS * behind, SLOWEST), FASTEST)
