"""What a kind of unit fights with."""

from dataclasses import dataclass
from typing import Any

from isolume.art.artwork import Artwork
from isolume.core import checks
from isolume.core.errors import Error
from isolume.maps.emitters import Effect, Lamp


@dataclass(frozen=True, kw_only=True, eq=False)
class Weapon:
    """How a kind strikes. Distances are in tiles, between the edges of two bodies."""

    damage: float = 10
    """The health that one blow takes, before armour."""
    reach: float = 0.3
    """The furthest that it strikes."""
    cooldown: float = 1
    """Seconds from the start of one attack to that of the next."""
    wind_up: float | None = None
    """Seconds from the start of an attack to its blow. By default, until the frame `cue`."""
    animation: str = "attack"
    """What the unit plays as it strikes, if its sprite has that."""
    cue: int | None = None
    """The frame that shows the blow, counted from 0. By default it is the middle one."""
    damage_type: str = ""
    """The name under which `Rules.armor` gives what each armour lets through."""
    least_range: float = 0
    """It cannot strike what is nearer than this, and backs away from it."""
    splash: float = 0
    """It also strikes every enemy within this distance of where the blow lands."""
    automatic: bool = True
    """Whether the unit picks targets by itself. If not, it strikes only when told to `attack`."""

    projectile: str | Artwork | None = None
    """The sprite that it shoots. With None, and no `effect`, the blow lands at once."""
    speed: float = 12
    """The projectile's, in tiles a second."""
    arc: float = 0
    """How many tiles the projectile rises."""
    effect: Effect | None = None
    """What the projectile carries."""
    lamp: Lamp | None = None
    """The light that the projectile carries."""
    trail: tuple[float, ...] = (0, 0, 0)
    """The colour of a streak behind the projectile."""

    stun: float = 0
    """Seconds for which a blow stuns."""
    slow: float = 0
    """Seconds for which a blow slows, to `slow_factor` times the speed."""
    slow_factor: float = 0.5
    """The share of its speed that a slowed unit keeps."""
    poison: float = 0
    """Seconds for which a blow poisons."""
    poison_damage: float = 1
    """The health that its poison takes in each second."""

    def __post_init__(self) -> None:
        clean: dict[str, Any] = {
            name: checks.number(f"a weapon's {name}", getattr(self, name), *limits)
            for name, limits in _RANGES.items()
        }
        clean["trail"] = checks.color("trail", self.trail)
        clean["automatic"] = checks.boolean("automatic", self.automatic)
        if self.wind_up is not None:
            clean["wind_up"] = checks.number("wind_up", self.wind_up, 0, clean["cooldown"])
        if self.cue is not None:
            clean["cue"] = checks.integer("cue", self.cue, 0)
        vars(self).update(clean)
        for name in "animation", "damage_type":
            checks.instance(name, getattr(self, name), str)
        if not isinstance(self.projectile, str | Artwork | None):
            raise Error(
                f"a projectile is art or a built-in name, got {type(self.projectile).__name__}"
            )
        for name, kind in ("effect", Effect), ("lamp", Lamp):
            if getattr(self, name) is not None:
                checks.instance(name, getattr(self, name), kind)
        if self.least_range and self.least_range >= self.reach:
            raise Error(f"least_range must be under the reach of {self.reach:g}")

    @property
    def _shoots(self) -> bool:
        return self.projectile is not None or self.effect is not None

    def _content(self) -> str:
        return repr([x._digest if isinstance(x, Artwork) else x for x in vars(self).values()])

    def __eq__(self, other: object) -> bool:
        """Compare by content, so that a game's weapons match those of a world that it loads."""
        return isinstance(other, Weapon) and self._content() == other._content()

    def __hash__(self) -> int:
        return hash((self.damage, self.reach, self.cooldown))


_RANGES = {
    "damage": (0, 1e9),
    "reach": (0, 255),
    "cooldown": (0.001, 1e6),
    "least_range": (0, 255),
    "splash": (0, 64),
    "speed": (0.01, 10_000),
    "arc": (0, 100),
    "stun": (0, 1e6),
    "slow": (0, 1e6),
    "slow_factor": (0, 4),
    "poison": (0, 1e6),
    "poison_damage": (0, 1e9),
}
