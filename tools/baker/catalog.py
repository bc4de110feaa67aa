"""Every sprite, with its facings, its animations and the ground that it blocks."""

from collections.abc import Callable

from baker.models import (
    buildings,
    castle,
    characters,
    fire,
    hero_gear,
    magic,
    plants,
    poses,
    props,
    rural,
    stones,
)
from baker.models.cart import cart
from baker.models.figure import Figure
from baker.models.gateway import door
from baker.sheet import Animation, Sprite

EIGHT_WAYS = tuple(45 + 45 * facing for facing in range(8))
SIXTEEN_WAYS = tuple(45 + 22.5 * facing for facing in range(16))
FOUR_WAYS = (0, 90, 180, 270)
STILL = Animation(1, 1)
OPENING = {"idle": STILL, "open": STILL}
BURNING = {"idle": Animation(fire.FLAME_FRAMES, 10)}
SWIRLING = {"idle": Animation(magic.PORTAL_FRAMES, 12)}
LIT_AT_NIGHT = {"glow_at_night": True}
FLAT = {"height": 0}
ACTING = {
    "idle": Animation(poses.IDLE_FRAMES, 4),
    "walk": Animation(poses.WALK_FRAMES, 12),
    "attack": Animation(poses.ATTACK_FRAMES, 12, loop=False),
    "death": Animation(poses.DEATH_FRAMES, 10, loop=False),
}


def _actor(figure: Callable[[], Figure]) -> Sprite:
    return Sprite(lambda _: figure().frames(), EIGHT_WAYS, animations=ACTING)


SPRITES = {
    "hero": _actor(characters.hero),
    "hero_helmet": _actor(hero_gear.helmet),
    "hero_armor": _actor(hero_gear.armor),
    "hero_flame_sword": _actor(hero_gear.flame_sword),
    "hero_tower_shield": _actor(hero_gear.tower_shield),
    "soldier": _actor(characters.soldier),
    "villager": _actor(characters.villager),
    "goblin": _actor(characters.goblin),
    "ogre": _actor(characters.ogre),
    "cart": Sprite(cart, EIGHT_WAYS, animations=ACTING),
    "arrow": Sprite(props.arrow, SIXTEEN_WAYS, grounded=False),
    "oak": Sprite(plants.oak, footprint=(0.5, 0.5), extras={"sway": 0.35}),
    "oak2": Sprite(plants.oak2, footprint=(0.5, 0.5), extras={"sway": 0.4}),
    "pine": Sprite(plants.pine, footprint=(0.5, 0.5), extras={"sway": 0.25}),
    "bush": Sprite(plants.bush, footprint=(0.9, 0.9), extras={"sway": 0.3}),
    "flowers": Sprite(plants.flowers, extras={"sway": 0.7}),
    "reeds": Sprite(plants.reeds, extras={"sway": 0.9}),
    "tuft": Sprite(plants.tuft, extras={"sway": 1}),
    "stump": Sprite(rural.stump, footprint=(0.5, 0.5)),
    "haystack": Sprite(rural.haystack, footprint=(1, 1)),
    "well": Sprite(rural.well, footprint=(1, 1)),
    "bones": Sprite(rural.bones, extras=FLAT),
    "rock": Sprite(stones.rock, footprint=(0.6, 0.6)),
    "boulder": Sprite(stones.boulder, footprint=(1, 1)),
    "barrel": Sprite(props.barrel, footprint=(0.5, 0.5)),
    "table": Sprite(props.table, footprint=(1, 1)),
    "bed": Sprite(props.bed, FOUR_WAYS, (1.7, 0.9)),
    "chest": Sprite(props.chest, FOUR_WAYS, (0.7, 0.5), OPENING),
    "torch": Sprite(fire.torch, footprint=(0.3, 0.3), animations=BURNING),
    "brazier": Sprite(fire.brazier, footprint=(0.6, 0.6), animations=BURNING),
    "shrine": Sprite(magic.shrine, footprint=(1, 1)),
    "crystal": Sprite(magic.crystal, footprint=(0.7, 0.7)),
    "portal": Sprite(magic.portal, animations=SWIRLING, extras=FLAT),
    "pillar": Sprite(props.pillar, footprint=(0.7, 0.7)),
    "tower": Sprite(buildings.tower, footprint=(2, 2), extras=LIT_AT_NIGHT),
    "house": Sprite(buildings.house, FOUR_WAYS, (3, 2), extras=LIT_AT_NIGHT),
    "cottage": Sprite(buildings.cottage, FOUR_WAYS, (2, 2), extras=LIT_AT_NIGHT),
    "fence": Sprite(props.fence, FOUR_WAYS, (1, 1)),
    "bridge": Sprite(
        props.bridge,
        FOUR_WAYS,
        (6, 2),
        grounded=False,
        extras={"height": props.BRIDGE_DECK, "deck": props.BRIDGE_DECK},
    ),
    "wheat": Sprite(rural.wheat),
    "dead_tree": Sprite(rural.dead_tree, footprint=(0.5, 0.5)),
    "turret": Sprite(buildings.turret, footprint=(3, 3), extras=LIT_AT_NIGHT),
    "battlement": Sprite(castle.battlement, FOUR_WAYS),
    "window": Sprite(castle.window, FOUR_WAYS, grounded=False, extras=LIT_AT_NIGHT),
    "banner": Sprite(castle.banner, FOUR_WAYS, grounded=False),
    "sconce": Sprite(castle.sconce, FOUR_WAYS, animations=BURNING, grounded=False),
    "throne": Sprite(castle.throne, FOUR_WAYS, (1, 1)),
    "statue": Sprite(castle.statue, FOUR_WAYS, (0.8, 0.8)),
    "tomb": Sprite(castle.tomb, FOUR_WAYS, (0.9, 1.7)),
    "rubble": Sprite(castle.rubble, FOUR_WAYS),
    "crates": Sprite(castle.crates, footprint=(0.9, 0.9)),
    "door": Sprite(door, FOUR_WAYS, (1, 1), OPENING),
    "lever": Sprite(props.lever, FOUR_WAYS, (0.5, 0.4), {"idle": STILL, "on": STILL}),
}
