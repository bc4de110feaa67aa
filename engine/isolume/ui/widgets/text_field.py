"""A field in which the player edits one line of text."""

from collections.abc import Hashable
from typing import NamedTuple

from isolume.core import checks
from isolume.render.canvas.quads import Box
from isolume.ui.boxes import point_in
from isolume.ui.colors import faded
from isolume.ui.focus import Memory, WidgetState
from isolume.ui.identity import is_named
from isolume.ui.keystrokes import ENTER_KEYS, Keystroke
from isolume.ui.line_editor import LineEditor
from isolume.ui.navigation import FocusGroup
from isolume.ui.widgets.context import Context
from isolume.ui.widgets.keyboard import keyboard

PADDING = 8
BLINK = 0.53
DOUBLE_CLICK = 0.4
LONGEST_TEXT = 10_000


class FieldOptions(NamedTuple):
    """The arguments of `Hud.text_field`."""

    placeholder: str
    focus: bool
    width: float
    max_length: int
    secret: bool
    key: Hashable


class Field(Memory):
    """A text field between frames."""

    takes_text = True

    def __init__(self) -> None:
        self.editor, self.shown_in, self.asked_for_focus = LineEditor(), -2, False
        self.is_active = False
        """Whether it has taken the focus by itself, as it does outside a panel with `focus`."""
        self.keyboard_opened_in: int | None = None
        self.scroll = self.left = 0.0
        """The points of text that are hidden at the left, and where the text was last painted."""
        self.changed_at = self.clicked_at = -DOUBLE_CLICK
        self.selects_word = False
        self._edges: tuple[object, list[checks.Pair]] = None, []

    def shown_text(self) -> str:
        """Return the text as the player sees it."""
        return "•" * len(self.editor.text) if self.editor.secret else self.editor.text

    def edges(self, ui: Context) -> list[checks.Pair]:
        """Return the leading and trailing x of each character."""
        if (key := (self.shown_text(), ui.skin, ui.canvas.pixel_ratio)) != self._edges[0]:
            self._edges = key, ui.canvas._character_edges(key[0], **ui.skin.body)
        return self._edges[1]

    def x_of(self, ui: Context, index: int) -> float:
        """Return where the caret stands before a character, from the text's left."""
        edges = self.edges(ui)
        return edges[index - 1][1] if index else edges[0][0] if edges else 0


def text_field(ui: Context, text: str, options: FieldOptions) -> tuple[str, bool]:
    """Add a field. Return its text after the player's input, and whether they submitted it."""
    focus, is_lone = ui.focus, ui.interaction.group is None
    placeholder = checks.instance("placeholder", options.placeholder, str)
    width = checks.number("width", options.width, 2 * PADDING, 1e5)
    length = len(checks.instance("text", text, str))
    checks.integer("the length of a field's text", length, 0, LONGEST_TEXT)
    state = ui.interaction.widget_state("field", (placeholder,), options.key)
    field, place = focus.memory(state.key, Field), list[Box]()
    editor = field.editor
    editor.max_length = checks.integer("max_length", options.max_length, 1, LONGEST_TEXT)
    editor.secret = checks.boolean("secret", options.secret)
    if field.shown_in != ui.frame - 1:
        field.is_active, field.asked_for_focus, field.keyboard_opened_in = False, False, None
    editor.set_text(text)
    before = editor.text, editor.caret, editor.anchor
    if options.focus and not field.asked_for_focus:
        focus.request_focus(state.key)
    field.shown_in, field.asked_for_focus = ui.frame, options.focus

    _use_mouse(ui, field, state)
    if state.clicked and state.dragged is None:  # Enter is a keystroke here, so this is a gamepad
        field.keyboard_opened_in = ui.frame
    is_editing = state.focused or field.keyboard_opened_in is not None
    if field.keyboard_opened_in is not None:
        typed, closed = keyboard(ui, place, field.keyboard_opened_in, not editor.text)
        ui.input._keystrokes.waiting.extend([typed] if typed else [])
        field.keyboard_opened_in = None if closed else field.keyboard_opened_in
    ending = _type(ui, editor) if is_editing else None
    submitted = ending is not None and ending.key in ENTER_KEYS
    if ending and state.focused:
        focus.select_following(-1 if ending.shift else 1)
    elif ending:
        field.keyboard_opened_in = None
    if is_lone:
        _hold_focus_alone(ui, field, state, options.focus, submitted)
    if before != (editor.text, editor.caret, editor.anchor):
        field.changed_at = ui.time

    def paint(box: Box) -> None:
        ui.interaction.show(state, box)
        place.append(box)
        _paint(ui, box, field, placeholder, is_editing)
        if is_editing or state.highlighted:
            ui.skin.focus_ring(box)

    ui.layout.add((min(width, ui.layout.room()), ui.skin.line_height + 12), paint)
    return (text if editor.text == before[0] else editor.text), submitted


