"""Adds up what is playing. The audio device calls `mix` from a thread of its own."""

import threading
from dataclasses import dataclass, field

import numpy as np

from isolume.audio.clips import RATE, Clip
from isolume.core.arrays import Array

MOST_VOICES = 32
MOST_TUNES = 3
"""This counts the track that is playing and those that are fading out."""
CEILING = 0.95
RECOVERY = 0.4
"""The seconds that the limiter takes to return to full gain."""
SHORTEST_FADE = 0.01
"""In seconds. A shorter fade would click."""


@dataclass(eq=False)
class Voice:
    """A sound effect that is playing. Its samples are float32 (frames, 2)."""

    samples: Array
    gains: Array
    """The gains of the left and the right channel."""
    position: int = 0
    """The next frame to play. It is negative while the start is delayed."""

    def worth(self) -> float:
        """Return its loudness times the frames that it has left, for voice stealing."""
        return float(self.gains.max()) * (len(self.samples) - max(self.position, 0))


@dataclass(eq=False)
class Tune:
    """A looping piece of music, with the level of its fade from 0 to 1."""

    samples: Array
    position: int = 0
    level: float = 0
    slope: float = 0
    """The change of `level` in each audio frame."""


@dataclass
class Mixer:
    """Sums effects and music on two buses, and then limits the result. A lock guards both lists."""

    voices: list[Voice] = field(default_factory=list)
    tunes: list[Tune] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._lock = threading.Lock()
        self._limit = 1.0
        self._volumes: tuple[float, float] | None = None

    def start(self, voice: Voice) -> None:
        """Start a voice. If too many are playing, the one of lowest priority is stopped."""
        with self._lock:
            self.voices.append(voice)
            if len(self.voices) > MOST_VOICES:
                self.voices.remove(min(self.voices, key=Voice.worth))

    def cross_fade(self, clip: Clip | None, seconds: float) -> None:
        """Fade a loop in, if one is given, and all the others out."""
        samples = clip.loop if clip else None
        slope = 1 / (max(seconds, SHORTEST_FADE) * RATE)
        with self._lock:
            if clip and not any(tune.samples is samples for tune in self.tunes):
                self.tunes.sort(key=lambda tune: tune.level)
                self.tunes = [*self.tunes[1 - MOST_TUNES :], Tune(clip.loop, clip.loop_start)]
            for tune in self.tunes:
                tune.slope = slope if tune.samples is samples else -slope

    def mix(self, frames: int, effects_volume: float, music_volume: float) -> Array:
        """Return the next block as float32 (frames, 2), and advance all that is playing."""
        effects, music = np.zeros((2, frames, 2), np.float32)
        steps = np.arange(1, frames + 1, dtype=np.float32)[:, None]
        with self._lock:
            for voice in self.voices:
                wait = max(-voice.position, 0)
                part = voice.samples[max(voice.position, 0) : max(voice.position + frames, 0)]
                effects[wait : wait + len(part)] += part * voice.gains
                voice.position += frames
            for tune in self.tunes:
                levels = np.clip(tune.level + tune.slope * steps, 0, 1)
                places = (tune.position + np.arange(frames)) % len(tune.samples)
                # A quarter of a sine keeps the power level while two tunes cross.
                music += tune.samples[places] * np.sin(levels * (np.pi / 2))
                tune.position, tune.level = int(places[-1]) + 1, float(levels[-1, 0])
            self.voices = [voice for voice in self.voices if voice.position < len(voice.samples)]
            self.tunes = [tune for tune in self.tunes if tune.level > 0]
        # Gains glide over a block, since a step in one would click.
        glide, volumes = steps / frames, (effects_volume, music_volume)
        for bus, old, new in zip((effects, music), self._volumes or volumes, volumes, strict=True):
            bus *= old + (new - old) * glide
        self._volumes = volumes
        return self._limited(effects + music, glide)

    def _limited(self, block: Array, glide: Array) -> Array:
        """Lower the gain of a block that would clip. The gain falls quickly and recovers slowly."""
        room = CEILING / max(float(abs(block).max()), CEILING)
        before, self._limit = self._limit, min(self._limit + len(block) / RATE / RECOVERY, room)
        pace = np.minimum(glide * 16, 1) if self._limit < before else glide
        limited: Array = np.clip(block * (before + (self._limit - before) * pace), -1, 1)
        return limited
