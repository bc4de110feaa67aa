"""Making very many features at once."""

import typing
from collections.abc import Iterator
from typing import Any

import msgspec

from isolume.core import checks
from isolume.core.errors import Error
from isolume.maps.feature import Feature, field_types

Columns = dict[str, list[Any]]
"""A list of values for each field."""


def features_from(kind: type[Feature], columns: Columns) -> list[Feature]:
    """Return `kind(**row)` for each row. Validating by column makes it several times faster."""
    types = field_types(typing.cast(Any, kind))
    checks_more = kind.__post_init__ is not Feature.__post_init__
    has_objects = any(
        isinstance(value, objects)
        for name, (_, objects) in types.items()
        if objects
        for value in columns.get(name, ())
    )
    if checks_more or has_objects or columns.keys() != types.keys():
        return [kind(**dict(row)) for row in _rows(columns)]
    checked = {}
    for name, (hint, _) in types.items():
        label = f"{kind.__name__}.{name}"
        try:
            checked[name] = msgspec.convert(plain_column(label, hint, columns[name]), list[hint])  # type: ignore[valid-type]
        except msgspec.ValidationError as error:
            raise Error(f"{label} does not fit: {error}") from None
    features = []
    for row in _rows(checked):
        features.append(feature := object.__new__(kind))
        feature.__dict__.update(row)
    return features


def plain_column(label: str, hint: Any, values: list[Any]) -> list[Any]:
    """Return a column's values, validated as plain data if their type hint allows anything."""
    if not _is_open(hint):
        return values
    return [{} if type(each) is dict and not each else checks.plain(label, each) for each in values]


def _is_open(hint: Any) -> bool:
    return hint in (Any, dict, list, tuple) or any(map(_is_open, typing.get_args(hint)))


def _rows(columns: Columns) -> Iterator[Iterator[tuple[str, Any]]]:
    return (zip(columns, row, strict=False) for row in zip(*columns.values(), strict=True))
