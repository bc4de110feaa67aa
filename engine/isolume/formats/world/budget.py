"""A bound on memory, since a few bytes of a file can stand for very many."""

from isolume.core.errors import Error

MAX_BYTES = 1 << 33


class Budget:
    """Counts the bytes that a file unpacks to, as a guard against decompression bombs."""

    def __init__(self, limit: int = MAX_BYTES) -> None:
        self._limit, self.spent = limit, 0

    def spend(self, size: int) -> None:
        """Count `size` bytes before they are allocated, and raise if that passes the limit."""
        self.spent += size
        if size < 0 or self.spent > self._limit:
            raise Error(f"it unpacks to more than the limit of {self._limit >> 20} MB")
