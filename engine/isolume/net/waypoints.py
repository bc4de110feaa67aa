"""The goals and rally points of a player's own units, which a client shows as waypoints."""

import numpy as np

from isolume.core import checks
from isolume.core.arrays import Array, Rows
from isolume.core.errors import Error
from isolume.core.schema import NONE
from isolume.core.table import ROW_MASK
from isolume.net.protocol import pack, unpack
from isolume.net.tables import padded
from isolume.sim.movement.queue import ATTACK, MOVE, Steps
from isolume.sim.world import World

MAX_WAYPOINTS = 35
"""Of one unit: its rally point, its goal, its target, and the moves that a client may queue."""
WAYPOINT = np.dtype([("unit", "<i8"), ("goal", "<f4", 3), ("foe", "<i8")])
"""A unit's id, and an (x, y, floor) or the id of a target. NaN says that its row has no goal."""


class WaypointReplicator:
    """Finds the units whose goals have changed. It does so once for all the players of a level."""

    def __init__(self, level: World) -> None:
        self._units, self._queue = level.units._table, level._movement.planner.queue
        self._records, self._rows = np.zeros(0, WAYPOINT), np.zeros(0, np.int64)
        self._counts, self._changed = np.zeros(0, np.int64), np.zeros(0, np.bool_)

    def refresh(self, owned: Rows) -> None:
        """Read the goals of the units in these ascending rows, and compare them with the last."""
        old, old_counts = self._records, padded(self._counts, self._units.used)
        rows, goals, foes = self._queue.goals(owned, MAX_WAYPOINTS)
        self._rows, self._records = rows, np.empty(len(rows), WAYPOINT)
        self._records["unit"], self._records["foe"] = self._units["id"][rows], foes
        self._records["goal"] = np.where(foes[:, None] == NONE, goals, 0)
        self._counts = np.bincount(rows, minlength=self._units.used)
        self._changed = self._counts != old_counts
        if len(kept := np.flatnonzero(~self._changed[rows])):
            shift = np.cumsum(old_counts - self._counts)[rows[kept]]
            self._changed[rows[kept[self._records[kept] != old[kept + shift]]]] = True

    def pack_for(self, mine: Rows, before: Rows) -> bytes:
        """Return the changes for a player who owns the rows `mine`, and last owned `before`."""
        changed = mine[self._changed[mine]]
        if not len(changed) and mine.tobytes() == before.tobytes():
            return b""
        new, lost = np.setdiff1d(mine, before), np.setdiff1d(before, mine)
        told = np.union1d(changed, new[self._counts[new] > 0])
        idle = np.concatenate([told[self._counts[told] == 0], lost])
        cleared = np.zeros(len(idle), WAYPOINT)
        cleared["unit"], cleared["goal"], cleared["foe"] = idle, np.nan, NONE
        return pack(np.concatenate([self._records[np.isin(self._rows, told)], cleared]))


def read_waypoints(world: World, data: bytes) -> None:
    """Validate packed waypoints, and queue them on a client, where no queued move is ever made."""
    table = world.units._table
    queue = world._movement.planner.queue
    records = unpack(data, WAYPOINT)
    rows: Array = records["unit"] & ROW_MASK
    records, rows = records[rows < table.used], rows[rows < table.used]
    queue.clear(rows)
    has_goal = ~np.isnan(records["goal"][:, 0]) & (table["id"][rows] == records["unit"])
    records, rows = records[has_goal], rows[has_goal]
    if (np.diff(rows) < 0).any():
        raise Error("waypoints are out of order")
    goals, foes, bounds = records["goal"].astype(np.float64), records["foe"], world.map._bounds
    goals[:, :2] = bounds.places("a waypoint", goals[:, :2])
    checks.within("a waypoint's floor", goals[:, 2], 0, len(world.map._floors) - 1)
    turns = np.arange(len(rows)) - rows.searchsorted(rows)
    checks.within("a unit has too many waypoints", turns, 0, MAX_WAYPOINTS - 1)
    for turn in range(turns.max(initial=-1) + 1):
        now = turns == turn
        actions = np.where(foes[now] == NONE, MOVE, ATTACK)
        queue.append(rows[now], Steps(goals[now], actions=actions, foes=foes[now]))
