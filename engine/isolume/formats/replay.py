"""Replays: a game as it was, and every command that has changed it since."""

import copy
import os
from collections import deque
from collections.abc import Iterator
from typing import Any

from isolume.core import checks
from isolume.core.errors import Error, report
from isolume.core.journal import TICK, Command, Recording, UnknownCommand, replaying
from isolume.core.reading import blaming
from isolume.formats.assignments import ASSIGN, Assignments
from isolume.formats.replay_migrations import upgrade_calls
from isolume.formats.world import database
from isolume.formats.world.codec import Codec
from isolume.formats.world.document import ART, Document, build, describe, fingerprint
from isolume.maps.image_layer import ImageLayer
from isolume.sim.rules.registry import Rules
from isolume.sim.world import World

ART_LISTS = "textures", "fluids", "sprites", "tiles"
COMMANDS, ENDING = (ART, "replay"), (ART, "ending")


class Replay:
    """Records a world and its other levels from now on, until `stop`."""

    def __init__(self, world: World) -> None:
        if checks.instance("world", world, World)._journal.recording:
            raise Error("this world is already being recorded")
        world.levels._open_all()
        self._start: Document = describe(world)
        self._rules, self._name = world.rules, "this replay"
        self._recorder: _Recorder | None = _Recorder(world)
        self._commands = self._recorder.recording.commands
        self._ending: str | None = ""
        """The fingerprint of the last state: empty if unknown, and None in a format-1 file."""
        self.exact = True
        """False if another version recorded it, or if playing it has gone differently."""

    def stop(self) -> None:
        """End the recording."""
        if recorder := self._recorder:
            try:
                self._ending = recorder.ending()
            finally:
                recorder.close()
                self._recorder = None

    def ticks(self) -> Iterator[World]:
        """Play it on a new world, and yield that at the start, after each tick and at the end.

        If it may not end as it did when recorded, a line on stderr says so and `exact` is False.
        """
        ending = self._recorder.ending() if self._recorder else self._ending
        commands, world = list(self._commands), build(self._start, self._rules)
        levels = dict(world.levels)  # commands go by the names that they had at the start
        assignments, self.exact = Assignments(levels, Codec(self._rules)), True
        if ending is None:
            self._diverged("was recorded with another version of Isolume, and may end differently")
        yield world
        for command in commands:
            if command.name == ASSIGN:
                with blaming(self._name):
                    assignments.apply(**command.fields)
            else:
                self._repeat(command, checks.choice("level", command.level, levels))
            if command.name == TICK:
                yield world.levels.current
        if ending and self.exact and ending != fingerprint(world.levels.current):
            self._diverged("ended differently: it was recorded with another version of the game")
        yield world.levels.current

    def _repeat(self, command: Command, level: World) -> None:
        level.map._number_image_layers()  # a script may have rearranged them
        try:
            with replaying():
                level._journal.repeat(command)
        except Error as error:
            if isinstance(error, UnknownCommand) or error is level._scripts.raised:
                raise
            self._diverged(f"was recorded with another version, and a command now fails: {error}")

    def _diverged(self, how: str) -> None:
        if self.exact:
            self.exact = False
            report(Error(f"{self._name} {how}"))

    def play(self) -> World:
        """Play all of it on a new world, and return that world."""
        return deque(self.ticks(), 1)[0]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as a world file. `iso.load` opens that file at the start of the recording."""
        from isolume.formats import files  # which brings in Tiled and patching, and is slow

        ending = self._recorder.ending() if self._recorder else self._ending
        codec = Codec(self._rules)
        document = self._start | {
            COMMANDS: codec.encode(self._commands),
            ENDING: codec.encode(ending),
        }
        art: Document = {(ART, name): data for name, data in codec.art.items()}
        files.write(document | art, checks.path(path))

    @staticmethod
    def load(path: str | os.PathLike[str], rules: Rules | None = None) -> "Replay":
        """Read what `save` wrote. `rules` has the game's scripts, kinds and features."""
        replay, file = object.__new__(Replay), checks.path(path)
        replay._rules = Rules() if rules is None else checks.instance("rules", rules, Rules)
        replay._recorder, replay._name = None, str(file)
        with blaming(file):
            replay._start = start = database.read(file)
            if COMMANDS not in start:
                raise Error("it is a world, but holds no replay")
            codec = Codec(replay._rules, {k[1]: data for k, data in start.items() if k[0] == ART})
            stored = codec.decode(start[COMMANDS])
            if ENDING in start:
                replay._commands = [Command(*each) for each in stored]
                replay._ending = codec.decode(start[ENDING])
            else:
                replay._commands, replay._ending = list(upgrade_calls(stored, codec)), None
        replay.exact = replay._ending is not None
        return replay


class _Recorder:
    """Attaches a recording to a game, and adds to it what changes without a command."""

    def __init__(self, world: World) -> None:
        self.recording, self._game, self._levels = Recording(), world.levels, dict(world.levels)
        self._assignments = Assignments(self._levels, Codec(world.rules))
        self._assignments.changed()
        self._names = self._level_names()
        self._art = {name: _art_counts(level) for name, level in self._levels.items()}
        self._layers = {name: [*x.map.image_layers] for name, x in self._levels.items()}
        self.recording.catch_up = self._catch_up
        self.recording.note_assignments = self._note_assignments
        for name, level in self._levels.items():
            level.map._number_image_layers()
            level._journal.recording, level._journal.level = self.recording, name

    def close(self) -> None:
        """Detach the recording from every level."""
        for level in self._levels.values():
            level._journal.recording = None

    def ending(self) -> str:
        """Return the game's fingerprint, or "" in the middle of a tick."""
        if self.recording.muted:
            return ""
        self._catch_up()
        self._note_assignments(True)
        return fingerprint(self._game.current)

    def _level_names(self) -> tuple[list[str], str]:
        return [*self._game], self._game.current.name

    def _catch_up(self) -> None:
        for name, level in self._levels.items():
            self._note_art(name, level)
            if level.map.image_layers != self._layers[name]:
                self._note_image_layers(name, level)
        if (names := self._level_names()) != self._names:
            self._names = names
            self._game.current._journal.note(
                "world", "NameLevels", names=names[0], current=names[1]
            )

    def _note_assignments(self, keep: bool) -> None:
        for part in self._assignments.changed():
            if keep:
                patch = self._assignments.patch(part)
                self.recording.commands.append(Command(ASSIGN, {"part": part, "patch": patch}))

    def _note_art(self, name: str, level: World) -> None:
        if (counts := _art_counts(level)) != self._art[name]:
            art, (textures, fluids, clips, tiles) = level.art, self._art[name]
            sprites = list(dict.fromkeys(clip.sprite for clip in art._clips[clips:]))
            added = art._textures[textures:], art._fluids[fluids:], sprites, art._tiles[tiles:]
            level._journal.note("map", "AddArt", **dict(zip(ART_LISTS, added, strict=True)))
            self._art[name] = counts

    def _note_image_layers(self, name: str, level: World) -> None:
        before, now = self._layers[name], [*level.map.image_layers]
        if not self.recording.muted:
            layers = [before.index(x) if x in before else _contents(x) for x in now]
            level._journal.note("map", "ArrangeImageLayers", layers=layers)
        level.map._number_image_layers(before)
        self._layers[name] = now


def _art_counts(world: World) -> list[int]:
    art = world.art
    return [len(each) for each in (art._textures, art._fluids, art._clips, art._tiles)]


def _contents(layer: ImageLayer) -> Any:
    return layer.tile.store.values.copy(), copy.deepcopy(layer._pieces.dump()), layer.floor
