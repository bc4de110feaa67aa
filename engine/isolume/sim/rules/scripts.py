"""Calling scripts after a time or on an event. A wait is plain data, so it can be saved."""

import bisect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from isolume import checks
from isolume.errors import Error
from isolume.jit import Array
from isolume.maps.journal import Journal
from isolume.sim.rules.events import Event

if TYPE_CHECKING:
    from isolume.sim.world import World

Data = dict[Any, Any] | None
SWEEP_EVERY = 64
"""Ticks."""


def plain_data(data: Data) -> dict[Any, Any]:
    """A copy that can be saved."""
    given = {} if data is None else checks.instance("data", data, dict)
    plain: dict[Any, Any] = checks.plain("data", given)
    return plain


@dataclass(frozen=True)
class Timer:
    due: float
    """In ticks, with any fraction kept so that a repeating timer does not drift."""
    id: int
    script: str
    every: float
    data: dict[Any, Any]


@dataclass(frozen=True, eq=False)
class Wait:
    event: str
    script: str
    units: Array | None
    repeats: bool
    data: dict[Any, Any]


class Scripts:
    STATE = "timers", "waits", "next_id"

    def __init__(self, journal: Journal) -> None:
        self.timers: list[Timer] = []
        """The soonest is last."""
        self.waits: dict[int, Wait] = {}
        self.next_id = 1
        self._journal, self._running = journal, 0
        self._put_off: list[Callable[[], None]] = []
        self._failure: Exception | None = None
        self.raised: Exception | None = None
        """The last of them. Unlike any other exception, it left its tick whole."""

    @contextmanager
    def running(self) -> Iterator[None]:
        """Around any call of a game's code."""
        self._journal.scripts_run += 1
        self._running += 1
        try:
            yield
        finally:
            self._running -= 1

    def put_off(self, work: Callable[[], None]) -> bool:
        """If a script is running, keep work until the state is whole again."""
        if self._running:
            self._put_off.append(work)
        return bool(self._running)

    def refuse_tick(self) -> None:
        if self._running:
            raise Error("a script cannot tick or advance its own world; wait with world.after")

    @contextmanager
    def deferring(self) -> Iterator[None]:
        """Keep what a game's code raises for `raise_deferred`, so that no tick is left half run."""
        try:
            with self.running():
                yield
        except Exception as error:
            self._failure = self._failure or error

    def raise_deferred(self) -> None:
        if self._running:  # one script has called another
            return
        while self._put_off:
            try:
                self._put_off.pop(0)()
            except Error as error:
                self._failure = self._failure or error
        failure, self._failure = self._failure, None
        if failure is not None:
            self.raised = failure
            raise failure

    def add_timer(self, due: float, script: str, every: float, data: dict[Any, Any]) -> int:
        self._schedule(Timer(float(due), self.next_id, script, float(every), data))
        self.next_id += 1
        return self.next_id - 1

    def _schedule(self, timer: Timer) -> None:
        bisect.insort(self.timers, timer, key=lambda each: (-each.due, -each.id))

    def add_wait(self, wait: Wait) -> int:
        self.waits[self.next_id] = wait
        self.next_id += 1
        return self.next_id - 1

    def cancel(self, id: int) -> None:
        if not self.waits.pop(id, None):
            self.timers = [timer for timer in self.timers if timer.id != id]

    def ring(self, world: "World") -> None:
        if world.clock.ticks % SWEEP_EVERY == 0:
            self._drop_orphans(world)
        while self.timers and self.timers[-1].due <= world.clock.ticks + 1e-6:
            timer = self.timers.pop()
            if timer.every:
                self._schedule(replace(timer, due=timer.due + timer.every))
            with self.deferring():
                event = Event("timer", data=plain_data(timer.data))
                world.rules.find_script(timer.script)(world, event)

    def deliver(self, world: "World") -> None:
        """Hand out the pending events. Those that scripts add wait for the next tick."""
        events = world.events
        for _ in range(len(events.pending)):
            events.delivered.append(event := events.pending.pop(0))
            for id, wait in [item for item in self.waits.items() if item[1].event == event.name]:
                chosen = (
                    np.full(len(event.units), True)
                    if wait.units is None
                    else np.isin(event.units, wait.units)
                )
                if id in self.waits and (wait.units is None or chosen.any()):
                    if not wait.repeats:
                        del self.waits[id]
                    with self.deferring():
                        world.rules.find_script(wait.script)(
                            world, event.only(chosen, plain_data(wait.data))
                        )

    def _drop_orphans(self, world: "World") -> None:
        """A wait for units that are all gone would otherwise be kept, and saved, for ever."""
        coming = {event.name for event in world.events.pending}
        self.waits = {
            id: wait
            for id, wait in self.waits.items()
            if wait.units is None or wait.event in coming or world.units.alive(wait.units).any()
        }
