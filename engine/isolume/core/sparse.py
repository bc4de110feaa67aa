"""Layers that are mostly unused, and take memory only where they are written."""

from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike

from isolume.core.arrays import Array
from isolume.core.layer import Layer, Store


class SparseLayer(NDArrayOperatorsMixin):
    """A layer of an upper floor. It reads and assigns as a `Layer` does.

    It is no numpy array itself, since its default is written into a region only on first use.
    """

    def __init__(self, layer: Layer) -> None:
        self._layer = layer
        self.shape, self.dtype, self.size, self.ndim = layer.shape, layer.dtype, layer.size, 2

    @property
    def store(self) -> Store:
        """The `Store` behind it."""
        return self._layer.store

    @property
    def is_whole(self) -> bool:
        """True, as it is a map's layer itself and not a part of one."""
        return True

    def __getitem__(self, key: Any) -> Any:
        self.store.fill_in(self._layer.regions_of(key := _plain(key)))
        return self._layer[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        self.store.fill_in(self._layer.regions_of(key := _plain(key)))
        self._layer[key] = value

    def fill(self, value: Any) -> None:
        """Set every tile to one value."""
        self[...] = value

    def __len__(self) -> int:
        return len(self._layer)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        values = np.array(self.store.read(), dtype)
        values.flags.writeable = bool(copy)  # or a write to this copy would be lost unnoticed
        return values

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "at" and "out" not in options:
            return getattr(ufunc, method)(*map(_plain, inputs), **options)
        outputs = options.get("out", ())
        options |= {"out": tuple(map(_writable, outputs))} if outputs else {}
        result = getattr(ufunc, method)(*map(_writable, inputs), **options)
        return outputs[0] if len(outputs) == 1 else result

    def __getattr__(self, name: str) -> Any:
        """Offer the rest of numpy's interface, such as `max` and `T`, on a read-only copy."""
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(np.asarray(self), name)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def _plain(value: Any) -> Any:
    return np.asarray(value) if isinstance(value, SparseLayer) else value


def _writable(value: Any) -> Any:
    return value[...] if isinstance(value, SparseLayer) else value
