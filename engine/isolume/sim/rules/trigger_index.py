"""A spatial index of triggers, in which one change costs only the regions that it touches."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from isolume.core.arrays import Positions
from isolume.core.layer import REGION
from isolume.maps.actions import Box
from isolume.sim.rules.sweep import TriggerAreas


class TriggerIndex:
    """The ids of the triggers in each region, and the arrays that `sweep` reads.

    Each trigger that is swept has a slot in those arrays. Slots are used again, so their order
    depends on history, and must never affect the game.
    """

    def __init__(self, shape: tuple[int, int]) -> None:
        self._down, self._across = (side // REGION + 1 for side in shape)
        self._regions: dict[int, list[int]] = {}
        """By id: the regions that a trigger touches, each as y * across + x."""
        self._by_region: dict[int, set[int]] = {}
        self._slots: dict[int, int] = {}
        self._free_slots: list[int] = []
        self._boxes, self._fields = np.zeros((0, 4)), np.zeros((6, 0), np.int64)
        self._spans = np.zeros((self._down * self._across, 2), np.int64)
        self._listed, self._listed_end = np.zeros(0, np.int64), 0
        self._stale: set[int] = set()
        """The regions whose spans are out of date."""
        self._areas: TriggerAreas | None = None

    @property
    def swept(self) -> int:
        """The number of triggers that fire as units move."""
        return len(self._slots)

    def add(self, id: int, box: Box, fields: Sequence[int] | None) -> None:
        """Add a trigger. One that is not swept has no `fields`.

        They are its moment, team and floor, whether it teleports and whether it is scripted.
        """
        self._regions[id] = regions = self._regions_under(box)
        for region in regions:
            self._by_region.setdefault(region, set()).add(id)
        if fields is None:
            return
        self._slots[id] = slot = self._free_slots.pop() if self._free_slots else len(self._slots)
        if slot == len(self._boxes):
            self._boxes = np.pad(self._boxes, ((0, slot + 1), (0, 0)))
            self._fields = np.pad(self._fields, ((0, 0), (0, slot + 1)))
        self._boxes[slot], self._fields[:, slot] = box, (id, *fields)
        self._stale.update(regions)
        self._areas = None

    def discard(self, id: int) -> None:
        """Remove the trigger with this id, if there is one."""
        regions = self._regions.pop(id, [])
        for region in regions:
            self._by_region[region].remove(id)
            if not self._by_region[region]:
                del self._by_region[region]
        if id in self._slots:
            self._free_slots.append(self._slots.pop(id))
            self._stale.update(regions)
            self._areas = None

    def near_box(self, box: Box) -> list[int]:
        """Return the ids, in order, of the triggers in the regions that a box touches."""
        return self._ids_in(self._regions_under(box))

    def near_points(self, points: Positions) -> list[int]:
        """Return the ids, in order, of the triggers in the regions that hold (n, 2) points."""
        x, y = (np.maximum(points, 0) // REGION).astype(np.int64).T
        return self._ids_in(self._by_region.keys() & (y * self._across + x).tolist())

    def areas(self) -> TriggerAreas:
        """Return the arrays for `sweep`. They are valid until the next change."""
        if self._areas is None:
            self._list_stale_regions()
            spans = self._spans.reshape(self._down, self._across, 2)
            self._areas = TriggerAreas._make([self._boxes, *self._fields, spans, self._listed])
        return self._areas

    def _list_stale_regions(self) -> None:
        """Append the changed regions' lists of slots. If the array is full, rebuild all of it."""
        lists = {region: self._slots_in(region) for region in self._stale}
        if self._listed_end + sum(map(len, lists.values())) > len(self._listed):
            lists |= {region: self._slots_in(region) for region in self._by_region.keys() - lists}
            self._listed = np.zeros(2 * sum(map(len, lists.values())), np.int64)
            self._listed_end = 0
        counts = np.fromiter(map(len, lists.values()), np.int64)
        ends, slots = self._listed_end + np.cumsum(counts), list(chain(*lists.values()))
        self._spans[list(lists)] = np.stack([ends - counts, ends], axis=1)
        self._listed[self._listed_end : self._listed_end + len(slots)] = slots
        self._listed_end += len(slots)
        self._stale.clear()

    def _slots_in(self, region: int) -> list[int]:
        return [self._slots[id] for id in self._by_region.get(region, ()) if id in self._slots]

    def _ids_in(self, regions: Iterable[int]) -> list[int]:
        return sorted({id for region in regions for id in self._by_region.get(region, ())})

    def _regions_under(self, box: Box) -> list[int]:
        left, top, right, bottom = (max(int(side // REGION), 0) for side in box)
        return [
            y * self._across + x
            for y in range(top, min(bottom + 1, self._down))
            for x in range(left, min(right + 1, self._across))
        ]
