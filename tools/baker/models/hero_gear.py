"""Gear that `units.equip` lays over the hero. Each piece covers what he has in its place."""

from dataclasses import replace

from baker.mesh import Material, merge
from baker.models import gear
from baker.models.characters import hero
from baker.models.figure import Figure
from baker.models.palette import GOLD, IRON, LINEN, STEEL, TEAM_CLOTH
from baker.shapes import ball, box, lathe, limb, plate, ring, tube

EMBER = Material(0xFF9A3C, 0.1, gloss=0.3, unlit=0.9, emission=0xFF7A1E)
GILT = Material(0xD8A634, 0.02, gloss=1)


def helmet() -> Figure:
    dome = [(0.158, 0.02), (0.162, 0.08), (0.14, 0.15), (0.08, 0.2), (0, 0.215)]
    crest = [(0.04, 0, 0.22), (-0.04, 0, 0.3), (-0.16, 0, 0.27), (-0.25, 0, 0.12)]
    parts = [
        lathe(dome, STEEL).at(-0.012),
        ball((0.125, 0.155, 0.15), STEEL).at(-0.055, 0, -0.005),
        ring(0.163, 0.016, GOLD).at(-0.012, 0, 0.04),
        box((0.018, 0.028, 0.09), GOLD).at(0.152, 0, 0.005),
        tube(crest, (0.045, 0.02), TEAM_CLOTH),
    ]
    return replace(figure := hero(), head=figure.head + merge(parts).worn())


def armor() -> Figure:
    pauldron = ball((0.115, 0.115, 0.088), GILT) + ring(0.108, 0.017, IRON).at(z=-0.025)
    pauldron += limb((0, 0, 0.06), (0, 0, 0.16), (0.03, 0.005), STEEL)
    parts = [
        ball((0.168, 0.185, 0.16), GILT).at(0.014, 0, 0.215),
        ball((0.022, 0.045, 0.05), TEAM_CLOTH).at(0.175, 0, 0.24),
        pauldron.turned(x=-25).at(0, 0.2, 0.325).paired(),
        gear.skirt(0.205, 0.165, 0.13, GILT, IRON).scaled(0.84, 1, 1).at(z=0.04),
    ]
    return replace(figure := hero(), torso=figure.torso + merge(parts).worn())


def flame_sword() -> Figure:
    edge = [(0.05, 0.07), (0.07, 0.2), (0.052, 0.32), (0.072, 0.46), (0.05, 0.6)]
    blade = plate([*edge, (0, 0.76), *((-y, z) for y, z in reversed(edge))], 0.034, EMBER)
    guard = limb((0, -0.125, 0.07), (0, 0.125, 0.07), 0.027, IRON)
    sword = (blade + guard + ball(0.036, IRON).at(z=-0.08)).turned(z=60)
    return replace(hero(), weapon=sword.worn())


def tower_shield() -> Figure:
    half = [(0.12, 0.27), (0.175, 0.22), (0.175, -0.22), (0.12, -0.28)]
    outline = [*half, *((-y, z) for y, z in reversed(half))]
    rim = tube([(0, y, z) for y, z in outline + outline[:1]], (0.022, 0.022), STEEL)
    cross = merge(
        box(size, LINEN, 0).at(0.034) for size in ((0.02, 0.06, 0.44), (0.02, 0.27, 0.06))
    )
    return replace(hero(), shield=(plate(outline, 0.06, TEAM_CLOTH) + rim + cross).worn())
