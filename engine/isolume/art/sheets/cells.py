"""Frames laid on cells of one size, with their pivots in one place."""

import numpy as np

from isolume.art.images import LARGEST_PICTURE, check_pixels
from isolume.art.sheets.model import Frame
from isolume.core import checks
from isolume.core.arrays import Array

Column = tuple[tuple[int, bool], ...]
"""For each facing, a frame and whether it is mirrored."""


class Cells:
    """The place of each frame in a sprite's cells, which are large enough for all of them."""

    def __init__(
        self, frames: list[Frame], columns: list[Column], pivot: checks.Pair | None
    ) -> None:
        self._columns = columns
        used = list({each: None for column in columns for each in column})
        pivot = pivot or _shared_pivot([frames[n] for n, _ in used])
        pivots = np.array([_pivot(frames[n], mirrored, pivot) for n, mirrored in used])
        sizes = np.array([frames[n].size for n, _ in used])
        origins = np.rint(pivots[0] - pivots).astype(int)
        x, y = (pivots[0] - origins.min(axis=0)).tolist()
        self.pivot = x, y
        origins -= origins.min(axis=0)
        size = (origins + sizes).max(axis=0).tolist()
        wide, tall = checks.size("a frame's width and height", size, LARGEST_PICTURE)
        self._origins = dict(zip(used, origins.tolist(), strict=True))
        self._shape = len(columns[0]), len(columns), tall, wide, 4
        check_pixels("its frames", len(columns[0]) * len(columns) * tall * wide)

    def filled(self, frames: list[Frame], normals: bool = False) -> Array:
        """Return the frames drawn into read-only uint8 [facing, frame, y, x, RGBA] cells.

        With `normals`, the frames are normal maps, so mirroring also inverts their red channel.
        """
        cells = np.zeros(self._shape, np.uint8)
        for number, column in enumerate(self._columns):
            for facing, (index, mirrored) in enumerate(column):
                pixels, (width, _), (x, y) = frames[index][:3]
                tall, wide = pixels.shape[:2]
                if mirrored:
                    pixels, x = pixels[:, ::-1], width - x - wide
                left, top = self._origins[index, mirrored]
                part = cells[facing, number, top + y :, left + x :][:tall, :wide]
                part[:] = pixels
                if mirrored and normals:
                    part[..., 0] = 255 - part[..., 0]
        cells.flags.writeable = False
        return cells


def _shared_pivot(frames: list[Frame]) -> checks.Pair | None:
    """Return the bottom centre of all the frames together, if they are cropped and have no pivot.

    The bottom centre of each alone would make the animation shake.
    """
    if not any(each.cropped for each in frames) or any(each.pivot for each in frames):
        return None
    left = min(each.corner[0] for each in frames)
    right, bottom = np.max([each.size for each in frames], axis=0).tolist()
    return (left + right) // 2, bottom


def _pivot(frame: Frame, mirrored: bool, given: checks.Pair | None) -> checks.Pair:
    (wide, tall), pivot = frame.size, given or frame.pivot
    if pivot is None:
        return wide // 2, tall
    return wide - pivot[0] if mirrored else pivot[0], pivot[1]
