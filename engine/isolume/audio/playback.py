"""A handle on a sound that is playing."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from isolume.audio.mixer import Voice
from isolume.core import checks
from isolume.core.arrays import Array

MAX_VOLUME = 4
PITCHES = 1 / 8, 8


class Playback:
    """A sound that `Audio.play` has started. Its attributes can be changed while it plays."""

    def __init__(self, at: ArrayLike | None, volume: float, pitch: float, loop: bool) -> None:
        self._voices: list[Voice] = []
        self._loop = checks.boolean("loop", loop)
        self._place_gains: Array = np.ones((1, 2))
        """For each voice, its (left, right) gains for where it is."""
        self._unit: int | None = None
        self._moves = False
        """Whether the gains for its place must be worked out again in the next frame."""
        self.at = at
        """Its (x, y) in tiles, or None if it is heard everywhere."""
        self.volume = volume
        """Its volume, from 0 to 4."""
        self.pitch = pitch
        """Its speed, from 1/8 to 8. At 2 it is an octave higher."""

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "volume":
            value = checks.number(name, value, 0, MAX_VOLUME)
        elif name == "pitch":
            value = checks.number(name, value, *PITCHES)
        elif name == "at":
            value, self._moves = None if value is None else checks.points(name, value), True
        super().__setattr__(name, value)
        if name in ("volume", "pitch"):
            self._apply()

    @property
    def playing(self) -> bool:
        """Whether it has neither ended nor faded out."""
        return not all(voice.ended for voice in self._voices)

    def stop(self, fade: float = 0) -> None:
        """End it, after fading out for `fade` seconds."""
        fade = checks.number("fade", fade, 0, 600)
        for voice in self._voices:
            voice.fade(-1, fade)

    def _apply(self) -> None:
        """Hand its volume, place and pitch to its voices. Those left with no place are silent."""
        for index, voice in enumerate(self._voices):
            gains = self._place_gains[index : index + 1].sum(axis=0) * self.volume
            voice.gains, voice.pitch = gains.astype(np.float32), self.pitch
