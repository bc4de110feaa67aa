"""Sheets whose frames lie in rows and columns."""

import numpy as np

from isolume.art.images import LARGEST_PICTURE
from isolume.art.sheets.model import Frame, Run, Sheet, check_frame_count
from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.errors import Error


def cut_grid(
    pixels: Array,
    facings: int,
    frame_size: tuple[int, int] | None = None,
    margin: int = 0,
    spacing: int = 0,
    layout: str = "blocks",
) -> Sheet:
    """Cut a grid into frames, and return them as one run that lists each facing in turn."""
    margin = checks.integer("margin", margin, 0, LARGEST_PICTURE)
    spacing = checks.integer("spacing", spacing, 0, LARGEST_PICTURE)
    across = checks.choice("layout", layout, {"blocks": False, "rows": False, "columns": True})
    height, width = pixels.shape[:2]
    room = np.array([width, height]) - 2 * margin + spacing
    if frame_size is None:
        wide, tall = np.maximum(room // ((facings, 1) if across else (1, facings)) - spacing, 1)
        frame_size = wide, tall
    wide, tall = checks.size("frame_size", frame_size, LARGEST_PICTURE)
    steps = wide + spacing, tall + spacing
    # Tools differ on the far edge: it has the margin, or none, or one more gap.
    columns, rows = ((room + margin) // steps).tolist()
    if not (room % steps).any():
        columns, rows = (room // steps).tolist()
    spare = room + margin - np.multiply(steps, (columns, rows))
    groups = {"blocks": rows * columns, "rows": rows, "columns": columns}[layout]
    if min(rows, columns) < 1 or (spare > margin + spacing).any() or groups % facings:
        raise Error(
            f"a {width}x{height} sheet does not divide into "
            f"{facings} facings of {wide}x{tall} frames"
        )
    check_frame_count(rows * columns)
    order: Array = np.arange(rows * columns).reshape(rows, columns)
    if layout != "blocks":
        lines = order.T if across else order
        order = lines.reshape(-1, facings, lines.shape[1]).swapaxes(0, 1)
    corners = np.stack([order.ravel() % columns, order.ravel() // columns], 1) * steps + margin
    frames = [Frame.whole(pixels[y : y + tall, x : x + wide]) for x, y in corners.tolist()]
    return Sheet(frames, [Run("", range(len(frames)))])
