"""Trees and smaller plants, with foliage made of single leaves."""

from dataclasses import replace

import numpy as np

from baker.mesh import NORMAL, Array, Material, Mesh, Rng, merge, unit
from baker.models.palette import BARK, GOLD, LEATHER, MOSS
from baker.shapes import ball, facets, lathe, limb, surface, tube

Shades = tuple[int, int, int]  # deep, middle, sunlit

SUMMER: Shades = (0x204A30, 0x467E30, 0x9CBC42)
AUTUMN: Shades = (0x783422, 0xBC6C26, 0xE8C04C)
NEEDLES: Shades = (0x1A4034, 0x306A40, 0x80A84C)
STALK = Material(0x548A34, 0.1, ink=-1)


def _leaves(bases: Array, tips: Array, normals: Array, width: float, color: int) -> Mesh:
    """Diamond-shaped leaves, lit as if they faced along `normals` so that masses read as one."""
    side = unit(np.cross(tips - bases, normals)) * width
    middle = bases * 0.55 + tips * 0.45
    corners = np.stack([bases, middle + side, tips, bases, tips, middle - side], 1)
    leaves = facets(corners.reshape(-1, 3, 3), Material(color, 0.08, (5, 5, 5), ink=0.14))
    return leaves.with_columns(NORMAL, unit(normals).repeat(6, 0))


def _shaded(rng: Rng, leaves: Mesh, shades: Shades, exposure: Array) -> Mesh:
    exposure = (exposure + rng.normal(0, 0.09, len(exposure))).repeat(6)
    return leaves.tinted(shades[0], -exposure).tinted(shades[2], exposure)


def _clump(rng: Rng, radius: float, shades: Shades, leaf: float, lightness: float) -> Mesh:
    outward = unit(rng.normal(size=(int(13 * (radius / leaf) ** 2) + 90, 3)))
    size = radius * np.array([1, 1, 0.78])
    bases = outward * size * rng.uniform(0.82, 1.02, (len(outward), 1))
    droop = rng.normal(0, 0.6, outward.shape) + np.array([0, 0, -0.6])
    along = droop - outward * (droop * outward).sum(1, keepdims=True)
    tips = bases + unit(unit(along) + outward * 0.45) * leaf
    normals = outward + rng.normal(0, 0.11, outward.shape)
    leaves = _leaves(bases, tips, normals, leaf * 0.36, shades[1])
    core = ball(size * 0.84, Material(shades[0], ink=0)).tinted(shades[1], 0.4)
    return core + _shaded(rng, leaves, shades, outward[:, 2] * 0.8 + lightness)


def roots(rng: Rng) -> Mesh:
    root = tube([(0.05, 0, 0.3), (0.13, 0, 0.09), (0.23, 0, 0)], (0.09, 0.04), BARK)
    return merge(root.turned(z=72 * step + rng.uniform(-15, 15)) for step in range(5))


def _broadleaf(
    rng: Rng, crown: tuple[float, float], centre: float, taper: float, shades: Shades
) -> Mesh:
    """`crown` is its radius and half height; `taper` narrows it toward the top."""
    fork = np.array([0.03, -0.02, centre - crown[1] * (0.9 - taper * 0.3)])
    trunk = tube([(0, 0, 0), (-0.03, 0.03, fork[2] * 0.5), fork], (0.17, 0.125), BARK)
    trunk += roots(rng)
    parts = [trunk.tinted(MOSS, 0.45 - trunk.points[:, 2] * 1.5)]
    parts.append(_clump(rng, crown[0] * 0.66, shades, 0.15, -0.5).at(z=centre))
    count = round(25 * crown[1])
    for step in range(count):
        rise, angle = 1 - 1.45 * (step + 0.3) / count, step * 2.4 + rng.uniform(-0.25, 0.25)
        reach = np.sqrt(1 - rise**2) * crown[0] * (1 - taper * rise) * rng.uniform(0.85, 1.12)
        spot = np.array([reach * np.cos(angle), reach * np.sin(angle), centre + rise * crown[1]])
        lightness = rise * 0.3 - 0.05 + rng.uniform(-0.15, 0.15)
        parts.append(
            _clump(rng, rng.uniform(0.28, 0.46) * (1 - taper * 0.4), shades, 0.14, lightness).at(
                *spot
            )
        )
        if rise < 0:
            elbow = (fork + spot) / 2 - (0, 0, 0.08)
            parts.append(tube([fork - (0, 0, 0.15), elbow, spot], (0.085, 0.035), BARK))
    return merge(parts)


def oak(rng: Rng) -> Mesh:
    return _broadleaf(rng, (0.8, 0.74), 1.75, 0, SUMMER)


def oak2(rng: Rng) -> Mesh:
    return _broadleaf(rng, (0.62, 1.12), 1.72, 0.45, AUTUMN)


