"""A jitter buffer: it plays updates back as early as it can without running out of them."""

from collections import deque

WINDOW = 4.0
"""The seconds of history in which the slowest update sets the playback delay."""
MARGIN = 0.03
"""The seconds of updates to keep buffered even after the slowest one."""
FURTHEST_BEHIND = 1.0
"""The most seconds that playback may lag. From further back it skips ahead."""
SLOWEST, FASTEST = 0.7, 1.15
GAIN = 2.0
"""The change in playback speed for each second of error in the delay."""


class JitterBuffer:
    """Speeds playback up or slows it down to hold the delay that the network's jitter needs."""

    def __init__(self, tick_rate: float) -> None:
        self._rate, self._ticks = tick_rate, 0
        self._leads: deque[float] = deque(maxlen=round(WINDOW * tick_rate))
        """How far the newest update was ahead of this end's own count, at each recent tick."""

    def stride(self, shown: float, newest: int) -> float:
        """Return the server ticks to play in this tick, given the tick shown and the newest one."""
        self._ticks += 1
        if newest - shown > FURTHEST_BEHIND * self._rate:
            self._leads.clear()
            return newest - shown - 4 * MARGIN * self._rate
        self._leads.append(newest - self._ticks)
        behind = (self._ticks + min(self._leads) - shown - 1) / self._rate - MARGIN
        return min(max(1 + GAIN * behind, SLOWEST), FASTEST)
