"""Where the shots of weapons start and end, and how a projectile follows a unit."""

import math
from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array, Mask, Rows
from isolume.core.kernels import kernel, lean, whole
from isolume.core.schema import NONE
from isolume.maps.terrain import Relief, surface
from isolume.sim.combat.reach import grounds, is_airborne, line_heights, nearest_point
from isolume.sim.visibility.solids import Solids


class ShooterColumns(NamedTuple):
    """The columns of units that aiming reads."""

    position: Array
    floor: Array
    footprint: Array
    eye_height: Array
    movement_class: Array


class HomingColumns(NamedTuple):
    """The columns of projectiles that following a unit reads and writes. `weapon` may be empty."""

    position: Array
    heading: Array
    end: Array
    heights: Array
    aim: Array
    weapon: Array


@kernel
def aim_shots(
    units: ShooterColumns, rows: Rows, targets: Rows, lines: Array, solids: Solids
) -> tuple[Array, Array, Array, Mask]:
    """Return the lines of fire from units to their targets, as `line_of_fire` tested them.

    The places, the floors and the heights have a start and an end for each. The mask says which
    shots pass over buildings.
    """
    count, (_, height, width) = len(rows), solids.top.shape
    places, floors = np.empty((count, 2, 2)), np.empty((count, 2), np.uint8)
    heights, airborne = np.empty((count, 2)), np.empty(count, np.bool_)
    for index, row in enumerate(rows):
        other, x, y = targets[index], units.position[row, 0], units.position[row, 1]
        ground, to_ground = grounds(units, (x, y, whole(units.floor[row])), other, solids)
        above, to_above = line_heights(units, row, lines[index])
        heights[index, 0], heights[index, 1] = ground + above, to_ground + to_above
        to_x, to_y = nearest_point(units, other, x, y)
        for end, (x, y) in enumerate((nearest_point(units, row, to_x, to_y), (to_x, to_y))):
            places[index, end, 0] = min(max(x, 0.0), width)
            places[index, end, 1] = min(max(y, 0.0), height)
        floors[index, 0], floors[index, 1] = units.floor[row], units.floor[other]
        airborne[index] = is_airborne(units, row, other)
    return places, floors, heights, airborne


@lean
def follow_quarries(
    shots: HomingColumns, units: ShooterColumns, quarries: Rows, relief: Relief
) -> None:
    """Aim each projectile at the unit in its row of `quarries`, if that is not `NONE`."""
    for shot, row in enumerate(quarries):
        is_of_a_weapon = len(shots.weapon) > 0 and shots.weapon[shot] != NONE
        if row == NONE or (is_of_a_weapon and units.footprint[row, 0]):
            continue  # a weapon's shot at a building keeps to the line that was found clear
        x, y = units.position[row, 0], units.position[row, 1]
        shots.end[shot, 0], shots.end[shot, 1] = x, y
        shots.heights[shot, 1] = surface(relief, x, y, whole(units.floor[row])) + shots.aim[shot]
        shots.heading[shot] = math.atan2(y - shots.position[shot, 1], x - shots.position[shot, 0])
