"""One tick of combat: attacks go on, units pick targets, and fights begin and end."""

from collections.abc import Callable
from functools import partial

import numpy as np

from isolume.core.arrays import Array, Mask, Rows, distinct
from isolume.core.kernels import in_threads, parts_of
from isolume.core.schema import NONE
from isolume.core.table import ROW_MASK
from isolume.sim.clock import Clock
from isolume.sim.combat import attacks, scan, targeting
from isolume.sim.combat.attack_state import AttackColumns, Moment
from isolume.sim.combat.damage import Blows, DamageSystem, StrikerColumns, blows_of
from isolume.sim.combat.projectiles import Projectiles
from isolume.sim.combat.return_fire import GuardColumns, find_lookouts
from isolume.sim.combat.scan import TURN_TICKS, ScanColumns
from isolume.sim.combat.targeting import Battlefield, Ground, TargetColumns
from isolume.sim.entities.columns import COMBAT_COLUMNS, NEVER
from isolume.sim.entities.queries import Index, build_index
from isolume.sim.entities.store import UnitStore
from isolume.sim.events import EventQueue
from isolume.sim.movement.dispatcher import Dispatcher
from isolume.sim.navigation.grid_cache import GridCache
from isolume.sim.teams import Teams
from isolume.sim.visibility.solids import SolidsCache

SCAN_SECONDS = 0.25
"""How often a unit looks for a target, and how often targets are indexed."""
UNITS_IN_A_TURN = 4096
"""More units than this near enemies take turns to look, which spreads the work over ticks."""
MASS_ATTACK = 64
"""This many units that were told to attack one far away share one search for the way to it."""


