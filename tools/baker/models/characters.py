"""The people and monsters."""

from dataclasses import replace

from baker.mesh import Material, Mesh, merge
from baker.models import gear
from baker.models.figure import Figure, Limbs
from baker.models.palette import (
    DARK_LEATHER,
    GOLD,
    IRON,
    IVORY,
    LEATHER,
    LINEN,
    MAIL,
    SKIN,
    SOOT,
    STEEL,
    STRAW,
    TEAM_CLOTH,
    TEAM_DARK,
)
from baker.models.poses import THRUST, Pose, lumber, scamper
from baker.shapes import ball, box, lathe, limb, plate, ring, tube

CHEST = [(0.14, 0.05), (0.165, 0.2), (0.165, 0.28), (0.12, 0.35), (0.04, 0.375)]
DEPTH = 0.8  # a human torso's depth over its width


def _tunic(cloth: Material, hem: Material, buckle: Material) -> Mesh:
    body = lathe(CHEST, cloth) + gear.skirt(0.19, 0.14, 0.19, cloth, hem).at(z=0.07)
    return body.scaled(DEPTH, 1, 1) + gear.belt(0.15, DEPTH, buckle).at(z=0.065)


def _face() -> Mesh:
    eye = ball((0.012, 0.016, 0.023), SOOT).at(0.113, 0.046, 0.002)
    return ball(0.125, SKIN) + eye.paired() + ball(0.023, SKIN).at(0.124, 0, -0.028)


def _hair(color: int) -> Mesh:
    hair = Material(color, 0.12, (45, 45, 8))
    return ball((0.118, 0.135, 0.125), hair).at(-0.035, 0, 0.015)


def _human_arms(upper: Material, lower: Material, hand: Material) -> Limbs:
    return Limbs(0.33, 0.05, 0.18, upper, lower, hand)


def _human_legs(upper: Material, lower: Material, foot: Material) -> Limbs:
    return Limbs(0.41, 0.062, 0.078, upper, lower, foot)


def hero() -> Figure:
    blond = Material(0xD4A448, 0.12, (8, 40, 40))
    locks = [
        tube(
            [(0.07, -0.04, 0.105), (0.095, 0.04, 0.09), (0.07, 0.115, 0.03)], (0.045, 0.018), blond
        ),
        tube([(0.06, -0.05, 0.1), (0.06, -0.105, 0.06), (0.045, -0.125, 0)], (0.04, 0.016), blond),
        tube([(0.02, 0, 0.085), (-0.08, 0, 0.05), (-0.115, 0, -0.06)], (0.08, 0.055), blond),
    ]
    headband = ring(0.132, 0.016, TEAM_CLOTH).turned(y=-10).at(-0.018, 0, 0.055)
    pauldron = ball((0.092, 0.092, 0.07), STEEL) + ring(0.086, 0.015, GOLD).at(z=-0.02)
    torso = merge(
        [
            _tunic(TEAM_CLOTH, GOLD, GOLD),
            ball((0.145, 0.165, 0.14), STEEL).at(0.012, 0, 0.22),
            ball((0.02, 0.04, 0.045), GOLD).at(0.15, 0, 0.24),
            pauldron.turned(x=-25).at(0, 0.19, 0.32).paired(),
            ring(0.095, 0.036, TEAM_CLOTH).at(-0.005, 0, 0.365),
        ]
    )
    return Figure(
        arms=_human_arms(MAIL, STEEL, LEATHER),
        legs=_human_legs(DARK_LEATHER, STEEL, STEEL),
        torso=torso,
        head=merge([_face(), _hair(blond.color), headband, *locks]),
        weapon=gear.sword(),
        shield=gear.heater_shield(),
        cape=gear.cape,
    )


