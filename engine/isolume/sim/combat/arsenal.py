"""The weapons and armours of a world's kinds, as arrays for kernels."""

import math
from typing import Any, NamedTuple

import numpy as np

from isolume.art.library import Art
from isolume.core.arrays import Array
from isolume.core.kernels import inlined
from isolume.core.schema import NONE
from isolume.sim.entities.kind import UnitKind

SHORTEST_REACH = 0.12
"""Tiles. Bodies that are on the move keep nearly this much room between them."""
SHORTEST_REACH_ON_TILES = 0.21
"""From a unit that fills a tile to that tile's corner, where its path to a building may end."""
_NUMBERS = "damage least_range splash arc stun slow slow_factor poison poison_damage".split()
KIND = np.dtype(
    [
        *((name, "f8") for name in (*_NUMBERS, "reach", "cooldown", "wind_up")),
        *((name, "i4") for name in ("style", "damage_type", "armor")),
        *((name, "?") for name in ("is_armed", "automatic", "shoots", "is_wall")),
    ],
    align=True,
)
"""Times are in ticks, but for those of effects. `wind_up` is NaN where the animation gives it."""
SWING = np.dtype([("clip", "i4"), ("blow", "f4"), ("length", "f4")])
"""An attack's animation, and the seconds until its blow and until its end."""


class Arsenal(NamedTuple):
    """What kernels know of weapons and armours."""

    kinds: Array
    """[kind]: `KIND` records."""
    shares: Array
    """[damage type, armour]: how much of a blow gets through."""
    swings: Array
    """[style, a unit's idle clip]: `SWING` records. A style is an animation's name and a cue."""


@inlined
def damage_to(arsenal: Arsenal, kind: int, other_kind: int) -> float:
    """Return what one kind's blow takes from another kind."""
    weapon = arsenal.kinds[kind]
    return float(
        weapon.damage * arsenal.shares[weapon.damage_type, arsenal.kinds[other_kind].armor]
    )


@inlined
def is_harmless(units: Any, row: int, arsenal: Arsenal) -> bool:
    """Return whether a unit is a building with no weapon."""
    return bool(units.footprint[row, 0] and not arsenal.kinds[units.kind[row]].is_armed)


def arsenal_of(
    kinds: list[UnitKind], art: Art, armors: dict[str, dict[str, float]], tick_rate: float
) -> Arsenal:
    """Return the arrays for some kinds. `armors` is the game's table."""
    records = np.zeros(len(kinds), KIND)
    styles, types, names = dict[tuple[str, int | None], int](), dict[str, int](), dict[str, int]()
    for record, kind in zip(records, kinds, strict=True):
        record["armor"] = names.setdefault(kind.armor, len(names))
        record["is_wall"] = kind.wall > 0
        if weapon := kind.weapon:
            for name in *_NUMBERS, "automatic":
                record[name] = getattr(weapon, name)
            record["is_armed"], record["shoots"] = True, weapon._shoots
            shortest = SHORTEST_REACH_ON_TILES if kind.directions else SHORTEST_REACH
            record["reach"] = max(weapon.reach, shortest)
            record["cooldown"] = max(weapon.cooldown * tick_rate, 1)
            record["wind_up"] = math.nan if weapon.wind_up is None else weapon.wind_up * tick_rate
            record["style"] = styles.setdefault((weapon.animation, weapon.cue), len(styles))
            record["damage_type"] = types.setdefault(weapon.damage_type, len(types))
    shares = [[armors.get(armor, {}).get(each, 1.0) for armor in names] for each in types or [""]]
    return Arsenal(records, np.array(shares, np.float64), _swings(list(styles), art))


def _swings(styles: list[tuple[str, int | None]], art: Art) -> Array:
    swings, first = np.full((len(styles), len(art._clips)), np.array((NONE, 0, 0), SWING)), 0
    for sprite in art._sprites:
        names = list(sprite.animations)
        for number, (name, cue) in enumerate(styles):
            if played := sprite.animations.get(name):
                starts = played._frame_starts()
                blow = starts[len(starts) // 2 if cue is None else min(cue, len(starts) - 1)]
                swing = first + names.index(name), blow, played.duration
                swings[number, first : first + len(names)] = swing
        first += len(names)
    return swings
