"""The animations that a game plays on units, and the events that come of them."""

import math

import numpy as np

from isolume.art.library import Art
from isolume.core import checks
from isolume.core.arrays import Rows
from isolume.core.schema import NONE
from isolume.core.table import Table
from isolume.sim.clock import Clock
from isolume.sim.entities.columns import NEVER
from isolume.sim.events import EventQueue


class AnimationSystem:
    """Starts and ends animations. Shaders pick the frames, so most ticks cost nothing."""

    def __init__(self, table: Table, art: Art, clock: Clock, events: EventQueue) -> None:
        self._table, self._art, self._clock, self._events = table, art, clock, events
        self._next_due = 0

    def play(self, rows: Rows, animation: str | None, once: bool, cue: int | None) -> None:
        """Start a named animation of each unit's own sprite, or with None end any."""
        table, now, rate = self._table, self._clock.ticks, self._clock.tick_rate
        clips, ends, cues = (np.full(len(rows), value) for value in (NONE, NEVER, NEVER))
        if animation is not None:
            clips = self._art._named_clips(table["idle_clip"][rows], animation)
            for clip in np.unique(clips):
                played = self._art._clips[clip].animation
                if once:
                    ends[clips == clip] = now + math.ceil(played.duration * rate - 1e-9)
                if cue is not None:
                    starts = played._frame_starts()
                    start = starts[checks.integer("cue", cue, 0, len(starts) - 1)]
                    cues[clips == clip] = now + math.ceil(start * rate - 1e-9)
        table["clip_start"][rows], table["clip_end"][rows] = self._clock.time, ends
        table["cue_at"][rows] = cues
        table.write("clip", rows, clips)
        self._next_due = min(self._next_due, ends.min(initial=NEVER), cues.min(initial=NEVER))

    def tick(self) -> None:
        """Raise the "cue" and "played" events that are due."""
        table, now = self._table, self._clock.ticks
        if now < self._next_due or not table.used:
            return
        for name, event in ("cue_at", "cue"), ("clip_end", "played"):
            rows = np.flatnonzero((table[name] <= now) & (table["id"] >= 0))
            self._events.about(event, table, rows[table["health"][rows] > 0])
            table[name][table[name] <= now] = NEVER
        if len(rows):
            table.write("clip", rows, NONE)
        self._next_due = int(min(table["cue_at"].min(), table["clip_end"].min()))
