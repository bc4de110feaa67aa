"""The records of one table, which are a segment of the texture that holds them all."""

from collections.abc import Callable

import numpy as np

from isolume.core.arrays import Array
from isolume.core.kernels import WORTH_A_THREAD, parts_of
from isolume.core.table import Table
from isolume.core.threads import SharedWork
from isolume.render.frame import Frame
from isolume.render.gpu.records import RecordTexture
from isolume.render.passes import sprite_looks
from isolume.render.passes.sprite_crowds import Sift
from isolume.render.passes.sprite_layout import CullParams
from isolume.render.passes.sprite_looks import MAX_EFFECT, LookColumns
from isolume.render.passes.sprite_records import Slots, find_due
from isolume.sim.entities.columns import GEAR_SLOTS

NO_GEAR = np.zeros((0, GEAR_SLOTS), np.int32)
SCATTERED_COST = 8
"""How many times more a row costs when it is not next to the last, and so misses the cache."""
PARTS_IN_A_THREAD = 2
"""Hidden rows cost little and come in runs, so equal shares would leave a thread idle."""
MIN_CROWD = 1000
"""With fewer rows to update, a second kernel would not pay."""
Outcome = tuple[list[Array], int, bool]
"""Ascending lists of the rows whose records changed, and then as from `update_units`."""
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
            np.zeros(capacity, np.uint8),
            np.zeros(capacity, np.uint8),
            np.zeros(capacity, np.bool_),
        )
        self._rows = np.arange(capacity, dtype=np.uint32)
        self._changed, self._others = np.empty(capacity, np.int32), np.empty_like(self._rows)
        self._flags, self._due = np.zeros(capacity // 8 + 1, np.uint64), np.empty_like(self._rows)
        self.used = 0
        self.is_moving = False
        """Whether any record in view has a velocity, and so must be checked in each tick."""
        self.grouping = self.changes = 0
        """These rise when the `state` of any row changes, and when any record does."""
        self.key: object = None
        self.tick = 0
        """What its records were last made from, and when."""
        self._work: SharedWork[slice, Outcome] | None = None
        self._entries: dict[int, Array] = {}

    def start(
        self,
        used: int,
        update: Update,
        coasting: tuple[Array, int] | None = None,
        sift: Sift | None = None,
    ) -> None:
        """Run a kernel over the rows. Many rows are left to other threads, until `finish`.

        With `coasting`, which is the column `coast` and the ticks since the last update, it skips
        the units that have coasted all that time. In a crowd, `sift` first takes the rows that it
        can update more quickly.
        """
        rows, cost, self.used = self._rows[:used], 1, used
        if coasting:
            count = find_due(coasting[0], self.slots, coasting[1], self._flags, self._due)
            rows, cost = self._due[:count], SCATTERED_COST
        self.is_moving = len(rows) < used

        def run(part: slice) -> Outcome:
            own, changed, first, is_moving = rows[part], self._changed[part], 0, False
            if sift and len(own) >= MIN_CROWD:
                first, left, is_moving = sift(self.slots, own, changed, self._others[part])
                own = self._others[part][:left]
            count, states, moves = (
                update(self.slots, own, changed[first:]) if len(own) else (0, 0, False)
            )
            return [changed[:first], changed[first : first + count]], states, is_moving | moves

        if len(rows) * cost >= 2 * WORTH_A_THREAD:
            threads = len(parts_of(len(rows), each=cost))
            parts = parts_of(len(rows), PARTS_IN_A_THREAD * threads, each=cost)
            self._work = SharedWork(run, parts, helpers=threads - 1)
        elif len(rows):
            self._take([run(slice(None))])

    def finish(self) -> None:
        """Complete what `start` began."""
        if work := self._work:
            self._work = None
            self._take(work.finish())

    def _take(self, outcomes: list[Outcome]) -> None:
        """Upload the records that have changed, and note which rows are drawn in another way."""
        found, regrouped = list[Array](), 0
        for changed, states, is_moving in outcomes:
            found += filter(len, changed)
            regrouped |= states
            self.is_moving |= is_moving
        if found:
            self._texture.upload(found, self.base)
            self.changes += 1
        if regrouped:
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
