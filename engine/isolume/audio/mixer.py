"""Adds up what is playing. The audio device calls `mix` from a thread of its own."""

import threading
from dataclasses import dataclass, field

import numpy as np

from isolume.audio.clips import RATE, Clip
from isolume.core.arrays import Array

MAX_VOICES = 32
MAX_TRACKS = 3
"""This counts the track that is playing and those that are fading out."""
LIMITER_CEILING = 0.95
LIMITER_RELEASE = 0.4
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

    def priority(self) -> float:
        """Return its loudness times the frames that it has left, for voice stealing."""
        return float(self.gains.max()) * (len(self.samples) - max(self.position, 0))


@dataclass(eq=False)
class MusicTrack:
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
    tracks: list[MusicTrack] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._lock = threading.Lock()
        self._limit = 1.0
        self._volumes: tuple[float, float] | None = None

    def start(self, voice: Voice) -> None:
        """Start a voice. If too many are playing, the one of lowest priority is stopped."""
        with self._lock:
            self.voices.append(voice)
            if len(self.voices) > MAX_VOICES:
                self.voices.remove(min(self.voices, key=Voice.priority))

    def cross_fade(self, clip: Clip | None, seconds: float) -> None:
        """Fade a loop in, if one is given, and all the others out."""
        samples = clip.loop if clip else None
        slope = 1 / (max(seconds, SHORTEST_FADE) * RATE)
        with self._lock:
            if clip and not any(track.samples is samples for track in self.tracks):
                self.tracks.sort(key=lambda track: track.level)
                self.tracks = [
                    *self.tracks[1 - MAX_TRACKS :],
                    MusicTrack(clip.loop, clip.loop_start),
                ]
            for track in self.tracks:
                track.slope = slope if track.samples is samples else -slope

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
            for track in self.tracks:
                levels = np.clip(track.level + track.slope * steps, 0, 1)
                places = (track.position + np.arange(frames)) % len(track.samples)
                # A quarter of a sine keeps the power level while two tracks cross.
                music += track.samples[places] * np.sin(levels * (np.pi / 2))
                track.position, track.level = int(places[-1]) + 1, float(levels[-1, 0])
            self.voices = [voice for voice in self.voices if voice.position < len(voice.samples)]
            self.tracks = [track for track in self.tracks if track.level > 0]
        # Gains ramp over a block, since a step in one would click.
        ramp, volumes = steps / frames, (effects_volume, music_volume)
        for bus, old, new in zip((effects, music), self._volumes or volumes, volumes, strict=True):
            bus *= old + (new - old) * ramp
        self._volumes = volumes
        return self._limited(effects + music, ramp)

    def _limited(self, block: Array, ramp: Array) -> Array:
        """Lower the gain of a block that would clip. The gain falls quickly and recovers slowly."""
        room = LIMITER_CEILING / max(float(abs(block).max()), LIMITER_CEILING)
        before, self._limit = (
            self._limit,
            min(self._limit + len(block) / RATE / LIMITER_RELEASE, room),
        )
        pace = np.minimum(ramp * 16, 1) if self._limit < before else ramp
        limited: Array = np.clip(block * (before + (self._limit - before) * pace), -1, 1)
        return limited
