"""Gathers a tick's blows, and lands them all together."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array, Ids, Positions, Rows, distinct
from isolume.core.kernels import kernel
from isolume.core.schema import NONE
from isolume.core.table import ROW_MASK, Table
from isolume.maps.terrain import APART
from isolume.sim.clock import Clock
from isolume.sim.combat.arsenal import Arsenal, arsenal_of, damage_to
from isolume.sim.entities.queries import UnitQueries
from isolume.sim.entities.store import UnitStore
from isolume.sim.events import Event, EventQueue
from isolume.sim.teams import Teams

STRENGTHS = {"stun": "", "slow": "slow_factor", "poison": "poison_damage"}
"""The effects that a weapon can have, and the column that says how strong each is."""


class Blows(NamedTuple):
    """Blows and shots that land in this tick. The arrays are parallel."""

    attackers: Ids
    targets: Ids
    """-1 for a shot that struck nobody, whose splash may still."""
    projectiles: Ids
    kinds: Array
    teams: Array
    places: Positions
    floors: Array
    headings: Array
    """The way in which each was going."""

    def only(self, chosen: Array) -> "Blows":
        """Return some of them."""
        return Blows._make(each[chosen] for each in self)


class StrikerColumns(NamedTuple):
    """The columns that describe a unit's blow."""

    id: Array
    foe: Array
    kind: Array
    team: Array
    position: Array
    floor: Array
    heading: Array


@kernel
def blows_of(units: StrikerColumns, rows: Rows) -> Blows:
    """Return the blows that some units strike at their foes."""
    count = len(rows)
    blows = Blows(
        np.empty(count, np.int64),
        np.empty(count, np.int64),
        np.empty(count, np.int64),
        np.empty(count, np.int32),
        np.empty(count, np.uint8),
        np.empty((count, 2)),
        np.empty(count, np.uint8),
        np.empty(count),
    )
    for index, row in enumerate(rows):
        foe = units.foe[row] & ROW_MASK
        blows.attackers[index], blows.targets[index] = units.id[row], units.foe[row]
        blows.kinds[index], blows.teams[index] = units.kind[row], units.team[row]
        blows.places[index, 0], blows.places[index, 1] = (
            units.position[foe, 0],
            units.position[foe, 1],
        )
        blows.floors[index], blows.headings[index] = units.floor[foe], units.heading[row]
        blows.projectiles[index] = NONE
    return blows


def _joined(parts: list[Blows]) -> Blows:
    return Blows._make(map(np.concatenate, zip(*parts, strict=True))) if parts[1:] else parts[0]


@kernel
def _amounts(arsenal: Arsenal, weapons: Array, kinds: Array, rows: Rows) -> Array:
    """Return what the weapons of some kinds take from rows, through their armour."""
    amounts = np.empty(len(rows))
    for index, row in enumerate(rows):
        amounts[index] = damage_to(arsenal, weapons[index], kinds[row])
    return amounts


