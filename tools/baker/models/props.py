"""Small built things: furniture of the village and of the dungeon."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from baker.mesh import Material, Mesh, Rng, merge
from baker.models.joinery import boards
from baker.models.palette import (
    BLADE,
    GOLD,
    IRON,
    LINEN,
    PALE_STONE,
    PALE_WOOD,
    ROPE,
    SOOT,
    STONE,
    TIMBER,
    WOOD,
)
from baker.models.stones import mossy
from baker.shapes import ball, beam, box, drum, lathe, limb, plate, ring, surface

BRIDGE_DECK = 0.1


def barrel(rng: Rng) -> Mesh:
    def girth(z: float) -> float:
        return 0.245 - 0.52 * (z - 0.31) ** 2

    profile = [(girth(z), z) for z in np.linspace(0, 0.62, 7)] + [(0.17, 0.62), (0.17, 0.55)]
    parts = [lathe(profile, WOOD.varied(rng, 0.16), (a + 1, a + 29), 2) for a in range(0, 360, 30)]
    parts.append(lathe([(radius - 0.01, z) for radius, z in profile[:6]], SOOT))
    for z in (0.06, 0.2, 0.42, 0.56):
        parts.append(lathe([(girth(h) + 0.008, h) for h in (z - 0.022, z + 0.022)], IRON, sides=24))
    for x in (-0.12, -0.04, 0.04, 0.12):
        board = box((0.074, 0.02, 2 * np.sqrt(0.19**2 - x * x)), PALE_WOOD.varied(rng))
        parts.append(board.turned(x=90).at(x, 0, 0.58))
    return merge([*parts, drum(0.19, 0.5, 0.57, TIMBER)])


def pillar(rng: Rng) -> Mesh:
    angles = np.linspace(0, 2 * np.pi, 97)
    fluted = (0.225 - 0.025 * abs(np.sin(angles * 6)))[:, None] * np.stack(
        [np.cos(angles), np.sin(angles)], -1
    )
    parts = [box((0.68, 0.68, 0.16), STONE, 0.025).at(z=0.08)]
    for bottom in (0.24, 0.7, 1.16):
        rows = ((0.9, 0), (1, 0.015), (1, 0.03), (1, 0.43), (1, 0.445), (0.9, 0.46))
        grid = [np.column_stack([fluted * size, np.full(97, bottom + z)]) for size, z in rows]
        parts.append(surface(np.array(grid), PALE_STONE.varied(rng, 0.06)))
    parts += [ring(0.25, 0.055, PALE_STONE).at(z=0.2), ring(0.22, 0.03, PALE_STONE).at(z=1.58)]
    parts.append(lathe([(0.21, 1.6), (0.24, 1.68), (0.3, 1.75)], PALE_STONE))
    parts.append(box((0.6, 0.6, 0.12), STONE, 0.025).at(z=1.8))
    parts.append(box((0.46, 0.46, 0.06), PALE_STONE, 0.02).at(z=1.87))
    return mossy(merge(parts), 0.7)


def fence(rng: Rng) -> Mesh:
    """Posts a half tile apart and rails that reach the cell's edges, so that runs look unbroken."""
    parts = []
    for x in (-0.25, 0.25):
        post = box((0.095, 0.095, 0.66), WOOD.varied(rng), 0.022).at(z=0.28 + rng.uniform(0, 0.04))
        parts.append(post.turned(x=rng.uniform(-2, 2), y=rng.uniform(-3, 3)).at(x))
    parts += [beam((-0.51, 0, z), (0.51, 0, z), (0.08, 0.045), PALE_WOOD) for z in (0.22, 0.46)]
    return mossy(merge(parts), 0.2)


def bridge(rng: Rng) -> Mesh:
    deck = boards(rng, 6, 1.96, 28, PALE_WOOD).at(z=-0.98).turned(y=90, z=90)
    side = [beam((-3, 0.9, -0.02), (3, 0.9, -0.02), (0.15, 0.12), TIMBER)]
    piles = np.linspace(-2.88, 2.88, 5)
    for x in piles:
        side.append(drum(0.085, -0.4, 0.24, WOOD.varied(rng)).at(x, 0.91))
        side.append(drum(0.065, 0.2, 0.245, PALE_WOOD).at(x, 0.91))
        side += [ring(0.088, 0.016, ROPE).at(x, 0.91, z) for z in (-0.1, -0.135)]
    for start, end in pairwise(piles):
        side.append(beam((start, 0.9, 0.135), (end, 0.9, 0.135), (0.07, 0.1), TIMBER.varied(rng)))
        for pile, reach in ((start, 0.4), (end, -0.4)):
            side.append(beam((pile, 0.92, -0.34), (pile + reach, 0.92, -0.05), (0.06, 0.06), WOOD))
    nail = ball((0.014, 0.014, 0.004), IRON)
    side += [nail.at(x, 0.72, BRIDGE_DECK) for x in (np.arange(28) + 0.5) * 6 / 28 - 3]
    model = deck.at(z=BRIDGE_DECK - 0.025) + merge(side).paired()
    return model.tinted(0x3C4430, -model.points[:, 2] * 2.5 - 0.4)


