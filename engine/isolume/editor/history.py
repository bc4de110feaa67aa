"""Undo and redo. A step holds only what it changed."""

from dataclasses import dataclass, field

import numpy as np

import isolume as iso
from isolume.core.arrays import Array
from isolume.core.layer import Layer
from isolume.editor.snapshot import Snapshot

Tiles = tuple[slice, slice]


@dataclass(eq=False)
class Step:
    label: str
    world: iso.World
    state: Snapshot
    """This and the tiles are those of the other side: as they were, or once undone will be."""
    tiles: list[tuple[Layer, Tiles, Array]] = field(default_factory=list)
    successor: iso.World | None = None
    """The world that took this one's place, if the step was to replace it."""


class History:
    """Edits join one step until `commit`, which is how a stroke or a drag is undone at once."""

    def __init__(self, world: iso.World) -> None:
        self.world = world
        self.done: list[Step] = []
        self.undone: list[Step] = []
        self._open: Step | None = None

    @property
    def mark(self) -> object:
        """Equal whenever the world is in the same state, however it came back to it."""
        return self._open or (self.done[-1] if self.done else None)

    def begin(self, label: str) -> Step:
        """Call this before changing the world."""
        self._open = self._open or Step(label, self.world, Snapshot.of(self.world))
        return self._open

    def write(self, label: str, layer: Layer, tiles: Tiles, values: Array) -> None:
        old = np.array(layer[tiles])
        if not np.array_equal(old, values, equal_nan=True):
            step = self.begin(label)
            layer[tiles] = values
            step.tiles.append((layer, tiles, old))

    def replace_world(self, label: str, world: iso.World) -> None:
        self.commit()
        self.begin(label).successor = self.world = world
        self.commit()

    def visit(self, level: str) -> None:
        """Go on to edit another level. Undo comes back to where each step was made."""
        self.commit()
        self.world = self.world.levels[level]

    def commit(self) -> None:
        step, self._open = self._open, None
        if step is None:
            return
        before, after = step.state, Snapshot.of(step.world)
        step.state = before.unlike(after)
        if (
            step.tiles
            or step.successor
            or before.settings != after.settings
            or step.state.holds_things
            or after.unlike(before).holds_things
        ):
            self.done.append(step)
            self.undone.clear()

    def undo(self) -> None:
        self.commit()
        if self.done:
            self.undone.append(self._cross(self.done.pop()))

    def redo(self) -> None:
        self.commit()
        if self.undone:
            self.done.append(self._cross(self.undone.pop()))

    def _cross(self, step: Step) -> Step:
        """Trade the world for the one that the step holds."""
        self.world = step.world
        if step.successor:
            step.world, step.successor = step.successor, step.world
            return step
        leaving = Snapshot.of(self.world)
        step.tiles.reverse()
        with step.state.restoring(self.world):
            for layer, tiles, values in step.tiles:
                present = np.array(layer[tiles])
                layer[tiles] = values
                values[...] = present
        step.state = leaving.unlike(Snapshot.of(self.world))
        return step
