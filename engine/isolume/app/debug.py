"""The debug overlay that F3 steps through: timings, and then views of hidden state."""

from collections import deque

import numpy as np

from isolume.app.game import Game
from isolume.core.arrays import Array
from isolume.core.layer import REGION
from isolume.maps.layers import Nav
from isolume.sim.entities.columns import FLOWING

VIEWS = None, "times", "navigability", "occluders", "regions", "paths"
MAX_TILES, MAX_PATHS = 128, 300
"""The most tiles shaded along each side of the view, and the most paths drawn."""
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
            _shade(game, game.world.map._opaque(np.s_[top:bottom, left:right]), (1, 0.2, 0.9))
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
            f"F3: {self.view}",
        ]
        at = 12, renderer.canvas.size[1] / 2
        renderer.canvas.text("\n".join(lines), at, size=14, anchor="left", outline=2)


def _shade(game: Game, mask: Array, color: tuple[float, ...]) -> None:
    """Shade the tiles where `mask`, which covers `_box` as [y, x], is not zero."""
    left, top, _, _ = _box(game)
    corners = np.argwhere(mask)[:, ::-1] + (left + 0.06, top + 0.06)
    game.renderer.marks.box(np.c_[corners, np.full(corners.shape, 0.88)], (*color, 0.45))


def _mark_navigability(game: Game) -> None:
    world, (left, top, right, bottom) = game.world, _box(game)
    tiles = np.s_[top:bottom, left:right]
    passable = world._pathfinder.passability.passability().passable[0][tiles] & 3
    nav = world.map.live("nav")[tiles]
    masks = passable == 0, passable == 2, nav & Nav.SLOW, nav & (Nav.NO_TELEPORT | Nav.NO_SPELLS)
    for mask, color in zip(masks, COLORS.values(), strict=True):
        _shade(game, mask, color)


def _mark_paths(game: Game) -> None:
    ids, units, table = game.renderer.units_in(), game.world.units, game.world.units._table
    for id in ids[units.moving(ids)][:MAX_PATHS].tolist():
        row, place = table.rows(id), units.shown_position(id)
        ahead = [place + table["aim"][row]] if table["order"][row] == FLOWING else units.route(id)
        game.renderer.marks.line(np.concatenate([[place], ahead]), (0.3, 1, 1, 0.9), 0.06)


def _box(game: Game) -> tuple[int, int, int, int]:
    view, middle = game.camera._view(), np.array(game.camera.center)
    box = view.tiles_under(view.window, game.world.map.shape)
    left, top = np.maximum(box[:2], middle - MAX_TILES // 2).astype(int).tolist()
    right, bottom = np.minimum(box[2:], middle + MAX_TILES // 2).clip(0).astype(int).tolist()
    return left, top, right, bottom


def _regions(game: Game) -> Array:
    left, top, right, bottom = _box(game)
    across, down = (
        range(left // REGION, -(-right // REGION)),
        range(top // REGION, -(-bottom // REGION)),
    )
    return np.array([(x, y) for y in down for x in across], int).reshape(-1, 2)
