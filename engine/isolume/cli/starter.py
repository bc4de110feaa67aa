"""The small games that `isolume new` writes."""

import re
import runpy
from importlib.resources import files
from pathlib import Path

import isolume as iso
from isolume.core import checks
from isolume.core.errors import Error

TEMPLATES = Path(__file__).with_name("template")
TILESETS = ["terrain.tsx", "terrain.png", "things.tsx", "things.png", "isolume.tiled-project"]
KINDS = {
    "village": ["village.tmx", "crypt.tmx", *TILESETS],
    "rpg": TILESETS,
    "rts": [],
    "tactics": [],
}
"""The folders of `TEMPLATES`, each with the files that it needs from `assets/level`."""
PICTURE = Path("pictures/opening.png")
"""Where each template's `test_opening` looks for its reference."""


def write_game(folder: Path, kind: str = "village") -> None:
    """Write the game's files. If any is in the way or cannot be written, none is left."""
    checks.choice("kind", kind, KINDS)
    level, game = Path(str(files("isolume.assets"))) / "level", TEMPLATES / kind / "game.py"
    sources = _sources(game.parent, folder)
    sources |= {folder / "assets/level" / name: level / name for name in KINDS[kind]}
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
                file.write(_titled(source, folder) if source == game else source.read_bytes())
    except OSError as error:
        for path in reversed(made):
            (path.rmdir if path.is_dir() else path.unlink)()
        raise Error(f"cannot write the game in {folder}: {error.strerror}") from None


def draw_reference(folder: Path) -> None:
    """Save the picture that the game's test compares with, as this machine draws it."""
    names = runpy.run_path(str(folder / "game.py")).values()
    (game,) = (each for each in names if isinstance(each, type) and issubclass(each, iso.Game))
    with iso.Playtest(game) as test:
        test.picture()
        (folder / PICTURE).parent.mkdir(exist_ok=True)
        test.renderer.save(folder / PICTURE)


def _titled(source: Path, folder: Path) -> bytes:
    """Return the game's code with its folder's name as title, as games of one title share saves."""
    line = f"    title = {folder.resolve().name or 'Game'!r}".encode()
    return re.sub(rb'    title = ".*"', lambda _: line, source.read_bytes(), count=1)


def _sources(source: Path, target: Path) -> dict[Path, Path]:
    return {
        target / path.relative_to(source): path
        for path in sorted(source.rglob("*"))
        if path.is_file() and path.suffix != ".pyc"
    }


def _taken(path: Path) -> bool:
    return path.is_symlink() or path.exists()