def soldier() -> Figure:
    dome = [(0.165, 0.035), (0.135, 0.058), (0.13, 0.06), (0.122, 0.11), (0.075, 0.165), (0, 0.2)]
    helmet = lathe(dome, STEEL) + ring(0.131, 0.012, IRON).at(z=0.07)
    helmet += box((0.016, 0.026, 0.08), STEEL).at(0.138, 0, 0.015)
    coif = ball((0.12, 0.138, 0.135), MAIL).at(-0.035, 0, -0.015)
    torso = _tunic(TEAM_CLOTH, LINEN, STEEL) + ring(0.085, 0.035, MAIL).at(z=0.36)
    torso += merge(
        box(size, LINEN, 0).at(0.13, 0, 0.22) for size in ((0.02, 0.035, 0.16), (0.02, 0.12, 0.035))
    )
    torso += ball((0.078, 0.08, 0.06), TEAM_CLOTH).turned(x=-25).at(0, 0.18, 0.315).paired()
    return Figure(
        arms=_human_arms(MAIL, MAIL, LEATHER),
        legs=_human_legs(MAIL, LEATHER, DARK_LEATHER),
        torso=torso,
        head=_face() + coif + helmet,
        weapon=gear.spear(),
        shield=gear.round_shield(0.175),
        rest=Pose(weapon=6, right_hand=(0.5, 0.35, -0.5)),
        strike=THRUST,
    )


def villager() -> Figure:
    crown = [(0.195, 0.05), (0.115, 0.085), (0.11, 0.09), (0.095, 0.16), (0, 0.185)]
    hat = lathe(crown, replace(STRAW, color=0xCCA85C, mottle=0.1))
    hat += ring(0.11, 0.017, TEAM_DARK).at(z=0.1)
    beard = ball((0.07, 0.09, 0.06), Material(0x84502A, 0.15)).at(0.062, 0, -0.085)
    apron = lathe([(0.225, -0.16), (0.196, -0.03), (0.155, 0.06)], LINEN, (-48, 48), 6)
    pouch = ball((0.05, 0.04, 0.06), LEATHER).at(-0.07, -0.15, 0.0)
    return Figure(
        arms=_human_arms(LINEN, SKIN, SKIN),
        legs=_human_legs(Material(0x8A7452), Material(0x8A7452), DARK_LEATHER),
        torso=_tunic(TEAM_CLOTH, TEAM_DARK, IRON) + apron.scaled(DEPTH, 1, 1) + pouch,
        head=_face() + _hair(0x84502A) + beard + hat.turned(y=-8),
        weapon=gear.axe(),
        rest=Pose(weapon=25, left_hand=(0.12, 0.25, -0.88)),
    )


def _glare(x: float, y: float, z: float, skin: Material) -> Mesh:
    """Yellow eyes under a scowl."""
    eye = ball((0.018, 0.03, 0.023), Material(0xFFE048, 0, unlit=0.7, emission=0xFFC820, ink=0))
    eye += ball((0.01, 0.012, 0.016), SOOT).at(0.013, -0.002)
    brow = limb((0.008, -0.03, 0.02), (-0.012, 0.035, 0.042), 0.017, replace(skin, brightness=0.7))
    return (eye + brow).at(x, y, z).paired()


def goblin() -> Figure:
    # Yellower and lighter than the grass, or it would vanish there.
    skin = Material(0xA6C046, 0.05, ink=0.7)
    ear = plate([(0, -0.045), (0.1, -0.02), (0.2, 0.085), (0, 0.05)], 0.028, skin)
    cap = tube([(-0.035, 0, 0.035), (-0.09, 0, 0.12), (-0.2, 0, 0.1)], (0.132, 0.022), TEAM_CLOTH)
    head = merge(
        [
            ball((0.13, 0.14, 0.115), skin),
            ear.turned(z=15).at(0, 0.11).paired(),
            limb((0.11, 0, -0.01), (0.195, 0, -0.035), (0.03, 0.013), skin),
            _glare(0.113, 0.056, 0.015, skin),
            ball((0.03, 0.07, 0.02), SOOT).at(0.088, 0, -0.062),
            limb((0.108, 0.042, -0.072), (0.122, 0.046, -0.04), (0.012, 0.005), IVORY).paired(),
            cap,
        ]
    )
    return Figure(
        torso=_tunic(TEAM_CLOTH, LEATHER, IVORY).scaled(0.82, 0.78, 0.7),
        head=head,
        head_at=(0.04, 0, 0.35),
        shoulder_height=0.2,
        arms=Limbs(0.3, 0.038, 0.135, skin, skin, skin),
        legs=Limbs(0.29, 0.046, 0.065, skin, skin, LEATHER),
        weapon=gear.cleaver(),
        rest=Pose(lean=16, weapon=12, left_hand=(0.4, 0.4, -0.65)),
        gait=scamper,
    )


