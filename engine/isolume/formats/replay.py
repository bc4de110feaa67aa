"""Replays: a game as it was, and every call that has changed it since."""

import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from isolume import checks
from isolume.errors import Error
from isolume.formats.world import database
from isolume.formats.world.codec import Codec
from isolume.formats.world.document import ART, Document, build, describe
from isolume.maps.journal import Call, Tape
from isolume.reading import blaming
from isolume.sim.rules.registry import Rules
from isolume.sim.world import World

CALLS = ART, "replay"


class Replay:
    """Records a world and its other levels from now on, until `stop`."""

    def __init__(self, world: World) -> None:
        levels = checks.instance("world", world, World).levels
        if world.map.journal.tape:
            raise Error("this world is already being recorded")
        self._start: Document = describe(world)
        self._rules, self._tape, self._levels = world.rules, Tape(), dict(levels)
        self._noted = {name: _loose_state(level) for name, level in levels.items()}
        self._tape.catch_up = self._note_loose_state
        for name, level in levels.items():
            level.map.journal.tape, level.map.journal.level = self._tape, name

    def stop(self) -> None:
        """End the recording."""
        self._note_loose_state()
        for level in self._levels.values():
            level.map.journal.tape = None
        self._levels = {}

    def ticks(self) -> Iterator[World]:
        """Plays it on a new world, which it yields at the start, after each tick and at the end."""
        self._note_loose_state()
        world = build(self._start, self._rules)
        levels = dict(world.levels)  # calls go by the names that they had at the start
        yield world
        for call in list(self._tape.calls):
            checks.choice("level", call.level, levels).map.journal.repeat(call)
            if call.method == "_tick":
                yield world.levels.current
        yield world.levels.current

    def play(self) -> World:
        """A new world, as the recorded one was at the end."""
        return deque(self.ticks(), 1)[0]

    def save(self, path: str | os.PathLike[str]) -> None:
        """As a world file. `iso.load` gives its start."""
        self._note_loose_state()
        codec = Codec(self._rules)
        document = self._start | {CALLS: codec.encode(self._tape.calls)}
        with blaming(Path(path)):
            database.write(
                document | {(ART, name): data for name, data in codec.art.items()}, Path(path)
            )

    @staticmethod
    def load(path: str | os.PathLike[str], rules: Rules | None = None) -> "Replay":
        """Read what `save` wrote. `rules` has the game's scripts, kinds and features."""
        replay = object.__new__(Replay)
        replay._rules, replay._tape, replay._levels = rules or Rules(), Tape(), {}
        with blaming(Path(path)):
            replay._start = database.read(Path(path))
            if CALLS not in replay._start:
                raise Error("it is a world, but holds no replay")
            codec = Codec(
                replay._rules,
                {where[1]: data for where, data in replay._start.items() if where[0] == ART},
            )
            replay._tape.calls = [Call(*call) for call in codec.decode(replay._start[CALLS])]
        return replay

    def _note_loose_state(self) -> None:
        """What a game changes without a call that is recorded."""
        for name, level in self._levels.items():
            before, now = self._noted[name], _loose_state(level)
            art, note, self._noted[name] = level.art, level.map.journal.note, now
            if now.art_counts != before.art_counts:
                textures, fluids, clips, tiles = before.art_counts
                sprites = list(dict.fromkeys(clip.sprite for clip in art.clips[clips:]))
                added = art.textures[textures:], art.fluids[fluids:], sprites, art.tiles[tiles:]
                note("map", "put_art", *added)
            if now.looks != before.looks:
                note("map", "put_looks", *now.looks)
            if now.game != before.game:
                note("world", "put_loose_state", *now.game)


class _Loose(NamedTuple):
    art_counts: list[int]
    looks: list[Any]
    game: list[Any]


def _loose_state(world: World) -> _Loose:
    art, levels = world.art, world.levels
    return _Loose(
        [len(each) for each in (art.textures, art.fluids, art.clips, art.tiles)],
        world.map.looks(),
        [
            world.random_state,
            checks.plain("world.data", world.data),
            [[*levels], levels.current.name],
        ],
    )
