"""A cache that is bounded by the size of what it holds."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Any, Generic, TypeVar

Item = TypeVar("Item")


class Cache(Generic[Item]):
    """A least recently used (LRU) cache, which evicts items once their costs exceed `budget`.

    >>> shouts = Cache(8, len)
    >>> [shouts.get(word, str.upper, word) for word in ("one", "two", "three")], shouts.spent
    (['ONE', 'TWO', 'THREE'], 8)
    """

    def __init__(self, budget: int, cost: Callable[[Item], int]) -> None:
        self._budget, self._cost = budget, cost
        self._items: OrderedDict[object, Item] = OrderedDict()
        self.spent = 0

    def get(self, key: object, make: Callable[..., Item], *arguments: Any) -> Item:
        """Return the item under `key`, and on a miss make it with `make(*arguments)`.

        A key that cannot be hashed, such as one with an array in it, is never cached.
        """
        try:
            item = self._items.get(key)
        except TypeError:
            return make(*arguments)
        if item is not None:
            self._items.move_to_end(key)
            return item
        self._items[key] = item = make(*arguments)
        self.spent += self._cost(item)
        while self.spent > self._budget and len(self._items) > 1:
            self.spent -= self._cost(self._items.popitem(last=False)[1])
        return item

    def peek(self, key: object) -> Item | None:
        """Return what is kept under a key, if anything."""
        return self._items.get(key)

    def discard(self, key: object) -> None:
        """Remove the item under a key, which must be in the cache."""
        self.spent -= self._cost(self._items.pop(key))

    def clear(self) -> None:
        """Remove every item."""
        self._items.clear()
        self.spent = 0
