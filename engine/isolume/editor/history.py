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
    """One entry of the undo or the redo stack."""

    label: str
    world: iso.World
    state: Snapshot
    """This and `tiles` hold what to swap in: the state before the step, or after it once undone."""
    tiles: list[tuple[Layer, Tiles, Array]] = field(default_factory=list)
    successor: iso.World | None = None
    """The world that took this one's place, if the step was to replace it."""


class History:
    """The undo and redo stacks. Edits join one step until `commit`, so a stroke is undone whole."""

    def __init__(self, world: iso.World) -> None:
        self.world = world
        self.done: list[Step] = []
        self.undone: list[Step] = []
        self._open: Step | None = None

    @property
    def revision(self) -> object:
        """A token that is the same object whenever undo and redo come back to the same state."""
        return self._open or (self.done[-1] if self.done else None)

    def begin(self, label: str) -> Step:
        """Return the open step, starting one if needed. Call this before changing the world.

        Starting one copies the tables of units and scenery, so it costs in proportion to them.
        """
        self._open = self._open or Step(label, self.world, Snapshot.of(self.world))
        return self._open

    def write(self, label: str, layer: Layer, tiles: Tiles, values: Array) -> None:
        """Assign to a rectangle of a layer, and keep the old values if any differ."""
        old = np.array(layer[tiles])
        if not np.array_equal(old, values, equal_nan=True):
            step = self.begin(label)
            layer[tiles] = values
            step.tiles.append((layer, tiles, old))

    def replace_world(self, label: str, world: iso.World) -> None:
        """Go on with another world, as a step of its own."""
        self.commit()
        self.begin(label).successor = self.world = world
        self.commit()

    def visit(self, level: str) -> None:
        """Go on to edit another level. Undo comes back to where each step was made."""
        self.commit()
        self.world = self.world.levels[level]

    def commit(self) -> None:
        """Close the open step.

        It is kept only if it changed something, and then redo is cleared.
        """
        step, self._open = self._open, None
        if step is None:
            return
        before, after = step.state, Snapshot.of(step.world)
        step.state = before.diff(after)
        if (
            step.tiles
            or step.successor
            or before.settings != after.settings
            or step.state.holds_things
            or after.diff(before).holds_things
        ):
            self.done.append(step)
            self.undone.clear()

    def undo(self) -> None:
        """Undo the last step, if there is one."""
        self.commit()
        if self.done:
            self.undone.append(self._swap(self.done.pop()))

    def redo(self) -> None:
        """Redo the step that was last undone, if there is one."""
        self.commit()
        if self.undone:
            self.done.append(self._swap(self.undone.pop()))

    def _swap(self, step: Step) -> Step:
        """Swap the world's state with the one in a step, so that the step then leads back."""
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
        step.state = leaving.diff(Snapshot.of(self.world))
        return step
