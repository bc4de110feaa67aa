"""Every sprite, with its facings, its animations and the ground that it blocks."""

from collections.abc import Callable

from baker.models import buildings, characters, plants, poses, props, stones
from baker.models.cart import cart
from baker.models.figure import Figure
from baker.sheet import Animation, Sprite

EIGHT_WAYS = tuple(45 + 45 * facing for facing in range(8))
FOUR_WAYS = (0, 90, 180, 270)
STILL = Animation(1, 1)
ACTING = {
    "idle": Animation(poses.IDLE_FRAMES, 4),
    "walk": Animation(poses.WALK_FRAMES, 12),
    "attack": Animation(poses.ATTACK_FRAMES, 12, loop=False),
    "death": Animation(poses.DEATH_FRAMES, 10, loop=False),
}


def _actor(figure: Callable[[], Figure]) -> Sprite:
    return Sprite(lambda _: figure().frames(), EIGHT_WAYS, animations=ACTING, shadow_pinch=0.25)


SPRITES = {
    "hero": _actor(characters.hero),
    "soldier": _actor(characters.soldier),
    "villager": _actor(characters.villager),
    "goblin": _actor(characters.goblin),
    "ogre": _actor(characters.ogre),
    "cart": Sprite(cart, EIGHT_WAYS, animations=ACTING),
    "oak": Sprite(plants.oak, footprint=(0.5, 0.5)),
    "oak2": Sprite(plants.oak2, footprint=(0.5, 0.5)),
    "pine": Sprite(plants.pine, footprint=(0.5, 0.5)),
    "bush": Sprite(plants.bush, footprint=(0.9, 0.9)),
    "flowers": Sprite(plants.flowers),
    "reeds": Sprite(plants.reeds),
    "rock": Sprite(stones.rock, footprint=(0.6, 0.6)),
    "boulder": Sprite(stones.boulder, footprint=(1, 1)),
    "barrel": Sprite(props.barrel, footprint=(0.5, 0.5)),
    "torch": Sprite(
        props.torch, footprint=(0.3, 0.3), animations={"idle": Animation(props.FLAME_FRAMES, 10)}
    ),
    "shrine": Sprite(props.shrine, footprint=(1, 1)),
    "pillar": Sprite(props.pillar, footprint=(0.7, 0.7)),
    "tower": Sprite(buildings.tower, footprint=(2, 2)),
    "house": Sprite(buildings.house, FOUR_WAYS, (3, 2)),
    "cottage": Sprite(buildings.cottage, FOUR_WAYS, (2, 2)),
    "fence": Sprite(props.fence, FOUR_WAYS, (1, 1)),
    "bridge": Sprite(props.bridge, FOUR_WAYS, (6, 2), deck=props.BRIDGE_DECK),
    "door": Sprite(props.door, FOUR_WAYS, (1, 1), {"idle": STILL, "open": STILL}),
    "lever": Sprite(props.lever, FOUR_WAYS, (0.5, 0.4), {"idle": STILL, "on": STILL}),
}
