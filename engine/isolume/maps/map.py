"""A map: its floors, and what stands on them."""

import copy
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from isolume.art import builtin
from isolume.art.artwork import Artwork
from isolume.art.fluid import FluidStyle
from isolume.art.library import Art, Texture, Tile
from isolume.core import checks, garbage
from isolume.core.arrays import Array, Mask
from isolume.core.bounds import Bounds
from isolume.core.errors import BadIndex, Error
from isolume.core.journal import Journal, command
from isolume.core.layer import Layer, LayerSpec, Store, tiles_of
from isolume.core.schema import declare_own, typed_default
from isolume.maps.feature import MAX_FLOORS, Feature, Features
from isolume.maps.flags import Flags
from isolume.maps.floor import Floor
from isolume.maps.gates import GateMask
from isolume.maps.image_layer import LOOKS, ImageLayer
from isolume.maps.layers import IMAGE_TILES, Nav, layer_key
from isolume.maps.links import Link, LinkVersions
from isolume.maps.projection import Projection
from isolume.maps.scenery import Scenery
from isolume.maps.surface import Surface

LARGEST_MAP = 4096
MAX_NODES = 8 * LARGEST_MAP**2
"""The limit on floors times tiles."""
MAX_OWN_LAYERS, MAX_IMAGE_LAYERS = 64, 1024
PROPERTIES = "properties", "layer_properties", "tile_properties"
"""The attributes of a map that hold plain data."""


def map_bytes(tiles: int, image_layers: int = 0) -> int:
    """Return about how much memory a map takes, however few bytes stand for it in a file."""
    return (1 << 20) + tiles * (48 + 2 * image_layers)


class Floors(tuple[Floor, ...]):
    """A map's floors. A number that is not that of a floor raises an `Error`."""

    def __getitem__(self, number: Any) -> Any:
        try:
            return super().__getitem__(number)
        except (IndexError, TypeError):
            raise BadIndex(
                f"there is no floor {number!r}, as the map has {len(self)}; "
                "map.add_floor() adds one"
            ) from None


