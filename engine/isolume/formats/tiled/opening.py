"""Opening a Tiled map for play, with warnings about its problems."""

import dataclasses
import itertools
from collections.abc import Callable
from pathlib import Path

from isolume.core.errors import Error, report
from isolume.core.reading import Sources
from isolume.formats.tiled.importer import import_tiled
from isolume.formats.tiled.level import ImportContext
from isolume.formats.tiled.problems import Problems
from isolume.sim.rules.registry import Rules
from isolume.sim.world import World

MAX_WARNINGS = 10
Progress = Callable[[str], None]
"""A callback that gets a few words at each step of long work, and "" at its end."""


def quiet(step: str) -> None:
    """Ignore a report of progress."""


def open_tiled(
    path: Path,
    rules: Rules,
    progress: Progress = quiet,
    files: Sources | None = None,
    with_units: bool = True,
    alone: bool = False,
) -> World:
    """Import a Tiled map, and warn on stderr about the problems that do not stop it loading.

    Every file that is read is added to `files`. `alone` is as in `ImportContext`.
    """
    job = ImportContext(
        rules,
        Problems(thorough=False),
        Sources() if files is None else files,
        progress,
        with_units,
        alone,
    )
    world = import_tiled(path, job)
    progress("")
    for finding in itertools.islice(job.problems, MAX_WARNINGS):
        where = path if finding.level == world.name else f"{path}: {finding.level}"
        report(Error(str(dataclasses.replace(finding, level=str(where)))))
    if (more := len(list(job.problems)) - MAX_WARNINGS) > 0:
        report(Error(f"{path}: `isolume check` lists {more} more"))
    return world
