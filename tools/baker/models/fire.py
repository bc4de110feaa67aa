"""Flames and what holds them."""

import numpy as np

from baker.mesh import Material, Mesh, Rng, merge
from baker.models.palette import GOLD, IRON, SOOT, WOOD
from baker.shapes import ball, lathe, limb, ring, surface, tube

FLAME_FRAMES = 6
PHASES = np.arange(FLAME_FRAMES) * 2 * np.pi / FLAME_FRAMES


def _tongue(height: float, width: float, phase: float, color: int, tip: int) -> Mesh:
    t, angles = np.linspace(0, 1, 12)[:, None], np.linspace(0, 2 * np.pi, 11)
    radius = width * np.sin(np.pi * t**0.55) * (1 + 0.18 * np.sin(t * 9 - phase))
    sway = 0.04 * t * np.sin(t * 6 - phase)
    x, y = radius * np.cos(angles) + sway, radius * np.sin(angles) - sway
    grid = np.stack(np.broadcast_arrays(x, y, t * height * (1 + 0.14 * np.sin(phase))), -1)
    flame = surface(grid, Material(color, 0, unlit=1, ink=-1))
    return flame.tinted(tip, flame.points[:, 2] / height).shining()


def flame(phase: float) -> Mesh:
    # Hotter layers sit nearer the camera, so that they show through the cooler ones.
    return merge(
        [
            _tongue(0.44, 0.105, phase, 0xFF9A20, 0xE8481A),
            _tongue(0.26, 0.055, phase + 2.1, 0xFF9A20, 0xE8481A).at(0.05, -0.05),
            _tongue(0.27, 0.055, phase + 4.2, 0xFF9A20, 0xE8481A).at(-0.05, 0.05),
            _tongue(0.3, 0.07, phase, 0xFFE060, 0xFFAC28).at(0.045, 0.045, 0.05),
            _tongue(0.16, 0.042, phase + 1, 0xFFFCE0, 0xFFE878).at(0.08, 0.08, 0.1),
        ]
    )


def torch(rng: Rng) -> list[Mesh]:
    foot = tube([(0.14, 0, 0.015), (0.06, 0, 0.1), (0.035, 0, 0.26)], (0.022, 0.018), IRON)
    prong = tube([(0.03, 0, 0.86), (0.1, 0, 0.96), (0.125, 0, 1.1)], (0.018, 0.012), IRON)
    stand = merge(
        [
            limb((0, 0, 0), (0, 0, 0.95), 0.036, WOOD.varied(rng)),
            foot.repeated_around(4),
            prong.turned(z=15).repeated_around(6),
            lathe([(0.04, 0.88), (0.1, 0.97), (0.105, 1.02), (0, 1.02)], IRON),
            *(ring(0.04, 0.016, IRON).at(z=z) for z in (0.27, 0.82)),
        ]
    )
    return [stand + flame(phase).at(z=0.99) for phase in PHASES]


def brazier(rng: Rng) -> list[Mesh]:
    leg = [(0.27, 0, 0.015), (0.2, 0, 0.06), (0.12, 0, 0.26), (0.22, 0, 0.44), (0.31, 0, 0.62)]
    bowl = lathe([(0.04, 0.33), (0.18, 0.38), (0.27, 0.52), (0.25, 0.52), (0, 0.46)], IRON)
    stand = tube(leg, (0.03, 0.02), IRON).repeated_around(4) + bowl
    stand += ring(0.27, 0.022, GOLD).at(z=0.52) + ring(0.12, 0.018, GOLD).at(z=0.24)
    coals = merge(
        ball(0.052, SOOT).tinted(0xFF6018, rng.random()).at(0.18, 0, 0.52).turned(z=angle)
        for angle in range(0, 360, 30)
    )
    hearth = stand + coals.shining()

    def blaze(phase: float) -> Mesh:
        flanks = [flame(phase + side * 2).at(0.1 * side, -0.1 * side) for side in (-1, 1)]
        return merge([*flanks, flame(phase).scaled(1.35).at(0.03, 0.03)]).at(z=0.5)

    return [hearth + blaze(phase) for phase in PHASES]
