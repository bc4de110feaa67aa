"""Small built things: furniture of the village and of the dungeon."""

from itertools import pairwise

import numpy as np

from baker.mesh import Material, Mesh, Rng, merge
from baker.models.joinery import boards, door_leaf
from baker.models.palette import GOLD, IRON, PALE_STONE, PALE_WOOD, ROPE, SOOT, STONE, TIMBER, WOOD
from baker.models.stones import mossy, stone_ring
from baker.shapes import ball, beam, box, drum, facets, lathe, limb, ring, surface, tube

BRIDGE_DECK = 0.1
FLAME_FRAMES = 6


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


def _tongue(height: float, width: float, phase: float, color: int, tip: int) -> Mesh:
    t, angles = np.linspace(0, 1, 12)[:, None], np.linspace(0, 2 * np.pi, 11)
    radius = width * np.sin(np.pi * t**0.55) * (1 + 0.18 * np.sin(t * 9 - phase))
    sway = 0.04 * t * np.sin(t * 6 - phase)
    x, y = radius * np.cos(angles) + sway, radius * np.sin(angles) - sway
    grid = np.stack(np.broadcast_arrays(x, y, t * height * (1 + 0.14 * np.sin(phase))), -1)
    flame = surface(grid, Material(color, 0, glow=1, ink=-1))
    return flame.tinted(tip, flame.points[:, 2] / height)


def _flame(phase: float) -> Mesh:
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
    phases = np.arange(FLAME_FRAMES) * 2 * np.pi / FLAME_FRAMES
    return [stand + _flame(phase).at(z=0.99) for phase in phases]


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


def _crystal(radius: float, height: float) -> Mesh:
    gem = Material(0x38C8E0, 0.05, gloss=0.8, glow=0.5, ink=0)
    a, b = (radius, 0, 0), (radius / 2, radius * 0.866, 0)
    faces = facets(np.array([[a, b, (0, 0, height * 0.62)], [b, a, (0, 0, -height * 0.38)]]), gem)
    crystal = faces.repeated_around(6).turned(z=8)
    return crystal.tinted(0xE0FCFF, crystal.points[:, 2] / height * 1.1)


def shrine(rng: Rng) -> Mesh:
    rune = Material(0x7CF0F0, 0, glow=1, ink=0)
    horn = tube(
        [(0.17, 0, 0.72), (0.29, 0, 0.86), (0.32, 0, 1.04), (0.26, 0, 1.24)], (0.045, 0.014), GOLD
    )
    glyph = box((0.02, 0.08, 0.08), rune, 0).turned(x=45) + box((0.02, 0.022, 0.26), rune, 0)
    parts = [
        stone_ring(rng, 0.49, 0.12, 11),
        drum(0.39, 0, 0.2, PALE_STONE, 24),
        box((0.46, 0.46, 0.08), STONE, 0.02).at(z=0.23),
        box((0.35, 0.35, 0.5), PALE_STONE, 0.02).at(z=0.45),
        glyph.at(0.172, 0, 0.44).repeated_around(4),
        box((0.44, 0.44, 0.08), STONE, 0.02).at(z=0.7),
        ring(0.14, 0.03, GOLD).at(z=0.76) + drum(0.13, 0.7, 0.76, rune),
        horn.turned(z=-45).repeated_around(2),
        _crystal(0.16, 0.68).at(z=1.12),
    ]
    return mossy(merge(parts), 0.25)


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


def door(rng: Rng) -> list[Mesh]:
    """Shut, then open. Two narrow leaves can swing back without leaving the cell."""
    jambs = [
        box((0.3 + 0.04 * (row % 2), 0.12, 0.255), STONE.varied(rng), 0.02).at(
            0, y, 0.13 + row * 0.26
        )
        for y in (-0.44, 0.44)
        for row in range(5)
    ]
    lintel = [box((0.34, 0.4, 0.2), STONE.varied(rng), 0.02).at(0, y, 1.4) for y in (-0.3, 0.3)]
    frame = merge([*jambs, *lintel, box((0.39, 0.21, 0.24), PALE_STONE, 0.02).at(z=1.38)])
    leaf = door_leaf(rng, 0.38, 1.29).at(y=0.19)
    return [
        (frame + leaf.turned(z=swing).at(0.08, -0.38).paired()).turned(z=90) for swing in (0, -86)
    ]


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
