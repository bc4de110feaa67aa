"""A program that starts a game with no window, to compile and record its shaders for a build.

It is given the game's file, and the folder to make, which `first_start` describes.
"""

import os
import pickle
import runpy
import shutil
import sys
import tempfile
from ctypes import CDLL, c_void_p
from pathlib import Path
from typing import Any, NoReturn

from isolume.freezing.export_kernels import use_baseline_processor
from isolume.freezing.first_start import MESA_FOLDER, PIPELINES, archive_name
from isolume.render.gpu.context import close_driver, is_software, offscreen_context
from isolume.render.gpu.pipelines import Recording, recording

SECONDS = 1
"""How long the game is played."""


class _Started(BaseException):
    """The game has called `iso.run`. Its own handlers of errors let this pass."""


def export_shaders(game: Path, output: Path) -> None:
    """Run a game's file up to `iso.run`, play that briefly, and write what its shaders became."""
    with tempfile.TemporaryDirectory() as cache:
        os.environ[MESA_FOLDER] = cache
        _name_process(game.stem)
        use_baseline_processor()  # whose kernels the build has just compiled
        from isolume.core.kernel_cache import digest

        with recording() as drawn:
            recordings = _run_file(game)
        ctx = offscreen_context()
        for pipeline in drawn:  # again, as a player's game will: with programs from the cache
            pipeline.compile(ctx)
        close_driver()
        (folder := output / f"isolume-{digest(recordings)}").mkdir(parents=True)
        (folder / PIPELINES).write_bytes(pickle.dumps(recordings))
        shutil.make_archive(str((folder / archive_name()).with_suffix("")), "zip", cache)


def _name_process(name: str) -> None:
    """Take the built program's name. Mesa's keys hold its settings for some, such as "game"."""
    if sys.platform == "linux":
        libc = CDLL(None)
        libc.strdup.restype = c_void_p
        c_void_p.in_dll(libc, "program_invocation_name").value = libc.strdup(os.fsencode(name))


def _run_file(game: Path) -> dict[bool, Recording]:
    from isolume.app import runner
    from isolume.formats.user_folder import sandbox

    def run(playable: Any, *, size: Any = (1280, 720), quality: Any = None, **_: Any) -> NoReturn:
        raise _Started(record(playable, size, quality))

    runner.run = run  # type: ignore[assignment]
    sys.argv, sys.path[:0] = [str(game)], [str(game.parent)]
    try:
        with sandbox():
            runpy.run_path(str(game), run_name="__main__")
    except _Started as started:
        recordings: dict[bool, Recording] = started.args[0]
        return recordings
    sys.exit("it ended without calling iso.run")


def record(playable: Any, size: tuple[int, int], quality: Any) -> dict[bool, Recording]:
    """Play a game briefly, and return its pipelines for each value of `is_software`.

    It then draws all the variants that the game may need, for the driver's cache.
    """
    from isolume.app.playtest import Playtest
    from isolume.render.quality import choose
    from isolume.render.warm_up import traits_of_game, warm_up_shaders

    def play_on() -> Recording:
        test.renderer.canvas.flush()
        first_frame = [*seen]
        test.renderer.pick((size[0] // 2, size[1] // 2))
        test.run(SECONDS)
        test.renderer.canvas.flush()
        return Recording(first_frame, [*seen][len(first_frame) :])

    with recording() as seen, Playtest(playable, size, quality=quality) as test:
        renderer, here = test.renderer, is_software(test.renderer.ctx)
        own = renderer.quality
        recordings = dict.fromkeys((here, not here), play_on())
        if quality is None and own == choose(None, renderer.ctx):
            seen.clear()
            renderer.quality = "high" if here else "medium"  # as the other sort of driver chooses
            test.run(0)
            recordings[not here], renderer.quality = play_on(), own
        warm_up_shaders(renderer, traits_of_game(test.game.world, own))
    return recordings


if __name__ == "__main__":
    export_shaders(*map(Path, sys.argv[1:]))
