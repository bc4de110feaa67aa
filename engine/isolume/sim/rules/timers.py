"""The timers of a world, in the order in which they are due."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Timer:
    """A script to call at a tick, and then after `every` more ticks unless that is 0."""

    due: float
    """In ticks, with any fraction kept so that a repeating timer does not drift."""
    id: int
    script: str
    every: float
    data: dict[Any, Any]


class TimerQueue:
    """A priority queue. Cancelled timers stay in its heap until they are half of it."""

    def __init__(self, timers: Iterable[Timer] = ()) -> None:
        self._by_id = {timer.id: timer for timer in timers}
        self._rebuild()

    def __iter__(self) -> Iterator[Timer]:
        return iter(self._by_id.values())

    def add(self, timer: Timer) -> None:
        """Add a timer whose id is not in the queue."""
        self._by_id[timer.id] = timer
        heapq.heappush(self._heap, (timer.due, timer.id))

    def cancel(self, id: int) -> None:
        """Drop the timer with this id, if there is one."""
        if self._by_id.pop(id, None) and len(self._heap) > 2 * len(self._by_id):
            self._rebuild()

    def pop_due(self, ticks: float) -> Timer | None:
        """Remove and return the soonest timer that is due by that tick, if there is one."""
        while self._heap and self._heap[0][0] <= ticks:
            if timer := self._by_id.pop(heapq.heappop(self._heap)[1], None):
                return timer
        return None

    def _rebuild(self) -> None:
        self._heap = [(timer.due, timer.id) for timer in self._by_id.values()]
        heapq.heapify(self._heap)
