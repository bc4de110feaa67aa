"""The arguments and options that several commands share."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from isolume.core.errors import Error

PATH = click.Path(path_type=Path, readable=False)
"""Whatever opens the file says what is wrong with it."""
option = partial(click.option, show_default=True)

world_argument = click.argument("world", type=PATH, required=False)
units_option = option("--units", metavar="N", default=0, help="Add this many marching soldiers.")
game_option = option(
    "--game", metavar="MODULE", help="Holds a game's iso.Rules: its kinds and scripts."
)
shaders_option = option(
    "--shaders", type=PATH, metavar="FOLDER", help="Shaders that override the built-in ones."
)
quality_option = option(
    "--quality", metavar="Q", help="low, medium or high; by default what suits the device."
)


def size_option(default: str = "1280x720") -> Callable[[Any], Any]:
    """Return the option `--size`, whose value reaches the command as (width, height)."""

    def parse(context: object, parameter: object, text: str) -> tuple[int, int]:
        width, height = two_numbers("--size", text, "x", default)
        if not (width.is_integer() and height.is_integer()):
            raise Error(f"--size is in whole pixels, got {text!r}")
        return int(width), int(height)

    return option("--size", metavar="WxH", default=default, callback=parse, help="In pixels.")


def two_numbers(name: str, text: str, separator: str, example: str) -> tuple[float, float]:
    """Return the two numbers in the text of an option, or raise with an example."""
    try:
        first, second = map(float, text.lower().split(separator))
    except ValueError:
        raise Error(f"{name} is written like {example}, got {text!r}") from None
    return first, second
