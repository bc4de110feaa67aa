"""The nodes that standing units close to a unit that has to go round them."""

import numpy as np

from isolume.core.arrays import Array, Rows
from isolume.core.table import Table
from isolume.sim.movement.bodies import BodyColumns, standing_bodies
from isolume.sim.movement.progress import FRUITLESS
from isolume.sim.navigation.grid import Grid, inset
from isolume.sim.navigation.obstacles import nodes_under
from isolume.sim.teams import Teams

WIDER_BERTH = 0.25
"""Tiles. A gap between two bodies can be too narrow although the middle of its node is clear."""


def places_on_grid(table: Table, rows: Rows, shift: float) -> Array:
    """Return (n, 3): the x, y and floor of some units on a grid whose `inset` is `shift`."""
    places = np.empty((len(rows), 3))
    places[:, :2], places[:, 2] = table["position"].take(rows, 0) - shift, table["node_floor"][rows]
    return places


def bodies_in_the_way(table: Table, teams: Teams, mover: int, firm_only: bool) -> Rows:
    """Return the units that stand firm against a mover or, unless `firm_only`, stand at all."""
    enemies = int(teams._enemies()[table["team"][mover]])
    return standing_bodies(table.view(BodyColumns), mover, enemies, firm_only)


def nodes_closed_by(table: Table, bodies: Rows, mover: int, grid: Grid) -> Array:
    """Return (n, 3): the nodes of a mover's grid at which it would touch any of the bodies."""
    middles = places_on_grid(table, bodies, inset(table["movement_class"][mover]))
    reaches = table["radius"][bodies].astype(np.float64) + table["radius"][mover]
    if table["replans"][mover] >= FRUITLESS and not table["directions"][mover]:
        reaches += WIDER_BERTH
    return nodes_under(grid.nodes.open, middles, reaches)
