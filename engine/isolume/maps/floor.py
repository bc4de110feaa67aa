"""One floor of a map: a set of layers, and what the engine derives for its tiles."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from isolume.art.library import Art
from isolume.core import checks
from isolume.core.arrays import Array, Mask
from isolume.core.bounds import Bounds
from isolume.core.errors import Error
from isolume.core.layer import DERIVED, Layer, LayerSpec, Store
from isolume.core.schema import specs_of
from isolume.core.sparse import SparseLayer
from isolume.maps.layers import NO_GROUND, MapLayers, Nav
from isolume.maps.surface import FloorShape, Surface
from isolume.maps.terrain import NO_DECK


class Floor(MapLayers):
    """Layers with one value per tile, indexed [y, x]. Floor 0 is the map itself.

    Above floor 0, a tile exists only where it has ground or an image tile. Heights are absolute.
    """

    def __init__(
        self,
        number: int,
        bounds: Bounds,
        art: Art,
        surface: Surface,
        written: Callable[[Store], None],
    ) -> None:
        """`written` is called after each write to one of its layers."""
        self.number = number
        """Its place in `map.floors`."""
        self.layers: dict[str, Layer] = {}
        """All its layers by name, with those from `map.add_layer`."""
        self._bounds, self._art, self._surface, self._on_write = bounds, art, surface, written
        for spec in specs_of(MapLayers, LayerSpec):
            vars(self)[spec.name] = self._add(spec)
        self._cover = self._derived("i4")
        """How many footprints block each tile."""
        self._opaque_cover = self._derived("i4")
        """How many footprints block sight on each tile."""
        self._deck = self._derived("f4", NO_DECK)
        """The height of the deck over each tile, which scenery writes."""
        self._wall_lag = self._derived("f4")
        """How much higher each wall is drawn than it is, while a flag moves it."""
        self._gate_teams = self._derived("u2")
        """A bit for each team that has a gate on each tile."""
        stores = (layer.store for layer in (self.ground, self.height, self.fluid, self.wall))
        surface.floors.append(FloorShape._make([*stores, self._deck, self._wall_lag, self.layers]))

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in vars(self):
            vars(self)[name] = value
        elif isinstance(getattr(type(self), name, None), LayerSpec):
            self[name] = value
        else:
            raise Error(f"a map's {name} is fixed when its world is made")

    def __getitem__(self, name: str) -> Layer:
        return checks.choice("layer", name, self.layers)

    def __setitem__(self, name: str, values: ArrayLike) -> None:
        if values is not self[name]:
            self[name][...] = values

    def __contains__(self, name: object) -> bool:
        """Return whether there is a layer by that name."""
        return name in self.layers

    def _add(self, spec: LayerSpec) -> Layer:
        fill = self._art.texture(spec.default) if isinstance(spec.default, str) else spec.default
        if self.number and spec.name == "ground":
            fill = NO_GROUND
        layer = Layer.create(spec, self._bounds, fill, sparse=self.number > 0)
        layer.store.written = self._on_write
        self.layers[spec.title] = cast(Layer, SparseLayer(layer)) if self.number else layer
        return self.layers[spec.title]

    def _derived(self, dtype: str, fill: float = 0) -> Store:
        return Store(self._bounds.shape, dtype, fill, DERIVED, sparse=self.number > 0)

    @property
    def _used(self) -> Mask:
        """[y, x]: the regions in which it has, or once had, tiles. Floor 0 has them all.

        Elsewhere the arrays of its stores may hold zeros in place of their defaults.
        """
        return self._surface.used_regions(self.number)

    def live(self, layer: str) -> Array:
        """Return a layer as it is now, with the actions of flags laid over it. It is read-only."""
        return np.lib.stride_tricks.as_strided(self[layer].store.read(live=True), writeable=False)

    def exists(self, points: ArrayLike) -> Mask:
        """Return whether this floor has a tile under each (x, y)."""
        return self._surface.has_tiles(self.number, *self._bounds.tile_index("points", points))

    def allows(self, points: ArrayLike, ban: Nav) -> Mask:
        """Return whether the tile under each point is free of a flag, such as `Nav.NO_SPELLS`."""
        bits = checks.integer("ban", ban, 0, sum(Nav))
        free: Mask = self.nav.store.live[self._bounds.tile_index("points", points)] & bits == 0
        return free

    def height_at(self, points: ArrayLike, *, floor: ArrayLike | None = None) -> Array:
        """Return the height at which something stands at each (x, y), on land or afloat.

        That is on this floor, unless `floor` gives another, or one for each point. Where a floor
        has no tile, it is the height of the next one down.
        """
        places = checks.points("points", points)
        if floor is None:
            return self._surface.height_at(places, self.number)
        floors = checks.each("floor", self._bounds.floors("floor", floor), places.shape[:-1])
        return self._surface.height_at(places, floors)

    def _opaque(self, tiles: Any = ...) -> Mask:
        """Return where an occluder or scenery stops sight and light now."""
        opaque: Mask = self.occluder.store.live[tiles] | (self._opaque_cover.values[tiles] > 0)
        return opaque
