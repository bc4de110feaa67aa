"""What stands about a farm, or is left lying in the woods."""

from dataclasses import replace

import numpy as np

from baker.mesh import Material, Mesh, Rng, merge
from baker.models.buildings import tiled_roof
from baker.models.palette import BARK, IRON, IVORY, PALE_STONE, PALE_WOOD, ROPE, SOOT, STRAW, TIMBER
from baker.models.plants import roots
from baker.models.props import barrel
from baker.models.stones import mossy, stone_ring
from baker.shapes import ball, beam, drum, lathe, limb, ring, tube

BONE = replace(IVORY, color=0xDCD2B4, mottle=0.12)


def well(rng: Rng) -> Mesh:
    courses = [
        stone_ring(rng, 0.44, 0.14, 11).turned(z=row * 16).at(z=row * 0.14) for row in range(2)
    ]
    coping = [(0.47, 0.28), (0.47, 0.37), (0.45, 0.39), (0.33, 0.39), (0.31, 0.37), (0.31, 0.25)]
    courses += [
        lathe(coping, PALE_STONE.varied(rng), (a + 1, a + 39), 3) for a in range(0, 360, 40)
    ]
    water = drum(0.33, 0.2, 0.285, Material(0x1C4460, 0.3, gloss=0.4))
    post = beam((0, 0.4, 0.3), (0, 0.4, 1.38), (0.08, 0.08), TIMBER)
    post += beam((-0.3, 0.4, 1.24), (0.3, 0.4, 1.24), (0.06, 0.06), TIMBER)
    windlass = limb((0, -0.4, 0.86), (0, 0.4, 0.86), 0.04, PALE_WOOD)
    windlass += merge(
        ring(0.05, 0.018, ROPE).turned(x=90).at(0, y, 0.86) for y in np.linspace(-0.1, 0.1, 6)
    )
    crank = [(0, 0.4, 0.86), (0, 0.5, 0.86), (0, 0.5, 0.72), (0, 0.6, 0.72)]
    windlass += tube(crank, (0.016, 0.018), IRON) + limb(
        (0.05, 0, 0.86), (0.05, 0, 0.6), 0.012, ROPE
    )
    bucket = barrel(rng).scaled(0.42, 0.42, 0.28).at(0.05, 0, 0.44)
    roof = tiled_roof(rng, 1.0, 0.36, 0.28).at(z=1.24)
    return mossy(merge([*courses, water, post.paired(), windlass, bucket, roof]), 0.3)


def haystack(rng: Rng) -> Mesh:
    radii, heights = np.array([(0.46, 0), (0.5, 0.25), (0.45, 0.55), (0.28, 0.86), (0.03, 1.08)]).T

    def on_stack(z: float, angle: float, lift: float) -> tuple[float, float, float]:
        radius = np.interp(z, heights, radii) + lift
        return radius * np.cos(angle), radius * np.sin(angle), z

    parts = [lathe(list(zip(radii, heights, strict=True)), STRAW)]
    for top, angle in rng.uniform((0.15, 0), (1.1, 2 * np.pi), (1300, 2)):
        end = on_stack(top - 0.2, angle + rng.normal(0, 0.1), rng.uniform(0.01, 0.06))
        straw = replace(STRAW, color=0xCCA850, ink=0.15).varied(rng, 0.16)
        wisp = limb(on_stack(top, angle, 0), end, (0.014, 0.006), straw)
        parts.append(wisp.tinted(0xF0D880, top * 0.5).tinted(0x8C6C34, 0.45 - top))
    return merge([*parts, limb((0, 0, 1), (0.02, 0, 1.32), 0.024, TIMBER)])


