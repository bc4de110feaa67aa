"""Draws the item icons of examples/21_shop.py, large and then shrunk, so that edges are smooth."""

from collections.abc import Callable
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter

FOLDER = Path(__file__).parents[1] / "examples" / "icons"
DRAWN, SAVED = 400, 96
GOLD, DARK_GOLD, WOOD = "#f2c14e", "#b07d21", "#6b4021"


def sword(pen: ImageDraw.ImageDraw) -> None:
    pen.polygon([(365, 35), (345, 120), (165, 290), (137, 263)], "#93a3b8")
    pen.polygon([(365, 35), (280, 55), (110, 235), (137, 263)], "#e9f0f7")
    pen.line([(135, 265), (65, 335)], WOOD, 36)
    pen.line([(78, 208), (192, 322)], GOLD, 32)
    pen.ellipse((32, 316, 84, 368), GOLD)
    pen.ellipse((120, 250, 150, 280), "#c8322b")


def potion(pen: ImageDraw.ImageDraw) -> None:
    pen.rectangle((165, 75, 235, 170), "#cfe3ea")
    pen.ellipse((80, 135, 320, 375), "#cfe3ea")
    pen.chord((94, 149, 306, 361), -28, 208, "#d42f3c")
    pen.chord((94, 149, 306, 361), 25, 155, "#a31f33")
    pen.rounded_rectangle((160, 28, 240, 90), 14, "#a8733f")
    pen.ellipse((125, 215, 160, 265), "#ffd9d9")


def fireball(pen: ImageDraw.ImageDraw) -> None:
    for shrink, color in (1, "#d6361c"), (0.76, "#f7871e"), (0.52, "#ffd04a"), (0.28, "#fff8d8"):
        tail = [(-80, -85), (20, -205), (35, -135), (225, -225), (140, -45), (205, -25), (85, 80)]
        pen.polygon([(150 + x * shrink, 250 + y * shrink) for x, y in tail], color)
        pen.circle((150, 250), 117 * shrink, color)


def coin(pen: ImageDraw.ImageDraw) -> None:
    for radius, color in (150, DARK_GOLD), (132, GOLD), (100, DARK_GOLD), (90, "#ffdf80"):
        pen.circle((200, 200), radius, color)
    pen.regular_polygon((200, 200, 62), 4, 45, DARK_GOLD)


def outlined(draw: Callable[[ImageDraw.ImageDraw], None]) -> Image.Image:
    """Return what a function draws, with a dark edge round it."""
    shape, edge = (Image.new("RGBA", (DRAWN, DRAWN), (28, 16, 10, 0)) for _ in range(2))
    draw(ImageDraw.Draw(shape))
    edge.putalpha(shape.getchannel("A").filter(ImageFilter.MaxFilter(17)))
    return Image.alpha_composite(edge, shape).resize((SAVED, SAVED), Image.Resampling.LANCZOS)


if __name__ == "__main__":
    for icon in sword, potion, fireball, coin:
        outlined(icon).save(FOLDER / f"{icon.__name__}.png", optimize=True)