class DamageSystem:
    """Applies splash, armour and the game's script to blows, and then takes the health."""

    def __init__(
        self,
        store: UnitStore,
        queries: UnitQueries,
        teams: Teams,
        clock: Clock,
        events: EventQueue,
        armors: Callable[[], dict[str, dict[str, float]]],
    ) -> None:
        """`armors` gives the game's table, which is another object after each change."""
        self._store, self._table, self._queries, self._teams = store, store.table, queries, teams
        self._clock, self._events, self._armors = clock, events, armors
        self.on_shot: Callable[[Rows, Blows], None] = lambda rows, shots: None
        """Called with the units that shots have hurt, and those shots."""
        self._blows: list[Blows] = []
        self._arsenal: tuple[object, Arsenal] | None = None
        self._in_use: list[str] = []
        """Which of splash and the effects any weapon has."""

    def arsenal(self) -> Arsenal:
        """Return the weapons and armours of all kinds."""
        kinds, art, armors = self._store.kinds, self._store.map._art, self._armors()
        key = self._store.kind_index(), len(kinds), len(art._clips), armors
        if self._arsenal is None or self._arsenal[0] != key:
            self._arsenal = key, arsenal_of(kinds, art, armors, self._clock.tick_rate)
            self._in_use = [x for x in ("splash", *STRENGTHS) if self._arsenal[1].kinds[x].any()]
        return self._arsenal[1]

    def add(self, blows: Blows) -> None:
        """Have blows land in this tick."""
        if len(blows.targets):
            self._blows.append(blows)

    def count_shots(self, shots: Table) -> None:
        """Add the damage of the shots in flight to the `incoming` of the units that they follow."""
        rows = np.flatnonzero((shots["weapon"] != NONE) & (shots["id"] >= 0))
        targets = self._table.lookup(shots["quarry"][rows])
        rows, targets = rows[targets >= 0], targets[targets >= 0]
        amounts = _amounts(self.arsenal(), shots["weapon"][rows], self._table["kind"], targets)
        np.add.at(self._table["incoming"], targets, amounts)

    def tick(self, adjust: Callable[[Event], None]) -> None:
        """Land the tick's blows. `adjust` runs the game's script on the event that they will be."""
        if not self._blows:
            return
        table, gathered, self._blows = self._table, self._blows, []
        arsenal, blows = self.arsenal(), _joined(gathered)
        if "splash" in self._in_use:
            blows = self._splashed(blows)
        if np.count_nonzero((rows := table.lookup(blows.targets)) < 0):
            blows, rows = blows.only(rows >= 0), rows[rows >= 0]
        if not len(rows):
            return
        amounts = _amounts(arsenal, blows.kinds, table["kind"], rows)
        if len(shot := np.flatnonzero(blows.projectiles != NONE)):
            np.subtract.at(table["incoming"], rows[shot], amounts[shot])
            table["incoming"][rows[shot]] = table["incoming"][rows[shot]].clip(0)
        parts = blows.attackers.copy(), blows.projectiles, amounts
        version, event = table.version, self._events.describe("hit", table, rows, *parts)
        adjust(event)
        self._events.pending.append(event)
        if table.version != version:  # the script may have removed some
            there = table["id"][rows] == blows.targets
            blows, rows, amounts = blows.only(there), rows[there], amounts[there]
        self._hurt(rows, amounts, blows.attackers)
        self._afflict(rows, blows)
        if len(shot):
            is_shot = blows.projectiles != NONE
            self.on_shot(rows[is_shot], blows.only(is_shot))

    def _splashed(self, blows: Blows) -> Blows:
        """Return the blows, with one more for each enemy that is caught in a splash."""
        radii, enemies = self.arsenal().kinds["splash"][blows.kinds], self._teams._enemies()
        table, surface, parts = self._table, self._store.map._surface, [blows]
        for team in distinct(blows.teams[radii > 0]).tolist():
            chosen = np.flatnonzero((radii > 0) & (blows.teams == team))
            widest = self._store.kind_index().widest
            which, rows = self._queries.around(
                blows.places[chosen], radii[chosen] + widest, int(enemies[team])
            )
            caught, reach = blows.only(chosen[which]), radii[chosen[which]]
            offsets = self._queries.nearest_points(rows, caught.places) - caught.places
            heights = surface.height_at(table["position"][rows], table["floor"][rows])
            rise = abs(heights - surface.height_at(caught.places, caught.floors))
            is_near = np.hypot(*offsets.T) - table["radius"][rows] <= reach
            is_near &= rise <= np.where(table["floor"][rows] == caught.floors, reach + APART, APART)
            ids = table["id"][rows]
            parts.append(caught._replace(targets=ids).only(is_near & (ids != caught.targets)))
        return _joined(parts)

    def _hurt(self, rows: Rows, amounts: Array, attackers: Ids) -> None:
        """Take health. Of those who kill a unit together, its killer is the one that did most."""
        table, was_alive = self._table, self._table["health"][rows] > 0
        self._store.change_health(rows, -amounts)
        if len(fatal := np.flatnonzero(was_alive & (table["health"][rows] == 0))):
            fatal = fatal[np.argsort(amounts[fatal], kind="stable")]
            table.write("killer", rows[fatal], attackers[fatal])

    def poison(self, rows: Rows, amounts: Array) -> None:
        """Take the health that poison costs in this tick."""
        self._hurt(rows, amounts, self._table["poisoner"][rows])

    def _afflict(self, rows: Rows, blows: Blows) -> None:
        """Start the weapons' effects. An effect is renewed, and never adds up or is cut short."""
        table, records = self._table, self.arsenal().kinds
        for name, strength in STRENGTHS.items():
            if name not in self._in_use:
                continue
            seconds = records[name][blows.kinds]
            chosen = np.flatnonzero(seconds > table[name][rows])
            chosen = chosen[np.argsort(seconds[chosen], kind="stable")]
            table.write(name, rows[chosen], seconds[chosen])
            if strength:
                table.write(strength, rows[chosen], records[strength][blows.kinds[chosen]])
            if name == "poison":
                table.write("poisoner", rows[chosen], blows.attackers[chosen])
