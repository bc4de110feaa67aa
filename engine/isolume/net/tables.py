"""Tables over the wire: only `replicated` columns, and only rows that are shown and changed."""

from typing import Any

import numpy as np

from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.bounds import Bounds
from isolume.core.errors import Error
from isolume.core.schema import NONE, check_places
from isolume.core.table import ROW_MASK, Table
from isolume.net.protocol import Rows, as_matrix, pack, unpack
from isolume.sim.entities.columns import RESTING, STEERED
from isolume.sim.world import World

OWNER = "player"
"""A column of units: the number of the player who gives it orders, or 0."""
MOST_ROWS = 1 << 21
FINE = 1024
"""Steps of position in a tile."""
JUMP = 1.5
"""Tiles that something may stray from its motion between updates, and still be seen to slide."""

ROW = np.dtype("<u4")
POSE = np.dtype(
    [("row", ROW), ("position", "<u4", 2), ("lift", "<f2"), ("heading", "u1"), ("jumped", "u1")]
)
POSED = "position", "lift", "heading"
"""The columns that a table of moving things sends as poses. All others are its looks."""
MOVING = "unit", "projectile"


def seen_tables(world: World) -> list[Table]:
    """Those whose rows a player gets only while they are in sight."""
    return [
        world.units._table,
        world.projectiles._table,
        world._remains.bodies,
        world._remains.bursts,
    ]


def looks_record(table: Table) -> np.dtype[Any]:
    """Return the type in which a row's id and its replicated columns are sent, but for its pose."""
    posed = POSED if table.noun in MOVING else ()
    fields: list[Any] = [("id", "<i8")]
    for spec in table.specs.values():
        if spec.replicated and spec.name not in posed:
            dtype = "u1" if spec.dtype == bool else spec.dtype.newbyteorder("<")
            fields.append((spec.name, dtype, spec.shape))
    return np.dtype(fields)


def padded(array: Array, length: int) -> Array:
    if len(array) == length:
        return array
    return np.concatenate([array, np.zeros((length - len(array), *array.shape[1:]), array.dtype)])


class TableReplicator:
    """A table as it is sent. It is packed once an update, for all players."""

    def __init__(self, table: Table) -> None:
        self.table, self._moves = table, table.noun in MOVING
        self._looks, self._poses = np.zeros(0, looks_record(table)), np.zeros(0, POSE)
        self._restyled = self._moved = self.replaced = np.zeros(0, np.bool_)

    def refresh(self, ticks: int = 0, **instead: Array) -> None:
        """After `ticks` of play. Columns that are named are sent `instead` of the table's."""
        table = self.table
        if table.used > MOST_ROWS:
            raise Error(f"a server holds at most {MOST_ROWS} of {table.noun}")
        before, self._looks = (
            padded(self._looks, table.used),
            np.empty(table.used, self._looks.dtype),
        )
        looks: Array = self._looks
        for name in looks.dtype.names or ():
            looks[name] = instead.get(name, table[name])
        self._restyled, self.replaced = _differ(before, self._looks), before["id"] != table["id"]
        if self._moves:
            self._pose(ticks)
            self._moved |= self.replaced

    def _pose(self, ticks: int) -> None:
        table = self.table
        before, self._poses = padded(self._poses, table.used), np.empty(table.used, POSE)
        poses, places = self._poses, np.maximum(table["position"], 0) * FINE
        poses["row"], poses["position"] = np.arange(table.used), places
        poses["lift"] = table["lift"][:, 0]
        poses["heading"] = np.rint(table["heading"] * (128 / np.pi)).astype(np.int64) & 255
        far = abs(places - before["position"]) > (JUMP + abs(table["motion"]) * 2 * ticks) * FINE
        poses["jumped"] = far[:, 0] | far[:, 1] | (table["footprint"][:, 0] > 0)
        self._moved = _differ(before, poses)

    def rows(self, shown: Array, known: Array, gone: Array) -> Rows:
        """The `shown` rows, for someone who has the `known` ones as of the refresh before."""
        new = shown & ~known
        return Rows(
            pack(as_matrix(np.flatnonzero(gone).astype(ROW))),
            pack(as_matrix(self._looks).compress(new | shown & self._restyled, 0)),
            pack(as_matrix(self._poses).compress(new | shown & self._moved, 0))
            if self._moves
            else b"",
        )


