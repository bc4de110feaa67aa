"""Fixed ticks, and the time of day."""

from isolume.core import checks


class Clock:
    """A fixed-timestep clock. Time is a count of ticks, so it is the same at any frame rate."""

    _STATE = "ticks", "fraction", "hour", "day_length"

    def __init__(self, tick_rate: float) -> None:
        self.tick_rate = checks.number("tick_rate", tick_rate, 1, 1000)
        self.ticks = 0
        self.fraction = 0.0
        """How far the next tick has come, from 0 to 1."""
        self.hour = 12.0
        self.day_length = 0.0

    @property
    def time(self) -> float:
        """The seconds of game time since the world began."""
        return self.ticks / self.tick_rate

    def due(self, seconds: float) -> int:
        """Add `seconds` to the accumulator, and return the whole ticks that are now due."""
        owed = self.fraction + checks.number("seconds", seconds, 0, 1e9) * self.tick_rate
        whole = int(owed + 1e-9)  # sixty sixtieths of a second make sixty ticks, despite rounding
        self.fraction = owed - whole
        return whole

    def tick(self) -> None:
        """Count one tick, and advance the hour if the day has a length."""
        self.ticks += 1
        if self.day_length:
            self.hour = (self.hour + 24 / max(self.day_length * self.tick_rate, 1)) % 24
