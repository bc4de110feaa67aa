"""Editing one line of text: the caret, the selection, the clipboard and undo."""

import itertools
import unicodedata
from bisect import bisect_left, bisect_right

from unicode_segmentation_rs import graphemes, split_word_bounds

from isolume.ui.keystrokes import Keystroke, Keystrokes

MAX_UNDO = 100


def printable(text: str) -> str:
    """Return text that fits one line: line ends and tabs become spaces, and other controls go."""
    text = " ".join(text.replace("\t", " ").splitlines())
    return "".join(each for each in text if unicodedata.category(each) not in ("Cc", "Cs"))


class LineEditor:
    """A line that is being edited. The caret moves by graphemes, so a letter keeps its accents."""

    def __init__(self) -> None:
        self.text, self.max_length = "", 0
        self.caret = self.anchor = 0
        """The selection lies between these two indices."""
        self.secret = False
        self._undo: list[tuple[str, int]] = []
        self._redo: list[tuple[str, int]] = []
        self._typed_to: int | None = None
        """Where the last typed letter ends. Letters typed in a row are undone together."""

    @property
    def selection(self) -> slice:
        """The part of the text that is selected."""
        return slice(*sorted((self.anchor, self.caret)))

    def set_text(self, text: str) -> None:
        """Take a text that the game has changed. A caret at the end stays at the end."""
        if text != self.text:
            at_end = self.caret == len(self.text)
            self.text = printable(text)
            self.move_to(len(self.text) if at_end else min(self.caret, len(self.text)))

    def stops(self) -> list[int]:
        """Return the indices at which the caret may stand."""
        return [0, *itertools.accumulate(map(len, graphemes(self.text, True)))]

    def move_to(self, index: int, selecting: bool = False) -> None:
        """Move the caret, and with it the anchor unless it is `selecting`."""
        self.caret, self.anchor = index, self.anchor if selecting else index

    def select_word(self, index: int) -> None:
        """Select the word at an index."""
        bounds = [0, *itertools.accumulate(map(len, self._words()))]
        after = min(bisect_right(bounds, index), len(bounds) - 1)
        self.anchor, self.caret = bounds[max(after - 1, 0)], bounds[after]

    def insert(self, text: str) -> None:
        """Put text in the place of the selection. What is past `max_length` is left out."""
        start, end = self.selection.start, self.selection.stop
        room = max(self.max_length - len(self.text) + end - start, 0)
        text = printable(text[: 2 * room + 64])
        if len(text) > room:
            ends = itertools.accumulate(map(len, graphemes(text, True)))
            text = text[: max((each for each in ends if each <= room), default=0)]
        if not text and start == end:
            return
        is_letter = len(text) == 1 and text != " "
        if not (is_letter and start == end == self._typed_to):
            self._undo = [*self._undo[-MAX_UNDO:], (self.text, self.caret)]
        self.text, self._redo = self.text[:start] + text + self.text[end:], []
        self.move_to(start + len(text))
        self._typed_to = self.caret if is_letter else None

    def press(self, stroke: Keystroke, clipboard: Keystrokes) -> None:
        """Act on a key, as text fields do on the player's system."""
        key, has_selection = stroke.key, self.caret != self.anchor
        if key in ("left", "right", "home", "end"):
            self._move(stroke)
        elif stroke.command and key == "a":
            self.anchor, self.caret = 0, len(self.text)
        elif stroke.command and key in ("c", "x", "insert"):
            if has_selection and not self.secret:
                clipboard.copy(self.text[self.selection])
                if key == "x":
                    self.insert("")
        elif (stroke.command and key == "v") or (stroke.shift and key == "insert"):
            if pasted := clipboard.paste():
                self.insert(pasted)
        elif stroke.command and key in ("y", "z"):
            redo = key == "y" or stroke.shift
            self._restore(*((self._redo, self._undo) if redo else (self._undo, self._redo)))
        elif key in ("backspace", "delete"):
            if not has_selection:
                self.caret = self._next_stop(1 if key == "delete" else -1, stroke.by_word)
            self.insert("")

    def _move(self, stroke: Keystroke) -> None:
        way = 1 if stroke.key in ("right", "end") else -1
        if stroke.key in ("home", "end") or (stroke.command and not stroke.by_word):
            index = len(self.text) * (way > 0)
        elif self.caret != self.anchor and not (stroke.shift or stroke.by_word):
            index = self.selection.stop if way > 0 else self.selection.start
        else:
            index = self._next_stop(way, stroke.by_word)
        self.move_to(index, stroke.shift)

    def _words(self) -> list[str]:
        return [self.text] if self.secret else split_word_bounds(self.text)

    def _next_stop(self, way: int, by_word: bool) -> int:
        stops = self.stops()
        if by_word:  # to the end of a word, or back to its start
            words = self._words()
            ends = zip(words, itertools.accumulate(map(len, words)), strict=True)
            edges = (end - len(word) * (way < 0) for word, end in ends if not word.isspace())
            stops = [0, *edges, len(self.text)]
        index = bisect_right(stops, self.caret) if way > 0 else bisect_left(stops, self.caret) - 1
        return stops[min(max(index, 0), len(stops) - 1)]

    def _restore(self, source: list[tuple[str, int]], other: list[tuple[str, int]]) -> None:
        if source:
            other.append((self.text, self.caret))
            (self.text, caret), self._typed_to = source.pop(), None
            self.move_to(caret)
