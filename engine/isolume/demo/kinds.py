"""Who is in the demo, and what each fights with."""

from dataclasses import replace

import isolume as iso

rules = iso.Rules()
FOLK, HORDE = 0, 1

SPEAR = iso.Weapon(damage=9, reach=0.4, cooldown=0.65, cue=3)
SWORD = replace(SPEAR, damage=16, reach=1, cooldown=0.6, automatic=False)
BOW = replace(SPEAR, damage=8, reach=5.5, projectile="arrow", speed=14, arc=0.5)
KNIFE = replace(SPEAR, damage=2.5, reach=0.3)
CLUB = replace(SPEAR, damage=11, reach=0.6, cooldown=1)
GREAT_CLUB = replace(CLUB, damage=15, reach=0.8, splash=0.4)

HERO = rules.kind(
    "hero", sprite="hero", speed=4.6, swims=True, health=360, weight=3, sight=14, weapon=SWORD
)
GUARD = rules.kind("guard", sprite="soldier", speed=4.7, health=160, sight=7, weapon=SPEAR)
ARCHER = rules.kind("archer", sprite="villager", speed=4.7, health=100, sight=8, weapon=BOW)
rules.kind("sentry", sprite="soldier", weight=20)
rules.kind("villager", sprite="villager", speed=1.2, health=60, sight=6)
ELDER = rules.kind("elder", sprite="villager", speed=1, health=1600, weight=20)
CART = rules.kind(
    "cart", sprite="cart", speed=1.8, radius=0.5, thrust=6, weight=5, turn_rate=70, sight=4
)
GOBLIN = rules.kind(
    "goblin", sprite="goblin", speed=3, health=30, radius=0.26, sight=7, weapon=KNIFE
)
OGRE = rules.kind(
    "ogre", sprite="ogre", speed=2.2, health=260, radius=0.48, weight=8, sight=8, weapon=CLUB
)
KING = rules.kind(
    "ogre king",
    sprite="ogre",
    speed=2.8,
    health=800,
    radius=0.5,
    weight=20,
    sight=9,
    weapon=GREAT_CLUB,
)
SQUAD = GUARD, ARCHER
