"""A reader of the changes to some stores of every floor."""

from collections.abc import Callable, Iterable

from isolume.core.arrays import Mask
from isolume.core.layer import Changes, Versions
from isolume.maps.floor import Floor
from isolume.maps.map import Map


class FloorChanges:
    """Tells the regions in which any floor has changed, or has gained or lost tiles."""

    def __init__(self, map: Map, stores_of: Callable[[Floor], Iterable[Versions]]) -> None:
        self._floors, self._surface, self._stores_of = map._floors, map._surface, stores_of
        self._top: tuple[Floor, int] | None = None
        self._changes, self._earlier_versions = Changes(), 0

    @property
    def version(self) -> int:
        """A number that rises with every change."""
        return self._present().version + self._earlier_versions

    def take(self) -> Mask | None:
        """Do as `Changes.take`. After a floor is added or dropped, it marks every region."""
        return self._present().take()

    def _present(self) -> Changes:
        top, drops = self._floors[-1], self._surface.dropped_floors
        if not self._top or self._top[0] is not top or self._top[1] != drops:
            self._top = top, drops
            self._earlier_versions += self._changes.version + 1
            stores = [store for floor in self._floors for store in self._stores_of(floor)]
            self._changes = Changes(*stores, *[self._surface.presence] * bool(top.number))
        if top.number:
            self._surface.relief()  # which keeps `presence` up to date
        return self._changes
