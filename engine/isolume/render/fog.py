"""Fog of war as it is drawn: what the viewing team sees, faded in and out over time.

The simulation knows nothing of this fading.
"""

import math

import numpy as np

from isolume.core.arrays import Array, Positions, Rows, paste
from isolume.core.kernels import inlined, kernel, lean, single, unsigned
from isolume.core.layer import REGION
from isolume.render.extract import Extract
from isolume.render.view import Box
from isolume.sim.visibility.masks import HIDDEN, SHOWN

FADE_SECONDS = 0.3
"""How long a unit or a tile takes to fade in or out."""
NEW = -1
"""Stands for the opacity of a unit that has just appeared."""
BLOCK = 64
"""This many units are tested at once for whether any of them is fading."""
MAX_SAMPLES = 512
"""The most samples along a side of `FogOfWar.box`. A larger box is sampled every few tiles."""


class FogOfWar:
    """The opacity of each unit and the fog level of the ground in view.

    If no time has passed since the last frame, as in an editor, changes show at once.
    """

    def __init__(self) -> None:
        self.opacity = np.zeros(0, np.float32)
        """[row]: each unit's opacity from 0 to 1. It is empty when there is no fog."""
        self.levels = np.zeros((0, 0, 0, 2), np.uint8)
        """[floor, y, x, 2]: from 0 to 255, how explored and how visible the ground in `box` is."""
        self.box: Box = (0, 0, 0, 0)
        """The tiles that `levels` covers."""
        self.stride = 1
        """The tiles along each sample of `levels`."""
        self.hides_any = False
        """Whether any of `levels` is short of visible."""
        self.changed: Box | None = None
        """A box of the tiles whose levels the last `update_ground` changed, if any."""
        self.unit_version = self.ground_version = 0
        self.faded, self.faded_since = np.zeros(0, np.int32), -1
        """The rows whose opacity is all that has changed since that `unit_version`."""
        self._ids = self._remembered = np.zeros(0, np.int64)
        self._stamp: object = None
        self._time, self._step = 0.0, 1.0
        self._eyes: int | None = None
        self._ground_key: object = None
        self._target = self.levels[..., 0]
        self._settled = True

    def update_units(self, extract: Extract) -> None:
        """Fade the units toward what the viewing team sees now."""
        eyes = extract.eyes
        now = extract.clock.time + extract.clock.fraction / extract.clock.tick_rate
        is_later = now > self._time and eyes == self._eyes
        self._step = (now - self._time) / FADE_SECONDS if is_later else 1.0
        if eyes != self._eyes:
            self._note_all_changed()
        if eyes is not None:
            self._ease_units(extract, eyes, self._step)
        elif self._eyes is not None:
            self.hides_any, self._ground_key = False, None
            self.opacity, self.levels = self.opacity[:0], self.levels[:0]
        self._time, self._eyes = now, eyes

    def update_ground(self, extract: Extract, area: Box) -> None:
        """Fade the ground as far as the units just were. `area` is the box of regions in view."""
        self.changed = None
        if self._eyes is not None:
            self._ease_ground(extract, self._eyes, area, self._step)

    def add_new_units(self, extract: Extract) -> None:
        """Give an opacity to the units that were spawned since the last `update_units`."""
        if self._eyes is not None and len(self.opacity) != extract.units.used:
            self._ease_units(extract, self._eyes, 0.0)

    def unit_opacity(self, rows: Rows) -> Array:
        """Return the opacity of the units in these rows, from 0 to 1."""
        return self.opacity[rows] if len(self.opacity) else np.ones(len(rows), np.float32)

    def explored_at(self, places: Positions, floors: Array) -> Array:
        """Return how explored the ground is at (n, 2) points, from 0 to 1."""
        if not self.levels.size:
            return np.ones(len(places), np.float32)
        cells = ((places - self.box[:2]) // self.stride).astype(int)
        x, y = np.clip(cells, 0, np.subtract(self.levels.shape[2:0:-1], 1)).T
        level: Array = self.levels[floors, y, x, 0] / 255
        return level

    def _note_all_changed(self) -> None:
        self.unit_version, self.faded_since = self.unit_version + 1, -1

    def _ease_units(self, extract: Extract, eyes: int, step: float) -> None:
        table = extract.units
        if len(self.opacity) != table.used or self._stamp != table.stamp():
            old, more = len(self.opacity), table.used - len(self.opacity)
            self.opacity = np.concatenate([self.opacity, np.full(more, NEW, np.float32)])
            self.opacity[:old][self._ids[:old] != table["id"][:old]] = NEW
            self._ids, self._stamp = table["id"].copy(), table.stamp()
        seen_by, own = extract.visibility.seen_by_now(eyes), extract.teams._shared_sight(eyes)
        # A building and its remembered copy change places at once, with no fading.
        before, self._remembered = self._remembered, extract.remembered.unit_rows
        if before.tobytes() != self._remembered.tobytes():
            self.opacity[before[before < table.used]] = NEW
            self._note_all_changed()
        self.opacity[self._remembered] = 1
        rows = np.empty(table.used, np.int32)
        if count := _ease(table["team"], seen_by, eyes, own, step, self.opacity, rows):
            self.faded, self.faded_since = rows[:count], self.unit_version
            self.unit_version += 1
        self.opacity[self._remembered] = 0

    def _ease_ground(self, extract: Extract, eyes: int, area: Box, step: float) -> None:
        left, top, right, bottom = (side * REGION for side in area)
        box = left, top, min(right, extract.map.size[0]), min(bottom, extract.map.size[1])
        key = box, extract.visibility.mode, extract.memory.levels_key(eyes)
        if key != self._ground_key:
            stride = -(-max(right - left, bottom - top) // MAX_SAMPLES)
            self._target = extract.memory.levels(eyes, box, len(extract.map._floors), stride)
            if box != self.box or not self.levels.size:
                old, self.levels = self.levels, np.zeros((*self._target.shape, 2), np.uint8)
                _ease_tiles(self.levels, self._target, 255)
                if old.size and stride == self.stride == 1:
                    for before, after in zip(old, self.levels, strict=True):
                        paste(before, after, (self.box[0] - left, self.box[1] - top))
                else:
                    self.changed = box
                self.ground_version += 1
            self._ground_key, self.box, self.stride, self._settled = key, box, stride, False
        if not self._settled:
            changed, self.hides_any = _ease_tiles(
                self.levels, self._target, math.ceil(min(step, 1) * 255)
            )
            self._settled = changed[0] >= changed[2]
            if not self._settled:
                first_x, first_y, end_x, end_y = (side * self.stride for side in changed)
                self.changed = self.changed or (
                    left + first_x,
                    top + first_y,
                    left + end_x,
                    top + end_y,
                )
                self.ground_version += 1


@inlined
def _toward(level: np.uint8, is_on: bool, step: int) -> np.uint8:
    up, down = min(np.uint8(step), np.uint8(255 - level)), min(np.uint8(step), level)
    return np.uint8(level + up) if is_on else np.uint8(level - down)


@kernel
def _ease_tiles(levels: Array, target: Array, step: int) -> tuple[Box, bool]:
    """Move levels toward a target by up to `step`.

    Returns the box of those that moved, and whether any is then short of visible.
    """
    floors, rows, columns = target.shape
    top, bottom, least, moved = rows, 0, np.uint8(255), np.zeros(columns, np.uint8)
    for floor, y in np.ndindex(floors, rows):
        line, wanted, in_line = levels[floor, y].reshape(-1), target[floor, y], np.uint8(0)
        for x in range(unsigned(columns)):  # with no branch, so that it is vectorised
            at = unsigned(2) * x
            explored = _toward(line[at], wanted[x] != HIDDEN, step)
            visible = _toward(line[at + unsigned(1)], wanted[x] == SHOWN, step)
            change = np.uint8((explored ^ line[at]) | (visible ^ line[at + unsigned(1)]))
            line[at], line[at + unsigned(1)], least = explored, visible, min(least, visible)
            moved[x] |= change
            in_line = np.uint8(in_line | change)
        if in_line:
            top, bottom = min(top, y), max(bottom, y + 1)
    left, right = columns, 0
    for x in range(columns):
        if moved[x]:
            left, right = min(left, x), x + 1
    return (left, top, right, bottom), bool(least < 255)


@inlined
def _is_shown(teams: Array, seen_by: Array, row: int, eyes: int, own: int) -> bool:
    # Without the casts, numba widens all of it to 64 bits, and a vector holds fewer rows.
    is_own = np.uint16(own) & np.uint16(np.uint32(1) << np.uint32(teams[row] & 15))
    return bool(np.uint16(is_own | seen_by[row] & np.uint16(1 << eyes)))


@lean
def _ease(
    teams: Array, seen_by: Array, eyes: int, own: int, step: float, opacity: Array, rows: Array
) -> int:
    """Move each opacity by up to `step`, list in `rows` those that changed, and return how many."""
    count = 0
    for first in range(0, len(opacity), BLOCK):
        block, unsettled = range(unsigned(first), unsigned(min(first + BLOCK, len(opacity)))), False
        for row in block:  # with no branch, so that it is vectorised
            unsettled |= opacity[row] != single(_is_shown(teams, seen_by, row, eyes, own))
        if unsettled:
            for row in block:
                was, is_shown = opacity[row], _is_shown(teams, seen_by, row, eyes, own)
                if was != single(is_shown):
                    eased = min(was + step, 1.0) if is_shown else max(was - step, 0.0)
                    opacity[row] = is_shown if was == NEW else eased
                    rows[count], count = row, count + (opacity[row] != was)
    return count
