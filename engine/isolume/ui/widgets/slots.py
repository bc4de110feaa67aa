"""Grids of item slots, and carrying items from one slot to another."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from isolume.core import checks
from isolume.core.errors import Error
from isolume.render.canvas.canvas import WHITE
from isolume.render.canvas.images import ImageSource
from isolume.render.canvas.quads import Box
from isolume.render.canvas.span import Text
from isolume.render.canvas.text import TextOptions
from isolume.ui.boxes import anchored_box, inset, point_in
from isolume.ui.colors import faded
from isolume.ui.scrolling import BAR_WIDTH
from isolume.ui.skin import Skin
from isolume.ui.widgets.cells import Cells
from isolume.ui.widgets.context import Context

GAP = 4
DRAG = 5
"""The points that the mouse must move before a click becomes a drag."""
SMALLEST_LABEL = 9
MAX_COLUMNS = 256
COOLDOWN_SHADE, REFUSED = (0, 0, 0, 0.66), (0.9, 0.1, 0.05, 0.4)


class Slot(msgspec.Struct, frozen=True):
    """What one item slot shows. It is cheap to make, so a game can make them in every frame."""

    icon: ImageSource
    """Anything that `Canvas.image` takes."""
    count: int | None = None
    """A number for its corner, such as the size of a stack."""
    cooldown: float = 0
    """The share of its cooldown that is left, from 0 to 1. Above 0 it cannot be used."""
    tooltip: Text = ""
    """What shows while the player rests on it. The first of several lines is a heading."""
    enabled: bool = True
    """If not, it is dimmed and cannot be used. It can still be moved."""


class Drop(NamedTuple):
    """An item that the player has moved. The game decides what that does."""

    source: str
    """The name of the slots that it came from."""
    source_index: int
    """Its place among them."""
    target: str | None
    """The name of the slots that it was put in, or None if it was dropped on the world."""
    target_index: int | None
    """The place that it was put in, or None."""


Accepts = Callable[[Drop], object]


class Grid(Cells):
    """A grid of slots as it was last shown."""

    name = ""
    items: Sequence[Slot | None] = ()
    movable = True
    accepts: Accepts | None = None
    side = 0.0

    def item(self, index: int | None) -> Slot | None:
        """Return what is in a slot. The game may have shortened its list since."""
        return self.items[index] if index is not None and index < len(self.items) else None


class Carried(NamedTuple):
    """An item that the player has picked up."""

    grid: Grid
    key: Hashable
    index_in_grid: int
    by_mouse: bool


class DragAndDrop:
    """Picks items up and puts them down, with the mouse or with the "grab" action."""

    def __init__(self, ui: Context) -> None:
        self._ui = ui
        self.carried: Carried | None = None
        self.dropped: Drop | None = None
        self.is_busy = False
        """Whether an item is carried or was put down in this frame, so that no slot is clicked."""
        self._press: tuple[Carried, checks.Pair] | None = None
        self._updated_in = -1

    def update(self) -> None:
        """Act on this frame's input. Only the first call in a frame does anything."""
        focus = self._ui.focus
        if self._updated_in == self._ui.frame:
            return
        self._updated_in, self.dropped = self._ui.frame, None
        focus.begin()
        was_carried = self.carried
        if not self.carried or self.carried.by_mouse:
            self._pick_up()
        self.is_busy = self.carried is not None
        if not (carried := self.carried):
            return
        if (
            carried.key not in focus.shown
            or not carried.grid.item(carried.index_in_grid)
            or focus.take("cancel")
        ):
            self.carried = self._press = None
        elif carried.by_mouse and not focus.own_input.held("click"):
            self._put_down(carried, focus.under_cursor)
        elif not carried.by_mouse and was_carried:
            if focus.own_input.pressed("click"):
                self.carried = None
            elif focus.take("confirm") or focus.take("grab"):
                self._put_down(carried, focus.selection.selected)

    def drop_on(self, grid: Grid, index: int) -> Drop | None:
        """Return the drop of what is carried into a slot, or None if that slot would refuse it."""
        if not self.carried:
            return None
        drop = Drop(self.carried.grid.name, self.carried.index_in_grid, grid.name, index)
        return drop if grid.accepts is None or grid.accepts(drop) else None

    def finish(self) -> None:
        """Paint what is carried over all else, at the cursor or at the focus."""
        self.update()
        focus = self._ui.focus
        if not (carried := self.carried) or not (item := carried.grid.item(carried.index_in_grid)):
            return
        focus.claim(None, "cancel", "widget")
        at, selected = focus.cursor, focus.selection.selected
        if not carried.by_mouse:
            if selected not in focus.shown:
                self.carried = None
                return
            at = point_in(focus.memory_of(selected).part() or focus.shown[selected].box, 0.8, 0.2)
        box = anchored_box((carried.grid.side,) * 2, at, (0.5, 0.5))
        self._ui.canvas.circle(point_in(box), box[2] / 2.6, (0, 0, 0, 0.5), blur=6)
        self._ui.canvas.image(item.icon, inset(box, GAP), fit=True)

    def _pick_up(self) -> None:
        focus = self._ui.focus
        if focus.own_input.pressed("click"):
            pressed = self._item_at(focus.under_cursor, by_mouse=True)
            self._press = pressed and (pressed, focus.cursor)
        if self._press and math.dist(self._press[1], focus.cursor) > DRAG:
            self.carried = self._press[0]
        if not focus.own_input.held("click"):
            self._press = None
        chosen = self._item_at(focus.selection.selected, by_mouse=False)
        if chosen and not self.carried and focus.take("grab"):
            self.carried, focus.keyboard_active = chosen, True

    def _cell_at(self, key: Hashable, by_mouse: bool) -> tuple[Grid, int] | None:
        focus = self._ui.focus
        if not isinstance(grid := focus.memory_of(key), Grid) or not grid.count:
            return None
        index = grid.at(focus.cursor) if by_mouse else grid.cursor
        return None if index is None else (grid, index)

    def _item_at(self, key: Hashable, by_mouse: bool) -> Carried | None:
        cell = self._cell_at(key, by_mouse)
        if not cell or not cell[0].movable or not cell[0].item(cell[1]):
            return None
        return Carried(cell[0], key, cell[1], by_mouse)

    def _put_down(self, carried: Carried, key: Hashable) -> None:
        cell, source = self._cell_at(key, carried.by_mouse), (carried.grid, carried.index_in_grid)
        if cell and cell != source:
            self.dropped = self.drop_on(*cell)
        elif key is None and carried.by_mouse:
            self.dropped = Drop(carried.grid.name, carried.index_in_grid, None, None)
        self.carried = self._press = None


