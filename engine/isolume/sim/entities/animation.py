"""The animations that a game plays on units, and the events that come of them."""

import math

import numpy as np

from isolume.art.artwork import Artwork
from isolume.art.library import Art
from isolume.core import checks
from isolume.core.arrays import Array, Rows
from isolume.core.schema import NONE
from isolume.core.table import Table
from isolume.maps.looks import animation_time, keep_animation_clocks
from isolume.sim.clock import Clock
from isolume.sim.entities.columns import NEVER
from isolume.sim.events import EventQueue


class AnimationSystem:
    """Starts and ends animations. Shaders pick the frames, so most ticks cost nothing."""

    def __init__(self, table: Table, art: Art, clock: Clock, events: EventQueue) -> None:
        self._table, self._art, self._clock, self._events = table, art, clock, events
        self._next_due = 0.0
        keep_animation_clocks(table, lambda: clock.time)
        table.on_write("animation_speed", self._check_soon)

    def _check_soon(self, rows: Rows) -> None:
        self._next_due = 0

    def play(self, rows: Rows, animation: str | None, once: bool, cue: int | None) -> None:
        """Start a named animation of each unit's own sprite, or with None end any."""
        table, rate = self._table, self._clock.tick_rate
        seconds = animation_time(table, rows, self._clock.time)
        now = np.rint(seconds * rate).astype(np.int64)
        clips, ends, cues = (np.full(len(rows), value) for value in (NONE, NEVER, NEVER))
        if animation is not None:
            clips = self._art._named_clips(table["idle_clip"][rows], animation)
            for clip in np.unique(clips):
                played, same = self._art._clips[clip].animation, clips == clip
                if once:
                    ends[same] = now[same] + math.ceil(played.duration * rate - 1e-9)
                if cue is not None:
                    starts = played._frame_starts()
                    start = starts[checks.integer("cue", cue, 0, len(starts) - 1)]
                    cues[same] = now[same] + math.ceil(start * rate - 1e-9)
        table["clip_start"][rows], table["clip_end"][rows] = seconds, ends
        table["cue_at"][rows] = cues
        table.write("clip", rows, clips)
        self._next_due = min(
            self._next_due, self._due(rows, np.minimum(ends, cues)).min(initial=NEVER)
        )

    def set_sprite(self, rows: Rows, sprite: Artwork) -> None:
        """Give units other art. An animation that is playing goes on, if the new art has it too."""
        table, art = self._table, self._art
        table.write("clip", rows, art._matching_clips(table["clip"][rows], sprite))
        for name, clip in art._moving_clips(sprite).items():
            table.write(name, rows, clip)

    def _due(self, rows: Rows | slice, own_ticks: Array) -> Array:
        """Return the world's tick at which each row's animation clock comes to a tick."""
        if not self._table.uses("animation_clock"):
            return own_ticks
        offset, speed = self._table["animation_clock"][rows].T
        due: Array = (own_ticks - offset * self._clock.tick_rate - 1e-6) / np.maximum(speed, 1e-12)
        return due

    def tick(self) -> None:
        """Raise the "cue" and "played" events that are due."""
        table, now = self._table, self._clock.ticks
        if now < self._next_due or not table.used:
            return
        for name, event in ("cue_at", "cue"), ("clip_end", "played"):
            is_due = self._due(slice(None), table[name]) <= now
            rows = np.flatnonzero(is_due & (table["id"] >= 0))
            self._events.about(event, table, rows[table["health"][rows] > 0])
            table[name][is_due] = NEVER
        if len(rows):
            table.write("clip", rows, NONE)
        self._next_due = self._due(
            slice(None), np.minimum(table["cue_at"], table["clip_end"])
        ).min()
