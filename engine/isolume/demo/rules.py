"""The demo's kinds of unit and its scripts. They need no window, so a server runs them too."""

from isolume.demo import party, quest
from isolume.demo.kinds import HERO, rules

__all__ = ["HERO", "party", "quest", "rules"]
