"""The records of one table, which are a segment of the texture that holds them all."""

from collections.abc import Callable
from functools import reduce
from operator import or_

import numpy as np

from isolume.core.arrays import Array
from isolume.core.kernels import WORTH_A_THREAD, in_threads, parts_of
from isolume.core.table import Table
from isolume.render.frame import Frame
from isolume.render.gpu.records import RecordTexture
from isolume.render.passes import sprite_looks
from isolume.render.passes.sprite_layout import CullParams
from isolume.render.passes.sprite_looks import MAX_EFFECT, LookColumns
from isolume.render.passes.sprite_records import Slots, find_due
from isolume.sim.entities.columns import GEAR_SLOTS

NO_GEAR = np.zeros((0, GEAR_SLOTS), np.int32)
SCATTERED_COST = 8
"""How many times more a row costs when it is not next to the last, and so misses the cache."""
PARTS_IN_A_THREAD = 2
Update = Callable[[Slots, Array, Array], tuple[int, int, bool]]


class Segment:
    """The records of one table, which start at index `base`, and their looks."""

    def __init__(self, texture: RecordTexture, base: int, capacity: int, to_looks: int) -> None:
        """A look is `to_looks` after its record in the texture. With 0 there are no looks."""
        self._texture, self.base, self.capacity = texture, base, capacity
        self._first_look = base + to_looks
        self.looks = texture.records[self._first_look :][: capacity * bool(to_looks)]
        self.looks_key: object = None
        self.look_changes = 0
        self.slots = Slots(
            texture.records[base : base + capacity],
            np.zeros(capacity, np.uint8),
            np.full(capacity, -1, np.int32),
            np.zeros(capacity, np.uint8),
        )
        self._rows = np.arange(capacity, dtype=np.uint32)
        self._changed = np.empty(capacity, np.int32)
        self._flags, self._due = np.zeros(capacity // 8 + 1, np.uint64), np.empty_like(self._rows)
        self.used = 0
        self.is_moving = False
        """Whether any record in view has a velocity, and so must be checked in each tick."""
        self.grouping = self.changes = 0
        """These rise when the `state` of any row changes, and when any record does."""
        self.key: object = None
        self._entries: dict[int, Array] = {}

    def update(self, used: int, update: Update, coasting: tuple[Array, int] | None = None) -> None:
        """Run a kernel over the rows, in threads, and upload the records that it changes.

        With `coasting`, which is the column `coast` and the tick, it skips the units that coast.
        """
        slots, changed, rows, self.used = self.slots, self._changed, self._rows[:used], used
        if coasting:
            coast, tick = coasting
            rows = self._due[: find_due(coast, slots, tick, self._flags, self._due)]
        parts = parts_of(len(rows), each=SCATTERED_COST if coasting else 1)
        if len(parts) == 1:
            results = [update(slots, rows, changed)]
        else:
            # Rows that are out of view cost little, and come in runs. So each thread has several.
            threads, parts = (
                len(parts),
                parts_of(len(rows), PARTS_IN_A_THREAD * len(parts), WORTH_A_THREAD),
            )
            dealt = [part for first in range(threads) for part in parts[first::threads]]
            done = in_threads(lambda part: update(slots, rows[part], changed[part]), dealt)
            results = [done[dealt.index(part)] for part in parts]
        counts, states, moving = zip(*results, strict=True)
        self.is_moving = any(moving) or len(rows) < used
        if any(counts):
            found = [changed[part][:count] for part, count in zip(parts, counts, strict=True)]
            self._texture.upload(found, self.base)
            self.changes += 1
        if regrouped := reduce(or_, states):
            self.grouping += 1
            self._entries = {k: v for k, v in self._entries.items() if not regrouped >> k & 1}

    def update_looks(
        self, table: Table, effects: list[str], worn: Array, params: CullParams, frame: Frame
    ) -> None:
        """Pack a table's looks, with its columns `effects`, and upload those that have changed."""
        changed, values = self._changed[: table.used], np.array([table[x] for x in effects], "f8")
        count = sprite_looks.pack_looks(
            table.view(LookColumns),
            np.nan_to_num(values.reshape(-1, table.used), copy=False).clip(-MAX_EFFECT, MAX_EFFECT),
            table["gear"] if table.uses("gear") else NO_GEAR,
            worn[self.base :],
            self.slots.records,
            params._replace(looks=self.looks),
            frame.stale,
            changed,
        )
        if count:
            self._texture.upload([changed[:count]], self._first_look)
            self.look_changes += 1

    def entries(self, state: int) -> Array:
        """Return the indices of the records that are drawn in one way."""
        if state not in self._entries:
            rows = np.flatnonzero(self.slots.state[: self.used] == state)
            self._entries[state] = rows.astype(np.int32) + self.base
        return self._entries[state]
