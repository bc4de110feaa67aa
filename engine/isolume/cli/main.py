"""The `isolume` command. The engine is imported only once a command runs, so `--help` is quick."""

import io
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

import isolume as iso
from isolume.cli.progress import progress_line
from isolume.core.errors import Error, report

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

WorldFile = Annotated[
    Path | None,
    typer.Argument(metavar="[WORLD]", help="A world file or Tiled map; by default the demo."),
]
Size = Annotated[str, typer.Option(metavar="WxH", help="In pixels.")]
Units = Annotated[int, typer.Option(metavar="N", help="Add this many marching soldiers.")]
GameModule = Annotated[
    str | None,
    typer.Option(metavar="MODULE", help="Holds a game's iso.Rules: its kinds and scripts."),
]
ShaderFolder = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Shaders that override the built-in ones.")
]
QualityName = Annotated[
    str | None,
    typer.Option(metavar="Q", help="low, medium or high; by default what suits the device."),
]
LONGEST_WAIT = 3600


@contextmanager
def _compiling() -> Iterator[None]:
    from isolume.render.warm_up import compile_usual_kernels
    from isolume.sim.compiling import compiling

    with (
        progress_line() as show,
        compiling(lambda share: show(f"compiling, once: {share:.0%}"), compile_usual_kernels),
    ):
        yield


@app.callback()
def _about() -> None:
    """Isolume, an isometric game engine."""


@app.command()
def play(
    world: WorldFile = None,
    fullscreen: Annotated[bool, typer.Option("--fullscreen", help="F11 switches too.")] = False,
    size: Size = "1280x720",
    fps: Annotated[float | None, typer.Option(metavar="N", help="Cap the frame rate.")] = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="Reload maps, art and shaders as they are saved.")
    ] = False,
    units: Units = 0,
    game: GameModule = None,
    shaders: ShaderFolder = None,
    join: Annotated[str | None, typer.Option(metavar="URL", help="Play on a server.")] = None,
    quality: QualityName = None,
) -> None:
    """Play the demo, or walk around a world, in a window. The world `siege` is a battle."""
    from isolume.app.runner import run_in
    from isolume.app.splash import Splash
    from isolume.cli.games import rules_of
    from isolume.demo.adventure import game_for
    from isolume.demo.game import explore

    pixels = _size(size)
    if join and (world or units):
        raise Error("with --join the server has the world, so give neither WORLD nor --units")
    with (
        Splash(pixels) as splash,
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


@app.command()
def serve(
    world: WorldFile = None,
    host: Annotated[str, typer.Option(metavar="H", help="0.0.0.0 lets others in.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", help="0 takes any that is free.")] = 7420,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keep the game here, and carry on from it.")
    ] = None,
    token: Annotated[
        str | None,
        typer.Option(metavar="T", envvar="ISOLUME_TOKEN", help="What players need to join."),
    ] = None,
    game: GameModule = None,
) -> None:
    """Run a world for players to join, with no display."""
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


@app.command()
@_compiling()
def render(
    output: Annotated[Path, typer.Option("--output", "-o", help="The picture to write.")],
    world: WorldFile = None,
    size: Size = "1280x720",
    hour: Annotated[float | None, typer.Option(metavar="H", help="From 0 to 24.")] = None,
    center: Annotated[str | None, typer.Option(metavar="X,Y", help="In tiles.")] = None,
    zoom: Annotated[float | None, typer.Option(metavar="Z", help="By default 1.")] = None,
    flat: Annotated[
        bool, typer.Option("--flat", help="The whole map at 1:1, unlit, on transparency.")
    ] = False,
    units: Units = 0,
    game: GameModule = None,
    shaders: ShaderFolder = None,
    level: Annotated[
        str | None, typer.Option(metavar="NAME", help="With no hero on it, all of it is drawn.")
    ] = None,
    quality: QualityName = None,
    after: Annotated[float, typer.Option(metavar="SECONDS", help="Let time pass first.")] = 0,
    seconds: Annotated[
        float | None, typer.Option(metavar="S", help="Record a GIF, WebP or APNG this long.")
    ] = None,
    fps: Annotated[float, typer.Option(metavar="N", help="Of that animation.")] = 20,
) -> None:
    """Draw a world to a picture or a short animation, with no display."""
    from isolume.cli.games import rules_of
    from isolume.core import checks
    from isolume.demo.game import add_armies, open_level
    from isolume.demo.land import backdrop
    from isolume.render.flat import flat_picture
    from isolume.render.framing import whole_map
    from isolume.render.recording import frame_count, record
    from isolume.render.renderer import save_image

    pixels, middle = _size(size), center and _two("--center", center, ",", "20,12.5")
    checks.number("--after", after, 0, LONGEST_WAIT)
    if seconds is not None:
        if flat:
            raise Error("--flat draws one picture, so it takes no --seconds")
        frame_count(output, pixels, seconds, fps)
    drawn, _ = open_level(world, rules_of(game))
    drawn = drawn if level is None else drawn.levels[level]
    if level is not None and drawn.hero is None:
        drawn.eyes, camera = None, whole_map(drawn, checks.size("--size", pixels, 1 << 16))
    else:
        camera = iso.Camera(iso.starting_place(drawn))
    camera.center, camera.zoom = middle or camera.center, camera.zoom if zoom is None else zoom
    if middle or level is None or drawn.hero is not None:  # a place, and not the whole map
        floor = drawn.map.floors[0 if middle else iso.starting_floor(drawn)]
        camera.elevation = float(floor.height_at(camera.center))
    add_armies(drawn, units)
    if hour is not None:
        drawn.hour = hour
    drawn.advance(after)
    if flat:
        return save_image(flat_picture(drawn), output)
    with iso.Renderer(pixels, shaders=shaders, quality=quality) as renderer:
        renderer.background = backdrop(drawn)
        if seconds is not None:
            return record(renderer, drawn, camera, output, seconds, fps)
        renderer.draw(drawn, camera)
        renderer.save(output)