class GridOptions(NamedTuple):
    """The arguments of `Hud.slots` that say how a grid looks and behaves."""

    columns: int
    rows: int | None
    size: float
    selected: int | None
    movable: bool
    accepts: Accepts | None
    actions: Sequence[str] = ()
    """For a hotbar, the action that uses each slot."""


def slots(
    ui: Context,
    carrying: DragAndDrop,
    name: str,
    items: Sequence[Slot | None],
    options: GridOptions,
) -> int | None:
    """Add a grid of slots, and return the index of the item that the player used, if any."""
    skin, count = ui.skin, len(items)
    columns = checks.integer("columns", options.columns, 1, MAX_COLUMNS)
    side = round(checks.number("size", options.size, 8, 512))
    rows = all_rows = max(-(-count // columns), 1)
    if options.rows is not None:
        rows = min(checks.integer("rows", options.rows, 1), rows)
    if options.selected is not None:
        checks.integer("selected", options.selected)
    if options.accepts is not None and not callable(options.accepts):
        raise Error(f"accepts must be a function of a Drop, got {type(options.accepts).__name__}")
    carrying.update()
    state = ui.interaction.widget_state("slots", (), checks.instance("name", name, str))
    grid = ui.focus.memory(state.key, Grid)
    grid.name, grid.items, grid.side = name, items, side
    grid.movable, grid.accepts, grid.actions = (
        checks.truth("movable", options.movable),
        options.accepts,
        ("grab",),
    )
    used = grid.update(ui, state, count)
    if not ui.focus.is_modal:
        pressed = map(ui.focus.own_input.pressed_for_game, options.actions)
        used = next((index for index, yes in enumerate(pressed) if yes), used)
    labels = [ui.input.label(action) for action in options.actions]
    # Cells tile the grid, so that a drop between two slots goes in one of them.
    pitch, bar = side + GAP, BAR_WIDTH * (rows < all_rows)
    size = columns * pitch + bar, rows * pitch

    def slot_box(index: int | None) -> Box | None:
        cell = None if index is None else grid.part(index)
        return cell and inset(cell, GAP / 2)

    def paint(box: Box) -> None:
        ratio = ui.canvas.pixel_ratio
        x, y = (round(each * ratio) / ratio for each in box[:2])
        grid.columns = [(x + column * pitch, pitch) for column in range(columns)]
        ui.interaction.show(state, box)
        with grid.scrolled(ui, state, (x, y, *size), lambda row: pitch) as shown:
            for number, top, _ in shown:
                start = number * columns
                row = [items[index] for index in range(start, min(start + columns, count))]
                _paint_row(
                    skin, row, labels[start : start + columns], (x + GAP / 2, top + GAP / 2), side
                )
            paint_marks()

    def paint_marks() -> None:
        carried = carrying.carried
        if carried and carried.grid is grid and (source := slot_box(carried.index_in_grid)):
            skin.shade(inset(source, 1), faded(skin.theme.well, 0.7))
        if chosen := slot_box(options.selected):
            ui.canvas.rect(
                chosen, faded(skin.well_accent, 0.2), border=2, border_color=skin.well_ink
            )
        if (index := grid.highlighted) is not None and (pointed := slot_box(index)):
            is_source = carried and (carried.grid, carried.index_in_grid) == (grid, index)
            if carried and not is_source and not carrying.drop_on(grid, index):
                skin.shade(pointed, REFUSED)
            skin.focus_ring(inset(pointed, 1))
            if not carried and (item := grid.item(index)):
                ui.interaction.offer_tooltip(state, pointed, item.tooltip)

    ui.layout.add(size, paint, stretches=False)
    item = None if carrying.is_busy else _checked(grid.item(used))
    return used if item and checks.truth("enabled", item.enabled) and not _cooldown(item) else None


def _cooldown(item: Slot) -> float:
    has_one = checks.truth("cooldown", item.cooldown)
    return checks.number("cooldown", item.cooldown, 0, 1) if has_one else 0


def _checked(item: object) -> Slot | None:
    if item is not None and not isinstance(item, Slot):
        raise Error(f"each item must be a Slot or None, got {type(item).__name__}")
    return item


def _paint_row(
    skin: Skin, row: list[Slot | None], labels: list[str], at: checks.Pair, side: float
) -> None:
    """Paint a row from quads that are kept while its icons and counts stay the same."""
    key: object = tuple(
        [(each.icon, each.count, each.enabled) if type(each) is Slot else each for each in row]
    )
    try:
        hash(key)
    except TypeError:  # an array may change in place, so it goes by its content
        key = tuple(
            each and (_content(each.icon), each.count, each.enabled) for each in map(_checked, row)
        )
    skin.canvas._cached((skin, key, side), at, _paint_slots, skin, row, side)
    for index, item in enumerate(row):
        if item and (left := _cooldown(item)):
            tall = math.ceil((side - 2) * left)
            box = at[0] + index * (side + GAP) + 1, at[1] + side - 1 - tall, side - 2, tall
            skin.shade(box, COOLDOWN_SHADE)
    if labels:
        skin.canvas._cached((skin, *labels, side), at, _paint_labels, skin, labels, side)


def _content(icon: ImageSource) -> object:
    return (icon.shape, icon.tobytes()) if isinstance(icon, np.ndarray) else icon


def _paint_slots(skin: Skin, row: list[Slot | None], side: float) -> None:
    for index, item in enumerate(row):
        box = index * (side + GAP), 0, side, side
        skin.slot(box)
        if _checked(item) and item:
            tint = WHITE if checks.truth("enabled", item.enabled) else (0.4, 0.4, 0.4)
            skin.canvas.image(item.icon, inset(box, GAP), fit=True, tint=tint)
            if item.count is not None:
                count, at = str(checks.integer("count", item.count)), (box[0] + side - 4, side - 1)
                skin.text(count, at, WHITE, anchor="bottom-right", outline=1.5, **skin.small)


def _paint_labels(skin: Skin, labels: list[str], side: float) -> None:
    for index, label in enumerate(labels):
        size = min(skin.small["size"], max(1.6 * side / max(len(label), 1), SMALLEST_LABEL))
        at, font = (index * (side + GAP) + 4, 1), skin.small["font"]
        style: TextOptions = {"font": font, "size": size, "width": side - 6, "line_spacing": 0.85}
        style["outline"] = 1.5
        breakable = label.replace("+", "+\N{ZERO WIDTH SPACE}")
        skin.text(breakable, at, skin.theme.accent, **style)
