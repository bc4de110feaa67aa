"""What a castle and its vaults are furnished with. Each front faces +y, as a building's does."""

from dataclasses import replace

import numpy as np

from baker.mesh import EMISSION, TEAM, Material, Mesh, Rng, merge
from baker.models import characters, fire
from baker.models.joinery import boards
from baker.models.palette import (
    GOLD,
    IRON,
    IVORY,
    LAMPLIGHT,
    PALE_STONE,
    PALE_WOOD,
    SOOT,
    STONE,
    TIMBER,
    WOOD,
)
from baker.models.stones import crag, mossy, stone_wall
from baker.shapes import ball, beam, box, drum, limb, ring, surface, tube

WALL = -0.5  # what hangs on a wall is drawn from the middle of the tile in front of it
CRIMSON = Material(0x9C2A20, 0.08)


def _on_wall(model: Mesh) -> Mesh:
    """Hang a model whose back is at x = 0 on the wall."""
    return model.at(WALL).turned(z=90)


def sconce(rng: Rng) -> list[Mesh]:
    holder = box((0.04, 0.14, 0.34), IRON).at(0.02, 0, 1.02)
    holder += limb((0.03, 0, 0.9), (0.2, 0, 1.24), (0.022, 0.04), WOOD.varied(rng))
    holder += limb((0, 0, 1.14), (0.14, 0, 1.14), 0.016, IRON)
    holder += (drum(0.06, -0.04, 0.04, IRON) + ring(0.065, 0.016, IRON)).at(0.2, 0, 1.26)
    return [_on_wall(holder + fire.flame(phase).at(0.2, 0, 1.27)) for phase in fire.PHASES]


def banner(_: Rng) -> Mesh:
    """A crimson cloth with a swallow's tail and a gold sun."""
    across, down = np.meshgrid(np.linspace(-1, 1, 41), np.linspace(0, 1, 41))
    folds = 0.05 + 0.022 * np.sin(across * 7) * (0.3 + down)
    grid = np.stack([folds, across * 0.3, 1.85 - down * (1.1 + 0.22 * abs(across))], -1)
    cloth = surface(grid[::-1], CRIMSON)
    _, y, z = cloth.points.T
    from_sun = np.hypot(y, z - 1.4) - 0.03 * np.cos(8 * np.arctan2(y, z - 1.4))
    cloth = cloth.tinted(GOLD.color, (from_sun < 0.13) | (abs(y) > 0.265))
    rod = limb((0.06, 0, 1.86), (0.06, 0.36, 1.86), 0.02, IRON) + ball(0.04, GOLD).at(
        0.06, 0.37, 1.86
    )
    return _on_wall(cloth + rod.paired())


def window(rng: Rng) -> Mesh:
    """A narrow, arched window in a frame of pale stone."""
    glass = replace(SOOT, color=0x2C3440, emission=LAMPLIGHT)
    pane = box((0.04, 0.3, 0.6), glass).at(0.02, 0, 1.3)
    pane += drum(0.15, 0, 0.04, glass).turned(y=90).at(z=1.6)
    bars = box((0.06, 0.025, 0.75), IRON).at(0.03, 0, 1.37) + box((0.06, 0.3, 0.025), IRON).at(
        0.03, 0, 1.4
    )
    arch = [(0.21 * np.cos(a), 1.6 + 0.21 * np.sin(a), a) for a in np.linspace(0, np.pi, 5)]
    arch += [(y, z, 0) for y in (-0.21, 0.21) for z in (1.08, 1.25, 1.42)]
    frame = merge(
        box((0.1, 0.12, 0.165), PALE_STONE.varied(rng), 0.02).turned(x=np.degrees(a)).at(0.03, y, z)
        for y, z, a in arch
    )
    sill = box((0.16, 0.6, 0.08), PALE_STONE, 0.02).at(0.05, 0, 0.96)
    return _on_wall(pane + bars + frame + sill)


def battlement(rng: Rng) -> Mesh:
    """A tile's length of parapet with one merlon, along the tile's front edge."""
    face = stone_wall(rng, 1.01, 0.34) + stone_wall(rng, 0.56, 0.34).at(z=0.34)
    cap = box((0.3, 0.6, 0.07), PALE_STONE, 0.02).at(z=0.7)
    cap += box((0.26, 1, 0.05), PALE_STONE, 0.02).at(z=0.34)
    return (face.at(0.13).repeated_around(2) + cap).at(0.4).turned(z=90)


