"""What is wrong with a map, gathered so that one mistake does not hide the next."""

from collections.abc import Iterator
from contextlib import contextmanager

from isolume.core import checks
from isolume.core.errors import Error
from isolume.sim.findings import Finding


class Problems:
    """Collects the findings of one import, each under the level that is being read."""

    def __init__(self, thorough: bool) -> None:
        self.thorough = thorough
        """Whether to go on after a fatal error, so that a check finds every problem."""
        self.level = ""
        self._found: dict[tuple[str, str], Finding] = {}

    def __iter__(self) -> Iterator[Finding]:
        return iter(self._found.values())

    def note(self, at: checks.Pair | None, message: str) -> None:
        """Record a problem at (x, y).

        If the same one occurs again, only its first place is kept.
        """
        message = " ".join(message.splitlines())
        self._found.setdefault((self.level, message), Finding(self.level, at, message))

    @contextmanager
    def recoverable(self, at: checks.Pair | None, label: str) -> Iterator[None]:
        """Catch an `Error` from the block, and record it as a problem that starts with `label`."""
        try:
            yield
        except Error as error:
            self.note(at, f"{label}: {error}")

    @contextmanager
    def fatal(self, at: checks.Pair | None = None) -> Iterator[None]:
        """Let an `Error` from the block end the import. A thorough check only records it."""
        try:
            yield
        except Error as error:
            if not self.thorough:
                raise
            self.note(at, str(error))
