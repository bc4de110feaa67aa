"""Fog of war as it is drawn: what the viewing team sees, faded in and out over time.

The simulation knows nothing of this fading.
"""

import numpy as np

from isolume.core.arrays import Array, Positions, Rows, paste
from isolume.core.kernels import lean
from isolume.core.layer import REGION
from isolume.render.extract import Extract
from isolume.render.view import Box
from isolume.sim.visibility.masks import HIDDEN, SHOWN, SeenColumns, is_seen

FADE_SECONDS = 0.3
"""How long a unit or a tile takes to fade in or out."""
MAX_SAMPLES = 512
"""The most samples along a side of `FogOfWar.box`. A larger box is sampled every few tiles."""


class FogOfWar:
    """The opacity of each unit and the fog level of the ground in view.

    If no time has passed since the last frame, as in an editor, changes show at once.
    """

    def __init__(self) -> None:
        self.opacity = np.zeros(0, np.float32)
        """[row]: each unit's opacity from 0 to 1. It is empty when there is no fog."""
        self.levels = np.zeros((0, 0, 2), np.float32)
        """[y, x, 2]: from 0 to 1, how explored and how visible the ground in `box` is."""
        self.box: Box = (0, 0, 0, 0)
        """The tiles that `levels` covers."""
        self.stride = 1
        """The tiles along each sample of `levels`."""
        self.unit_version = self.ground_version = 0
        self._ids = np.zeros(0, np.int64)
        self._time, self._eyes = 0.0, -1
        self._ground_key: object = None
        self._target = self.levels
        self._settled = True

    def update(self, extract: Extract, area: Box, eyes: int | None) -> None:
        """Fade toward what the team `eyes` sees now. `area` is the box of regions in view."""
        now = extract.clock.time + extract.clock.fraction / extract.clock.tick_rate
        step = (now - self._time) / FADE_SECONDS if now > self._time and eyes == self._eyes else 1.0
        self.unit_version += self._eyes != (-1 if eyes is None else eyes)
        if eyes is None:
            self.opacity, self.levels, self._ground_key = self.opacity[:0], self.levels[:0], None
        else:
            self._ease_units(extract, eyes, step)
            self._ease_ground(extract, eyes, area, step)
        self._time, self._eyes = now, -1 if eyes is None else eyes

    def unit_opacity(self, rows: Rows) -> Array:
        """Return the opacity of the units in these rows, from 0 to 1."""
        return self.opacity[rows] if len(self.opacity) else np.ones(len(rows), np.float32)

    def ground_level(self, places: Positions, channel: int = 0) -> Array:
        """Return the fog level at (n, 2) points: how explored, or for channel 1 how visible."""
        if not self.levels.size:
            return np.ones(len(places), np.float32)
        cells = ((places - self.box[:2]) // self.stride).astype(int)
        x, y = np.clip(cells, 0, np.subtract(self.levels.shape[1::-1], 1)).T
        level: Array = self.levels[y, x, channel]
        return level

    def _ease_units(self, extract: Extract, eyes: int, step: float) -> None:
        table = extract.units
        if more := table.used - len(self.opacity):
            self._ids = np.concatenate([self._ids[: len(self.opacity)], np.full(more, -1)])
            self.opacity = np.concatenate([self.opacity, np.zeros(more, np.float32)])
        counts, own = extract.visibility.counts(eyes), extract.teams._shared_sight(eyes)
        self.unit_version += _ease(
            table.view(SeenColumns), counts, eyes, own, step, self._ids, self.opacity
        )

    def _ease_ground(self, extract: Extract, eyes: int, area: Box, step: float) -> None:
        left, top, right, bottom = (side * REGION for side in area)
        box = left, top, min(right, extract.map.size[0]), min(bottom, extract.map.size[1])
        key = box, extract.visibility.mode, extract.visibility.levels_key(eyes)
        if key != self._ground_key:
            stride = -(-max(right - left, bottom - top) // MAX_SAMPLES)
            levels = extract.visibility.levels(eyes, extract.visibility.mode, box, stride)
            self._target = np.stack([levels != HIDDEN, levels == SHOWN], axis=2).astype(np.float32)
            if box != self.box or not self.levels.size:
                old, self.levels = self.levels, self._target.copy()
                if old.size and stride == self.stride == 1:
                    paste(old, self.levels, (self.box[0] - left, self.box[1] - top))
                self.ground_version += 1
            self._ground_key, self.box, self.stride, self._settled = key, box, stride, False
        if not self._settled:
            self._settled = np.array_equal(self.levels, self._target)
            self.levels = np.clip(self._target, self.levels - step, self.levels + step)
            self.ground_version += not self._settled


@lean
def _ease(
    units: SeenColumns, counts: Array, team: int, own: int, step: float, ids: Array, opacity: Array
) -> bool:
    """Move each opacity by up to `step`, and return whether any changed. New units do not fade."""
    changed = False
    for row in range(len(units.id)):
        seen = own >> units.team[row] & 1 or is_seen(units, row, counts, team)
        target, was = 1.0 if seen else 0.0, opacity[row]
        eased = min(max(target, was - step), was + step) if ids[row] == units.id[row] else target
        opacity[row], ids[row] = eased, units.id[row]
        changed |= opacity[row] != was
    return changed
