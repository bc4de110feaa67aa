"""A binary heap in an array of (key, item) rows. Its user keeps the count and leaves room."""

from isolume.core.arrays import Array
from isolume.core.kernels import inlined


@inlined
def push(heap: Array, count: int, key: float, item: int) -> int:
    """Add an item, and return the new count."""
    at = count
    while at > 0 and heap[(at - 1) >> 1, 0] > key:
        above = (at - 1) >> 1
        heap[at, 0], heap[at, 1] = heap[above, 0], heap[above, 1]
        at = above
    heap[at, 0], heap[at, 1] = key, item
    return count + 1


@inlined
def pop(heap: Array, count: int) -> int:
    """Take out the item with the least key, which leaves one fewer than `count`."""
    least, count = int(heap[0, 1]), count - 1
    key, item = heap[count, 0], heap[count, 1]
    at, below = 0, 1
    while below < count:
        below += heap[below + 1, 0] < heap[below, 0]  # at worst the row being moved, which is there
        if heap[below, 0] >= key:
            break
        heap[at, 0], heap[at, 1] = heap[below, 0], heap[below, 1]
        at, below = below, 2 * below + 1
    heap[at, 0], heap[at, 1] = key, item
    return least
