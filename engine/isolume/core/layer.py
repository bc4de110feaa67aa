"""The one way to change a map: arrays that note which regions each write touches."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike

from isolume.core import checks
from isolume.core.arrays import Array, Mask, distinct, sparse_zeros
from isolume.core.bounds import Bounds
from isolume.core.errors import BadIndex, Error
from isolume.core.schema import Spec

REGION = 16
"""The side of a region, in tiles."""


def region_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    """Return the (rows, columns) of regions that cover a layer of shape (height, width)."""
    return -(-shape[0] // REGION), -(-shape[1] // REGION)


def regions_under(left: int, top: int, right: int, bottom: int) -> tuple[slice, slice]:
    """Return a [y, x] index of the regions under a box of tiles. The far edges are exclusive."""
    return np.s_[top // REGION : -(-bottom // REGION), left // REGION : -(-right // REGION)]


def tiles_of(region_x: int, region_y: int) -> tuple[slice, slice]:
    """Return a [y, x] index of one region's tiles."""
    top, left = region_y * REGION, region_x * REGION
    return np.s_[top : top + REGION, left : left + REGION]


def runs_of(regions: Mask) -> Iterator[tuple[slice, slice]]:
    """Yield a [y, x] index of the tiles of each horizontal run of regions in a mask."""
    steps = np.argwhere(np.diff(regions, axis=1, prepend=False, append=False)) * REGION
    for top, left, _, right in steps.reshape(-1, 4).tolist():
        yield np.s_[top : top + REGION, left:right]


@dataclass(eq=False)
class LayerSpec(Spec["Layer"]):
    """The declaration of a layer. For one of textures, `default` is a built-in texture's name."""


DERIVED = LayerSpec("f4", 0, "Worked out by the engine from other state.", saved=False)
"""The declaration for a `Store` that the engine computes, and so does not save."""

_VERSION = operator.attrgetter("version")


class Versions:
    """The version of each region of a map, which rises with each change there."""

    last_touch: ClassVar[list[object]] = [object()]
    """Holds an object that is replaced at each change of any layer, which is quick to check."""

    def __init__(self, shape: tuple[int, int], sparse: bool = False) -> None:
        self.version = 0
        self.versions = (sparse_zeros if sparse else np.zeros)(region_shape(shape), np.int64)

    def touch(self, regions: Any) -> None:
        """Mark the regions that `regions` indexes as dirty, by raising their version."""
        self.version += 1
        self.versions[regions] = self.version
        self.last_touch[0] = object()


class Store(Versions):
    """The values behind a layer, and the version of each of its regions.

    One that is `sparse` takes memory only where it is used. Its arrays hold zeros, and not `fill`,
    in a region until `fill_in` is called for that.
    """

    def __init__(
        self,
        shape: tuple[int, int],
        dtype: DTypeLike,
        fill: float = 0,
        spec: LayerSpec = DERIVED,
        sparse: bool = False,
    ) -> None:
        super().__init__(shape, sparse)
        self.spec, self.fill, self.sparse = spec, fill, sparse
        self.values = values = (sparse_zeros if sparse else np.zeros)(shape, dtype)
        if fill and not sparse:
            values[:] = fill
        self.live = values
        """The values with flag actions applied. `split` replaces it, so do not keep a reference."""
        self.check: Callable[[Array], None] = lambda values: None
        self.written: Callable[[Store], None] | None = None
        """A callback for each write to the layer."""
        self.before_write: Callable[[Store, Any], object] | None = None
        """A callback with an index of the regions whose live values are about to be written."""
        self._unfilled = np.full(self.versions.shape, bool(sparse and fill))

    def split(self) -> None:
        """Make `live` a separate copy of `values`, if it is not one yet (copy on write)."""
        if self.live is not self.values:
            return
        if not self.sparse:
            self.live = self.values.copy()
            return
        self.live = sparse_zeros(self.values.shape, self.values.dtype)
        for tiles in runs_of(~self._unfilled if self.fill else self.versions > 0):
            self.live[tiles] = self.values[tiles]

    def borrow(self, other: "Store") -> None:
        """Show the base values of another store, without a copy. Neither may then be written."""
        self.values, self.versions, self._unfilled = other.values, other.versions, other._unfilled

    def fill_in(self, regions: Any) -> None:
        """Write `fill` into those of the regions that `regions` indexes that still lack it."""
        if self._unfilled[regions].any():
            before = self._unfilled.copy()
            self._unfilled[regions] = False
            for tiles in runs_of(before & ~self._unfilled):
                self.values[tiles] = self.live[tiles] = self.fill

    def read(self, tiles: tuple[slice, slice] = np.s_[0:, 0:], live: bool = False) -> Array:
        """Return the values of a box that starts at a region's corner. Do not write to them."""
        values, (rows, columns) = (self.live if live else self.values)[tiles], tiles
        if not self.sparse:
            return values
        right, bottom = columns.start + values.shape[1], rows.start + len(values)
        unfilled = self._unfilled[regions_under(columns.start, rows.start, right, bottom)]
        if not unfilled.any():
            return values
        whole = np.full_like(values, self.fill)
        for part in runs_of(~unfilled):
            whole[part] = values[part]
        return whole


