"""Flag actions: features that change a region while one of its flags is set."""

import math
from typing import Any, NamedTuple

from isolume.art.artwork import Artwork
from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.layer import REGION
from isolume.maps.feature import Flag, Length, Turns, Zone
from isolume.maps.floor import Floor

Box = tuple[float, float, float, float]


class Placed(NamedTuple):
    """A piece of scenery that an action places, with its (x, y) in tiles."""

    sprite: str | Artwork
    x: float
    y: float
    turns: int
    occludes: bool
    floor: int = 0


class Change(NamedTuple):
    """What an action does to the scenery in a box."""

    box: Box
    floor: int
    animation: str | None
    blocks: bool


class Draft:
    """A working copy of one region of a floor. It starts from the base layers."""

    def __init__(self, floor: Floor, x: int, y: int) -> None:
        self.floor, self.base, self.left, self.top = floor, floor.layers, x * REGION, y * REGION
        self.tiles = slice(self.top, self.top + REGION), slice(self.left, self.left + REGION)
        self.layers: dict[str, Array] = {}
        self.placed: list[Placed] = []
        self.changed: list[Change] = []

    def layer(self, name: str) -> Array:
        """Return the region's writable copy of a layer, which is made on first use."""
        if name not in self.layers:
            self.layers[name] = (
                checks.choice("layer", name, self.base).store.read(self.tiles).copy()
            )
        return self.layers[name]


class Patch:
    """The part of an action's area that lies in one region.

    Each layer is an attribute that reads and assigns: `patch.wall = 0`, `patch.height[0] += 1`.
    """

    _draft: Draft
    _box: Box

    def __init__(self, draft: Draft, box: Box) -> None:
        rows, columns = draft.base["wall"].shape
        on_map = *box[:2], min(box[2], columns), min(box[3], rows)
        vars(self).update(_draft=draft, _box=on_map)

    def __getattr__(self, name: str) -> Any:
        draft, (left, top, right, bottom) = self._draft, self._box
        rows = slice(max(int(top) - draft.top, 0), math.ceil(bottom) - draft.top)
        return draft.layer(name)[
            rows, max(int(left) - draft.left, 0) : math.ceil(right) - draft.left
        ]

    def __setattr__(self, name: str, value: Any) -> None:
        part, values = getattr(self, name), checks.numbers(name, value)
        self._draft.base[name].store.check(values)
        part[...] = checks.each(name, values, part.shape)

    def place(self, sprite: str | Artwork, turns: int = 0, occludes: bool = False) -> None:
        """Stand scenery in the middle of the area."""
        draft, (left, top, right, bottom) = self._draft, self._box
        x, y = (left + right) / 2, (top + bottom) / 2
        if 0 <= x - draft.left < REGION and 0 <= y - draft.top < REGION:
            draft.placed.append(Placed(sprite, x, y, turns, occludes, draft.floor.number))

    def change(self, animation: str | None = None, blocks: bool = True) -> None:
        """Show another animation of the scenery in the area, or let walking and sight through."""
        self._draft.changed.append(Change(self._box, self._draft.floor.number, animation, blocks))


class Action(Zone):
    """Changes its area while `flag` is set. Across a border, each region's flag rules its part.

    A game's own action overrides `apply`, which must depend on nothing but the patch and itself.
    """

    flag: Flag = 0
    """Which of its region's eight flags turns it on."""

    def apply(self, patch: Patch) -> None:
        """Change the patch, which holds the base layers and what earlier actions did to them."""


class WallUp(Action):
    """Fills its area with wall."""

    height: Length = 2
    """The height of the wall, in tiles."""
    occludes: bool = True
    """Whether it stops sight and light."""

    def apply(self, patch: Patch) -> None:
        """Set the patch's walls to `height`."""
        patch.wall, patch.occluder = self.height, self.occludes


class WallDown(Action):
    """Takes away the walls and occluders in its area."""

    def apply(self, patch: Patch) -> None:
        """Clear the patch's walls and occluders."""
        patch.wall, patch.occluder = 0, False


class PlaceScenery(Action):
    """Stands scenery in the middle of its area."""

    sprite: str | Artwork = "barrel"
    """A sprite, or a built-in one's name."""
    turns: Turns = 0
    """Quarter turns, from 0 to 3."""
    occludes: bool = False
    """Whether it stops sight and light."""

    def apply(self, patch: Patch) -> None:
        """Place the sprite in the middle of the area."""
        patch.place(self.sprite, self.turns, self.occludes)


class ChangeScenery(Action):
    """Sets the animation of the scenery in its area that has it. By default it opens a door."""

    animation: str = "open"
    """What the scenery shows. With "", it keeps its own."""
    blocks: bool = False
    """Whether it still stops walking and sight."""

    def apply(self, patch: Patch) -> None:
        """Set the animation of the scenery in the patch, and whether it blocks."""
        patch.change(self.animation or None, self.blocks)
