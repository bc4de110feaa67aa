"""How teams stand to one another."""

import functools
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from isolume.core import checks
from isolume.core.arrays import Array, Mask
from isolume.core.errors import Error
from isolume.core.journal import Journal, command
from isolume.maps.feature import TEAMS

Stance = Literal["allied", "neutral", "hostile"]
STANCES: tuple[Stance, ...] = "allied", "neutral", "hostile"
_ALLIED, _HOSTILE = 0, 2
ALL_TEAMS = (1 << TEAMS) - 1
"""A bit for each team."""
_BITS = 1 << np.arange(TEAMS)


class Teams:
    """Teams are numbered from 0 to 15, and all start hostile to each other."""

    _STATE = "_stances", "_sharing"

    def __init__(self, journal: Journal) -> None:
        self._sharing = np.eye(TEAMS, dtype=np.bool_)
        self._stances = np.where(self._sharing, _ALLIED, _HOSTILE).astype(np.uint8)
        journal.register(self, "teams")

    @command("SetStance")
    def set(self, team: int, other: int, stance: Stance, share_sight: bool = True) -> None:
        """Set the stance of two teams toward each other. Only allies can share sight."""
        pair = check_team(team), check_team(other)
        code = checks.choice("stance", stance, {name: code for code, name in enumerate(STANCES)})
        if team == other:
            raise Error(f"team {team} is always allied with itself")
        shares = checks.boolean("share_sight", share_sight) and code == _ALLIED
        for way in pair, pair[::-1]:
            self._stances[way], self._sharing[way] = code, shares

    def stance(self, team: int, other: int) -> Stance:
        """Return how two teams stand to each other: "allied", "neutral" or "hostile"."""
        return STANCES[int(self._stances[check_team(team), check_team(other)])]

    def hostile(self, teams: ArrayLike, others: ArrayLike) -> Mask:
        """Return whether each pair of teams are enemies."""
        first, second = check_teams(teams), check_teams(others)
        second = checks.each("others", second, first.shape) if first.ndim else second
        hostile: Mask = self._stances[first, second] == _HOSTILE
        return hostile

    def _enemies(self) -> Array:
        """Return for each team a bit mask of the teams that are hostile to it."""
        return _teams_with(self._stances.tobytes(), _HOSTILE)

    def _allies(self) -> Array:
        """Return for each team a bit mask of the teams that are allied with it."""
        return _teams_with(self._stances.tobytes(), _ALLIED)

    def _shared_sight(self, team: int) -> int:
        """Return a bit mask of the teams whose sight this one shares, itself included."""
        return _bits_of(self._sharing[check_team(team)].tobytes())


@functools.lru_cache(256)
def _teams_with(stances: bytes, stance: int) -> Array:
    bits: Array = (np.frombuffer(stances, np.uint8).reshape(TEAMS, TEAMS) == stance) @ _BITS
    return bits


@functools.lru_cache(256)
def _bits_of(flags: bytes) -> int:
    return sum(flag << team for team, flag in enumerate(flags))


def check_team(team: int) -> int:
    """Return one team's number, or raise if it is out of range."""
    return checks.integer("team", team, 0, TEAMS - 1)


def check_teams(teams: ArrayLike) -> Array:
    """Return teams' numbers as an int64 array, or raise if any is out of range."""
    numbers = checks.numbers("team", teams)
    checks.within(f"team runs from 0 to {TEAMS - 1}", numbers, 0, TEAMS - 1, whole=True)
    return numbers.astype(np.int64)


def team_bits(teams: ArrayLike | None) -> int:
    """Return a bit for each of the teams, or for every team if given None."""
    return (
        ALL_TEAMS if teams is None else int(np.bitwise_or.reduce(1 << check_teams(teams).ravel()))
    )
