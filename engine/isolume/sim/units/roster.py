"""Who is in a world: units' columns, their coming and going, their health and their looks."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from isolume import checks
from isolume.errors import Error
from isolume.jit import Array
from isolume.maps.feature import TEAMS
from isolume.maps.glow import Effect, GlowIndex, Lamp
from isolume.maps.journal import recorded
from isolume.maps.map import Map
from isolume.maps.table import OWN, Column
from isolume.sim.clock import Clock
from isolume.sim.rules.events import Events
from isolume.sim.teams import check_team, check_teams
from isolume.sim.units import columns
from isolume.sim.units.buildings import Buildings
from isolume.sim.units.columns import JOSTLED, NEVER, NONE, RESTING, make_table
from isolume.sim.units.kind import FASTEST, FURTHEST_SIGHT, MOST_HEALTH, KindIndex, UnitKind

FLYING_HEIGHT = 0.9
WIDEST_COLUMN = 4096
ROUNDING_ERROR = 1e-9
"""Damage that leaves less health than this leaves none, so ten blows of 0.1 take a health of 1."""


class Roster:
    """The half of `Units` that does not move."""

    def __init__(self, map: Map, clock: Clock, events: Events) -> None:
        self._map, self._clock, self._events = map, clock, events
        map.journal.enrol(self, "units")
        self.kinds: list[UnitKind] = []
        """The kinds that have been spawned here."""
        self._kind_index = KindIndex(self.kinds)
        self.attachments: list[Lamp | Effect] = []
        self._glow_index = GlowIndex()
        self._own_columns: dict[str, Column] = {}
        self._next_cue = 0
        self._wounded = True
        self.table = make_table(
            "unit", columns.DRAWN | columns.BODY | columns.MOTION | columns.ORDERS
        )
        self.buildings = Buildings(map, self.table)
        self.position = Column(
            self.table, "position", lambda v: map.places("position", v), self._placed, map.journal
        )
        """(x, y) in tiles. Assigning it moves a unit at once."""
        self.heading = self._ranged("heading", -1e6, 1e6, self.buildings.settle)
        """Radians from +x toward +y."""
        self.speed = self._ranged("speed", 0, FASTEST, self._rethink)
        """Top speed, in the units of the kind's `speed_in`."""
        self.sight = self._ranged("sight", 0, FURTHEST_SIGHT)
        """How far each sees, in tiles."""
        self.team = self._ranged("team", 0, TEAMS - 1)
        """From 0 to 15."""
        self.health = self._ranged("health", 0, MOST_HEALTH, self._hurt)
        """At 0 a unit dies."""
        self.max_health = self._ranged("max_health", 0.001, MOST_HEALTH)
        """What `heal` stops at."""
        self.kind = Column(self.table, "kind", None)
        """A place in the list `kinds`."""
        self.radius = Column(self.table, "radius", None)
        """Of its body, in tiles. It is read-only."""
        self.footprint = Column(self.table, "footprint", None)
        """A building's tiles along x and y, or (0, 0). It is read-only."""
        self.source = Column(self.table, "source", None)
        """The id of the NPC or spawner that made each, or 0. It is read-only."""

    def _ranged(
        self, name: str, low: float, high: float, written: Callable[[Array], None] | None = None
    ) -> Column:
        rule, whole = f"{name} runs from {low:g} to {high:g}", self.table[name].dtype.kind != "f"

        def check(values: Array) -> None:
            checks.within(rule, values, low, high, whole)

        return Column(self.table, name, check, written, self._map.journal)

    def __setattr__(self, name: str, value: Any) -> None:
        if isinstance(column := vars(self).get(name), Column):
            column[:] = value
        else:
            vars(self)[name] = value

    def __len__(self) -> int:
        return len(self.table)

    @property
    def ids(self) -> Array:
        """Every unit, in the order of `column[:]`."""
        return self.table.ids()

    def alive(self, ids: ArrayLike) -> Array:
        """Whether each id is still that of a unit. It is the one call that takes any number."""
        return self.table.lookup(ids) >= 0

    def drawn_at(self, rows: Array) -> Array:
        """Where these rows are shown: part of the way through their last tick's motion."""
        places: Array = self.table["position"][rows] - self.table["motion"][rows] * (
            1 - self._clock.fraction
        )
        return places

    def shown_position(self, ids: ArrayLike) -> Array:
        """Where units are drawn in this frame, for a camera or a mark that follows one."""
        return self.drawn_at(self.table.rows(ids))

    def kind_index(self) -> KindIndex:
        """Return the index of `kinds`, brought up to date."""
        if self._kind_index.kinds is not self.kinds:  # loading and undoing replace the list
            self._kind_index = KindIndex(self.kinds)
        self._kind_index.update()
        return self._kind_index

    def of_kind(self, kind: UnitKind) -> Array:
        """The ids of the units of a kind. One with a name goes by that alone."""
        name = checks.instance("kind", kind, UnitKind).name  # its numbers may differ in an old save
        numbers, kinds = self.kind_index().by_name.get(name or kind, []), self.table["kind"]
        same = kinds == numbers[0] if len(numbers) == 1 else np.isin(kinds, numbers)
        return np.compress(same & (self.table["id"] >= 0), self.table["id"])

    def of_team(self, team: int) -> Array:
        """The ids of a team's units."""
        same = self.table["team"] == check_team(team)
        return np.compress(same & (self.table["id"] >= 0), self.table["id"])

    def add_column(
        self,
        name: str,
        dtype: DTypeLike = np.float64,
        default: Any = 0,
        shape: tuple[int, ...] = (),
    ) -> Column:
        """A game's own attribute, which every unit then has. `units[name]` finds it again."""
        sides, values = checks.numbers("shape", shape), checks.numbers("default", default)
        checks.number(
            "a column's numbers for each unit", math.prod(sides.ravel().tolist()), 1, WIDEST_COLUMN
        )
        try:
            with np.errstate(all="raise"):
                sample = checks.numbers(name, np.full(shape, values, dtype))
            if sample.dtype.kind in "iu" and (sample != values).any():
                raise ValueError(f"{sample.dtype} does not hold its default")
        except (TypeError, ValueError, ArithmeticError) as error:
            raise Error(f"cannot make the column {name!r}: {error}") from None
        self._add_column(checks.instance("name", name, str), sample)
        return self[name]

    @recorded
    def _add_column(self, name: str, default: Array) -> None:
        key, default = OWN + name, np.asarray(default)
        if key not in self.table.names:
            self.table.add_column(key, default.dtype, default, default.shape)
        elif (self.table[key].dtype, self.table[key].shape[1:]) != (default.dtype, default.shape):
            raise Error(f"units already have a column called {name!r}, of another type or shape")
        if default.dtype.kind in "iu":
            column = self._ranged(key, np.iinfo(default.dtype).min, np.iinfo(default.dtype).max)
        else:
            column = Column(self.table, key, lambda values: None, None, self._map.journal)
        self._own_columns.setdefault(name, column)
        self._map.journal.enrol(self._own_columns[name], f"unit.{key}")

    def __getitem__(self, name: str) -> Column:
        return checks.choice("column of the game's own", name, self._own_columns)

    def __setitem__(self, name: str, values: ArrayLike) -> None:
        self[name][:] = values

    def __contains__(self, name: object) -> bool:
        """Whether there is a column of the game's own by that name."""
        return name in self._own_columns

    def adopt_columns(self, other: "Roster") -> None:
        for key in other.table.names:
            if key.startswith(OWN):
                self._add_column(key.removeprefix(OWN), other.table.default(key))

    @recorded
    def spawn(self, kind: UnitKind, positions: ArrayLike, team: ArrayLike = 0) -> Array:
        """A unit at each (x, y): (n, 2) positions give (n,) ids, and one position one id."""
        checks.instance("kind", kind, UnitKind)
        places = self._map.places("positions", positions)
        teams = checks.each("team", check_teams(team), places.shape[:-1]).ravel()
        art = self._map.art
        sprite = art.sprite(kind.sprite)
        acceleration = kind.thrust / kind.weight if kind.thrust else kind.acceleration
        idle_clip = art.clip(sprite)
        if (number := self.kind_index().numbers.get(kind)) is None:
            number = len(self.kinds)
            self.kinds.append(kind)
        rows = self.table.add(
            len(teams),
            position=places.reshape(-1, 2),
            team=teams,
            idle_clip=idle_clip,
            walk_clip=art.clip(sprite, "walk" if "walk" in sprite.animations else None),
            kind=number,
            heading=self._map.projection.front(),
            lift=(FLYING_HEIGHT * kind.flies, 0),
            order=JOSTLED if kind.radius else RESTING,
            speed=kind.speed,
            in_pixels=kind.speed_in == "pixels",
            acceleration=acceleration or math.inf,
            turn_rate=math.radians(kind.turn_rate or math.inf),
            weight=kind.weight,
            radius=kind.radius,
            footprint=kind.building,
            gait=kind.gait,
            simple=not (kind.radius or acceleration or kind.turn_rate),
            sight=kind.sight,
            health=kind.health,
            max_health=kind.health,
        )
        if kind.building:
            self.buildings.settle(rows)
        return self.table["id"][rows].reshape(places.shape[:-1])[()]

    @recorded
    def damage(self, ids: ArrayLike, amount: ArrayLike) -> Array:
        """Take health away; an id given twice is hurt twice. Returns the ids that this killed.

        They stay until the end of the next tick, which has them in its "died" event.
        """
        rows, health = self._change_health(ids, amount, -1), self.table["health"]
        self._hurt(rows)
        killed: Array = self.table["id"][rows[health[rows] == 0]]
        return killed

    @recorded
    def heal(self, ids: ArrayLike, amount: ArrayLike) -> None:
        """Give health, up to `max_health`. The dead stay dead."""
        self._change_health(ids, amount, 1)

    def _change_health(self, ids: ArrayLike, amount: ArrayLike, sign: int) -> Array:
        given, amounts = self.table.rows(ids), checks.numbers("amount", amount)
        checks.within("an amount of health is 0 or more", amounts, 0, math.inf)
        rows, which = np.unique(given.ravel(), return_inverse=True)
        totals = np.bincount(which, checks.each("amount", amounts, given.shape).ravel(), len(rows))
        health = self.table["health"]
        rows, totals = rows[health[rows] > 0], totals[health[rows] > 0]
        most = np.maximum(self.table["max_health"][rows], health[rows])
        left = np.minimum(health[rows] + sign * totals, most)
        health[rows] = np.where((left < ROUNDING_ERROR) & (sign * totals < 0), 0, left)
        self.table.version += 1
        return np.asarray(rows)

    @recorded
    def play(
        self, ids: ArrayLike, animation: str | None, *, once: bool = False, cue: int | None = None
    ) -> None:
        """Start a named animation. None goes back to "walk" while moving and "idle" at rest.

        So does one that plays `once`, with a "played" event. There is a "cue" event when the
        animation first shows the frame `cue`, counted from 0. Each frame counts once, however
        long it is shown.
        """
        rows, art, table = self.table.rows(ids).ravel(), self._map.art, self.table
        once = checks.boolean("once", once)
        clips, ends, cues = (
            np.full(len(rows), NONE),
            np.full(len(rows), NEVER),
            np.full(len(rows), NEVER),
        )
        if animation is not None:
            clips = art.siblings(table["idle_clip"][rows], animation)
            for clip in np.unique(clips):
                played, now, rate = (
                    art.clips[clip].animation,
                    self._clock.ticks,
                    self._clock.tick_rate,
                )
                if once:
                    ends[clips == clip] = now + math.ceil(played.duration * rate - 1e-9)
                if cue is not None:
                    starts = played.frame_starts()
                    start = starts[checks.integer("cue", cue, 0, len(starts) - 1)]
                    cues[clips == clip] = now + math.ceil(start * rate - 1e-9)
        table["clip"][rows], table["clip_start"][rows] = clips, self._clock.time
        table["clip_end"][rows], table["cue_at"][rows] = ends, cues
        self._next_cue = min(self._next_cue, ends.min(initial=NEVER), cues.min(initial=NEVER))
        table.version += 1

    def playing(self, ids: ArrayLike) -> Array:
        """Whether each unit shows an animation that `play` started."""
        playing: Array = self.table["clip"][self.table.rows(ids)] != NONE
        return playing

    @recorded
    def attach(self, ids: ArrayLike, glow: Lamp | Effect) -> None:
        """Make a lamp or an effect ride on units. Each unit carries at most one of either."""
        if not isinstance(glow, Lamp | Effect):
            raise Error(f"only a Lamp or an Effect can be attached, got {type(glow).__name__}")
        rows, table = self.table.rows(ids), self.table

        def carried() -> Array:
            return np.concatenate([table[name][table["id"] >= 0] for name in ("lamp", "effect")])

        number = self._glow_index.number(self.attachments, glow, carried)
        table["lamp" if isinstance(glow, Lamp) else "effect"][rows] = number
        table.version += 1

    @recorded
    def detach(self, ids: ArrayLike) -> None:
        """Take away the lamp and the effect that units carry."""
        rows = self.table.rows(ids)
        self.table["lamp"][rows] = self.table["effect"][rows] = NONE
        self.table.version += 1

    def _animate(self) -> None:
        table, now = self.table, self._clock.ticks
        if now < self._next_cue:
            return
        for name, event in ("cue_at", "cue"), ("clip_end", "played"):
            rows = np.flatnonzero((table[name] <= now) & (table["id"] >= 0))
            self._events.about(event, table, rows[table["health"][rows] > 0])
            table[name][table[name] <= now] = NEVER
        table["clip"][rows] = NONE
        table.version += bool(len(rows))
        self._next_cue = int(min(table["cue_at"].min(), table["clip_end"].min()))

    def newly_dead(self) -> Array:
        if not self._wounded:
            return np.zeros(0, np.int64)
        self._wounded = False
        return np.flatnonzero((self.table["health"] == 0) & (self.table["id"] >= 0))

    def _hurt(self, rows: Array) -> None:
        self._wounded |= not self.table["health"][rows].all()

    def _rethink(self, rows: Array) -> None:
        self.table["coast"][rows] = 0

    def _placed(self, rows: Array) -> None:
        table = self.table
        table["motion"][rows] = 0  # or drawing would slide it in from where it was not
        table["jumped"][rows], table["anchored"][rows] = columns.PLACED, False
        bodies = rows[table["radius"][rows] > 0]
        table["order"][bodies] = np.maximum(table["order"][bodies], JOSTLED)
        self.buildings.settle(rows)
