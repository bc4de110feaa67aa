"""Finds the path of a march, keeps it up to date, and gives its members their places at the end."""

import math

import numpy as np

from isolume.core.arrays import Array
from isolume.core.schema import NONE
from isolume.core.table import ROW_MASK
from isolume.sim.entities.columns import BLOCKED, JOSTLED, NO_TASK, PENDING, WAITING
from isolume.sim.entities.store import UnitStore
from isolume.sim.movement.march import March, MarchColumns
from isolume.sim.movement.obstacles import bodies_in_the_way, nodes_closed_by, places_on_grid
from isolume.sim.movement.spine import floor_at_end, spine_through, widen_corners
from isolume.sim.movement.waypoints import Metric
from isolume.sim.navigation.areas import NOWHERE
from isolume.sim.navigation.formations import assign_places, find_slots
from isolume.sim.navigation.grid import ALL_STEPS, SIZES, Locomotor
from isolume.sim.navigation.pathfinder import Pathfinder, Traveller
from isolume.sim.navigation.reach import areas_near, resting_places
from isolume.sim.navigation.scratch import SECTION
from isolume.sim.teams import Teams

TRAIL_STEP, TRAIL_BREAK = 0.5, 4.0
"""Tiles between the points of a leader's trail, and the longest leap that it goes on through."""


