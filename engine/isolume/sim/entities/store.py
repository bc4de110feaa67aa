"""A world's units as a table: how they come and go, their health, and what they carry."""

import math
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from isolume.core import checks
from isolume.core.arrays import Array, Positions, Rows, distinct
from isolume.core.errors import Error
from isolume.core.kernels import kernel
from isolume.core.schema import NONE
from isolume.core.table import ColumnSpec, Table
from isolume.maps.emitters import Effect, EmitterIndex, Lamp
from isolume.maps.map import Map
from isolume.sim.entities.buildings import Buildings
from isolume.sim.entities.columns import GEAR_SLOTS, JOSTLED, RESTING, UnitColumns
from isolume.sim.entities.kind import FLYING_HEIGHT, KindIndex, UnitKind
from isolume.sim.navigation.passability import is_flier

ROUNDING_ERROR = 1e-9
"""Damage that leaves less health than this leaves none, so ten blows of 0.1 take a health of 1."""


class UnitStore:
    """Holds the units. Its methods take rows and values that have been checked."""

    _STATE = "table", "kinds", "attachments", "slots"

    def __init__(self, map: Map) -> None:
        self.map = map
        self.table = table = Table("unit", UnitColumns)
        self.kinds: list[UnitKind] = []
        self.attachments: list[Lamp | Effect] = []
        """The lamps and effects that units and projectiles carry."""
        self.carriers = [table]
        """The tables whose rows index `attachments`."""
        self.slots: list[str] = []
        """The name of each slot for gear."""
        self.buildings = Buildings(map, table, lambda: self.kinds)
        self.before_removal: list[Callable[[Rows], None]] = []
        """Each is called in turn with the rows of units that are about to be removed."""
        self._kind_index, self._emitter_index = KindIndex(self.kinds), EmitterIndex()
        self._wounded: list[Rows] | None = None
        """Rows that may have lost their last health since `newly_dead`. None stands for all."""
        self._from_kind = {name: table.specs[name].from_kind for name in table.names(_from_kind)}
        table.on_write("position", self.buildings.settle)
        table.on_write("floor", self.buildings.settle)
        table.on_write("heading", self.buildings.settle)
        table.on_write("speed", self.buildings.keep_still)
        table.on_write("health", self._note_wounds)

    def lists(self) -> dict[str, Callable[[], list[Any]]]:
        """Return the lists that its columns refer to, for `Bounds.lists`."""
        store = weakref.proxy(self)  # so that whoever keeps a map does not keep its world
        return {"kinds": lambda: store.kinds, "attachments": lambda: store.attachments}

    def kind_index(self) -> KindIndex:
        """Return the index of `kinds`, brought up to date."""
        if self._kind_index.kinds is not self.kinds:  # loading and undoing replace the list
            self._kind_index = KindIndex(self.kinds)
        if self._kind_index.indexed < len(self.kinds):
            self._kind_index.update()
        return self._kind_index

    def declare(self, spec: ColumnSpec[Any]) -> None:
        """Add a game's own column. If it is there already, it keeps its values."""
        if (old := self.table.specs.get(spec.name)) is None:
            return self.table.add_column(spec)
        if (old.dtype, old.shape) != (spec.dtype, spec.shape):
            raise Error(
                f"units already have a column called {spec.title!r}, of another type or shape"
            )
        spec.check(self.table[spec.name][self.table.living_rows()], self.map._bounds)
        self.table[spec.name][self.table["id"] < 0] = spec.default  # free rows are checked in files
        self.table.redeclare(spec)

    def spawn(self, kind: UnitKind, places: Positions, teams: Array, floors: ArrayLike = 0) -> Rows:
        """Add a unit at each of (n, 2) places."""
        columns = self.map._art._moving_clips(self.map._art.sprite(kind.sprite))
        number = self.number_of(kind)
        rows = self.table.add(
            len(places),
            position=places,
            team=teams,
            kind=number,
            heading=self.map.projection._front(),
            order=JOSTLED if kind.radius else RESTING,
            **columns,
            **self.columns_of(kind),
        )
        if self.table.uses("present_speed"):
            self.table["present_speed"][rows] = kind.speed
        if len(self.map._floors) > 1:
            self.table.write("floor", rows, floors)
        elif kind.building:
            self.buildings.settle(rows)
        return rows

    def number_of(self, kind: UnitKind) -> int:
        """Return a kind's place in `kinds`, and add it if it is new."""
        if (number := self.kind_index().numbers.get(kind)) is None:
            self._check_art_of(kind)
            number = len(self.kinds)
            self.kinds.append(kind)
        return number

    def columns_of(self, kind: UnitKind) -> dict[str, Any]:
        """Return the values that a new unit takes from its kind, but for its art."""
        acceleration = kind.thrust / kind.weight if kind.thrust else kind.acceleration
        return {
            "altitude": (FLYING_HEIGHT * kind.flies, 0),
            "in_pixels": kind.speed_in == "pixels",
            "acceleration": acceleration or math.inf,
            "turn_rate": math.radians(kind.turn_rate or math.inf),
            "footprint": kind.building,
            "simple": not (kind.radius or acceleration or kind.turn_rate or kind.directions),
            "pushable": kind.pushable,
            "directions": kind.directions or 0,
            **{name: getattr(kind, source) for name, source in self._from_kind.items()},
        }

    def _check_art_of(self, kind: UnitKind) -> None:
        """Raise now, and not in the middle of a fight, if a kind names art that there is not."""
        art, weapon = self.map._art, kind.weapon
        if kind.wall:
            art.texture(kind.wall_texture)
        if weapon and weapon.projectile is not None:
            art._clip(art.sprite(weapon.projectile))
        if (
            weapon
            and weapon.cue
            and (played := art.sprite(kind.sprite).animations.get(weapon.animation))
        ):
            checks.integer("a weapon's cue", weapon.cue, 0, len(played._frame_starts()) - 1)

    def remove(self, rows: Rows) -> None:
        """Take units away. No row may be given twice."""
        for listener in self.before_removal:
            listener(rows)
        self.table["order"][rows] = RESTING
        self.table.remove(rows)
        if self.buildings:
            self.buildings.settle(rows)

    def mobile(self, rows: Rows) -> Array | slice:
        """Return an index into `rows` of those that can move, which buildings cannot."""
        return self.table["footprint"][rows, 0] == 0 if self.buildings else slice(None)

    def change_health(self, rows: Rows, amounts: Array) -> Rows:
        """Add an amount for each row. Rows may repeat. Returns those of the living.

        The dead stay dead, and nobody is healed past their `max_health`.
        """
        table = self.table
        rows, left = _add_health(table["health"], table["max_health"], rows, amounts)
        table.write("health", rows, left)
        return rows

    def newly_dead(self) -> Rows:
        """Return the units that have no health, if any has come to that since the last call."""
        table, wounded, self._wounded = self.table, self._wounded, []
        if wounded is not None and not wounded:
            return np.zeros(0, np.int64)
        rows = np.arange(table.used) if wounded is None else distinct(np.concatenate(wounded))
        dead: Rows = rows[(table["health"][rows] == 0) & (table["id"][rows] >= 0)]
        return dead

    def _note_wounds(self, rows: Rows) -> None:
        if self._wounded is not None and len(dead := rows[self.table["health"][rows] == 0]):
            self._wounded.append(dead)

    def attach(self, table: Table, rows: Rows, emitter: Lamp | Effect) -> None:
        """Make rows of a carrier carry a lamp or an effect, in place of any of its kind."""

        def carried() -> Array:
            names = "lamp", "effect"
            return np.concatenate([x[name][x["id"] >= 0] for x in self.carriers for name in names])

        number = self._emitter_index.number(self.attachments, emitter, carried)
        table.write("lamp" if isinstance(emitter, Lamp) else "effect", rows, number)

    def equip(self, rows: Rows, slot: str, clips: ArrayLike) -> None:
        """Put art in a named slot of units. A clip of `NONE` empties it."""
        if slot not in self.slots:
            if np.all(np.equal(clips, NONE)):
                return
            if len(self.slots) == GEAR_SLOTS:
                raise Error(
                    f"there is no room for the slot {slot!r}, after {', '.join(self.slots)}"
                )
            self.slots.append(slot)
        gear = self.table["gear"][rows]
        gear[:, self.slots.index(slot)] = clips
        self.table.write("gear", rows, gear)
        self.refit_gear(rows)

    def refit_gear(self, rows: Rows) -> None:
        """Make the gear of units suit their art, since a model rides on its wearer's bones."""
        if self.table.uses("gear"):
            gear, wearers = self.table["gear"][rows], self.table["idle_clip"][rows]
            for number, slot in enumerate(self.slots):
                gear[:, number] = self.map._art._worn_clips(gear[:, number], wearers, slot)
            self.table.write("gear", rows, gear)

    def detach(self, rows: Rows) -> None:
        """Take away the lamp and the effect that units carry."""
        for name in "lamp", "effect":
            self.table.write(name, rows, NONE)

    def spawned_by(self, feature: int) -> Rows:
        """Return the units of an NPC or a spawner. This is one pass over all units."""
        return np.flatnonzero((self.table["source"] == feature) & (self.table["id"] >= 0))

    def heights(self, rows: Rows) -> Array:
        """Return the height of each unit's feet. One that falls counts as having landed."""
        table, altitude = self.table, self.table["altitude"][rows]
        flies = is_flier(table["movement_class"][rows])
        above = np.where(table["climbing"][rows], altitude[..., 0], FLYING_HEIGHT * flies)
        ground: Array = self.map._surface.height_at(table["position"][rows], table["floor"][rows])
        return np.asarray(ground + above)

    def drawn_at(self, rows: Rows, fraction: float) -> Positions:
        """Return where units are shown, a `fraction` of the way through their last motion."""
        position, motion = (self.table[name].take(rows, axis=0) for name in ("position", "motion"))
        places: Positions = position - motion * (1 - fraction)
        return places


@kernel
def _add_health(health: Array, most: Array, rows: Rows, amounts: Array) -> tuple[Rows, Array]:
    """Add amounts to the living among some rows. Returns those, and their health within limits."""
    living, left, count = np.empty(len(rows), np.int64), np.empty(len(rows)), 0
    added = np.empty(len(rows))
    for index, row in enumerate(rows):
        living[count], left[count], added[count] = row, health[row], amounts[index]
        count += health[row] > 0
    for index in range(count):
        health[living[index]] += added[index]
    for index in range(count):
        row, before = living[index], left[index]
        after = min(health[row], max(most[row], before))
        left[index] = 0 if after < min(ROUNDING_ERROR, before) else after
    return living[:count], left[:count]


def _from_kind(spec: ColumnSpec[Any]) -> str:
    return spec.from_kind
