"""What a save records of the game that wrote it. It is no part of the state, or of a replay."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from isolume.art.artwork import Artwork
from isolume.core import checks, plain
from isolume.core.arrays import Array
from isolume.core.reading import Sources
from isolume.core.state import like
from isolume.formats.world.codec import Codec
from isolume.formats.world.document import ART, Document, describe, level_in_play
from isolume.sim.entities.kind import UnitKind
from isolume.sim.rules.spawners import Npc, Spawner
from isolume.sim.world import World

EDITION = ART, "edition"
"""Its row is kept among the art, whose other names are hashes."""


@dataclass
class Original:
    """A level as it was before play: the base of a three-way merge."""

    name: str
    document: Document
    corner: tuple[int, int] = 0, 0
    """The tile of Tiled's cell (0, 0), which moves as a map grows."""
    ids: dict[str, Array] = field(default_factory=dict)
    """By sort of thing: (n, 2) pairs of an id here and the id in play, or -1 if it is gone.

    With no entry, things have the same ids in both.
    """
    files: Sources = field(default_factory=Sources)
    """What it was read from, so that it can be watched. This is not saved."""


@dataclass
class Edition:
    """The version of a game, and what its rules had when it saved."""

    version: Any = 1
    kinds: dict[str, UnitKind | None] = field(default_factory=dict)
    """The registered kinds by name. Each is None if it was not in use."""
    levels: list[str] = field(default_factory=list)
    sprites: dict[str, Artwork] = field(default_factory=dict)
    """The registered art that was in use, by name."""
    originals: dict[str, Original] = field(default_factory=dict)
    """By the name that each level has in the save."""


def describe_save(world: World, on_fault: plain.OnFault = plain.refuse) -> Document:
    """Serialise a world's game, with its edition."""
    document = describe(level_in_play(world), on_fault=on_fault)
    rules, levels, codec = world.rules, world.levels, Codec(world.rules)
    originals = {}
    for level, original in levels._originals.items():
        art = {path: data for path, data in original.document.items() if path[0] == ART}
        # Its pictures are mostly those of the level itself, so each is stored once.
        parts = original.document | dict.fromkeys(art)
        originals[level.name] = original.name, parts, original.corner, original.ids
        document |= art
    stale, used = levels._stale_edition or Edition(), _kinds_in_use(world)
    kinds: dict[str, UnitKind | None] = dict.fromkeys([*stale.kinds, *rules.kinds])
    kinds |= {name: x for name, x in (*stale.kinds.items(), *rules.kinds.items()) if x in used}
    sprites = {
        name: sprite
        for name, sprite in (*stale.sprites.items(), *rules.sprites.items())
        if any(level.art._has(sprite) for level in levels.values())
    }
    edition = levels._version, kinds, [*rules._levels], sprites, originals
    document[EDITION] = codec.encode(edition)
    return document | {(ART, name): data for name, data in codec.art.items()}


def _kinds_in_use(world: World) -> set[object]:
    kinds: set[object] = set()
    for level in world.levels.values():
        makers: list[Any] = [*level.features.of(Npc).values(), *level.features.of(Spawner).values()]
        kinds.update(level.units.kinds, (each.kind for each in makers))
    return kinds


def edition_of(document: Document, codec: Codec) -> Edition:
    """Return the edition of a file, which may be untrusted. An older file is of version 1."""
    if EDITION not in document:
        return Edition()
    version, kinds, levels, sprites, originals = codec.decode(document[EDITION])
    edition = Edition(checks.plain("its version", version), kinds, list(levels), sprites)
    for kind in filter(None, kinds.values()):
        checks.instance("a kind", kind, UnitKind)
    for sprite in sprites.values():
        checks.instance("a sprite", sprite, Artwork)
    for level, (name, parts, (x, y), ids) in originals.items():
        whole = {path: document[path] if data is None else data for path, data in parts.items()}
        corner = checks.integer("a corner", x), checks.integer("a corner", y)
        for pairs in ids.values():
            like("list of ids", pairs, np.zeros((0, 2), np.int64))
        edition.originals[level] = Original(
            checks.instance("a name", name, str), whole, corner, ids
        )
    return edition
