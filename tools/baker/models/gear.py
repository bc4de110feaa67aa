"""What figures carry and wear. Weapons point up from a grip at the origin, edge toward +x."""

import numpy as np

from baker.mesh import Material, Mesh, merge
from baker.models.palette import (
    BARK,
    BLADE,
    DARK_LEATHER,
    GOLD,
    IRON,
    IVORY,
    LINEN,
    PALE_WOOD,
    STEEL,
    TEAM_CLOTH,
    WOOD,
)
from baker.models.poses import Pose
from baker.shapes import ball, box, lathe, limb, plate, ring, surface, tube


def _haft(bottom: float, top: float, wood: Material = PALE_WOOD) -> Mesh:
    return limb((0, 0, bottom), (0, 0, top), 0.017, wood)


def sword() -> Mesh:
    blade = plate(
        [(-0.036, 0.07), (0.036, 0.07), (0.042, 0.44), (0, 0.53), (-0.042, 0.44)], 0.022, BLADE
    )
    guard = limb((0, -0.085, 0.07), (0, 0.085, 0.07), 0.02, GOLD)
    return (blade + guard + ball(0.028, GOLD).at(z=-0.08)).turned(z=60)


def spear() -> Mesh:
    point = plate([(0, 0.46), (0.045, 0.54), (0, 0.69), (-0.045, 0.54)], 0.028, BLADE).turned(z=45)
    return _haft(-0.44, 0.5) + point + limb((0, 0, 0.4), (0, 0, 0.45), (0.036, 0.02), TEAM_CLOTH)


def axe() -> Mesh:
    bit = plate(
        [(-0.03, 0.3), (0.13, 0.24), (0.15, 0.32), (0.13, 0.41), (-0.03, 0.37)], 0.028, BLADE
    )
    return _haft(-0.1, 0.4) + bit.turned(z=-70)


def cleaver() -> Mesh:
    blade = plate([(-0.02, 0.06), (0.035, 0.06), (0.09, 0.27), (-0.04, 0.38)], 0.02, BLADE)
    return _haft(-0.06, 0.08, DARK_LEATHER) + blade.turned(z=-60)


def club() -> Mesh:
    spike = limb((0.07, 0, 0), (0.17, 0, 0), (0.032, 0.005), IVORY)
    parts = [limb((0, 0, -0.1), (0, 0, 0.5), (0.035, 0.115), BARK).tinted(0xA87844, 0.4)]
    parts += [spike.repeated_around(5).turned(z=z * 300).at(z=z) for z in (0.41, 0.53)]
    return merge([*parts, ring(0.09, 0.02, IRON).at(z=0.3)])


def round_shield(radius: float) -> Mesh:
    face = lathe([(radius, 0), (radius * 0.6, 0.028), (0, 0.04)], TEAM_CLOTH)
    back = lathe([(0, -0.01), (radius, -0.005)], WOOD)
    boss = ball((0.052, 0.052, 0.04), STEEL).at(z=0.035)
    studs = ball(0.014, LINEN).at(radius * 0.68, 0, 0.022).repeated_around(6)
    return merge([face, back, boss, studs, ring(radius, 0.016, STEEL)]).turned(y=90)


def heater_shield() -> Mesh:
    half = [(0.135, 0.15), (0.135, 0), (0.09, -0.12)]
    outline = [(0, 0.175), *half, (0, -0.21), *((-y, z) for y, z in reversed(half))]
    rim = tube([(0, y, z) for y, z in outline + outline[:1]], (0.017, 0.017), GOLD)
    star = plate([(0, 0.1), (0.06, 0.01), (0, -0.1), (-0.06, 0.01)], 0.03, LINEN).at(0.025)
    return plate(outline, 0.035, TEAM_CLOTH) + rim + star


def skirt(radius: float, waist: float, length: float, cloth: Material, hem: Material) -> Mesh:
    """Pleated cloth that hangs from z = 0 and flares from `waist` to `radius`."""
    down, angles = np.linspace(1, 0, 4)[:, None], np.linspace(0, 2 * np.pi, 49)
    reach = (waist + (radius - waist) * down**0.7) * (1 + 0.05 * down * np.cos(angles * 8))
    rows = np.broadcast_arrays(reach * np.cos(angles), reach * np.sin(angles), -length * down)
    grid = np.stack(rows, -1)
    band = np.stack([grid[0], grid[0] + (grid[1] - grid[0]) * 0.5]) * (1.03, 1.03, 1)
    return surface(grid, cloth) + surface(band, hem)


def belt(radius: float, depth: float, buckle: Material) -> Mesh:
    """A belt round a waist that is `depth` times as deep as it is wide."""
    band = lathe([(radius, -0.024), (radius + 0.006, 0), (radius, 0.024)], DARK_LEATHER)
    return band.scaled(depth, 1, 1) + box((0.03, 0.06, 0.056), buckle).at(radius * depth)


def cape(pose: Pose) -> Mesh:
    down, across = np.meshgrid(np.linspace(0, 1, 10), np.linspace(-1, 1, 21), indexing="ij")
    folds = 0.024 * down * np.cos(across * 9 + np.sin(pose.ripple))
    wave = 0.05 * pose.wind * down * np.sin(down * 6 - pose.ripple * 2 + across)
    x = -0.05 - 0.11 * down**0.35 - (0.06 + 0.36 * pose.wind) * down**1.4
    x += 0.085 * across**2 + folds + wave
    y = across * (0.12 + 0.13 * down**0.5 + 0.08 * down * pose.fall / 90)
    z = 0.385 - down * (0.66 - 0.2 * max(pose.wind, 0)) + 0.04 * down * across**2
    grid = np.stack([x, y, z], -1)
    return surface(grid, TEAM_CLOTH) + tube(grid[-1], (0.011, 0.011), GOLD)