@app.command()
def new(
    folder: Path,
    kind: Annotated[
        str, typer.Option(metavar="K", help="village, rpg, rts or tactics.")
    ] = "village",
) -> None:
    """Write a small game to start from, with its level and its tests."""
    from isolume.cli.starter import draw_reference, write_game

    write_game(folder, kind)
    try:
        with progress_line() as progress:
            progress("drawing the test's picture")
            draw_reference(folder)
    except Error as error:
        report(Error(f"the test has no picture until you run pytest --renew-pictures: {error}"))
    print(f"Wrote a game. In {folder}, play it with `python game.py` and test it with `pytest`.")


@app.command()
def check(world: Path, game: GameModule = None) -> None:
    """List what is wrong with a world file or Tiled map, and exit with 1 if anything is."""
    from isolume.cli.games import rules_of
    from isolume.formats.files import check_file

    with progress_line() as progress:
        findings = check_file(world, rules_of(game), progress)
    print("\n".join(map(str, findings)) or f"{world}: nothing is wrong")
    raise typer.Exit(int(bool(findings)))


@app.command()
def convert(
    source: Annotated[Path, typer.Argument(metavar="IN")],
    target: Annotated[Path, typer.Argument(metavar="OUT")],
    game: GameModule = None,
) -> None:
    """Turn a Tiled map, with its art and the maps it leads to, into one world file."""
    from isolume.cli.games import rules_of

    with progress_line() as progress:
        world = iso.load(source, rules_of(game), update=False, progress=progress)
        progress(f"writing {target.name}")
        iso.save(world, target)


@app.command()
def bake(
    model: Path,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The JSON file; by default MODEL's name.")
    ] = None,
    animation: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="By default idle, walk and death.")
    ] = None,
    hide: Annotated[list[str] | None, typer.Option(metavar="PART", help="Leave it out.")] = None,
    scale: Annotated[float, typer.Option(metavar="S", help="Tiles for a unit of the file.")] = 1,
    facings: Annotated[int, typer.Option(metavar="N", help="1, 2, 4, 8 or 16.")] = 8,
    fps: Annotated[float, typer.Option(metavar="N", help="Frames in a second.")] = 12,
    tile_width: Annotated[float, typer.Option(metavar="W", help="A tile's pixels.")] = 64,
) -> None:
    """Draw a glTF model into a sprite sheet with normal maps, which other engines can read too."""
    from isolume.art.export import write_sheet

    output = output or Path(f"{model.stem}.json")
    if output.suffix != ".json":
        raise Error(f"--output is the sheet's .json file, got {output}")
    if facings not in (1, 2, 4, 8, 16):
        raise Error(f"--facings is 1, 2, 4, 8 or 16, got {facings}")
    loaded = iso.Model.load(model, scale=scale, hide=hide or ())
    with iso.Renderer((1, 1)) as renderer:
        sprite = renderer.bake(loaded, animation, facings=facings, fps=fps, tile_width=tile_width)
    written = write_sheet(sprite, output, keep=loaded._origin.sources if loaded._origin else ())
    print("Wrote", ", ".join(map(str, written)))


@app.command()
def build(
    game: Annotated[Path, typer.Argument(help="The Python file that starts the game.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where the build goes.")
    ] = Path("dist"),
    data: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Ship this too, besides assets, shaders and locales."),
    ] = None,
) -> None:
    """Make the folder for players: the game, its licences and its compiled kernels."""
    from isolume.cli.build import build

    with progress_line() as progress:
        program = build(game, output, data or [], progress)
    print(f"Built {program}. Give players the whole of its folder.")


@app.command()
@_compiling()
def doctor(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Keep the picture that it draws.")
    ] = None,
) -> None:
    """Describe this machine for a bug report, and exit with 1 if it does not draw right."""
    from isolume.cli.doctor import examine

    raise typer.Exit(int(not examine(lambda line: print(line, flush=True), output)))


@app.command()
def edit(world: WorldFile = None, game: GameModule = None, size: Size = "1280x800") -> None:
    """Paint a world and play it on the spot. A WORLD that does not exist is started."""
    if find_spec("imgui_bundle") is None:
        raise Error('the editor needs an extra. In the engine\'s checkout: pip install ".[editor]"')
    from isolume.cli.games import rules_of
    from isolume.demo.game import open_level
    from isolume.editor.app import Editor
    from isolume.editor.project import NEW_SIZE

    pixels, rules = _size(size), rules_of(game)
    if world is not None:
        source: Path | iso.World = world
    elif game is None:
        source, _ = open_level(None, rules)
    else:  # the demo's scripts are not among that game's
        source = iso.World(*NEW_SIZE, rules=rules)
    Editor(source, rules).run(pixels)


def _two(option: str, text: str, separator: str, example: str) -> tuple[float, float]:
    try:
        first, second = map(float, text.lower().split(separator))
    except ValueError:
        raise Error(f"{option} is written like {example}, got {text!r}") from None
    return first, second


def _size(text: str) -> tuple[int, int]:
    width, height = _two("--size", text, "x", "1280x720")
    if not (width.is_integer() and height.is_integer()):
        raise Error(f"--size is in whole pixels, got {text!r}")
    return int(width), int(height)


def main() -> None:
    """Run the command line.

    An `iso.Error` is printed with no traceback, and the exit status is 1.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows, a pipe takes few characters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="isolume")
    except Error as error:
        report(error)
        sys.exit(1)
