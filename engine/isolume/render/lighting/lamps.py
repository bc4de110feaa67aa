"""Point lights. One near an occluder gets a fan of rays, which is a 1D shadow map."""

import math

import moderngl
import numpy as np

from isolume.core.arrays import Array
from isolume.core.kernels import in_threads, inlined, kernel, parts_of
from isolume.maps.map import Map
from isolume.render.emitters import Emitters
from isolume.render.frame import Frame
from isolume.render.gpu.device import Device, Instances

LAMP = np.dtype([("place", "f4", 4), ("color", "f4", 4), ("rays", "f4", 3)])
MAX_RAYS = 256
FANS_IN_TEXTURE = 1024
WALL_PENETRATION = 0.3
"""How many tiles a ray goes on into a wall, so that no dark line runs along its foot."""
RAYS_UNIT = 11


class Lamps:
    """A set of lamps on the GPU. Rays are cast again only when a lamp or an occluder changes."""

    def __init__(self, device: Device, map: Map) -> None:
        self._device, self._map = device, map
        self._unoccluded = Instances(device)
        self._occluded: list[tuple[Instances, moderngl.Texture]] = []
        self._key: object = None
        self._fans = np.zeros((0, MAX_RAYS + 1, 2), np.uint8)
        self._is_occluded = np.zeros(0, np.bool_)
        self._pages = 0

    def update(self, lamps: Emitters, origin: tuple[float, float]) -> None:
        """Upload the lamps in view. Their `values` are those of `describe_lamp`."""
        map, values = self._map, lamps.values
        # Use enough rays that a wall one tile thick cannot fall between two of them.
        counts = np.minimum(np.ceil(values[:, 3]) * 24, MAX_RAYS).astype(np.int64)
        stores = map.occluder.store, map._opaque_cover
        key = lamps.places.tobytes(), values[:, 3].tobytes(), [store.version for store in stores]
        if recast := key != self._key:
            self._key, radii = key, np.ascontiguousarray(values[:, 3])

            def cast(part: slice) -> tuple[Array, Array]:
                stops = stores[0].live, stores[1].values
                return _cast(*stops, lamps.places[part], radii[part], counts[part])

            parts = in_threads(cast, parts_of(len(radii), each=100))
            self._is_occluded, self._fans = (
                np.concatenate(each) for each in zip(*parts, strict=True)
            )
        records = np.empty(len(values), LAMP)
        records["place"] = np.c_[lamps.places - origin, values[:, 6], values[:, 3]]
        records["color"] = np.c_[
            values[:, :3] * (values[:, 4] * lamps.strengths)[:, None], values[:, 5]
        ]
        rows = (np.cumsum(self._is_occluded) - 1) % FANS_IN_TEXTURE
        records["rays"] = np.c_[rows, counts, lamps.seeds % 1024]
        self._unoccluded.replace(records[~self._is_occluded])
        occluded, self._pages = records[self._is_occluded], -(-len(self._fans) // FANS_IN_TEXTURE)
        while len(self._occluded) < self._pages:
            texture = self._device.texture((MAX_RAYS + 1, FANS_IN_TEXTURE), channels=2)
            self._occluded.append((Instances(self._device), texture))
        for page, (instances, texture) in enumerate(self._occluded[: self._pages]):
            part = np.s_[page * FANS_IN_TEXTURE : (page + 1) * FANS_IN_TEXTURE]
            instances.replace(occluded[part])
            if recast:
                self._device.write(texture, self._fans[part])

    def draw(self, frame: Frame) -> None:
        """Add the lamps to the light map that is bound."""
        if self._unoccluded.count:
            self._unoccluded.draw(frame.program("lamp.glsl"))
        for instances, texture in self._occluded[: self._pages]:
            texture.use(RAYS_UNIT)
            instances.draw(frame.program("lamp.glsl", "OCCLUDED", ray_lengths=RAYS_UNIT))


@kernel
def _cast(
    occluder: Array, screen: Array, places: Array, radii: Array, counts: Array
) -> tuple[Array, Array]:
    """Return a mask of the lamps with an occluder in reach, and a fan of rays for each of those.

    The fans are uint8 [lamp, ray, 2]: the length of a ray and of the next, in 255ths of the radius.
    """
    rows, columns = occluder.shape
    occluded, fans, count = (
        np.zeros(len(radii), np.bool_),
        np.empty((len(radii), MAX_RAYS + 1, 2), np.uint8),
        0,
    )
    for lamp, radius in enumerate(radii):
        x, y = places[lamp, 0], places[lamp, 1]
        for j in range(max(int(y - radius), 0), min(int(y + radius) + 1, rows)):
            for i in range(max(int(x - radius), 0), min(int(x + radius) + 1, columns)):
                occluded[lamp] |= occluder[j, i] | (screen[j, i] != 0)
        if occluded[lamp]:
            rays = counts[lamp]
            for ray in range(rays + 1):
                turn = ray * 4 / rays
                to_x = 1 - turn if turn <= 2 else turn - 3
                to_y = (1 - abs(to_x)) * (1 if turn <= 2 else -1)
                length = math.sqrt(to_x * to_x + to_y * to_y)
                reach = _ray(occluder, screen, x, y, to_x / length, to_y / length, radius)
                fans[count, ray, 0] = fans[count, ray, 1] = reach / radius * 255
                fans[count, max(ray - 1, 0), 1] = fans[count, ray, 0]
            count += 1
    return occluded, fans[:count]


@inlined
def _ray(
    occluder: Array, screen: Array, x: float, y: float, to_x: float, to_y: float, radius: float
) -> float:
    """Return how many tiles a ray travels before an occluder stops it, by a DDA grid traversal."""
    column, row, step_x, step_y = int(x), int(y), 1 if to_x > 0 else -1, 1 if to_y > 0 else -1
    each_x, each_y = 1 / max(abs(to_x), 1e-9), 1 / max(abs(to_y), 1e-9)
    next_x = (column + 1 - x if to_x > 0 else x - column) * each_x
    next_y = (row + 1 - y if to_y > 0 else y - row) * each_y
    while min(next_x, next_y) < radius:
        entered = min(next_x, next_y)
        if next_x < next_y:
            column, next_x = column + step_x, next_x + each_x
        else:
            row, next_y = row + step_y, next_y + each_y
        on_map = 0 <= column < occluder.shape[1] and 0 <= row < occluder.shape[0]
        if on_map and (occluder[row, column] or screen[row, column]):
            return min(entered + WALL_PENETRATION, next_x, next_y, radius)
    return radius
