"""What a built game's first start does with the shaders that `export_shaders` left.

Mesa's cache comes with the build, and spares a player who has the same driver all compiling. For
any other driver, workers compile the recorded pipelines while the game is still loading.
"""

import hashlib
import os
import re
import shutil
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import platformdirs

SHIPPED = Path(__file__).parents[1] / "compiled_shaders"
"""It holds one folder, named by a hash of its `PIPELINES`, which also has an archive for Mesa."""
PIPELINES, MESA_FOLDER = "pipelines.pickle", "MESA_SHADER_CACHE_DIR"


def archive_name() -> str:
    """Return the name for an archive of Mesa's cache that suits this model of processor.

    llvmpipe's code may use any of its instructions, and Mesa's own keys tell only some apart.
    """
    text = ""
    with suppress(OSError):
        text = Path("/proc/cpuinfo").read_text("ascii", "replace")
    lines = re.findall(r"^(?:model name|flags|CPU part|Features)\s*:.*", text, re.MULTILINE)
    return f"mesa-{hashlib.sha256(repr(sorted({*lines})).encode()).hexdigest()[:16]}.zip"


def prepare_shaders() -> None:
    """Give Mesa the build's cache if that can be of use, and start the workers the first time.

    Mesa reads its settings once, so this must run before the first context is made.
    """
    for shipped in SHIPPED.glob("*"):
        usual = platformdirs.user_cache_path("isolume", appauthor=False) / "shaders"
        parent, archive = Path(os.environ.get(MESA_FOLDER) or usual), shipped / archive_name()
        if parent.name == shipped.name:  # the game itself has started this process
            return
        # A launcher that has set Mesa's cache up, as Steam does, knows better.
        is_managed = any(name.startswith("MESA_DISK_CACHE") for name in os.environ)
        is_seeded, folder = archive.exists() and not is_managed, parent / shipped.name
        with suppress(OSError, BadZipFile, zlib.error):  # the game then compiles for itself
            if is_first := not folder.exists():
                _make(folder, archive if is_seeded else None)
            if is_seeded:
                os.environ[MESA_FOLDER] = str(folder)
            if is_first:
                from isolume.render.gpu.pipelines import compile_in_workers

                compile_in_workers(shipped / PIPELINES)


def _make(folder: Path, archive: Path | None) -> None:
    """Make a folder with an archive's files, if there is one. It appears whole or not at all."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        (draft := Path(scratch, folder.name)).mkdir()
        if archive:
            shutil.unpack_archive(archive, draft)
        draft.rename(folder)
