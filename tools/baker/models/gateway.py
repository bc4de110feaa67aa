"""The arched door that closes a gap in a wall."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from baker.mesh import Mesh, Rng, merge
from baker.models.joinery import door_leaf
from baker.models.palette import PALE_STONE, SOOT, STONE
from baker.models.stones import mossy
from baker.shapes import box, lathe

DRESSED = replace(PALE_STONE, color=0xD2C4A2)
HALF_WIDTH = 0.35  # of the passage, which runs along x
SPRING = 0.9  # the height at which the arch starts to curve
COURSE = 0.25


def _masonry(rng: Rng) -> Mesh:
    """Six courses that fill the cell, thickening toward the top to back the arch."""
    blocks = []
    for row, thickness in enumerate((0.1, 0.1, 0.1, 0.1, 0.22, 0.37)):
        joints = (-0.48, 0, 0.48) if row % 2 else (-0.48, -0.2, 0.2, 0.48)
        spans = [(-0.5, thickness - 0.5), (0.5 - thickness, 0.5)]
        if row == 5:
            spans.append((thickness - 0.5, 0.5 - thickness))
        blocks += [
            box((end - start, right - left, COURSE), STONE.varied(rng), 0.02).at(
                (start + end) / 2, (left + right) / 2, (row + 0.5) * COURSE
            )
            for start, end in pairwise(joints)
            for left, right in spans
        ]
    return merge(blocks)


def _arch(rng: Rng) -> Mesh:
    """Paler jambs and seven wedges, standing proud of the +x face."""
    inner, outer = HALF_WIDTH, 0.49
    stones = [
        box((0.14, outer - inner, SPRING / 4), DRESSED.varied(rng, 0.07), 0.02).at(0.46, y, z)
        for y in np.array([-1, 1]) * (inner + outer) / 2
        for z in (np.arange(4) + 0.5) * SPRING / 4
    ]
    for index, (start, end) in enumerate(pairwise(np.linspace(90, 270, 8))):
        reach, front = (outer + 0.06, 0.55) if index == 3 else (outer, 0.53)  # the keystone
        section = [(inner, 0.39), (reach, 0.39), (reach, front), (inner, front), (inner, 0.39)]
        wedge = lathe(np.repeat(section, 2, 0)[1:-1], DRESSED.varied(rng), (start + 1, end - 1), 2)
        stones.append(wedge.turned(y=90).at(z=SPRING))
    return merge(stones)


def door(rng: Rng) -> list[Mesh]:
    """Shut, then open."""
    frame = mossy(_masonry(rng) + _arch(rng).repeated_around(2), 0.35)
    leaf = door_leaf(rng, HALF_WIDTH, SPRING + HALF_WIDTH).at(y=HALF_WIDTH / 2)
    # Open leaves are dimmed, or from the side they would look like a shut door.
    states = (leaf, leaf.turned(z=90).tinted(SOOT.color, 0.4))
    # A pair of leaves at each face, since one in the middle would be lost in so deep a passage.
    return [
        (frame + swung.at(0.44, -HALF_WIDTH).paired().repeated_around(2)).turned(z=90)
        for swung in states
    ]
