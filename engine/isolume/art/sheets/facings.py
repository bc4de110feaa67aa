"""Which of a sheet's frames each facing of each animation shows."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from isolume.art.sheets.model import Run
from isolume.art.sheets.names import (
    COMPASS,
    split_facing,
    split_number,
    without_shared_prefix,
    words_of,
)
from isolume.core import checks
from isolume.core.errors import Error

MAX_FACINGS = 64
Facings = int | str | Sequence[str] | None


class Compass(NamedTuple):
    """How the options divide a full turn. Facings are counted in those steps."""

    steps: int
    stored: list[int]
    """The facings that the sheet has, in its order. If it is empty, the frames' names say."""
    mirror: bool

    @staticmethod
    def of(facings: Facings, mirror: bool) -> "Compass":
        """Make a compass from the `facings` and `mirror` options of `Sprite.load`."""
        if facings is None:
            return Compass(len(COMPASS), [], mirror)
        if not isinstance(facings, Sequence):
            count = checks.integer("facings", facings, 1, MAX_FACINGS)
            steps = math.lcm(count, len(COMPASS))
            stored = range(0, steps // 2 + 1 if mirror else steps, steps // count)
            return Compass(steps, list(stored), mirror)
        names = facings.replace(",", " ").split() if isinstance(facings, str) else facings
        points = [_point(name) for name in names]
        if not points or len(set(points)) < len(points):
            raise Error(f"facings names each of the sheet's facings once, got {facings!r}")
        return Compass(len(COMPASS), points, mirror)


class DirectionalRun(NamedTuple):
    """An animation, with the frames of each facing that was drawn."""

    run: Run
    drawn: dict[int, Sequence[int]]


def _point(name: str) -> int:
    rest, point = split_facing(words_of(checks.instance("a facing", name, str)))
    if rest or point is None:
        raise Error(f"a facing is a point of the compass, such as 'n' or 'sw', got {name!r}")
    return point


def group_runs(runs: list[Run], compass: Compass) -> dict[str, DirectionalRun]:
    """Group runs into animations. Runs that differ only in a facing's name or number are one."""
    groups: dict[str, list[tuple[int | None, Run]]] = defaultdict(list)
    splits = (split_facing(words_of(run.name)) for run in runs)
    known = {tuple(words) for words, point in splits if point is not None}
    for run in runs:
        # With "pick_up_s" beside it, "pick_up_e" is not "pick" to the north-east.
        words, point = split_facing(words_of(run.name), 1)
        if tuple(words) not in known:
            words, point = split_facing(words_of(run.name))
        if point is None and len(compass.stored) > 1:
            words = split_number(words)[0]
        groups["_".join(words)].append((point, run))
    # If only one facing is named, it is more likely part of a name, as in "sit_down".
    has_facings = any(len({point for point, _ in group} - {None}) > 1 for group in groups.values())
    by_name = (has_facings or compass.mirror) and compass.stored != [0]
    found = [pair for each in groups.items() for pair in _joined(*each, compass, by_name)]
    actions: dict[str, DirectionalRun] = {}
    uses: dict[str, int] = defaultdict(int)
    names = without_shared_prefix([name or "idle" for name, _ in found])
    for name, (_, action) in zip(names, found, strict=True):
        unique = name
        while unique in actions:  # Aseprite lets tags share a name
            uses[name] += 1
            unique = f"{name}_{uses[name] + 1}"
        actions[unique] = action
    return actions


def _joined(
    name: str, group: list[tuple[int | None, Run]], compass: Compass, by_name: bool
) -> list[tuple[str, DirectionalRun]]:
    scale, stored = compass.steps // len(COMPASS), compass.stored
    named = {point * scale: run for point, run in group if point is not None}
    if named and by_name:
        rest = [run for point, run in group if point is None or named[point * scale] is not run]
    elif len(stored) == len(group) > 1 and not named:
        runs = sorted(
            (run for _, run in group), key=lambda run: split_number(words_of(run.name))[1] or 0
        )
        named, rest = dict(zip(stored, runs, strict=True)), []
    elif (
        len(group) > 2
        and not named
        and {len(run.frames) for _, run in group} == {len(stored)} != {1}
    ):
        raise Error(f"{name or 'idle'!r} has {len(group)} numbered facings, and not {len(stored)}")
    else:
        named, rest = {}, [run for _, run in group]
    found = [("_".join(words_of(run.name)), _divided(run, stored or [0])) for run in rest]
    if not named:
        return found
    if len(lengths := {len(run.frames) for run in named.values()}) > 1:
        raise Error(
            f"the facings of {name or 'idle'!r} must have the same number of frames, "
            f"got {min(lengths)} and {max(lengths)}"
        )
    drawn = {facing: run.frames for facing, run in named.items()}
    return [(name, DirectionalRun(next(iter(named.values())), drawn)), *found]


def _divided(run: Run, stored: list[int]) -> DirectionalRun:
    each, spare = divmod(len(run.frames), len(stored))
    if spare:
        raise Error(
            f"the {len(run.frames)} frames of {run.name or 'the sprite'!r} "
            f"do not divide into {len(stored)} facings"
        )
    return DirectionalRun(
        run, {at: run.frames[n * each : (n + 1) * each] for n, at in enumerate(stored)}
    )


def shown_facings(actions: Sequence[DirectionalRun], compass: Compass) -> range:
    """Return the fewest evenly spaced facings that include every facing that was drawn."""
    drawn = {facing for action in actions for facing in action.drawn}
    return range(0, compass.steps, math.gcd(compass.steps, *drawn))


def nearest(action: DirectionalRun, facing: int, compass: Compass) -> tuple[Sequence[int], bool]:
    """Return the frames of the nearest drawn facing, and whether to mirror them.

    A tie goes to the facing that looks more toward the viewer.
    """

    def apart(first: int, second: int) -> int:
        return min((first - second) % compass.steps, (second - first) % compass.steps)

    choices = [(drawn, False) for drawn in action.drawn]
    choices += [(-drawn, True) for drawn in action.drawn if compass.mirror]
    best, mirrored = min(choices, key=lambda c: (apart(c[0], facing), apart(c[0], 0), c[1]))
    return action.drawn[abs(best)], mirrored
