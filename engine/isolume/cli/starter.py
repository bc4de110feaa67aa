"""The small game that `isolume new` writes."""

import runpy
from importlib.resources import files
from pathlib import Path

import isolume as iso
from isolume.core.errors import Error

TEMPLATE = Path(__file__).with_name("template")
GAME = TEMPLATE / "game.py"
PICTURE = Path("pictures/opening.png")
"""Where the template's `test_opening` looks for its reference."""


def write_game(folder: Path) -> None:
    """Write the game's files. If any is in the way or cannot be written, none is left."""
    sources = _sources(TEMPLATE, folder)
    sources |= _sources(Path(str(files("isolume.assets"))) / "level", folder / "assets/level")
    made: list[Path] = []
    try:
        for target in *sources, folder / PICTURE:
            blocking = [above for above in target.parents if _taken(above) and not above.is_dir()]
            if blocking or _taken(target):
                raise Error(f"{[*blocking, target][0]} is in the way, so nothing was written")
        for target, source in sources.items():
            for above in reversed(target.parents):
                if not above.exists():
                    above.mkdir()
                    made.append(above)
            with target.open("xb") as file:
                made.append(target)
                file.write(_titled(source, folder) if source == GAME else source.read_bytes())
    except OSError as error:
        for path in reversed(made):
            (path.rmdir if path.is_dir() else path.unlink)()
        raise Error(f"cannot write the game in {folder}: {error.strerror}") from None


def draw_reference(folder: Path) -> None:
    """Save the picture that the game's test compares with, as this machine draws it."""
    with iso.Playtest(runpy.run_path(str(folder / "game.py"))["Village"]) as test:
        test.picture()
        (folder / PICTURE).parent.mkdir(exist_ok=True)
        test.renderer.save(folder / PICTURE)


def _titled(source: Path, folder: Path) -> bytes:
    """Return the game's code with its folder's name as title, as games of one title share saves."""
    title = repr(folder.resolve().name or "Village")
    return source.read_bytes().replace(b'title = "Village"', f"title = {title}".encode())


def _sources(source: Path, target: Path) -> dict[Path, Path]:
    return {
        target / path.relative_to(source): path
        for path in sorted(source.rglob("*"))
        if path.is_file() and path.suffix != ".pyc"
    }


def _taken(path: Path) -> bool:
    return path.is_symlink() or path.exists()
