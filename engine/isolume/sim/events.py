"""What happened, in batches."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from isolume.core.arrays import Array, Ids, Positions, Rows
from isolume.core.table import Table

_PARTS = "units", "others", "positions", "teams", "floors", "projectiles", "amounts"


def _no_ids() -> Ids:
    return np.zeros(0, np.int64)


@dataclass(frozen=True, eq=False)
class Event:
    """One thing that happened in a tick, to any number of units. Its arrays are parallel."""

    name: str
    """What happened, such as "died"."""
    units: Ids = field(default_factory=_no_ids)
    """The ids of those it happened to."""
    others: Array = field(default_factory=_no_ids)
    """The other party, such as who shot, or -1."""
    positions: Positions = field(default_factory=lambda: np.zeros((0, 2)))
    """(n, 2): where each was."""
    teams: Array = field(default_factory=_no_ids)
    """The team of each."""
    data: dict[Any, Any] = field(default_factory=dict)
    """Plain data about the whole event."""
    floors: Array = field(default_factory=_no_ids)
    """The floor that each was on."""
    projectiles: Ids = field(default_factory=_no_ids)
    """The id of the projectile that did it, or -1."""
    amounts: Array = field(default_factory=lambda: np.zeros(0))
    """The damage that each took, or 0."""

    def __post_init__(self) -> None:
        for name, blank in ("floors", 0), ("projectiles", -1), ("amounts", 0.0):
            if len(self.positions) and not len(getattr(self, name)):
                object.__setattr__(self, name, np.full(len(self.positions), blank))

    def _only(self, chosen: Array, data: dict[Any, Any]) -> "Event":
        """Return a copy with only the `chosen` units, and with more data."""
        parts = {part: getattr(self, part)[chosen] for part in _PARTS}
        return Event(self.name, **parts, data=self.data | data)


class EventQueue:
    """The events that wait to be handed to scripts, and those that the last ticks handed out."""

    _STATE = "pending", "delivered"

    def __init__(self) -> None:
        self.pending: list[Event] = []
        self.delivered: list[Event] = []

    @contextmanager
    def set_aside(self) -> Iterator[None]:
        """Hide the pending events, so that those raised inside can be handed out at once."""
        waiting, self.pending = self.pending, []
        try:
            yield
        finally:
            self.pending = waiting + self.pending

    def describe(
        self,
        name: str,
        table: Table,
        rows: Rows,
        others: Array | None = None,
        projectiles: Ids | None = None,
        amounts: Array | None = None,
        /,
        **data: Any,
    ) -> Event:
        """Return an event about these rows of a table."""
        nobody = np.full((2, len(rows)), -1)
        return Event(
            name,
            table["id"].take(rows),
            nobody[0] if others is None else others,
            table["position"].take(rows, axis=0),
            table["team"].take(rows).astype(np.int64),
            data,
            table["floor"].take(rows).astype(np.int64),
            nobody[1] if projectiles is None else projectiles,
            np.zeros(len(rows)) if amounts is None else amounts,
        )

    def about(
        self, name: str, table: Table, rows: Rows, others: Array | None = None, /, **data: Any
    ) -> None:
        """Queue an event about these rows, if there are any."""
        if len(rows):
            self.pending.append(self.describe(name, table, rows, others, **data))


class Events:
    """The events of the last `advance` or tick. `events["died"]` joins all those of one name."""

    def __init__(self, queue: EventQueue) -> None:
        self._queue = queue

    def __iter__(self) -> Iterator[Event]:
        return iter(self._queue.delivered)

    def __contains__(self, name: object) -> bool:
        return any(event.name == name for event in self)

    def __getitem__(self, name: str) -> Event:
        named = [Event(name), *(event for event in self if event.name == name)]
        parts = {part: np.concatenate([getattr(each, part) for each in named]) for part in _PARTS}
        return Event(name, **parts, data=named[-1].data)
