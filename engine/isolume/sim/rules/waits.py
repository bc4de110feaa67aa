"""The scripts that wait for events, indexed so that an event finds its own without a scan."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from isolume.core.arrays import Array, Ids, Mask, distinct
from isolume.sim.events import Event

MAX_INDEXED_UNITS = 64
"""A wait for more units than this is tested against every event of its name."""


@dataclass(frozen=True, eq=False)
class Wait:
    """A script to call at an event of this name, about these units or, with None, about any."""

    event: str
    script: str
    units: Ids | None
    repeats: bool
    data: dict[Any, Any]


class WaitIndex:
    """Waits by id, by the name of their event, and by unit."""

    def __init__(self) -> None:
        self.by_id: dict[int, Wait] = {}
        self._units: dict[int, Ids] = {}
        """The units of each wait that has any, sorted and without repeats."""
        self._by_event: dict[str, dict[int | None, set[int]]] = {}
        """Ids by event, then by unit. Those under None are tested against every event."""

    def add(self, id: int, wait: Wait) -> None:
        """Add a wait under an id that is not in use."""
        self.by_id[id] = wait
        if wait.units is not None:
            self._units[id] = distinct(wait.units)
        for key in self._keys(id):
            self._by_event.setdefault(wait.event, {}).setdefault(key, set()).add(id)

    def cancel(self, id: int) -> None:
        """Drop the wait with this id, if there is one."""
        if (wait := self.by_id.pop(id, None)) is None:
            return
        for key in self._keys(id):
            by_unit = self._by_event[wait.event]
            by_unit[key].remove(id)
            if not by_unit[key]:
                del by_unit[key]
            if not by_unit:
                del self._by_event[wait.event]
        self._units.pop(id, None)

    def matching(self, event: Event) -> Iterator[tuple[int, Wait, Array]]:
        """Yield the id of each wait that an event meets, the wait, and its places in the event.

        They come in order of id. Waits that are added or cancelled meanwhile are left out.
        """
        if not (by_unit := self._by_event.get(event.name)):
            return
        ids = set(by_unit.get(None, ()))
        if len(by_unit) > (None in by_unit):
            ids.update(*map(by_unit.__getitem__, self._indexed_among(by_unit, event.units)))
        order = None
        for id in sorted(ids):
            if (wait := self.by_id.get(id)) is None:
                continue
            if wait.units is None:
                yield id, wait, np.arange(len(event.units))
                continue
            order = np.argsort(event.units) if order is None else order
            if len(places := _places_of(self._units[id], event.units, order)):
                yield id, wait, places

    def orphans(self, alive: Callable[[Ids], Mask]) -> list[int]:
        """Return the ids of the waits whose units are all gone."""
        if not self._units:
            return []
        ids, groups = np.fromiter(self._units, np.int64), list(self._units.values())
        owners = np.repeat(np.arange(len(ids)), list(map(len, groups)))
        living = np.bincount(owners[alive(np.concatenate(groups))], minlength=len(ids))
        orphans: list[int] = ids[living == 0].tolist()
        return orphans

    def _keys(self, id: int) -> list[int | None]:
        units = self._units.get(id)
        return [None] if units is None or len(units) > MAX_INDEXED_UNITS else list(units.tolist())

    @staticmethod
    def _indexed_among(by_unit: dict[int | None, set[int]], units: Ids) -> set[int | None]:
        """Return the units that have waits.

        Python loops only over the shorter of the two inputs.
        """
        if len(units) > len(by_unit):
            keys = np.array([key for key in by_unit if key is not None])
            units = keys[np.isin(keys, units)]
        listed: list[int] = units.tolist()
        return by_unit.keys() & listed


def _places_of(wanted: Ids, units: Ids, order: Array) -> Array:
    """Return the indices in `units`, which `order` sorts, that hold one of the sorted `wanted`.

    The shorter array is searched for in the longer, so the cost follows the shorter.
    """
    if len(units) <= len(wanted):
        return np.flatnonzero(wanted.take(np.searchsorted(wanted, units), mode="clip") == units)
    firsts = np.searchsorted(units, wanted, "left", order)
    counts = np.searchsorted(units, wanted, "right", order) - firsts
    offsets = np.repeat(firsts - (np.cumsum(counts) - counts), counts)
    return np.sort(order[offsets + np.arange(len(offsets))])
