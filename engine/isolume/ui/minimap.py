"""A small picture of the whole map, with its fog and the units in sight."""

import numpy as np

from isolume.core.arrays import Array, Positions
from isolume.core.checks import Pair
from isolume.core.layer import Changes
from isolume.maps.terrain import NO_DECK, PIT_LEVEL
from isolume.render.camera import Camera
from isolume.render.canvas.canvas import Canvas
from isolume.render.canvas.quads import Box
from isolume.sim.world import World
from isolume.ui import camera_control
from isolume.ui.theme import Theme

MAX_TEXELS = 160
REDRAWS = 8
"""How many times the units are drawn again in a second of play."""
DECK = 150, 110, 70


class Minimap:
    """The cached picture of one world. It does not refer to the world, so that can be freed."""

    def __init__(self, world: World) -> None:
        map = world.map
        self._stride = -(-max(map.size) // MAX_TEXELS)
        stores = (map.layers[name].store for name in ("ground", "height", "wall", "fluid"))
        self._changes = Changes(*stores, map._cover, map._deck)
        self._terrain = self._picture = np.zeros((0, 0, 3))
        self._terrain_key: object = None
        self._key: object = None

    def picture(self, world: World) -> Array:
        """Return the picture as uint8 [y, x, RGB], with a texel for each tile or block of tiles.

        The terrain is drawn again only when it changes, and the fog and units a few times a second.
        """
        land = self._changes.version, [layer.tile.store.version for layer in world.map.image_layers]
        if land != self._terrain_key:
            self._terrain_key, self._terrain = land, _terrain(world, self._stride)
        key = land, int(world.time * REDRAWS), len(world.units), world.eyes, world.sight_mode
        if key != self._key:
            self._key, self._picture = key, self._with_fog_and_units(world)
        return self._picture

    def _with_fog_and_units(self, world: World) -> Array:
        picture, table, eyes = self._terrain.copy(), world.units._table, world.eyes
        rows = table.living_rows()
        rows = rows[:: len(rows) // 50_000 + 1]  # more would only land on the same texels
        if eyes is not None:
            visibility, whole_map = world._visibility, (0, 0, *world.map.size)
            fog = visibility.levels(eyes, world.sight_mode, whole_map, self._stride)
            picture *= fog[..., None] / 255
            seen = visibility.sees(eyes, table["position"][rows].clip(0, world.map.size))
            rows = rows[seen | visibility.remembers(eyes, rows)]
        last_texel = np.subtract(picture.shape[1::-1], 1)
        x, y = np.minimum(table["position"][rows] // self._stride, last_texel).astype(int).T
        # Each unit is a dot of 2×2 texels.
        y, x = (y - [[0], [0], [1], [1]]).clip(0), (x - [[0], [1], [0], [1]]).clip(0)
        picture[y, x] = colors = world.art.team_colors[table["team"][rows]] * 205 + 50
        for index in np.flatnonzero(table["footprint"][rows, 0]):
            box = world._unit_store.buildings.boxes[rows[index]]
            picture[_texels_under(box, self._stride)] = colors[index]
        return picture.clip(0, 255).astype(np.uint8)


class MinimapView:
    """The minimap as one frame shows it: projected and turned as the camera shows the map."""

    def __init__(self, world: World, camera: Camera, screen: tuple[int, int], width: float) -> None:
        """Fit the map's longer side to `width` points. `screen` is the picture's size in pixels."""
        self._matrix, (columns, rows) = camera._view().matrix[:2, :2], world.map.size
        self._corners = [(0, 0), (columns, 0), (0, rows), (columns, rows)] @ self._matrix
        self._low, self._extent = self._corners.min(axis=0), np.ptp(self._corners, axis=0)
        self._scale = width / self._extent.max()
        self.size: Pair = tuple(self._extent * self._scale)
        height = camera_control.ground_under(world, camera, np.floor_divide(screen, 2))[2]
        self._seen = camera.to_world([(0, 0), screen], height) @ self._matrix

    def paint(self, canvas: Canvas, theme: Theme, picture: Array, box: Box) -> None:
        """Paint the picture in a box, with its frame and the outline of what the camera sees."""
        shape, seen = (
            (points - self._low) * self._scale + box[:2] for points in (self._corners, self._seen)
        )
        canvas.line(shape[[0, 1, 3, 2]], theme.well, 9, closed=True)
        canvas.image(picture, shape[:3], smooth=False)
        canvas.line(shape[[0, 1, 3, 2]], theme.trim, 2, closed=True)
        with canvas.clip(box):
            outline = np.r_[seen[0], seen[1] - seen[0]]
            canvas.rect(outline, (0, 0, 0, 0), border=1, border_color=(1, 1, 1, 0.8))

    def place_at(self, shares: Pair) -> Positions:
        """Return the (x, y) in tiles at a point of the box, from (0, 0) to (1, 1)."""
        place: Positions = (shares * self._extent + self._low) @ np.linalg.inv(self._matrix)
        return place


def _texels_under(box: list[int], stride: int) -> tuple[slice, slice]:
    left, top, right, bottom = (-(-side // stride) for side in box)
    return np.s_[top:bottom, left:right]


def _mean_color(pixels: Array) -> Array:
    """Return the mean (r, g, b) of a sample of RGBA pixels, and then their mean opacity."""
    few = (
        pixels[:: len(pixels) // 16 + 1, :: pixels.shape[1] // 16 + 1].reshape(-1, 4).astype(float)
    )
    color: Array = np.r_[few[:, 3] @ few[:, :3] / max(few[:, 3].sum(), 1), few[:, 3].mean() / 255]
    return color


def _terrain(world: World, stride: int) -> Array:
    """Return the colour of every `stride`-th tile, as float [y, x, RGB] from 0 to 255."""
    map, art, tiles = world.map, world.art, np.s_[::stride, ::stride]
    ground, height, wall, fluid = (
        map.live(name)[tiles] for name in ("ground", "height", "wall", "fluid")
    )
    textures = np.array([*(_mean_color(each.pixels)[:3] for each in art._textures), (0, 0, 0)])
    colors = textures[ground]
    for layer in map.image_layers:
        if layer.visible:
            used, which = np.unique(layer.tile[tiles], return_inverse=True)
            sprites = [
                tile and art._clips[tile.clip].sprite for tile in (art._tiles[n] for n in used)
            ]
            paint = np.array([_mean_color(s.cells[0, 0]) if s else np.zeros(4) for s in sprites])[
                which
            ]
            colors += (paint[..., :3] - colors) * (paint[..., 3:] * 3).clip(0, layer.opacity)
    colors *= ((height >= PIT_LEVEL) * (1 + height.clip(-1, 4) * 0.06))[..., None]
    fluids = np.array([np.add(s.shallow, s.deep) * 140 if s else (0, 0, 0) for s in art._fluids])
    wet = (fluid > 0) & (height <= 0)
    colors[wet] = fluids[fluid[wet]]
    cover = map._cover.values[tiles].copy()
    for (
        box
    ) in world._unit_store.buildings.boxes.values():  # fog may hide them, so they go with units
        cover[_texels_under(box, stride)] -= 1
    colors[cover > 0] *= 0.6
    colors[map._deck.values[tiles] != NO_DECK] = DECK
    colors[wall > 0] = 200, 195, 185
    land: Array = colors
    return land
