"""Things that shine without burning: crystals, the shrine and the portal."""

from dataclasses import replace

import numpy as np

from baker.lighting import SUN
from baker.mesh import Material, Mesh, Rng, merge
from baker.models.palette import GOLD, PALE_STONE, SOOT, STONE
from baker.models.stones import crag, mossy, stone_ring
from baker.shapes import box, drum, facets, lathe, ring, surface, tube

PORTAL_FRAMES = 12
KERB_HEIGHT = 0.06  # low enough to be drawn as part of the ground
RUNE = Material(0x7CF0F0, 0, unlit=1, ink=-1)


def _gem(profile: list[tuple[float, float]], color: int) -> Mesh:
    """Six flat sides through (radius, z) points, paler toward the tip."""
    faceted = lathe(profile, RUNE, sides=6)
    gem = facets(faceted.points[faceted.triangles], Material(color, 0.05, gloss=0.8, unlit=0.5))
    return gem.tinted(0xE0FCFF, (gem.points[:, 2] / profile[-1][1]).clip(0) ** 2 * 0.75)


def _lit_within(gems: Mesh) -> Mesh:
    """Each facet gets a shade of its own, or at night the gems would merge into one flat shape."""
    return gems.tinted(0x1448A0, 0.4 - 0.55 * gems.normals @ SUN).shining(0.95)


def crystal(rng: Rng) -> Mesh:
    shards = []
    # Height, lean and the direction of the lean.
    for height, tilt, heading in (
        (0.95, 6, 200),
        (0.68, 27, -50),
        (0.6, 31, 140),
        (0.42, 42, 15),
        (0.36, 48, 85),
    ):
        radius = 0.045 + height * 0.09
        shard = _gem([(radius * 0.7, 0), (radius, height * 0.74), (0, height)], 0x48B4F4)
        shards.append(shard.turned(z=rng.uniform(0, 60)).turned(y=tilt).at(0.07).turned(z=heading))
    rubble = [crag(rng, (0.14, 0.13, 0.1)).at(0.2).turned(z=50 + 72 * step) for step in range(5)]
    return _lit_within(merge(shards)) + merge(rubble).tinted(0x48586C, 0.6)


def shrine(rng: Rng) -> Mesh:
    horn = tube(
        [(0.17, 0, 0.72), (0.29, 0, 0.86), (0.32, 0, 1.04), (0.26, 0, 1.24)], (0.045, 0.014), GOLD
    )
    glyph = box((0.02, 0.08, 0.08), RUNE, 0).turned(x=45) + box((0.02, 0.022, 0.26), RUNE, 0)
    parts = [
        stone_ring(rng, 0.49, 0.12, 11),
        drum(0.39, 0, 0.2, PALE_STONE, 24),
        box((0.46, 0.46, 0.08), STONE, 0.02).at(z=0.23),
        box((0.35, 0.35, 0.5), PALE_STONE, 0.02).at(z=0.45),
        glyph.at(0.172, 0, 0.44).repeated_around(4).shining(),
        box((0.44, 0.44, 0.08), STONE, 0.02).at(z=0.7),
        ring(0.14, 0.03, GOLD).at(z=0.76) + drum(0.13, 0.7, 0.76, RUNE).shining(),
        horn.turned(z=-45).repeated_around(2),
        _lit_within(_gem([(0, -0.26), (0.16, 0), (0, 0.42)], 0x38D0E4).turned(z=8)).at(z=1.12),
    ]
    return mossy(merge(parts), 0.25)


def _rune(rng: Rng) -> Mesh:
    """A stem along x with two twigs."""
    strokes = [[(-0.065, -0.02, 0), (0.065, -0.02, 0)]]
    for _ in range(2):
        start, end = rng.choice([-0.06, 0, 0.06], 2, replace=False)
        strokes.append([(start, -0.02, 0), (end, rng.choice([-0.07, 0.05, 0.05]), 0)])
    return merge(tube(stroke, (0.011, 0.011), RUNE) for stroke in strokes)


def _band(inner: float, outer: float, material: Material) -> Mesh:
    return lathe([(outer, 0), (inner, 0)], material, sides=48)


def _vortex(phase: float) -> Mesh:
    radius, angle = np.meshgrid(
        np.linspace(0.52, 0.001, 24), np.linspace(0, 2 * np.pi, 97), indexing="ij"
    )
    grid = np.stack([radius * np.cos(angle), radius * np.sin(angle), 0 * radius + 0.002], -1)
    arms = (0.5 + 0.5 * np.sin(3 * angle + 20 * radius + phase)) ** 2
    pool = surface(grid, replace(RUNE, color=0x143C9C)).tinted(0x40B8F8, arms * (1.2 - radius))
    return pool.tinted(0xE8FFFF, np.exp(-((radius / 0.15) ** 2)) * 1.1)


def portal(rng: Rng) -> list[Mesh]:
    """A whirlpool that drains inward, while a pulse runs round the runes on its kerb."""
    slate = Material(0x485064, 0.14, (9, 9, 9))
    kerb = []
    for angle in range(0, 360, 30):
        edge, top = rng.uniform(0.78, 0.83), KERB_HEIGHT
        section = [(edge, 0), (edge, top - 0.02), (edge - 0.02, top), (0.54, top), (0.52, 0)]
        stone = lathe(np.repeat(section, 2, 0), slate.varied(rng, 0.14), (-13.8, 13.8), 3)
        kerb.append(stone.turned(z=angle))
    slab = merge(kerb) + _band(0.5, 0.77, SOOT)
    runes = merge(_rune(rng).at(0.66).turned(z=angle) for angle in range(0, 360, 30))
    marks = runes.at(z=KERB_HEIGHT) + _band(0.49, 0.53, RUNE).at(z=0.004)
    bearing = np.arctan2(marks.points[:, 1], marks.points[:, 0])
    frames = []
    for phase in np.arange(PORTAL_FRAMES) * 2 * np.pi / PORTAL_FRAMES:
        pulse = np.cos(2 * bearing + phase)
        pulsing = marks.tinted(0xF0FFFF, pulse * 0.8).tinted(0x40B0F8, -pulse * 0.7)
        frames.append(slab + (pulsing + _vortex(phase)).shining())
    return frames
