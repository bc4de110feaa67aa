"""The nodes that standing units close to a unit that has to go round them."""

import numpy as np

from isolume.core.arrays import Array, Rows
from isolume.core.table import Table
from isolume.sim.movement.bodies import BodyColumns, standing_bodies
from isolume.sim.navigation.grid import Grid, inset
from isolume.sim.navigation.obstacles import nodes_under
from isolume.sim.teams import Teams


def bodies_in_the_way(table: Table, teams: Teams, mover: int, firm_only: bool) -> Rows:
    """Return the units that stand firm against a mover or, unless `firm_only`, stand at all."""
    enemies = int(teams._enemies()[table["team"][mover]])
    return standing_bodies(table.view(BodyColumns), mover, enemies, firm_only)


def nodes_closed_by(table: Table, bodies: Rows, mover: int, grid: Grid) -> Array:
    """Return (n, 2): the nodes of a mover's grid at which it would touch any of the bodies."""
    middles = table["position"][bodies] - inset(table["movement_class"][mover])
    reaches = table["radius"][bodies].astype(np.float64) + table["radius"][mover]
    return nodes_under(grid.open, middles, reaches)
