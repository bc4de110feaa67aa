"""All of a world's units, as a game sees them. Each method checks its arguments and delegates."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from isolume.art.artwork import Artwork
from isolume.core import checks
from isolume.core.arrays import Array, Ids, Mask, Positions, Rows, distinct
from isolume.core.column import Column, Computed, Entities, editing
from isolume.core.errors import Error
from isolume.core.journal import HANDLERS, Command, Handler, command
from isolume.core.schema import NONE, OWN, typed_default
from isolume.core.table import own_column
from isolume.maps.emitters import Effect, Lamp
from isolume.maps.layers import Nav
from isolume.sim import orders
from isolume.sim.clock import Clock
from isolume.sim.entities.animation import AnimationSystem
from isolume.sim.entities.buildings import Bodies, gaps
from isolume.sim.entities.columns import (
    CHASE,
    FOLLOWING,
    FURTHEST,
    ROUTED,
    WAITING,
    UnitColumns,
)
from isolume.sim.entities.kind import UnitKind
from isolume.sim.entities.queries import UnitQueries
from isolume.sim.entities.store import UnitStore
from isolume.sim.movement.system import MovementSystem
from isolume.sim.teams import Teams, check_team, check_teams, team_bits


class Units(Entities, UnitColumns):
    """Every method takes one id or an array of them. An id raises once its unit is removed."""

    def __init__(
        self,
        store: UnitStore,
        queries: UnitQueries,
        movement: MovementSystem,
        animation: AnimationSystem,
        clock: Clock,
        teams: Teams,
        blind_to: Callable[[], Array],
    ) -> None:
        super().__init__(store.table, store.map._bounds, store.map._journal, "units")
        self._store, self._queries, self._movement = store, queries, movement
        self._animation, self._clock, self._teams = animation, clock, teams
        self._blind_to = blind_to

    @property
    def kinds(self) -> list[UnitKind]:
        """The kinds that have been spawned here."""
        return self._store.kinds

    @property
    def z(self) -> Computed:
        """The height of each unit's feet, indexed by id as a column is. It is read-only."""
        return Computed(self._table, "z", self._store.heights)

    def alive(self, ids: ArrayLike) -> Mask:
        """Return whether each id is still that of a unit. It is the one call that takes any id."""
        return self._table.lookup(ids) >= 0

    # Columns

    def __getitem__(self, name: str) -> Column:
        if not (isinstance(name, str) and name in self):
            own = {spec.title: None for spec in self._table.specs.values() if spec.is_own}
            checks.choice("column of the game's own", name, own)
        return Column(self._table, OWN + name, self._assign)

    def __setitem__(self, name: str, values: ArrayLike) -> None:
        self[name][:] = values

    def __contains__(self, name: object) -> bool:
        """Return whether there is a column of the game's own by that name."""
        return isinstance(name, str) and OWN + name in self._table.specs

    def add_column(
        self,
        name: str,
        dtype: DTypeLike = np.float64,
        default: Any = 0,
        shape: tuple[int, ...] = (),
        *,
        range: checks.Pair | None = None,
        saved: bool = True,
        replicated: bool = False,
    ) -> Column:
        """Add an attribute of the game's own to every unit. `units[name]` finds it again.

        Values outside `range` are refused. If it is `replicated`, a server sends it to the clients
        that see the unit. If units have that column already, as after loading, its values stay.
        """
        options = {"range": range, "saved": saved, "replicated": replicated}
        self._declare_column(name, typed_default(name, dtype, default, shape), options)
        return self[name]

    @command("AddColumn")
    def _declare_column(self, name: str, default: Array, options: dict[str, Any]) -> None:
        self._store.declare(own_column(name, default, **options))

    @contextmanager
    def edit(self, *names: str) -> Iterator[tuple[Array, ...]]:
        """Yield a plain, writable array for each named column, in the order of `ids`.

        This is for a game's own numpy or numba code. As the block ends, the arrays are checked and
        written back, all or none. Nothing else may change units inside the block.
        """
        specs = [spec for spec in self._table.specs.values() if spec.public]
        known = {spec.title: spec.name for spec in specs}  # the game's own come last, and so win
        keys = [checks.choice("column", name, known) for name in names]
        with editing(self._table, keys, self._journal.is_recording) as (arrays, changes):
            yield arrays
        self._assign(changes)

    # Coming and going

    @command("SpawnUnits")
    def spawn(
        self, kind: UnitKind, positions: ArrayLike, team: ArrayLike = 0, *, floor: ArrayLike = 0
    ) -> Ids:
        """Add a unit at each (x, y): (n, 2) positions give (n,) ids, and one position one id."""
        checks.instance("kind", kind, UnitKind)
        places = self._bounds.places("positions", positions)
        teams = checks.each("team", check_teams(team), places.shape[:-1]).ravel()
        if (floors := self._bounds.floors("floor", floor)).ndim:
            floors = checks.each("floor", floors, places.shape[:-1]).ravel()
        rows = self._store.spawn(kind, places.reshape(-1, 2), teams, floors)
        return self._table["id"][rows].reshape(places.shape[:-1])[()]

    @command("RemoveUnits")
    def remove(self, ids: ArrayLike) -> None:
        """Take units away at once, with no event. A `Switch` on "leave" under them still acts."""
        self._store.remove(distinct(self._table.rows(ids)))

    @command("TeleportUnits")
    def _teleport(self, ids: ArrayLike, to: ArrayLike, floor: ArrayLike = 0) -> Mask:
        """Move units at once, unless either end is `Nav.NO_TELEPORT`. Returns which went."""
        given, map = self._table.rows(ids), self._store.map
        places = checks.each("to", self._bounds.places("to", to), (*given.shape, 2))
        floors = checks.each("floor", self._bounds.floors("floor", floor), given.shape)
        went = map._allows(
            self._table["position"][given], self._table["floor"][given], Nav.NO_TELEPORT
        )
        went = np.asarray(went & map._allows(places, floors, Nav.NO_TELEPORT))
        rows, first = np.unique(given[went], return_index=True)
        self._movement.teleport(rows, places[went][first], floors[went][first])
        return went[()]

    # Health and looks

    @command("Damage")
    def damage(self, ids: ArrayLike, amount: ArrayLike) -> Ids:
        """Take health away; an id given twice is hurt twice. Returns the ids that this killed.

        They stay until the end of the next tick, which has them in its "died" event.
        """
        rows = self._change_health(ids, amount, -1)
        killed: Ids = self._table["id"][distinct(rows[self._table["health"][rows] == 0])]
        return killed

    @command("Heal")
    def heal(self, ids: ArrayLike, amount: ArrayLike) -> None:
        """Give health, up to `max_health`. The dead stay dead."""
        self._change_health(ids, amount, 1)

    def _change_health(self, ids: ArrayLike, amount: ArrayLike, sign: float) -> Rows:
        rows, amounts = self._table.rows(ids), checks.numbers("amount", amount)
        checks.within("an amount of health is 0 or more", amounts, 0, math.inf)
        signed = checks.each("amount", amounts * float(sign), rows.shape)
        return self._store.change_health(rows.ravel(), signed.astype(np.float64).ravel())

    @command("KnockBack")
    def knock_back(
        self, ids: ArrayLike, away_from: ArrayLike, distance: ArrayLike = 1, seconds: float = 0.25
    ) -> None:
        """Throw units `distance` tiles away from an (x, y). A negative distance pulls them.

        They slide along walls and edges, and then go on with their orders. Buildings and units on
        ladders stay where they are.
        """
        rows, table = self._table.rows(ids), self._table
        points = checks.each("away_from", checks.points("away_from", away_from), (*rows.shape, 2))
        tiles = checks.numbers("distance", distance)
        checks.within("distance runs from -100 to 100", tiles, -100, 100)
        tiles, rows = checks.each("distance", tiles, rows.shape).ravel(), rows.ravel()
        ticks = math.ceil(checks.number("seconds", seconds, 0, 60) * self._clock.tick_rate)
        x, y = (table["position"][rows] - points.reshape(-1, 2)).T
        angle = np.where((x == 0) & (y == 0), table["heading"][rows] + math.pi, np.arctan2(y, x))
        knocks = np.c_[
            np.cos(angle) * tiles, np.sin(angle) * tiles, np.full(len(rows), max(ticks, 1) + 1)
        ]
        free = (table["footprint"][rows, 0] == 0) & ~table["climbing"][rows]
        table.write("knock", rows[free], knocks[free])

    @command("PlayAnimation")
    def play(
        self, ids: ArrayLike, animation: str | None, *, once: bool = False, cue: int | None = None
    ) -> None:
        """Start a named animation. None goes back to "walk" while moving and "idle" at rest.

        So does one that plays `once`, with a "played" event. There is a "cue" event when the
        animation first shows the frame `cue`, counted from 0. Each frame counts once, however
        long it is shown.
        """
        rows = self._table.rows(ids).ravel()
        self._animation.play(rows, animation, checks.boolean("once", once), cue)

    def playing(self, ids: ArrayLike) -> Mask:
        """Return whether each unit shows an animation that `play` started."""
        playing: Mask = self._table["clip"][self._table.rows(ids)] != NONE
        return playing

    @command("SetSprite")
    def set_sprite(self, ids: ArrayLike, sprite: str | Artwork) -> None:
        """Give units other art. Their ids, kinds, orders, gear and all else stay.

        A building takes the new art's footprint.
        """
        rows = self._table.rows(ids).ravel()
        self._animation.set_sprite(rows, self._store.map._art.sprite(sprite))
        self._store.refit_gear(rows)
        self._store.buildings.settle(rows)

    @command("Equip")
    def equip(self, ids: ArrayLike, slot: str, sprite: str | Artwork | None) -> None:
        """Draw gear with units, in place of what they had in that slot. None takes it off.

        It plays the animation of the same name as the unit's, if it has one. A slot is any word,
        and a level has up to 8. The sprite's `z_index` gives its order in each facing. A model
        that a model wears rides on the slot's bone, if the wearer has one.
        """
        rows, art = self._table.rows(ids).ravel(), self._store.map._art
        checks.instance("slot", slot, str)
        self._store.equip(rows, slot, NONE if sprite is None else art._clip(art.sprite(sprite)))

    def equipped(self, id: int) -> dict[str, str | Artwork]:
        """Return a unit's gear by slot: each a built-in name, or else a `Sprite` or a `Model`."""
        clips = self._table["gear"][self._table.rows(checks.integer("id", id))].tolist()
        worn = zip(self._store.slots, clips, strict=False)
        return {slot: self._store.map._art._source_of(clip) for slot, clip in worn if clip != NONE}

    @command("Attach")
    def attach(self, ids: ArrayLike, glow: Lamp | Effect) -> None:
        """Make a lamp or an effect ride on units. Each unit carries at most one of either."""
        if not isinstance(glow, Lamp | Effect):
            raise Error(f"only a Lamp or an Effect can be attached, got {type(glow).__name__}")
        self._store.attach(self._table, self._table.rows(ids).ravel(), glow)

    @command("Detach")
    def detach(self, ids: ArrayLike) -> None:
        """Take away the lamp and the effect that units carry."""
        self._store.detach(self._table.rows(ids).ravel())

    # Orders

    def _give(self, order: orders.Order) -> Any:
        """Validate an order and carry it out. What it returns for each unit has the ids' shape."""
        rows = order.validate(self._store)
        action = partial(order.apply, rows.ravel(), self._store, self._movement.dispatcher)
        result = self._journal.run(Command(type(order).__name__, vars(order), "units"), action)
        return None if result is None else result.reshape(rows.shape)[()]

    def move_to(
        self,
        ids: ArrayLike,
        goal: ArrayLike,
        *,
        queue: bool = False,
        formation: str = "crowd",
        facing: float | None = None,
        width: float | None = None,
        floor: ArrayLike = 0,
    ) -> Mask:
        """Find the way to one (x, y) for all, or to (n, 2) goals with one for each, on a floor.

        Returns whether each unit can get there. One that cannot goes as near as it can. Units with
        one goal go as a "crowd", or keep a "box", "line" or "wedge", which is `width` tiles wide if
        that is given. They end with the heading `facing`, in radians. With `queue`, they first
        finish what they were told before.
        """
        reached: Mask = self._give(orders.MoveTo(ids, goal, queue, formation, facing, width, floor))
        return reached

    def attack_move(
        self,
        ids: ArrayLike,
        goal: ArrayLike,
        *,
        queue: bool = False,
        formation: str = "crowd",
        facing: float | None = None,
        width: float | None = None,
        floor: ArrayLike = 0,
    ) -> Mask:
        """Go as for `move_to`, but stop to fight each enemy that is met, and then go on."""
        order = orders.AttackMove(ids, goal, queue, formation, facing, width, floor)
        reached: Mask = self._give(order)
        return reached

    def attack(self, ids: ArrayLike, targets: ArrayLike, *, queue: bool = False) -> None:
        """Close on one target, or one each, and strike until it is dead or out of sight.

        Units with no weapon ignore it. One that cannot get at its target is "blocked".
        """
        self._give(orders.Attack(ids, targets, queue))

    def rally(self, buildings: ArrayLike, point: ArrayLike, *, floor: int = 0) -> None:
        """Set the (x, y) to which `produce` sends the new units of some buildings."""
        self._give(orders.Rally(buildings, point, floor))

    @command("Produce")
    def produce(self, building: int, kind: UnitKind, count: int = 1) -> Ids:
        """Spawn units beside a building, on its team. They attack-move to its rally point."""
        table, row = self._table, int(self._table.rows(checks.integer("building", building)))
        rally, count = table["rally"][row], checks.integer("count", count, 0, 100_000)
        toward = table["position"][row] + 1 if np.isnan(rally[0]) else rally
        way, half = toward - table["position"][row] + 1e-9, table["footprint"][row] / 2 + 0.5
        door = (table["position"][row] + way / abs(way / half).max()).clip(0, self._bounds.size)
        ids = self.spawn(
            kind, np.tile(door, (count, 1)), table["team"][row], floor=table["floor"][row]
        )
        if not np.isnan(rally[0]):
            self.attack_move(ids, rally, floor=table["rally_floor"][row])
        return ids

    def escort(
        self, ids: ArrayLike, leader: int, *, formation: str = "box", width: float | None = None
    ) -> None:
        """Follow a leader's trail in a formation until it is gone. Width 0 is single file."""
        self._give(orders.Escort(ids, leader, formation, width))

    def patrol(
        self,
        ids: ArrayLike,
        points: ArrayLike,
        *,
        formation: str = "crowd",
        floor: ArrayLike = 0,
        queue: bool = False,
    ) -> None:
        """Find the way to each of (k, 2) points in turn, for ever. Each may have its own floor.

        Units with weapons fight the enemies that they meet.
        """
        self._give(orders.Patrol(ids, points, formation, floor, queue))

    def wander(self, ids: ArrayLike, radius: float = 4, pause: float = 2) -> None:
        """Stroll within `radius` of where each stands, with rests of about `pause` seconds."""
        self._give(orders.Wander(ids, radius, pause))

    def chase(self, ids: ArrayLike, targets: ArrayLike, reach: ArrayLike = 0.2) -> None:
        """Close on other units until the gap between their bodies is `reach`, and keep it so."""
        self._give(orders.Chase(ids, targets, reach))

    def follow(
        self, ids: ArrayLike, waypoints: ArrayLike, *, queue: bool = False, loop: bool = False
    ) -> None:
        """Go through exactly these points: (k, 2) for all, or (n, k, 2) with a route for each.

        With `queue` they come after the unit's present route. With `loop` the route repeats.
        """
        self._give(orders.Follow(ids, waypoints, queue, loop))

    def steer(self, ids: ArrayLike, direction: ArrayLike) -> None:
        """Keep moving along (x, y), as a hero does, sliding along whatever is in the way.

        A direction shorter than 1 is slower in proportion, and (0, 0) stops.
        """
        self._give(orders.Steer(ids, direction))

    def stop(self, ids: ArrayLike) -> None:
        """Drop all orders. A unit with inertia brakes."""
        self._give(orders.Stop(ids))

    def hold(self, ids: ArrayLike, *, queue: bool = False) -> None:
        """Stop, and hold this ground until the next order: others go round, and cannot push.

        Units with weapons strike what comes in reach.
        """
        self._give(orders.Hold(ids, queue))

    def face(self, ids: ArrayLike, points: ArrayLike) -> None:
        """Look toward (x, y) at once."""
        self._give(orders.Face(ids, points))

    # Questions

    def moving(self, ids: ArrayLike) -> Mask:
        """Return whether each unit is on its way somewhere."""
        moving: Mask = self._table["order"][self._table.rows(ids)] >= WAITING
        return moving

    def velocity(self, ids: ArrayLike) -> Array:
        """Return (x, y) tiles a second, over the last tick."""
        velocity: Array = self._table["motion"][self._table.rows(ids)] * self._clock.tick_rate
        return velocity

    def shown_position(self, ids: ArrayLike) -> Positions:
        """Return where units are drawn in this frame, for a camera or a mark that follows one."""
        return self._store.drawn_at(self._table.rows(ids), self._clock.fraction)

    def quarry(self, ids: ArrayLike) -> Ids:
        """Return the unit that each one chases or attacks, or -1."""
        table, rows = self._table, self._table.rows(ids)
        return np.where(table["task"][rows] == CHASE, table["quarry"][rows], table["foe"][rows])[()]

    def route(self, id: int) -> Positions:
        """Return (k, 2): the waypoints that a unit has still to pass, as far as they are known."""
        row, table = self._table.rows(checks.integer("id", id)), self._table
        on_route = table["order"][row] in (FOLLOWING, ROUTED)
        span = slice(table["waypoint"][row], table["route_end"][row]) if on_route else slice(0)
        return self._movement.planner.routes.points[span].copy()

    def waypoints(self, id: int) -> Array:
        """Return (k, 3): the (x, y, floor) of each goal that a unit has, and of those in its queue.

        For an attack that is its target's place, and for a building its rally point. If its team
        is watched, a target that the team does not see is left out.
        """
        table, row = self._table, self._table.rows([checks.integer("id", id)])
        _, goals, foes = self._movement.planner.queue.goals(row)
        targets, team = table.lookup(foes), int(table["team"][row[0]])
        is_foreign = self._blind_to()[team] >> table["team"][targets] & 1
        known = (targets >= 0) & (table["seen_by"][targets] >> team & 1 >= is_foreign)
        goals[known] = np.c_[table["position"][targets[known]], table["floor"][targets[known]]]
        return goals.compress(known | (foes == NONE), axis=0)

    def gap(self, ids: ArrayLike, others: ArrayLike) -> Array:
        """Return the tiles from each one's body, or a building's footprint, to the other's."""
        rows = self._table.rows(ids)
        paired = checks.each("others", self._table.rows(others), rows.shape).flatten()
        relief = self._store.map._surface.relief()
        return gaps(self._table.view(Bodies), relief, rows.ravel(), paired).reshape(rows.shape)[()]

    def of_kind(self, kind: UnitKind | Sequence[UnitKind], team: ArrayLike | None = None) -> Ids:
        """Return the units of a kind or a list of kinds: of any team, of one or of a list.

        A kind that has a name is found by that name alone, as an old save may have other values.
        """
        by_name, kinds = self._store.kind_index().by_name, self._table["kind"]
        given = kind if isinstance(kind, list | tuple) else [kind]
        wanted = [checks.instance("kind", each, UnitKind) for each in given]
        numbers = [number for each in wanted for number in by_name.get(each.name or each, [])]
        chosen = kinds == numbers[0] if len(numbers) == 1 else np.isin(kinds, numbers)
        if team is not None:
            chosen &= (team_bits(team) >> self._table["team"].astype(np.int32)) % 2 == 1
        return self._where(chosen)

    def of_team(self, team: int) -> Ids:
        """Return a team's units."""
        return self._where(self._table["team"] == check_team(team))

    def _where(self, chosen: Mask) -> Ids:
        return np.compress(chosen & (self._table["id"] >= 0), self._table["id"])

    def _floor(self, floor: int | None) -> int | None:
        return None if floor is None else self._bounds.floor("floor", floor)

    def in_box(
        self,
        corner: ArrayLike,
        opposite: ArrayLike,
        team: ArrayLike | None = None,
        *,
        floor: int | None = None,
    ) -> Ids:
        """Return the units in a box: of any team, of one or of a list, and on any floor or one."""
        rows = self._table.rows_between(corner, opposite)
        return self._table["id"][self._queries.living(rows, team_bits(team), self._floor(floor))]

    def in_radius(
        self,
        center: ArrayLike,
        radius: float,
        team: ArrayLike | None = None,
        *,
        floor: int | None = None,
    ) -> Ids:
        """Return the units within `radius` of one point, on any floor or on one."""
        middle = np.array(checks.pair("center", center))
        rows = self._queries.in_radius(middle, checks.number("radius", radius, 0))
        return self._table["id"][self._queries.living(rows, team_bits(team), self._floor(floor))]

    def around(
        self,
        centers: ArrayLike,
        radius: ArrayLike,
        team: ArrayLike | None = None,
        *,
        floor: int | None = None,
    ) -> tuple[Array, Ids]:
        """Return the units within `radius` of each of (n, 2) points: which point, which unit."""
        points = checks.points("centers", centers).reshape(-1, 2)
        radii = checks.numbers("radius", radius)
        checks.within(f"radius runs from 0 to {FURTHEST}", radii, 0, FURTHEST)
        radii = checks.each("radius", radii, (len(points),)).astype(np.float64)
        which, rows = self._queries.around(points, radii, team_bits(team), self._floor(floor))
        return which, self._table["id"][rows]

    def nearest_enemy(self, ids: ArrayLike, reach: ArrayLike | None = None) -> Ids:
        """Return each unit's nearest hostile one within `reach` (by default its sight), or -1.

        For one on another floor, the height between them counts too.
        """
        rows, table, surface = self._table.rows(ids), self._table, self._store.map._surface
        enemies = np.ravel(self._teams._enemies()[table["team"][rows]])
        reaches = _reaches(table["sight"][rows] if reach is None else reach, rows.shape)
        found = self._queries.nearest_to(rows.ravel(), reaches, enemies, surface)
        return self._ids_or_none(found).reshape(rows.shape)[()]

    def nearest(
        self,
        points: ArrayLike,
        reach: ArrayLike,
        team: ArrayLike | None = None,
        *,
        floor: int | None = None,
    ) -> Ids:
        """Return the nearest unit to each (x, y) within `reach`, of any team or of these, or -1."""
        places = self._bounds.places("points", points)
        reaches = _reaches(reach, shape := places.shape[:-1])
        teams = np.full(len(reaches), team_bits(team))
        found = self._queries.nearest(places.reshape(-1, 2), reaches, teams, self._floor(floor))
        return self._ids_or_none(found).reshape(shape)[()]

    def _ids_or_none(self, rows: Rows) -> Ids:
        rows[rows != NONE] = self._table["id"][rows[rows != NONE]]
        return rows


def _reaches(reach: ArrayLike, shape: tuple[int, ...]) -> Array:
    reaches = checks.numbers("reach", reach)
    checks.within("reach is 0 or more", reaches, 0, np.inf)
    return checks.each("reach", reaches, shape).astype(np.float64).ravel()


def _repeat_order(kind: type[orders.Order], target: Units, /, **fields: Any) -> Any:
    return target._give(kind(**fields))


HANDLERS.update(
    {name: Handler("Units", partial(_repeat_order, kind)) for name, kind in orders.ORDERS.items()}
)
