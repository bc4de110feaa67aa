"""A world: one map and everything that happens on it. It ties the systems together."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from isolume.art.artwork import Artwork
from isolume.core import checks
from isolume.core.arrays import Array, FloatGrid, Ids, Mask, Positions
from isolume.core.errors import Error
from isolume.core.journal import TICK, command, is_replaying
from isolume.core.schema import NONE
from isolume.maps.actions import Action
from isolume.maps.emitters import Effect
from isolume.maps.feature import MAX_IDS, Feature
from isolume.maps.map import Map
from isolume.maps.projection import Projection
from isolume.sim import construction
from isolume.sim.clock import Clock
from isolume.sim.combat.damage import DamageSystem
from isolume.sim.combat.flight import CHEST
from isolume.sim.combat.projectiles import Projectiles
from isolume.sim.combat.remains import LONGEST_BEAM, WIDEST_BEAM, Bodies, Remains
from isolume.sim.combat.status import StatusSystem
from isolume.sim.combat.system import CombatSystem
from isolume.sim.entities.animation import AnimationSystem
from isolume.sim.entities.buildings import snapped
from isolume.sim.entities.kind import UnitKind
from isolume.sim.entities.queries import UnitQueries
from isolume.sim.entities.store import UnitStore
from isolume.sim.events import Event, EventQueue, Events
from isolume.sim.levels import Levels
from isolume.sim.movement.system import MovementSystem
from isolume.sim.navigation.passability import PassabilityCache
from isolume.sim.navigation.pathfinder import Pathfinder
from isolume.sim.path_queries import PathQueries
from isolume.sim.rules.deaths import DeathSystem
from isolume.sim.rules.interaction import Interaction
from isolume.sim.rules.registry import Rules, Script
from isolume.sim.rules.scripts import Data, Scripts, plain_data
from isolume.sim.rules.spawn_system import SpawnSystem
from isolume.sim.rules.spawners import Npc, Spawner
from isolume.sim.rules.trigger_system import TriggerSystem
from isolume.sim.rules.waits import Wait
from isolume.sim.teams import Teams, check_team
from isolume.sim.transfer import Endpoint, transfer
from isolume.sim.units import Units
from isolume.sim.visibility.masks import HIDDEN
from isolume.sim.visibility.memory.system import MemorySystem
from isolume.sim.visibility.solids import SolidsCache
from isolume.sim.visibility.system import VisibilitySystem

POINT = UnitKind(radius=0)


class World:
    """Flat, walkable grass at noon, until it is given something else. It needs no OpenGL."""

    _STATE = (
        *("_clock", "_random_state", "_hero_id", "teams", "_events", "_scripts", "_triggers"),
        *("_spawners", "_unit_store", "_movement", "projectiles", "_remains", "_deaths"),
        *("_visibility", "_memory"),
    )

    def __init__(
        self,
        width: int,
        height: int,
        *,
        seed: int = 0,
        projection: Projection = Projection.TWO_TO_ONE,
        tick_rate: float = 60,
        rules: Rules | None = None,
    ) -> None:
        self.map = map = Map(width, height, projection)
        """Its layers and scenery."""
        self.art = map._art
        """Numbers textures, sprites, tiles and fluids."""
        self.features = map._features
        """Its lamps, triggers, spawners and the like, by id."""
        self.flags = map._flags
        """The eight flags of each region."""
        self.seed = seed = checks.integer("seed", seed, 0, (1 << 63) - 1)
        """The seed of the world's random numbers."""
        self.random = np.random.default_rng(seed)
        """For the game's own use. It is saved with the world."""
        self.teams = teams = Teams(map._journal)
        """How teams stand to one another."""
        self.levels = Levels(self)
        """The worlds of its game, by name."""
        self._data: dict[Any, Any] = {}
        self._hero_id = NONE
        self._clock = clock = Clock(tick_rate)
        map.scenery._now = lambda: clock.time
        self._events = events = EventQueue()
        self.events = Events(events)
        """What happened in the last `advance` or tick."""
        self._journal = map._journal
        self._journal.register(self, "world")

        self._unit_store = store = UnitStore(map)
        map._bounds.lists |= store.lists()
        self._queries = queries = UnitQueries(table := store.table, store.buildings)
        self._pathfinder = pathfinder = Pathfinder(PassabilityCache(map), teams)
        self._paths, solids = PathQueries(pathfinder, table), SolidsCache(map)
        self._movement = movement = MovementSystem(store, pathfinder, teams, clock, events, seed)
        animation = AnimationSystem(table, self.art, clock, events)
        self._visibility = sight = VisibilitySystem(map, solids, table, teams, events)
        self.units = units = Units(
            store, queries, movement, animation, clock, teams, sight.blind_to
        )
        """Its units: their columns, orders and queries."""
        damage = DamageSystem(store, queries, teams, clock, events, lambda: self.rules._armors)
        self.projectiles = shots = Projectiles(
            map, solids, clock, store, queries, teams, events, damage
        )
        """What is in flight."""
        self._remains = remains = Remains(self.art, clock, map._bounds)
        self.bodies = Bodies(remains.bodies, map._bounds, map._journal)
        """What is left of the dead."""
        self._memory = MemorySystem(store, teams, sight)
        rules = Rules() if rules is None else checks.instance("rules", rules, Rules)
        self._scripts = scripts = Scripts(self, rules, clock, events, table, self._journal)
        routes, grids = movement.planner.routes, pathfinder.grids
        self._triggers = triggers = TriggerSystem(map, table, routes, clock, events, scripts)
        store.before_removal.insert(0, triggers.release_switches)
        self._spawners = spawners = SpawnSystem(
            units, store, grids, sight, clock, events, scripts, seed
        )
        self._deaths = DeathSystem(store, remains, triggers, events, scripts)
        self._interaction = Interaction(store, queries, sight, triggers, spawners, events, scripts)
        combat = CombatSystem(
            store,
            movement.dispatcher,
            grids,
            solids,
            shots,
            damage,
            teams,
            clock,
            events,
            sight.blind_to,
        )
        self._systems: dict[str, Callable[[], None]] = {
            "timers": scripts.run_due_timers,
            "jumps": triggers.arm,
            "status": StatusSystem(table, clock, damage.poison).tick,
            "movement": partial(movement.tick, sight.blind_to),
            "animation": animation.tick,
            "combat": combat.tick,
            "projectiles": shots._tick,
            "damage": partial(damage.tick, scripts.adjust_damage),
            "triggers": triggers.tick,
            "spawners": spawners.tick,
            "flags": self._tick_flags,
            "sight": self._tick_sight,
            "remains": remains.tick,
            "deaths": self._deaths.tick,
            "events": scripts.deliver,
        }

    @property
    def rules(self) -> Rules:
        """The game's scripts, systems, kinds of unit and kinds of feature."""
        return self._scripts.rules

    @rules.setter
    def rules(self, rules: Rules) -> None:
        self._scripts.rules = checks.instance("rules", rules, Rules)

    @property
    def data(self) -> dict[Any, Any]:
        """The game's own plain data, which is saved too. All levels share it."""
        return self._data

    @data.setter
    def data(self, data: dict[Any, Any]) -> None:
        for level in self.levels.values():
            level._data = checks.instance("data", data, dict)

    # Time

    @property
    def time(self) -> float:
        """Seconds of play so far."""
        return self._clock.time

    @property
    def tick_rate(self) -> float:
        """Ticks in a second."""
        return self._clock.tick_rate

    @property
    def hour(self) -> float:
        """The time of day, from 0 to 24. Dawn is at 6 and dusk at 18."""
        return self._clock.hour

    @hour.setter
    @command("SetHour")
    def hour(self, hour: float) -> None:
        self._clock.hour = checks.number("hour", hour) % 24

    @property
    def day_length(self) -> float:
        """Seconds of play from one noon to the next. At 0, the default, the hour stands still."""
        return self._clock.day_length

    @day_length.setter
    @command("SetDayLength")
    def day_length(self, seconds: float) -> None:
        self._clock.day_length = checks.number("day_length", seconds, 0)

    @property
    def _random_state(self) -> Any:
        return self.random.bit_generator.state

    @_random_state.setter
    def _random_state(self, state: Any) -> None:
        self.random.bit_generator.state = state

    @command("NameLevels")
    def _name_levels(self, names: list[str], current: str) -> None:
        self.levels._put(names, current)

    @property
    def replaying(self) -> bool:
        """Whether a replay is running this script, which should then leave the outside alone."""
        return is_replaying()

    def _restored(self) -> None:
        """Work out again what follows from the state that a file gave."""
        scenery = self.map.scenery
        scenery._stamp(scenery._table.living_rows(), 1)
        self.flags._restored()
        self._unit_store.buildings.settle_all(raise_walls=False)
        self._movement.restored()
        self._memory.restored()

    def advance(self, seconds: float) -> None:
        """Run the whole ticks that fit in `seconds`, and keep the remainder for the next call."""
        self._scripts.refuse_tick()
        events, earlier = self._events, list[Event]()
        ticks, events.delivered = self._clock.due(seconds), []
        try:
            for _ in range(ticks):
                earlier += events.delivered
                self.tick()
        finally:
            events.delivered = earlier + events.delivered

    def tick(self) -> None:
        """Run exactly one tick."""
        self._scripts.refuse_tick()
        self._tick(True)

    @command(TICK)
    def _tick(self, remove_dead: bool) -> None:
        self._deaths.remove_dead()  # those of a game that was saved as it heard of them
        self._events.delivered = []
        self._clock.tick()
        pipeline = self.rules._systems
        for name in pipeline.names:
            if system := self._systems.get(name):
                system()
            else:
                with self._scripts.deferring():
                    pipeline.own[name].function(self)
        if remove_dead:
            self._deaths.remove_dead()
        self._scripts.raise_deferred()

    def _tick_sight(self) -> None:
        self._visibility.tick()
        self._memory.tick()

    def _tick_flags(self) -> None:
        self.flags._move_walls(1 / self._clock.tick_rate)
        for x, y, flag, on in self.flags._changes:
            self._events.pending.append(
                Event("flag", data={"region": [x, y], "flag": flag, "on": on})
            )
        self.flags._changes.clear()

    def _tick_for(self, hear: Callable[[Event], object]) -> None:
        """Run a tick whose dead stay until `hear` has had each of its events."""
        try:
            self._tick(False)
            for event in self.events:
                hear(event)
            if len(self._deaths.dead) and self._triggers.armed:
                heard = len(self._events.delivered)
                self._report_dead_leaving()
                for event in self._events.delivered[heard:]:
                    hear(event)
        finally:
            if len(self._deaths.dead):
                self._remove_dead()

    @command("ReportDeadLeaving")
    def _report_dead_leaving(self) -> None:
        self._deaths.fire_leave_triggers()
        self._scripts.raise_deferred()

    @command("RemoveDead")
    def _remove_dead(self) -> None:
        self._deaths.remove_dead()
        self._scripts.raise_deferred()

    # Scripts

    @command("AddTimer")
    def after(
        self, seconds: float, script: str | Script, data: Data = None, *, repeat: bool = False
    ) -> int:
        """Call a script after `seconds`, or every `seconds`. Returns an id to `cancel`."""
        ticks = max(checks.number("seconds", seconds, 0, 1e9) * self._clock.tick_rate, 1)
        name = self.rules._script_name(script)
        return self._scripts.add_timer(
            self._clock.ticks + ticks,
            name,
            ticks * checks.boolean("repeat", repeat),
            plain_data(data),
        )

    @command("AddWait")
    def when(
        self,
        event: str,
        script: str | Script,
        data: Data = None,
        *,
        units: ArrayLike | None = None,
        repeat: bool = False,
    ) -> int:
        """Call a script at the next such event, or at each. With `units`, only at theirs."""
        table = self._unit_store.table
        ids = None if units is None else table["id"][table.rows(units).ravel()]
        name = checks.instance("event", event, str), self.rules._script_name(script)
        return self._scripts.add_wait(
            Wait(*name, ids, checks.boolean("repeat", repeat), plain_data(data))
        )

    @command("Cancel")
    def cancel(self, id: int) -> None:
        """Drop what `after` or `when` set up, if it is still waiting."""
        self._scripts.cancel(checks.integer("id", id))

    @command("Emit")
    def emit(self, name: str, units: ArrayLike = (), data: Data = None) -> None:
        """Raise an event of the game's own."""
        table, name = self._unit_store.table, checks.instance("name", name, str)
        event = self._events.describe(name, table, table.rows(units).ravel())
        self._events.pending.append(event._only(np.arange(len(event.units)), plain_data(data)))

    @command("EmitNow")
    def _emit_now(self, name: str, units: Array, data: Data) -> None:
        """Between ticks, so that what its scripts raise can be blamed on whoever sent it."""
        self._events.delivered = []
        with self._events.set_aside():
            self.emit(name, units, data)
            self._scripts.deliver()
        self._scripts.raise_deferred()

    # Features

    @command("AddFeature")
    def add(self, feature: Feature) -> int:
        """Place a lamp, trigger, spawner, flag action or other feature. Returns its id."""
        if (id := self.features._next_id) >= MAX_IDS:
            raise Error(f"a world numbers at most {MAX_IDS - 1:,} features in its life")
        self._put(id, checks.instance("feature", feature, Feature))
        return id

    @command("ReplaceFeature")
    def replace(self, id: int, feature: Feature) -> None:
        """Put another feature in the place of one, under the same id. A `once` is armed again."""
        self.features[id]
        self._put(id, checks.instance("feature", feature, Feature))
        self._triggers.rearm(id)

    @command("RemoveFeature")
    def remove(self, id: int) -> None:
        """Take a feature away. Its art and an NPC's unit go too, but not a spawner's units."""
        self.features[id]
        self.map._remove_art_of(id)
        self._put(id, None)
        self._triggers.rearm(id)

    def _put(self, id: int, feature: Feature | None) -> None:
        """Add or replace a feature under an id, or remove it with None."""
        if feature is not None:
            if self.rules.features.get(type(feature).__name__) is not type(feature):
                name = type(feature).__name__
                raise Error(f"register {name} with @rules.feature, and give the world those rules")
            for point in getattr(feature, "route", ()):
                self.map._bounds.place(type(feature).__name__, point)
            self.map._check_place_of(feature)
        if isinstance(feature, Action):
            self.flags._try_out(feature)
        if isinstance(feature, Npc | Spawner):
            self.art.sprite((kind := self.rules._find_kind(feature.kind)).sprite)
            if kind.building and isinstance(feature, Spawner):
                raise Error("a Spawner cannot make buildings: place each as an Npc")
        old = self.features._by_id.get(id)
        self.features._put(id, feature)
        self.flags._follow(id, old, feature)
        self._triggers.follow(old, feature)
        self._spawners.follow(id, old, feature)

    def spawned_by(self, id: int) -> Ids:
        """Return the living units of an NPC or a spawner."""
        store = self._unit_store
        return store.table["id"][store.spawned_by(checks.integer("id", id, 1))]

    def usable(self, unit: int, reach: float = 1.2) -> int | None:
        """Return the id of the feature that `use` would use, if there is one."""
        return self._interaction.usable(self._row(unit), checks.number("reach", reach, 0, 100))

    @command("Use")
    def use(self, unit: int, reach: float = 1.2) -> int | None:
        """Use the nearest trigger that can be used, or speak to an NPC. Returns its id."""
        if (id := self.usable(unit, reach)) is not None:
            with self._scripts.running():
                self._interaction.use(self._row(unit), id)
            self._scripts.raise_deferred()
        return id

    def _row(self, unit: int, name: str = "unit") -> int:
        return int(self._unit_store.table.rows(checks.integer(name, unit)))

    @command("Burst")
    def burst(self, effect: Effect, positions: ArrayLike, *, floor: ArrayLike = 0) -> None:
        """Show one puff of an effect at each (x, y)."""
        places = self.map._bounds.places("positions", positions).reshape(-1, 2)
        floors = checks.each("floor", self.map._bounds.floors("floor", floor), (len(places),))
        self._remains.burst(checks.instance("effect", effect, Effect), places, floors)

    @command("Beam")
    def beam(
        self,
        starts: ArrayLike,
        ends: ArrayLike,
        color: ArrayLike = (0.4, 0.7, 1),
        *,
        width: float = 0.15,
        seconds: float = 0.3,
        jitter: float = 0,
        floor: int = 0,
    ) -> None:
        """Show a ray of light from each start to each end. With `jitter` it is lightning.

        A point is (x, y, z), or (x, y) at the height of a unit's chest on `floor`.
        """
        floor = self.map._bounds.floor("floor", floor)
        first, last = (
            self.map._points_in_3d(n, p, floor, CHEST)
            for n, p in (("starts", starts), ("ends", ends))
        )
        shape = len(last) if len(first) == 1 else len(first), 3
        self._remains.beam(
            checks.each("starts", first, shape),
            checks.each("ends", last, shape),
            floor,
            color=checks.color("color", color),
            width=checks.number("width", width, 0, WIDEST_BEAM),
            jitter=checks.number("jitter", jitter, 0, WIDEST_BEAM),
            seconds=checks.number("seconds", seconds, 0.001, LONGEST_BEAM),
        )

    # Getting about

    def walkable(self, kind: UnitKind = POINT, *, team: int = 0, floor: int = 0) -> Mask:
        """Return [y, x]: the tiles that bear a kind of unit, by default one that only walks."""
        return self._paths.walkable(kind, team, floor)

    def find_path(
        self,
        start: ArrayLike,
        goal: ArrayLike,
        smooth: bool = True,
        *,
        kind: UnitKind | None = None,
        team: int = 0,
        avoid_units: bool = False,
        floor: int | None = None,
        goal_floor: int | None = None,
    ) -> Positions | None:
        """Return (k, 2) points of the quickest path from start to goal, or None if there is none.

        Unless `smooth`, it is a path of steps between neighbouring tiles, with one point for each.
        So is that of a kind with `directions`. `team` says which gates are open. With
        `avoid_units`, the tiles that units take are obstacles, but for those on the start's tile.
        If the start's `floor` or a `goal_floor` is given, each point is (x, y, floor).
        """
        floors = floor, goal_floor
        return self._paths.find_path((start, goal), floors, smooth, kind, team, avoid_units)

    def travel_time(
        self,
        start: ArrayLike,
        limit: float = math.inf,
        kind: UnitKind | None = None,
        *,
        team: int = 0,
        avoid_units: bool = False,
        floor: int | None = None,
    ) -> FloatGrid:
        """Return the seconds that a unit of `kind` needs to reach each tile from `start`.

        The result is indexed [y, x], and is inf past `limit` and where there is no way. With the
        same options, `find_path(start, tile, smooth=False)` is a path that takes just that time.
        This is Dijkstra's algorithm, so the search costs in proportion to the area reached.
        If the start's `floor` is given, the result is indexed [floor, y, x].
        """
        return self._paths.travel_time(start, floor, limit, kind, team, avoid_units)

    @property
    def name(self) -> str:
        """Its name among `levels`."""
        return self.levels._name_of(self)

    @command("Teleport")
    def teleport(
        self, ids: ArrayLike, to: ArrayLike, level: str | None = None, *, floor: ArrayLike = 0
    ) -> Array:
        """Move units at once, here or to a level. Returns their ids there, or -1 if refused.

        They keep their health, looks, gear and attachments, and the game's own columns.
        """
        given = self._unit_store.table.rows(ids)
        there = self if level is None else self.levels[level]
        if there is self:
            return np.where(self.units._teleport(ids, to, floor), ids, NONE)[()]
        places = checks.each("to", there.map._bounds.places("to", to), (*given.shape, 2)).reshape(
            -1, 2
        )
        floors = checks.each("floor", there.map._bounds.floors("floor", floor), given.shape).ravel()
        rows, first, back = np.unique(given.ravel(), return_index=True, return_inverse=True)
        hero_row = NONE if self.hero is None else self._row(self.hero)
        arrived = transfer(self._endpoint(), rows, there._endpoint(), places[first], floors[first])
        if len(hero := arrived[(rows == hero_row) & (arrived != NONE)]):
            there.hero, there.hour, there.day_length = int(hero[0]), self.hour, self.day_length
            there.eyes = self.eyes if there.eyes is None else there.eyes
            self.levels.current = there
        self._scripts.raise_deferred()  # from the scripts of "leave" triggers
        return arrived[back].reshape(given.shape)[()]

    def _endpoint(self) -> Endpoint:
        return Endpoint(self.name, self._unit_store, self._events, self._triggers, self._spawners)

    # Sight

    @property
    def eyes(self) -> int | None:
        """The team whose sight is drawn. With None, the default, the whole map is."""
        return self._visibility.eyes

    @eyes.setter
    @command("SetEyes")
    def eyes(self, team: int | None) -> None:
        if team is not None:
            self._visibility.watch(team := check_team(team))
        self._visibility.eyes = team

    @property
    def _shown_map(self) -> Map:
        """The map as the team of `eyes` knows it."""
        return self._memory.map_of(self._visibility.eyes)

    @property
    def sight_mode(self) -> Literal["rooms", "fog"]:
        """ "rooms" shows the ground connected to a team, and "fog" that which it has seen."""
        return self._visibility.mode

    @sight_mode.setter
    @command("SetSightMode")
    def sight_mode(self, mode: Literal["rooms", "fog"]) -> None:
        checks.choice("mode of sight", mode, {"rooms": None, "fog": None})
        self._visibility.mode = mode

    @property
    def hero(self) -> int | None:
        """The unit whose cover fades, and whose level is played. None once it is gone."""
        return self._hero_id if self.units.alive(self._hero_id) else None

    @hero.setter
    @command("SetHero")
    def hero(self, unit: int | None) -> None:
        if unit is not None:
            self._row(unit, "hero")
        self._hero_id = NONE if unit is None else int(unit)

    @command("Watch")
    def watch(self, team: int) -> None:
        """Keep what a team explores, and give it "sighted" events, as `eyes` also does."""
        self._visibility.watch(team)

    def revealed(self, team: int = 0, *, floor: int = 0) -> Mask:
        """Bool [y, x]: the ground connected to where the team stands, and the walls around it."""
        floor = self.map._bounds.floor("floor", floor)
        levels = self._visibility.room_levels(team, (0, 0, *self.map.size), floor + 1)
        shown: Mask = levels[floor] > HIDDEN
        if floor:
            shown &= self.map._surface.has_tiles(floor, *np.indices(self.map.shape, sparse=True))
        return shown

    def visible(self, team: int = 0, *, floor: int = 0) -> Mask:
        """Bool [y, x]: in direct line of sight of the team, or of an ally that shares its sight."""
        visible: Mask = self._visibility.counts(team)[self.map._bounds.floor("floor", floor)] > 0
        return visible

    def explored(self, team: int = 0, *, floor: int = 0) -> Mask:
        """Bool [y, x]: seen now, or at any tick since the team was first watched."""
        visible, before = self.visible(team, floor=floor), self._visibility.explored_by(team)
        return visible if before is None else visible | before[floor]

    def line_of_sight(self, points: ArrayLike, others: ArrayLike) -> Mask:
        """For each pair of (x, y, z), whether no ground, floor or occluder lies between them.

        An (x, y) stands for the eyes of a unit in the middle of that tile of floor 0.
        """
        return self._visibility.line_of_sight(points, others)

    def sees(self, team: int, points: ArrayLike, *, floor: ArrayLike = 0) -> Mask:
        """Whether each (x, y) is in a team's direct sight."""
        return self._visibility.sees(team, points, floor)

    # Building

    def can_build(
        self, sprite: str | Artwork, at: ArrayLike, turns: int = 0, *, floor: int = 0
    ) -> Array:
        """Whether the ground for a building at each (x, y) is level, walkable and empty."""
        centers, footprint = self.site(sprite, at, turns)
        free = construction.has_room(
            self.map,
            self._pathfinder.passability.passability(),
            self._queries,
            centers.reshape(-1, 2),
            footprint,
            self.map._bounds.floor("floor", floor),
        )
        return free.reshape(centers.shape[:-1])[()]

    @command("Build")
    def build(
        self,
        sprite: str | Artwork,
        at: ArrayLike,
        turns: int = 0,
        occludes: bool = True,
        *,
        floor: int = 0,
    ) -> int:
        """Stand a building on the tiles nearest to (x, y). Returns its id in `map.scenery`."""
        x, y = checks.pair("at", at)
        if not self.can_build(sprite, at, turns, floor=floor):
            raise Error(f"there is no room to build at ({x:g}, {y:g}); ask can_build first")
        center = self.site(sprite, at, turns)[0]
        return int(
            self.map.scenery.add(sprite, center, turns=turns, occludes=occludes, floor=floor)
        )

    def site(self, sprite: str | Artwork, at: ArrayLike, turns: int = 0) -> tuple[Array, Array]:
        """Where `build` would put a sprite's centre, and its footprint once turned."""
        order = -1 if checks.integer("turns", turns, 0, 3) % 2 else 1
        footprint = np.array(self.art.sprite(sprite).footprint[::order], float)
        return snapped(checks.points("at", at), footprint), footprint
