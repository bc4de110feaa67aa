"""The commands that draw with no display: `render`, `bake` and `doctor`."""

import sys
from pathlib import Path

import click

import isolume as iso
from isolume.cli import options
from isolume.cli.options import PATH, option
from isolume.cli.progress import compiling_line
from isolume.core.errors import Error
from isolume.core.garbage import rare_collections

LONGEST_WAIT = 3600


@click.command()
@options.world_argument
@option("--output", "-o", type=PATH, required=True, metavar="FILE", help="The picture to write.")
@options.size_option()
@option("--hour", type=float, metavar="H", help="From 0 to 24.")
@option("--center", metavar="X,Y", help="In tiles.")
@option("--zoom", type=float, metavar="Z", help="By default 1.")
@option("--flat", is_flag=True, help="The whole map at 1:1, unlit, on transparency.")
@options.units_option
@options.game_option
@options.shaders_option
@option("--level", metavar="NAME", help="With no hero on it, all of it is drawn.")
@options.quality_option
@option("--after", type=float, metavar="SECONDS", default=0, help="Let time pass first.")
@option("--seconds", type=float, metavar="S", help="Record a GIF, WebP or APNG this long.")
@option("--fps", type=float, metavar="N", default=20, help="Of that animation.")
@rare_collections()
def render(
    world: Path | None,
    output: Path,
    size: tuple[int, int],
    hour: float | None,
    center: str | None,
    zoom: float | None,
    flat: bool,
    units: int,
    game: str | None,
    shaders: Path | None,
    level: str | None,
    quality: str | None,
    after: float,
    seconds: float | None,
    fps: float,
) -> None:
    """Draw a world to a picture or a short animation, with no display.

    WORLD is a world file or a Tiled map, and by default the demo.
    """
    click.get_current_context().with_resource(compiling_line(is_brief=not (after or seconds)))
    from isolume.cli.games import rules_of
    from isolume.core import checks
    from isolume.demo.game import add_armies, open_level
    from isolume.demo.land import backdrop
    from isolume.render.flat import flat_picture
    from isolume.render.framing import whole_map
    from isolume.render.precompiling import first_frame_jobs
    from isolume.render.recording import frame_count, record
    from isolume.render.renderer import save_image
    from isolume.sim.compiling import finish_with

    middle = center and options.two_numbers("--center", center, ",", "20,12.5")
    checks.number("--after", after, 0, LONGEST_WAIT)
    if seconds is not None:
        if flat:
            raise Error("--flat draws one picture, so it takes no --seconds")
        frame_count(output, size, seconds, fps)
    drawn, _ = open_level(world, rules_of(game))
    drawn = drawn if level is None else drawn.levels[level]
    if level is not None and drawn.hero is None:
        drawn.eyes, camera = None, whole_map(drawn, checks.size("--size", size, 1 << 16))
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
    with iso.Renderer(size, shaders=shaders, quality=quality) as renderer:
        finish_with(first_frame_jobs(renderer, drawn))
        renderer.background = backdrop(drawn)
        if seconds is not None:
            return record(renderer, drawn, camera, output, seconds, fps)
        renderer.draw(drawn, camera)
        renderer.save(output)


@click.command()
@click.argument("model", type=PATH)
@option("--output", "-o", type=PATH, metavar="FILE", help="The JSON file; by default MODEL's name.")
@option("--animation", multiple=True, metavar="NAME", help="By default idle, walk and death.")
@option("--hide", multiple=True, metavar="PART", help="Leave it out.")
@option("--scale", type=float, metavar="S", default=1, help="Tiles for a unit of the file.")
@option("--facings", metavar="N", default=8, help="1, 2, 4, 8 or 16.")
@option("--fps", type=float, metavar="N", default=12, help="Frames in a second.")
@option("--tile-width", type=float, metavar="W", default=64, help="A tile's pixels.")
def bake(
    model: Path,
    output: Path | None,
    animation: tuple[str, ...],
    hide: tuple[str, ...],
    scale: float,
    facings: int,
    fps: float,
    tile_width: float,
) -> None:
    """Draw a glTF model into a sprite sheet.

    It has normal maps, and other engines can read it too.
    """
    from isolume.art.export import write_sheet

    output = output or Path(f"{model.stem}.json")
    if output.suffix != ".json":
        raise Error(f"--output is the sheet's .json file, got {output}")
    if facings not in (1, 2, 4, 8, 16):
        raise Error(f"--facings is 1, 2, 4, 8 or 16, got {facings}")
    loaded = iso.Model.load(model, scale=scale, hide=hide)
    with iso.Renderer((1, 1)) as renderer:
        sprite = renderer.bake(
            loaded, animation or None, facings=facings, fps=fps, tile_width=tile_width
        )
    written = write_sheet(sprite, output, keep=loaded._origin.sources if loaded._origin else ())
    print("Wrote", ", ".join(map(str, written)))


@click.command()
@option("--output", "-o", type=PATH, metavar="FILE", help="Keep the picture that it draws.")
@compiling_line()
def doctor(output: Path | None) -> None:
    """Describe this machine for a bug report.

    It exits with 1 if the machine does not draw right.
    """
    from isolume.cli.doctor import examine

    sys.exit(int(not examine(lambda line: print(line, flush=True), output)))
