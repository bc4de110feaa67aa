"""A map: its layers, and what follows from them."""

import copy
from collections.abc import Callable, Sequence
from enum import IntFlag
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from isolume import checks, garbage
from isolume.errors import Error
from isolume.jit import Array
from isolume.maps.art import Art, Texture, Tile
from isolume.maps.feature import Features
from isolume.maps.flags import Flags
from isolume.maps.fluid import FluidStyle
from isolume.maps.image_layer import LOOKS, ImageLayer
from isolume.maps.journal import Journal, recorded
from isolume.maps.layer import (
    Changes,
    Layer,
    Store,
    assign,
    region_shape,
    tiles_of,
    with_neighbours,
)
from isolume.maps.projection import Projection
from isolume.maps.scenery import Scenery
from isolume.maps.sprite import Sprite
from isolume.maps.terrain import Relief, measure_regions, surfaces

LARGEST_MAP = 4096
TALLEST = 100
NO_GROUND = -1
"""In `map.ground`: draw no terrain here."""


def map_bytes(tiles: int, image_layers: int = 0) -> int:
    """Return about how much memory a map takes, however few bytes stand for it in a file."""
    return (1 << 20) + tiles * (48 + 2 * image_layers)


class Nav(IntFlag):
    """Values of `map.nav`. They combine with `|`."""

    WALK = 0
    """No rule of its own."""
    SWIM = 1
    """Only swimmers and fliers cross it."""
    IMPASSABLE = 2
    """Nothing crosses it."""
    NO_TELEPORT = 4
    """No teleport starts or ends here."""
    NO_SPELLS = 8
    """For a game to ask about, with `map.allows`."""
    SLOW = 16
    """It halves the speed of all but fliers."""


