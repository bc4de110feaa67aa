"""A small picture of the whole map, with its fog and the units in sight."""

from itertools import pairwise

import numpy as np

from isolume.core.arrays import Array, Mask, Positions, Rows
from isolume.core.checks import Pair
from isolume.core.layer import Store
from isolume.core.table import Table
from isolume.maps.changes import FloorChanges
from isolume.maps.floor import Floor
from isolume.maps.map import Map
from isolume.maps.terrain import NO_DECK, PIT_LEVEL
from isolume.render.camera import Camera
from isolume.render.canvas.canvas import Canvas
from isolume.render.canvas.quads import Box
from isolume.render.picking import Hit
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
        self._map, self._changes = map, FloorChanges(map, _drawn_stores)
        self._time = -1.0
        self._terrain: list[tuple[Array, Mask]] = []
        """For each floor, the colour of each texel and whether it has a tile there."""
        self._picture: Array = np.zeros((0, 0, 3))
        self._ground: tuple[object, Array] = None, self._picture
        """The picture without its units, after what it depends on."""
        self._floors: Array = np.zeros((0, 0), np.uint8)
        """The floor that each texel shows."""
        self._terrain_key: object = None
        self._key: object = None
        self._height_key: object = None
        self._height = 0.0
        self.shown: tuple[MinimapView, Box] | None = None
        """How and where it was last painted."""
        self.is_giving_order = False
        """Whether the click that is held has given an order, and so must not move the camera."""

    def picture(self, world: World, top_floor: int | None = None) -> Array:
        """Return the picture as uint8 [y, x, RGB], with a texel for each tile or block of tiles.

        Terrain and fog are drawn again only if they change, and fog and units a few times a second.
        """
        if self._map is not (map := world._shown_map):
            self._map, self._changes = map, FloorChanges(map, _drawn_stores)
        floors, clock = map._floors, world._clock
        land = (
            self._changes,
            self._changes.version,
            [x.tile.store.version for x in map.image_layers],
        )
        if land != self._terrain_key:
            self._terrain_key = land
            self._terrain = [_terrain(world, map, floor, self._stride) for floor in floors]
        count = len(floors if top_floor is None else floors[: top_floor + 1])
        # While time runs, units do not decide when it is drawn, or hidden ones would show by that.
        before, self._time = self._time, clock.ticks + clock.fraction
        moment = int(world.time * REDRAWS), before == self._time and world.units._table.version
        if (key := (land, moment, count, world.eyes, world.sight_mode)) != self._key:
            fog = world.eyes is not None and world._memory.levels_key(world.eyes)
            if self._ground[0] != (ground_key := (land, count, fog)):
                self._ground = ground_key, self._stacked(world, count)
            self._key, self._picture = key, self._with_units(world, self._ground[1].copy(), count)
        return self._picture

    def view(self, world: World, camera: Camera, width: float) -> "MinimapView":
        """Return it as a camera shows it, with its longer side `width` points long."""
        # Finding the ground is slow, and an error in its height of a tile would not show.
        (x, y), (across, down) = camera.center, camera._view().size
        key = round(x), round(y), round(camera.elevation), camera.turns, self._changes.version
        if self._height_key != key:
            self._height_key = key
            self._height = camera_control.ground_under(world, camera, (across // 2, down // 2))[2]
        return MinimapView(world, camera, self._height, width)

    def tile_at(self, world: World, place: Positions) -> Hit:
        """Return a hit on the floor that the picture shows at an (x, y), or at the nearest edge."""
        x, y = place.clip(0, world.map.size).tolist()
        row, column = map(int, world.map._bounds.tile_index("", (x, y)))
        floor = int(self._floors[row // self._stride, column // self._stride])
        z = float(np.nan_to_num(world._memory.heights(world.eyes, np.array([(x, y)]), floor)[0]))
        return Hit("tile", None, (column, row), (x, y, z), floor)

    def hit_at(self, world: World, point: Array) -> Hit | None:
        """Return what the minimap shows at a point of the canvas, or None if it is not there."""
        if self.shown is None:
            return None
        view, box = self.shown
        x, y = (point - box[:2]) / box[2:]
        return self.tile_at(world, view.place_at((x, y))) if 0 <= x <= 1 and 0 <= y <= 1 else None

    def _stacked(self, world: World, count: int) -> Array:
        """Lay the first floors over one another, each in its own fog. Unknown ones are left out."""
        picture, whole_map = np.zeros_like(self._terrain[0][0]), (0, 0, *world.map.size)
        self._floors = np.zeros(picture.shape[:2], np.uint8)
        if (eyes := world.eyes) is not None:
            fog = world._memory.levels(eyes, whole_map, count, self._stride)
        for floor, (colors, present) in enumerate(self._terrain[:count]):
            if eyes is not None:
                colors, present = colors * (fog[floor, ..., None] / 255), present & (fog[floor] > 0)
            np.copyto(picture, colors, where=present[..., None])
            self._floors[present] = floor
        return picture.clip(0, 255).astype(np.uint8)

    def _with_units(self, world: World, picture: Array, floor_count: int) -> Array:
        table, eyes = world.units._table, world.eyes
        remembered, shown = world._memory.buildings(eyes), table["id"] >= 0
        if eyes is not None:
            rows, visibility = np.flatnonzero(shown), world._visibility
            places = table["position"][rows].clip(0, world.map.size)
            shown[rows] = visibility.sees(eyes, places, table["floor"][rows])
            shown[rows] |= visibility.remembers(eyes, rows)
            shown[remembered.unit_rows] = False
        for each, which in (remembered.table, remembered.unseen), (table, shown):
            if len(rows := np.flatnonzero(which)):
                self._paint(
                    picture, world.art.team_colors, each, rows[each["floor"][rows] < floor_count]
                )
        return picture

    def _paint(self, picture: Array, team_colors: Array, table: Table, rows: Rows) -> None:
        rows = rows[:: len(rows) // 50_000 + 1]  # more would only land on the same texels
        places, sizes = table["position"][rows], table["footprint"][rows]
        x, y = (
            np.minimum(places // self._stride, np.subtract(picture.shape[1::-1], 1)).astype(int).T
        )
        # Each unit is a dot of 2×2 texels.
        y, x = (y - [[0], [0], [1], [1]]).clip(0), (x - [[0], [1], [0], [1]]).clip(0)
        picture[y, x] = colors = team_colors[table["team"][rows]] * 205 + 50
        for index in np.flatnonzero(sizes[:, 0]):
            box = np.r_[places[index] - sizes[index] / 2, places[index] + sizes[index] / 2]
            picture[_texels_under(box.astype(int).tolist(), self._stride)] = colors[index]


class MinimapView:
    """The minimap as one frame shows it: projected and turned as the camera shows the map."""

    def __init__(self, world: World, camera: Camera, ground: float, width: float) -> None:
        """Fit the map's longer side to `width` points. The camera looks at the height `ground`."""
        self._matrix, (columns, rows) = camera._view().matrix[:2, :2], world.map.size
        self._corners = [(0, 0), (columns, 0), (0, rows), (columns, rows)] @ self._matrix
        self._low, self._extent = self._corners.min(axis=0), np.ptp(self._corners, axis=0)
        self._scale = width / self._extent.max()
        self.size: Pair = tuple(self._extent * self._scale)
        right, bottom = camera._view().size
        self._seen = camera.to_world([(0, 0), (right, 0), (right, bottom), (0, bottom)], ground)
        self._map_size = columns, rows

    def paint(self, canvas: Canvas, theme: Theme, picture: Array, box: Box) -> None:
        """Paint the picture in a box, with its frame and the outline of what the camera sees."""
        shape = (self._corners - self._low) * self._scale + box[:2]
        # As tuples, since the canvas caches what it can hash.
        frame = tuple(map(tuple, shape[[0, 1, 3, 2]].tolist()))
        canvas.image(picture, shape[:3], smooth=False)
        canvas.line(frame, theme.well, 5, closed=True)
        canvas.line(frame, theme.trim, 2, closed=True)
        if sides := _sides_within(self._seen.tolist(), self._map_size):
            outline = (sides @ self._matrix - self._low) * self._scale + box[:2]
            canvas.line(np.floor(outline) + 0.5, (1, 1, 1, 0.8))

    def place_at(self, shares: Pair) -> Positions:
        """Return the (x, y) in tiles at a point of the box, from (0, 0) to (1, 1)."""
        place: Positions = (shares * self._extent + self._low) @ np.linalg.inv(self._matrix)
        return place


def _sides_within(corners: list[list[float]], size: tuple[int, int]) -> list[list[Pair]]:
    """Return the two ends of each side of a polygon, clipped to a map (Liang–Barsky)."""
    sides = []
    for (x, y), (to_x, to_y) in pairwise([*corners, corners[0]]):
        first, last = 0.0, 1.0
        for start, step, most in (x, to_x - x, size[0]), (y, to_y - y, size[1]):
            enters, leaves = sorted((edge - start) / (step or 1e-9) for edge in (0, most))
            first, last = max(first, enters), min(last, leaves)
        if first < last:
            sides.append([(x + (to_x - x) * at, y + (to_y - y) * at) for at in (first, last)])
    return sides


def _drawn_stores(floor: Floor) -> list[Store]:
    layers = floor.ground, floor.height, floor.wall, floor.fluid
    return [*(layer.store for layer in layers), floor._cover, floor._deck]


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


def _terrain(world: World, map: Map, floor: Floor, stride: int) -> tuple[Array, Mask]:
    """Return every `stride`-th tile's colour, as float [y, x, RGB] to 255, and if it exists."""
    art, tiles = world.art, np.s_[::stride, ::stride]
    ground, height, wall, fluid = (
        floor[name].store.live[tiles] for name in ("ground", "height", "wall", "fluid")
    )
    textures = np.array([*(_mean_color(each.pixels)[:3] for each in art._textures), (0, 0, 0)])
    colors = textures[ground]
    for layer in map.image_layers:
        if layer.visible and layer.floor == floor.number:
            used, which = np.unique(layer.tile[tiles], return_inverse=True)
            sprites = [tile and art._sprite_of(tile) for tile in (art._tiles[n] for n in used)]
            paint = np.array([_mean_color(s.cells[0, 0]) if s else np.zeros(4) for s in sprites])[
                which
            ]
            colors += (paint[..., :3] - colors) * (paint[..., 3:] * 3).clip(0, layer.opacity)
    colors *= ((height >= PIT_LEVEL) * (1 + height.clip(-1, 4) * 0.06))[..., None]
    fluids = np.array([np.add(s.shallow, s.deep) * 140 if s else (0, 0, 0) for s in art._fluids])
    wet = (fluid > 0) & ((height <= 0) | (floor.number > 0))
    colors[wet] = fluids[fluid[wet]]
    cover = floor._cover.values[tiles].copy()
    for *box, number in world._unit_store.buildings.boxes.values():
        if map is world.map and number == floor.number:  # fog may hide them, so they go with units
            cover[_texels_under(box, stride)] -= 1
    colors[cover > 0] *= 0.6
    colors[floor._deck.values[tiles] != NO_DECK] = DECK
    colors[wall > 0] = 200, 195, 185
    y, x = np.ogrid[: map.shape[0] : stride, : map.shape[1] : stride]
    return colors, map._surface.has_tiles(floor.number, y, x)
