"""Tables over the wire: only `replicated` columns, and only rows that are shown and changed."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from isolume.core import checks
from isolume.core.arrays import Array, Mask, Positions, Rows
from isolume.core.bounds import Bounds
from isolume.core.errors import Error
from isolume.core.schema import NONE, check_places
from isolume.core.table import ROW_MASK, ColumnSpec, Table
from isolume.maps.surface import Surface
from isolume.net.protocol import TableDelta, pack, unpack
from isolume.sim.entities.columns import RESTING, STEERED
from isolume.sim.visibility.memory.map_copy import Renumber, same_numbers
from isolume.sim.visibility.memory.tiles import differing
from isolume.sim.world import World

OWNER = "player"
"""A column of units: the number of the player who gives it orders, or 0."""
MAX_ROWS = 1 << 21
POSITION_SCALE = 1024
"""The fixed-point steps in one tile, for positions on the wire."""
JUMP = 1.5
"""The tiles that a row may stray from its motion between updates and still be interpolated."""

ROW = np.dtype("<u4")
POSE = np.dtype(
    [
        ("row", ROW),
        ("position", "<u4", 2),
        ("altitude", "<f2"),
        ("floor", "u1"),
        ("heading", "u1"),
        ("jumped", "u1"),
    ]
)
POSE_COLUMNS = "position", "altitude", "floor", "heading"
"""The columns that a table of moving things sends as poses. All others are its attributes."""
MOVING = "unit", "projectile"


def seen_tables(world: World) -> list[Table]:
    """Return the tables whose rows a player gets only while they are in sight."""
    return [
        world.units._table,
        world.projectiles._table,
        world._remains.bodies,
        world._remains.bursts,
        world._remains.beams,
    ]


def attribute_dtype(table: Table) -> np.dtype[Any]:
    """Return the wire type of a row's id and columns, apart from its pose and lazy columns."""
    posed = POSE_COLUMNS if table.noun in MOVING else ()
    fields: list[Any] = [("id", "<i8")]
    for spec in table.specs.values():
        if spec.replicated and not spec.lazy and spec.name not in posed:
            fields.append(_field(spec))
    return np.dtype(fields)


def _field(spec: ColumnSpec[Any]) -> tuple[Any, ...]:
    return spec.name, "u1" if spec.dtype == bool else spec.dtype.newbyteorder("<"), spec.shape


def _with_lazy(record: np.dtype[Any], table: Table, names: list[str]) -> np.dtype[Any]:
    """Return a wire type with some of a table's lazy columns after its fields."""
    if not names:
        return record
    lazy = {name: spec for name, spec in table.specs.items() if spec.lazy and spec.replicated}
    more = [_field(checks.choice("column", name, lazy)) for name in dict.fromkeys(names)]
    return np.dtype(record.descr + more)


def padded(array: Array, length: int) -> Array:
    """Return an array extended with zeros to `length` rows.

    It is not copied if it has that many.
    """
    if len(array) == length:
        return array
    return np.concatenate([array, np.zeros((length - len(array), *array.shape[1:]), array.dtype)])


class Selection(NamedTuple):
    """The records of some rows that are to be sent."""

    attributes: Array
    poses: Array