def ogre() -> Figure:
    skin = Material(0xA68E68, 0.1, (9, 9, 9), ink=0.8)
    head = merge(
        [
            ball((0.15, 0.15, 0.155), skin),
            ball((0.14, 0.165, 0.095), skin).at(0.055, 0, -0.085),
            ball((0.05, 0.11, 0.018), SOOT).at(0.145, 0, -0.055),
            ball((0.04, 0.045, 0.032), skin).at(0.15, 0, -0.005),
            _glare(0.127, 0.062, 0.035, skin),
            limb((0.165, 0.085, -0.07), (0.195, 0.11, 0.02), (0.024, 0.007), IVORY).paired(),
            ball((0.025, 0.05, 0.05), skin).at(-0.01, 0.16, 0.01).paired(),
            tube([(0, 0, 0.14), (-0.04, 0, 0.22), (-0.14, 0, 0.19)], (0.055, 0.025), DARK_LEATHER),
        ]
    )
    spike = limb((0, 0, 0.08), (0, 0, 0.23), (0.04, 0.006), IVORY)
    pauldron = ball((0.19, 0.18, 0.13), TEAM_CLOTH) + ring(0.175, 0.024, IRON).at(z=-0.03)
    pauldron += spike.turned(y=25) + spike.turned(y=-25)
    strap = [
        (0.12, -0.27, 0.68),
        (0.25, -0.1, 0.53),
        (0.33, 0.08, 0.36),
        (0.27, 0.25, 0.2),
        (0.03, 0.33, 0.12),
        (-0.2, 0.2, 0.24),
        (-0.28, 0, 0.46),
        (-0.2, -0.22, 0.64),
    ]
    kilt = gear.skirt(0.41, 0.3, 0.29, TEAM_CLOTH, LEATHER).at(0.04, 0, 0.09)
    torso = merge(
        [
            ball((0.3, 0.32, 0.26), skin).at(0.04, 0, 0.28).tinted(0xC8AC80, 0.4),
            ball((0.26, 0.37, 0.25), skin).at(-0.03, 0, 0.52),
            ball((0.11, 0.15, 0.11), skin).at(0.15, 0.13, 0.52).paired(),
            ball((0.28, 0.3, 0.16), LEATHER).at(0.02, 0, 0.02),
            gear.belt(0.16, 0.93, IVORY).scaled(2).at(0.02, 0, 0.09),
            tube(strap, (0.034, 0.034), DARK_LEATHER),
            pauldron.turned(x=28).at(-0.01, -0.36, 0.65).paired(),
        ]
    )
    return Figure(
        torso=torso,
        head=head,
        head_at=(0.13, 0, 0.83),
        shoulder_height=0.57,
        arms=Limbs(0.58, 0.112, 0.37, skin, skin, skin),
        legs=Limbs(0.54, 0.125, 0.17, skin, LEATHER, skin),
        weapon=gear.club(),
        kilt=kilt,
        rest=Pose(lean=8, weapon=18, right_hand=(0.42, 0.22, -0.68), left_hand=(0.2, 0.2, -0.85)),
        gait=lumber,
    )