def pine(rng: Rng) -> Mesh:
    parts = [lathe([(0.13, 0), (0.11, 0.5), (0.02, 2.9)], BARK), roots(rng).scaled(0.9)]
    for radius, top in zip(np.linspace(0.8, 0.16, 7), np.linspace(1.35, 3.25, 7), strict=True):
        drop, count = 0.26 + radius * 0.5, int(1100 * radius**1.4)
        skirt = [(radius * 0.74, top - drop * 0.88), (radius * 0.35, top - drop * 0.55), (0, top)]
        parts.append(lathe(skirt, Material(NEEDLES[0], ink=0)))
        angle, out = rng.uniform(0, 2 * np.pi, count), np.sqrt(rng.random(count))
        # Each tier is a star of boughs rather than a plain cone.
        bough = np.cos(angle * int(5 + radius * 7) + rng.uniform(0, 6))
        outward = np.column_stack([np.cos(angle), np.sin(angle), np.zeros(count)])
        bases = outward * (out * radius * (0.78 + 0.13 * bough))[:, None]
        bases[:, 2] = top - drop * out**0.85 * (0.84 + 0.05 * bough)
        tips = bases + 0.19 * unit(outward + rng.normal((0, 0, -0.75), 0.22, bases.shape))
        needles = _leaves(bases, tips, outward + np.array([0, 0, 0.8]), 0.03, NEEDLES[1])
        parts.append(_shaded(rng, needles, NEEDLES, out * 1.5 - 1.05 + bough * 0.22))
    return merge([*parts, limb((0, 0, 3.1), (0, 0, 3.4), (0.05, 0.008), Material(NEEDLES[1]))])


def bush(rng: Rng) -> Mesh:
    parts = []
    berry = ball(0.026, Material(0xD83C2A, 0, gloss=0.5, ink=0))
    for *spot, radius in (
        (0.17, -0.15, 0.18, 0.21),
        (-0.13, 0.2, 0.18, 0.21),
        (0.15, 0.15, 0.13, 0.19),
        (-0.05, -0.05, 0.38, 0.25),
    ):
        parts.append(_clump(rng, radius, SUMMER, 0.1, 0.05).at(*spot))
        for outward in unit(rng.normal((0.5, 0.5, 0.5), 0.6, (4, 3))):
            parts.append(berry.at(*(spot + outward * radius * (1.1, 1.1, 0.92))))
    return merge(parts)


def _blade(rng: Rng, height: float, width: float, material: Material) -> Mesh:
    """A long leaf that arches away from its root in a random direction."""
    t = np.linspace(0, 1, 6)[:, None]
    arch = rng.uniform(0.15, 0.55) * height
    across = np.array([-1, 0, 1]) * width * (1 - t**2.5)
    grid = np.stack(np.broadcast_arrays(arch * t**2 + abs(across), across, height * t), -1)
    blade = surface(grid, material.varied(rng, 0.2))
    blade = blade.tinted(0xC4CC68, blade.points[:, 2] / height * 0.7)
    return blade.turned(z=rng.uniform(0, 360))


def _spots(rng: Rng, count: int, radius: float) -> Array:
    """Points spread over a disc of ground like the seeds of a sunflower."""
    steps = np.arange(count) + 0.5
    angles = steps * 2.4 + rng.uniform(-0.3, 0.3, count)
    reach = radius * np.sqrt(steps / count)
    return np.column_stack([reach * np.cos(angles), reach * np.sin(angles), np.zeros(count)])


def flowers(rng: Rng) -> Mesh:
    leaf = replace(STALK, color=0x3A7030)
    parts = [_blade(rng, rng.uniform(0.1, 0.2), 0.022, leaf).at(*s) for s in _spots(rng, 60, 0.3)]
    for index, spot in enumerate(_spots(rng, 12, 0.32)):
        color = (0xFAF4E0, 0xE8503A, 0xF8D048, 0x84A8F0)[index % 4]
        petals = ball((0.03, 0.023, 0.01), Material(color, 0, unlit=0.3, ink=0)).at(0.033)
        head = petals.repeated_around(5) + ball(0.018, replace(GOLD, gloss=0, ink=0)).at(z=0.008)
        top = spot * 1.1 + (0, 0, rng.uniform(0.18, 0.32))
        parts.append(head.turned(y=25, z=rng.uniform(0, 110)).at(*top))
        parts.append(limb(spot, top - (0, 0, 0.01), 0.009, STALK))
    return merge(parts)


def tuft(rng: Rng) -> Mesh:
    leaf = replace(STALK, color=0x5C9838, unlit=0.6)
    # Tallest in the middle, which makes a mound of what would be a brush.
    blades = merge(
        _blade(rng, rng.uniform(0.34, 0.54) - np.linalg.norm(spot), 0.028, leaf).at(*spot)
        for spot in _spots(rng, 34, 0.15)
    ).scaled(1.3, 1.3, 1)
    # Darker than turf at the root and paler at the tip, or it would vanish there.
    heights = blades.points[:, 2]
    return blades.tinted(0x285228, 0.85 - heights * 5).tinted(0xC8D470, heights * 2.5 - 0.35)


def reeds(rng: Rng) -> Mesh:
    leaf = replace(STALK, color=0x588C3C, unlit=0.5, ink=0.1)
    parts = [_blade(rng, rng.uniform(0.3, 0.7), 0.028, leaf).at(*s) for s in _spots(rng, 26, 0.26)]
    for spot in _spots(rng, 6, 0.22):
        top = spot * 1.5 + (0, 0, rng.uniform(0.72, 0.98))
        parts.append(limb(spot, top, (0.012, 0.006), replace(STALK, color=0x90A048)))
        parts.append(limb(spot + (top - spot) * 0.78, spot + (top - spot) * 0.91, 0.026, LEATHER))
    return merge(parts)