def _differ(before: Array, after: Array) -> Array:
    whole = f"V{after.itemsize}"
    differ: Array = before.view(whole) != after.view(whole)
    return differ


def _onto_map(bounds: Bounds, points: Array) -> Array:
    check_places("a position", points, bounds)
    inside: Array = np.clip(points, 0, bounds.size)
    return inside


def _check_rows(table: Table, rows: Array) -> Array:
    checks.within(f"there is no such {table.noun}", rows, 0, table.used - 1)
    checks.within(f"there is no such {table.noun}", table["id"][rows], 0, np.inf)
    return rows.astype(np.int64)


def read_rows(
    table: Table, record: np.dtype[Any], rows: Rows, bounds: Bounds, clips: Array
) -> tuple[Array, dict[str, Array]]:
    """Return the rows that are gone, and the new looks by column, all checked.

    `bounds` has the lengths of the server's lists, and `clips` this world's number for each clip.
    """
    gone = _check_rows(table, np.unique(unpack(rows.gone, ROW)))
    if not rows.looks:
        return gone, {}
    records = unpack(rows.looks, record)
    looks = {name: records[name].copy() for name in record.names or ()}
    checks.within("an id is not negative", looks["id"], 0, np.inf)
    places = looks["id"] & ROW_MASK
    checks.within(f"there are at most {MOST_ROWS} of {table.noun}", places, 0, MOST_ROWS - 1)
    if (np.diff(places) <= 0).any():
        raise Error("rows are out of order")
    for spec in (table.specs[name] for name in looks if name != "id"):
        spec.check(values := looks[spec.name], bounds, stored=True)
        if spec.place:
            looks[spec.name] = _onto_map(bounds, values)
        elif spec.refers_to == "clips":
            looks[spec.name] = np.append(clips, NONE)[values]
    return gone, looks


def write_looks(table: Table, looks: dict[str, Array]) -> Array:
    """Returns the rows of those that are new."""
    ids = looks.get("id", np.zeros(0, np.int64))
    if len(new := ids[table.lookup(ids) < 0]):
        table.place(new)
    for name, values in looks.items():
        table[name][ids & ROW_MASK] = values
    table.version += 1
    rows: Array = new & ROW_MASK
    return rows


class Interpolator:
    """Moves a client's rows toward their latest poses."""

    def __init__(self, bounds: Bounds, table: Table) -> None:
        self._bounds, self._table = bounds, table
        self._goals = np.zeros((0, 3))
        """[row]: x, y and lift."""

    def aim(self, data: bytes, new: Array) -> None:
        table, poses = self._table, unpack(data, POSE)
        rows = _check_rows(table, poses["row"])
        places = _onto_map(self._bounds, poses["position"] / FINE)
        checks.within("lift is out of range", poses["lift"], -1000, 1000)
        self._goals = padded(self._goals, table.used)
        self._goals[rows] = np.column_stack([places, poses["lift"]])
        table["heading"][rows] = poses["heading"].astype(np.int8) * (np.pi / 128)
        jumped = np.concatenate([new, rows[poses["jumped"] > 0]])
        table["position"][jumped] = self._goals[jumped, :2]
        table["lift"][jumped, 0] = self._goals[jumped, 2]
        table["motion"][jumped] = table["lift"][jumped, 1] = 0

    def rest(self) -> None:
        """At the start of a tick."""
        table = self._table
        table["motion"][:], table["lift"][:, 1], table["order"][:] = 0, 0, RESTING
        table.version += 1

    def move(self, share: float) -> None:
        """Go this share of the way that is left."""
        table, rows = self._table, self._table.living_rows()
        goals, lift = self._goals[rows], table["lift"][rows, 0]
        before = table["position"][rows]
        after = goals[:, :2] + (before - goals[:, :2]) * (1 - share)
        table["position"][rows] = after
        table["motion"][rows] += after - before
        table["lift"][rows] += ((goals[:, 2] - lift) * share)[:, None]
        table["order"][rows[(after != before).any(axis=1)]] = STEERED
