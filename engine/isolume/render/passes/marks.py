"""Draws marks, draped over the ground."""

import numpy as np

from isolume.core.arrays import Array
from isolume.maps.map import Map
from isolume.maps.terrain import FLUID_LEVEL, STEP
from isolume.render.frame import Frame
from isolume.render.gpu.assets import GpuAssets
from isolume.render.gpu.device import Device, Instances
from isolume.render.marks import MARK, ROUND, Marks

MAX_FLAT_SIZE = 1.5
"""A mark of more tiles than this is cut into parts of about a tile, which follow the ground."""
MAX_CUTS, MAX_PARTS = 64, 20_000
CORNERS = np.array([(0, 0), (0, 1), (1, 0), (1, 1)])  # as `quad_corner` gives them


class MarkPass:
    """Draws all of a frame's marks in one call."""

    def __init__(self, device: Device, assets: GpuAssets) -> None:
        self._marks, self._assets = Instances(device), assets

    def prepare(self, frame: Frame, map: Map, marks: Marks) -> None:
        """Fit the queued marks to the ground, and upload them if they have changed."""
        if not (marks._queued or self._marks.count):
            return
        for batch, sprite in marks._queued:
            if sprite:
                batch["shape"] = self._assets.clip(sprite)
        records = np.frombuffer(bytearray().join([x.tobytes() for x, _ in marks._queued]), MARK)
        if len(records):
            records = _draped(records, map)
            records["ends"] -= frame.view.origin * 2
        self._marks.replace(records)

    def draw(self, frame: Frame) -> None:
        """Blend the marks over the ground."""
        if self._marks.count:
            frame.state(blend=True, write_depth=False, cull=False)
            self._marks.draw(frame.program("mark.glsl"))


def _draped(records: Array, map: Map) -> Array:
    """Return marks with their heights set. Large ones are cut up unless the map is level."""
    map.floors[int(records["floor"].max())]  # raises if there is no such floor
    start, end = records["ends"][:, :2].astype(float), records["ends"][:, 2:].astype(float)
    length, half = np.hypot(*(end - start).T), records["size"][:, 0]
    records["heights"] = _heights(map, (start + end) / 2, records["floor"])[:, None]
    if (level := map._surface.relief().level).min() == level.max() and not records["floor"].any():
        return records
    sides = np.array([length + 2 * half * (records["shape"] == ROUND), 2 * half]).T
    large = (sides.max(axis=1) > MAX_FLAT_SIZE) | ((records["shape"] == ROUND) & (length > 0))
    cuts = np.where(large[:, None], np.ceil(sides).clip(1, MAX_CUTS), 1)
    coarseness = max(cuts[large].prod(axis=1).sum() / MAX_PARTS, 1) ** 0.5
    cuts = np.ceil(cuts / coarseness).astype(int)
    counts = cuts.prod(axis=1)
    whose = np.repeat(np.arange(len(records)), counts)
    nth = np.arange(len(whose)) - (np.cumsum(counts) - counts)[whose]
    cells, parts = np.array(np.divmod(nth, cuts[whose, 1])).T, records[whose]
    parts["part"] = ((cells[:, None] + CORNERS[::3]) / cuts[whose, None]).reshape(-1, 4)
    # Just inside each corner, so that a box which fills a tile takes that tile's heights.
    corners = cells[:, None] + CORNERS * 0.998 + 0.001
    offsets = (corners / cuts[whose, None] - 0.5) * sides[whose, None]
    along = np.where(length[:, None] > 1e-6, (end - start) / (length[:, None] + 1e-12), (1, 0))
    axes = np.stack([along, along[:, ::-1] * (-1, 1)], axis=1)
    places, floors = (start + end)[whose, None] / 2 + offsets @ axes[whose], parts["floor"]
    heights = _heights(map, places, floors.repeat(len(CORNERS)))
    # A part on an upper floor does not hang down over its edge, and a small mark is never bent.
    middle, span = _heights(map, places.mean(axis=1), floors)[:, None], (sides / cuts)[whose]
    over_edge = (abs(heights - middle) > STEP * span.sum(axis=1, keepdims=True)) & (floors > 0)[
        :, None
    ]
    in_one_tile = (np.floor(places) == np.floor(places[:, :1])).all(axis=(1, 2))
    is_bent = abs(heights + heights[:, ::-1] - 2 * middle).max(axis=1) > 0.1
    parts["heights"] = np.where(
        over_edge | (is_bent & ~in_one_tile & ~large[whose])[:, None], middle, heights
    )
    return parts


def _heights(map: Map, places: Array, floors: Array) -> Array:
    heights: Array = map._surface.height_at(places, floors).clip(FLUID_LEVEL)
    return heights
