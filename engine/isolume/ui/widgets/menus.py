"""Modal menus, and dialogue that can be typed out letter by letter."""

import re
from collections.abc import Collection

from isolume.art.artwork import Artwork
from isolume.art.builtin import is_name
from isolume.core import checks
from isolume.render.canvas.icon import Icon
from isolume.render.canvas.images import ImageSource
from isolume.render.canvas.quads import Box
from isolume.render.canvas.span import Text, checked_text, plain_text
from isolume.ui.colors import faded
from isolume.ui.focus import Memory
from isolume.ui.navigation import Layer
from isolume.ui.widgets import basic
from isolume.ui.widgets.context import Context, Options, Value, index_among, listed

MENU_WIDTH, DIALOGUE_WIDTH, PORTRAIT = 280, 700, 104
INDENT = 26


class Typewriter(Memory):
    """How much of a speech has been shown."""

    speech, shown_in, started_at = "", -2, 0.0
    is_done = False

    def characters(self, ui: Context, speech: str, speed: float) -> int | None:
        """Return how many characters to show, or None for all. A new speech starts from none."""
        pattern = re.sub(r"\d+", "0", speech)  # a number that counts does not start it again
        if pattern != self.speech or self.shown_in != ui.frame - 1:
            self.speech, self.started_at, self.is_done = pattern, ui.time, False
        self.shown_in, count = ui.frame, int((ui.time - self.started_at) * speed)
        self.is_done |= count >= len(speech)
        return None if self.is_done else count


def menu(
    ui: Context,
    title: Text,
    options: Options[Value],
    text: Text,
    cancel: Value | None,
    disabled: Collection[Value],
    anchor: str,
) -> Value | None:
    """Add a modal menu over the dimmed picture, and return the option that was chosen, if any."""
    (values, labels), disabled, picked = options, listed("disabled", disabled), None
    ui.dim()
    with ui.panel(anchor, title, size=(MENU_WIDTH, None), layer=Layer.MODAL):
        if text is not None and checked_text(text):
            basic.label(ui, text, align="center")
        for value, label in zip(values, labels, strict=True):
            is_enabled = index_among(value, disabled) is None
            if basic.button(ui, label, enabled=is_enabled, menu=plain_text(title)):
                picked = value
        if cancel is not None and ui.cancelled():
            picked = cancel
        _note_answer(ui, picked)
    return picked


def dialogue(
    ui: Context,
    text: Text,
    choices: Options[Value],
    speaker: Text,
    portrait: ImageSource | None,
    disabled: Collection[Value],
    speed: float | None,
    anchor: str,
) -> Value | None:
    """Add a speech with its answers, and return the one that was chosen, if any."""
    (values, labels), disabled, picked = choices, listed("disabled", disabled), None
    speech, reveal = plain_text(text), None
    typewriter = ui.focus.memory(ui.focus.key("typewriter", str(anchor)), Typewriter)
    if speed is not None:
        reveal = typewriter.characters(ui, speech, checks.number("speed", speed, 1, 1e6))
    if isinstance(portrait, Artwork) or (isinstance(portrait, str) and is_name(portrait)):
        portrait = Icon(portrait, portrait=True)
    with ui.panel(anchor, size=(DIALOGUE_WIDTH, None), layer=Layer.MODAL, paper=True):
        with ui.group(True, gap=18):
            if portrait is not None:
                basic.image(ui, portrait, min(PORTRAIT, ui.layout.room() * 0.45), frame=True)
            with ui.group(False, gap=2):
                if speaker is not None and checked_text(speaker):
                    basic.label(ui, speaker, title=True)
                basic.label(ui, text, reveal=reveal)
                ui.layout.add((0, 10), lambda box: ui.skin.rule(box, faded(ui.skin.theme.ink, 0.4)))
                for value, label in zip(values, labels, strict=True):
                    is_enabled = index_among(value, disabled) is None
                    if _choice(ui, label, speech, is_enabled, hidden=reveal is not None):
                        picked = value
        skip = None if reveal is None else ui.interaction.widget_state("skip", (), "skip")
        _note_answer(ui, picked)
    if skip:  # a click anywhere, or "confirm", shows the rest at once
        ui.interaction.show(skip, (0, 0, *ui.canvas.size))
        typewriter.is_done = skip.clicked
    if picked is not None:
        typewriter.speech = ""
    return picked


def _note_answer(ui: Context, picked: object) -> None:
    if picked is not None and ui.interaction.group:
        ui.focus.mark_answered(ui.interaction.group)


def _choice(ui: Context, text: Text, question: str, enabled: bool, hidden: bool) -> bool:
    """Add an answer. One that is hidden still takes its room, so that the panel does not jump."""
    room = max(ui.layout.room() - INDENT, 0)
    width, height = ui.canvas.measure(text, width=room, **ui.skin.body)
    if hidden:
        ui.layout.add((width + INDENT, height + 4), lambda box: None)
        return False
    state = ui.interaction.widget_state("choice", (question, plain_text(text)), None, enabled)

    def paint(box: Box) -> None:
        ui.interaction.show(state, box)
        ui.skin.choice(box, text, state, enabled, INDENT)

    ui.layout.add((width + INDENT, height + 4), paint)
    return state.clicked
