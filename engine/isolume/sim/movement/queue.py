"""The goals that units are to go to later: a linked list for each, all in one table."""

from typing import Any, NamedTuple

import numpy as np

from isolume.core.arrays import Array, distinct
from isolume.core.schema import NONE
from isolume.core.table import Table
from isolume.sim.entities.columns import PATROL, WAITING, Spec

FEW_GROUPS = 4
"""Up to this many, a pass over the queue for each is quicker than one search for all."""
MOVE, ATTACK_MOVE, ATTACK, HOLD, START_PATROL = range(5)
"""What a queued step does."""


class Steps(NamedTuple):
    """One step for each of some units. Any field may have one value for all."""

    goals: Array
    """(x, y, floor)."""
    groups: Any = 0
    facings: Any = np.nan
    actions: Any = MOVE
    foes: Any = NONE


class StepColumns:
    """What is kept for each queued move."""

    _goal = Spec("2f8", 0, "Where it leads.", place=True)
    _floor = Spec("u1", 0, "The floor of its goal.", refers_to="floors")
    _group = Spec("i4", 0, "The number of the group that it is made with, or 0.")
    _facing = Spec("f4", np.nan, "The heading to end with, if it is given one.", nan=True)
    _next = Spec("i4", NONE, "The row of the same unit's next move.")
    _action = Spec("u1", MOVE, "What it does.", range=(0, START_PATROL), lazy=True)
    _foe = Spec("i8", NONE, "The id of the unit to attack.", lazy=True)


class Queue:
    """The queued moves of all units. A unit's `next_step` is the row of its first."""

    _STATE = ("steps",)

    def __init__(self, units: Table) -> None:
        self._units = units
        self.steps = Table("queued order", StepColumns)

    def _add(self, count: int, steps: Steps) -> Array:
        goals, groups, facings, actions, foes = steps
        return self.steps.add(
            count,
            goal=goals[..., :2],
            floor=goals[..., 2],
            group=groups,
            facing=facings,
            action=actions,
            foe=foes,
        )

    def _read(self, rows: Array) -> Steps:
        steps = self.steps
        goals = np.column_stack([steps["goal"][rows], steps["floor"][rows]])
        return Steps(goals, *(steps[name][rows] for name in ("group", "facing", "action", "foe")))

    def prepend(self, rows: Array, steps: Steps) -> None:
        """Add a step to the start of each row's queue. No row may be given twice."""
        units, added = self._units, self._add(len(rows), steps)
        self.steps["next"][added] = following = units["next_step"][rows]
        units["last_step"][rows[following == NONE]] = added[following == NONE]
        units["next_step"][rows] = added

    def append(self, rows: Array, steps: Steps) -> None:
        """Add a step to the end of each row's queue. No row may be given twice."""
        units, added = self._units, self._add(len(rows), steps)
        waiting = units["next_step"][rows] != NONE
        self.steps["next"][units["last_step"][rows[waiting]]] = added[waiting]
        units["next_step"][rows[~waiting]] = added[~waiting]
        units["last_step"][rows] = added

    def peek(self, rows: Array) -> Steps:
        """Return the next step of each row."""
        return self._read(self._units["next_step"][rows])

    def pop(self, rows: Array) -> Steps:
        """Take the next step of each row. The moves of a patrol are queued again."""
        units, first = self._units, self._units["next_step"][rows]
        steps, units["next_step"][rows] = self._read(first), self.steps["next"][first]
        self.steps.remove(first)
        units["task"][rows[steps.actions == START_PATROL]] = PATROL
        again = (units["task"][rows] == PATROL) & (
            (steps.actions == MOVE) | (steps.actions == START_PATROL)
        )
        if again.any():
            self.append(rows[again], Steps._make(each[again] for each in steps))
        return steps

    def goals(self, rows: Array, most: float = np.inf) -> tuple[Array, Array, Array]:
        """Return the first `most` goals of each unit: its rally point, its move, and its queue.

        The result is sorted by row. It has each goal's row, its (x, y, floor), and the id of the
        unit to attack there or `NONE`. The place of an attack means nothing.
        """
        units, steps = self._units, self.steps
        rallied = rows[~np.isnan(units["rally"][rows, 0])]
        sent = rows[(units["order"][rows] >= WAITING) & (units["task"][rows] <= PATROL)]
        sent = sent[~np.isnan(units["destination"][sent, 0])]
        fighting = rows[units["foe_is_ordered"][rows] & (units["foe"][rows] != NONE)]
        parts = [
            (
                which,
                np.c_[units[name][which], units[f"{name}_floor"][which]],
                np.full(len(which), NONE),
            )
            for which, name in ((rallied, "rally"), (sent, "destination"))
        ]
        parts.append((fighting, np.zeros((len(fighting), 3)), units["foe"][fighting]))
        following = units["next_step"][rows]
        while len(parts) < most and (queued := following != NONE).any():
            rows, found = rows[queued], self._read(following[queued])
            goes = found.actions != HOLD
            parts.append((rows[goes], found.goals[goes], found.foes[goes]))
            following = steps["next"][following[queued]]
        rows, goals, foes = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(rows, kind="stable")
        return rows[order], goals[order], foes[order]

    def clear(self, rows: Array) -> None:
        """Drop all the queued moves of some rows."""
        if not len(self.steps):
            return
        steps = distinct(self._units["next_step"][rows])
        self._units["next_step"][rows] = NONE
        while len(steps := steps[steps != NONE]):
            self.steps.remove(steps)
            steps = self.steps["next"][steps]

    def unused(self, groups: list[int]) -> list[int]:
        """Return those of the groups that no queued order names."""
        named, queued = self.steps["group"], self.steps["id"] >= 0
        if len(groups) <= FEW_GROUPS:
            return [group for group in groups if not ((named == group) & queued).any()]
        unused: list[int] = np.compress(~np.isin(groups, named[queued]), groups).tolist()
        return unused
