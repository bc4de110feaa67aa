"""A world: one map, and everything that happens on it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from isolume import checks
from isolume.errors import Error
from isolume.jit import Array
from isolume.maps.actions import Action
from isolume.maps.feature import MOST_IDS, Feature
from isolume.maps.glow import Effect
from isolume.maps.journal import is_replaying, recorded
from isolume.maps.map import Map
from isolume.maps.projection import Projection
from isolume.maps.sprite import Sprite
from isolume.sim import building
from isolume.sim.clock import Clock
from isolume.sim.levels import Levels, transfer
from isolume.sim.paths.finder import Finder
from isolume.sim.paths.footing import Survey
from isolume.sim.projectiles import Projectiles
from isolume.sim.remains import Remains
from isolume.sim.rules import using
from isolume.sim.rules.events import Event, Events
from isolume.sim.rules.registry import Rules, Script
from isolume.sim.rules.scripts import Data, Scripts, Wait, plain_data
from isolume.sim.rules.spawners import Npc, Spawner, Spawners
from isolume.sim.rules.triggers import Triggers
from isolume.sim.sight.sight import Sight
from isolume.sim.sight.watching import Watching
from isolume.sim.teams import Teams
from isolume.sim.units.columns import NONE
from isolume.sim.units.kind import UnitKind
from isolume.sim.units.units import Units

POINT, _WALKER = UnitKind(radius=0), UnitKind()


class World(Watching):
    """Flat, walkable grass at noon, until it is given something else. It needs no OpenGL."""

    STATE = (
        *("clock", "random_state", "hero_id", "teams", "events", "scripts", "triggers", "spawners"),
        *("units", "projectiles", "remains", "sight"),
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
        self.art = map.art
        """Numbers textures, sprites, tiles and fluids."""
        self.features = map.features
        """Its lamps, triggers, spawners and the like, by id."""
        self.flags = map.flags
        """The eight flags of each region."""
        self.rules = Rules() if rules is None else checks.instance("rules", rules, Rules)
        """The game's scripts, kinds of unit and kinds of feature."""
        self.seed = checks.integer("seed", seed, 0, (1 << 63) - 1)
        """What all its chance follows from."""
        self.random = np.random.default_rng(self.seed)
        """For the game's own use. It is saved with the world."""
        self._data: dict[Any, Any] = {}
        self.clock = Clock(tick_rate)
        self.events = Events()
        """What happened in the last `advance` or tick."""
        self.teams = Teams(map.journal)
        """How teams stand to one another."""
        self.finder = Finder(Survey(map))
        self.units = Units(
            self.finder, self.clock, self.events, self.teams, self.seed, self._before_removal
        )
        """Its units: their columns, orders and queries."""
        self.projectiles = Projectiles(map, self.clock, self.units)
        """What is in flight."""
        self.remains = Remains(self.art, self.clock)
        self.sight = Sight(map, self.units.table, self.teams)
        self.scripts, self.triggers, self.spawners = Scripts(map.journal), Triggers(), Spawners()
        self.levels = Levels(self)
        """The worlds of its game, by name."""
        self.hero_id = NONE
        map.journal.enrol(self, "world")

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
        return self.clock.time

    @property
    def tick_rate(self) -> float:
        """Ticks in a second."""
        return self.clock.tick_rate

    @property
    def hour(self) -> float:
        """The time of day, from 0 to 24. Dawn is at 6 and dusk at 18."""
        return self.clock.hour

    @hour.setter
    @recorded
    def hour(self, hour: float) -> None:
        self.clock.hour = checks.number("hour", hour) % 24

    @property
    def day_length(self) -> float:
        """Seconds of play from one noon to the next. At 0, the default, the hour stands still."""
        return self.clock.day_length

    @day_length.setter
    @recorded
    def day_length(self, seconds: float) -> None:
        self.clock.day_length = checks.number("day_length", seconds, 0)

    @property
    def random_state(self) -> Any:
        return self.random.bit_generator.state

    @random_state.setter
    def random_state(self, state: Any) -> None:
        self.random.bit_generator.state = state

    @recorded
    def put_loose_state(self, random_state: Any, data: dict[Any, Any], levels: Any) -> None:
        """For a replay of format 1."""
        self.random_state, self.data = random_state, plain_data(data)
        self.levels.put(*levels)

    @recorded
    def put_levels(self, names: list[str], current: str) -> None:
        """For a replay."""
        self.levels.put(names, current)

    @property
    def replaying(self) -> bool:
        """Whether a replay is running this script, which should then leave the outside alone."""
        return is_replaying()

    def restored(self) -> None:
        """Work out again what follows from the state that a file gave."""
        self.map.scenery.stamp(self.map.scenery.table.living_rows(), 1)
        self.flags.restored()
        self.units.restored()

    def advance(self, seconds: float) -> None:
        """Run the whole ticks that fit in `seconds`, and keep the remainder for the next call."""
        self.scripts.refuse_tick()
        earlier: list[Event] = []
        ticks, self.events.delivered = self.clock.due(seconds), []
        try:
            for _ in range(ticks):
                earlier += self.events.delivered
                self.tick()
        finally:
            self.events.delivered = earlier + self.events.delivered

    def tick(self) -> None:
        """Run exactly one tick."""
        self.scripts.refuse_tick()
        self._tick(bury=True)

    def tick_for(self, hear: Callable[[Event], object]) -> None:
        """A tick whose dead stay until `hear` has had each of its events."""
        try:
            self._tick(bury=False)
            for event in self.events:
                hear(event)
            if len(self.remains.dead) and self.triggers.armed:
                heard = len(self.events.delivered)
                self._report_dead_leaving()
                for event in self.events.delivered[heard:]:
                    hear(event)
        finally:
            if len(self.remains.dead):
                self._take_dead()

    @recorded
    def _report_dead_leaving(self) -> None:
        self._fire_leave_for_dead()
        self.scripts.raise_deferred()

    @recorded
    def _take_dead(self) -> None:
        self._remove_dead()
        self.scripts.raise_deferred()

    def _remove_dead(self) -> None:
        if len(self.remains.dead):
            self._fire_leave_for_dead()
            self.remains.take(self.units)

    def _fire_leave_for_dead(self) -> None:
        """Its events are handed out at once, while the dead are still units."""
        if not self.triggers.armed:
            return
        events = self.events
        waiting, events.pending = events.pending, []
        try:
            self.triggers.leave_level(self, self.remains.still_dead(self.units))
            self.scripts.deliver(self)
        finally:
            events.pending = waiting + events.pending

    def _before_removal(self, rows: Array) -> None:
        self.triggers.release_switches(self, rows)

    @recorded
    def _tick(self, bury: bool) -> None:
        units, events = self.units, self.events
        self._remove_dead()  # those of a game that was saved as it heard of them
        events.delivered = []
        self.clock.tick()
        self.scripts.ring(self)
        self.triggers.arm(self)
        units.tick(self.sight.blind_to)
        self.projectiles.tick(self.teams, events)
        self.triggers.tick(self)
        self.spawners.tick(self)
        self.flags.move_walls(1 / self.clock.tick_rate)
        self.sight.tick(events)
        self.remains.tick()
        for x, y, flag, on in self.flags.changes:
            events.pending.append(Event("flag", data={"region": [x, y], "flag": flag, "on": on}))
        self.flags.changes.clear()
        dead = units.table["id"][units.newly_dead()]
        events.about("died", units.table, units.table.rows(dead) if len(dead) else dead)
        self.scripts.deliver(self)
        self.remains.dead = dead
        if bury:
            self._remove_dead()
        self.scripts.raise_deferred()

    # Scripts

    @recorded
    def after(
        self, seconds: float, script: str | Script, data: Data = None, *, repeat: bool = False
    ) -> int:
        """Call a script after `seconds`, or every `seconds`. Returns an id to `cancel`."""
        ticks = max(checks.number("seconds", seconds, 0, 1e9) * self.clock.tick_rate, 1)
        name = self.rules.script_name(script)
        return self.scripts.add_timer(
            self.clock.ticks + ticks,
            name,
            ticks * checks.boolean("repeat", repeat),
            plain_data(data),
        )

    @recorded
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
        table = self.units.table
        ids = None if units is None else table["id"][table.rows(units).ravel()]
        name = checks.instance("event", event, str), self.rules.script_name(script)
        return self.scripts.add_wait(
            Wait(*name, ids, checks.boolean("repeat", repeat), plain_data(data))
        )

    @recorded
    def cancel(self, id: int) -> None:
        """Drop what `after` or `when` set up, if it is still waiting."""
        self.scripts.cancel(checks.integer("id", id))

    @recorded
    def emit(self, name: str, units: ArrayLike = (), data: Data = None) -> None:
        """Raise an event of the game's own."""
        table, name = self.units.table, checks.instance("name", name, str)
        event = self.events.describe(name, table, table.rows(units).ravel())
        self.events.pending.append(event.only(np.arange(len(event.units)), plain_data(data)))

    @recorded
    def emit_now(self, name: str, units: Array, data: Data) -> None:
        """Between ticks, so that what its scripts raise can be blamed on whoever sent it."""
        events = self.events
        waiting, events.pending, events.delivered = events.pending, [], []
        try:
            self.emit(name, units, data)
            self.scripts.deliver(self)
        finally:
            events.pending = waiting + events.pending
        self.scripts.raise_deferred()

    # Features

    @recorded
    def add(self, feature: Feature) -> int:
        """Place a lamp, trigger, spawner, flag action or other feature. Returns its id."""
        if (id := self.features.next_id) >= MOST_IDS:
            raise Error(f"a world numbers at most {MOST_IDS - 1:,} features in its life")
        self.put(id, checks.instance("feature", feature, Feature))
        return id

    @recorded
    def replace(self, id: int, feature: Feature) -> None:
        """Put another feature in the place of one, under the same id. A `once` is armed again."""
        self.features[id]
        self.put(id, checks.instance("feature", feature, Feature))
        self.triggers.rearm(id)

    @recorded
    def remove(self, id: int) -> None:
        """Take a feature away. An NPC's unit goes with it, and a spawner's units stay."""
        self.features[id]
        self.put(id, None)
        self.triggers.rearm(id)

    def put(self, id: int, feature: Feature | None) -> None:
        """Add or replace a feature under an id, or remove it with None."""
        if feature is not None:
            if self.rules.features.get(type(feature).__name__) is not type(feature):
                name = type(feature).__name__
                raise Error(f"register {name} with @rules.feature, and give the world those rules")
            for point in feature.box[:2], *getattr(feature, "route", ()):
                self.map.place(type(feature).__name__, point)
        if isinstance(feature, Action):
            self.flags.try_out(feature)
        if isinstance(feature, Npc | Spawner):
            self.art.sprite((kind := self.rules.find_kind(feature.kind)).sprite)
            if kind.building and isinstance(feature, Spawner):
                raise Error("a Spawner cannot make buildings: place each as an Npc")
        old = self.features.by_id.get(id)
        self.features.put(id, feature)
        self.flags.follow(id, old, feature)
        self.triggers.follow(self, old, feature)
        self.spawners.follow(self, id, old, feature)

    def spawned_by(self, id: int) -> Array:
        """The living units of an NPC or a spawner."""
        table = self.units.table
        return np.compress(
            (table["source"] == checks.integer("id", id, 1)) & (table["id"] >= 0), table["id"]
        )

    def usable(self, unit: int, reach: float = 1.2) -> int | None:
        """The id of the feature that `use` would use, if there is one."""
        return using.usable(
            self, checks.integer("unit", unit), checks.number("reach", reach, 0, 100)
        )

    @recorded
    def use(self, unit: int, reach: float = 1.2) -> int | None:
        """Use the nearest trigger that can be used, or speak to an NPC. Returns its id."""
        if (id := self.usable(unit, reach)) is not None:
            with self.scripts.running():
                using.use(self, unit, id)
            self.scripts.raise_deferred()
        return id

    @recorded
    def burst(self, effect: Effect, positions: ArrayLike) -> None:
        """Show one puff of an effect at each (x, y)."""
        places = self.map.places("positions", positions).reshape(-1, 2)
        self.remains.burst(checks.instance("effect", effect, Effect), places)

    # Getting about

    def walkable(self, kind: UnitKind = POINT) -> Array:
        """Bool [y, x]: the tiles that bear a kind of unit; by default one that only walks."""
        way = checks.instance("kind", kind, UnitKind).gait // 8
        walkable: Array = self.finder.survey.footing().bears & way != 0
        return walkable

    def find_path(
        self,
        start: ArrayLike,
        goal: ArrayLike,
        smooth: bool = True,
        *,
        kind: UnitKind | None = None,
    ) -> Array | None:
        """(k, 2) points from start to goal, or None if there is no way.

        Unless `smooth`, it is a shortest path of steps to the 8 neighbours, one point a tile.
        """
        kind = _WALKER if kind is None else checks.instance("kind", kind, UnitKind)
        ends = self.map.place("start", start), self.map.place("goal", goal)
        return self.finder.path(*ends, kind.gait, kind.radius, checks.boolean("smooth", smooth))

    @property
    def name(self) -> str:
        """Its name among `levels`."""
        return self.levels.name_of(self)

    @recorded
    def teleport(self, ids: ArrayLike, to: ArrayLike, level: str | None = None) -> Array:
        """Move units at once, here or to a level. Returns their ids there, or -1 if refused.

        They keep their health, their attachments and the game's own columns.
        """
        given, there = self.units.table.rows(ids), self if level is None else self.levels[level]
        if there is self:
            return np.where(self.units.teleport(ids, to), ids, NONE)[()]
        places = checks.each("to", there.map.places("to", to), (*given.shape, 2)).reshape(-1, 2)
        rows, first, back = np.unique(given.ravel(), return_index=True, return_inverse=True)
        arrived = transfer(self, rows, there, places[first])
        self.scripts.raise_deferred()  # from the scripts of "leave" triggers
        return arrived[back].reshape(given.shape)[()]

    # Building

    def can_build(self, sprite: str | Sprite, at: ArrayLike, turns: int = 0) -> Array:
        """Whether the ground for a building at each (x, y) is level, walkable and empty."""
        centers, footprint = self.site(sprite, at, turns)
        free = building.has_room(self, centers.reshape(-1, 2), footprint)
        return free.reshape(centers.shape[:-1])[()]

    @recorded
    def build(
        self, sprite: str | Sprite, at: ArrayLike, turns: int = 0, occludes: bool = True
    ) -> int:
        """Stand a building on the tiles nearest to (x, y). Returns its id in `map.scenery`."""
        x, y = checks.pair("at", at)
        if not self.can_build(sprite, at, turns):
            raise Error(f"there is no room to build at ({x:g}, {y:g}); ask can_build first")
        center = self.site(sprite, at, turns)[0]
        return int(self.map.scenery.add(sprite, center, turns=turns, occludes=occludes))

    def site(self, sprite: str | Sprite, at: ArrayLike, turns: int = 0) -> tuple[Array, Array]:
        """Where `build` would put a sprite's centre, and its footprint once turned."""
        order = -1 if checks.integer("turns", turns, 0, 3) % 2 else 1
        footprint = np.array(self.art.sprite(sprite).footprint[::order], float)
        return building.snapped(checks.points("at", at), footprint), footprint
