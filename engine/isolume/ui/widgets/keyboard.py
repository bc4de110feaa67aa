"""The keyboard on screen, with which a gamepad types into a text field."""

from isolume.render.canvas.quads import Box
from isolume.ui.boxes import inset, point_in
from isolume.ui.focus import WidgetState
from isolume.ui.keystrokes import Keystroke
from isolume.ui.navigation import Step
from isolume.ui.scrolling import Row
from isolume.ui.translation import translate
from isolume.ui.widgets.cells import Cells
from isolume.ui.widgets.context import Context

COLUMNS, LETTER_ROWS = 10, 4
PAGE = COLUMNS * LETTER_ROWS
"""The number of characters on a page. Below them are five commands, each two cells wide."""
SHIFT, MORE, SPACE, DELETE, DONE = range(5)
KEY_SIDE = 42


class Keyboard(Cells):
    """The key that is chosen, and the page of characters that is shown."""

    takes_text = True
    actions = ("grab",)

    def __init__(self) -> None:
        super().__init__()
        self.cursor, self.page = COLUMNS, 0
        self.shifted: bool | None = None

    def step(self, step: Step) -> bool:
        """Move to the next key, going round at the edges."""
        row, column = divmod(self.cursor, COLUMNS)
        column += step[0] * (2 if row == LETTER_ROWS else 1)
        self.cursor = (row + step[1]) % (LETTER_ROWS + 1) * COLUMNS + column % COLUMNS
        return True


def keyboard(
    ui: Context, field: list[Box], opened_in: int, is_empty: bool
) -> tuple[str | Keystroke, bool]:
    """Show the keyboard by a field. Return what it types, and whether it has been closed."""
    # Translators: the characters of the gamepad's keyboard, in rows of 10 and pages of 40.
    characters = translate(
        "1234567890qwertyuiopasdfghjkl'zxcvbnm,.-!?@#&*()_+=/:;\"%<>[]áàâäãåæçéèêëíîïñóôöõøßú"
    )
    pages = -(-len(characters) // PAGE)
    with ui.popup(field, framed=True):
        state = ui.interaction.widget_state("keyboard", (), ("keyboard", opened_in))
        memory = ui.focus.memory(state.key, Keyboard)
        if memory.shifted is None:
            memory.shifted = is_empty
        pressed, closed = memory.update(ui, state, PAGE + COLUMNS), ui.popup_dismissed()
        keys = [*characters[memory.page % pages * PAGE :][:PAGE].ljust(PAGE)]
        keys = [
            each.upper() if memory.shifted and len(each.upper()) == 1 else each for each in keys
        ]
        side = min(KEY_SIDE, ui.layout.room() // COLUMNS, ui.canvas.size[1] // 12)
        ui.layout.add(
            (COLUMNS * side, (LETTER_ROWS + 1) * side),
            lambda box: _paint(ui, box, state, memory, keys),
        )
    if state.focused and ui.focus.take("grab"):
        return Keystroke("backspace"), closed
    if pressed is None:
        return "", closed
    if pressed < PAGE:
        memory.shifted = False
        return keys[pressed].strip(), closed
    command = (pressed - PAGE) // 2
    memory.shifted ^= command == SHIFT
    memory.page += command == MORE
    typed: dict[int, str | Keystroke] = {
        SPACE: " ",
        DELETE: Keystroke("backspace"),
        DONE: Keystroke("enter"),
    }
    return typed.get(command, ""), closed or command == DONE


def _paint(ui: Context, box: Box, state: WidgetState, memory: Keyboard, keys: list[str]) -> None:
    skin, side = ui.skin, box[2] / COLUMNS
    ui.interaction.show(state, box)
    rows = [Row(row, box[1] + row * side, side) for row in range(LETTER_ROWS + 1)]
    memory.place(box, rows, [(box[0] + column * side, side) for column in range(COLUMNS)])
    commands = (
        translate("Shift"),
        translate("More"),
        translate("Space"),
        translate("Delete"),
        translate("Done"),
    )
    cells = [(index, 1, key) for index, key in enumerate(keys)]
    cells += [(PAGE + 2 * index, 2, word) for index, word in enumerate(commands)]
    for index, width, text in cells:
        row, column = divmod(index, COLUMNS)
        key = inset((box[0] + column * side, box[1] + row * side, width * side, side), 2)
        chosen = memory.highlighted is not None and 0 <= memory.highlighted - index < width
        is_held = index == PAGE + 2 * SHIFT and bool(memory.shifted)
        face = skin.button(key, WidgetState(None, chosen, is_held), True, plain=width == 1)
        if chosen:
            skin.focus_ring(key)
        size = min(skin.body["size"] * (1.15 if width == 1 else 1), 1.7 * key[2] / len(text))
        ink = skin.ink(False) if width == 1 else skin.button_ink(True)
        skin.text(
            text, point_in(face), ink, anchor="center", font=skin.body["font"], size=max(size, 1)
        )