class TableReplicator:
    """Delta-encodes a table. It is packed once for each update, and shared by all players."""

    def __init__(self, table: Table) -> None:
        self.table, self._moves = table, table.noun in MOVING
        self._plain = attribute_dtype(table)
        self._attributes, self._poses = np.zeros(0, self._plain), np.zeros(0, POSE)
        self._lazy: list[str] = []
        """The lazy columns that have come into use, and so are sent too."""
        self._changed = self._moved = np.zeros(0, np.bool_)

    def refresh(self, ticks: int = 0, **instead: Array) -> None:
        """Pack the table after `ticks` of play, and find the rows that changed.

        An array in `instead` is sent in place of the column of that name.
        """
        table = self.table
        if table.used > MAX_ROWS:
            raise Error(f"a server holds at most {MAX_ROWS} of {table.noun}")
        self._take_in_lazy_columns()
        before = padded(self._attributes, table.used)
        self._attributes = np.empty(table.used, self._attributes.dtype)
        attributes: Array = self._attributes
        for name in attributes.dtype.names or ():
            attributes[name] = instead.get(name, table[name])
        self._changed = _differ(before, attributes)
        if self._moves:
            self._pose(ticks)
            self._moved |= before["id"] != attributes["id"]

    def _take_in_lazy_columns(self) -> None:
        table, old = self.table, self._attributes
        in_use = table.names(lambda spec: spec.lazy and spec.replicated and table.uses(spec.name))
        if new := [name for name in in_use if name not in self._lazy]:
            self._lazy = self._lazy + new
            self._attributes = _as_type(old, _with_lazy(old.dtype, table, new), table)

    def _pose(self, ticks: int) -> None:
        table = self.table
        before, self._poses = padded(self._poses, table.used), np.empty(table.used, POSE)
        poses, places = self._poses, np.maximum(table["position"], 0) * POSITION_SCALE
        ids = self._attributes["id"]
        poses["row"], poses["position"] = np.maximum(ids, ~ids) & ROW_MASK, places
        poses["altitude"], poses["floor"] = table["altitude"][:, 0], table["floor"]
        poses["heading"] = np.rint(table["heading"] * (128 / np.pi)).astype(np.int64) & 255
        allowed = (JUMP + abs(table["motion"]) * 2 * ticks) * POSITION_SCALE
        far = abs(places - before["position"]) > allowed
        poses["jumped"] = far[:, 0] | far[:, 1] | (table["footprint"][:, 0] > 0)
        # Its altitude is now over another floor, as at the top of a ladder.
        poses["jumped"] |= (poses["floor"] != before["floor"]) & (
            abs(poses["altitude"] - before["altitude"]) > 0.5
        )
        self._moved = _differ(before, poses)

    def select(self, shown: Rows, known: Mask) -> Selection:
        """Return the `shown` rows that are new or changed, for a client that had the `known`."""
        is_new = ~known[shown]
        attributes = self._attributes.take(shown[is_new | self._changed[shown]])
        if not self._moves:
            return Selection(attributes, self._poses)
        poses = self._poses.take(shown[is_sent := is_new | self._moved[shown]])
        if len(attributes):  # whether a new row jumped would tell where it had been
            poses["jumped"] |= is_new[is_sent]
        return Selection(attributes, poses)

    def select_rows(self, rows: Rows) -> Selection:
        """Return some rows of a table of still things as they are now, with no `refresh`."""
        table = self.table
        lazy = table.names(lambda spec: spec.lazy and spec.replicated and table.uses(spec.name))
        records = np.empty(len(rows), _with_lazy(self._plain, table, lazy))
        for name in records.dtype.names or ():
            records[name] = table[name][rows]
        return Selection(records, self._poses)

    def delta(self, gone: Rows, renumber: Renumber, *parts: Selection) -> TableDelta | None:
        """Return the delta for the rows that are gone and some selections, unless it is empty.

        It has a lazy column only if one of these rows needs it.
        """
        table, rows = self.table, gone.astype(ROW)
        poses = parts[0].poses if len(parts) == 1 else np.concatenate([x.poses for x in parts])
        delta = TableDelta(pack(rows), b"", pack(poses))
        if found := [each.attributes for each in parts if len(each.attributes)]:
            needed = {name for each in found for name in _lazy_in_use(each, table)}
            delta.lazy = table.names(lambda spec: spec.name in needed) if needed else []
            record = _with_lazy(self._plain, table, delta.lazy)
            records, *more = (_as_type(each, record, table) for each in found)
            if more or len(parts) > 1:
                records = np.concatenate([records, *more])
                records = records[np.argsort(records["id"] & ROW_MASK)]
            for name in (record.names or ())[1:] if renumber is not same_numbers else ():
                if (spec := table.specs[name]).refers_to or name == "source":
                    records[name] = renumber(spec, records[name])
            delta.attributes = pack(records)
        return delta if delta.gone or delta.attributes or delta.poses else None


def _lazy_in_use(records: Array, table: Table) -> Iterator[str]:
    for spec in (table.specs[name] for name in (records.dtype.names or ())[1:]):
        if spec.lazy and table._is_needed(spec.name, records[spec.name]):
            yield spec.name


def _as_type(records: Array, record: np.dtype[Any], table: Table) -> Array:
    """Return records with other fields. Those that they lack take their defaults."""
    if records.dtype == record:
        return records
    result, has = np.empty(len(records), record), records.dtype.names or ()
    for name in record.names or ():
        result[name] = records[name] if name in has else table.specs[name].default
    return result


def _differ(before: Array, after: Array) -> Mask:
    """Compare records as bytes, which is thrice as fast as numpy's way."""
    return differing(*(x.view(np.uint8).reshape(len(x), x.itemsize) for x in (before, after)))


def _onto_map(bounds: Bounds, points: Positions) -> Positions:
    check_places("a position", points, bounds)
    inside: Positions = np.clip(points, 0, bounds.size)
    return inside


def _check_rows(table: Table, rows: Array) -> Rows:
    checks.within(f"there is no such {table.noun}", rows, 0, table.used - 1)
    checks.within(f"there is no such {table.noun}", table["id"][rows], 0, np.inf)
    return rows.astype(np.int64)


