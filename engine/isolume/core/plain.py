"""Plain data with shared references, stored as a tree and a list of links."""

from collections.abc import Callable
from typing import Any

import numpy as np

from isolume.core import checks
from isolume.core.errors import Error

Path = tuple[str | int, ...]
"""The keys and indices that lead to a value. The first is the name of a root."""
Link = tuple[Path, Path]
"""A place in the tree, and the earlier place whose list or dict it shares."""
OnFault = Callable[[Error], None]


def refuse(error: Error) -> None:
    """Raise the error. This is the usual answer to a value that is not plain data."""
    raise error from None


def flatten(roots: dict[str, Any], on_fault: OnFault = refuse) -> tuple[dict[str, Any], list[Link]]:
    """Copy named values as plain data, with None and a link wherever one is met a second time.

    `on_fault` is called for each entry that is not plain data. If it returns, the entry is left
    out of its dict, or is None in its list.

    >>> quest = {"step": 1}
    >>> flatten({"data": {"all": [quest], "active": quest}})
    ({'data': {'all': [{'step': 1}], 'active': None}}, [(('data', 'active'), ('data', 'all', 0))])
    """
    seen: dict[int, Path] = {id(root): (name,) for name, root in reversed(roots.items())}
    links: list[Link] = []
    return {
        name: _copy(root, (name,), seen, links, on_fault) for name, root in roots.items()
    }, links


def _copy(
    value: Any, path: Path, seen: dict[int, Path], links: list[Link], on_fault: OnFault
) -> Any:
    name, depth = str(path[0]), len(path) - 1
    if isinstance(value, dict | list | np.ndarray) and depth:
        if (first := seen.get(id(value))) is None:
            seen[id(value)] = path
        elif path[: len(first)] == first:
            raise Error(f"{name} holds itself")
        else:
            return links.append((path, first))
    if depth > checks.DEEPEST_DATA or not isinstance(value, dict | list | tuple):
        return checks.plain(name, value, depth)
    entries = {}
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        try:
            key = checks.plain_key(name, key)
            entries[key] = _copy(item, (*path, key), seen, links, on_fault)
        except Error as error:
            seen.pop(id(item), None)
            on_fault(error)
    return entries if isinstance(value, dict) else [*map(entries.get, range(len(value)))]


def relink(roots: dict[str, Any], links: list[Link]) -> None:
    """Undo `flatten` in place, so that linked places share one list or dict again."""

    def value_at(path: Path) -> Any:
        value: Any = roots
        for key in path:
            value = value[key]
        return value

    for path, first in links:
        value_at(path[:-1])[path[-1]] = value_at(first)
    if links:
        flatten(roots)  # links from a file could make a loop
