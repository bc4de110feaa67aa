"""The sun's path through the day, and the redrawing that follows each step of the hour."""

import math
from functools import lru_cache
from itertools import pairwise

import numpy as np

from isolume.core.arrays import Array
from isolume.maps.map import Map
from isolume.render.cells import Cells
from isolume.render.frame import Frame
from isolume.render.gpu.shaders import Uniforms
from isolume.render.view import CELL

HOUR_STEP = 1 / 64
LIGHT_BANDS, PICTURE_BANDS = 3, 6
"""In how many frames the steady light, and then the kept picture, follow a step of the hour."""
EVERYWHERE = np.array([-math.inf, -math.inf, math.inf, math.inf])
NOON_AZIMUTH, ARC, MAX_ALTITUDE, MIN_ALTITUDE = (math.radians(angle) for angle in (88, 110, 54, 27))
"""At noon the sun is on the left of the unturned picture, as it is in the built-in art."""


@lru_cache(maxsize=16)
def sun(hour: float, front: float) -> tuple[float, float, float, float]:
    """Return the unit vector (x, y, z) toward the sun or moon, and its strength from 0 to 1.

    The sun is up from hour 5 to hour 19. `front` is the heading that faces the viewer, in radians.
    """
    along = (hour - 12) / 7 if abs(hour - 12) < 7 else ((hour + 12) % 24 - 12) / 5
    turn = front + NOON_AZIMUTH + ARC / 2 * along
    height = MAX_ALTITUDE - (MAX_ALTITUDE - MIN_ALTITUDE) * min(1.5 * along**2, 1)
    level = math.cos(height)
    return (
        level * math.cos(turn),
        level * math.sin(turn),
        math.sin(height),
        min((1 - abs(along)) * 8, 1),
    )


def daylight_uniforms(hour: float, map: Map) -> Uniforms:
    """Return the hour, in the steps by which the light follows it, and the sun at that hour."""
    hour = round(hour / HOUR_STEP) * HOUR_STEP
    return {"hour": hour, "sun": sun(hour, map.projection._front())}


class HourSweep:
    """Marks all that is kept as stale when the hour moves, or the background with it.

    One step changes a colour by about one level. So in a window, it is spread over several frames,
    a band at a time, and no frame is slow.
    """

    def __init__(self) -> None:
        self._shown: tuple[float, ...] = (math.nan,) * 5
        """The hour and the background's colour."""
        self._waiting: list[tuple[bool, Array]] = []
        """For each band: whether it is of the light, and its box of the plane."""

    def mark_light(self, frame: Frame, is_sunless: bool) -> Array | None:
        """Mark the light that this frame must draw again. Return any such box of the picture."""
        old, self._shown = self._shown, (frame.uniforms["hour"], *frame.background)
        if old[is_sunless:] != self._shown[is_sunless:]:
            is_slight = all(abs(a - b) <= HOUR_STEP for a, b in zip(old, self._shown, strict=True))
            if frame.is_complete or self._waiting or not is_slight:
                self._waiting, frame.stale_light.marked[:] = [], True
                return EVERYWHERE
            self._waiting = [(True, band) for band in _bands(frame.stale_light, LIGHT_BANDS)]
            self._waiting += [(False, band) for band in _bands(frame.stale, PICTURE_BANDS)]
        if not self._waiting:
            return None
        is_light, band = self._waiting.pop(0)
        if is_light:
            frame.stale_light.mark(band)
        return None if is_light else band


def _bands(cells: Cells, count: int) -> list[Array]:
    """Return bands that split a grid of cells evenly, and cover it wherever it may scroll."""
    cuts = [cells.top + len(cells.marked) * n // count * CELL for n in range(1, count)]
    bands = pairwise([-math.inf, *cuts, math.inf])
    return [np.array([-math.inf, top, math.inf, bottom - 1]) for top, bottom in bands]
