"""Selecting units and giving them orders with the mouse, as in a strategy game."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from isolume.app.building_site import end_of_drag, show_sites
from isolume.app.formation_drag import Deployment, FormationDrag
from isolume.app.game import Game
from isolume.app.selection_box import SelectionBox
from isolume.core import checks
from isolume.core.arrays import Ids, Mask, Positions
from isolume.render.marks import Marks
from isolume.render.picking import Hit
from isolume.render.view import View
from isolume.sim.entities.kind import UnitKind
from isolume.sim.navigation.formations import FORMATIONS
from isolume.sim.teams import check_team
from isolume.sim.world import World
from isolume.ui import camera_control
from isolume.ui.input import HudInput

EDGE = 6
"""The cursor scrolls the map when it is within this many points of the window's edge."""
DOUBLE_CLICK, MARKER_SECONDS = 0.35, 0.6
SCROLL_SPEED = 900
AIMED_ORDERS = "attack_move", "patrol"
"""The actions whose keys make the next click give that order."""
SHOWN_ROUTES = 6
FRIENDLY, HOSTILE = (0.45, 1.0, 0.5), (1.0, 0.35, 0.3)


class MouseOrders:
    """Selection and orders by mouse, as in a strategy game. Assign one to `Game.orders`.

    Override `order` to change what a right click does.
    """

    def __init__(
        self, team: int = 0, *, formation: str = "crowd", edge_scroll: bool = True
    ) -> None:
        self.team = team
        """The team that the player commands."""
        self.formation = formation
        """How units stand at a goal, as for `units.move_to`."""
        self.edge_scroll = edge_scroll
        """Whether the cursor at the window's edge moves the camera."""
        self.selected: Ids = np.zeros(0, np.int64)
        """The ids of the selected units. Those that are gone drop out."""
        self.groups: dict[int, Ids] = {}
        """The ids in each control group, by its digit."""
        self.pending: str | UnitKind | None = None
        """What the next click does: "attack_move", "patrol", or a kind of building to place."""
        self._site: Hit | None = None
        """Where the drag that places buildings began."""
        self._world: World | None = None
        self._time = 0.0
        self._box: SelectionBox | None = None
        self._drag: FormationDrag | None = None
        self._undecided_move: tuple[Callable[[Ids], object], Ids] | None = None
        """A move to queue when the button is released, unless the click becomes a line."""
        self._is_repeating = False
        """Whether `pending` has been given, and waits for more clicks while "add" is held."""
        self._drawn_view: View | None = None
        """The view of the last picture, which is what the player points at."""
        self._last: tuple[object, float] = None, -math.inf
        self._markers: list[tuple[Hit, bool, float]] = []

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "team":
            value = check_team(value)
        elif name == "formation":
            checks.choice(name, value, FORMATIONS)
        elif name == "edge_scroll":
            value = checks.truth(name, value)
        elif name == "selected":
            value = checks.numbers(name, value).ravel()
        elif name == "groups":
            checks.instance(name, value, dict)
        elif name == "pending" and not isinstance(value, UnitKind | None):
            checks.choice("pending order", value, dict.fromkeys(AIMED_ORDERS))
        super().__setattr__(name, value)

    def order(self, game: Game, hit: Hit, queue: bool) -> None:
        """Send the selected units after an enemy that was clicked, or else to the place.

        If they are sent to the place, dragging on from there lines them up. For buildings, the
        place is their rally point.
        """
        world, units, place = game.world, game.world.units, _place_of(game.world, hit)
        is_built = units.footprint[self.selected][:, 0] > 0
        is_armed = np.take(units._store.kind_index().is_armed, units.kind[self.selected])
        target = hit.id if self._is_enemy(world, hit) and _is_in_sight(world, hit) else None
        if target is not None and is_armed.any():
            units.attack(self.selected[is_armed], target, queue=queue)
        elif is_built.any():
            units.rally(self.selected[is_built], place, floor=hit.floor)
        if not len(movers := self.selected[~is_built & ~(is_armed & (target is not None))]):
            return
        if target is not None and not queue:
            return units.chase(movers, target)
        send = units.attack_move if self._is_enemy(world, hit) else units.move_to
        move = partial(send, goal=place, queue=queue, formation=self.formation, floor=hit.floor)
        may_drag = game.input.held("order") and not game.hud.hovered
        # A line replaces a move that has begun, but it would only be added to one that is queued.
        self._undecided_move = (move, movers) if queue and may_drag else None
        if not self._undecided_move:
            move(movers)
        if may_drag:
            self._drag = FormationDrag(game.input.cursor, hit.point[:2], hit.point[2], hit.floor)

    def affordable(self, game: Game, kind: UnitKind) -> float:
        """Return how many of a building the player can pay for. Any more are red, and not built."""
        return math.inf

    def build(self, game: Game, kind: UnitKind, places: Positions, floor: int) -> None:
        """Make the buildings that the player has placed. Override it to charge for them."""
        game.world.units.spawn(kind, places, self.team, floor=floor)

    def _give_pending(self, game: Game, hit: Hit, queue: bool) -> None:
        units, place, ids = game.world.units, _place_of(game.world, hit), self.selected
        if self.pending == "attack_move" and self._is_enemy(game.world, hit):
            self.order(game, hit, queue)
        elif self.pending == "attack_move":
            units.attack_move(ids, place, queue=queue, formation=self.formation, floor=hit.floor)
        else:  # from where the one nearest to their middle is, or is to be
            offsets = units.position[ids] - units.position[ids].mean(axis=0)
            middle = int(ids[np.hypot(*offsets.T).argmin()])
            ahead = units.waypoints(middle).tolist() if queue else []
            *back, floor = ahead[-1] if ahead else (*units.position[middle], units.floor[middle])
            floors = hit.floor, int(floor)
            units.patrol(ids, [place, back], formation=self.formation, floor=floors, queue=queue)
        self._markers.append((hit, self.pending == "attack_move", self._time))

    def _act_on_keys(self, game: Game) -> None:
        input, units = game.input, game.world.units
        has_ended = self._is_repeating and not input.held("add") and not self._site
        can_act = len(self.selected) or isinstance(self.pending, UnitKind)
        if input.pressed("cancel") or has_ended or not can_act:
            self.pending, self._site, self._is_repeating = None, None, False
        if len(self.selected):
            self.pending = next(filter(input.pressed, AIMED_ORDERS), self.pending)
            if input.pressed("stop"):
                units.stop(self.selected)
            if input.pressed("hold"):
                units.hold(self.selected, queue=input.held("add"))

    def _act_on_pending(self, game: Game) -> None:
        """Take the click that `pending` waits for. With "add" held, it waits for another."""
        input, pending = game.input, self.pending
        if input.pressed("order") and not game.hud.hovered:  # it cancels, as in most such games
            self.pending = self._site = None
            return
        if isinstance(pending, UnitKind):
            if input.pressed("click"):
                self._site = _surface_under_cursor(game)
            if not self._site or input.held("click"):
                return
            site, end = self._site, end_of_drag(game, pending, self._site)
            self._site = None
            most = self.affordable(game, pending)
            if not len(places := show_sites(game.world, Marks(), pending, site, end, most)):
                return
            self.build(game, pending, places, site.floor if pending.wall else end.floor)
        else:
            button = next((x for x in ("click", "order") if _was_pressed(game, x)), None)
            if not (button and (hit := _target(game, button))):
                return
            if game.hud.hovered:
                game.hud._minimaps[game.world].is_giving_order = True
            self._give_pending(game, hit, input.held("add"))
        self._is_repeating = input.held("add")
        self.pending = pending if self._is_repeating else None

    def selectable(self, world: World, ids: Ids) -> Mask:
        """Return whether each unit takes the player's orders: the team's, on a client their own."""
        units = world.units
        own: Mask = units.team[ids] == self.team
        if world.map._journal.relay and world.hero is not None:
            own &= units["player"][ids] == units["player"][world.hero]
        return own

    def _update(self, game: Game, seconds: float) -> None:
        """Act on the input of one frame."""
        input, world = game.input, game.world
        if self._world is not None and world is not self._world:  # ids mean nothing in another
            self.selected, self.groups, self._markers = self.selected[:0], {}, []
            self._box = self._drag = self._drawn_view = None
        self._world, self.selected = world, self._commandable(world, self.selected)
        self._time += seconds
        if game.hud.focused:
            self._box = self._drag = None
            return
        view = self._drawn_view or game.camera._view()
        self._act_on_keys(game)
        if is_pending := self.pending is not None:
            self._act_on_pending(game)
        elif input.pressed("click"):
            self._box = SelectionBox(view, input.cursor, _surface_under_cursor(game).point[2])
        if self._box and not input.held("click"):
            self._select(game, self._box, view)
            self._box = None
        ordered = not is_pending and _was_pressed(game, "order")
        if ordered and len(self.selected) and (hit := _target(game, "order")):
            self.order(game, hit, input.held("add"))
            self._markers.append((hit, self._is_enemy(world, hit), self._time))
        if self._drag and not input.held("order"):
            self._end_drag(game, self._drag)
        for number in range(10):
            if input.pressed(f"group_{number}"):
                self._use_group(game, number)
        dragging = self._box or input.held("drag") or HudInput(input).held("click")
        if self.edge_scroll and input.cursor_inside and input.window_focused and not dragging:
            edge, cursor = EDGE * game.renderer.pixel_ratio, np.array(input.cursor)
            way = (cursor >= np.subtract(game.renderer.size, edge)).astype(int) - (cursor < edge)
            camera_control.pan(
                world, game.camera, way * SCROLL_SPEED * game.renderer.pixel_ratio * seconds
            )

    def _end_drag(self, game: Game, drag: FormationDrag) -> None:
        if line := self._deployment(game):
            game.world.units.move_to(
                self.selected,
                line.goal,
                queue=game.input.held("add"),
                formation=line.formation,
                facing=line.facing,
                width=line.width,
                floor=drag.floor,
            )
        elif self._undecided_move:
            move, ids = self._undecided_move
            move(self._commandable(game.world, ids))
        self._drag = self._undecided_move = None

    def _deployment(self, game: Game) -> Deployment | None:
        """Return what the line that is being dragged asks for, if there is one."""
        units, ids = game.world.units, self._commandable(game.world, self.selected)
        radii = units.radius[ids[units.footprint[ids][:, 0] == 0]]
        ratio = game.renderer.pixel_ratio
        if not (self._drag and len(radii) and self._drag.is_dragged(game.input.cursor, ratio)):
            return None
        end = camera_control.surface_under(game.world, game.camera, game.input.cursor, 0).point[:2]
        if self._drag.floor:  # the line stays level, also past the edge of a deck
            end = tuple(game.camera.to_world(game.input.cursor, self._drag.height))
        return self._drag.deploy(end, self.formation, radii, game.world.map.size)

    def _mark(self, game: Game) -> None:
        """Mark the selected units and the places of recent orders, before the world is drawn."""
        units, marks = game.world.units, game.renderer.marks
        shown = (
            self._commandable(game.world, self.selected)
            if game.world is self._world
            else self.selected[:0]
        )
        self._mark_plans(game, shown)
        sizes = units.footprint[shown] + 0.3
        if (built := sizes[:, 0] > 1).any():
            corners = units.position[shown[built]] - sizes[built] / 2
            marks.box(
                np.c_[corners, sizes[built]],
                (*FRIENDLY, 0.9),
                0.06,
                floor=units.floor[shown[built]],
            )
        if len(shown := shown[~built]):
            marks.circle(
                units.shown_position(shown),
                units.radius[shown].clip(0.25) + 0.14,
                (*FRIENDLY, 0.9),
                0.06,
                floor=units.floor[shown],
            )
        if self._drag and game.world is self._world and (line := self._deployment(game)):
            tips = line.places + 0.2 * np.array([math.cos(line.facing), math.sin(line.facing)])
            marks.circle(line.places, 0.26, (*FRIENDLY, 0.8), 0.05, floor=self._drag.floor)
            marks.circle(tips, 0.11, (*FRIENDLY, 0.9), 0, floor=self._drag.floor)
        self._markers = [each for each in self._markers if self._time - each[2] < MARKER_SECONDS]
        for hit, hostile, since in self._markers if game.world is self._world else ():
            left = 1 - (self._time - since) / MARKER_SECONDS
            marks.circle(
                [hit.point[:2]] * 2,
                [0.15 + 0.6 * left, 0.12],
                (*(HOSTILE if hostile else FRIENDLY), left),
                [0.08, 0],
                floor=hit.floor,
            )
        for minimap in game.hud._minimaps.values():
            minimap.shown = None  # unless this frame shows it again

    def _mark_plans(self, game: Game, ids: Ids) -> None:
        """Mark the queued waypoints of a few of the units, and what the next click would do."""
        units, marks = game.world.units, game.renderer.marks
        for id in ids[:: len(ids) // SHOWN_ROUTES + 1].tolist():
            if len(points := units.waypoints(id)) > 1 or (len(points) and units.footprint[id, 0]):
                points = np.r_[[(*units.shown_position(id), units.floor[id])], points]
                places, floors = points[:, :2], points[:, 2].astype(int)
                marks.line(places, (*FRIENDLY, 0.3), 0.05, floor=floors)
                marks.circle(places[1:], 0.18, (*FRIENDLY, 0.8), floor=floors[1:])
        if self.pending is None or game.hud.hovered:
            return
        hit = _surface_under_cursor(game)
        if isinstance(self.pending, UnitKind):
            most = self.affordable(game, self.pending)
            end = end_of_drag(game, self.pending, site := self._site or hit)
            show_sites(game.world, marks, self.pending, site, end, most)
        else:
            color = HOSTILE if self.pending == "attack_move" else FRIENDLY
            marks.circle([hit.point[:2]] * 2, [0.6, 0.1], color, [0.08, 0], floor=hit.floor)

    def _draw(self, game: Game) -> None:
        """Draw the selection box, after the world."""
        view, cursor, ratio = game.camera._view(), game.input.cursor, game.renderer.pixel_ratio
        self._drawn_view = view
        if self._box and self._box.is_dragged(view, cursor, ratio):
            low, high = self._box.corners(view, cursor) / game.renderer.canvas.pixel_ratio
            box = np.r_[low, high - low]
            game.renderer.canvas.rect(box, (*FRIENDLY, 0.12), border=1, border_color=FRIENDLY)

    def _commandable(self, world: World, ids: Ids) -> Ids:
        """Return those of `ids` that are alive and selectable."""
        ids = np.ravel(ids)
        ids = ids[world.units.alive(ids)].astype(np.int64)
        return np.compress(self.selectable(world, ids), ids)

    def _is_enemy(self, world: World, hit: Hit) -> bool:
        """Return whether a hit is on an enemy, or on what is remembered as an enemy's building."""
        if hit.kind != "unit" or hit.id is None:
            return False
        table, unseen, _ = world._memory.buildings(world.eyes)
        if len(rows := np.flatnonzero(unseen & (table["unit"] == hit.id))):
            return bool(world.teams.hostile(self.team, table["team"][rows[0]]))
        is_alive = world.units.alive(hit.id)
        return bool(is_alive and world.teams.hostile(self.team, world.units.team[hit.id]))

    def _is_double_click(self, what: object) -> bool:
        """Note a press on something, and return whether it is the second of a double click."""
        (last, when), self._last = self._last, (what, self._time)
        return last == what and self._time - when < DOUBLE_CLICK

    def _select(self, game: Game, box: SelectionBox, view: View) -> None:
        world, renderer, combine, start = game.world, game.renderer, np.union1d, box.pressed_at
        if box.is_dragged(view, game.input.cursor, renderer.pixel_ratio):
            found = self._commandable(world, box.units(world, renderer, view, game.input.cursor))
            if not (built := world.units.footprint[found][:, 0] > 0).all():
                found = found[~built]
        else:
            hit = renderer.pick(start)
            # A click between a unit's legs counts too.
            between = renderer._uncovered(renderer.units_in(start, start))
            near = [hit.id] if hit and hit.kind == "unit" else between
            found = self._commandable(world, np.array(near))[:1]
            if len(found) and self._is_double_click(("unit", int(found[0]))):
                shown = np.union1d(renderer._uncovered(renderer.units_in()), found)
                found = shown[world.units.kind[shown] == world.units.kind[found[0]]]
            else:
                combine = np.setxor1d
        found = self._commandable(world, found)
        self.selected = combine(self.selected, found) if game.input.held("add") else found

    def _use_group(self, game: Game, number: int) -> None:
        members = self._commandable(game.world, self.groups.get(number, self.selected[:0]))
        if game.input.held("assign"):
            self.groups[number] = self.selected
        elif len(members):
            self.selected = (
                np.union1d(self.selected, members) if game.input.held("add") else members
            )
            if self._is_double_click(("group", number)):
                places, heights = game.world.units.position[members], game.world.units.z[members]
                game.camera.center_on(places.mean(axis=0), float(heights.mean()))


def _was_pressed(game: Game, action: str) -> bool:
    return game.input.pressed(action) or HudInput(game.input).pressed(action)


def _place_of(world: World, hit: Hit) -> Positions:
    place: Positions = np.clip(hit.point[:2], 0, world.map.size)
    return place


def _is_in_sight(world: World, hit: Hit) -> bool:
    """Return False for a building that is only remembered, and that may have fallen."""
    table, unseen, _ = world._memory.buildings(world.eyes)
    return not (unseen & (table["unit"] == hit.id)).any()


def _target(game: Game, action: str) -> Hit | None:
    """Return what an order at the cursor is for: a place on the minimap, or what is seen there."""
    if not game.hud.hovered:
        if not game.input.pressed(action):  # the HUD has taken the press
            return None
        return game.renderer.pick(game.input.cursor) or _surface_under_cursor(game)
    minimap = game.hud._minimaps.get(game.world)
    point = np.divide(game.input.cursor, game.renderer.canvas.pixel_ratio)
    return minimap.hit_at(game.world, point) if minimap else None


def _surface_under_cursor(game: Game) -> Hit:
    """Return a hit on the ground or a floor at the cursor. Fog stops picking, but not orders."""
    return game.ground_at(game.input.cursor)
