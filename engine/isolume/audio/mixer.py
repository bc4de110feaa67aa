"""Adds up what is playing. The audio device calls `mix` from a thread of its own."""

import math
import threading
from dataclasses import dataclass, field

import numpy as np

from isolume.audio.clips import RATE, Clip, LongFile
from isolume.audio.sources import Resampler
from isolume.core.arrays import Array

MAX_VOICES = 32
MAX_TRACKS = 3
"""This counts the track that is playing and those that are fading out."""
LIMITER_CEILING = 0.95
LIMITER_RELEASE = 0.4
"""The seconds that the limiter takes to return to full gain."""
SHORTEST_FADE = 0.01
"""In seconds. A shorter fade would click."""


class Voice:
    """A sound effect or a piece of music that is playing."""

    def __init__(self, sound: Clip | LongFile, loop: bool, delay: int = 0) -> None:
        """It starts after `delay` audio frames."""
        self.sound, self._source, self._delay = sound, Resampler(sound, loop), delay
        self._seconds_left = math.inf if loop else sound.seconds
        self.gains: Array = np.ones(2, np.float32)
        """The gains of the left and the right channel. A change glides over one block."""
        self._last_gains: Array | None = None
        self.pitch = 1.0
        self.level = 1.0
        """How far it has faded in, from 0 to 1."""
        self._slope = 0.0
        self.ended = False

    def fade(self, way: int, seconds: float) -> None:
        """Fade in if `way` is 1. If it is -1, fade out and then end."""
        self._slope = way / (max(seconds, SHORTEST_FADE) * RATE)

    def priority(self) -> float:
        """Return its loudness times the seconds that it has left, for voice stealing."""
        if self._seconds_left == math.inf and self._slope >= 0:
            return math.inf  # a loop that is out of earshot may be heard again
        return float(self.gains.max()) * min(self._seconds_left, self.sound.seconds)

    def add_to(self, bus: Array, steps: Array) -> None:
        """Add its next block to a bus. `steps` counts the block's frames from 1, as a column."""
        wait = min(self._delay, len(bus))
        self._delay -= wait
        gains = target = self.gains
        if self._last_gains is not None and self._last_gains is not target:
            gains = self._last_gains + (target - self._last_gains) * (steps / len(bus))
        self._last_gains = target
        if self._slope:
            levels = np.clip(self.level + self._slope * steps, 0, 1)
            # A quarter of a sine keeps the power level while two tracks cross.
            gains, self.level = gains * np.sin(levels * (np.pi / 2)), float(levels[-1, 0])
        samples = self._source.read(len(bus) - wait, self.pitch)
        heard = slice(wait, wait + len(samples))
        bus[heard] += samples * np.broadcast_to(gains, bus.shape)[heard]
        self._seconds_left -= len(samples) * self.pitch / RATE
        self.ended = wait + len(samples) < len(bus) or not self.level


@dataclass
class Mixer:
    """Sums effects and music on two buses, and then limits the result. A lock guards both lists."""

    voices: list[Voice] = field(default_factory=list)
    tracks: list[Voice] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._lock = threading.Lock()
        self._limit = 1.0
        self._volumes: tuple[float, float] | None = None

    def start(self, voice: Voice) -> None:
        """Start a voice. If too many are playing, the one of lowest priority is stopped."""
        with self._lock:
            self.voices.append(voice)
            if len(self.voices) > MAX_VOICES:
                self.voices.remove(stolen := min(self.voices, key=Voice.priority))
                stolen.ended = True

    def cross_fade(self, sound: Clip | LongFile | None, seconds: float) -> None:
        """Fade a loop in, if one is given, and all the others out."""
        with self._lock:
            if sound and not any(track.sound is sound for track in self.tracks):
                self.tracks.sort(key=lambda track: track.level)
                self.tracks = [*self.tracks[1 - MAX_TRACKS :], Voice(sound, loop=True)]
                self.tracks[-1].level = 0
            for track in self.tracks:
                track.fade(1 if track.sound is sound else -1, seconds)

    def mix(self, frames: int, effects_volume: float, music_volume: float) -> Array:
        """Return the next block as float32 (frames, 2), and advance all that is playing."""
        effects, music = np.zeros((2, frames, 2), np.float32)
        steps = np.arange(1, frames + 1, dtype=np.float32)[:, None]
        with self._lock:
            for bus, voices in (effects, self.voices), (music, self.tracks):
                for voice in voices:
                    voice.add_to(bus, steps)
                voices[:] = [voice for voice in voices if not voice.ended]
        # Gains ramp over a block, since a step in one would click.
        ramp, volumes = steps / frames, (effects_volume, music_volume)
        for bus, old, new in zip((effects, music), self._volumes or volumes, volumes, strict=True):
            bus *= old + (new - old) * ramp
        self._volumes = volumes
        return self._limited(effects + music, ramp)

    def _limited(self, block: Array, ramp: Array) -> Array:
        """Lower the gain of a block that would clip. The gain falls quickly and recovers slowly."""
        room = LIMITER_CEILING / max(float(abs(block).max()), LIMITER_CEILING)
        before = self._limit
        self._limit = min(self._limit + len(block) / RATE / LIMITER_RELEASE, room)
        pace = np.minimum(ramp * 16, 1) if self._limit < before else ramp
        limited: Array = np.clip(block * (before + (self._limit - before) * pace), -1, 1)
        return limited
