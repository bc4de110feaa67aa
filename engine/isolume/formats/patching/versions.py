"""The three versions of a level that a merge reads, and the numbers of their art."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from isolume.art.library import Art
from isolume.core.arrays import Array, Ids
from isolume.core.schema import NONE
from isolume.formats.transplant import Shift
from isolume.sim.world import World

ART_LISTS = "textures", "fluids", "tiles", "clips"


@dataclass
class Versions:
    """The inputs of a three-way merge, and its result. That starts as the bare map of `new`."""

    base: World
    """The level as the game had it when the player came."""
    saved: World
    new: World
    """The level as the game has it now."""
    result: World
    shift: Shift
    """How far the tiles of `base` and `saved` have moved in `new`."""
    base_ids: dict[str, Array]
    """As `Original.ids`, for `base`."""
    new_ids: dict[str, Array] = field(default_factory=dict)
    """The same for `new`. The merge fills it in."""
    _successors: dict[tuple[str, int], int] = field(default_factory=dict)
    _contents: dict[object, int] = field(default_factory=dict)

    def played_ids(self, things: str, ids: Ids) -> Ids:
        """Return the ids in `saved` of some things of `base`."""
        return translated(ids, self.base_ids[things]) if things in self.base_ids else ids

    def is_unchanged(self, refers_to: str, base: Array, saved: Array) -> Array:
        """Return where values of `saved` are still those of `base`. Art is compared by content."""
        if refers_to in ART_LISTS:
            base = self._content_of(self.base.art, refers_to)[base]
            saved = self._content_of(self.saved.art, refers_to)[saved]
        same: Array = (base == saved) | ((base != base) & (saved != saved))
        return same

    def learn_art(self, refers_to: str, base: Array, new: Array) -> None:
        """Note which art has been drawn again, from values of the same things in both versions."""
        if refers_to not in ART_LISTS:
            return
        was, now = (self._content_of(each.art, refers_to) for each in (self.base, self.new))
        redrawn = ~np.isin(was, now)[base] & ~np.isin(now, was)[new]
        pairs, counts = np.unique(np.c_[base[redrawn], new[redrawn]], axis=0, return_counts=True)
        for old, number in pairs[np.argsort(counts, kind="stable")].tolist():  # the commonest wins
            self._successors[refers_to, was[old]] = number

    def from_saved(self, refers_to: str, values: Array) -> Array:
        """Return values of `saved` as the result numbers them, and add any art that it lacks."""
        if refers_to not in ART_LISTS or not values.size:
            return values
        contents = self._content_of(self.saved.art, refers_to)
        present = self._content_of(self.result.art, refers_to)[:-1].tolist()
        numbers = {content: number for number, content in reversed(list(enumerate(present)))}

        def adopt(number: int) -> int:
            content = contents[number]
            found = self._successors.get((refers_to, content), numbers.get(content))
            return (
                _add_art(self.result.art, self.saved.art, refers_to, number)
                if found is None
                else found
            )

        distinct, which = np.unique(values, return_inverse=True)
        adopted = [NONE if number == NONE else adopt(number) for number in distinct.tolist()]
        return np.take(adopted, which).reshape(values.shape).astype(values.dtype)

    def _content_of(self, art: Art, refers_to: str) -> Array:
        """Return a number for each item of a list of art, equal for equal items, and then -1."""
        keys = (_key(art, refers_to, n) for n in range(len(getattr(art, f"_{refers_to}"))))
        return np.array([*(self._contents.setdefault(x, len(self._contents)) for x in keys), NONE])


def _key(art: Art, refers_to: str, number: int) -> object:
    item: Any = getattr(art, f"_{refers_to}")[number]
    if refers_to == "textures":
        return item.digest
    if refers_to == "clips":
        return item.sprite._digest, art._name_of(number)
    if refers_to == "tiles" and item:
        return _key(art, "clips", item.clip), item.matrix.tobytes(), item.center.tobytes(), item[3:]
    return repr(item)


def _add_art(art: Art, source: Art, refers_to: str, number: int) -> int:
    item: Any = getattr(source, f"_{refers_to}")[number]
    if refers_to == "textures":
        return art.texture(item.pixels, item.span, item.smooth)
    if refers_to == "fluids":
        return art.fluid(item)
    if refers_to == "clips":
        return art._clip(item.sprite, source._name_of(number))
    art._put_tiles([item._replace(clip=_add_art(art, source, "clips", item.clip))])
    return len(art._tiles) - 1


def translated(ids: Ids, pairs: Array) -> Ids:
    """Return for each id the second number of the pair that starts with it, or -1."""
    pairs = np.r_[pairs[np.argsort(pairs[:, 0])], [(np.iinfo(np.int64).max, NONE)]]
    found = pairs[np.searchsorted(pairs[:, 0], ids)]
    return np.where(found[..., 0] == ids, found[..., 1], NONE)


def merged(base: Any, saved: Any, new: Any) -> Any:
    """Return the player's value if that has changed, and else the new one. Dicts merge by key."""
    if saved == base:
        return new
    if not all(isinstance(each, dict) for each in (base, saved, new)):
        return saved
    kept = (key for key in new | saved if key not in base or (key in saved and key in new))
    return {
        key: merged(base[key], saved[key], new[key]) if key in base else (new | saved)[key]
        for key in kept
    }
