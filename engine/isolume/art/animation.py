"""Which frames of a sprite are shown, and when."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np

from isolume.art.images import LARGEST_PICTURE
from isolume.core import checks
from isolume.core.errors import Error


@dataclass(frozen=True)
class Animation:
    """Columns of a sprite's sheet, shown in turn. If it does not loop, the last one stays."""

    frames: Sequence[int]
    """Columns of the sheet, counted from 0."""
    fps: float = 10
    """Frames a second."""
    loop: bool = True
    """Whether it repeats."""
    # Not compared, so that a sprite still matches its copy in a file that lacks this field.
    holds: Sequence[int] = field(default=(), compare=False, repr=False, kw_only=True)
    """Set by `timed`: how many entries of `frames` each of its own frames fills."""

    def __post_init__(self) -> None:
        frames = checks.numbers("an animation's frames", self.frames)
        checks.integer("the number of frames", len(frames) if frames.ndim == 1 else 0, 1, 4096)
        checks.within("frames are counted from 0", frames, 0, LARGEST_PICTURE, whole=True)
        object.__setattr__(self, "fps", checks.number("fps", self.fps, 0.001, 1000))
        checks.boolean("loop", self.loop)
        object.__setattr__(self, "frames", tuple(map(int, frames)))
        holds = checks.numbers("an animation's holds", self.holds).ravel()
        checks.within("a frame is held for 1 step or more", holds, 1, len(frames), whole=True)
        if len(holds) and holds.sum() != len(frames):
            raise Error(f"an animation's holds add up to {holds.sum()}, not {len(frames)} frames")
        object.__setattr__(self, "holds", tuple(map(int, holds)))

    @staticmethod
    def timed(frames: Sequence[int], milliseconds: Sequence[int], loop: bool = True) -> "Animation":
        """Make an animation whose frames each have their own duration, in milliseconds.

        It has a constant `fps`, and repeats each frame for as many steps as it lasts.
        """
        columns = checks.numbers("an animation's frames", frames)
        checks.integer("the number of frames", len(columns) if columns.ndim == 1 else 0, 1, 4096)
        given = checks.numbers("milliseconds", milliseconds)
        checks.within("a frame lasts at most 1e9 milliseconds", given, -np.inf, 1e9)
        times = np.rint(np.maximum(checks.each("milliseconds", given, columns.shape), 1))
        times = times.astype(np.int64)
        step = max(int(np.gcd.reduce(times)), -(-int(times.sum()) // 1024))
        counts = np.maximum(np.rint(times / step), 1).astype(int)
        fps = counts.sum() * 1000 / times.sum()
        return Animation(np.repeat(columns, counts).tolist(), fps, loop, holds=counts.tolist())

    def _frame_starts(self) -> list[float]:
        """Return the seconds at which each frame is first shown. One from `timed` counts once."""
        steps = accumulate(self.holds[:-1], initial=0) if self.holds else range(len(self.frames))
        return [step / self.fps for step in steps]

    @property
    def duration(self) -> float:
        """The seconds that it takes to play once."""
        return len(self.frames) / self.fps
