"""Placing a building with the mouse, or dragging out a line of walls."""

import numpy as np

from isolume.app.game import Game
from isolume.core.arrays import Positions
from isolume.render.marks import FREE, TAKEN, Marks
from isolume.render.picking import Hit
from isolume.sim.entities.kind import UnitKind
from isolume.sim.world import World


def tiles_between(start: tuple[int, int], end: tuple[int, int]) -> Positions:
    """Return the middles of a line of tiles, each of which shares a side with the last."""
    by = np.subtract(end, start)
    steps = np.arange(abs(by).sum() + 1)
    along_x = np.rint(steps * abs(by[0]) / max(steps[-1], 1))
    tiles: Positions = np.c_[along_x, steps - along_x] * np.sign(by) + start + 0.5
    return tiles


def show_sites(
    world: World, marks: Marks, kind: UnitKind, start: Hit, end: Hit, most: float
) -> Positions:
    """Preview what a drag from `start` to `end` builds, and return those places, up to `most`."""
    if not kind.wall:
        place: Positions = np.clip([end.point[:2]], 0, world.map.size)
        return place[: marks.preview(world, kind.sprite, place[0], 0, most >= 1, floor=end.floor)]
    places, floor = tiles_between(start.tile, end.tile), start.floor
    free = world.can_build(kind.sprite, places, floor=floor)
    if world.eyes is not None:  # or the colours would reveal what the fog hides
        free &= world.sees(world.eyes, places, floor=floor)
    free &= free.cumsum() <= most
    areas = np.c_[places - 0.46, np.full((len(places), 2), 0.92)]
    marks.box(areas, np.where(free[:, None], FREE, TAKEN), floor=floor)
    return places.compress(free, axis=0)


def end_of_drag(game: Game, kind: UnitKind, start: Hit) -> Hit:
    """Return where a drag that builds has come to. A wall stays level past the edge of a deck."""
    hit = game.ground_at(game.input.cursor)
    if not kind.wall or hit.floor >= start.floor:
        return hit
    z, last = start.point[2], np.subtract(game.world.map.size, 1e-3)
    x, y = game.camera.to_world(game.input.cursor, z).clip(0, last).tolist()
    return Hit("tile", None, (int(x), int(y)), (x, y, z), start.floor)
