"""Text in several styles. Styles are objects, so no string is ever read as markup."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace

from isolume.core import checks
from isolume.core.errors import Error
from isolume.render.canvas import quads
from isolume.render.canvas.font import Font
from isolume.render.canvas.images import ImageSource
from isolume.render.canvas.quads import Color


@dataclass(frozen=True)
class Span:
    """A piece of text with a style of its own. A list of spans and strings goes where text does."""

    text: str = ""
    """The words, which are never read as markup."""
    color: Color | None = None
    """Its colour. By default it has that of the text around it."""
    _: KW_ONLY
    weight: float | None = None
    """From 100 (thin) to 900 (black), for a variable font. Bold is 700."""
    font: Font | None = None
    """Its font. By default it has that of the text around it."""
    icon: ImageSource | None = None
    """A picture as tall as the line, which comes before the words."""

    def __post_init__(self) -> None:
        checks.instance("a span's text", self.text, str)
        if self.color is not None:
            object.__setattr__(self, "color", quads.checked_color("color", self.color))
        if self.weight is not None:
            checks.number("weight", self.weight, 1, 1000)
        if self.font is not None:
            checks.instance("font", self.font, Font)

    def _font_within(self, font: Font) -> Font:
        font = self.font or font
        return font if self.weight is None else Font(*font._paths, weight=self.weight)


Text = str | Span | Sequence[str | Span]
CheckedText = str | tuple[str | Span, ...]


def checked_text(text: Text) -> CheckedText:
    """Return a string as it is, and spans as a tuple, which can be a cache's key."""
    if isinstance(text, str):
        return text
    parts = tuple(text) if isinstance(text, list | tuple) else (text,)
    for part in parts:
        if not isinstance(part, str | Span):
            kind = type(part).__name__
            raise Error(f"text must be a string, a Span or a list of those, got {kind}")
    return parts


def plain_text(text: Text) -> str:
    """Return the words of a text, without styles or icons."""
    parts = checked_text(text)
    if isinstance(parts, str):
        return parts
    return "".join([part if isinstance(part, str) else part.text for part in parts])


def first_line_and_rest(text: Text) -> tuple[Text, Text]:
    """Split a text at its first line end. The rest is empty if there is none."""
    parts = checked_text(text)
    if isinstance(parts, str):
        return parts.partition("\n")[::2]
    for index, part in enumerate(parts):
        span = Span(part) if isinstance(part, str) else part
        if "\n" in span.text:
            first, _, rest = span.text.partition("\n")
            tail = replace(span, text=rest, icon=None), *parts[index + 1 :]
            return (*parts[:index], replace(span, text=first)), tail
    return parts, ""