def _hold_focus_alone(
    ui: Context, field: Field, state: WidgetState, always: bool, submitted: bool
) -> None:
    """Outside a panel with `focus`, a field is a focus group of its own while it is in use."""
    focus = ui.focus
    if state.dragged or is_named(state.key, focus.request):
        field.is_active = True
    elif field.keyboard_opened_in is None and not focus.is_modal:
        clicked_away = ("mouse_left", True) in ui.input.events
        field.is_active &= state.focused and not clicked_away
    if field.is_active or always:
        group = FocusGroup(state.key, choices=[state.key])
        field.is_active &= always or not (focus.cancelled(group) or submitted)
        if field.is_active or always:
            focus.focus_group(group)


def _type(ui: Context, editor: LineEditor) -> Keystroke | None:
    """Apply what was typed, up to Enter or Tab, which is returned. The rest is the next field's."""
    keystrokes = ui.input._keystrokes
    while keystrokes.waiting:
        if isinstance(typed := keystrokes.waiting.popleft(), str):
            editor.insert(typed)
        elif typed.key in (*ENTER_KEYS, "tab"):
            return typed
        else:
            editor.press(typed, keystrokes)
    return None


def _use_mouse(ui: Context, field: Field, state: WidgetState) -> None:
    if state.dragged is None:
        return
    editor, x = field.editor, ui.focus.cursor[0] - field.left
    index = min(editor.stops(), key=lambda stop: abs(field.x_of(ui, stop) - x))
    if ui.focus.own_input.pressed("click"):
        field.selects_word = ui.time - field.clicked_at < DOUBLE_CLICK and index == editor.caret
        field.clicked_at = ui.time
        editor.move_to(index, selecting=ui.input._is_down("shift"))
        if field.selects_word:
            editor.select_word(index)
    elif not field.selects_word:
        editor.move_to(index, selecting=True)


def _paint(ui: Context, box: Box, field: Field, placeholder: str, is_editing: bool) -> None:
    skin, editor, edges = ui.skin, field.editor, field.edges(ui)
    skin.well(box, skin.theme.radius)
    room, caret = box[2] - 2 * PADDING, field.x_of(ui, editor.caret)
    widest = max(map(max, edges), default=0)
    if is_editing:
        field.scroll = min(max(field.scroll, caret - room), caret)
    field.scroll = max(min(field.scroll, widest - room), 0)
    left = field.left = box[0] + PADDING - field.scroll
    top, middle, tall = box[1] + 5, point_in(box)[1], box[3] - 10
    with ui.canvas.clip((box[0] + PADDING - 2, box[1], room + 4, box[3])):
        if is_editing and editor.caret != editor.anchor:
            # In text of both directions, what is selected need not be in one piece.
            parts = [
                (left + min(each), top, abs(each[1] - each[0]), tall)
                for each in edges[editor.selection]
            ]
            ui.canvas.rect(parts, faded(skin.well_accent, 0.4))
        ink = skin.well_ink if editor.text else faded(skin.well_ink, 0.4)
        ui.canvas.text(
            field.shown_text() or placeholder, (left, middle), ink, anchor="left", **skin.body
        )
        if is_editing and (ui.time - field.changed_at) % (2 * BLINK) < BLINK:
            skin.shade((left + caret - 0.5, top, 1.5, tall), skin.well_accent)
    if is_editing:
        ratio = ui.canvas.pixel_ratio
        ui.input.expect_text(((left + caret) * ratio, top * ratio))
