"""A formation that holds its shape on the way, to a goal or behind a leader.

Its middle moves along a spine at the pace of the slowest member, and slows for those that lag. Each
member makes straight for its moving place, and finds a path of its own if it cannot see it.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from isolume.core.arrays import Array, Rows
from isolume.core.kernels import lean, whole
from isolume.core.schema import NONE
from isolume.core.state import from_state
from isolume.sim.entities.columns import FLOWING, JOSTLED, PENDING, UNPLANNED, WAITING
from isolume.sim.movement.progress import SETTLE
from isolume.sim.movement.spine import Spine, coordinates, places_along, spine_through
from isolume.sim.movement.waypoints import Metric, length_of
from isolume.sim.navigation.formations import Shape, assign_places, offsets_of, spacing_for
from isolume.sim.navigation.grid import Grid, Stack, cost_at, inset, node_at, nodes_of
from isolume.sim.navigation.lines import line_cost

LOOKAHEAD = 0.3
"""Seconds. A member makes for where its place will be after this long."""
IN_STEP, OUT_OF_STEP, STRAGGLING = 0.4, 2.0, 4.0
"""Tiles of lag at which a formation starts to slow, goes slowest, and waits."""
LONGEST_WAIT = 20.0
"""Seconds, after which it goes on without its stragglers."""
MUSTER = 2.0
"""Seconds that a queued march waits for the last of its units to finish their earlier move."""
REASSIGN_EVERY = 0.5
"""Seconds, while it is out of step."""


class MarchColumns(NamedTuple):
    """The columns that a march reads and writes."""

    position: Array
    heading: Array
    turn_rate: Array
    radius: Array
    kind: Array
    team: Array
    movement_class: Array
    speed: Array
    in_pixels: Array
    order: Array
    coast: Array
    target: Array
    aim: Array
    goal: Array
    plan: Array
    stuck: Array
    detour: Array
    offset: Array
    node_floor: Array
    goal_floor: Array
    link: Array
    climbing: Array


class March:
    """Units that keep their places in a box, a line or a wedge."""

    _STATE = (
        *("kind", "team", "goal", "leader", "formation", "facing", "width", "expected"),
        *("path", "reached", "travelled", "pace", "assigned", "waited", "disordered", "stale"),
    )

    def __init__(
        self,
        formation: str,
        width: float | None,
        facing: float | None,
        goal: Array,
        expected: int,
        leader: int = NONE,
    ) -> None:
        self.formation, self.width, self.facing = formation, width, facing
        self.goal, self.leader, self.expected = goal, leader, expected
        self.kind = self.team = 0
        """Those of the member on whose grid the path lies."""
        self.members: Rows = np.zeros(0, np.int64)
        self.rest()

    @staticmethod
    def from_state(state: dict[str, Any]) -> "March":
        """Return the march that `state_of` described. Loading validates it afterwards."""
        return from_state(March, state)

    def rest(self) -> None:
        """Drop the path, as the march has no members until a queued order brings some."""
        self.path: Array = np.zeros((0, 3))
        self.reached, self.stale = True, True
        self.travelled = self.pace = self.waited = self.disordered = 0.0
        self.assigned = 0
        """How many members there were when they were last given places."""

    def shape(self, units: MarchColumns) -> Shape:
        """Return the formation's shape, for its present members."""
        return self._shape_for(float(units.radius[self.members].max()))

    def _shape_for(self, widest: float) -> Shape:
        return Shape.of(self.formation, len(self.members), spacing_for(widest), self.width)

    def guide(
        self,
        units: MarchColumns,
        grid: Grid,
        stack: Stack,
        shift: float,
        pixels: Metric,
        seconds: float,
    ) -> bool:
        """Advance by `seconds`, and direct the members. Returns whether it has come to its end."""
        members, escorts = self.members, self.leader != NONE
        widest = float(units.radius[members].max())
        shape = self._shape_for(widest)
        spine = spine_through(self.path, max(shape.files * shape.spacing / 2, 1.5))
        end = float(spine.lengths[-1])
        if escorts:
            along = end - (shape.ranks + 1.5) / 2 * shape.spacing
            self.pace, self.travelled = min(max(along - self.travelled, 0) / seconds, 30), along
        else:
            self.travelled = min(self.travelled + self.pace * seconds, end)
        if len(members) != self.assigned or self.disordered >= REASSIGN_EVERY:
            self._assign(units, spine, shape, shift)
        radius, lead = widest - shift, self.pace * LOOKAHEAD
        places, squeeze = places_along(
            spine, grid.nodes, self.travelled + lead, units.offset[members], radius
        )
        lag, slowest = _steer_to_places(units, members, places, shift, lead, stack, pixels, escorts)
        self.disordered += seconds * (lag > OUT_OF_STEP / 2)
        if not escorts:
            self.pace = slowest * self._share_of_pace(lag, squeeze, shape, seconds)
        return not escorts and self.travelled + lead >= end

    def _share_of_pace(self, lag: float, squeeze: float, shape: Shape, seconds: float) -> float:
        share = min(max((OUT_OF_STEP - lag) / (OUT_OF_STEP - IN_STEP), 0), 1)
        mustering = (
            len(self.members) < self.expected and not self.travelled and self.waited < MUSTER
        )
        self.waited = self.waited + seconds if share < 0.2 or mustering else 0.0
        if mustering:
            return 0.0
        if squeeze > 1:  # to wait in a gap would plug it
            return max(share, 0.8)
        forming = self.travelled < shape.reach()
        waits = lag > STRAGGLING and not forming and self.waited < LONGEST_WAIT
        return max(share, 0.0 if waits else 0.35)

    def _assign(self, units: MarchColumns, spine: Spine, shape: Shape, shift: float) -> None:
        offsets, span = offsets_of(shape), shape.size * shape.spacing + shape.reach()
        first, last = self.travelled - span, self.travelled + shape.reach()
        points = coordinates(spine, units.position[self.members] - shift, first, last)
        units.offset[self.members] = offsets[assign_places(points, offsets, shape.files)]
        self.assigned, self.disordered = len(self.members), 0.0


