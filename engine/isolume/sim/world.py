"""A world: one map, and everything that happens on it."""

import numpy as np

from isolume import checks
from isolume.jit import Array
from isolume.maps.map import Map
from isolume.maps.projection import Projection
from isolume.sim.clock import Clock
from isolume.sim.footing import WALKS, Survey
from isolume.sim.units import Units


class World:
    """Flat, walkable grass at noon, until it is given something else. It needs no OpenGL."""

    def __init__(
        self,
        width: int,
        height: int,
        *,
        seed: int = 0,
        projection: Projection = Projection.TWO_TO_ONE,
        tick_rate: float = 60,
    ) -> None:
        self.map = Map(width, height, projection)
        self.art = self.map.art
        self.clock = Clock(tick_rate)
        self.random = np.random.default_rng(checks.integer("seed", seed, 0))
        self.survey = Survey(self.map)
        self.units = Units(self.map, self.clock, self.survey)

    @property
    def time(self) -> float:
        """Seconds of play so far."""
        return self.clock.time

    @property
    def hour(self) -> float:
        """The time of day, from 0 to 24. Dawn is at 6 and dusk at 18."""
        return self.clock.hour

    @hour.setter
    def hour(self, hour: float) -> None:
        self.clock.hour = checks.number("hour", hour) % 24

    @property
    def day_length(self) -> float:
        """Seconds of play from one noon to the next. At 0, the default, the hour stands still."""
        return self.clock.day_length

    @day_length.setter
    def day_length(self, seconds: float) -> None:
        self.clock.day_length = checks.number("day_length", seconds, 0)

    def advance(self, seconds: float) -> None:
        """Run the whole ticks that fit in `seconds`, and keep the remainder for the next call."""
        for _ in range(self.clock.due(seconds)):
            self.tick()

    def tick(self) -> None:
        self.clock.tick()
        self.units.tick()

    def walkable(self) -> Array:
        """Bool [y, x]: the tiles on which a unit that neither swims nor flies can stand."""
        walkable: Array = self.survey.footing().bears & WALKS != 0
        return walkable
