"""A square's features, stored by kind and then by field."""

from functools import partial
from operator import attrgetter
from typing import Any, cast

import msgspec

from isolume.core import checks
from isolume.core.errors import Error
from isolume.formats.bulk import features_from, plain_column
from isolume.formats.world.codec import feature_kind
from isolume.formats.world.renames import Renames, placeholder
from isolume.maps.feature import Feature, field_types
from isolume.sim.rules.registry import Rules

Stored = dict[str, tuple[bytes, dict[str, bytes | list[Any]]]]
"""By kind: its ids and its columns. Plain ones are bytes, so that the codec need not walk them."""


def to_stored(features: dict[int, Feature]) -> Stored:
    """Return features, given by id, in the columnar form that a world file holds."""
    kinds: dict[Any, list[int]] = {}
    for id, feature in features.items():
        kinds.setdefault(type(feature), []).append(id)
    stored: Stored = {}
    for kind, ids in kinds.items():
        group, columns = [features[id] for id in ids], dict[str, bytes | list[Any]]()
        for name, (hint, objects) in field_types(kind).items():
            label, values = f"{kind.__name__}.{name}", list(map(attrgetter(name), group))
            encode = partial(msgspec.msgpack.encode, enc_hook=partial(checks.plain, label))
            columns[name] = values if objects else encode(plain_column(label, hint, values))
        stored[kind.__name__] = msgspec.msgpack.encode(ids), columns
    return stored


def from_stored(stored: Stored, rules: Rules, renames: Renames | None = None) -> dict[int, Feature]:
    """Undo `to_stored`, and validate every field.

    With `renames`, a feature whose class the rules lack becomes a `placeholder`.
    """
    features: dict[int, Feature] = {}
    for kind, (packed_ids, packed) in stored.items():
        try:
            ids = msgspec.msgpack.decode(packed_ids, type=list[int])
            columns = {
                name: msgspec.msgpack.decode(column) if isinstance(column, bytes) else column
                for name, column in packed.items()
            }
        except msgspec.DecodeError as error:
            raise Error(f"it is damaged: {error}") from None
        if not 0 < min(ids) <= max(ids) <= 1 << 30:
            raise Error("it is damaged: a feature's id makes no sense")
        if renames:
            if (now := renames._of("feature", kind)) is None or now not in rules.features:
                features |= dict.fromkeys(ids, placeholder(kind))
                continue
            kind, columns = now, renames._keys(("field", now), columns)
        known = field_types(made := cast(Any, feature_kind(kind, rules)))
        # The game's code may have dropped a field since.
        columns = {name: column for name, column in columns.items() if name in known}
        features.update(zip(ids, features_from(made, columns), strict=True))
    return features