def stump(rng: Rng) -> Mesh:
    trunk = lathe([(0.25, 0), (0.215, 0.12), (0.205, 0.3), (0.17, 0.3)], BARK)
    cut = merge(
        drum(radius, 0.25, 0.302 + step * 0.001, Material((0xD0AC74, 0xAC8450)[step % 2], ink=0))
        for step, radius in enumerate(np.linspace(0.18, 0.025, 6))
    )
    toadstool = limb((0, 0, 0), (0, 0, 0.08), 0.016, IVORY)
    toadstool += ball((0.05, 0.05, 0.03), Material(0xD0482C)).at(z=0.09)
    wood = mossy(trunk + cut + roots(rng).scaled(1.5, 1.5, 0.6), 0.3)
    return wood + toadstool.at(0.32, 0.16) + toadstool.scaled(0.7).at(0.35, 0.05)


def _long_bone(length: float) -> Mesh:
    knuckle = ball(0.026, BONE).at(length / 2, 0.018).paired()
    shaft = limb((-length / 2, 0, 0), (length / 2, 0, 0), 0.018, BONE)
    return (shaft + knuckle.repeated_around(2)).at(z=0.02)


def bones(rng: Rng) -> Mesh:
    """Low enough to be drawn as part of the ground."""
    skull = ball((0.1, 0.09, 0.085), BONE) + ball((0.055, 0.058, 0.045), BONE).at(0.06, 0, -0.06)
    skull += ball((0.02, 0.027, 0.029), SOOT).at(0.078, 0.04, -0.002).paired()
    skull += ball((0.012, 0.011, 0.016), SOOT).at(0.106, 0, -0.042)
    cage = [tube([(-0.2, 0, 0.02), (0, 0.01, 0.025), (0.22, 0, 0.02)], (0.02, 0.016), BONE)]
    for x, reach in zip(np.linspace(-0.14, 0.12, 4), (0.13, 0.17, 0.16, 0.12), strict=True):
        rib = [(x, 0, 0.03), (x, reach * 0.6, 0.06), (x + 0.04, reach, 0.015)]
        cage.append(tube(rib, (0.014, 0.009), BONE).paired())
    parts = [
        skull.turned(y=-25, z=55).at(-0.2, 0.24, 0.075),
        merge(cage).turned(z=-55).at(-0.02, -0.08),
    ]
    for x, y, heading in ((0.24, 0.17, -20), (0.33, -0.17, 65)):
        parts.append(_long_bone(rng.uniform(0.22, 0.28)).turned(z=heading).at(x, y))
    return merge(parts)


def wheat(rng: Rng) -> Mesh:
    """A tile of ripe wheat."""
    ears = []
    for x, y in np.indices((8, 8)).reshape(2, -1).T / 8 - 0.44 + rng.normal(0, 0.035, (64, 2)):
        height, straw = rng.uniform(0.34, 0.46), replace(STRAW.varied(rng), ink=0.15)
        stalk = limb((0, 0, 0), (0, 0, height), 0.011, straw).tinted(0x8C8C38, 0.4)
        ear = ball((0.026, 0.026, 0.08), straw).tinted(0xF0CC68, 0.7).at(z=height)
        ears.append((stalk + ear).turned(*rng.normal(0, 6, 2)).at(x, y))
    return merge(ears)


def dead_tree(rng: Rng) -> Mesh:
    bark = replace(BARK, color=0x54463C)

    def bough(length: float, radius: float, forks: int) -> Mesh:
        bend = (*rng.normal(0, 0.07 * length, 2), length / 2)
        wood = tube([(0, 0, 0), bend, (0, 0, length)], (radius, radius * 0.65), bark)
        for step in range(forks):
            twig = bough(length * rng.uniform(0.55, 0.8), radius * 0.6, forks - 1)
            twig = twig.turned(y=rng.uniform(22, 48), z=360 * step / forks + rng.uniform(0, 70))
            wood += twig.at(z=length * (1 - 0.16 * step))
        return wood

    root = limb((0, 0, 0.2), (0.26, 0, 0), (0.08, 0.03), bark)
    return bough(1.15, 0.14, 3) + root.repeated_around(5)
