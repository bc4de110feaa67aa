"""A map: its layers, and what stands on them."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from isolume.art.fluid import FluidStyle
from isolume.art.library import Art, Texture, Tile
from isolume.art.sprite import Sprite
from isolume.core import checks, garbage
from isolume.core.arrays import Array, Mask
from isolume.core.bounds import Bounds
from isolume.core.errors import Error
from isolume.core.journal import Journal, command
from isolume.core.layer import Layer, LayerSpec, Store, assign, tiles_of
from isolume.core.schema import declare_own, specs_of, typed_default
from isolume.maps.feature import Features
from isolume.maps.flags import Flags
from isolume.maps.gates import GateMask
from isolume.maps.image_layer import LOOKS, ImageLayer
from isolume.maps.layers import IMAGE_TILES, MapLayers, Nav
from isolume.maps.projection import Projection
from isolume.maps.scenery import Scenery
from isolume.maps.surface import Surface

LARGEST_MAP = 4096
MAX_OWN_LAYERS = 64
PROPERTIES = "properties", "layer_properties", "tile_properties"
"""The attributes of a map that hold plain data."""


def map_bytes(tiles: int, image_layers: int = 0) -> int:
    """Return about how much memory a map takes, however few bytes stand for it in a file."""
    return (1 << 20) + tiles * (48 + 2 * image_layers)


class Map(MapLayers):
    """Layers with one value per tile, indexed [y, x], and the scenery that stands on them."""

    def __init__(self, width: int, height: int, projection: Projection) -> None:
        self.size = checks.size("a map's width and height", (width, height), LARGEST_MAP)
        """(width, height) in tiles."""
        self.shape = self.size[1], self.size[0]
        """(height, width), which is the shape of each layer."""
        self.projection = checks.instance("projection", projection, Projection)
        """The shape of a tile on screen."""
        self.layers: dict[str, Layer] = {}
        """All its layers by name, with those from `add_layer`."""
        self.background: tuple[float, ...] | None = None
        """The colour around the map, in place of the renderer's."""
        self.image_layers: list[ImageLayer] = []
        """Layers of ready-drawn art, in the order of painting."""
        self.properties: dict[str, Any] = {}
        """Plain data about the map, such as its properties in Tiled."""
        self.layer_properties: dict[str, dict[str, Any]] = {}
        """Plain data about each of Tiled's layers, by name."""
        self.tile_properties: dict[int, dict[str, Any]] = {}
        """Plain data about tiles, by the numbers that image layers hold."""

        garbage.note_allocation(map_bytes(width * height))
        self._bounds = bounds = Bounds(self.size)
        self._journal = journal = Journal()
        journal.register(self, "map")
        self._art = art = Art((projection.tile_width, projection.tile_height), bounds)
        for spec in specs_of(MapLayers, LayerSpec):
            vars(self)[spec.name] = self._add(spec)
        self._surface = Surface(self.height.store, self.fluid.store, self.wall.store)
        self.scenery = Scenery(bounds, art, self._surface, journal)
        """What stands on the map and does not move."""
        self._features = Features()
        self._gates = GateMask(self.shape, self._features)
        self._flags = Flags(
            bounds, self.layers, self.scenery, self._features, art, self._surface.wall_lag, journal
        )

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "background":
            value = None if value is None else checks.color(name, value)
        elif name in vars(self) and not isinstance(getattr(self, name), Layer):
            raise Error(f"a map's {name} is fixed when its world is made")
        assign(self, name, value)

    def __getitem__(self, name: str) -> Layer:
        return checks.choice("layer", name, self.layers)

    def __setitem__(self, name: str, values: ArrayLike) -> None:
        if values is not self[name]:
            self[name][...] = values

    def __contains__(self, name: object) -> bool:
        """Return whether there is a layer by that name."""
        return name in self.layers

    def add_layer(
        self,
        name: str,
        dtype: DTypeLike = np.float32,
        default: float = 0,
        *,
        range: checks.Pair | None = None,
        saved: bool = True,
        replicated: bool = False,
    ) -> Layer:
        """Add a layer of the game's own, such as territory. `map[name]` finds it again.

        Values outside `range` are refused. A server sends it to every client if it is `replicated`.
        If the map has that layer already, as it does after loading, its values stay.
        """
        options = {"range": range, "saved": saved, "replicated": replicated}
        self._declare_layer(name, typed_default(name, dtype, default), options)
        return self[name]

    @command("AddLayer")
    def _declare_layer(self, name: str, default: Array, options: dict[str, Any]) -> None:
        spec = declare_own(LayerSpec, name, default, **options)
        if spec.shape:
            raise Error("a layer holds one number for each tile")
        if name not in self.layers:
            if len(self._own_layers()) >= MAX_OWN_LAYERS:
                raise Error(f"a map has at most {MAX_OWN_LAYERS} layers of the game's own")
            self._add(spec)
        elif not (old := self.layers[name].store.spec).is_own or old.dtype != spec.dtype:
            raise Error(
                f"the map already has a layer called {name!r}, the engine's or of {old.dtype}"
            )
        else:
            spec.check(self.layers[name].store.values, self._bounds)
            vars(old).update(vars(spec))

    def _add(self, spec: LayerSpec) -> Layer:
        fill = self._art.texture(spec.default) if isinstance(spec.default, str) else spec.default
        self.layers[spec.title] = layer = Layer.create(spec, self._bounds, fill)
        layer.store.written = self._written
        return layer

    def _own_layers(self) -> list[LayerSpec]:
        """Return the declarations of the layers that the game has added."""
        return [layer.store.spec for layer in self.layers.values() if layer.store.spec.is_own]

    def _all_layers(self) -> dict[str, Layer]:
        """Return every layer, with the tiles of the image layers, by its name in files."""
        layers = {layer.store.spec.name: layer for layer in self.layers.values()}
        return layers | {f"image {n}": each.tile for n, each in enumerate(self.image_layers)}

    def live(self, layer: str) -> Array:
        """Return a layer as it is now, with the actions of flags laid over it. It is read-only."""
        return np.lib.stride_tricks.as_strided(self[layer].store.live, writeable=False)

    def allows(self, points: ArrayLike, ban: Nav) -> Mask:
        """Return whether the tile under each point is free of a flag, such as `Nav.NO_SPELLS`."""
        bits = checks.integer("ban", ban, 0, sum(Nav))
        free: Mask = self.nav.store.live[self._bounds.tile_index("points", points)] & bits == 0
        return free

    def height_at(self, points: ArrayLike) -> Array:
        """Return the height at which something stands at each (x, y), on land or afloat."""
        return self._surface.height_at(checks.points("points", points))

    def _opaque(self, tiles: Any = ...) -> Mask:
        """Return where an occluder or scenery stops sight and light now."""
        opaque: Mask = self.occluder.store.live[tiles] | (
            self.scenery._opaque_cover.values[tiles] > 0
        )
        return opaque

    @command("AddImageLayer")
    def add_image_layer(self, name: str = "") -> ImageLayer:
        """Add an empty layer of ready-drawn art, painted over those before it."""
        tile = Layer.create(IMAGE_TILES, self._bounds, 0)
        tile.store.written = lambda store: self._record_write(store, store.version)
        self.image_layers.append(layer := ImageLayer(name, tile))
        self._number_image_layers()
        return layer

    def _number_image_layers(self, former: Sequence[ImageLayer] = ()) -> None:
        """Make the journal know each image layer by its present place, and forget the `former`."""
        for layer in former:
            Journal().register(layer, "")
        for number, layer in enumerate(self.image_layers):
            self._journal.register(layer, f"image {number}")

    def _written(self, store: Store) -> None:
        version = store.version  # flag actions over the write raise it again
        self._flags._base_written(store)
        self._record_write(store, version)

    def _record_write(self, store: Store, version: int) -> None:
        if (recording := self._journal.recording) and not recording.muted:
            recording.catch_up()
            for name in (name for name, each in self._all_layers().items() if each.store is store):
                for y, x in np.argwhere(store.versions >= version).tolist():
                    values = store.values[tiles_of(x, y)].copy()
                    self._journal.note("map", "WriteRegion", layer=name, x=x, y=y, values=values)

    # Replays and servers use these commands to repeat what a game does by plain assignment.

    @command("WriteRegion")
    def _write_region(self, layer: str, x: int, y: int, values: ArrayLike) -> None:
        checks.choice("layer", layer, self._all_layers())[tiles_of(x, y)] = values

    @command("AddArt")
    def _add_art(
        self,
        textures: list[Texture],
        fluids: list[FluidStyle],
        sprites: list[Sprite],
        tiles: list[Tile],
    ) -> None:
        for texture in textures:
            self._art.texture(texture.pixels, texture.span, texture.smooth)
        for style in fluids:
            self._art.fluid(style)
        for sprite in sprites:
            self._art._clip(self._art.sprite(sprite))
        self._art._put_tiles(tiles)

    def _looks(self) -> list[Any]:
        """Return the colours, and how image layers are shown, as `_set_looks` takes them."""
        layers = [{name: getattr(layer, name) for name in LOOKS} for layer in self.image_layers]
        return [self.background, np.asarray(self._art.team_colors).tolist(), layers]

    @command("SetLooks")
    def _set_looks(self, background: Any, team_colors: ArrayLike, layers: list[Any]) -> None:
        colors = checks.numbers("team colours", team_colors)
        checks.within("a team's colour is out of range", colors, 0, 1)
        self.background, self._art.team_colors[:] = background, colors
        for layer, looks in zip(self.image_layers, layers, strict=False):
            for name in LOOKS:
                setattr(layer, name, looks[name])

    @command("ArrangeImageLayers")
    def _arrange_image_layers(self, layers: list[Any]) -> None:
        """Replace the image layers. Each item is an old layer's index, or new (tiles, pieces)."""
        old, new = list(self.image_layers), []
        for each in layers:
            if isinstance(each, int):
                new.append(old[checks.integer("an image layer", each, 0, len(old) - 1)])
            else:
                new.append(layer := self.add_image_layer())
                layer.tile[:] = each[0]
                layer._pieces.load(copy.deepcopy(each[1]))
                layer._pieces.check(self._bounds)
        self.image_layers[:] = new
        self._number_image_layers(old)
