"""Arrows and the like: drawn as units are, but with no orders, body or health."""

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from isolume.art.animation import Animation
from isolume.art.artwork import Artwork
from isolume.art.sprite import Sprite
from isolume.core import checks
from isolume.core.arrays import Array, Ids, Mask, Rows, distinct
from isolume.core.column import Computed, Entities
from isolume.core.errors import Error
from isolume.core.journal import command
from isolume.core.schema import NONE
from isolume.core.table import Table
from isolume.maps.emitters import Effect, Lamp
from isolume.maps.looks import keep_animation_clocks
from isolume.maps.map import Map
from isolume.sim.clock import Clock
from isolume.sim.combat.aiming import HomingColumns, ShooterColumns, aim_shots, follow_quarries
from isolume.sim.combat.damage import Blows, DamageSystem
from isolume.sim.combat.flight import CHEST, FLYING, LANDED, STOPPED, FlightColumns, Targets, fly
from isolume.sim.entities.columns import OPTIONAL, CarrierColumns, Spec
from isolume.sim.entities.kind import EYE_HEIGHT, FASTEST
from isolume.sim.entities.queries import UnitQueries
from isolume.sim.entities.store import UnitStore
from isolume.sim.entities.weapon import Weapon
from isolume.sim.events import EventQueue
from isolume.sim.teams import Teams, check_teams
from isolume.sim.visibility.rays import trace_sight
from isolume.sim.visibility.solids import HIGHEST, LOWEST, SolidsCache

SLOWEST = 0.01
"""The least speed, in tiles a second."""
EXTRA_FLIGHT = 10.0
"""Seconds that a projectile may fly, beyond those that it needed for the distance at launch."""
NO_PICTURE = Sprite(np.zeros((1, 1, 1, 1, 4), np.uint8), (0, 0), {"idle": Animation([0])}, True)


class ProjectileColumns(CarrierColumns):
    """What is kept for each projectile."""

    trail = Spec(
        "3f4",
        0,
        "(red, green, blue) of a streak of light behind it. Black is none.",
        range=(0, 1),
        lazy=True,
        writable=True,
        replicated=True,
    )
    owner = Spec("i8", 0, "The game's own number for who shot it.")
    _end = Spec("2f8", 0, "Where it is flying to, which may be off the map.", range=(-1e9, 1e9))
    _heights = Spec("2f8", 0, "Its height here and at the end, without the arc.")
    _aim = Spec("f8", CHEST, "How far above the feet of the unit that it follows it ends.")
    _arc = Spec(
        "f4", 0, "How high it rises above the straight line.", unit="tiles", replicated=True
    )
    _progress = Spec("f8", 0, "How far it is along the arc.", range=(0, 1))
    _stride = Spec("f8", 0, "Tiles a tick.", range=(0, FASTEST))
    _ticks_left = Spec("i8", 0, "Until it falls, if it is outrun.")
    _quarry = Spec("i8", 0, "The id of the unit that it follows, or `NONE`.")
    _airborne = Spec("?", False, "Whether it passes over buildings, as to or from a flier.")
    _weapon = Spec(
        "i4", NONE, "The kind whose weapon shot it.", refers_to="kinds", range=OPTIONAL, lazy=True
    )


@dataclass(frozen=True, eq=False)
class Trace:
    """How some shots would end. Its arrays have one item for each."""

    starts: Array
    """(n, 3): the (x, y, z) from which each flies."""
    points: Array
    """(n, 3): the (x, y, z) at which each ends."""
    floors: Array
    """The floor that each ends on or above."""
    units: Ids
    """The unit that each hits, or -1."""
    blocked: Mask
    """Whether the ground, a floor, a wall or a building that it does not harm stops it."""


