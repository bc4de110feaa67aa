"""Wooden parts of buildings. Each faces +x, with its back on the wall at x = 0."""

import numpy as np

from baker.mesh import Material, Mesh, Rng, merge
from baker.models.palette import GOLD, IRON, LAMPLIGHT, PALE_STONE, SOOT, TIMBER, WOOD
from baker.shapes import ball, beam, box, ring

GLASS = Material(0x6890A8, 0.35, (9, 9, 9), unlit=0.55, emission=LAMPLIGHT)


def boards(rng: Rng, width: float, height: float, count: int, wood: Material = WOOD) -> Mesh:
    """Upright boards side by side, centred on y = 0."""
    pitch = width / count
    return merge(
        box((0.05, pitch - 0.008, height), wood.varied(rng)).at(0, y, height / 2)
        for y in (np.arange(count) + 0.5) * pitch - width / 2
    ) + box((0.02, width - 0.02, height - 0.02), SOOT).at(z=height / 2)


def door_leaf(rng: Rng, width: float, height: float) -> Mesh:
    """Boards with straps and a ring on both sides."""
    strap = box((0.075, width * 0.94, 0.06), IRON)
    strap += merge(
        ball((0.052, 0.016, 0.016), IRON).tinted(0xA0A4A8, 0.6).at(y=y)
        for y in np.linspace(-0.38, 0.38, 4) * width
    )
    handle = ring(0.045, 0.013, GOLD).turned(y=90).at(0.04, width * 0.28, height * 0.47)
    ironwork = [strap.at(z=height * 0.22), strap.at(z=height * 0.76), handle.scaled(-1, 1, 1)]
    return merge([boards(rng, width, height, 5), handle, *ironwork])


def _frame(width: float, height: float, thickness: float) -> Mesh:
    jamb = beam((0.02, width / 2, 0), (0.02, width / 2, height), (0.1, thickness), TIMBER)
    lintel = box((0.12, thickness, width + thickness * 2), TIMBER).turned(x=90)
    return jamb.paired() + lintel.at(0.02, 0, height)


def doorway(rng: Rng, height: float) -> Mesh:
    step = box((0.2, 0.8, 0.08), PALE_STONE, 0.02).at(0, 0, 0.04)
    return door_leaf(rng, 0.56, height).at(0.035) + _frame(0.62, height, 0.085) + step


def window(rng: Rng, shuttered: bool = False) -> Mesh:
    """A leaded window whose sill is at z = 0. Shutters, in team colour, come with a flower box."""
    parts = [box((0.04, 0.32, 0.38), GLASS).at(0.01, 0, 0.19), _frame(0.34, 0.38, 0.045)]
    parts += [
        box(size, WOOD).at(0.03, 0, 0.19) for size in ((0.03, 0.025, 0.38), (0.03, 0.32, 0.025))
    ]
    parts.append(box((0.14, 0.44, 0.045), TIMBER).at(0.03))
    if shuttered:
        shutter = boards(rng, 0.16, 0.38, 2, Material(0xB804B8, 0.1, WOOD.grain, team=True))
        parts += [shutter.at(0.04, 0.28).paired(), box((0.11, 0.42, 0.09), WOOD).at(0.08, 0, -0.06)]
        for y in np.linspace(-0.18, 0.18, 6):
            parts.append(ball(0.05, Material(0x4E8434, 0.3, ink=0)).at(0.1, y, 0))
            bloom = Material(int(rng.choice([0xE8503A, 0xF8D048, 0xFAF0DC])), ink=0)
            parts.append(ball(0.028, bloom).at(0.135, y, rng.uniform(0.01, 0.06)))
    return merge(parts)


def framing(rng: Rng, length: float, bottom: float, top: float, bays: str) -> Mesh:
    """Half-timbering with a character a bay: `/` and `\\` lean a brace, `x` crosses two."""
    posts = np.linspace(-length / 2 + 0.02, length / 2 - 0.02, len(bays) + 1)
    members = [((y, bottom), (y, top), 0.1) for y in posts]
    members += [((posts[0], z), (posts[-1], z), 0.09) for z in (bottom, top)]
    for bay, left, right in zip(bays, posts, posts[1:], strict=False):
        if bay in "/x":
            members.append(((left, bottom), (right, top), 0.07))
        if bay in "\\x":
            members.append(((right, bottom), (left, top), 0.065))
    return merge(
        beam((0, *start), (0, *end), (size * 0.8, size), TIMBER.varied(rng))
        for start, end, size in members
    )