def read_rows(
    table: Table, record: np.dtype[Any], rows: TableDelta, bounds: Bounds, clips: Array
) -> tuple[Rows, dict[str, Array]]:
    """Return the rows that are gone, and the new attributes by column, all validated.

    `bounds` has the lengths of the server's lists, and `clips` this world's number for each clip.
    """
    gone = _check_rows(table, np.unique(unpack(rows.gone, ROW)))
    if not rows.attributes:
        return gone, {}
    records = unpack(rows.attributes, record := _with_lazy(record, table, rows.lazy))
    attributes = {name: records[name].copy() for name in record.names or ()}
    checks.within("an id is not negative", attributes["id"], 0, np.inf)
    places = attributes["id"] & ROW_MASK
    checks.within(f"there are at most {MAX_ROWS} of {table.noun}", places, 0, MAX_ROWS - 1)
    if (np.diff(places) <= 0).any():
        raise Error("rows are out of order")
    for spec in (table.specs[name] for name in attributes if name != "id"):
        spec.check(values := attributes[spec.name], bounds, stored=True)
        if spec.place:
            attributes[spec.name] = _onto_map(bounds, values)
        elif spec.refers_to == "clips":
            attributes[spec.name] = np.append(clips, NONE)[values]
    return gone, attributes


def write_attributes(table: Table, attributes: dict[str, Array]) -> Rows:
    """Write what `read_rows` gave into a table, and return the rows that are new."""
    ids = attributes.get("id", np.zeros(0, np.int64))
    if len(new := ids[table.lookup(ids) < 0]):
        table.place(new)
    for name, spec in table.specs.items() if attributes else ():
        if spec.lazy and spec.replicated and (name in attributes or table.uses(name)):
            table.write(name, ids & ROW_MASK, attributes.get(name, spec.default))
        elif name in attributes:
            table[name][ids & ROW_MASK] = attributes[name]
            table.note_write(name)
    table.version += 1
    rows: Rows = new & ROW_MASK
    return rows


class Interpolator:
    """Moves a client's rows toward their latest poses."""

    def __init__(self, bounds: Bounds, table: Table, surface: Surface) -> None:
        self._bounds, self._table, self._surface = bounds, table, surface
        self._targets = np.zeros((0, 4))
        """The target (x, y, altitude, floor) of each row."""

    def set_targets(self, data: bytes, new: Rows) -> None:
        """Take packed poses as the next targets.

        `new` rows, and those that jumped, snap to them.
        """
        table, poses = self._table, unpack(data, POSE)
        rows = _check_rows(table, poses["row"])
        places = _onto_map(self._bounds, poses["position"] / POSITION_SCALE)
        checks.within("altitude is out of range", poses["altitude"], -1000, 1000)
        self._targets = padded(self._targets, table.used)
        self._targets[rows] = np.column_stack(
            [places, poses["altitude"], self._bounds.floors("floor", poses["floor"])]
        )
        table["heading"][rows] = poses["heading"].astype(np.int8) * (np.pi / 128)
        jumped = np.concatenate([new, rows[poses["jumped"] > 0]])
        table["position"][jumped] = self._targets[jumped, :2]
        table["altitude"][jumped, 0], table["floor"][jumped] = self._targets[jumped, 2:].T
        table["motion"][jumped] = table["altitude"][jumped, 1] = 0

    def clear_motion(self) -> None:
        """Clear every row's motion at the start of a tick."""
        table = self._table
        table["motion"][:], table["altitude"][:, 1], table["order"][:] = 0, 0, RESTING
        table.version += 1

    def move(self, share: float) -> None:
        """Move every row by a share, from 0 to 1, of the way that is left to its target."""
        table, rows = self._table, self._table.living_rows()
        targets, altitude = self._targets[rows], table["altitude"][rows, 0]
        before = table["position"][rows]
        after = targets[:, :2] + (before - targets[:, :2]) * (1 - share)
        table["position"][rows] = after
        table["motion"][rows] += after - before
        table["altitude"][rows] += ((targets[:, 2] - altitude) * share)[:, None]
        table["order"][rows[(after != before).any(axis=1)]] = STEERED
        if len(self._surface.floors) > 1:
            self._follow_floors(rows, targets)

    def _follow_floors(self, rows: Rows, targets: Array) -> None:
        """Keep rows on the floors that they walk on, until they come to their targets' tiles."""
        table, places = self._table, self._table["position"][rows]
        there = (np.floor(places) == np.floor(targets[:, :2])).all(axis=1)
        before = places - table["motion"][rows]
        walked = self._surface.floors_after(before, table["floor"][rows], places)
        table["floor"][rows] = np.where(there | (targets[:, 2] > 1), targets[:, 3], walked)
