"""Units that are thrown back. They slide along walls, as a unit that is steered does."""

from typing import NamedTuple

from isolume.core.arrays import Array, Rows
from isolume.core.kernels import lean, whole
from isolume.sim.entities.columns import JOSTLED, STOPPING
from isolume.sim.navigation.grid import Stack, inset, node_at, nodes_of
from isolume.sim.navigation.lines import slide


class KnockColumns(NamedTuple):
    """The columns that a knock-back reads and writes."""

    knock: Array
    position: Array
    motion: Array
    node_floor: Array
    order: Array
    coast: Array
    radius: Array
    movement_class: Array
    kind: Array
    team: Array


@lean
def knock_back(units: KnockColumns, rows: Rows, stack: Stack) -> None:
    """Move units by one tick of their knock-backs, which slow evenly to a stop."""
    for row in rows:
        ticks = units.knock[row, 2]
        share = 2 / max(ticks, 2.0) if ticks > 1 else 0.0  # the last tick only clears the motion
        by_x, by_y = units.knock[row, 0] * share, units.knock[row, 1] * share
        grid = stack.number[units.kind[row], units.team[row]] if len(stack.links) > 1 else 0
        shift = inset(units.movement_class[row])
        x, y = units.position[row, 0] - shift, units.position[row, 1] - shift
        floor, (column, line) = whole(units.node_floor[row]), node_at(stack.links, x, y)
        start = x, y, floor
        if stack.open[grid, floor, line, column]:  # one that is wedged has nowhere to slide
            x, y, floor = slide(nodes_of(stack, grid), units.radius[row] - shift, start, by_x, by_y)
        units.motion[row, 0], units.motion[row, 1] = x - start[0], y - start[1]
        units.position[row, 0], units.position[row, 1] = x + shift, y + shift
        units.knock[row, 0] = (units.knock[row, 0] - by_x) * (ticks > 1)
        units.knock[row, 1] = (units.knock[row, 1] - by_y) * (ticks > 1)
        units.knock[row, 2], units.node_floor[row], units.coast[row] = max(ticks - 1, 0), floor, 0
        units.order[row] = max(units.order[row], JOSTLED if units.radius[row] else STOPPING)
