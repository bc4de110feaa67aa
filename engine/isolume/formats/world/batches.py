"""A table's rows, split by the square that each stands in, and joined again.

Neighbouring rows lie in any square. So each column is passed over once, in order, to or from a
copy that is sorted by square: a pass for each square would miss the cache on every row.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from isolume.core.arrays import Array
from isolume.core.errors import Error
from isolume.core.table import Table

Batch = tuple[Array, dict[str, Array]]
"""Rows, and their values in each column that is not the same throughout the table."""


def collapse_constant(values: Array, axes: int) -> Array:
    """Return one element if all are equal along the first `axes` axes, or else the whole array."""
    first, last = values[(slice(1),) * axes], values[(slice(-1, None),) * axes]
    if first.tobytes() != last.tobytes():
        return values
    flat = np.ascontiguousarray(values).reshape(-1).view(f"u{values.itemsize}")
    return first if np.array_equal(flat[first.size :], flat[: len(flat) - first.size]) else values


def split(header: dict[str, Any], squares: Array) -> Iterator[tuple[int, Batch]]:
    """Yield (square, batch) for each square that has rows. `squares` gives each row's square.

    `header` is a table's dump. It is left with only the first row of each column.
    """
    order, columns = np.argsort(squares, kind="stable"), header["columns"]
    places, varied = _inverse(order), {}
    for key, column in columns.items():
        if len(collapse_constant(column, 1)) > 1:
            varied[key] = np.empty_like(column)
            _as_items(varied[key])[places] = _as_items(column)
        columns[key] = column[:1]
    start = 0
    for square, count in enumerate(np.bincount(squares).tolist()):
        part, start = slice(start, start + count), start + count
        if count:
            yield (
                square,
                (order[part], {k: collapse_constant(each[part], 1) for k, each in varied.items()}),
            )


def join(header: dict[str, Any], batches: list[Batch], reserve: Callable[[int], None]) -> None:
    """Undo `split` in `header`.

    `reserve` is called with the bytes of each allocation, before it.
    """
    used, columns = Table.check_size(header["used"]), header["columns"]
    if sum(len(rows) for rows, _ in batches) != used:
        raise Error("some of its units or scenery are missing")
    places = _inverse(np.concatenate([np.zeros(0, np.int64), *(rows for rows, _ in batches)]))
    for key, first in columns.items():
        reserve(used * first.nbytes)
        shape = first.shape[1:]
        if batches and key in batches[0][1]:
            # Each part is freed here, so that the next column can reuse its memory.
            parts = [np.broadcast_to(each.pop(key), (len(rows), *shape)) for rows, each in batches]
            columns[key] = np.concatenate(parts, dtype=first.dtype, casting="no").take(places, 0)
        else:
            columns[key] = np.zeros((used, *shape), first.dtype)  # untouched pages cost nothing
            if first.tobytes().strip(b"\0"):
                _as_items(columns[key])[:] = _as_items(first)


def _inverse(order: Array) -> Array:
    """Return the inverse of a permutation."""
    places = np.full(len(order), -1)
    places[order] = np.arange(len(order))
    if places.min(initial=0) < 0:
        raise Error("it is damaged: one of its units or scenery is there twice")
    return places


def _as_items(column: Array) -> Array:
    """Return a view with one element for each row, which numpy moves several times faster."""
    flat = column.reshape(len(column), -1)
    return flat.view(f"V{flat[0].nbytes}")[:, 0] if flat.shape[1] > 1 else flat[:, 0]
