"""Undo and redo. A step holds only what it changed."""

from dataclasses import dataclass, field

import numpy as np

import isolume as iso
from isolume.core.arrays import Array
from isolume.editor.snapshot import Snapshot
from isolume.editor.stencils import values_in
from isolume.maps.layers import layer_key

Tiles = tuple[slice, slice] | tuple[Array, ...]
"""An index of a layer: a box, or the y and the x of each tile."""


@dataclass(eq=False)
class Step:
    """One entry of the undo or the redo stack."""

    label: str
    world: iso.World
    floor: int
    state: Snapshot
    """This and `tiles` hold what to swap in: the state before the step, or after it once undone."""
    tiles: list[tuple[str, Tiles, Array]] = field(default_factory=list)
    """Layers go by their names in files, since redo makes a floor anew."""
    successor: iso.World | None = None
    """The world that took this one's place, if the step was to replace it."""

    def keep_wall(self, x: int, y: int, floor: int) -> bool:
        """Keep the tile that a unit which is a wall is about to write, and let it."""
        tile = np.s_[y : y + 1, x : x + 1]
        for name in "wall", "occluder", "wall_texture":
            old = np.array(self.world.map.floors[floor][name][tile])
            self.tiles.append((layer_key(floor, name), tile, old))
        return True


class History:
    """The undo and redo stacks. Edits join one step until `commit`, so a stroke is undone whole."""

    def __init__(self, world: iso.World) -> None:
        self.world = world
        self.floor = 0
        """The floor that is being edited. Undo goes to that on which each step was made."""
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
        if self._open is None:
            self._open = Step(label, self.world, self.floor, Snapshot.of(self.world))
            self.world._unit_store.buildings.before_wall = self._open.keep_wall
        return self._open

    def write(self, label: str, name: str, box: tuple[slice, slice], values: Array) -> None:
        """Assign to a rectangle of a layer, and keep the old values if any differ."""
        layer = self.world.map._all_layers()[name]
        old = np.array(values_in(layer, box))
        if np.array_equal(old, values, equal_nan=True):
            return
        tiles: Tiles = box
        if layer.store.sparse:  # each region that is written takes memory
            y, x = np.nonzero(old != values)
            tiles, old, values = (y + box[0].start, x + box[1].start), old[y, x], values[y, x]
        step = self.begin(label)
        layer[tiles] = values
        step.tiles.append((name, tiles, old))

    def replace_world(self, label: str, world: iso.World) -> None:
        """Go on with another world, as a step of its own."""
        self.commit()
        self.begin(label).successor = self.world = world
        self.commit()

    def visit(self, level: str) -> None:
        """Go on to edit another level. Undo comes back to where each step was made."""
        self.commit()
        if self.world is not self.world.levels[level]:
            self.world, self.floor = self.world.levels[level], 0

    def commit(self) -> None:
        """Close the open step.

        It is kept only if it changed something, and then redo is cleared.
        """
        step, self._open = self._open, None
        if step is None:
            return
        step.world._unit_store.buildings.before_wall = None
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
        self.world, self.floor = step.world, step.floor
        if step.successor:
            step.world, step.successor = step.successor, step.world
            return step
        leaving = Snapshot.of(self.world)
        step.tiles.reverse()
        buildings = self.world._unit_store.buildings
        buildings.before_wall = lambda *_: False  # the step has their tiles
        with step.state.restoring(self.world):
            layers = self.world.map._all_layers()
            for name, tiles, values in step.tiles:
                layer = layers[name]
                present = np.array(layer[tiles])
                layer[tiles] = values
                values[...] = present
        buildings.before_wall = None
        step.state = leaving.diff(Snapshot.of(self.world))
        self.floor = min(self.floor, len(self.world.map.floors) - 1)
        return step