class CombatSystem:
    """Runs the attacks of units with weapons. It returns at once in a world that has none."""

    def __init__(
        self,
        store: UnitStore,
        dispatcher: Dispatcher,
        grids: GridCache,
        solids: SolidsCache,
        projectiles: Projectiles,
        damage: DamageSystem,
        teams: Teams,
        clock: Clock,
        events: EventQueue,
        blind_to: Callable[[], Array],
    ) -> None:
        """`blind_to` is as `VisibilitySystem.blind_to`."""
        self._store, self._table, self._dispatcher = store, store.table, dispatcher
        self._grids, self._blind_to = grids, blind_to
        self._solids, self._projectiles, self._damage = solids, projectiles, damage
        self._teams, self._clock, self._events = teams, clock, events
        self._sighted: Rows | None = None
        """The rows that the last scan gave a `sighted_at`, unless that was before loading."""
        self._targets: Index | None = None
        """Those units, by that column."""
        self._awake: Rows | None = None
        self._is_awake: Mask = np.zeros(0, np.bool_)
        self._lists = np.empty((len(attacks.LISTS), 0), np.int64)
        store.table.on_write("think_at", self._wake)
        store.table.on_write("team", self._forget_targets)
        damage.on_shot = self._look_for_shooters

    def _forget_targets(self, rows: Rows) -> None:
        self._targets = None

    def _wake(self, rows: Rows) -> None:
        if len(self._is_awake) != self._table.used or not self._is_awake[rows].all():
            self._awake = None

    def tick(self) -> None:
        """Advance every attack by one tick."""
        table, clock, kinds = self._table, self._clock, self._store.kind_index()
        if not (kinds.has_weapons and len(table)):
            return
        table.allocate(*COMBAT_COLUMNS)
        arsenal, period = self._damage.arsenal(), max(round(SCAN_SECONDS * clock.tick_rate), 1)
        if (turn := (clock.ticks - 1) % period) == 0:
            self._begin_scan(clock.ticks // period, -(-period // TURN_TICKS))
        if self._lists.shape[1] < table.used:
            self._lists = np.empty((len(attacks.LISTS), 2 * table.used), np.int64)
        stack, shots = self._grids.stack(kinds.locomotors), self._solids.for_aiming(self._store)
        points, enemies = self._dispatcher.planner.routes.points, self._teams._enemies()
        blind_to, pixels = self._blind_to(), self._store.map.projection._shortest_step
        now = Moment(
            clock.ticks, clock.tick_rate, pixels, turn, stack, points, shots, enemies, blind_to
        )
        counts = np.zeros(len(attacks.LISTS), np.int64)
        rows = self._awake_rows()
        if attacks.advance(table.view(AttackColumns), rows, arsenal, now, self._lists, counts):
            self._dispatcher.planner.pending = True
        table.version += 1
        strikers, lines, seekers, givers_up, travellers = (
            self._lists[which, :count] for which, count in enumerate(counts.tolist())
        )
        if len(strikers):
            self._strike(strikers, lines)
        if len(givers_up):
            self._give_up(givers_up)
        if len(travellers) >= MASS_ATTACK:
            self._share_paths(travellers)
        if len(seekers):
            self._find_targets(seekers, now)

    def _awake_rows(self) -> Rows:
        """Return at least the rows that have an attack to go on with, or a turn in this scan."""
        table = self._table
        if self._awake is None or len(self._is_awake) != table.used:
            self._is_awake = (table["think_at"] != NEVER) | (table["scan_turn"] != NONE)
            self._awake = np.flatnonzero(self._is_awake)
        return self._awake

    def _give_up(self, rows: Rows) -> None:
        self._events.about("blocked", self._table, rows)
        self._table["foe"][rows] = NONE
        self._dispatcher.resume(rows)

    def _share_paths(self, rows: Rows) -> None:
        table = self._table
        foes, counts = np.unique(theirs := table["foe"][rows], return_counts=True)
        for foe in foes[counts >= MASS_ATTACK]:
            place = np.append(table["position"][foe & ROW_MASK], table["floor"][foe & ROW_MASK])
            self._dispatcher.grouper.lead_together(rows[theirs == foe], place)

    def _begin_scan(self, number: int, most_turns: int) -> None:
        """Note where the units near enemies are, and spread their looks over some turns."""
        units, arsenal = self._table.view(ScanColumns), self._damage.arsenal()
        enemies, widest = self._teams._enemies(), float(self._store.kind_index().widest)
        reach, shape = scan.furthest_look(units, arsenal, widest), self._store.map.shape
        rows, ranks = scan.near_enemies(units, enemies, reach, shape)
        units.sighted_at.fill(np.nan)
        units.scan_turn[:], units.attackers[:], units.incoming[:] = NONE, 0, 0
        presence = scan.take_stock(units, rows, arsenal, shape)
        self._damage.count_shots(self._projectiles._table)
        turns = min(len(rows) // UNITS_IN_A_TURN + 1, most_turns)
        assign = partial(
            scan.assign_turns, units, arsenal, presence, enemies, widest, number, turns
        )
        in_threads(lambda part: assign(rows[part], ranks[part]), parts_of(len(rows)))
        self._sighted, self._targets, self._awake = rows, None, None

    def _strike(self, rows: Rows, lines: Array) -> None:
        table, arsenal = self._table, self._damage.arsenal()
        blows = blows_of(table.view(StrikerColumns), rows)
        if np.count_nonzero(shoots := arsenal.kinds["shoots"].take(blows.kinds)):
            for kind in distinct(blows.kinds[shoots]).tolist():
                same = blows.kinds == kind
                foes = blows.targets[same] & ROW_MASK
                self._projectiles._shoot(rows[same], foes, kind, lines[same])
            blows = blows.only(~shoots)
        self._damage.add(blows)

    def _look_for_shooters(self, rows: Rows, shots: Blows) -> None:
        table, stack = self._table, self._grids.stack(self._store.kind_index().locomotors)
        units, arsenal = table.view(GuardColumns), self._damage.arsenal()
        places, goes = np.empty((len(rows), 3)), np.zeros(len(rows), np.bool_)
        shooters, blind_to = table.lookup(shots.attackers), self._blind_to()
        find_lookouts(units, rows, shooters, shots.headings, arsenal, stack, blind_to, places, goes)
        if goes.any():
            rows, first = np.unique(rows[goes], return_index=True)
            self._dispatcher.send_guards(rows, places[goes][first])

    def _index(self) -> Index:
        if self._targets is None:
            table = self._table
            rows = np.arange(table.used) if self._sighted is None else self._sighted
            was_there = (table["id"][rows] >= 0) & ~np.isnan(table["sighted_at"][:, 0][rows])
            self._targets = build_index(table, rows[was_there], "sighted_at")
        return self._targets

    def _find_targets(self, rows: Rows, now: Moment) -> None:
        table, dispatcher, arsenal = self._table, self._dispatcher, self._damage.arsenal()
        solids, widest = (self._solids.for_sight(), now.shots), self._store.kind_index().widest
        field = Battlefield(
            self._index(), *solids, now.enemies, now.blind_to, float(widest), now.ticks
        )
        locomotors, changes = self._grids.locomotors, np.zeros(len(rows), np.int8)
        numbers = now.stack.number[table["kind"][rows], table["team"][rows]]
        # In an order that does not depend on which grids were asked for first.
        for number in sorted(np.bincount(numbers).nonzero()[0], key=locomotors.__getitem__):
            grid, labels = self._grids.labelled(locomotors[number])
            units, ground = table.view(TargetColumns), Ground(grid.nodes, labels)
            targeting.pick_targets(units, rows, numbers == number, arsenal, field, ground, changes)
        starting = rows[changes == targeting.FIGHT_BEGINS]
        if len(starting := starting[table["speed"][starting] > 0]):  # as a kernel sees 0 in a stun
            dispatcher.interrupt(starting)
        if len(ending := rows[changes == targeting.FIGHT_ENDS]):
            dispatcher.resume(ending)
        if len(hopeless := rows[changes == targeting.GIVES_UP]):
            self._give_up(hopeless)
