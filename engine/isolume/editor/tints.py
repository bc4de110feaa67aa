"""Colours for the layers that cannot be seen."""

from collections.abc import Callable

import numpy as np

import isolume as iso
from isolume.core.arrays import Array
from isolume.core.layer import LayerSpec

NAV = {
    iso.Nav.SWIM: (0.2, 0.6, 1.0),
    iso.Nav.IMPASSABLE: (1.0, 0.2, 0.2),
    iso.Nav.NO_TELEPORT: (0.75, 0.35, 1.0),
    iso.Nav.NO_SPELLS: (1.0, 0.5, 0.8),
    iso.Nav.SLOW: (1.0, 0.8, 0.2),
}
TURNS = (0, 0, 0, 0), (1, 0.6, 0.1, 0.45), (0.9, 0.2, 0.7, 0.45), (0.2, 0.7, 1, 0.45)
OCCLUDER = 0.6, 0.3, 1.0, 0.55
FLUID = 0.2, 0.6, 1.0, 0.5


def _nav(values: Array) -> Array:
    held = values[:, None] & np.array(list(NAV), int) > 0
    mixed = held @ np.array(list(NAV.values())) / np.maximum(held.sum(axis=1, keepdims=True), 1)
    return np.column_stack([mixed, 0.5 * held.any(axis=1)])


def _signed(shares: Array, below: tuple[float, ...], above: tuple[float, ...]) -> Array:
    strength = (0.2 + 0.35 * np.minimum(abs(shares), 1)) * (shares != 0)
    return np.column_stack([np.where(shares[:, None] < 0, below, above), strength])


TINTS: dict[str, Callable[[Array], Array]] = {
    "occluder": lambda values: np.multiply.outer(values, OCCLUDER),
    "nav": _nav,
    "fluid": lambda values: np.multiply.outer(values > 0, FLUID),
    "light": lambda values: _signed(values, (0.25, 0.35, 1.0), (1.0, 0.9, 0.3)),
    "speed": lambda values: _signed(np.log2(values), (0.6, 0.3, 0.1), (0.2, 0.9, 1.0)),
    "rotation": lambda values: np.array(TURNS)[values],
    "height": lambda values: _signed(values / 4, (0.1, 0.5, 1.0), (1.0, 0.5, 0.1)),
}
"""For each layer by name, a function from (n,) values to (n, 4) colours."""
RENDERED = "ground", "cliff", "wall", "wall_texture", "height", "fluid"
"""The layers that the renderer shows. Any other gets a tint while it is being painted."""


def tint(spec: LayerSpec, values: Array) -> Array:
    """Return (n, 4) colours for (n,) values of a layer, none of which is its default.

    A layer with no entry in `TINTS` is orange above its default and blue below it.
    """
    if spec.name in TINTS:
        return TINTS[spec.name](values)
    change = np.nan_to_num(values.astype(float) - np.nan_to_num(spec.default))
    shares = change / (abs(change).max(initial=0) or 1)
    # Where the default is NaN, even 0 has been painted, and so needs a colour.
    return _signed(np.where(shares == 0, 1e-6, shares), (0.1, 0.5, 1.0), (1.0, 0.5, 0.1))
