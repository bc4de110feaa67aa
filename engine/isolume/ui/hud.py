"""The widgets that show a world."""

import weakref
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike

from isolume.art.sprite import Sprite
from isolume.core import checks
from isolume.render.camera import Camera
from isolume.render.canvas.quads import Box
from isolume.sim.world import World
from isolume.ui import camera_control
from isolume.ui.minimap import Minimap
from isolume.ui.widgets import Widgets


class Hud(Widgets):
    """Call its widgets from `Game.draw`, after the world. Lengths are in points.

    A widget goes in the panel, row or column that is open, or else at the top left.
    """

    @cached_property
    def _minimaps(self) -> weakref.WeakKeyDictionary[World, Minimap]:
        return weakref.WeakKeyDictionary()

    def minimap(self, world: World, camera: Camera, width: float = 220) -> checks.Pair | None:
        """While the player holds the mouse on it, the camera goes there and this returns (x, y)."""
        if checks.instance("world", world, World) not in self._minimaps:
            self._minimaps[world] = Minimap(world)
        matrix, (columns, rows) = camera._view().matrix[:2, :2], world.map.size
        corners = [(0, 0), (columns, 0), (0, rows), (columns, rows)] @ matrix
        low, extent = corners.min(axis=0), np.ptp(corners, axis=0)
        scale, picture = (
            checks.number("width", width, 1) / extent.max(),
            self._minimaps[world].picture(world),
        )
        size = self._renderer.size
        height = camera_control.ground_under(world, camera, np.floor_divide(size, 2))[2]
        seen = camera.to_world([(0, 0), size], height) @ matrix

        def paint(box: Box) -> None:
            shape, view = ((points - low) * scale + box[:2] for points in (corners, seen))
            self._canvas.line(shape[[0, 1, 3, 2]], self.theme.well, 9, closed=True)
            self._canvas.image(picture, shape[:3], smooth=False)
            self._canvas.line(shape[[0, 1, 3, 2]], self.theme.trim, 2, closed=True)
            with self._canvas.clip(box):
                self._canvas.rect(
                    np.r_[view[0], view[1] - view[0]],
                    (0, 0, 0, 0),
                    border=1,
                    border_color=(1, 1, 1, 0.8),
                )

        if not (held := self.area(tuple(extent * scale), paint)):
            return None
        camera._set_ground(world.map)
        camera.center_on(((held * extent + low) @ np.linalg.inv(matrix)).clip(0, world.map.size))
        return camera.center

    def health_bars(self, world: World, camera: Camera, units: ArrayLike | None = None) -> None:
        """Over those of `units` that are shown, or by default over all that are shown and hurt."""
        ids, table = self._renderer.units_in(), world.units._table
        rows = table.rows(
            ids
            if units is None
            else np.intersect1d(ids, checks.numbers("units", units)).astype(np.int64)
        )
        if (
            world.eyes is not None and world._unit_store.buildings
        ):  # which are shown out of sight too
            rows = rows[
                ~table["footprint"][rows, 0].astype(bool)
                | world.sees(world.eyes, table["position"][rows].clip(0))
            ]
        shares = (table["health"][rows] / table["max_health"][rows]).clip(0, 1)
        rows, shares = (
            (rows, shares) if units is not None else (rows[shares < 1], shares[shares < 1])
        )
        if not len(rows):
            return
        sprites = [world.art.sprite(kind.sprite) for kind in world.units.kinds]
        talls = np.array([_height(sprite) * world.art._scale(sprite) for sprite in sprites])[
            table["kind"][rows]
        ]
        places, zoom = world.units.shown_position(world.units._table["id"][rows]), camera.zoom
        feet = camera.to_screen(places, world.map.height_at(places) + table["lift"][rows, 0])
        wide, tall = np.maximum(talls * zoom * 0.6, 6), np.full(len(rows), min(max(4 * zoom, 2), 5))
        x, y = (feet / self._renderer.pixel_ratio).T
        x, y = x - wide / 2, y - (talls + 4) * zoom - tall
        viewer = world.eyes or 0
        colors = np.where(
            world.teams.hostile(table["team"][rows], viewer)[:, None],
            (0.9, 0.22, 0.16),
            (0.4, 0.85, 0.3),
        )
        self._canvas.rect(np.c_[x - 1, y - 1, wide + 2, tall + 2], (0.05, 0.03, 0.03, 0.8))
        self._canvas.rect(np.c_[x, y, np.ceil(wide * shares), tall], colors)


@lru_cache(maxsize=256)
def _height(sprite: Sprite) -> float:
    """From the pivot to the top of its first frame, in its own pixels."""
    return sprite.pivot[1] - int((sprite.cells[0, 0, :, :, 3] > 127).any(axis=1).argmax())
