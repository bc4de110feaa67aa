"""The part of `World` that says what is seen, and through whose eyes."""

from numpy.typing import ArrayLike

from isolume import checks
from isolume.jit import Array
from isolume.maps.journal import recorded
from isolume.maps.map import Map
from isolume.sim.sight.masks import HIDDEN
from isolume.sim.sight.sight import Mode, Sight
from isolume.sim.teams import check_team
from isolume.sim.units.columns import NONE
from isolume.sim.units.units import Units


class Watching:
    map: Map
    units: Units
    sight: Sight
    hero_id: int

    @property
    def eyes(self) -> int | None:
        """The team whose sight is drawn. With None, the default, the whole map is."""
        return self.sight.eyes

    @eyes.setter
    @recorded
    def eyes(self, team: int | None) -> None:
        if team is not None:
            self.sight.watch(team := check_team(team))
        self.sight.eyes = team

    @property
    def sight_mode(self) -> Mode:
        """ "rooms" shows the ground connected to a team, and "fog" that which it has seen."""
        return self.sight.mode

    @sight_mode.setter
    @recorded
    def sight_mode(self, mode: Mode) -> None:
        checks.choice("mode of sight", mode, {"rooms": None, "fog": None})
        self.sight.mode = mode

    @property
    def hero(self) -> int | None:
        """The unit whose cover fades, and whose level is played. None once it is gone."""
        return self.hero_id if self.units.alive(self.hero_id) else None

    @hero.setter
    @recorded
    def hero(self, unit: int | None) -> None:
        if unit is not None:
            self.units.table.rows(checks.integer("hero", unit))
        self.hero_id = NONE if unit is None else int(unit)

    @recorded
    def watch(self, team: int) -> None:
        """Keep what a team explores, and give it "sighted" events, as `eyes` also does."""
        self.sight.watch(team)

    def revealed(self, team: int = 0) -> Array:
        """Bool [y, x]: the ground connected to where the team stands, and the walls around it."""
        return self.sight.levels(team, "rooms", (0, 0, *self.map.size)) > HIDDEN

    def visible(self, team: int = 0) -> Array:
        """Bool [y, x]: in direct line of sight of the team, or of an ally that shares its sight."""
        return self.sight.counts(team) > 0

    def explored(self, team: int = 0) -> Array:
        """Bool [y, x]: seen now, or at any tick since the team was first watched."""
        explored: Array = self.visible(team) | self.sight.explored.get(team, False)
        return explored

    def line_of_sight(self, points: ArrayLike, others: ArrayLike) -> Array:
        """For each pair of (x, y), whether nothing opaque lies between, at any range."""
        return self.sight.line_of_sight(points, others)

    def sees(self, team: int, points: ArrayLike) -> Array:
        """Whether each (x, y) is in a team's direct sight."""
        return self.sight.sees(team, points)
