"""Links: ladders, lifts and other ways between two places that are not neighbours."""

import math
from typing import Annotated

from msgspec import Meta

from isolume.core.errors import Error
from isolume.core.layer import REGION, Versions
from isolume.maps.feature import Feature, Features, FloorNumber, Point, Spot
from isolume.maps.layers import FASTEST_GROUND, SLOWEST_GROUND

LONGEST_LINK = 8


class Link(Spot):
    """A ladder or a lift, which paths take in both directions. It draws nothing.

    A unit goes straight up or down at the lower end, and level at the upper one.
    """

    to: Point = (0, 0)
    """The (x, y) of its other end, at most 8 tiles away."""
    to_floor: FloorNumber = 0
    """The floor of its other end."""
    speed: Annotated[float, Meta(ge=SLOWEST_GROUND, le=FASTEST_GROUND)] = 0.5
    """What it multiplies a unit's speed by."""
    radius: Annotated[float, Meta(ge=0, le=4)] = 0.5
    """The radius of the largest unit that fits, which is rounded up to half a tile."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if math.dist(self.at, self.to) > LONGEST_LINK:
            raise Error(f"a Link's `to` is at most {LONGEST_LINK} tiles from its `at`")


class LinkVersions(Versions):
    """Marks the regions at both ends of each link that is added or taken away."""

    def __init__(self, shape: tuple[int, int], features: Features) -> None:
        super().__init__(shape)
        self.links: dict[int, Link] = {}
        features._observe(self._follow)

    def _follow(self, id: int, feature: Feature | None) -> None:
        changed = [self.links.pop(id)] if id in self.links else []
        if isinstance(feature, Link):
            self.links[id] = feature
            changed.append(feature)
        rows, columns = self.versions.shape
        for x, y in (end for link in changed for end in (link.at, link.to)):
            self.touch((min(int(y) // REGION, rows - 1), min(int(x) // REGION, columns - 1)))
