"""One tick of combat: attacks go on, units pick targets, and fights begin and end."""

from collections.abc import Callable
from functools import partial

import numpy as np

from isolume.core.arrays import Array, Rows, distinct
from isolume.core.kernels import in_threads, parts_of
from isolume.core.schema import NONE
from isolume.sim.clock import Clock
from isolume.sim.combat import attacks, targeting
from isolume.sim.combat.attack_state import AttackColumns, Moment
from isolume.sim.combat.damage import Blows, DamageSystem
from isolume.sim.combat.projectiles import Projectiles
from isolume.sim.combat.reach import HIGH
from isolume.sim.combat.targeting import Battlefield, Ground, TargetColumns
from isolume.sim.entities.columns import CHASE, COMBAT_COLUMNS, FIGHT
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
"""Fewer units than this all look in the same tick, so that mirror images fight alike."""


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
    ) -> None:
        self._store, self._table, self._dispatcher = store, store.table, dispatcher
        self._grids = grids
        self._solids, self._projectiles, self._damage = solids, projectiles, damage
        self._teams, self._clock, self._events = teams, clock, events
        self._targets: Index | None = None
        """The units by their column `sighted_at`."""
        self._lists = np.empty((4, 0), np.int64)
        store.table.on_write("team", self._forget_targets)

    def _forget_targets(self, rows: Rows) -> None:
        self._targets = None

    def tick(self, blind_to: Callable[[], Array]) -> None:
        """Advance every attack by one tick. `blind_to` is as `VisibilitySystem.blind_to`."""
        table, clock, kinds = self._table, self._clock, self._store.kind_index()
        if not (kinds.has_weapons and len(table)):
            return
        table.allocate(*COMBAT_COLUMNS)
        arsenal, period = self._damage.arsenal(), max(round(SCAN_SECONDS * clock.tick_rate), 1)
        if (turn := (clock.ticks - 1) % period) == 0:
            self._begin_scan(min(len(table) // UNITS_IN_A_TURN + 1, period))
        if self._lists.shape[1] < table.used:
            self._lists = np.empty((4, 2 * table.used), np.int64)
        stack, shots = self._grids.stack(kinds.locomotors), self._solids.for_aiming(self._store)
        points, enemies = self._dispatcher.planner.routes.points, self._teams._enemies()
        now = Moment(clock.ticks, clock.tick_rate, turn, stack, points, shots, enemies, blind_to())
        counts = np.zeros(4, np.int64)
        if attacks.advance(table.view(AttackColumns), arsenal, now, self._lists, counts):
            self._dispatcher.planner.pending = True
        table.version += 1
        strikers, lines, seekers, givers_up = (
            x[:n] for x, n in zip(self._lists, counts, strict=True)
        )
        if len(strikers):
            self._strike(strikers, lines)
        if len(givers_up):
            self._events.about("blocked", table, givers_up)
            table["foe"][givers_up] = NONE
            self._dispatcher.resume(givers_up)
        if len(seekers):
            self._find_targets(seekers, now)

    def _begin_scan(self, turns: int) -> None:
        """Note where all units are, and spread their looks for targets over `turns` ticks."""
        units, arsenal = self._table.view(TargetColumns), self._damage.arsenal()
        targeting.take_stock(units, arsenal)
        self._damage.count_shots(self._projectiles._table)
        enemies, widest = self._teams._enemies(), float(self._store.kind_index().widest)
        presence = targeting.presence_of(units, self._store.map.shape)
        assign = partial(targeting.assign_turns, units, arsenal, presence, enemies, widest, turns)
        in_threads(lambda part: assign((part.start, part.stop)), parts_of(self._table.used))
        self._targets = None

    def _strike(self, rows: Rows, lines: Array) -> None:
        table = self._table
        kinds, foes = table["kind"][rows], table.rows(table["foe"][rows])
        shoots = self._damage.arsenal().kinds["shoots"][kinds]
        near = ~shoots
        places, floors = table["position"][foes[near]], table["floor"][foes[near]]
        ids = table["id"][rows[near]], table["foe"][rows[near]], np.full(len(places), NONE)
        self._damage.add(Blows(*ids, kinds[near], table["team"][rows[near]], places, floors))
        for kind in distinct(kinds[shoots]).tolist():
            same = kinds == kind
            self._projectiles._shoot(rows[same], foes[same], kind, lines[same] == HIGH)

    def _find_targets(self, rows: Rows, now: Moment) -> None:
        table, dispatcher, arsenal = self._table, self._dispatcher, self._damage.arsenal()
        # One that has done as it was told goes on with its other orders.
        is_done = table["foe_is_ordered"][rows] | ~arsenal.kinds["automatic"][table["kind"][rows]]
        seekers = rows[~is_done]
        if self._targets is None:
            self._targets = build_index(table, None, "sighted_at")
        solids, widest = (self._solids.for_sight(), now.shots), self._store.kind_index().widest
        field = Battlefield(
            self._targets, *solids, now.enemies, now.blind_to, float(widest), now.ticks
        )
        numbers = now.stack.number[table["kind"][seekers], table["team"][seekers]]
        locomotors = self._grids.locomotors
        # In an order that does not depend on which grids were asked for first.
        for number in sorted(distinct(numbers).tolist(), key=locomotors.__getitem__):
            grid, labels = self._grids.labelled(locomotors[number])
            ground, own = Ground(grid.nodes, labels), seekers[numbers == number]
            targeting.pick_targets(table.view(TargetColumns), own, arsenal, field, ground)
        has_foe, tasks = table["foe"][rows] != NONE, table["task"][rows]
        table["think_at"][rows[has_foe]] = now.ticks + 1
        starting = rows[has_foe & (tasks != FIGHT) & (tasks != CHASE)]
        starting = starting[~table["holding"][starting] & (table["speed"][starting] > 0)]
        if len(starting):
            dispatcher.interrupt(starting)
        if len(ending := rows[~has_foe & (tasks == FIGHT)]):
            dispatcher.resume(ending)
