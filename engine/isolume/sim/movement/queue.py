"""The goals that units are to go to later: a linked list for each, all in one table."""

import numpy as np

from isolume.core.arrays import Array, distinct
from isolume.core.schema import NONE
from isolume.core.table import Table
from isolume.sim.entities.columns import PATROL, Spec

FEW_GROUPS = 4
"""Up to this many, a pass over the queue for each is quicker than one search for all."""


class StepColumns:
    """What is kept for each queued move."""

    _goal = Spec("2f8", 0, "Where it leads.", place=True)
    _floor = Spec("u1", 0, "The floor of its goal.", refers_to="floors")
    _group = Spec("i4", 0, "The number of the group that it is made with, or 0.")
    _facing = Spec("f4", np.nan, "The heading to end with, if it is given one.", nan=True)
    _next = Spec("i4", NONE, "The row of the same unit's next move.")


class Queue:
    """The queued moves of all units. A unit's `next_step` is the row of its first."""

    _STATE = ("steps",)

    def __init__(self, units: Table) -> None:
        self._units = units
        self.steps = Table("queued order", StepColumns)

    def append(self, rows: Array, goals: Array, groups: Array, facings: Array | float) -> None:
        """Add a move to (x, y, floor) to the end of each row's queue. No row may be given twice."""
        units, (goal, floor) = self._units, (goals[..., :2], goals[..., 2])
        added = self.steps.add(len(rows), goal=goal, floor=floor, group=groups, facing=facings)
        waiting = units["next_step"][rows] != NONE
        self.steps["next"][units["last_step"][rows[waiting]]] = added[waiting]
        units["next_step"][rows[~waiting]] = added[~waiting]
        units["last_step"][rows] = added

    def pop(self, rows: Array) -> tuple[Array, Array, Array]:
        """Take the next goal, group and facing of each row. On a patrol, they are queued again."""
        first = self._units["next_step"][rows]
        goals = np.column_stack([self.steps["goal"][first], self.steps["floor"][first]])
        groups, facings = self.steps["group"][first], self.steps["facing"][first]
        self._units["next_step"][rows] = self.steps["next"][first]
        self.steps.remove(first)
        again = self._units["task"][rows] == PATROL
        if again.any():
            self.append(rows[again], goals[again], groups[again], facings[again])
        return goals, groups, facings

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