@lean
def _steer_to_places(
    units: MarchColumns,
    rows: Rows,
    places: Array,
    shift: float,
    lead: float,
    stack: Stack,
    pixels: Metric,
    escorts: bool,
) -> tuple[float, float]:
    """Direct each row to its place, which is `lead` tiles ahead of where it should be now.

    Returns the greatest lag in tiles, and the least speed in tiles a second.
    """
    lag, slowest = 0.0, math.inf
    for index, row in enumerate(rows):
        nodes = nodes_of(stack, stack.number[units.kind[row], units.team[row]])
        own_shift, floor = inset(units.movement_class[row]), whole(units.node_floor[row])
        x, y = units.position[row, 0] - own_shift, units.position[row, 1] - own_shift
        place_x = min(max(places[index, 0] + shift, 0.0), nodes.links.shape[2])
        place_y = min(max(places[index, 1] + shift, 0.0), nodes.links.shape[1])
        by_x, by_y = place_x - own_shift - x, place_y - own_shift - y
        way_x, way_y, radius = places[index, 3], places[index, 4], units.radius[row] - own_shift
        column, line = node_at(nodes.links, x, y)
        speed = units.speed[row] / length_of(way_x, way_y, units.in_pixels[row], pixels)
        speed /= cost_at(nodes.cost, column, line, floor) or 1.0
        slowest = min(slowest, speed) if speed > 0 else slowest
        place = x + by_x, y + by_y, whole(places[index, 2])
        sees = not (units.detour[row] or units.climbing[row])
        sees = sees and line_cost(nodes, radius / 2, (x, y, floor), place) < math.inf
        ahead = by_x * way_x + by_y * way_y
        if sees and ahead < 0 and (lead > 0 or not escorts):  # it waits for its place to come
            by_x, by_y, ahead = by_x - way_x * ahead, by_y - way_y * ahead, 0.0
        away = math.sqrt(by_x * by_x + by_y * by_y)
        if units.stuck[row] < SETTLE and speed > 0:
            lag = max(
                lag,
                math.sqrt(max(away * away - ahead * ahead, 0.0) + max(ahead - lead, 0.0) ** 2)
                if sees
                else away - lead,
            )
        if not sees:
            strayed = abs(units.goal[row, 0] - place_x) + abs(units.goal[row, 1] - place_y)
            if units.plan[row] == UNPLANNED or strayed > 1 + away / 4:
                units.goal[row, 0], units.goal[row, 1], units.plan[row] = place_x, place_y, PENDING
                units.order[row], units.goal_floor[row] = max(units.order[row], WAITING), place[2]
            continue
        idle = units.order[row] < WAITING
        stands = lead < 0.02 and away < (0.5 if idle and escorts else 0.1)
        share = 0.0 if stands else 1 / max(speed * LOOKAHEAD, 1e-9)
        units.target[row, 0], units.target[row, 1] = by_x * share, by_y * share
        units.plan[row], units.coast[row], units.link[row] = UNPLANNED, 0, 0
        if not (stands and escorts):
            units.order[row] = FLOWING
        elif not idle:
            units.order[row], units.aim[row, 0], units.aim[row, 1] = JOSTLED, 0, 0
            units.stuck[row] = 0
        if stands and not idle and units.turn_rate[row] == math.inf:
            units.heading[row] = math.atan2(way_y, way_x) % math.tau
    return lag, slowest if slowest < math.inf else 0.0
