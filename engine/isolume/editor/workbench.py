"""The editor's tools, and what pressing, dragging and releasing the mouse do with each."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np

import isolume as iso
from isolume.core.checks import Pair
from isolume.editor import stencils, things
from isolume.editor.brushes import (
    Brush,
    Door,
    Prefab,
    brushes_for,
    is_ready_drawn,
    standing_at,
    template,
)
from isolume.editor.edits import Clipboard, Edits
from isolume.editor.stencils import Stencil, Tile
from isolume.editor.things import Ref, Scenery
from isolume.editor.units import Unit
from isolume.maps.layers import TALLEST

Tool = Literal["select", "brush", "line", "rectangle", "fill", "eyedropper", "place", "paste"]
PAINTING = "brush", "line", "rectangle", "fill", "eyedropper"
LARGEST_BRUSH = 32


class Pointer(NamedTuple):
    """The mouse on the map: its (x, y) in tiles, its modifiers and the thing that it is over."""

    point: Pair
    erase: bool = False
    snap: bool = True
    over: Ref | None = None

    @property
    def tile(self) -> Tile:
        """The (x, y) of the tile under it."""
        return math.floor(self.point[0]), math.floor(self.point[1])


class Workbench:
    """The current tool, brush, selection and clipboard. It turns mouse gestures into edits."""

    def __init__(self, edits: Edits) -> None:
        self.edits, self.brushes = edits, brushes_for(edits.world)
        self.ready_drawn = is_ready_drawn(edits.world)
        self.tool: Tool = "brush"
        self.brush = self.brushes["ground"]
        self.size, self.round = 1, True
        self.raises = False
        """Whether the height brush adds its value to what is there."""
        self.held: iso.Feature = Scenery()
        """What the place tool places."""
        self.selection: list[Ref] = []
        self.marked: Stencil | None = None
        self.clipboard: Clipboard | None = None
        self.pastes_all = True
        self.place_request: Callable[[Stencil], None] | None = None
        """A panel's callback for a place, which gets the next click or drag on the map."""
        self.requester_id = 0
        """The ImGui id of the widget that asked for the place."""
        self.start: Pointer | None = None
        """Where the button went down, while it is down."""
        self.looking_at: Pair = 0, 0
        self._last, self._world = Pointer((0, 0)), edits.world
        self._raised = np.zeros((0, 0), np.bool_)

    @property
    def world(self) -> iso.World:
        """The level that is being edited."""
        return self.edits.world

    @property
    def aims_at_walls(self) -> bool:
        """Whether the cursor stops on the tops of walls. Other tools reach the ground behind."""
        if self.tool == "place":
            return isinstance(self.held, Door)
        return self.tool in PAINTING and self.brush.layer in ("wall", "occluder")

    @property
    def reshapes(self) -> bool:
        """Whether a stroke changes the height of the surface under the cursor."""
        return self.tool == "brush" and self.brush.layer in ("wall", "height", "fluid")

    def sync_level(self) -> None:
        """Reset the brushes and the selection if the level is another, or has been resized."""
        if self._world is not self.world:
            self._world, self.looking_at = self.world, (0, 0)
            self.ready_drawn = is_ready_drawn(self.world)
            self.brushes, self.selection, self.marked = brushes_for(self.world), [], None
            self.brush = self.brushes.get(self.brush.layer, self.brushes["ground"])
            self.set_tool(self.tool)

    def set_tool(self, tool: Tool) -> None:
        """Switch to a tool. Any but "select" clears the selection."""
        self.tool, self.start, self.place_request = tool, None, None
        if tool != "select":
            self.selection, self.marked = [], None

    def set_brush(self, brush: Brush) -> None:
        """Switch to a brush, and to a painting tool if none is active."""
        self.brush = brush
        self.set_tool(self.tool if self.tool in PAINTING else "brush")

    def hold(self, thing: iso.Feature) -> None:
        """Switch to the place tool, which will place copies of `thing`."""
        self.held = thing
        self.set_tool("place")

    def hold_new(self, kind: type[iso.Feature], **values: Any) -> None:
        """Switch to the place tool, with a kind's default thing and any `values` for its fields."""
        self.hold(replace(template(kind), **values))

    def turn(self) -> None:
        """Turn the selection by a quarter, or else the thing or the texture in hand."""
        if self.selection:
            turned = [self._turned_in_place(things.read(self.world, ref)) for ref in self.selection]
            self.selection = list(map(self.edits.change, self.selection, turned))
        elif self.tool == "place":
            self.held = _turned(self.held)
        elif "rotation" in self.brush.values:
            self.brush.values["rotation"] = (self.brush.values["rotation"] + 1) % 4

    def cancel(self) -> None:
        """Cancel a request for a place, or else stop placing or pasting and clear the selection."""
        if self.tool == "paste" or (self.tool == "place" and not self.place_request):
            self.tool = "select"
        if not self.place_request:
            self.selection, self.marked = [], None
        self.place_request = self.start = None

    def stencil(self, pointer: Pointer) -> Stencil:
        """Return the tiles that the current tool is about to touch."""
        tile = pointer.tile
        first = self.start.tile if self.start else tile
        if self.place_request or self._drags_area():
            return stencils.rectangle(first, tile)
        if self.tool in ("brush", "line"):
            first = first if self.tool == "line" else tile
            return stencils.line(first, tile, self.size, self.round)
        if self.tool == "rectangle":
            return stencils.rectangle(first, tile, self.brush.hollow and not pointer.erase)
        if self.tool == "paste" and self.clipboard:
            rows, columns = self.clipboard.stencil.mask.shape
            mask = np.broadcast_to(True, (rows, columns))
            return Stencil(tile[0] - columns // 2, tile[1] - rows // 2, mask)
        return stencils.rectangle(tile, tile)

    def press(self, pointer: Pointer) -> None:
        """Start a gesture, as a mouse button goes down."""
        self.edits.commit()  # such as a field that was being typed in
        self.start = self._last = pointer
        self._raised = np.zeros(self.world.map.shape if self.raises else (0, 0), np.bool_)
        x, y = pointer.tile
        on_map = 0 <= x < self.world.map.size[0] and 0 <= y < self.world.map.size[1]
        if self.place_request:
            return
        if self.tool == "brush":
            self._paint(self.stencil(pointer), pointer.erase)
        elif self.tool == "fill" and on_map:
            values = np.asarray(self.edits.layer(self.brush.layer))
            self._paint(stencils.flood(values, self.world.map.wall, (x, y)), pointer.erase)
        elif self.tool == "eyedropper" and on_map:
            self.brush.values = {n: self.edits.layer(n)[y, x].item() for n in self.brush.values}
            self.raises = False
        elif self.tool == "select" and pointer.over not in self.selection:
            self.selection, self.marked = [pointer.over] if pointer.over else [], None
        elif self.tool == "place" and pointer.erase:
            self.edits.delete([pointer.over] if pointer.over else [])
        elif self.tool == "place" and on_map and isinstance(self.held, iso.Spot):
            self._place(standing_at(self.world, self.held, pointer.point, pointer.snap))
        elif self.tool == "paste" and self.clipboard and not pointer.erase:
            only = None if self.pastes_all else list(self.brush.values)
            self.edits.paste(self.clipboard, self.stencil(pointer).box[:2], only)

    def drag(self, pointer: Pointer) -> None:
        """Continue a gesture: paint along the stroke, or move the selection."""
        if self.start is None or self.place_request:
            return
        if self.tool == "brush" and pointer.tile != self._last.tile:
            stroke = stencils.line(self._last.tile, pointer.tile, self.size, self.round)
            self._paint(stroke, pointer.erase)
            self._last = pointer
        elif self.tool == "select" and self.start.over:
            by = np.subtract(pointer.point, self._last.point)
            across, down = (np.rint(by) if pointer.snap else by).tolist()
            if across or down:
                marked = self.marked
                self.selection = self.edits.move(
                    self.selection, (across, down), marked.box if marked else None
                )
                if marked:
                    left, top = round(marked.left + across), round(marked.top + down)
                    self.marked = marked._replace(left=left, top=top)
                self._last = Pointer((self._last.point[0] + across, self._last.point[1] + down))

    def release(self, pointer: Pointer) -> None:
        """End a gesture, and apply the tools that act on a dragged line or rectangle."""
        if self.start is None:
            return
        stencil = self.stencil(pointer).within(0, 0, *self.world.map.size)
        area, dragged = self._drags_area(), self.start.tile != pointer.tile
        place_request, self.place_request, self.start = self.place_request, None, None
        if not stencil.mask.size:
            return
        if place_request:
            place_request(stencil)
        elif self.tool in ("line", "rectangle"):
            self._paint(stencil, pointer.erase)
        elif self.tool == "eyedropper":
            self.tool = "brush"
        elif area and self.tool == "select" and dragged:
            self.marked, self.selection = stencil, things.within(self.world, stencil.box)
        elif area and self.tool == "place" and not pointer.erase:
            self._place(replace(self.held, area=stencil.area))  # type: ignore[call-arg]

    def copy(self) -> None:
        """Copy the marked tiles with all that is on them, or else the selected things alone."""
        stencil = self.marked
        if stencil is None:
            if not self.selection:
                raise iso.Error("there is nothing to copy: select things, or drag over some tiles")
            x, y = things.read(self.world, self.selection[0]).box[:2]
            stencil = Stencil(int(x), int(y), np.zeros((1, 1), np.bool_))
        self.clipboard = self.edits.copy(stencil, self.selection)

    def start_pasting(self, everything: bool = True) -> None:
        """Switch to the paste tool, for all that was copied or for just the brush's layers."""
        if self.clipboard is None:
            raise iso.Error("there is nothing to paste: copy something first")
        self.pastes_all = everything
        self.set_tool("paste")

    def delete(self) -> None:
        """Remove the selected things."""
        self.edits.delete(self.selection)
        self.selection = []

    def step(self, forward: bool) -> None:
        """Redo a step if `forward`, or else undo one, and deselect what no longer exists."""
        (self.edits.redo if forward else self.edits.undo)()
        self.sync_level()
        self.selection = [ref for ref in self.selection if things.exists(self.world, ref)]
        self.start = self.marked = self.place_request = None

    def _turned_in_place(self, thing: iso.Feature) -> iso.Feature:
        """Return a thing turned by a quarter. Scenery that was snapped to tiles stays so."""
        turned = _turned(thing)
        if isinstance(thing, Scenery) and standing_at(self.world, thing, thing.at, True) == thing:
            # Ties are rounded each way in turn, so that repeated turns do not make it drift.
            x, y = np.subtract(thing.at, 1e-6 * (thing.turns % 2)).tolist()
            return standing_at(self.world, turned, (x, y), True)
        return turned

    def _drags_area(self) -> bool:
        if self.tool == "select":
            return not (self.start and self.start.over)
        return self.tool == "place" and isinstance(self.held, iso.Zone)

    def _paint(self, stencil: Stencil, erase: bool) -> None:
        brush, world = self.brush, self.world
        stencil = stencil.within(0, 0, *world.map.size)
        values: dict[str, Any] = {
            name: world.art.texture(value) if isinstance(value, str) else value
            for name, value in (brush.blanks if erase else brush.values).items()
        }
        if brush.layer == "height" and self._raised.size:
            # Each tile rises once in a stroke, however often the brush passes.
            stencil = stencil._replace(mask=stencil.mask & ~self._raised[stencil.tiles])
            self._raised[stencil.tiles] |= stencil.mask
            rise = brush.values["height"] * (-1 if erase else 1)
            values = {"height": np.clip(world.map.height[stencil.tiles] + rise, -TALLEST, TALLEST)}
        self.edits.paint(stencil, values, f"{'erase' if erase else 'paint'} {brush.title.lower()}")

    def _place(self, thing: iso.Feature) -> None:
        self.edits.begin(f"place {type(thing).__name__}")
        parts = thing.parts(self.world) if isinstance(thing, Prefab) else [thing]
        if isinstance(thing, Door):
            x, y, *_ = thing.tile
            self.edits.paint(stencils.rectangle((x, y), (x, y)), self.brushes["wall"].blanks)
            if id := thing.unlinked_lever(self.world):
                lever = self.world.features.of(iso.Switch)[id]
                self.edits.change(Ref("feature", id), replace(lever, target=thing.tile))
        last = [self.edits.place(part) for part in parts][-1]
        # Scenery and units are placed many at a time, so their panel stays that of the next one.
        self.selection = [last] if last.home == "feature" and len(parts) == 1 else []


def _turned(thing: iso.Feature) -> iso.Feature:
    if isinstance(thing, Scenery | iso.PlaceScenery):
        return replace(thing, turns=(thing.turns + 1) % 4)
    return replace(thing, facing=(thing.facing + 90) % 360) if isinstance(thing, Unit) else thing
