"""The fan of rays of each lamp that is near an occluder, which is a 1D shadow map."""

import math
from bisect import bisect_left
from itertools import pairwise

import numpy as np

from isolume.core.arrays import Array, Mask
from isolume.core.kernels import WORTH_A_THREAD, inlined, kernel, parts_of, unsigned, whole
from isolume.core.threads import SharedWork
from isolume.maps.map import Map

MAX_RAYS = 256
LAMP_COST = 20
"""The work of casting a lamp's rays, counted in ticks of one unit."""
WALL_PENETRATION = 0.3
"""How many tiles a ray goes on into a wall, so that no dark line runs along its foot."""
X, Y, RADIUS, RAYS, FLOOR = range(5)
Fans = tuple[Mask, Array]
"""Which lamps have an occluder in reach, and a fan for each of those.

The fans are uint8 [lamp, ray, 2]: the length of a ray and of the next, in 255ths of the radius.
"""


def start_casting(map: Map, lamps: Array) -> SharedWork[tuple[int, slice], Fans]:
    """Begin to cast the rays of lamps among the occluders of their floors.

    Each has a row of (x, y, radius, rays, floor), and they are in the order of their floors.
    """

    def cast(part: tuple[int, slice]) -> Fans:
        floor = map._floors[part[0]]
        return _cast(floor.occluder.store.live, floor._opaque_cover.values, lamps[part[1]])

    starts = [0, *(bisect_left(lamps[:, FLOOR], n) for n in range(1, len(map._floors))), len(lamps)]
    parts = [
        (floor, slice(start + part.start, start + part.stop))
        for floor, (start, end) in enumerate(pairwise(starts))
        if start < end
        for part in parts_of(end - start, each=LAMP_COST // 2)
    ]
    is_long = len(lamps) * LAMP_COST >= WORTH_A_THREAD
    return SharedWork(cast, parts, helpers=len(parts) * is_long)


@kernel
def _cast(occluder: Array, screen: Array, lamps: Array) -> Fans:
    rows, columns = occluder.shape
    occluded, count = np.zeros(len(lamps), np.bool_), 0
    fans = np.empty((len(lamps), MAX_RAYS + 1, 2), np.uint8)
    for lamp in range(len(lamps)):
        x, y, radius = lamps[lamp, X], lamps[lamp, Y], lamps[lamp, RADIUS]
        left, right = max(int(x - radius), 0), max(min(int(x + radius) + 1, columns), 0)
        top, bottom = max(int(y - radius), 0), max(min(int(y + radius) + 1, rows), 0)
        rays, fan = int(lamps[lamp, RAYS]), fans[count].reshape(-1)
        below = min(max(int(y), top), bottom)
        for number in range(bottom - top):  # outward, so that far tiles find their rays stopped
            j = unsigned(below + number if below + number < bottom else bottom - 1 - number)
            for i in range(unsigned(left), unsigned(right)):
                if _stops(occluder, screen, i, j) and _is_reached(occluder, screen, x, y, i, j):
                    for at in range(unsigned(0 if occluded[lamp] else 2 * rays + 2)):
                        fan[at] = 255
                    occluded[lamp] = True
                    _shorten_rays(fan, rays, i - x, j - y, radius)
        count += occluded[lamp]
    return occluded, fans[:count]


@inlined
def _stops(occluder: Array, screen: Array, i: int, j: int) -> bool:
    return bool(occluder[j, i] | (screen[j, i] != 0))


@inlined
def _is_reached(occluder: Array, screen: Array, x: float, y: float, i: int, j: int) -> bool:
    """Return whether a ray from (x, y) may come to a tile from one that does not stop it.

    The lamp's own tile stops nothing.
    """
    rows, columns = occluder.shape
    by_x, by_y = min(int(x), columns - 1) - whole(i), min(int(y), rows - 1) - whole(j)
    if abs(by_x) + abs(by_y) < 2:
        return by_x != by_y
    beside, before = whole(i) + np.sign(by_x), whole(j) + np.sign(by_y)
    return not (_stops(occluder, screen, beside, j) and _stops(occluder, screen, i, before))


@inlined
def _shorten_rays(fan: Array, rays: int, left: float, top: float, radius: float) -> None:
    """Stop a fan's rays in the tile whose corner is at (left, top) from the lamp."""
    first, end = _rays_at(rays, left + 0.5, top + 0.5)
    nearest = int(max(left, -1 - left, top, -1 - top) / radius * 255)
    for number in range(first, end):
        ray = unsigned(number + rays * ((number < 0) - (number >= rays)))
        if fan[unsigned(2) * ray] <= nearest:
            continue
        turn = ray * 4 / rays  # round a diamond, as in lamp.glsl
        to_x = 1 - turn if turn <= 2 else turn - 3
        to_y = (1 - abs(to_x)) * (1 if turn <= 2 else -1)
        length = math.sqrt(to_x * to_x + to_y * to_y)
        each_x, each_y = length / (to_x or -1e-9), length / (to_y or -1e-9)
        near_x, near_y = (left + (to_x <= 0)) * each_x, (top + (to_y <= 0)) * each_y
        enters, leaves = max(near_x, near_y), min(near_x + abs(each_x), near_y + abs(each_y))
        if 0 <= enters <= leaves and leaves > 1e-6:
            reach = min(enters + WALL_PENETRATION, leaves) / radius * 255
            fan[2 * ray] = fan[2 * (whole(ray) or rays) - 1] = min(reach, fan[2 * ray])


@inlined
def _rays_at(rays: int, x: float, y: float) -> tuple[int, int]:
    """Return the range of the rays that may meet the tile whose middle is at (x, y) from the lamp.

    It may run past either end of the fan.
    """
    along, apart = x / max(abs(x) + abs(y), 1e-9), x * x + y * y - 0.71**2
    middle = (1 - along if y >= 0 else 3 + along) * rays / 4
    # A ray's number grows by at most a quarter of `rays` for each radian, and so for each tangent.
    spread = min(0.71 / math.sqrt(apart), 2.0) * rays / 4 if apart > 0 else rays / 2
    return math.ceil(middle - spread), math.floor(middle + spread) + 1