class Projectiles(Entities, ProjectileColumns):
    """The projectiles in flight. Each stops at a hostile unit or at the first solid in its way."""

    _STATE = ("_table",)

    def __init__(
        self,
        map: Map,
        solids: SolidsCache,
        clock: Clock,
        units: UnitStore,
        queries: UnitQueries,
        teams: Teams,
        events: EventQueue,
        damage: DamageSystem,
    ) -> None:
        self._map, self._clock, self._units, self._queries = map, clock, units, queries
        self._solids, self._teams, self._events = solids, teams, events
        self._damage, table = damage, Table("projectile", ProjectileColumns)
        super().__init__(table, map._bounds, map._journal, "projectiles")
        units.carriers.append(table)
        keep_animation_clocks(table, lambda: clock.time)

    @property
    def z(self) -> Computed:
        """The height of each projectile, indexed by id as a column is. It is read-only."""
        return Computed(self._table, "z", lambda rows: self._heights_of(self._table, rows))

    def _heights_of(self, shots: Table, rows: Rows | slice) -> Array:
        ground = self._map._surface.height_at(shots["position"][rows], shots["floor"][rows])
        return np.asarray(ground + shots["altitude"][rows, 0])

    def exists(self, ids: ArrayLike) -> Mask:
        """Return whether each id is still that of a projectile in flight."""
        return self._table.lookup(ids) >= 0

    @command("RemoveProjectiles")
    def remove(self, ids: ArrayLike) -> None:
        """Take projectiles out of the air, with no event."""
        self._table.remove(distinct(self._table.rows(ids)))

    @command("Launch")
    def launch(
        self,
        starts: ArrayLike,
        targets: ArrayLike | None = None,
        *,
        at: ArrayLike | None = None,
        team: ArrayLike = 0,
        owner: ArrayLike = NONE,
        sprite: str | Artwork | None = "arrow",
        speed: float = 12,
        arc: float = 0,
        height: float | None = None,
        floor: ArrayLike = 0,
        target_floor: ArrayLike | None = None,
        effect: Effect | None = None,
        lamp: Lamp | None = None,
        trail: ArrayLike = (0, 0, 0),
    ) -> Ids:
        """Shoot from each (x, y) to each target, at `speed` tiles a second and `arc` tiles high.

        In place of `targets`, `at` gives the ids of units to follow. It starts `height` above
        `floor`, and targets are on `target_floor`, by default the same. With no `height`, it flies
        from chest to chest, or from eye to eye if it is flat and only that line is clear.
        One that follows a unit lands where it is once it is 10 seconds later than expected.
        A "hit" event has the units struck, with each `owner` as its `others`. A "landed" event has
        the `positions` of the rest. An owner is any whole number, such as the shooter's id.
        Each carries an `effect`, a `lamp` and a `trail` of some colour, if those are given, and
        then needs no `sprite`. It returns their ids, which those events have as `projectiles`.
        """
        owners = checks.numbers("owner", owner)
        checks.within("an owner is a whole number", owners, -(2**62), 2**62, whole=True)
        columns = self._aimed(starts, targets, at, team, speed, arc, height, floor, target_floor)
        count = len(columns["end"])
        columns |= {
            "owner": checks.each("owner", owners, (count,)),
            "trail": checks.color("trail", trail),
        }
        carried = [
            checks.instance(name, given, kind)
            for name, given, kind in (("effect", effect, Effect), ("lamp", lamp, Lamp))
            if given is not None
        ]
        rows = self._add(columns, sprite, cast(list[Lamp | Effect], carried))
        is_one = np.ndim(starts) == 1 and np.ndim(cast(Any, targets if at is None else [at])) == 1
        ids: Ids = self._table["id"][rows[0] if is_one and count else rows]
        return ids

    def _add(
        self, columns: dict[str, Any], sprite: str | Artwork | None, carried: list[Lamp | Effect]
    ) -> Rows:
        art = self._map._art
        clip = art._clip(NO_PICTURE if sprite is None else art.sprite(sprite))
        rows = self._table.add(
            len(columns["end"]), clip=clip, clip_start=self._clock.time, **columns
        )
        for emitter in carried:
            self._units.attach(self._table, rows, emitter)
        return rows

    def _shoot(self, rows: Rows, targets: Rows, kind: int, lines: Array) -> None:
        """Launch the shots of units of one kind. Those with no splash follow their targets.

        So do those at a unit that is not hostile, which no splash would hurt.
        """
        units, weapon = self._units.table, cast(Weapon, self._units.kinds[kind].weapon)
        shooters, solids = units.view(ShooterColumns), self._solids.for_sight()
        ends, floors, heights, airborne = aim_shots(shooters, rows, targets, lines, solids)
        columns = self._columns(ends, floors, heights, weapon.speed, weapon.arc)
        columns |= {"team": units["team"][rows], "owner": units["id"][rows], "trail": weapon.trail}
        follows = units["force_fire"][rows] & units["foe_is_ordered"][rows] | (not weapon.splash)
        columns |= {"quarry": np.where(follows, units["id"][targets], NONE), "weapon": kind}
        columns["airborne"] = airborne
        self._add(columns, weapon.projectile, [x for x in (weapon.effect, weapon.lamp) if x])

    def trace(
        self,
        starts: ArrayLike,
        targets: ArrayLike | None = None,
        *,
        at: ArrayLike | None = None,
        team: ArrayLike = 0,
        speed: float = 12,
        arc: float = 0,
        height: float | None = None,
        floor: ArrayLike = 0,
        target_floor: ArrayLike | None = None,
    ) -> Trace:
        """Return how the shots of `launch` with these arguments would end, if nothing else moved.

        It flies them by the same code, and changes nothing.
        """
        columns = self._aimed(starts, targets, at, team, speed, arc, height, floor, target_floor)
        shots = Table("projectile", ProjectileColumns)
        shots.add(len(columns["end"]), **columns)
        begun = np.column_stack([shots["position"], self._heights_of(shots, slice(None))])
        outcomes, places = self._fly(shots, to_the_end=True), shots["position"]
        z = self._heights_of(shots, slice(None))
        units = np.full(len(outcomes), NONE)
        units[outcomes >= 0] = self._units.table["id"][outcomes[outcomes >= 0]]
        return Trace(
            begun, np.column_stack([places, z]), shots["floor"], units, outcomes == STOPPED
        )

    def _aimed(
        self,
        starts: ArrayLike,
        targets: ArrayLike | None,
        at: ArrayLike | None,
        team: ArrayLike,
        speed: float,
        arc: float,
        height: float | None,
        floor: ArrayLike,
        target_floor: ArrayLike | None,
    ) -> dict[str, Any]:
        """Validate the arguments of some shots, and return the columns that they start with."""
        map, table = self._map, self._units.table
        if (targets is None) == (at is None):
            raise Error("give a projectile either targets, which are points, or units to fly at")
        quarry = np.array([NONE])
        if at is not None:
            rows = table.rows(at).ravel()
            quarry, targets, target_floor = (table[x][rows] for x in ("id", "position", "floor"))
        first = map._bounds.places("starts", starts).reshape(-1, 2)
        last = checks.points("targets", targets).reshape(-1, 2)
        shape = (len(last) if len(first) == 1 else len(first), 2)
        ends = np.stack(
            [checks.each("starts", first, shape), checks.each("targets", last, shape)], 1
        )
        floors = np.empty(shape, np.uint8)
        for end, (name, given) in enumerate([("floor", floor), ("target_floor", target_floor)]):
            given = floor if given is None else given
            floors[:, end] = checks.each(name, map._bounds.floors(name, given), shape[:1])
        ground, arc = map._surface.height_at(ends, floors), checks.number("arc", arc, 0, 100)
        start = CHEST if height is None else checks.number("height", height, 0, 100)
        heights = ground + np.array([start, CHEST])
        if height is None and not arc:
            self._aim_over_cover(ends, floors, heights)
        speed = checks.number("speed", speed, SLOWEST, FASTEST)
        teams = checks.each("team", check_teams(team), shape[:1])
        return self._columns(ends, floors, heights, speed, arc) | {"quarry": quarry, "team": teams}

    def _columns(
        self, ends: Array, floors: Array, heights: Array, speed: float, arc: float
    ) -> dict[str, Any]:
        """Return the columns for flights. The arrays have a start and an end for each."""
        (x, y), rate = (ends[:, 1] - ends[:, 0]).T, self._clock.tick_rate
        altitudes, stride = heights - self._map._surface.height_at(ends, floors), speed / rate
        return {
            "position": ends[:, 0],
            "floor": floors[:, 0],
            "end": ends[:, 1],
            "heights": heights,
            "altitude": altitudes * (1, 0),
            "aim": altitudes[:, 1],
            "heading": np.arctan2(y, x),
            "arc": arc,
            "stride": stride,
            "ticks_left": flight_ticks(np.hypot(x, y), stride, rate),
        }

    def _aim_over_cover(self, ends: Array, floors: Array, heights: Array) -> None:
        """Raise to eye height the shots whose targets are in sight, but not from chest height."""
        solids = self._solids.for_sight()
        if solids.regions[..., HIGHEST].max() - solids.regions[..., LOWEST].min() < CHEST / 2:
            return
        points = np.dstack([ends.clip(0, self._map.size), heights])

        def in_sight(rows: Rows | slice) -> Mask:
            starts, ends = points[rows, 0].copy(), points[rows, 1].copy()
            trace_sight(solids, starts, ends, clear := np.empty(len(starts), np.bool_))
            return clear

        rows = np.flatnonzero(~in_sight(slice(None)))
        tiles = self._map._bounds.node_index("", points[rows, :, :2], floors[rows])
        points[rows, :, 2] = solids.top[tiles] + EYE_HEIGHT
        rows = rows[in_sight(rows)]
        heights[rows] = points[rows, :, 2]

    def _fly(self, shots: Table, to_the_end: bool) -> Array:
        """Move projectiles. Returns the row of the unit that each hit, or what became of it."""
        units = self._units
        if to_the_end:
            index = self._queries.index()
        else:
            flying = shots.all_rows()
            reach = shots["stride"][flying].max() + units.kind_index().widest + 1
            index = self._queries.index_near(shots["position"][flying], reach)
        heights = units.buildings.clip_heights()
        widest = float(max(units.kind_index().widest, index.overhang))
        radius, floor, idle_clip = (units.table[name] for name in ("radius", "floor", "idle_clip"))
        targets = Targets(index, radius, floor, idle_clip, heights, widest, self._teams._enemies())
        solids, outcomes = self._solids.for_shots(), np.empty(shots.used, np.int64)
        relief = self._map._surface.relief()
        fly(shots.view(FlightColumns), solids, relief, targets, to_the_end, outcomes)
        return outcomes

    def _tick(self) -> None:
        """Aim at the units that are followed, move every projectile, and report those that end."""
        table, units, events = self._table, self._units.table, self._events
        if not len(table):
            return
        followed = units.lookup(table["quarry"])
        relief = self._map._surface.relief()
        follow_quarries(table.view(HomingColumns), units.view(ShooterColumns), followed, relief)
        outcomes = self._fly(table, to_the_end=False)
        table.version += 1
        # A weapon's shot that comes to its target strikes it, even if that is not hostile.
        arrived = (outcomes == LANDED) & (followed >= 0) & (table["ticks_left"] > 0)
        np.copyto(outcomes, followed, where=arrived & (table["weapon"] != NONE))
        ended = np.flatnonzero(outcomes != FLYING)
        hit, landed = ended[outcomes[ended] >= 0], ended[outcomes[ended] < 0]
        if len(armed := ended[table["weapon"][ended] != NONE]):
            struck = np.where(outcomes[armed] >= 0, units["id"][outcomes[armed].clip(0)], NONE)
            names = "id", "weapon", "team", "position", "floor", "heading"
            self._damage.add(
                Blows(table["owner"][armed], struck, *(table[x][armed] for x in names))
            )
            aimed = armed[followed[armed] >= 0]
            self._note_cover(followed[aimed], outcomes[aimed])
        if len(plain := hit[table["weapon"][hit] == NONE]):
            event = events.describe("hit", units, outcomes[plain], table["owner"][plain])
            events.pending.append(replace(event, projectiles=table["id"][plain]))
        if len(landed):
            event = events.describe("landed", table, landed, table["owner"][landed])
            nobody = np.full(len(landed), NONE)
            events.pending.append(replace(event, units=nobody, projectiles=event.units))
        table.remove(np.concatenate([hit, landed]))

    def _note_cover(self, targets: Rows, outcomes: Array) -> None:
        """Mark the targets whose shots were stopped. A unit that is about to die is no cover."""
        units, struck = self._units.table, outcomes.clip(0)
        lasts = (outcomes < 0) | (units["health"][struck] > units["incoming"][struck])
        units.write("has_cover", targets, (outcomes != targets) & lasts)


def flight_ticks(distances: Array, strides: ArrayLike, tick_rate: float) -> Array:
    """Return how many ticks each projectile may fly, so that one that is outrun still ends."""
    ticks: Array = np.ceil(distances / strides + EXTRA_FLIGHT * tick_rate).astype(np.int64)
    return ticks
