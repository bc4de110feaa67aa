"""Merging the timers and the `when` scripts that a level starts with."""

from collections.abc import Callable, Hashable
from dataclasses import replace

import numpy as np

from isolume.core.arrays import Ids
from isolume.core.schema import NONE
from isolume.formats.patching.things import match_values
from isolume.formats.patching.versions import Versions, translated
from isolume.sim.rules.timers import Timer
from isolume.sim.rules.waits import Wait
from isolume.sim.world import World

Waiting = dict[int, Timer | Wait]
"""By id."""


def merge_scripts(versions: Versions) -> None:
    """Start those that the new level has gained, end those that it has lost, and change the rest.

    One that has already run, or that was cancelled in play, does not come back.
    """
    world, scripts = versions.result, versions.result._scripts
    base = _as_in_play(versions.base, world, lambda ids: versions.played_ids("units", ids))
    new = _as_in_play(versions.new, world, lambda ids: translated(ids, versions.new_ids["units"]))
    played = versions.played_ids("scripts", np.array([*base], np.int64)).tolist()
    olds, ids = [*base.values()], {}
    waiting: Waiting = {**scripts.waits, **{timer.id: timer for timer in scripts.timers}}
    found = match_values([*map(_keys, olds)], [*map(_keys, new.values())])
    for (id, record), index in zip(new.items(), found, strict=True):
        if index == NONE:
            ids[id], scripts.next_id = scripts.next_id, scripts.next_id + 1
            waiting[ids[id]] = record
        else:
            ids[id] = played[index]
            if ids[id] in waiting and _keys(record) != _keys(olds[index]):
                waiting[ids[id]] = record
    for id in set(played) - set(ids.values()):
        waiting.pop(id, None)
    scripts.waits = {id: each for id, each in waiting.items() if isinstance(each, Wait)}
    scripts.timers = [
        replace(each, id=id, due=_next_due(each, world._clock.ticks))
        for id, each in waiting.items()
        if isinstance(each, Timer)
    ]
    versions.new_ids["scripts"] = np.array([*ids.items()], np.int64).reshape(-1, 2)


def _as_in_play(level: World, world: World, unit_ids: Callable[[Ids], Ids]) -> Waiting:
    """Return a level's timers and waits, with the ticks and the ids of the game in play."""
    ratio, found = world.tick_rate / level.tick_rate, Waiting()
    for timer in level._scripts.timers:
        every = timer.every and max(timer.every * ratio, 1.0)
        found[timer.id] = replace(timer, due=timer.due * ratio, every=every)
    for id, wait in level._scripts.waits.items():
        found[id] = wait if wait.units is None else replace(wait, units=unit_ids(wait.units))
    return dict(sorted(found.items()))


def _keys(record: Timer | Wait) -> tuple[Hashable, Hashable]:
    """Return all that a timer or a wait is, and then the same without its time or its units."""
    if isinstance(record, Timer):
        what = record.script, bool(record.every), repr(record.data)
        return (what, record.due, record.every), what
    units = None if record.units is None else record.units.tobytes()
    call = record.script, record.event, repr(record.data)
    return (call, units, record.repeats), call


def _next_due(timer: Timer, now: int) -> float:
    """Return when a timer runs. If its time has passed, that is at once or at its next repeat."""
    if timer.due >= now - 1:
        return timer.due
    return now + ((timer.due - now) % timer.every if timer.every else 1.0)
