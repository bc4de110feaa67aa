"""What is wrong with a map, gathered so that one mistake does not hide the next."""

from collections.abc import Iterator
from contextlib import contextmanager

from isolume.core import checks
from isolume.core.errors import Error
from isolume.sim.findings import Finding


class Problems:
    def __init__(self, thorough: bool) -> None:
        self.thorough = thorough
        """Whether to go on even past what a map cannot be played without."""
        self.level = ""
        self._found: dict[tuple[str, str], Finding] = {}

    def __iter__(self) -> Iterator[Finding]:
        return iter(self._found.values())

    def note(self, at: checks.Pair | None, message: str) -> None:
        """A tile's mistake is the same on each of its cells, so only the first place is kept."""
        message = " ".join(message.splitlines())
        self._found.setdefault((self.level, message), Finding(self.level, at, message))

    @contextmanager
    def recoverable(self, at: checks.Pair | None, label: str) -> Iterator[None]:
        try:
            yield
        except Error as error:
            self.note(at, f"{label}: {error}")

    @contextmanager
    def fatal(self, at: checks.Pair | None = None) -> Iterator[None]:
        try:
            yield
        except Error as error:
            if not self.thorough:
                raise
            self.note(at, str(error))
