"""What happened, in batches."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from isolume.jit import Array
from isolume.maps.table import Table

_PARTS = "units", "others", "positions", "teams"


def _no_ids() -> Array:
    return np.zeros(0, np.int64)


@dataclass(frozen=True, eq=False)
class Event:
    """One thing that happened in a tick, to any number of units. The arrays run side by side."""

    name: str
    """What happened, such as "died"."""
    units: Array = field(default_factory=_no_ids)
    """The ids of those it happened to."""
    others: Array = field(default_factory=_no_ids)
    """The other party, such as who shot, or -1."""
    positions: Array = field(default_factory=lambda: np.zeros((0, 2)))
    """(n, 2): where each was."""
    teams: Array = field(default_factory=_no_ids)
    """The team of each."""
    data: dict[Any, Any] = field(default_factory=dict)
    """Plain data about the whole event."""

    def only(self, chosen: Array, data: dict[Any, Any]) -> "Event":
        parts = {part: getattr(self, part)[chosen] for part in _PARTS}
        return Event(self.name, **parts, data=self.data | data)


class Events:
    """Those of the last `advance` or tick. `events["died"]` joins all of one name."""

    STATE = "pending", "delivered"

    def __init__(self) -> None:
        self.pending: list[Event] = []
        self.delivered: list[Event] = []

    def __iter__(self) -> Iterator[Event]:
        return iter(self.delivered)

    def __contains__(self, name: object) -> bool:
        return any(event.name == name for event in self.delivered)

    def __getitem__(self, name: str) -> Event:
        named = [Event(name), *(event for event in self.delivered if event.name == name)]
        parts = {part: np.concatenate([getattr(each, part) for each in named]) for part in _PARTS}
        return Event(name, **parts, data=named[-1].data)

    def describe(
        self, name: str, table: Table, rows: Array, others: Array | None = None, /, **data: Any
    ) -> Event:
        others = np.full(len(rows), -1) if others is None else others
        teams = table["team"][rows].astype(np.int64)
        return Event(name, table["id"][rows], others, table["position"][rows], teams, data)

    def about(
        self, name: str, table: Table, rows: Array, others: Array | None = None, /, **data: Any
    ) -> None:
        """Queue an event about these rows, if there are any."""
        if len(rows):
            self.pending.append(self.describe(name, table, rows, others, **data))