class Map(Floor):
    """The ground, which is floor 0, with the floors above it and the scenery on them."""

    def __init__(
        self, width: int, height: int, projection: Projection, art: Art | None = None
    ) -> None:
        """With `art`, it shares that of another map."""
        self.size = checks.size("a map's width and height", (width, height), LARGEST_MAP)
        """(width, height) in tiles."""
        self.shape = self.size[1], self.size[0]
        """(height, width), which is the shape of each layer."""
        self.projection = checks.instance("projection", projection, Projection)
        """The shape of a tile on screen."""
        self.background: tuple[float, ...] | None = None
        """The colour around the map, in place of the renderer's."""
        self.image_layers: list[ImageLayer] = []
        """Layers of ready-drawn art, of all floors, in the order of painting."""
        self.properties: dict[str, Any] = {}
        """Plain data about the map, such as its properties in Tiled."""
        self.layer_properties: dict[str, dict[str, Any]] = {}
        """Plain data about each of Tiled's layers, by name."""
        self.tile_properties: dict[int, dict[str, Any]] = {}
        """Plain data about tiles, by the numbers that image layers hold."""

        garbage.note_allocation(map_bytes(width * height))
        bounds, self._journal = Bounds(self.size), Journal()
        self._journal.register(self, "map")
        art = art or Art((projection.tile_width, projection.tile_height), projection._rise, bounds)
        super().__init__(0, bounds, art, Surface(self.shape, self.image_layers), self._written)
        self._floors: list[Floor] = [self]
        self._write_watchers: list[Callable[[Store, Any], object]] = []
        bounds.lists["floors"] = partial(list, self._surface.floors)
        self.scenery = Scenery(bounds, art, self._floors, self._journal)
        """What stands on the map and does not move."""
        self._features = Features()
        self._gates = GateMask(self._floors, self._features)
        self._links = LinkVersions(self.shape, self._features)
        self._flags = Flags(bounds, self._floors, self.scenery, self._features, art, self._journal)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "background":
            vars(self)[name] = None if value is None else checks.color(name, value)
        else:
            super().__setattr__(name, value)

    @property
    def floors(self) -> "Floors":
        """Its floors, from the lowest. `floors[0]` is the map itself."""
        return Floors(self._floors)

    @command("AddFloor")
    def add_floor(self) -> Floor:
        """Add an empty floor above the others. Give it `ground` and a `height` where it is to be.

        It takes memory only around the tiles that it has.
        """
        most = min(MAX_FLOORS, MAX_NODES // (self.size[0] * self.size[1]))
        if len(self._floors) >= most:
            raise Error(f"a map of {self.size[0]}x{self.size[1]} has at most {most} floors")
        floor = Floor(len(self._floors), self._bounds, self._art, self._surface, self._written)
        for spec in self._own_layers():
            floor._add(spec)
        self._floors.append(floor)
        self._watch_writes()
        return floor

    def _drop_floor(self) -> None:
        """Take the top floor away, as undoing `add_floor` does. Nothing may still be on it."""
        del self._floors[-1], self._surface.floors[-1]
        self._surface.dropped_floors += 1
        self._surface.relief()  # now, or a floor that is added next would inherit its regions

    def _remove_art_of(self, feature: int) -> None:
        """Remove the scenery and the pieces of image layers that go with a feature."""
        if len(ids := self.scenery.of_feature(feature)):
            self.scenery.remove(ids)
        for pieces in (layer._pieces for layer in self.image_layers):
            if (
                pieces.uses("feature")
                and (tied := (pieces["feature"] == feature) & (pieces["id"] >= 0)).any()
            ):
                pieces.remove(np.flatnonzero(tied))

    def _points_in_3d(self, name: str, points: ArrayLike, floors: ArrayLike, above: float) -> Array:
        """Return (n, 3) from places on the map that are (x, y, z), or (x, y) `above` a floor."""
        given = checks.numbers(name, points)
        if given.shape[-1:] == (3,):
            self._bounds.places(name, given[..., :2])
            checks.within(f"the z of {name} is out of range", given[..., 2], -1000, 1000)
            return given.reshape(-1, 3).astype(np.float64)
        places = self._bounds.places(name, given).reshape(-1, 2)
        if np.ndim(floors):
            floors = np.array(checks.each("floor", np.ravel(floors), (len(places),)))
        return np.column_stack([places, self._surface.height_at(places, floors) + above])

    def _check_place_of(self, feature: Feature) -> None:
        """Raise unless a feature is on the map, and on a floor that the map has."""
        name = type(feature).__name__
        self._bounds.place(name, feature.box[:2])
        self._bounds.floor(name, feature.floor)
        if isinstance(feature, Link):
            self._bounds.place(name, feature.to)
            self._bounds.floor(name, feature.to_floor)

    def _allows(self, points: ArrayLike, floors: ArrayLike, ban: Nav) -> Mask:
        """Do as `allows`, for points that each have their own floor."""
        free = self.allows(points, ban)
        for floor in self._floors[1:]:
            free = np.where(np.equal(floors, floor.number), floor.allows(points, ban), free)
        return free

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
        """Add a layer of the game's own, such as territory, to every floor. `map[name]` finds it.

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
            for floor in self._floors:
                floor._add(spec)
            self._watch_writes()
        elif not (old := self.layers[name].store.spec).is_own or old.dtype != spec.dtype:
            raise Error(
                f"the map already has a layer called {name!r}, the engine's or of {old.dtype}"
            )
        else:
            for floor in self._floors:
                spec.check(floor[name].store.read(), self._bounds)
            vars(old).update(vars(spec))

    def _own_layers(self) -> list[LayerSpec]:
        """Return the declarations of the layers that the game has added."""
        return [layer.store.spec for layer in self.layers.values() if layer.store.spec.is_own]

    def _all_layers(self) -> dict[str, Layer]:
        """Return every layer, with the tiles of the image layers, by its name in files."""
        layers = {
            layer_key(floor.number, layer.store.spec.name): layer
            for floor in self._floors
            for layer in floor.layers.values()
        }
        return layers | {f"image {n}": each.tile for n, each in enumerate(self.image_layers)}

    @command("AddImageLayer")
    def add_image_layer(self, name: str = "", *, floor: int = 0) -> ImageLayer:
        """Add an empty layer of ready-drawn art on a floor, painted over those before it."""
        floor = self._bounds.floor("floor", floor)
        if len(self.image_layers) >= MAX_IMAGE_LAYERS:
            raise Error(f"the map is drawn in more layers than the limit of {MAX_IMAGE_LAYERS}")
        tile = Layer.create(IMAGE_TILES, self._bounds, 0, sparse=floor > 0)
        tile.store.written = lambda store: self._record_write(store, store.version)
        self.image_layers.append(layer := ImageLayer(name, tile, floor))
        self._number_image_layers()
        self._watch_writes()
        return layer

    def _number_image_layers(self, former: Sequence[ImageLayer] = ()) -> None:
        """Make the journal know each image layer by its present place, and forget the `former`."""
        for layer in former:
            Journal().register(layer, "")
        for number, layer in enumerate(self.image_layers):
            self._journal.register(layer, f"image {number}")

    def _watch_writes(self, *watcher: Callable[[Store, Any], object]) -> None:
        """Make the watcher that is given, or else the last, each layer's `before_write`."""
        self._write_watchers[:] = watcher or self._write_watchers
        for each in self._write_watchers:
            for layer in self._all_layers().values():
                layer.store.before_write = each

    def _written(self, store: Store) -> None:
        version = store.version  # flag actions over the write raise it again
        self._flags._base_written(store)
        self._record_write(store, version)

    def _record_write(self, store: Store, version: int) -> None:
        if (recording := self._journal.recording) and not recording.muted:
            recording.catch_up()
            for name in (name for name, each in self._all_layers().items() if each.store is store):
                for y, x in np.argwhere(store.versions >= version).tolist():
                    values = store.read(tiles_of(x, y)).copy()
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
        sprites: list[Artwork],
        tiles: list[Tile],
    ) -> None:
        for texture in textures:
            source = builtin.texture_name(texture.pixels) or texture.pixels
            self._art.texture(source, texture.span, texture.smooth)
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
        """Replace the image layers. Each item is an old layer's index, or its contents."""
        old, new = list(self.image_layers), []
        for each in layers:
            if isinstance(each, int):
                new.append(old[checks.integer("an image layer", each, 0, len(old) - 1)])
            else:
                new.append(layer := self.add_image_layer(floor=each[2]))
                layer.tile[:] = each[0]
                layer._pieces.load(copy.deepcopy(each[1]))
                layer._pieces.check(self._bounds)
        self.image_layers[:] = new
        self._number_image_layers(old)
