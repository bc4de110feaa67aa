"""The debug overlay that F3 steps through: timings, and then views of hidden state."""

from collections import deque
from itertools import pairwise

import numpy as np

from isolume.app.game import Game
from isolume.core.arrays import Array, Positions
from isolume.core.layer import REGION
from isolume.maps.floor import Floor
from isolume.maps.layers import Nav
from isolume.maps.map import Map
from isolume.sim.entities.columns import FLOWING
from isolume.ui.camera_control import top_floor

VIEWS = None, "times", "navigability", "occluders", "regions", "paths"
MAX_TILES, MAX_PATHS = 128, 300
"""The most tiles shaded along each side of the view, and the most paths drawn."""
PATH_COLOR = 0.3, 1, 1, 0.9
COLORS = {
    "blocked": (1, 0.15, 0.1),
    "swim": (0.2, 0.5, 1),
    "slow": (1, 0.8, 0.1),
    "banned": (0.8, 0.3, 1),
}


class Debug:
    """The current debug view, and the timings of the last 60 frames and ticks."""

    def __init__(self) -> None:
        self.view: str | None = None
        self.frames, self.ticks = deque([0.0], 60), deque([0.0], 60)
        """Their durations in seconds."""

    def mark(self, game: Game) -> None:
        """Go to the next view if F3 was pressed, and add its marks.

        Call it before the world is drawn.
        """
        if game.input.pressed("debug"):
            self.view = VIEWS[(VIEWS.index(self.view) + 1) % len(VIEWS)]
        if self.view in VIEWS[:2]:
            return
        if self.view == "navigability":
            _mark_navigability(game)
        elif self.view == "occluders":
            left, top, right, bottom = _box(game)
            _shade(game, _floor(game)._opaque(np.s_[top:bottom, left:right]), (1, 0.2, 0.9))
        elif self.view == "regions":
            corners = _regions(game) * REGION
            boxes = np.c_[corners, np.full(corners.shape, REGION)]
            game.renderer.marks.box(boxes, (1, 1, 0.3, 0.9), 0.08)
        else:
            _mark_paths(game)

    def draw(self, game: Game) -> None:
        """Draw the timings and any labels of regions. Call it after the world is drawn."""
        if self.view is None:
            return
        renderer, world = game.renderer, game.world
        if self.view == "regions":
            regions = _regions(game)
            labels = [
                f"{x}, {y}\nflags {world.flags._values[y, x]:08b}" for x, y in regions.tolist()
            ]
            points = game.camera.to_screen((regions + 0.5) * REGION) / renderer.canvas.pixel_ratio
            renderer.canvas.labels(labels, points, (1, 1, 0.3), size=14, outline=1.5)
        frame, stats = float(np.mean(self.frames)), renderer.stats
        lines = [
            f"{1 / max(frame, 1e-4):.0f} frames a second",
            f"frame {frame * 1000:.1f} ms, worst {max(self.frames) * 1000:.1f}",
            f"tick {np.mean(self.ticks) * 1000:.2f} ms, worst {max(self.ticks) * 1000:.2f}",
            f"{len(world.units):,} units, {stats.instances:,} instances",
            f"{stats.draw_calls} draws, {stats.uploaded_bytes / 1000:.0f} kB uploaded",
            f"F3: {self.view}" + f", floor {_floor(game).number}" * (len(world.map.floors) > 1),
        ]
        at = 12, renderer.canvas.size[1] / 2
        renderer.canvas.text("\n".join(lines), at, size=14, anchor="left", outline=2)


def _floor(game: Game) -> Floor:
    """Return the floor whose tiles are shaded: the camera's, or else the hero's, or the ground."""
    world = game.world
    if game.camera.floor is not None:
        return world.map._floors[top_floor(world, game.camera)]
    return world.map._floors[0 if world.hero is None else int(world.units.floor[world.hero])]


def _shade(game: Game, mask: Array, color: tuple[float, ...]) -> None:
    """Shade the tiles where `mask`, which covers `_box` as [y, x], is not zero."""
    (left, top, _, _), floor = _box(game), _floor(game)
    corners = np.argwhere(mask)[:, ::-1] + (left + 0.06, top + 0.06)
    corners = corners[floor.exists(corners)]
    game.renderer.marks.box(
        np.c_[corners, np.full(corners.shape, 0.88)], (*color, 0.45), floor=floor.number
    )


def _mark_navigability(game: Game) -> None:
    world, (left, top, right, bottom) = game.world, _box(game)
    tiles, floor = np.s_[top:bottom, left:right], _floor(game)
    passable = world._pathfinder.passability.passability().passable[floor.number][tiles] & 3
    nav = floor.nav.store.live[tiles]
    masks = passable == 0, passable == 2, nav & Nav.SLOW, nav & (Nav.NO_TELEPORT | Nav.NO_SPELLS)
    for mask, color in zip(masks, COLORS.values(), strict=True):
        _shade(game, mask, color)


def _mark_paths(game: Game) -> None:
    ids, units, table = game.renderer.units_in(), game.world.units, game.world.units._table
    ids, paths = ids[units.moving(ids)][:MAX_PATHS], []
    for id in ids.tolist():
        row, place = table.rows(id), units.shown_position(id)
        ahead = [place + table["aim"][row]] if table["order"][row] == FLOWING else units.route(id)
        paths.append(np.concatenate([[place], ahead]))
    if paths and len(game.world.map.floors) > 1:
        points, floors = _walk(game.world.map, paths, units.floor[ids])
        game.renderer.marks.line(points, PATH_COLOR, 0.06, floor=floors)
        return
    for path in paths:
        game.renderer.marks.line(path, PATH_COLOR, 0.06)


def _walk(map: Map, paths: list[Positions], floors: Array) -> tuple[Array, Array]:
    """Return (n, k, 2) points along paths that start on some floors, and the floor of each."""
    lengths = [np.r_[0, np.hypot(*np.diff(path, axis=0).T).cumsum()] for path in paths]
    steps = np.arange(0, min(max(each[-1] for each in lengths), MAX_TILES) + 1, 0.5)
    points = np.array(
        [
            np.column_stack([np.interp(steps, along, axis) for axis in path.T])
            for path, along in zip(paths, lengths, strict=True)
        ]
    )
    walked = [floors]
    for start, end in pairwise(points.swapaxes(0, 1).copy()):
        walked.append(map._surface.floors_after(start, walked[-1], end))
    return points, np.transpose(walked)


def _box(game: Game) -> tuple[int, int, int, int]:
    view, middle = game.camera._view(), np.array(game.camera.center)
    box = view.tiles_under(view.window, game.world.map.shape)
    left, top = np.maximum(box[:2], middle - MAX_TILES // 2).astype(int).tolist()
    right, bottom = np.minimum(box[2:], middle + MAX_TILES // 2).clip(0).astype(int).tolist()
    return left, top, right, bottom


def _regions(game: Game) -> Array:
    left, top, right, bottom = _box(game)
    across = range(left // REGION, -(-right // REGION))
    down = range(top // REGION, -(-bottom // REGION))
    return np.array([(x, y) for y in down for x in across], int).reshape(-1, 2)
