"""Calling scripts after a time or on an event. A wait is plain data, so it can be saved."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from isolume.core import checks
from isolume.core.errors import Error
from isolume.core.journal import Journal
from isolume.core.table import Table
from isolume.sim.clock import Clock
from isolume.sim.events import Event, EventQueue
from isolume.sim.rules.registry import Rules
from isolume.sim.rules.timers import Timer, TimerQueue
from isolume.sim.rules.waits import Wait, WaitIndex

Data = dict[Any, Any] | None
SWEEP_EVERY = 64
"""The ticks between two searches for waits whose units are all gone."""


def plain_data(data: Data) -> dict[Any, Any]:
    """Return a copy of a dict as plain data, which can be saved. None gives an empty dict."""
    given = {} if data is None else checks.instance("data", data, dict)
    plain: dict[Any, Any] = checks.plain("data", given)
    return plain


class Scripts:
    """Calls a game's scripts when their timers are due, or when their events happen."""

    _STATE = "timers", "waits", "next_id"

    def __init__(
        self,
        world: Any,
        rules: Rules,
        clock: Clock,
        events: EventQueue,
        units: Table,
        journal: Journal,
    ) -> None:
        self.world = world
        """What the game's code is given. The engine only hands it on."""
        self.rules, self._clock, self._events, self._units = rules, clock, events, units
        self._timers, self._waits = TimerQueue(), WaitIndex()
        self.next_id = 1
        self._journal, self._running = journal, 0
        self._deferred: list[Callable[[], None]] = []
        self._failure: Exception | None = None
        self.raised: Exception | None = None
        """The last exception from a script. Unlike any other, it left its tick complete."""

    @property
    def timers(self) -> list[Timer]:
        """A new list of the timers, with the soonest last."""
        return sorted(self._timers, key=lambda timer: (timer.due, timer.id), reverse=True)

    @timers.setter
    def timers(self, timers: list[Timer]) -> None:
        self._timers = TimerQueue(checks.instance("a timer", each, Timer) for each in timers)

    @property
    def waits(self) -> dict[int, Wait]:
        """A new dict of the scripts that wait for events, by id."""
        return dict(self._waits.by_id)

    @waits.setter
    def waits(self, waits: dict[int, Wait]) -> None:
        self._waits = WaitIndex()
        for id, wait in waits.items():
            self._waits.add(id, checks.instance("a waiting script", wait, Wait))

    @contextmanager
    def running(self) -> Iterator[None]:
        """Mark the block as running a game's code. Every call of such code goes inside it."""
        self._journal.before_script()
        self._running += 1
        try:
            yield
        finally:
            self._running -= 1

    def call(self, name: str, event: Event) -> None:
        """Run the script of this name."""
        self.rules._find_script(name)(self.world, event)

    def adjust_damage(self, hits: Event) -> None:
        """Run the game's damage script, if it has one. If that fails, the blows land unchanged."""
        if script := self.rules._damage_script:
            with self.deferring():
                draft = hits._only(np.arange(len(hits.units)), {})
                script(self.world, draft)
                checks.within("an amount of damage is from 0 to 1e15", draft.amounts, 0, 1e15)
                hits.amounts[:] = draft.amounts

    def defer(self, work: Callable[[], None]) -> bool:
        """Defer work until the state is consistent, if a script is running.

        Return whether one is.
        """
        if self._running:
            self._deferred.append(work)
        return bool(self._running)

    def refuse_tick(self) -> None:
        """Raise if a script is running, since a tick cannot start inside another."""
        if self._running:
            raise Error("a script cannot tick or advance its own world; wait with world.after")

    @contextmanager
    def deferring(self) -> Iterator[None]:
        """Run a game's code, and keep its exception for `raise_deferred` so that the tick ends."""
        try:
            with self.running():
                yield
        except Exception as error:
            self._failure = self._failure or error

    def raise_deferred(self) -> None:
        """Do the work that was deferred, then raise the first exception that a script raised."""
        if self._running:  # one script has called another
            return
        while self._deferred:
            try:
                self._deferred.pop(0)()
            except Error as error:
                self._failure = self._failure or error
        failure, self._failure = self._failure, None
        if failure is not None:
            self.raised = failure
            raise failure

    def add_timer(self, due: float, script: str, every: float, data: dict[Any, Any]) -> int:
        """Add a timer, whose times are in ticks, and return its id."""
        self._timers.add(Timer(float(due), self.next_id, script, float(every), data))
        self.next_id += 1
        return self.next_id - 1

    def add_wait(self, wait: Wait) -> int:
        """Add a wait for an event, and return its id."""
        self._waits.add(self.next_id, wait)
        self.next_id += 1
        return self.next_id - 1

    def cancel(self, id: int) -> None:
        """Drop the timer or the wait with this id, if there is one."""
        self._waits.cancel(id)
        self._timers.cancel(id)

    def run_due_timers(self) -> None:
        """Call the scripts of the timers that are due."""
        if self._clock.ticks % SWEEP_EVERY == 0:
            self._drop_orphans()
        while timer := self._timers.pop_due(self._clock.ticks + 1e-6):
            if timer.every:
                self._timers.add(replace(timer, due=timer.due + timer.every))
            with self.deferring():
                self.call(timer.script, Event("timer", data=plain_data(timer.data)))

    def deliver(self) -> None:
        """Hand out the pending events. Those that scripts add wait for the next tick."""
        events = self._events
        if not events.pending:
            return
        batch, events.pending = iter(events.pending), []
        try:
            for event in batch:
                events.delivered.append(event)
                for id, wait, places in self._waits.matching(event):
                    if not wait.repeats:
                        self._waits.cancel(id)
                    with self.deferring():
                        self.call(wait.script, event._only(places, plain_data(wait.data)))
        finally:
            events.pending[:0] = batch  # what an interrupt left over

    def _drop_orphans(self) -> None:
        """Cancel the waits whose units are all gone, which would otherwise be kept for ever."""
        coming = {event.name for event in self._events.pending}
        for id in self._waits.orphans(lambda ids: self._units.lookup(ids) >= 0):
            if self._waits.by_id[id].event not in coming:
                self._waits.cancel(id)
