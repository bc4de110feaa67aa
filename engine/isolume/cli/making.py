"""The commands that check and write a game's files: `new`, `check`, `convert` and `build`."""

import sys
from pathlib import Path

import click

import isolume as iso
from isolume.cli import options
from isolume.cli.options import PATH, option
from isolume.cli.progress import compiling_line, progress_line
from isolume.core.errors import Error, report


@click.command()
@click.argument("folder", type=PATH)
@option("--kind", metavar="K", default="village", help="village, rpg, rts or tactics.")
def new(folder: Path, kind: str) -> None:
    """Write a small game to start from, with its level and its tests."""
    from isolume.cli.starter import draw_reference, write_game

    write_game(folder, kind)
    try:
        with compiling_line():
            draw_reference(folder)
    except Error as error:
        report(Error(f"the test has no picture until you run pytest --renew-pictures: {error}"))
    print(f"Wrote a game. In {folder}, play it with `python game.py` and test it with `pytest`.")


@click.command()
@click.argument("world", type=PATH)
@options.game_option
def check(world: Path, game: str | None) -> None:
    """List what is wrong with a world file or Tiled map.

    It exits with 1 if anything is.
    """
    from isolume.cli.games import rules_of
    from isolume.formats.files import check_file

    with progress_line() as progress:
        findings = check_file(world, rules_of(game), progress)
    print("\n".join(map(str, findings)) or f"{world}: nothing is wrong")
    sys.exit(int(bool(findings)))


@click.command()
@click.argument("source", type=PATH, metavar="IN")
@click.argument("target", type=PATH, metavar="OUT")
@options.game_option
def convert(source: Path, target: Path, game: str | None) -> None:
    """Turn a Tiled map into one world file.

    That holds its art, and the maps that it leads to.
    """
    from isolume.cli.games import rules_of

    with progress_line() as progress:
        world = iso.load(source, rules_of(game), update=False, progress=progress)
        progress(f"writing {target.name}")
        iso.save(world, target)


@click.command()
@click.argument("game", type=PATH)
@option("--output", "-o", type=PATH, metavar="FOLDER", default="dist", help="Where the build goes.")
@option(
    "--data", type=PATH, multiple=True, help="Ship this too, besides assets, shaders and locales."
)
@option("--no-run", is_flag=True, help="Do not start the game to compile its shaders.")
def build(game: Path, output: Path, data: tuple[Path, ...], no_run: bool) -> None:
    """Make the folder for players.

    It has the game, its licences and its compiled kernels and shaders. GAME is the Python file that
    starts it.
    """
    from isolume.cli.build import build

    with progress_line() as progress:
        program = build(game, output, list(data), progress, run=not no_run)
    print(f"Built {program}. Give players the whole of its folder.")
