"""The editor's tools, and what pressing, dragging and releasing the mouse do with each."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np

import isolume as iso
from isolume.core.checks import Pair
from isolume.editor import stencils, storeys, things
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
from isolume.editor.painter import Painter
from isolume.editor.stencils import Stencil, Tile
from isolume.editor.storey_tools import RampTool, RoofTool
from isolume.editor.things import Ref, Scenery
from isolume.editor.units import Unit

Tool = Literal[
    "select", "brush", "line", "rectangle", "fill", "eyedropper", "place", "paste", "ramp", "roof"
]
PAINTING = "brush", "line", "rectangle", "fill", "eyedropper"
LARGEST_BRUSH = 32
ON_THE_GROUND = "this goes on an upper floor: choose one with Page Up, or add one with +"


class Pointer(NamedTuple):
    """The mouse on the map: its (x, y) in tiles, its modifiers and the thing that it is over."""

    point: Pair
    erase: bool = False
    snap: bool = True
    over: Ref | None = None
    floor: int | None = None
    """The floor that it is on, if that may be one below the chosen floor."""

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
        self.painter = Painter(edits)
        self.ramp, self.roof = RampTool(), RoofTool()
        self.size, self.round = 1, True
        self.held: iso.Feature = Scenery()
        """What the place tool places."""
        self.selection: list[Ref] = []
        self.marked: Stencil | None = None
        self.clipboard: Clipboard | None = None
        self.pastes_all, self._copied_height = True, 0.0
        self.place_request: Callable[[Stencil], None] | None = None
        """A panel's callback for a place, which gets the next click or drag on the map."""
        self.requester_id = 0
        """The ImGui id of the widget that asked for the place."""
        self.start: Pointer | None = None
        """Where the button went down, while it is down."""
        self._last, self._world = Pointer((0, 0)), edits.world
        self._floor = edits.floor

    @property
    def world(self) -> iso.World:
        """The level that is being edited."""
        return self.edits.world

    @property
    def floor(self) -> int:
        """The floor that is being edited."""
        return self.edits.floor

    @property
    def brushes_here(self) -> list[Brush]:
        """The brushes of the layers that this floor has."""
        return [each for each in self.brushes.values() if each.floor in (None, self.floor)]

    @property
    def aims_at_walls(self) -> bool:
        """Whether the cursor stops on the tops of walls. Other tools reach the ground behind."""
        if self.tool == "place":
            return isinstance(self.held, Door)
        return self.tool in PAINTING and self.brush.layer in ("wall", "occluder")

    @property
    def reshapes(self) -> bool:
        """Whether a stroke changes the height of the surface under the cursor."""
        if self.tool == "roof" or (
            self.tool in PAINTING and self.brush is self.painter.floor_brush
        ):
            return True
        return self.tool == "brush" and self.brush.layer in ("wall", "height", "fluid")

    def sync_level(self) -> None:
        """Reset the brushes and the selection if the level or the floor is another."""
        if self._world is not self.world:
            self._world, self.painter = self.world, Painter(self.edits)
            self.ready_drawn = is_ready_drawn(self.world)
            self.brushes, self.selection, self.marked = brushes_for(self.world), [], None
            self.brush = self.brushes.get(self.brush.layer, self.brushes["ground"])
            self.set_tool(self.tool)
        if self._floor != self.floor:
            self._floor, self.start, self.marked = self.floor, None, None
            self.painter.forget_dropped_floors()
            if not self.place_request:  # which may lead from the selected thing to this floor
                self.selection = []
            if self.brush not in self.brushes_here + [self.painter.floor_brush] * bool(self.floor):
                self.brush = self.brushes["ground"]

    def set_floor(self, floor: int) -> None:
        """Go on to edit another floor, or the nearest that the map has."""
        self.edits.commit()
        self.edits.floor = min(max(floor, 0), len(self.world.map.floors) - 1)
        self.sync_level()

    def add_floor(self) -> None:
        """Add a floor above the others, and take the brush that lays it."""
        self.edits.add_floor()
        self.sync_level()
        self.set_brush(self.painter.floor_brush)

    def set_tool(self, tool: Tool) -> None:
        """Switch to a tool. Any but "select" clears the selection."""
        self.tool, self.start, self.place_request = tool, None, None
        if tool != "select":
            self.selection, self.marked = [], None

    def set_brush(self, brush: Brush) -> None:
        """Switch to a brush, and to a painting tool if none is active."""
        if brush is self.painter.floor_brush and not self.floor:
            raise iso.Error(ON_THE_GROUND)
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
        """Turn the selection by a quarter, or else the thing, roof or texture in hand."""
        if self.selection:
            turned = [self._turned_in_place(things.read(self.world, ref)) for ref in self.selection]
            self.selection = list(map(self.edits.change, self.selection, turned))
        elif self.tool == "place":
            self.held = _turned(self.held)
        elif self.tool == "roof":
            self.roof.turned = not self.roof.turned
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
        if self.tool == "ramp":
            return storeys.ramp_tiles(first, tile, self.ramp.width)
        if self.tool == "roof":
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

    def held_at(self, pointer: Pointer) -> iso.Feature:
        """Return the spot in hand as it would be placed."""
        held = replace(self.held, floor=self.floor)
        return standing_at(self.world, held, pointer.point, pointer.snap)

    def press(self, pointer: Pointer) -> None:
        """Start a gesture, as a mouse button goes down."""
        self.edits.commit()  # such as a field that was being typed in
        self.start = self._last = pointer
        self.painter.start_stroke()
        x, y = pointer.tile
        on_map = 0 <= x < self.world.map.size[0] and 0 <= y < self.world.map.size[1]
        if self.place_request:
            return
        if self.tool == "brush":
            self.painter.paint(self.brush, self.stencil(pointer), pointer.erase)
        elif self.tool == "fill" and on_map:
            self.painter.paint(
                self.brush, self.painter.flooded(self.brush, (x, y), pointer.erase), pointer.erase
            )
        elif self.tool == "eyedropper" and on_map:
            self.painter.sample(self.brush, (x, y))
        elif self.tool == "select" and pointer.over not in self.selection:
            self.selection, self.marked = [pointer.over] if pointer.over else [], None
        elif self.tool == "place" and pointer.erase:
            self.edits.delete([pointer.over] if pointer.over else [])
        elif self.tool == "place" and on_map and isinstance(self.held, iso.Spot):
            self.painter.need_tile(pointer.point)
            self._place(self.held_at(pointer))
        elif self.tool == "paste" and self.clipboard and not pointer.erase:
            only = None if self.pastes_all else list(self.brush.values)
            moved = self.clipboard.floor != self.floor
            rise = (self.painter.height - self._copied_height) * moved
            self.edits.paste(self.clipboard, self.stencil(pointer).box[:2], only, rise)

    def drag(self, pointer: Pointer) -> None:
        """Continue a gesture: paint along the stroke, or move the selection."""
        if self.start is None or self.place_request:
            return
        if self.tool == "brush" and pointer.tile != self._last.tile:
            stroke = stencils.line(self._last.tile, pointer.tile, self.size, self.round)
            self.painter.paint(self.brush, stroke, pointer.erase)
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
        start, area, dragged = self.start, self._drags_area(), self.start.tile != pointer.tile
        place_request, self.place_request, self.start = self.place_request, None, None
        if not stencil.mask.size:
            return
        if place_request:
            place_request(stencil)
        elif self.tool in ("line", "rectangle"):
            self.painter.paint(self.brush, stencil, pointer.erase)
        elif self.tool in ("ramp", "roof"):
            self._build(stencil, start, pointer)
        elif self.tool == "eyedropper":
            self.tool = "brush"
        elif area and self.tool == "select" and dragged:
            self.marked = stencil
            self.selection = things.within(self.world, stencil.box, self.floor)
        elif area and self.tool == "place" and not pointer.erase:
            self._place(replace(self.held, area=stencil.area, floor=self.floor))  # type: ignore[call-arg]

    def copy(self) -> None:
        """Copy the marked tiles with all that is on them, or else the selected things alone."""
        stencil = self.marked
        if stencil is None:
            if not self.selection:
                raise iso.Error("there is nothing to copy: select things, or drag over some tiles")
            x, y = things.read(self.world, self.selection[0]).box[:2]
            stencil = Stencil(int(x), int(y), np.zeros((1, 1), np.bool_))
        self.clipboard = self.edits.copy(stencil, self.selection)
        self._copied_height = self.painter.height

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

    def _build(self, stencil: Stencil, start: Pointer, end: Pointer) -> None:
        """Apply the ramp tool or the roof tool. Erasing with either takes the tiles away."""
        if not self.floor and (end.erase or self.tool == "roof"):
            raise iso.Error(ON_THE_GROUND)
        if end.erase:
            self.painter.paint(self.painter.floor_brush, stencil, True)
        elif self.tool == "roof":
            self.roof.build(self.edits, stencil, self.painter.height)
        else:
            floors = [self.floor if each.floor is None else each.floor for each in (start, end)]
            self.ramp.build(self.edits, start.tile, end.tile, floors)

    def _place(self, thing: iso.Feature) -> None:
        self.edits.begin(f"place {type(thing).__name__}")
        parts = thing.parts(self.world) if isinstance(thing, Prefab) else [thing]
        if isinstance(thing, Door):
            x, y, *_ = thing.tile
            self.edits.paint(stencils.rectangle((x, y), (x, y)), self.brushes["wall"].blanks)
            if id := thing.unlinked_lever(self.world):
                lever = self.world.features.of(iso.Switch)[id]
                self.edits.change(Ref("feature", id), replace(lever, target=thing.tile))
        last = [self.edits.place(replace(part, floor=self.floor)) for part in parts][-1]
        # Scenery and units are placed many at a time, so their panel stays that of the next one.
        self.selection = [last] if last.home == "feature" and len(parts) == 1 else []


def _turned(thing: iso.Feature) -> iso.Feature:
    if isinstance(thing, Scenery | iso.PlaceScenery):
        return replace(thing, turns=(thing.turns + 1) % 4)
    return replace(thing, facing=(thing.facing + 90) % 360) if isinstance(thing, Unit) else thing
