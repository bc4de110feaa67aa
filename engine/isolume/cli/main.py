"""The `isolume` command. The engine is imported only once a command runs, so `--help` is quick."""

import atexit
import gc
import io
import sys

import click

from isolume.cli.drawing import bake, doctor, render
from isolume.cli.making import build, check, convert, new
from isolume.cli.playing import edit, play, serve
from isolume.core.errors import Error, report

INTERRUPTED = 130
"""The exit status after Ctrl+C, as shells have it."""


class _Commands(click.Group):
    """Lists its commands in their order, and ends quietly on Ctrl+C."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        """Return the names of the commands."""
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> object:
        """Run the chosen command."""
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)


app = _Commands(
    "isolume",
    [play, serve, render, new, check, convert, bake, build, doctor, edit],
    help="Isolume, an isometric game engine.",
)


def main() -> None:
    """Run the command line.

    An `iso.Error` is printed with no traceback, and the exit status is 1.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows, a pipe takes few characters
        sys.stdout.reconfigure(errors="backslashreplace")
    atexit.register(gc.freeze)  # or Python would search all objects for garbage as it ends
    try:
        app(prog_name="isolume")
    except Error as error:
        report(error)
        sys.exit(1)
