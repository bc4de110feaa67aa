"""How teams stand to one another."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from isolume import checks
from isolume.errors import Error
from isolume.jit import Array
from isolume.maps.feature import TEAMS
from isolume.maps.journal import Journal, recorded

Stance = Literal["allied", "neutral", "hostile"]
STANCES: tuple[Stance, ...] = "allied", "neutral", "hostile"
_ALLIED, _HOSTILE = 0, 2
_BITS = 1 << np.arange(TEAMS)


class Teams:
    """Teams are numbered from 0 to 15, and all start hostile to each other."""

    STATE = "stances", "sharing"

    def __init__(self, journal: Journal) -> None:
        self.sharing = np.eye(TEAMS, dtype=np.bool_)
        self.stances = np.where(self.sharing, _ALLIED, _HOSTILE).astype(np.uint8)
        journal.enrol(self, "teams")

    @recorded
    def set(self, team: int, other: int, stance: Stance, share_sight: bool = True) -> None:
        """Both take the stance toward each other. Only allies share sight."""
        pair = check_team(team), check_team(other)
        code = checks.choice("stance", stance, {name: code for code, name in enumerate(STANCES)})
        if team == other:
            raise Error(f"team {team} is always allied with itself")
        shares = checks.boolean("share_sight", share_sight) and code == _ALLIED
        for way in pair, pair[::-1]:
            self.stances[way], self.sharing[way] = code, shares

    def stance(self, team: int, other: int) -> Stance:
        """One of "allied", "neutral" or "hostile"."""
        return STANCES[int(self.stances[check_team(team), check_team(other)])]

    def hostile(self, teams: ArrayLike, others: ArrayLike) -> Array:
        """For each pair of teams, whether they are enemies."""
        first, second = check_teams(teams), check_teams(others)
        second = checks.each("others", second, first.shape) if first.ndim else second
        hostile: Array = self.stances[first, second] == _HOSTILE
        return hostile

    def enemies(self) -> Array:
        """[team]: a bit for each team that is hostile to it."""
        bits: Array = (self.stances == _HOSTILE) @ _BITS
        return bits

    def allies(self, team: int) -> int:
        return int((self.stances[team] == _ALLIED) @ _BITS)

    def eyes(self, team: int) -> int:
        """A bit for each team whose sight this one has."""
        return int(self.sharing[check_team(team)] @ _BITS)


def check_team(team: int) -> int:
    return checks.integer("team", team, 0, TEAMS - 1)


def check_teams(teams: ArrayLike) -> Array:
    numbers = checks.numbers("team", teams)
    checks.within(f"team runs from 0 to {TEAMS - 1}", numbers, 0, TEAMS - 1, whole=True)
    return numbers.astype(np.int64)