def chest(rng: Rng) -> list[Mesh]:
    """Shut, then open. Like a building's, its front faces +y."""
    half, length, rim = 0.2, 0.62, 0.28
    planks = [box((half * 2, length, 0.088), WOOD.varied(rng)).at(z=z) for z in (0.05, 0.14, 0.23)]
    strap = box((half * 2 + 0.02, 0.06, rim), IRON).at(0, 0.24, rim / 2).paired()
    lock = box((0.03, 0.1, 0.11), GOLD) + ball((0.018, 0.014, 0.022), SOOT)
    lining = box((half * 2 - 0.07, length - 0.07, 0.02), SOOT).at(z=rim - 0.008)
    body = merge([*planks, strap, lining, lock.at(half + 0.01, 0, rim - 0.06)])

    vault = [
        drum(half, -length / 2, length / 2, WOOD.varied(rng), 6, (a + 1, a + 35))
        for a in range(0, 180, 36)
    ]
    vault += [drum(half + 0.012, z - 0.03, z + 0.03, GOLD, 6, (0, 180)) for z in (-0.24, 0.24)]
    lid = merge(vault).turned(x=90).scaled(1, 1, 0.75)
    lid += box((half * 2, length, 0.025), WOOD)
    lid += box((half * 2 - 0.09, length - 0.09, 0.035), Material(0xA82C24, 0.12))
    coin = drum(0.034, 0, 0.012, replace(GOLD, unlit=0.5, ink=0.4), 8)
    hoard = ball((0.16, 0.26, 0.06), GOLD) + merge(
        coin.turned(*rng.normal(0, 22, 2)).at(x, y, 0.075 - 2 * x * x - y * y)
        for x, y in rng.uniform((-0.13, -0.23), (0.13, 0.23), (50, 2))
    )
    states = (lid, lid.at(half).turned(y=-105).at(-half) + hoard.shining(0.45))
    return [(body + top.at(z=rim)).turned(z=90) for top in states]


def table(rng: Rng) -> Mesh:
    """A round table with mugs and a loaf, and three stools."""
    parts = [drum(0.42, 0.47, 0.52, PALE_WOOD, 20), drum(0.07, 0, 0.47, TIMBER)]
    parts += [drum(0.2, 0, 0.05, TIMBER), drum(0.14, 0.52, 0.535, LINEN)]
    parts.append(ball((0.1, 0.06, 0.05), Material(0xC8883C, 0.1)).at(z=0.56))
    mug = drum(0.045, 0.52, 0.63, IRON) + ball((0.042, 0.042, 0.02), LINEN).at(z=0.63)
    stool = drum(0.13, 0.24, 0.29, WOOD.varied(rng))
    stool += limb((0.07, 0, 0.24), (0.11, 0, 0), 0.018, TIMBER).repeated_around(3)
    return merge([*parts, (mug.at(0.28) + stool.at(0.58)).repeated_around(3).turned(z=-15)])


def bed(rng: Rng) -> Mesh:
    """Its head is toward -x."""
    parts = [box((1.6, 0.8, 0.1), WOOD.varied(rng)).at(z=0.2)]
    parts.append(box((1.5, 0.72, 0.14), LINEN, 0.05).at(z=0.31))
    parts.append(box((1.04, 0.79, 0.2), Material(0xA83830, 0.1), 0.06).at(0.22, 0, 0.32))
    parts.append(ball((0.16, 0.27, 0.07), LINEN).at(-0.54, 0, 0.41))
    for x, height in (-0.8, 0.72), (0.8, 0.48):
        parts.append(box((0.05, 0.78, height - 0.26), PALE_WOOD).at(x, 0, height / 2 + 0.07))
        parts.append(box((0.08, 0.08, height), TIMBER, 0.02).at(x, 0.39, height / 2).paired())
    return merge(parts)


def arrow(_: Rng) -> Mesh:
    """Centred on the origin, and stouter than a real one so that it shows in flight."""
    head = plate([(0, 0.17), (0.045, 0.16), (0, 0.3), (-0.045, 0.16)], 0.028, BLADE)
    vane = plate(
        [(0, -0.29), (0.055, -0.3), (0.05, -0.2), (0, -0.13)],
        0.006,
        replace(LINEN, unlit=0.6, ink=0),
    )
    shaft = limb((0, 0, -0.28), (0, 0, 0.2), 0.013, PALE_WOOD)
    return (head + shaft + vane.repeated_around(4)).turned(y=90)


def lever(rng: Rng) -> list[Mesh]:
    """Off, then on."""
    base = box((0.5, 0.38, 0.12), STONE.varied(rng), 0.025).at(z=0.06)
    base += box((0.38, 0.24, 0.04), IRON).at(z=0.13)
    cheek = drum(0.14, 0.035, 0.07, IRON) + drum(0.04, 0, 0.09, GOLD)
    base += cheek.turned(x=-90).at(z=0.14).paired()
    arm = limb((0, 0, 0), (0, 0, 0.48), 0.026, PALE_WOOD) + drum(0.036, 0, 0.2, GOLD)
    return [
        base + (arm + ball(0.062, Material(knob, 0, gloss=0.6)).at(z=0.5)).turned(y=tilt).at(z=0.14)
        for tilt, knob in ((-36, 0xD0382A), (36, 0x58C848))
    ]
