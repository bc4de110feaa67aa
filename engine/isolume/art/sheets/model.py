"""The form that every importer produces: frames, and the named runs that play them."""

from collections.abc import Sequence
from typing import NamedTuple

from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.errors import Error

MAX_FRAMES = 65536
LONGEST_REPEAT = 1024
"""A run that its repeats would make longer than this loops instead."""


class Frame(NamedTuple):
    """One picture of an animation, and its place in the artist's untrimmed picture."""

    pixels: Array
    size: tuple[int, int]
    """Its (width, height) in pixels before it was trimmed."""
    corner: tuple[int, int] = (0, 0)
    """The top left corner of `pixels` in the untrimmed frame."""
    pivot: checks.Pair | None = None
    milliseconds: int | None = None
    cropped: bool = False
    """Whether its untrimmed size was lost. `size` then ends where `pixels` do."""

    @staticmethod
    def whole(pixels: Array, milliseconds: int | None = None) -> "Frame":
        """Make a frame from a picture that was not trimmed."""
        return Frame(pixels, (pixels.shape[1], len(pixels)), milliseconds=milliseconds)


class Run(NamedTuple):
    """Frames that belong together. The name may hold a facing, as in "walk_north"."""

    name: str
    frames: Sequence[int]
    direction: str = "forward"
    plays: int = 0
    """How many times it plays, or 0 to loop. Each direction of a ping-pong counts as one."""

    def play_order(self, count: int) -> tuple[list[int], bool]:
        """Return the order in which it shows `count` frames, and whether that order loops."""
        first = list(range(count))[:: -1 if "reverse" in self.direction else 1]
        loops = not 0 < self.plays <= max(LONGEST_REPEAT // count, 1)
        if not self.direction.startswith("pingpong"):
            return first * (1 if loops else self.plays), loops
        cycle = first + first[-2:0:-1]
        if loops:
            return cycle, True
        return (cycle * self.plays)[: self.plays * (count - 1) + 1], False


class Sheet(NamedTuple):
    """The frames of a source, and the runs that play them."""

    frames: list[Frame]
    runs: list[Run]
    warnings: Sequence[str] = ()
    """What the user should know about how it was read, one line for each matter."""
    unused: Sequence[str] = ()
    """The names of the frames that are in no run."""


def check_frame_count(count: int) -> None:
    """Raise unless a sprite can have this many frames."""
    if not 0 < count <= MAX_FRAMES:
        raise Error(f"a sprite has 1 to {MAX_FRAMES} frames, got {count}")