def throne(rng: Rng) -> Mesh:
    dark = replace(STONE, color=0x6C625A)
    parts = [box((0.95, 1.2, 0.14), dark.varied(rng), 0.03).at(z=0.07)]
    parts.append(box((0.75, 0.9, 0.36), dark, 0.03).at(z=0.3))
    parts.append(box((0.62, 0.66, 0.1), CRIMSON, 0.04).at(0.06, 0, 0.52))
    parts.append(box((0.18, 0.92, 1.5), dark, 0.04).at(-0.36, 0, 0.9))
    parts.append(box((0.08, 0.58, 0.9), CRIMSON, 0.04).at(-0.26, 0, 1.02))
    parts.append(drum(0.27, -0.1, 0.1, GOLD).turned(y=90).at(-0.36, 0, 1.66))
    arm = box((0.72, 0.16, 0.4), dark, 0.03).at(0, 0.44, 0.6) + ball(0.1, GOLD).at(0.3, 0.44, 0.85)
    tusk = [(-0.36, 0.42, 1.3), (-0.36, 0.64, 1.5), (-0.36, 0.68, 1.8), (-0.36, 0.54, 2.08)]
    return merge([*parts, (arm + tube(tusk, (0.09, 0.02), IVORY)).paired()]).turned(z=90)


def _carved(figure: Mesh) -> Mesh:
    """A figure with all its paint taken off."""
    stone = figure.tinted(PALE_STONE.color, 1).with_columns(EMISSION, np.zeros(3))
    stone.vertices[:, TEAM] = False
    return stone


def statue(rng: Rng) -> Mesh:
    plinth = box((0.84, 0.84, 0.14), STONE.varied(rng), 0.03).at(z=0.07)
    plinth += box((0.68, 0.68, 0.36), PALE_STONE, 0.02).at(z=0.3)
    plinth += box((0.78, 0.78, 0.09), STONE, 0.03).at(z=0.5)
    knight = _carved(characters.soldier().frames()[0]).scaled(1.25).at(z=0.54)
    return mossy((plinth + knight).turned(z=90), 0.4)


def tomb(rng: Rng) -> Mesh:
    """A stone coffin with a sword carved on its lid."""
    parts = [box((0.86, 1.7, 0.1), STONE.varied(rng), 0.03).at(z=0.05)]
    parts.append(box((0.7, 1.54, 0.4), STONE, 0.02).at(z=0.28))
    post = box((0.12, 0.12, 0.4), PALE_STONE, 0.02)
    parts += [post.at(x, y, 0.28) for x in (-0.32, 0.32) for y in (-0.74, 0, 0.74)]
    lid = box((0.84, 1.68, 0.13), PALE_STONE.varied(rng), 0.05)
    lid += box((0.09, 1.15, 0.2), STONE, 0.03) + box((0.4, 0.09, 0.2), STONE, 0.03).at(y=-0.3)
    return mossy(merge([*parts, lid.turned(z=3).at(z=0.54)]), 0.3)


def rubble(rng: Rng) -> Mesh:
    """Fallen blocks, low enough to step over."""
    blocks = [
        box(rng.uniform((0.14, 0.1, 0.08), (0.3, 0.2, 0.15)), STONE.varied(rng, 0.2), 0.025)
        .turned(*rng.normal(0, 14, 2), rng.uniform(0, 180))
        .at(*rng.normal(0, 0.2, 2), 0.05)
        for _ in range(9)
    ]
    return merge([*blocks, crag(rng, (0.16, 0.14, 0.14))])


def crates(rng: Rng) -> Mesh:
    """Two crates side by side, and a third on top."""

    def crate(size: float) -> Mesh:
        side = boards(rng, 1, 1, 4, PALE_WOOD).at(0.47)
        side += beam((0.5, 0.46, 0), (0.5, 0.46, 1), (0.08, 0.12), WOOD).paired()
        side += beam((0.5, -0.42, 0.06), (0.5, 0.42, 0.94), (0.07, 0.12), WOOD)
        side += merge(box((0.08, 1, 0.12), WOOD).at(0.5, 0, z) for z in (0.06, 0.96))
        top = [
            box((0.23, 0.94, 0.04), PALE_WOOD.varied(rng)).at(x / 8, 0, 0.98)
            for x in (-3, -1, 1, 3)
        ]
        core = box((0.9, 0.9, 0.94), TIMBER).at(z=0.47)
        return merge([side.repeated_around(4), core, *top]).scaled(size)

    return merge(
        [
            crate(0.5).at(-0.18, -0.18),
            crate(0.36).turned(z=14).at(0.27, 0.2),
            crate(0.38).turned(z=-22).at(-0.18, -0.18, 0.5),
        ]
    )
