"""The commands that run a world: `play`, `serve` and `edit`."""

import logging
from contextlib import nullcontext
from importlib.util import find_spec
from pathlib import Path

import click

import isolume as iso
from isolume.cli import options
from isolume.cli.options import PATH, option
from isolume.core.errors import Error
from isolume.core.garbage import collector_paused, promote_all


@click.command()
@options.world_argument
@option("--fullscreen", is_flag=True, help="F11 switches too.")
@options.size_option()
@option("--fps", type=float, metavar="N", help="Cap the frame rate.")
@option("--watch", is_flag=True, help="Reload maps, art and shaders as they are saved.")
@options.units_option
@options.game_option
@options.shaders_option
@option("--join", metavar="URL", help="Play on a server.")
@options.quality_option
def play(
    world: Path | None,
    fullscreen: bool,
    size: tuple[int, int],
    fps: float | None,
    watch: bool,
    units: int,
    game: str | None,
    shaders: Path | None,
    join: str | None,
    quality: str | None,
) -> None:
    """Play the demo, or walk around a world, in a window.

    WORLD is a world file or a Tiled map, or `siege` for a battle.
    """
    with collector_paused():
        from isolume.app.runner import run_in
        from isolume.app.splash import Splash
        from isolume.cli.games import rules_of
        from isolume.demo.adventure import game_for
        from isolume.demo.game import explore

        promote_all()

    if join and (world or units):
        raise Error("with --join the server has the world, so give neither WORLD nor --units")
    with (
        Splash(size) as splash,
        iso.Client(join, rules_of(game)) if join else nullcontext() as client,
    ):
        if world == Path("siege"):
            from isolume.demo.siege import Siege

            playing: iso.Game = Siege(units) if units else Siege()
        else:
            level = client.world if client else explore(world, rules_of(game), units)
            playing = game_for(level, client)
        playing.shaders = str(shaders) if shaders else None
        run_in(splash, playing, fullscreen, fps, watch, quality)


@click.command()
@options.world_argument
@option("--host", metavar="H", default="127.0.0.1", help="0.0.0.0 lets others in.")
@option("--port", metavar="N", default=7420, help="0 takes any that is free.")
@option("--save", type=PATH, metavar="FILE", help="Keep the game here, and carry on from it.")
@option("--token", metavar="T", envvar="ISOLUME_TOKEN", help="What players need to join.")
@options.game_option
def serve(
    world: Path | None, host: str, port: int, save: Path | None, token: str | None, game: str | None
) -> None:
    """Run a world for players to join, with no display.

    WORLD is a world file or a Tiled map, and by default the demo.
    """
    from isolume.cli.games import rules_of
    from isolume.demo.game import make_peace, open_level

    if game and not world:
        raise Error("--game needs a WORLD to serve, since the demo has rules of its own")
    level, _ = open_level(world, rules_of(game))
    make_peace(level)
    if world and save and save.exists() and save.samefile(world):
        raise Error(f"--save: {save} is the level itself; name another file")
    server = iso.Server(level, host=host, port=port, save=save, token=token)
    print(server.url, flush=True)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    server.run()


@click.command()
@options.world_argument
@options.game_option
@options.size_option("1280x800")
def edit(world: Path | None, game: str | None, size: tuple[int, int]) -> None:
    """Paint a world and play it on the spot.

    WORLD is a world file or a Tiled map, and by default the demo. One that is not there is started.
    """
    if find_spec("imgui_bundle") is None:
        raise Error('the editor needs an extra. In the engine\'s checkout: pip install ".[editor]"')
    from isolume.cli.games import rules_of
    from isolume.demo.game import open_level
    from isolume.editor.app import Editor
    from isolume.editor.project import NEW_SIZE

    rules = rules_of(game)
    if world is not None:
        source: Path | iso.World = world
    elif game is None:
        source, _ = open_level(None, rules)
    else:  # the demo's scripts are not among that game's
        source = iso.World(*NEW_SIZE, rules=rules)
    Editor(source, rules).run(size)
