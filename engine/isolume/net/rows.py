"""Tables over the wire: only the listed columns, and only the rows that are shown and changed."""

from typing import Any

import numpy as np

from isolume import checks
from isolume.errors import Error
from isolume.jit import Array
from isolume.maps.feature import TEAMS
from isolume.maps.scenery import UNBOUNDED
from isolume.maps.table import OWN, ROW_MASK, Table
from isolume.net.protocol import Rows, as_matrix, pack, unpack
from isolume.sim.units.columns import NONE, RESTING, STEERED
from isolume.sim.units.kind import FASTEST, FURTHEST_SIGHT, MOST_HEALTH, WIDEST
from isolume.sim.world import World

OWNER = "player"
"""A column of units: the number of the player who gives it orders, or 0."""
MOST_ROWS = 1 << 21
FINE = 1024
"""Steps of position in a tile."""
JUMP = 1.5
"""Tiles that something may stray from its motion between updates, and still be seen to slide."""
HUGE = 1e15

ROW = np.dtype("<u4")
POSE = np.dtype(
    [("row", ROW), ("position", "<u4", 2), ("lift", "<f2"), ("heading", "u1"), ("jumped", "u1")]
)
_SPRITE = "team", "clip", "clip_start"
LOOKS = {
    "unit": (
        *(*_SPRITE, "idle_clip", "walk_clip", "kind", "health", "max_health", "lamp", "effect"),
        *("sight", "radius", "footprint", "speed", "source", OWN + OWNER),
    ),
    "projectile": _SPRITE,
    "body": (*_SPRITE, "position", "heading"),
    "burst": ("position", "effect", "clip_start"),
    "scenery": ("position", "z", "turns", "clip", "footprint", "height", "deck", "occludes"),
}
"""By the table's noun. Those with no position here move, and have poses."""
RANGES = {
    "team": (0, TEAMS - 1),
    "health": (0, MOST_HEALTH),
    "max_health": (0.0009, MOST_HEALTH),
    "sight": (0, FURTHEST_SIGHT),
    "radius": (0, WIDEST),
    "speed": (0, FASTEST),
    "heading": (-1e7, 1e7),
    "turns": (0, 3),
    "footprint": (0, 250),
    "height": (0, UNBOUNDED),
    "z": (-250, 250),
}


def seen_tables(world: World) -> list[Table]:
    """Those whose rows a player gets only while they are in sight."""
    return [world.units.table, world.projectiles.table, world.remains.bodies, world.remains.bursts]


def _record(table: Table) -> np.dtype[Any]:
    columns = {name: table[name] for name in ("id", *LOOKS[table.noun])}
    return np.dtype(
        [
            (name, "u1" if each.dtype == bool else each.dtype.newbyteorder("<"), each.shape[1:])
            for name, each in columns.items()
        ]
    )


def padded(array: Array, length: int) -> Array:
    if len(array) == length:
        return array
    return np.concatenate([array, np.zeros((length - len(array), *array.shape[1:]), array.dtype)])


class Sheet:
    """A table as it is sent. It is packed once an update, for all players."""

    def __init__(self, table: Table) -> None:
        self.table, self._moves = table, "position" not in LOOKS[table.noun]
        self._looks, self._poses = np.zeros(0, _record(table)), np.zeros(0, POSE)
        self._restyled = self._moved = self.replaced = np.zeros(0, np.bool_)

    def refresh(self, ticks: int = 0, **instead: Array) -> None:
        """After `ticks` of play. Columns that are named are sent `instead` of the table's."""
        table = self.table
        if table.used > MOST_ROWS:
            raise Error(f"a server holds at most {MOST_ROWS} of {table.noun}")
        before, self._looks = padded(self._looks, table.used), np.empty(table.used, _record(table))
        for name in ("id", *LOOKS[table.noun]):
            self._looks[name] = instead.get(name, table[name])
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


def _check_places(world: World, points: Array) -> Array:
    """Give or take rounding."""
    inside: Array = np.clip(points, 0, world.map.size)
    checks.within("a position is on the map", points - inside, -0.01, 0.01)
    return inside


def _check_rows(table: Table, rows: Array) -> Array:
    checks.within(f"there is no such {table.noun}", rows, 0, table.used - 1)
    checks.within(f"there is no such {table.noun}", table["id"][rows], 0, np.inf)
    return rows.astype(np.int64)


def read_rows(
    world: World, table: Table, rows: Rows, clips: Array, choices: dict[str, Any]
) -> tuple[Array, dict[str, Array]]:
    """The rows that are gone, and the new looks by column, all checked.

    `clips` has this world's number for each of the server's. `choices` has, for the columns that
    point into lists, the values that they may take.
    """
    gone = _check_rows(table, np.unique(unpack(rows.gone, ROW)))
    if not rows.looks:
        return gone, {}
    records = unpack(rows.looks, _record(table))
    looks = {name: records[name].copy() for name in ("id", *LOOKS[table.noun])}
    checks.within("an id is not negative", looks["id"], 0, np.inf)
    places = looks["id"] & ROW_MASK
    checks.within(f"there are at most {MOST_ROWS} of {table.noun}", places, 0, MOST_ROWS - 1)
    if (np.diff(places) <= 0).any():
        raise Error("rows are out of order")
    for name in LOOKS[table.noun]:
        values, rule = looks[name], f"{table.noun} {name} is out of range"
        if name == "position":
            looks[name] = _check_places(world, values)
        elif name.endswith("clip"):
            automatic = (table.noun, name) == ("unit", "clip")
            checks.within(rule, values, NONE if automatic else 0, len(clips) - 1)
            looks[name] = np.append(clips, NONE)[values]
        elif name in choices:
            if not set(values.tolist()).issubset(choices[name]):
                raise Error(rule)
        else:
            given = values[~np.isnan(values)] if name == "z" else values
            checks.within(rule, given, *RANGES.get(name, (-HUGE, HUGE)))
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


class Glide:
    """Moves a client's rows toward their latest poses."""

    def __init__(self, world: World, table: Table) -> None:
        self._world, self._table = world, table
        self._goals = np.zeros((0, 3))
        """[row]: x, y and lift."""

    def aim(self, data: bytes, new: Array) -> None:
        table, poses = self._table, unpack(data, POSE)
        rows = _check_rows(table, poses["row"])
        places = _check_places(self._world, poses["position"] / FINE)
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