class Map:
    """Layers with one value per tile, indexed [y, x], and the scenery that stands on them."""

    def __init__(self, width: int, height: int, projection: Projection) -> None:
        self.size = checks.size("a map's width and height", (width, height), LARGEST_MAP)
        """(width, height) in tiles."""
        self.shape = self.size[1], self.size[0]
        """(height, width), which is the shape of each layer."""
        garbage.note_allocation(map_bytes(width * height))
        self.projection = checks.instance("projection", projection, Projection)
        """The shape of a tile on screen."""
        self.art = art = Art(projection)

        def last_texture() -> int:
            return len(art.textures) - 1

        rule = "holds numbers from art.texture()"
        self.ground = self._layer(f"ground {rule}", "i2", -1, last_texture, art.texture("grass"))
        """The texture on top of each tile, or `NO_GROUND`."""
        self.cliff = self._layer(f"cliff {rule}", "i2", 0, last_texture, art.texture("cliff"))
        """The texture of the cliffs below each tile."""
        self.wall_texture = self._layer(
            f"wall_texture {rule}", "i2", 0, last_texture, art.texture("brick")
        )
        """The texture of each wall."""
        self.rotation = self._layer("rotation is 0 to 3 quarter turns", "u1", 0, 3)
        """Quarter turns of the ground's texture."""
        self.height = self._layer(f"height runs from {-TALLEST} to {TALLEST}", "f4", -100, TALLEST)
        """Of the ground, in tiles."""
        self.wall = self._layer(f"a wall's height runs from 0 to {TALLEST}", "f4", 0, TALLEST)
        """The height of the wall on each tile; 0 is none."""
        self.fluid = self._layer(
            "fluid holds iso.Fluid or numbers from art.fluid()",
            "u1",
            0,
            lambda: len(art.fluids) - 1,
        )
        """An `iso.Fluid`, or a number from `art.fluid`."""
        self.occluder = self._layer("occluder is True or False", "?", 0, 1)
        """Whether each tile stops sight and light."""
        self.light = self._layer("light runs from -1 (night) to +1 (day)", "f4", -1, 1)
        """-1 is always night, 0 follows the day and +1 is always day."""
        self.nav = self._layer("nav holds iso.Nav flags", "u1", 0, sum(Nav))
        """The `iso.Nav` flags of each tile."""
        self.layers = {
            name: layer for name, layer in vars(self).items() if isinstance(layer, Layer)
        }
        """The layers above, by name."""
        self.background: tuple[float, ...] | None = None
        """The colour around the map, in place of the renderer's."""
        self.image_layers: list[ImageLayer] = []
        """Layers of ready-drawn art, in the order of painting."""
        self.properties: dict[str, Any] = {}
        """Plain data about the map, such as its properties in Tiled."""
        self.layer_properties: dict[str, dict[str, Any]] = {}
        """The same for Tiled's layers, by name."""
        self.tile_properties: dict[int, dict[str, Any]] = {}
        """The same for tiles, by the numbers that image layers hold."""
        self.journal = Journal()
        self.journal.enrol(self, "map")
        self.scenery = Scenery(self)
        """What stands on the map and does not move."""
        self.features = Features()
        self.flags = Flags(self)
        for layer in self.layers.values():
            layer.store.written = self._written

        regions = region_shape(self.shape)
        stores = self.height.store, self.fluid.store, self.scenery.deck, self.wall.store
        self._relief_changes = Changes(*stores, self.flags.wall_lag)
        self._height_range = [0.0, 0.0]
        self._level = np.empty(regions, np.float32)
        self._bounds = np.empty((*regions, 2), np.float32)

    def _layer(
        self, rule: str, dtype: DTypeLike, low: int, high: int | Callable[[], int], fill: int = 0
    ) -> Layer:
        whole = np.dtype(dtype).kind != "f"

        def check(values: Array) -> None:
            checks.within(rule, values, low, high() if callable(high) else high, whole)

        return Layer.create(self.shape, dtype, check, fill)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "background":
            value = None if value is None else checks.color(name, value)
        elif name in vars(self) and not isinstance(getattr(self, name), Layer):
            raise Error(f"a map's {name} is fixed when its world is made")
        assign(self, name, value)

    def _written(self, store: Store) -> None:
        version = store.version  # flag actions over the write raise it again
        self.flags.base_written(store)
        self._note_write(store, version)

    def _note_write(self, store: Store, version: int) -> None:
        if (tape := self.journal.tape) and not tape.muted:
            tape.catch_up()
            for name in (name for name, each in self.all_layers().items() if each.store is store):
                for y, x in np.argwhere(store.versions >= version).tolist():
                    values = store.values[tiles_of(x, y)].copy()
                    self.journal.note("map", "put_region", name, x, y, values)

    @recorded
    def put_region(self, layer: str, x: int, y: int, values: ArrayLike) -> None:
        """Write one whole region of a layer, as a replay or a server gives it."""
        checks.choice("layer", layer, self.all_layers())[tiles_of(x, y)] = values

    @recorded
    def put_art(
        self,
        textures: list[Texture],
        fluids: list[FluidStyle],
        sprites: list[Sprite],
        tiles: list[Tile],
    ) -> None:
        """Number the art that was added to the world that a replay or a server is of."""
        for texture in textures:
            self.art.texture(texture.pixels, texture.span, texture.smooth)
        for style in fluids:
            self.art.fluid(style)
        for sprite in sprites:
            self.art.clip(self.art.sprite(sprite))
        self.art.put_tiles(tiles)

    def looks(self) -> list[Any]:
        """What a game sets by plain assignment: colours, and how image layers are shown."""
        layers = [{name: getattr(layer, name) for name in LOOKS} for layer in self.image_layers]
        return [self.background, np.asarray(self.art.team_colors).tolist(), layers]

    @recorded
    def put_looks(self, background: Any, team_colors: ArrayLike, layers: list[Any]) -> None:
        colors = checks.numbers("team colours", team_colors)
        checks.within("a team's colour is out of range", colors, 0, 1)
        self.background, self.art.team_colors[:] = background, colors
        for layer, looks in zip(self.image_layers, layers, strict=False):
            for name in LOOKS:
                setattr(layer, name, looks[name])

    def all_layers(self) -> dict[str, Layer]:
        """With the tiles of the image layers."""
        return self.layers | {f"image {n}": each.tile for n, each in enumerate(self.image_layers)}

    def live(self, layer: str) -> Array:
        """A layer as it is now, with the actions of flags laid over it. It is read-only."""
        values = checks.choice("layer", layer, self.layers).store.live
        return np.lib.stride_tricks.as_strided(values, writeable=False)

    def opaque(self, tiles: Any = ...) -> Array:
        """Bool [y, x]: where an occluder or scenery stops sight and light now."""
        opaque: Array = self.occluder.store.live[tiles] | (self.scenery.screen.values[tiles] > 0)
        return opaque

    def tile_index(self, name: str, points: ArrayLike) -> tuple[Array, Array]:
        """An index [y, x] of the tiles under points on the map."""
        tiles = np.minimum(self.places(name, points).astype(np.int64), np.subtract(self.size, 1))
        return tiles[..., 1], tiles[..., 0]

    def allows(self, points: ArrayLike, ban: Nav) -> Array:
        """Whether the tile under each point is free of a flag, such as `Nav.NO_SPELLS`."""
        bits = checks.integer("ban", ban, 0, sum(Nav))
        free: Array = self.nav.store.live[self.tile_index("points", points)] & bits == 0
        return free

    @recorded
    def add_image_layer(self, name: str = "") -> ImageLayer:
        """An empty layer of ready-drawn art, painted over those before it."""
        art = self.art
        tile = self._layer(
            "tile holds numbers from art.tile()", "u2", 0, lambda: len(art.tiles) - 1
        )
        tile.store.written = lambda store: self._note_write(store, store.version)
        layer = ImageLayer(name, tile)
        self.image_layers.append(layer)
        self.number_image_layers()
        return layer

    def number_image_layers(self, former: Sequence[ImageLayer] = ()) -> None:
        """Make the journal know each image layer by its present place, and forget the `former`."""
        for layer in former:
            Journal().enrol(layer, "")
        for number, layer in enumerate(self.image_layers):
            self.journal.enrol(layer, f"image {number}")

    @recorded
    def put_image_layers(self, layers: list[Any]) -> None:
        """Rearrange the image layers. Each is an old one's place, or its tiles and its pieces."""
        old, new = list(self.image_layers), []
        for each in layers:
            if isinstance(each, int):
                new.append(old[checks.integer("an image layer", each, 0, len(old) - 1)])
            else:
                new.append(layer := self.add_image_layer())
                layer.tile[:] = each[0]
                layer.pieces.load(copy.deepcopy(each[1]))
                layer.tile.store.check(layer.pieces["tile"])
        self.image_layers[:] = new
        self.number_image_layers(old)

    def places(self, name: str, points: ArrayLike) -> Array:
        """`points` as float64, refused unless all are on the map."""
        places = checks.points(name, points)
        width, height = self.size
        flat = places.reshape(-1, 2)
        if flat.size and (flat.min() < 0 or flat[:, 0].max() > width or flat[:, 1].max() > height):
            x, y = flat[((flat < 0) | (flat > self.size)).any(axis=1)][0]
            raise Error(f"{name}: ({x:g}, {y:g}) is off the {width}x{height} map")
        return places

    def place(self, name: str, point: ArrayLike) -> checks.Pair:
        x, y = checks.pair(name, point)
        if not (0 <= x <= self.size[0] and 0 <= y <= self.size[1]):
            self.places(name, point)
        return x, y

    def height_at(self, points: ArrayLike) -> Array:
        """The height at which something stands at each (x, y): on ground, on a deck or afloat."""
        places = checks.points("points", points)
        return surfaces(self.relief(), places.reshape(-1, 2)).reshape(places.shape[:-1])[()]

    def relief(self) -> Relief:
        """The surface as kernels read it, brought up to date."""
        height, fluid = self.height.store.live, self.fluid.store.live
        relief = Relief(height, fluid, self.scenery.deck.values, self._level)
        if (changed := self._relief_changes.take()) is not None:
            regions = np.argwhere(with_neighbours(changed)).copy()
            measure_regions(
                relief, self.wall.store.live, self.flags.wall_lag.values, regions, self._bounds
            )
            self._height_range[:] = float(self._bounds.min()), float(self._bounds.max())
        return relief

    @property
    def relief_version(self) -> int:
        """Rises whenever the ground, a deck or a wall changes shape."""
        return self._relief_changes.version

    def height_range(self) -> tuple[float, float]:
        """The lowest and highest of `region_bounds`."""
        self.relief()
        return self._height_range[0], self._height_range[1]

    def region_bounds(self) -> Array:
        """[y, x, 2]: heights that no ground, face or wall of a region goes below or above."""
        self.relief()
        return self._bounds
