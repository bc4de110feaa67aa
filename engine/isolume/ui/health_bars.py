"""Health bars over the units in view, drawn in two batches."""

import numpy as np
from numpy.typing import ArrayLike

from isolume.core import checks
from isolume.core.arrays import Rows
from isolume.render.camera import Camera
from isolume.render.extract import Extract
from isolume.render.renderer import Renderer
from isolume.sim.world import World

HOSTILE, FRIENDLY, BACKING = (0.9, 0.22, 0.16), (0.4, 0.85, 0.3), (0.05, 0.03, 0.03, 0.8)


def draw_health_bars(
    renderer: Renderer, world: World, camera: Camera, ids: ArrayLike | None
) -> None:
    """Draw a bar over each of `ids` that is in view, or with None over each that is hurt."""
    table = world.units._table
    is_hurt = table["health"] < table["max_health"]
    if ids is None and not (is_hurt & (table["id"] >= 0)).any():
        return
    rows = _visible_rows(renderer, world, ids)
    if ids is None:
        rows = rows[is_hurt[rows]]
    rows = table.rows(renderer._uncovered(table["id"][rows]))
    shares = (table["health"][rows] / table["max_health"][rows]).clip(0, 1)
    if not len(rows):
        return
    clips, which = np.unique(table["idle_clip"][rows], return_inverse=True)
    sprites = [world.art._clips[clip].sprite for clip in clips]
    own_heights = np.array([world.art._pixels_tall(each) for each in sprites])
    walls = np.array([kind.wall for kind in world.units.kinds])[table["kind"][rows]]
    heights, zoom = own_heights[which] * table["scale"][rows], camera.zoom
    zoom *= renderer.pixel_ratio / renderer.canvas.pixel_ratio
    places = world.units.shown_position(table["id"][rows])
    above = table["altitude"][rows, 0] + table["lift"][rows] + walls
    feet = camera.to_screen(places, Extract.of(world).heights_of(rows) + above)
    wide = np.maximum(np.maximum(heights, 40 * (walls > 0)) * zoom * 0.6, 6)
    tall = np.full(len(rows), min(max(4 * zoom, 2), 5))
    x, y = (feet / renderer.canvas.pixel_ratio).T
    x, y = x - wide / 2, y - (heights + 4) * zoom - tall
    hostile = world.teams.hostile(table["team"][rows], world.eyes or 0)
    colors = np.where(hostile[:, None], HOSTILE, FRIENDLY)
    renderer.canvas.rect(np.c_[x - 1, y - 1, wide + 2, tall + 2], BACKING)
    renderer.canvas.rect(np.c_[x, y, np.ceil(wide * shares), tall], colors)


def _visible_rows(renderer: Renderer, world: World, ids: ArrayLike | None) -> Rows:
    """Return the rows of the units that were drawn and are in sight, among `ids` if given."""
    table, drawn = world.units._table, renderer.units_in()
    if ids is not None:
        drawn = np.intersect1d(drawn, checks.numbers("units", ids)).astype(np.int64)
    rows: Rows = table.rows(drawn)
    if world.eyes is not None and world._unit_store.buildings:
        # On a client a building is drawn under the fog too, where its health may be out of date.
        is_building = table["footprint"][rows, 0].astype(bool)
        places, floors = table["position"][rows].clip(0), table["floor"][rows]
        rows = rows[~is_building | world.sees(world.eyes, places, floor=floors)]
    return rows
