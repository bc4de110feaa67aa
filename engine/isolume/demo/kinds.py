"""Who is in the demo, and how each fights."""

from typing import NamedTuple

import isolume as iso

rules = iso.Rules()
FOLK, HORDE = 0, 1

HERO = rules.kind("hero", sprite="hero", speed=4.6, swims=True, health=360, weight=3, sight=14)
GUARD = rules.kind("guard", sprite="soldier", speed=4.7, health=160)
ARCHER = rules.kind("archer", sprite="villager", speed=4.7, health=100)
rules.kind("sentry", sprite="soldier", weight=20)
rules.kind("villager", sprite="villager", speed=1.2, health=60, sight=6)
ELDER = rules.kind("elder", sprite="villager", speed=1, health=1600, weight=20)
CART = rules.kind(
    "cart", sprite="cart", speed=1.8, radius=0.5, thrust=6, weight=5, turn_rate=70, sight=4
)
GOBLIN = rules.kind("goblin", sprite="goblin", speed=3, health=30, radius=0.26, sight=7)
OGRE = rules.kind("ogre", sprite="ogre", speed=2.2, health=260, radius=0.48, weight=8, sight=8)
KING = rules.kind("ogre king", sprite="ogre", speed=2.8, health=800, radius=0.5, weight=20, sight=9)


class Weapon(NamedTuple):
    """How a kind of unit fights."""

    damage: float
    reach: float
    """The greatest gap between the two bodies at which it attacks, in tiles."""
    aggro_range: float
    """The distance in tiles within which it picks a fight."""


WEAPONS = {
    HERO: Weapon(16, 1.0, 1.9),
    GUARD: Weapon(9, 0.4, 6),
    ARCHER: Weapon(8, 5.5, 8),
    GOBLIN: Weapon(2.5, 0.3, 7),
    OGRE: Weapon(7, 0.6, 8),
    KING: Weapon(11, 0.8, 9),
}
SQUAD = GUARD, ARCHER
