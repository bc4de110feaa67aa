"""`isolume build`: a folder that players run, with no Python and no wait for a compiler."""

import ast
import importlib.metadata
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from isolume.core.errors import Error, report
from isolume.core.reading import blaming
from isolume.freezing.first_start import SHIPPED

USUAL_FOLDERS = "assets", "shaders", "locales"
LICENCES = "LICENCES.txt"
UNUSED = (
    "IPython imgui_bundle matplotlib pyglet pytest readline scipy setuptools tkinter "
    "PIL._avif PIL._imagingcms PIL._imagingft zstandard._cffi"
).split()
"""What libraries import if it is installed, and the engine never needs."""
LICENCE_NAMES = "licen", "copying", "notice", "ofl"
LONGEST_RUN = 300
"""The seconds that a game may take to start and to compile its shaders."""


def build(
    game: Path, output: Path, data: list[Path], progress: Callable[[str], None], run: bool = True
) -> Path:
    """Freeze a game into `output / its name`, and return the program. An earlier build is replaced.

    `data` are the game's files and folders besides the usual ones. With `run`, the game is
    started once, to compile its shaders.
    """
    if find_spec("PyInstaller") is None:
        raise Error('building needs an extra. In the engine\'s checkout: pip install ".[build]"')
    with blaming(game):
        if game.suffix != ".py" or not game.is_file():
            raise Error("there is no such Python file")
    home, target = game.resolve().parent, output.resolve() / game.stem
    if target.exists() and not (target / LICENCES).exists():
        raise Error(f"{target} is in the way, and is not an earlier build")
    shipped = _data_files(home, data, target)
    with blaming(output):
        output.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=".build-", dir=output.resolve())
    with scratch:
        work = Path(scratch.name)
        progress("compiling kernels")
        kernels = work / "kernels"
        _run("compiling the kernels", "-P", "-m", "isolume.freezing.export_kernels", kernels)
        progress("freezing")
        options = [f"--add-data={source}{os.pathsep}{where}" for source, where in shipped]
        options += [f"--add-data={kernels}{os.pathsep}isolume/kernels"]
        options += [f"--exclude-module={name}" for name in _unused_by(home)]
        options += [f"--{kind}path={work / kind}" for kind in ("dist", "work", "spec")]
        options += ["--windowed"] * (os.name == "nt")
        made, shaders = work / "dist" / game.stem, work / SHIPPED.name
        with ThreadPoolExecutor(1) as thread:
            freezing = thread.submit(_run, "PyInstaller", "-m", "PyInstaller", *options, game)
            has_shaders = run and _export_shaders(home / game.name, shaders)
            freezing.result()
        if has_shaders:
            shaders.rename(made / "_internal/isolume" / shaders.name)
        if sys.platform == "linux":
            _trim_libraries(made)
        (made / LICENCES).write_text(licences(_frozen_modules(work / "work" / game.stem)), "utf-8")
        with blaming(target):
            if target.exists():
                target.rename(work / "earlier")
            made.rename(target)
    return target / (game.stem + ".exe" * (os.name == "nt"))


def _data_files(home: Path, more: list[Path], target: Path) -> list[tuple[Path, Path]]:
    """Return each file or folder to ship, with the folder that it goes to."""
    usual = [home / name for name in USUAL_FOLDERS if (home / name).is_dir()]
    pairs = []
    for path in *usual, *(Path(os.path.abspath(each)) for each in more):  # noqa: PTH100
        if not path.exists():
            raise Error(f"--data: there is no {path}")
        if not (path := path.parent.resolve() / path.name).is_relative_to(home):
            raise Error(f"--data: {path} is outside the game's folder")
        if target.is_relative_to(path):
            raise Error(f"{path} is shipped, so the build cannot be inside it")
        pairs.append((path, (path if path.is_dir() else path.parent).relative_to(home)))
    return pairs


def _unused_by(home: Path) -> list[str]:
    """Return those of `UNUSED` that the game's own code does not import."""
    paths = (
        *home.glob("*.py"),
        *(x for init in home.glob("*/__init__.py") for x in init.parent.rglob("*.py")),
    )
    code = "".join(path.read_text("utf-8", "replace") for path in paths if "test" not in path.name)
    named = re.findall(r"^\s*(?:from|import) +(\w+)", code, re.MULTILINE)
    return [name for name in UNUSED if name.partition(".")[0] not in named]


def _export_shaders(game: Path, output: Path) -> bool:
    """Compile a game's shaders into a folder, or say why not and return False."""
    program = "-P", "-m", "isolume.freezing.export_shaders", game, output
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as anywhere:
            _run(f"running {game.name}", *program, cwd=anywhere, timeout=LONGEST_RUN)
    except Error as error:
        report(Error(f"the build will compile its shaders at its first start, as {error}"))
        return False
    return True


def _run(what: str, *arguments: object, **options: Any) -> None:
    command = [sys.executable, *map(str, arguments)]
    try:
        done = subprocess.run(command, input=b"", capture_output=True, check=False, **options)
    except subprocess.TimeoutExpired as error:
        raise Error(f"{what} took more than {error.timeout:.0f} seconds") from None
    if done.returncode:
        last_lines = done.stderr.decode(errors="replace").strip().splitlines()[-2:]
        raise Error(f"{what} failed: {' '.join(last_lines)}")


def _trim_libraries(folder: Path) -> None:
    """Remove the debugging symbols of libraries, which are a quarter of a build on Linux."""
    # A player's graphics driver may need a newer C++ runtime than this machine's, and has its own.
    for path in *folder.rglob("libstdc++.so.*"), *folder.rglob("libgcc_s.so.*"):
        path.unlink()
    for path in folder.rglob("*.so*"):
        # auditwheel has rewritten these, and `strip` is known to break such files.
        is_rewritten = any(
            part.startswith(("numpy", "PIL")) or part.endswith(".libs")
            for part in path.relative_to(folder).parts
        )
        if path.is_file() and not (path.is_symlink() or is_rewritten):
            subprocess.run(["strip", "--strip-unneeded", path], capture_output=True, check=False)


def _frozen_modules(work: Path) -> list[str]:
    """Return the names of the modules that PyInstaller's table of contents lists."""
    _, modules = ast.literal_eval((work / "PYZ-00.toc").read_text("utf-8"))
    return [name for name, *_ in modules]


def licences(modules: Iterable[str]) -> str:
    """Return the licences of Python, and of the packages that hold these modules."""
    owners = importlib.metadata.packages_distributions()
    names = {name for module in modules for name in owners.get(module.partition(".")[0], ())}
    python = Path(sysconfig.get_path("stdlib"), "LICENSE.txt"), Path(sys.base_prefix, "LICENSE.txt")
    sections = {f"Python {sys.version.split()[0]}": _texts(python)[:1]}
    for package in map(importlib.metadata.distribution, sorted({"isolume", *names}, key=str.lower)):
        files = (each for each in package.files or () if each.suffix not in (".py", ".pyc"))
        found = (Path(str(x.locate())) for x in files if x.name.lower().startswith(LICENCE_NAMES))
        stated = (package.metadata.get_all(key, []) for key in ("License-Expression", "License"))
        sections[f"{package.name} {package.version}"] = _texts(found) or [*map("".join, stated)]
    return "".join(
        f"{'=' * 80}\n{title}\n{'=' * 80}\n\n" + "\n\n".join(texts) + "\n\n"
        for title, texts in sections.items()
    )


def _texts(paths: Iterable[Path]) -> list[str]:
    return [*dict.fromkeys(x.read_text("utf-8", "replace") for x in paths if x.is_file())]
