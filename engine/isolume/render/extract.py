"""The one step in which the renderer reads a world. Passes see only what it gives them."""

from dataclasses import dataclass

import numpy as np

from isolume.core.arrays import Array, Positions, Rows
from isolume.core.table import Table
from isolume.maps.emitters import Effect, Lamp
from isolume.maps.map import Map
from isolume.sim.clock import Clock
from isolume.sim.entities.store import UnitStore
from isolume.sim.teams import Teams
from isolume.sim.visibility.memory.system import MemorySystem, Remembered
from isolume.sim.visibility.system import VisibilitySystem
from isolume.sim.world import World


@dataclass(slots=True)
class Extract:
    """What one frame shows. Nothing is copied, and nothing here may be written to.

    A layer says which regions have changed, and a table has a version, so a pass that keeps its
    last result can tell how much of it still holds.
    """

    map: Map
    """The map as the team of `eyes` knows it."""
    true_map: Map
    """The map whose layers a game names."""
    clock: Clock
    teams: Teams
    visibility: VisibilitySystem
    memory: MemorySystem
    units: Table
    remembered: Remembered
    projectiles: Table
    bodies: Table
    bursts: Table
    beams: Table
    attachments: list[Lamp | Effect]
    burst_effects: list[Effect]
    has_buildings: bool
    hero: int | None
    """The hero's row in `units`, or None if there is no hero."""
    eyes: int | None
    """The team whose fog of war is drawn, or None if everything is shown."""
    _store: UnitStore

    @staticmethod
    def of(world: World, flat: bool = False) -> "Extract":
        """Return what there is to draw of a world now. A `flat` picture has no fog."""
        store, remains = world._unit_store, world._remains
        hero = int(store.table.lookup(world._hero_id))
        eyes = None if flat else world.eyes
        remembered = world._memory.buildings(eyes)
        return Extract(
            map=world._memory.map_of(eyes),
            true_map=world.map,
            memory=world._memory,
            remembered=remembered,
            clock=world._clock,
            teams=world.teams,
            visibility=world._visibility,
            units=store.table,
            projectiles=world.projectiles._table,
            bodies=remains.bodies,
            bursts=remains.bursts,
            beams=remains.beams,
            attachments=store.attachments,
            burst_effects=remains.effects,
            has_buildings=bool(store.buildings or remembered.table.used),
            hero=hero if hero >= 0 else None,
            eyes=eyes,
            _store=store,
        )

    def drawn_at(self, rows: Rows) -> Positions:
        """Return where these units are shown in this frame."""
        return self._store.drawn_at(rows, self.clock.fraction)

    def ages(self, table: Table, rows: Rows) -> Array:
        """Return the seconds from the `clip_start` of some rows until this frame."""
        now = self.clock.time + self.clock.fraction / self.clock.tick_rate
        ages: Array = np.maximum(now - table["clip_start"][rows], 0)
        return ages

    def flights(self, rows: Rows) -> tuple[Array, Array, Array]:
        """Return the (x, y, z) at which projectiles are shown, their velocities and their ages."""
        shots, surface, rate = self.projectiles, self.map._surface, self.clock.tick_rate
        places, motion, floors = (shots[name][rows] for name in ("position", "motion", "floor"))
        altitude, ground = shots["altitude"][rows], surface.height_at(places, floors)
        climb = altitude[:, 1] + ground - surface.height_at(places - motion, floors)
        steps = np.c_[motion, climb]
        points = np.c_[places, ground + altitude[:, 0]] - steps * (1 - self.clock.fraction)
        return points, steps * rate, np.maximum(self.ages(shots, rows) - 1 / rate, 0)

    def heights_of(self, rows: Rows) -> Array:
        """Return the height of the floor under each of these units, where it is shown."""
        surface, floors = self.map._surface, self.units["floor"][rows]
        heights = surface.height_at(self.drawn_at(rows), floors)
        if len(self.map._floors) > 1:  # it may have just stepped off a deck, and be shown over it
            now = surface.height_at(self.units["position"][rows], floors)
            heights = np.where(abs(heights - now) > 1, now, heights)
        return heights
