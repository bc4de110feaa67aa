"""The house, the cottage and the tower."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from baker.mesh import Array, Material, Mesh, Rng, merge
from baker.models import joinery
from baker.models.palette import (
    GOLD,
    IRON,
    LAMPLIGHT,
    MOSS,
    PALE_STONE,
    PLASTER,
    SOOT,
    STRAW,
    TIMBER,
)
from baker.models.stones import mossy, stone_ring, stone_wall
from baker.raster import value_noise
from baker.shapes import ball, beam, box, drum, facets, lathe, limb, ring, surface

CLAY = Material(0xA85436, 0.08, ink=0.5)
SLATE = Material(0x486680, 0.08, ink=0.5)


def _four_walls(length: float, width: float, wall: Callable[[float, int], Mesh]) -> Mesh:
    """Place `wall(its length, side)` on each side, counting quarter turns from +x."""
    return merge(
        wall(span, side).at(depth / 2).turned(z=90 * side)
        for side, (span, depth) in enumerate([(width, length), (length, width)] * 2)
    )


def _tile(rng: Rng, width: float, material: Material, weathered: int) -> Mesh:
    """A roof tile lying along +x, its lower end lifted by the row beneath."""
    tile = box((0.27, width - 0.008, 0.03), material.varied(rng, 0.1))
    tile = tile.tinted(weathered, rng.random() ** 2 * 0.6)
    return tile.turned(y=-10, z=rng.normal(0, 1.5)).at(rng.normal(0, 0.008))


def tiled_roof(rng: Rng, length: float, half_width: float, rise: float) -> Mesh:
    """A gabled roof with its ridge along y and its eaves at z = 0."""
    slope, pitch = np.hypot(half_width, rise), np.degrees(np.arctan2(rise, half_width))
    count = round(length / 0.19)
    parts = [box((slope, length - 0.04, 0.05), TIMBER).at(slope / 2, 0, -0.04)]
    for row, x in enumerate(np.linspace(0.13, slope - 0.08, round(slope / 0.18))):
        for y in (np.arange(count - row % 2) + 0.5 + row % 2 / 2) * length / count - length / 2:
            parts.append(_tile(rng, length / count, CLAY, 0xC88C54).at(x, y, 0.02))
    verge = beam((0, length / 2, 0), (slope + 0.05, length / 2, 0), (0.14, 0.08), TIMBER)
    side = merge([*parts, verge.paired()]).turned(y=pitch).at(z=rise)
    caps = [
        limb((0, y, rise + 0.02), (0, y + 0.16, rise + 0.035), (0.06, 0.072), CLAY.varied(rng))
        for y in np.linspace(-length / 2 + 0.04, length / 2 - 0.2, count - 2)
    ]
    return merge([side.repeated_around(2), *caps])


def _gable(width: float, rise: float) -> Mesh:
    return facets(np.array([[(0, -width / 2, 0), (0, width / 2, 0), (0, 0, rise)]]), PLASTER)


def _chimney(rng: Rng, height: float) -> Mesh:
    stack = _four_walls(0.36, 0.36, lambda span, _: stone_wall(rng, span, height, 0.14))
    pot = lathe([(0.1, 0), (0.085, 0.16), (0.1, 0.18), (0.07, 0.18)], CLAY) + drum(
        0.075, 0, 0.17, SOOT
    )
    return stack + (box((0.44, 0.44, 0.08), PALE_STONE, 0.02) + pot).at(z=height)


def house(rng: Rng) -> Mesh:
    length, width, plinth, eaves, rise = 2.76, 1.76, 0.42, 1.62, 1.0

    def wall(span: float, side: int) -> Mesh:
        parts = [stone_wall(rng, span + 0.06, plinth).at(0.03)]
        if side % 2 == 0:
            parts.append(joinery.framing(rng, span, plinth + 0.03, eaves, "/ \\"))
            attic = _gable(span, rise) + joinery.window(rng).scaled(0.85).at(z=0.17)
            attic += beam((0, 0, 0.52), (0, 0, rise - 0.05), (0.07, 0.08), TIMBER)
            attic += beam((0, 0.3, 0), (0, 0.3, rise * 0.62), (0.07, 0.07), TIMBER).paired()
            parts += [attic.at(z=eaves), joinery.window(rng).at(z=0.85)]
        else:
            parts.append(joinery.framing(rng, span, plinth + 0.03, eaves, "   "))
            parts.append(joinery.window(rng, shuttered=True).at(0, 0.91, 0.72).paired())
            cross = joinery.framing(rng, span / 3, plinth + 0.03, eaves, "x")
            parts.append(joinery.doorway(rng, 1.15).at(0.02) if side == 1 else cross)
        return merge(parts)

    dormer = box((0.7, 0.62, 0.5), PLASTER).at(-0.35, 0, 0.25) + _gable(0.62, 0.3).at(z=0.5)
    dormer += joinery.framing(rng, 0.62, 0.02, 0.5, " ") + joinery.window(rng).scaled(0.8).at(
        z=0.13
    )
    dormer += tiled_roof(rng, 0.9, 0.4, 0.36).turned(z=90).at(-0.36, 0, 0.48)
    roof = tiled_roof(rng, length + 0.3, width / 2 + 0.14, rise + 0.14).turned(z=90)
    parts = [
        box((length, width, eaves), PLASTER).at(z=eaves / 2),
        _four_walls(length, width, wall),
        roof.at(z=eaves - 0.05),
        dormer.at(0.84, 0, eaves + 0.12).turned(z=90),
        _chimney(rng, 1.0).at(-0.85, -0.3, eaves + 0.42),
    ]
    return mossy(merge(parts), 0.35)


def _thatch(rng: Rng, half_width: float, rise: float, ridge: float) -> Mesh:
    """A hipped roof of overlapping, shaggy layers with its eaves at z = 0."""
    angles = np.linspace(0, 2 * np.pi, 361)
    cosine, sine = np.cos(angles), np.sin(angles)
    square = np.stack([cosine, sine], -1) / ((cosine**8 + sine**8) ** (1 / 8))[:, None]

    def contour(up: Array, swell: float) -> Array:
        inward = 1 - up**1.3 * 0.99
        x = square[:, 0] * (ridge + (half_width - ridge) * inward + swell)
        return np.stack([x, square[:, 1] * (half_width * inward + swell), up * rise], -1)

    parts, layers = [], 4
    for layer in range(layers):
        ragged = np.convolve(rng.normal(0, 0.016, 363), np.ones(3) / 3, "valid")
        hem = np.maximum(layer / layers + 0.03 + ragged + 0.008 * np.sin(angles * 7 + layer * 2), 0)
        top = np.full_like(hem, min((layer + 1.5) / layers, 1))
        rows = [contour(hem, -0.08) - (0, 0, 0.09), contour(hem, 0.03) - (0, 0, 0.07)]
        rows += [contour(hem + (top - hem) * t, 0.06 * (1 - t)) for t in (0, 0.3, 0.65, 1)]
        sheet = surface(np.array(rows), STRAW)
        # Streaks follow the straws down the slope, whichever side of the roof they lie on.
        streaks = np.tile(rng.normal(0, 0.16, len(angles)), len(rows))
        age = np.repeat([0.9, 0.45, -0.3, -0.05, 0.25, 0.5], len(angles)) + streaks
        age += 0.4 * value_noise(sheet.points * 2.5)
        sheet = sheet.tinted(0x6E5230, age).tinted(0xDCC07C, -age)
        parts.append(sheet.tinted(MOSS, value_noise(sheet.points * 3 + 9) * 0.9 + streaks - 0.45))
    parts.append(limb((-ridge, 0, rise - 0.02), (ridge, 0, rise - 0.02), 0.13, STRAW))
    binding = ring(0.13, 0.016, TIMBER).turned(y=90)
    return merge(parts + [binding.at(x, 0, rise - 0.02) for x in np.linspace(-ridge, ridge, 5)])


def cottage(rng: Rng) -> Mesh:
    width, eaves = 1.72, 1.5

    def wall(span: float, side: int) -> Mesh:
        parts = [stone_wall(rng, span + 0.06, 0.34).at(0.03)]
        parts.append(joinery.framing(rng, span, 0.37, eaves, "/ \\" if side % 2 else " "))
        if side == 1:
            parts.append(joinery.doorway(rng, 1.1).at(0.02))
        else:
            parts.append(joinery.window(rng, shuttered=side != 3).at(z=0.6))
        return merge(parts)

    parts = [
        box((width, width, eaves), PLASTER).at(z=eaves / 2),
        _four_walls(width, width, wall),
        _thatch(rng, 1.06, 1.08, 0.42).at(z=eaves - 0.08),
        _chimney(rng, 0.85).at(-0.35, -0.48, eaves + 0.3),
    ]
    return mossy(merge(parts), 0.35)


def _spire(rng: Rng, radius: float, rise: float) -> Mesh:
    pitch = np.degrees(np.arctan2(rise, radius))
    parts = [lathe([(0, 0), (radius, 0), (0, rise)], TIMBER, sides=32)]
    for row, t in enumerate(np.linspace(0.03, 0.88, 9)):
        reach = radius * (1 - t) + 0.03
        count = round(2 * np.pi * reach / 0.18) + 2
        for step in range(count):
            tile = _tile(rng, 2 * np.pi * (reach + 0.05) / count, SLATE, 0x7C949C).turned(y=pitch)
            parts.append(tile.at(reach, 0, rise * t).turned(z=360 * (step + row / 2) / count))
    finial = lathe([(0.15, -0.14), (0.05, 0.04), (0.02, 0.12), (0.016, 0.62)], IRON)
    along, up = np.meshgrid(np.linspace(0, 1, 14), np.array([-1, 0, 1]))
    flag = [along * 0.7, 0.05 * np.sin(along * 8), 0.42 + up * 0.17 * (1 - along * 0.7)]
    finial += surface(np.stack(flag, -1), Material(0xDA0CDA, 0.03, unlit=0.3, team=True)).turned(
        z=-40
    )
    return merge([*parts, (finial + ball(0.04, GOLD).at(z=0.64)).at(z=rise)])


def tower(rng: Rng) -> Mesh:
    course, count = 0.2, 16
    radii = [0.92, 0.9, 0.87] + [0.85] * 10 + [0.91]
    parts = [
        stone_ring(rng, radius, course, count).turned(z=row * 180 / count).at(z=row * course)
        for row, radius in enumerate(radii)
    ]
    deck = len(radii) * course
    panel = joinery.boards(rng, 0.52, 0.36, 3).at(0.98)
    panel += beam((0.98, -0.27, 0.37), (0.98, 0.27, 0.37), (0.1, 0.06), TIMBER)
    post = beam((1.01, 0, -0.06), (1.01, 0, 0.9), (0.08, 0.08), TIMBER)
    post += beam((0.82, 0, -0.45), (1.02, 0, -0.02), (0.08, 0.08), TIMBER)
    gallery = (panel + post.turned(z=15)).repeated_around(12) + drum(1.03, -0.04, 0.04, TIMBER, 24)
    gallery += drum(0.62, 0, 0.9, replace(TIMBER, emission=0xB86420)) + _spire(rng, 1.12, 1.3).at(
        z=0.88
    )

    arch = [(0.3 * np.cos(a), 0.88 + 0.3 * np.sin(a), a) for a in np.linspace(0, np.pi, 7)]
    arch += [(y, z, 0) for y in (-0.3, 0.3) for z in np.arange(0.08, 0.8, 0.16)]
    portal = joinery.door_leaf(rng, 0.5, 1.1).at(0.02) + merge(
        box((0.3, 0.15, 0.155), PALE_STONE.varied(rng), 0.02)
        .turned(x=np.degrees(a))
        .at(-0.06, y, z)
        for y, z, a in arch
    )
    slit = box((0.08, 0.2, 0.46), PALE_STONE, 0.02) + box(
        (0.1, 0.09, 0.32), replace(SOOT, emission=LAMPLIGHT)
    )
    parts += [gallery.at(z=deck), portal.at(0.9).turned(z=90)]
    parts += [
        slit.at(0.84, 0, z).turned(z=angle) for z, angle in ((1.85, 90), (1.2, 30), (1.95, 10))
    ]
    return mossy(merge(parts), 0.8)


def turret(rng: Rng) -> Mesh:
    """A castle's corner tower: taller and stouter than `tower`, and all of stone."""
    course, count = 0.26, 20
    radii = [1.48, 1.43, 1.38] + [1.33] * 13 + [1.4, 1.48, 1.48, 1.48]
    parts = [
        stone_ring(rng, radius, course, count).turned(z=row * 180 / count).at(z=row * course)
        for row, radius in enumerate(radii)
    ]
    corbel = box((0.24, 0.16, 0.34), PALE_STONE, 0.03).at(1.38, 0, 16.2 * course)
    slit = box((0.08, 0.26, 0.6), PALE_STONE, 0.02)
    slit += box((0.1, 0.12, 0.44), replace(SOOT, emission=LAMPLIGHT))
    parts += [
        slit.at(reach, 0, z).turned(z=angle)
        for reach, z, angle in ((1.32, 1.7, 70), (1.32, 3.2, 25), (1.47, 4.8, 5), (1.47, 4.8, 80))
    ]
    spire = _spire(rng, 1.12, 1.5).scaled(1.45).at(z=len(radii) * course)
    return mossy(merge([*parts, corbel.repeated_around(count), spire]), 1.2)
