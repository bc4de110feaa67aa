"""A game's sound effects and music."""

import atexit
import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from isolume.audio import clips
from isolume.audio.clips import RATE, Clip, LongFile, Sound
from isolume.audio.device import open_device
from isolume.audio.mixer import Mixer, Voice
from isolume.audio.playback import Playback
from isolume.core import checks
from isolume.core.arrays import Array, Positions
from isolume.core.cache import Cache
from isolume.core.errors import Error
from isolume.render.camera import Camera
from isolume.sim.world import World

NEAREST = 3
"""How many of the places given to one call of `play` are heard."""
STAGGER = round(0.023 * RATE)
"""Audio frames between the starts of those copies, which in step would be one loud sound."""
FULL_WITHIN, SILENT_BEYOND = 0.3, 1.6
"""Distances from the centre of the picture, where its corners are at 1."""
WIDEST_PAN = 0.8
RELEASE_FADE = 0.2


class Audio:
    """Plays sounds: built-in names, paths (WAV, FLAC, MP3, Vorbis) or arrays at 44,100 Hz.

    With `device=False` nothing is played, and `mix` returns the samples that would be.
    """

    def __init__(self, camera: Camera | None = None, *, device: bool = True) -> None:
        self.camera = Camera() if camera is None else camera
        """The camera from which places are heard. `iso.run` keeps it the same as the game's."""
        self.world: World | None = None
        """The world whose units sounds are tied to. `iso.run` keeps it the same as the game's."""
        self.volume, self.effects_volume, self.music_volume = 1.0, 1.0, 0.6
        """The volumes of everything, of effects and of music, each from 0 to 1."""
        self._mixer, self._clips = Mixer(), Cache[Clip | LongFile](256_000_000, _memory)
        self._playbacks: list[Playback] = []
        self._wants_device = checks.truth("device", device)
        self._device: Any = None
        self._track: tuple[Sound, Clip | LongFile] | None = None

    def __setattr__(self, name: str, value: Any) -> None:
        if name.endswith("volume"):
            value = checks.number(name, value, 0, 1)
        elif name == "camera":
            checks.instance(name, value, Camera)
        elif name == "world" and value is not vars(self).get(name):
            if value is not None:
                checks.instance(name, value, World)
            for playback in self._playbacks if vars(self).get(name) else ():
                if playback.at is not None:  # ids and places mean nothing in another world
                    _release(playback)
        super().__setattr__(name, value)

    def play(
        self,
        sound: Sound,
        at: ArrayLike | None = None,
        volume: float = 1,
        *,
        pitch: float = 1,
        loop: bool = False,
        unit: int | None = None,
    ) -> Playback:
        """Play a sound, and return a handle that can stop it or change it.

        `at` is its (x, y) in tiles, or (n, 2) of which the nearest few play. With the id of a
        `unit` it goes where that goes, and a loop ends when the unit does. Under fog, a
        place is heard only while it is in sight.
        """
        samples, playback = self._read(sound), Playback(at, volume, pitch, loop)
        if unit is not None:
            if self.world is None or at is not None:
                raise Error("a sound that is tied to a unit needs `audio.world`, and has no `at`")
            playback._unit = checks.integer("unit", unit)
            playback.at = self.world.units.position[playback._unit]
        self._place(playback)
        count = len(playback._place_gains)
        if playback.at is not None and (loop or unit is not None):  # it may come within earshot
            count = min(np.size(playback.at) // 2, NEAREST)
        playback._voices = [Voice(samples, loop, order * STAGGER) for order in range(count)]
        playback._apply()
        for voice in playback._voices:
            self._mixer.start(voice)
            self._open()
        self._playbacks = [each for each in (*self._playbacks, playback) if each.playing]
        return playback

    def update(self) -> None:
        """Make sounds follow their units and places. `iso.run` does this in each frame."""
        self._playbacks = [each for each in self._playbacks if each.playing]
        for playback in self._playbacks:
            if playback._unit is not None and self.world:
                if self.world.units.alive(playback._unit):
                    playback.at = self.world.units.shown_position(playback._unit)
                else:
                    _release(playback)
            if playback._moves:
                self._place(playback)
                playback._apply()

    def music(self, sound: Sound | None, fade: float = 2) -> None:
        """Loop a sound, with a cross-fade of `fade` seconds from the last. None fades to silence.

        Naming what is playing already changes nothing, so this can be called in every frame.
        """
        fade, last = checks.number("fade", fade, 0, 600), self._track and self._track[0]
        named = isinstance(sound, str | os.PathLike) and isinstance(last, str | os.PathLike)
        if sound is None:  # even if it is fading already, as this may be sooner
            self._track = None
            return self._mixer.cross_fade(None, fade)
        if sound is last or (named and sound == last):
            return
        self._track = sound, clips.load(sound, is_music=True)
        self._mixer.cross_fade(self._track[1], fade)
        self._open()

    def mix(self, frames: int) -> Array:
        """Return the next samples of everything that is playing, as float32 (frames, 2)."""
        frames, volume = checks.integer("frames", frames, 1, 600 * RATE), self.volume
        return self._mixer.mix(frames, volume * self.effects_volume, volume * self.music_volume)

    def close(self) -> None:
        """Close the audio device. It is not opened again."""
        self._wants_device = False
        if self._device:
            atexit.unregister(self.close)
            self._device.close()
            self._device = None

    def _open(self) -> None:
        if self._wants_device:
            self._wants_device, self._device = False, open_device(self.mix)
            if self._device:
                atexit.register(self.close)  # its thread must not call into a dying interpreter

    def _place(self, playback: Playback) -> None:
        at, playback._moves = playback.at, playback._loop and playback.at is not None
        playback._place_gains = np.ones((1, 2)) if at is None else self._gains(np.asarray(at))

    def _read(self, sound: Sound) -> Clip | LongFile:
        return self._clips.get(sound, clips.load, sound)

    def _gains(self, places: Positions) -> Array:
        """Return the (left, right) gains of the places that are heard, nearest first."""
        half, places = np.divide(self.camera._view().size, 2), places.reshape(-1, 2)
        if (world := self.world) and world.eyes is not None and world.sight_mode == "fog":
            y, x = world.map._bounds.tile_index("at", places.clip(0, world.map.size))
            places = places[world._visibility.counts(world.eyes)[:, y, x].any(axis=0)]
        offsets = self.camera.to_screen(places, self.camera.elevation) - half
        distances = np.hypot(*offsets.T) / np.hypot(*half)
        near = np.flatnonzero(distances < SILENT_BEYOND)
        if len(near) > NEAREST:
            near = near[np.argpartition(distances[near], NEAREST)[:NEAREST]]
        near = near[distances[near].argsort()]
        loudness = np.interp(distances[near], (FULL_WITHIN, SILENT_BEYOND), (1, 0)) ** 2
        pan = np.clip(offsets[near, 0] / half[0], -1, 1) * WIDEST_PAN
        # The power is the same at any pan, and in the middle each side is as loud as given.
        gains: Array = np.sqrt(1 + np.c_[-pan, pan]) * loudness[:, None]
        return gains


def _release(playback: Playback) -> None:
    """Untie a sound from a unit or a place that is gone. A loop fades out, and another plays on."""
    playback._unit = None
    if playback._loop:
        playback.stop(RELEASE_FADE)
        playback._loop = False


def _memory(sound: Clip | LongFile) -> int:
    return sound.once.nbytes if isinstance(sound, Clip) else 1000