class Layer(np.ndarray):
    """One value per tile, indexed [y, x]. It reads and assigns like any numpy array.

    Slices write through, as numpy's do. The memory is flagged read-only, so a write that the
    engine could not see (through `.T`, say, or `np.copyto`) raises.
    """

    _store: Store | None = None
    _values: Array  # the same memory, writable
    _region_y: Array  # each element's region, as zero-stride arrays sliced along with the values
    _region_x: Array

    @staticmethod
    def create(spec: LayerSpec, bounds: Bounds, fill: float, sparse: bool = False) -> "Layer":
        """Return a new layer of the map's size, with one value throughout."""
        store = Store(shape := bounds.shape, spec.dtype, fill, spec, sparse)
        store.check = lambda given: spec.check(given, bounds)
        region_y, region_x = (
            np.broadcast_to(axis // REGION, shape) for axis in np.indices(shape, sparse=True)
        )
        return _tracked(store, store.values, region_y, region_x)

    @property
    def store(self) -> Store:
        """The `Store` behind it. It raises for a view whose writes cannot be tracked."""
        if self._store is None:
            raise Error("this view of a layer is read-only; assign to layer[y, x] instead")
        return self._store

    @property
    def is_whole(self) -> bool:
        """Whether it is a map's layer itself, and not a part or a copy of one."""
        return self._store is not None and self._values is self._store.values

    def regions_of(self, key: Any) -> Any:
        """Return an index of the regions that hold the tiles which `key` indexes."""
        try:
            region_y, region_x = self._region_y[key], self._region_x[key]
        except (IndexError, OverflowError, TypeError, ValueError) as error:
            raise BadIndex(f"a layer is indexed [y, x] by whole numbers: {error}") from None
        return (_distinct(region_y), _distinct(region_x)) if region_y.size else np.s_[:0]

    def __getitem__(self, key: Any) -> Any:
        values = self._values if self._store else self.view(np.ndarray)
        try:
            part = values[key]
        except (IndexError, OverflowError, TypeError) as error:
            raise BadIndex(f"a layer is indexed [y, x] by whole numbers: {error}") from None
        if self._store and _is_view(part, values):
            return _tracked(self._store, part, self._region_y[key], self._region_x[key])
        return part

    def __setitem__(self, key: Any, value: Any) -> None:
        if self._store is None and self.flags.writeable:
            self.view(np.ndarray)[key] = value  # a copy, which is the caller's own
            return
        store = self.store
        values = checks.numbers("a layer's values", value)
        store.check(values)
        regions = self.regions_of(key)  # first, as the key may be a mask that this write changes
        if store.before_write and isinstance(regions, tuple):
            store.before_write(store, regions)
        try:
            self._values[key] = values
        except (IndexError, OverflowError, TypeError, ValueError) as error:
            raise Error(f"these values do not fit that part of the layer: {error}") from None
        if isinstance(regions, tuple):
            store.touch(regions)
            if store.written:
                store.written(store)

    def fill(self, value: Any) -> None:
        """Set every tile to one value."""
        self[...] = value

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        """Return plain arrays from ufuncs, and send `+=` or `out=` through the checked write."""
        changed = inputs[:1] if method == "at" else options.get("out", ())
        drafts = [np.array(array) if isinstance(array, Layer) else array for array in changed]
        plain = [np.asarray(item) if isinstance(item, Layer) else item for item in inputs]
        if isinstance(options.get("where"), Layer):
            options["where"] = np.asarray(options["where"])
        if method == "at":
            plain[0] = drafts[0]
        elif drafts:
            options["out"] = tuple(drafts)
        try:
            result = getattr(ufunc, method)(*plain, **options)
        except (TypeError, ValueError, OverflowError) as error:
            raise Error(f"that does not work on a layer of {self.dtype}: {error}") from None
        for array, draft in zip(changed, drafts, strict=True):
            if array is not draft:
                array[...] = draft
        return changed[0] if len(changed) == 1 and method != "at" else result


def _tracked(store: Store, values: Array, region_y: Array, region_x: Array) -> Layer:
    # Unlike a plain read-only view, this one refuses to have `writeable` set back.
    layer = np.lib.stride_tricks.as_strided(values, writeable=False).view(Layer)
    layer._store, layer._values = store, values
    layer._region_y, layer._region_x = region_y, region_x
    return layer


def _is_view(part: Any, whole: Array) -> bool:
    return isinstance(part, np.ndarray) and np.may_share_memory(part, whole)


def _distinct(regions: Any) -> Any:
    """Reduce the region numbers of a slice's tiles to an index with each region once."""
    if regions.ndim != 2 or all(regions.strides):
        return regions
    if regions.strides[0]:
        return distinct(regions[:, 0])[:, None]
    return distinct(regions[0])[None, :]


def assign(owner: object, name: str, value: Any) -> None:
    """Set an attribute, but fill it in place if it is a layer, so that its readers keep it."""
    layer = vars(owner).get(name)
    if not isinstance(layer, Layer):
        vars(owner)[name] = value
    elif value is not layer:
        layer[...] = value


class Changes:
    """A cursor that tells one reader which regions of some layers are dirty."""

    def __init__(self, *stores: Versions) -> None:
        self._stores = stores
        self._seen = [-1] * len(stores)
        self._taken_at: object = None

    @property
    def version(self) -> int:
        """A number that rises with every write to any of the layers."""
        return sum(map(_VERSION, self._stores))

    def take(self) -> Mask | None:
        """Return a [y, x] mask of the regions written since the last call, or None if none were.

        The first call marks every region.
        """
        if self._taken_at is (now := Versions.last_touch[0]):
            return None
        changed, self._taken_at = None, now
        for index, store in enumerate(self._stores):
            if store.version != self._seen[index]:
                newer = store.versions > self._seen[index]
                changed = newer if changed is None else changed | newer
                self._seen[index] = store.version
        return changed


def with_neighbours(regions: Mask) -> Mask:
    """Grow a mask of regions by one on every side, for readers that look across borders."""
    tall = regions.copy()
    tall[1:] |= regions[:-1]
    tall[:-1] |= regions[1:]
    grown = tall.copy()
    grown[:, 1:] |= tall[:, :-1]
    grown[:, :-1] |= tall[:, 1:]
    return grown
