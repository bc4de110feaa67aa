"""The broad phase of targeting: which units are near an enemy, and when each looks for a target.

It narrows the units down in two steps, so that those far behind a front cost little.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from isolume.core.arrays import Array, Rows
from isolume.core.kernels import Record, inlined, kernel, lean, unsigned, whole
from isolume.core.schema import NONE
from isolume.core.table import ROW_MASK
from isolume.sim.combat.arsenal import Arsenal, damage_to
from isolume.sim.entities.columns import NEVER
from isolume.sim.navigation.grid import node_at

MOST_SECTORS = 128
"""Along one side of the map."""
BLOCK = 4
"""The side in tiles of the squares in which a unit looks for any enemy, before it picks one."""
TURN_TICKS = 3
"""Ticks from one turn of a scan to the next, as each turn has a cost however few take it."""


class ScanColumns(NamedTuple):
    """The columns that a scan reads and writes."""

    id: Array
    position: Array
    radius: Array
    footprint: Array
    directions: Array
    kind: Array
    team: Array
    sight: Array
    foe: Array
    blow_at: Array
    sighted_at: Array
    scan_turn: Array
    attackers: Array
    incoming: Array


@inlined
def row_of_foe(units: Any, row: int) -> int:
    """Return the row of a unit's foe, or `NONE` if it has none or that one has been removed."""
    foe, other = units.foe[row], units.foe[row] & ROW_MASK
    is_there = foe != NONE and other < len(units.id) and units.id[other] == foe
    return whole(other if is_there else NONE)


@kernel
def near_enemies(
    units: ScanColumns, enemies: Array, reach: float, shape: tuple[int, int]
) -> tuple[Rows, Array]:
    """Return the units that have a foe, or may have the middle of an enemy within `reach`.

    It also returns the rank of each: how many of its team come before it in the table. The map is
    cut into sectors that are at least `reach` wide, so only nine of them can hold such an enemy.
    """
    scale, ids, places = 1 / max(reach, max(shape) / MOST_SECTORS), units.id, units.position
    width = int(shape[1] * scale) + 3  # with a border all round
    present = np.zeros((int(shape[0] * scale) + 3) * width, np.uint16)
    sectors = np.empty(len(ids), np.uint16)
    for row in range(unsigned(len(ids))):
        sectors[row] = unsigned(places[row, 1] * scale) * width + unsigned(places[row, 0] * scale)
        present[unsigned(sectors[row] + width + 1)] |= (ids[row] >= 0) << units.team[row]
    for step in 1, width:
        for sector in range(len(present) - 2 * step):
            present[sector] |= present[sector + step] | present[sector + 2 * step]
    rows, ranks, count = np.empty(len(ids), np.int64), np.empty(len(ids), np.int64), 0
    counted = np.zeros(len(enemies), np.int64)
    for row in range(unsigned(len(ids))):
        team, is_alive = units.team[row], ids[row] >= 0
        if present[sectors[row]] & enemies[team] or units.foe[row] != NONE:
            rows[count], ranks[count], count = row, counted[team], count + is_alive
        counted[team] += is_alive
    return rows[:count], ranks[:count]


@kernel
def take_stock(units: ScanColumns, rows: Rows, arsenal: Arsenal, shape: tuple[int, int]) -> Array:
    """Note where some units are, and add their attacks to the counts of their foes.

    Returns [y, x]: for each `BLOCK`, a bit for each team that has one of them in it.
    """
    presence = np.zeros((shape[0] // BLOCK + 1, shape[1] // BLOCK + 1), np.uint16)
    for row in rows:
        x, y = units.position[row, 0], units.position[row, 1]
        units.sighted_at[row, 0], units.sighted_at[row, 1] = x, y
        half = max(units.footprint[row, 0], units.footprint[row, 1]) / 2
        left, top, right, bottom = _blocks_around(units, row, half, presence)
        for j in range(unsigned(top), unsigned(bottom)):
            for i in range(unsigned(left), unsigned(right)):
                presence[j, i] |= 1 << units.team[row]
        foe = row_of_foe(units, row)
        if foe != NONE:
            units.attackers[foe] += 1
            if units.blow_at[row] != NEVER:
                units.incoming[foe] += damage_to(arsenal, units.kind[row], units.kind[foe])
    return presence


@lean
def assign_turns(
    units: ScanColumns,
    arsenal: Arsenal,
    presence: Array,
    enemies: Array,
    widest: float,
    scan: int,
    turns: int,
    rows: Rows,
    ranks: Array,
) -> None:
    """Give a `scan_turn` to the rows that are to look for a target in the scan of some number.

    Those are the units with an enemy in a block nearby. One that has a foe looks for a better one
    only in every other scan.
    """
    for index, row in enumerate(rows):
        weapon, teams = arsenal.kinds[units.kind[row]], 0
        if not weapon.automatic:
            continue
        turn = ranks[index] % turns  # not by row or by place, so that mirror images look together
        if units.foe[row] != NONE:
            looks = (turn + scan) % 2 == 0
        else:
            far = max(striking_distance(units, row, weapon, widest), units.sight[row])
            left, top, right, bottom = _blocks_around(units, row, far, presence)
            for j in range(unsigned(top), unsigned(bottom)):
                for i in range(unsigned(left), unsigned(right)):
                    teams |= presence[j, i]
            looks = teams & enemies[units.team[row]] != 0
        if looks:
            units.scan_turn[row] = turn * TURN_TICKS


@inlined
def _blocks_around(
    units: ScanColumns, row: int, reach: float, blocks: Array
) -> tuple[int, int, int, int]:
    """Return the (left, top, right, bottom) of the blocks within reach of a unit's middle."""
    x, y = units.position[row, 0], units.position[row, 1]
    left, top = node_at(blocks, (x - reach) / BLOCK, (y - reach) / BLOCK)
    right, bottom = node_at(blocks, (x + reach) / BLOCK, (y + reach) / BLOCK)
    return left, top, right + 1, bottom + 1


@inlined
def striking_distance(units: Any, row: int, weapon: Record, widest: float) -> float:
    """Return the furthest that a target in reach can be, even if it moved since it was indexed."""
    wide, deep = float(units.footprint[row, 0]), float(units.footprint[row, 1])
    own = units.radius[row] + (math.sqrt(wide * wide + deep * deep) / 2 if wide else 0.0)
    return float(weapon.reach + own + widest + 1 + (units.directions[row] != 0))


def furthest_look(units: ScanColumns, arsenal: Arsenal, widest: float) -> float:
    """Return a limit on how far apart the middles of a unit and its chosen target can be."""
    longest_side = float(units.footprint.max())
    striking = arsenal.kinds["reach"].max() + 2 * widest + longest_side + 2
    return float(max(striking, units.sight.max())) + longest_side / 2
