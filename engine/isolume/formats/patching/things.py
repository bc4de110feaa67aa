"""Matching things between two versions of a level, and merging scenery and pieces of art."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np

from isolume.core.arrays import Array, Ids, Rows
from isolume.core.errors import Error
from isolume.core.schema import NONE
from isolume.core.table import Table
from isolume.formats.patching.versions import Versions, translated


def match(base_keys: list[Array], new_keys: list[Array]) -> Array:
    """Return for each new thing the index of its old self, or -1.

    Things are paired by the first of their (n, k) keys, those left by the next, and so on. Those
    with equal keys are paired in order. A key with a NaN in it matches nothing.
    """
    found, taken = np.full(len(new_keys[0]), NONE), np.zeros(len(base_keys[0]), bool)
    for was, now in zip(base_keys, new_keys, strict=True):
        old = np.flatnonzero(~taken & ~np.isnan(was).any(axis=1))
        new = np.flatnonzero((found == NONE) & ~np.isnan(now).any(axis=1))
        groups = np.unique(np.r_[was[old], now[new]], axis=0, return_inverse=True)[1].ravel()
        numbered = _with_ranks(groups[: len(old)]), _with_ranks(groups[len(old) :])
        _, of_old, of_new = np.intersect1d(*numbered, assume_unique=True, return_indices=True)
        found[new[of_new]], taken[old[of_old]] = old[of_old], True
    return found


def match_values(
    base: Sequence[Sequence[Hashable]], new: Sequence[Sequence[Hashable]]
) -> list[int]:
    """Do as `match`, given each thing's keys as any values. A false key matches nothing."""
    if not (base and new):
        return [NONE] * len(new)
    numbers: dict[Hashable, int] = {}

    def columns(things: Sequence[Sequence[Hashable]]) -> list[Array]:
        keys = [[numbers.setdefault(x, len(numbers)) if x else np.nan for x in y] for y in things]
        return list(np.array(keys).T[:, :, None])

    found: list[int] = match(columns(base), columns(new)).tolist()
    return found


def _with_ranks(groups: Array) -> Array:
    """Return a number for each item, made of its group and of how many before it are in that."""
    order, ranks = np.argsort(groups, kind="stable"), np.empty(len(groups), np.int64)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return groups.astype(np.int64) << 32 | ranks


class Pairing:
    """Which rows of a table's three versions are the same thing."""

    def __init__(
        self,
        versions: Versions,
        things: str,
        tables: tuple[Table, Table, Table],
        keys: Callable[[Table, Rows, Array], list[Array]],
    ) -> None:
        """`keys` gives those of `match` for some rows of a table, and their places."""
        base, saved, new = tables
        old_rows, rows = (_placed_by_the_author(table) for table in (base, new))
        found = match(
            keys(base, old_rows, base["position"][old_rows] + versions.shift),
            keys(new, rows, new["position"][rows]),
        )
        played = versions.played_ids(things, base["id"][old_rows])
        self.added = rows[found == NONE]
        """The rows of `new` that `base` lacks."""
        removed = saved.lookup(np.delete(played, found[found != NONE]))
        self.removed = removed[removed != NONE]
        """The rows of `saved` that `new` has lost."""
        rows, found = rows[found != NONE], found[found != NONE]
        self._ids = np.c_[new["id"][rows], played[found]]
        self.in_both = old_rows[found], rows
        """The rows of `base` and of `new` that match, even if the player has removed the thing."""
        alive = (saved_rows := saved.lookup(played[found])) != NONE
        self.base, self.saved, self.new = old_rows[found][alive], saved_rows[alive], rows[alive]
        self._added_ids = new["id"][self.added]

    def ids(self, added: Ids) -> Array:
        """Return the pairs for `Original.ids`, given the ids that the added things now have."""
        pairs: Array = np.r_[self._ids, np.c_[self._added_ids, added]]
        return pairs


def _placed_by_the_author(table: Table) -> Rows:
    """Return the living rows, but for the units of NPCs and spawners, which go by their feature."""
    rows = table.living_rows()
    return rows[table["source"][rows] == 0] if "source" in table.specs else rows


def merge_art(versions: Versions, things: str, *tables: Table) -> None:
    """Fill the last of four tables, of scenery or of pieces of art, from the other three."""
    base, saved, new, result = tables
    feature_ids = np.r_[versions.new_ids["features"], [(0, 0)]]

    def keys(table: Table, rows: Rows, places: Array) -> list[Array]:
        features = table["feature"][rows] if "feature" in table.specs else np.zeros(len(rows), int)
        if table is base:
            features = np.where(features, versions.played_ids("features", features), 0)
        else:
            features = translated(features, feature_ids)
        place = np.c_[places, table["floor"][rows]] if "floor" in table.specs else places
        size = table["footprint" if "footprint" in table.specs else "offset"][rows]
        return [np.where(features > 0, features, np.nan)[:, None], np.c_[place, size], place]

    pairing = Pairing(versions, things, (base, saved, new), keys)
    kept = np.setdiff1d(saved.living_rows(), pairing.removed)
    names = [name for name in result.specs if saved.uses(name) or new.uses(name)]
    columns, added = {"id": saved["id"].copy()}, {}
    for name in names:
        spec, values = result.specs[name], saved[name]
        theirs = translated(new[name], feature_ids).clip(0) if name == "feature" else new[name]
        versions.learn_art(
            spec.refers_to, base[name][pairing.in_both[0]], theirs[pairing.in_both[1]]
        )
        same = same_rows(versions, spec.refers_to, base[name][pairing.base], values[pairing.saved])
        own = np.setdiff1d(kept, pairing.saved[same])
        columns[name] = column = np.full_like(values, spec.default, order="C")
        column[own] = versions.from_saved(spec.refers_to, values[own])
        if name == "position":
            column[own] += versions.shift
        column[pairing.saved[same]], added[name] = theirs[pairing.new[same]], theirs[pairing.added]
    result.load(saved.dump() | {"columns": columns})
    result.remove(pairing.removed)
    rows = result.add(len(pairing.added))
    for name, values in added.items():
        result.write(name, rows, values)
    versions.new_ids[things] = pairing.ids(result["id"][rows])


def same_rows(versions: Versions, refers_to: str, base: Array, saved: Array) -> Array:
    """Return for each row of a column whether the player has left it as it was."""
    same = versions.is_unchanged(refers_to, base, saved)
    return np.asarray(same.all(axis=tuple(range(1, same.ndim))))


def merge_scenery(versions: Versions) -> None:
    """Merge the scenery, and refuse any of the player's for which the new map has no place."""
    worlds = versions.base, versions.saved, versions.new, versions.result
    scenery, map = versions.result.map.scenery, versions.result.map
    merge_art(versions, "scenery", *(world.map.scenery._table for world in worlds))
    table, rows = scenery._table, scenery._table.living_rows()
    if table.used and not map._art._clips:  # free rows name a clip too
        versions.from_saved("clips", np.zeros(1, int))
    places = table["position"][rows]
    lost = ((places < 0) | (places > map.size)).any(axis=1) | (
        table["floor"][rows] >= len(map.floors)
    )
    for x, y in places[lost] - versions.shift:
        raise Error(f"the scenery at ({x:g}, {y:g}) is off the new map")
    scenery._stamp(rows, 1)
