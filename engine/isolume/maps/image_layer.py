"""Layers of ready-drawn art."""

from dataclasses import dataclass, fields
from typing import Any

from numpy.typing import ArrayLike

from isolume.core import checks
from isolume.core.arrays import Ids, distinct
from isolume.core.errors import Error
from isolume.core.journal import command
from isolume.core.layer import Layer, assign
from isolume.core.table import ColumnSpec, Table

ORDERS = {"right-down": (1, 1), "right-up": (1, -1), "left-down": (-1, 1), "left-up": (-1, -1)}


class PieceColumns:
    """What is kept for each piece of art that is off the grid."""

    _tile = ColumnSpec[None](
        "u2", 0, "A number from `art.tile`.", refers_to="tiles", replicated=True
    )
    _position = ColumnSpec[None](
        "2f8", 0, "The middle of its cell, which may be off the map.", replicated=True
    )
    _offset = ColumnSpec[None](
        "2f8", 0, "How far it is moved from there.", unit="pixels", replicated=True
    )
    _degrees = ColumnSpec[None]("f8", 0, "How far it is turned, clockwise.", replicated=True)
    _feature = ColumnSpec[None](
        "i4",
        0,
        "The id of the feature that it is the art of, or 0.",
        range=(0, 1 << 24),
        lazy=True,
        replicated=True,
    )


@dataclass(eq=False)
class ImageLayer:
    """Art on a grid, painted in Tiled's order. `Map.add_image_layer` makes one."""

    name: str
    """Its name, as in Tiled."""
    tile: Layer
    """Numbers from `Art.tile`; 0 is none."""
    floor: int = 0
    """The floor that it lies on, which cannot be changed."""
    offset: checks.Pair = (0, 0)
    """Pixels right and down, at zoom 1."""
    tint: tuple[float, ...] = (1, 1, 1)
    """Multiplies its colours."""
    opacity: float = 1
    """How opaque it is, from 0 to 1."""
    visible: bool = True
    """Whether it is drawn."""
    upright: bool | None = None
    """Whether units pass behind it. By default they do where art rises out of its cell, on every
    layer but the first."""
    parallax: checks.Pair = (1, 1)
    """How fast it moves with the camera; it is in place when the camera is on `parallax_center`."""
    parallax_center: checks.Pair = (0, 0)
    """Where the camera is when the layer is in place."""
    order: str = "right-down"
    """The painting order of rectangular tiles. Diamonds go down the screen, left to right."""
    endless: bool = False
    """Marks a backdrop that repeats, which is no part of the map's own extent."""

    def __post_init__(self) -> None:
        self._pieces = Table("piece of art", PieceColumns)
        """Art that is off the grid, painted after it."""

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("offset", "parallax", "parallax_center"):
            value = checks.pair(name, value, -1e7, 1e7)
        elif name == "opacity":
            value = checks.number(name, value, 0, 1)
        elif name == "tint":
            value = checks.color(name, value)
        elif name in ("visible", "endless") or (name == "upright" and value is not None):
            value = checks.boolean(name, value)
        elif name == "floor" and name in vars(self):
            raise Error("an image layer's floor is fixed when it is added")
        elif name == "name":
            checks.instance("a layer's name", value, str)
        elif name == "order":
            checks.choice("painting order", value, ORDERS)
        assign(self, name, value)

    @command("PlacePieces")
    def place(
        self,
        tile: ArrayLike,
        positions: ArrayLike,
        offset: ArrayLike = (0, 0),
        degrees: ArrayLike = 0,
    ) -> Ids:
        """Paint tiles off the grid, as if in cells centred on `positions`. Returns their ids.

        The art is moved by `offset` pixels and turned clockwise about where that centre lands.
        """
        places = checks.points("positions", positions).reshape(-1, 2)
        tiles, turns = checks.numbers("tile", tile), checks.numbers("degrees", degrees)
        self.tile.store.check(tiles)
        checks.within("degrees must be finite", turns, -1e9, 1e9)
        rows = self._pieces.add(
            len(places),
            position=places,
            tile=checks.each("tile", tiles, (len(places),)),
            offset=checks.each("offset", checks.points("offset", offset), places.shape),
            degrees=checks.each("degrees", turns, (len(places),)),
        )
        return self._pieces["id"][rows]

    def in_box(self, corner: ArrayLike, opposite: ArrayLike) -> Ids:
        """Return the ids of the art off the grid whose positions are in a box on the map."""
        ids: Ids = self._pieces["id"][self._pieces.rows_between(corner, opposite)]
        return ids

    @command("RemovePieces")
    def remove(self, ids: ArrayLike) -> None:
        """Take away art that `place` painted."""
        self._pieces.remove(distinct(self._pieces.rows(ids)))


LOOKS = [each.name for each in fields(ImageLayer) if each.name not in ("tile", "floor")]
"""The attributes of an image layer that say how it is shown."""