class MarchLeader:
    """Does for any march what needs the map and the other units."""

    def __init__(
        self, store: UnitStore, pathfinder: Pathfinder, teams: Teams, pixels: Metric
    ) -> None:
        self._store, self._table, self._pathfinder = store, store.table, pathfinder
        self._grids, self._teams, self._pixels = pathfinder.grids, teams, pixels

    def lead(self, march: March, seconds: float) -> None:
        """Move a march on by `seconds`. It may let all of its members go."""
        table, members = self._table, march.members
        if march.leader != NONE:
            if table["id"][march.leader & ROW_MASK] != march.leader:
                table["task"][members], table["group"][members] = NO_TASK, 0
                table["order"][members], table["outcome"][members] = JOSTLED, BLOCKED
                table["aim"][members] = table["coast"][members] = 0
                return
            self._extend_trail(march, march.leader & ROW_MASK)
        if march.stale and not self._find_path(march):
            return None if march.leader != NONE else self._release(march, march.goal[None])
        locomotor = self._locomotor(march)
        stack = self._grids.stack(self._store.kind_index().locomotors)
        grid, shift = self._grids.grid(locomotor), locomotor.inset
        if march.guide(table.view(MarchColumns), grid, stack, shift, self._pixels, seconds):
            self._finish(march, locomotor)

    def _locomotor(self, march: March) -> Locomotor:
        return self._grids.for_team(self._store.kinds[march.kind]._locomotor, march.team)

    def _extend_trail(self, march: March, leader: int) -> None:
        table, path = self._table, march.path
        if table["climbing"][leader] and len(path):
            return
        march.goal = np.append(table["position"][leader], table["floor"][leader])
        if march.stale:
            return
        point = self._on_grid(march.goal, self._locomotor(march))
        leap = math.dist(point[:2], path[-1, :2])
        if leap > TRAIL_BREAK or not self._leads_to(march, path[-1], point):
            march.stale = True
        elif leap > 1e-3:
            is_short = len(path) > 2 and math.dist(path[-1], path[-2]) < TRAIL_STEP
            path = np.concatenate([path[: len(path) - is_short], point.clip(0)[None]])
            lengths = spine_through(path, 0).lengths
            shape = march.shape(self._table.view(MarchColumns))
            first = max(
                int(np.searchsorted(lengths, march.travelled - 2 * shape.reach() - 4)) - 1, 0
            )
            first = min(first, len(path) - 2)
            march.path, march.travelled = path[first:], march.travelled - float(lengths[first])

    def _on_grid(self, place: Array, locomotor: Locomotor) -> Array:
        """Return an (x, y, floor) on the map as a place on a grid."""
        who, shift = Traveller(locomotor, 0, ALL_STEPS), locomotor.inset
        x, y, floor = self._pathfinder.node_place((place[0], place[1]), int(place[2]), who)
        return np.array([x - shift, y - shift, floor])

    def _leads_to(self, march: March, start: Array, end: Array) -> bool:
        """Return whether a straight move from one place ends on the floor of another."""
        nodes = self._grids.grid(self._locomotor(march)).nodes
        return not len(nodes.seams) or floor_at_end(nodes, start, end) == end[2]

    def _find_path(self, march: March) -> bool:
        """Plan from where the members are. Returns whether they have any ground to start from."""
        table, members = self._table, march.members
        # The path has to bear the member that can go to the fewest places.
        classes, places = table["movement_class"][members].astype(int), table["position"][members]
        hardest = classes // SIZES * SIZES - classes % SIZES
        middle, candidates = places.mean(axis=0), members[hardest == hardest.min()]
        guide = candidates[np.hypot(*(table["position"][candidates] - middle).T).argmin()]
        march.kind, march.team = int(table["kind"][guide]), int(table["team"][guide])
        locomotor = self._locomotor(march)
        (grid, labels), shift = self._grids.labelled(locomotor), locomotor.inset
        radius = float(table["radius"][guide])
        own = places_on_grid(table, np.array([guide, guide]), shift)
        ends = np.array([(*(middle - shift), own[0, 2]), self._on_grid(march.goal, locomotor)])
        if (areas := areas_near(labels, own))[0] == NOWHERE:
            return False
        reached = resting_places(labels, grid.nodes, areas, np.full(2, radius - shift), own, ends)
        march.reached, (start, goal) = bool(reached[1]), ends + np.array([shift, shift, 0])
        who = Traveller(locomotor, radius, ALL_STEPS)
        path = self._approach(march, start, goal, who) - (shift, shift, 0)
        path = path[np.r_[True, np.hypot(*np.diff(path[:, :2], axis=0).T) > 1e-6]]
        if len(path) < 2:  # it is there already, and only has to form up
            heading = table["heading"][guide] if march.facing is None else march.facing
            behind = path[0] - 1e-3 * np.array([math.cos(heading), math.sin(heading), 0])
            behind[2] = floor_at_end(grid.nodes, path[0], behind)
            path = np.array([behind.clip(0), path[0]])
        shape = march.shape(table.view(MarchColumns))
        widen_corners(path, grid, radius - shift, (shape.files - 1) * shape.spacing / 2)
        march.path, march.travelled, march.assigned, march.stale = path, 0.0, 0, False
        march.expected = march.expected if not march.pace else 0
        return True

    def _approach(self, march: March, start: Array, goal: Array, who: Traveller) -> Array:
        """Return a path, which wheels onto the march's facing before its end if there is room.

        It starts after the last ladder, as each member has to find its own way up that.
        """

        def between(one: Array, other: Array) -> Array | None:
            first, last = ((each[0], each[1], int(each[2])) for each in (one, other))
            return self._pathfinder.path(first, last, who, True)

        path = between(start, goal)
        if path is None:
            return goal[None]
        path = path[path[:, SECTION] == path[-1, SECTION], :3]
        if march.facing is not None and len(path) > 1:
            way = np.array([math.cos(march.facing), math.sin(march.facing), 0])
            run_up = march.shape(self._table.view(MarchColumns)).reach() + 1
            turn, last = goal - way * run_up, (goal - path[-2])[:2]
            on_map = ((turn[:2] > 0) & (turn[:2] < self._store.map.size)).all()
            length = math.hypot(*last)
            if on_map and length > 2 * run_up and last @ way[:2] > -0.3 * length:
                legs = between(path[-2], turn), between(turn, goal)
                if all(leg is not None and len(leg) == 2 for leg in legs):
                    return np.concatenate([path[:-1], [turn, goal]])
        return path

    def _finish(self, march: March, locomotor: Locomotor) -> None:
        table, members, shift = self._table, march.members, locomotor.inset
        grid, shape = self._grids.grid(locomotor), march.shape(table.view(MarchColumns))
        x, y, _ = march.path[-1] - march.path[-2]
        facing = math.atan2(y, x) if march.facing is None else march.facing
        mover = int(members[table["radius"][members].argmax()])
        firm = bodies_in_the_way(table, self._teams, mover, firm_only=True)
        taken = nodes_closed_by(table, firm[~np.isin(firm, members)], mover, grid)
        radius = float(table["radius"][mover]) - shift
        slots = find_slots(grid, march.path[-1], facing, shape, radius, taken) + np.array(
            [shift, shift, 0]
        )
        cos, sin = math.cos(facing), math.sin(facing)
        frame = np.array([[cos, -sin], [sin, cos]])
        table["facing"][members] = facing % math.tau
        self._release(
            march,
            slots[
                assign_places(table["position"][members] @ frame, slots[:, :2] @ frame, shape.files)
            ],
        )

    def _release(self, march: March, goals: Array) -> None:
        """Let each member find its own way over the last stretch."""
        table, members = self._table, march.members
        table["goal"][members], table["short"][members] = goals[:, :2], not march.reached
        table["goal_floor"][members] = goals[:, 2]
        table["group"][members], table["plan"][members] = 0, PENDING
        table["order"][members] = np.maximum(table["order"][members], WAITING)
