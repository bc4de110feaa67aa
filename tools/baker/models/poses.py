"""The poses of a two-legged figure through its four animations."""

from dataclasses import dataclass, replace

import numpy as np

Point = tuple[float, float, float]

IDLE_FRAMES, WALK_FRAMES, ATTACK_FRAMES, DEATH_FRAMES = 4, 8, 6, 6


@dataclass(frozen=True)
class Pose:
    """Hands are in arm lengths from the shoulder, with +y outward; the rest is in leg lengths."""

    hips: tuple[float, float] = (0, 0.95)  # forward, up
    right_foot: tuple[float, float] = (-0.1, 0)
    left_foot: tuple[float, float] = (0.12, 0)
    right_hand: Point = (0.5, 0.3, -0.6)
    left_hand: Point = (0.45, 0.22, -0.62)
    weapon: float = 20  # degrees forward from upright
    lean: float = 0
    twist: float = 0  # positive draws the right shoulder back
    roll: float = 0  # positive tips the upper body to the left
    nod: float = 0
    wind: float = 0.1  # how far a cape streams out
    ripple: float = 0  # phase of the waves in a cape
    fall: float = 0  # degrees that the whole body has toppled backward


def _cycle(frames: int) -> list[tuple[float, float, float]]:
    phases = np.arange(frames) * 2 * np.pi / frames
    return [(phase, np.sin(phase), np.cos(phase)) for phase in phases]


def idle(rest: Pose) -> list[Pose]:
    return [
        replace(
            rest,
            hips=(0, 0.94 + 0.022 * cosine),
            lean=rest.lean + 1.5 * sine,
            weapon=rest.weapon + 3 * sine,
            wind=0.12 + 0.04 * sine,
            ripple=phase,
        )
        for phase, sine, cosine in _cycle(IDLE_FRAMES)
    ]


def _swung(hand: Point, amount: float) -> Point:
    return hand[0] - 0.1 + 0.33 * amount, hand[1], hand[2] + 0.1 * amount


def _step(phase: float, stride: float, lift: float) -> tuple[float, float]:
    """A foot that lands ahead at phase 0 and is carried forward again in the second half."""
    return stride * np.cos(phase), lift * max(-np.sin(phase), 0)


def march(rest: Pose) -> list[Pose]:
    return [
        replace(
            rest,
            hips=(0, 0.86 + 0.1 * sine**2),
            right_foot=_step(phase, 0.52, 0.3),
            left_foot=_step(phase + np.pi, 0.52, 0.3),
            right_hand=_swung(rest.right_hand, -cosine),
            left_hand=_swung(rest.left_hand, cosine * 0.8),
            weapon=rest.weapon - 4 + 7 * cosine,
            lean=rest.lean + 6,
            twist=8 * cosine,
            wind=0.5 + 0.08 * np.sin(2 * phase),
            ripple=phase,
        )
        for phase, sine, cosine in _cycle(WALK_FRAMES)
    ]


def lumber(rest: Pose) -> list[Pose]:
    """Weapon held high, heaving over each planted leg and sagging after each stamp."""
    return [
        replace(
            rest,
            hips=(0, 0.89 - 0.06 * np.cos(2 * phase - 0.9)),
            right_foot=_step(phase, 0.46, 0.24),
            left_foot=_step(phase + np.pi, 0.46, 0.24),
            right_hand=(0.55, 0.3, -0.05),
            left_hand=_swung((0.25, 0.3, -0.85), cosine * 1.4),
            weapon=-42 + 6 * np.sin(2 * phase),
            lean=rest.lean + 9,
            twist=15 * cosine,
            roll=-12 * sine,
            nod=5 * np.sin(2 * phase),
        )
        for phase, sine, cosine in _cycle(WALK_FRAMES)
    ]


def scamper(rest: Pose) -> list[Pose]:
    """A crouching gallop with the weapon brandished: both feet land, then both leave the ground."""
    return [
        replace(
            rest,
            hips=(0, 0.92 - 0.3 * sine + 0.14 * max(-sine, 0)),
            right_foot=_step(phase + 0.45, 0.58, 0.62),
            left_foot=_step(phase - 0.45, 0.58, 0.62),
            right_hand=(0.55, 0.6, 0.35 - 0.2 * cosine),
            left_hand=_swung((0.35, 0.5, -0.55), cosine * 1.3),
            weapon=-22 + 20 * cosine,
            lean=rest.lean + 16 + 9 * sine,
            roll=6 * cosine,
        )
        for phase, sine, cosine in _cycle(WALK_FRAMES)
    ]


# Each key is (lunge, twist, weapon angle, right hand). The blow lands on the fourth.
Strike = tuple[tuple[float, float, float, Point], ...]
SWING: Strike = (
    (-0.2, 15, -10, (0.5, 0.45, 0.1)),
    (-0.6, 32, -55, (0.15, 0.4, 0.7)),
    (0.3, 0, 36, (0.65, 0.3, 0.45)),
    (1.0, -26, 96, (0.68, 0.25, -0.05)),
    (0.8, -32, 102, (0.55, 0.1, -0.28)),
    (0.3, -10, 48, (0.58, 0.3, -0.55)),
)
THRUST: Strike = (
    (-0.2, 12, 52, (0.15, 0.35, -0.55)),
    (-0.6, 30, 92, (-0.45, 0.2, -0.45)),
    (0.3, 4, 86, (0.1, 0.25, -0.4)),
    (1.0, -18, 76, (0.6, 0.3, -0.25)),
    (0.8, -12, 78, (0.45, 0.28, -0.35)),
    (0.3, -4, 45, (0.5, 0.3, -0.5)),
)


def attack(rest: Pose, strike: Strike) -> list[Pose]:
    return [
        replace(
            rest,
            hips=(0.1 * lunge - 0.04, 0.93 - 0.1 * abs(lunge)),
            right_foot=(-0.26, 0),
            left_foot=(0.18 + 0.26 * max(lunge, 0), 0),
            right_hand=hand,
            left_hand=(0.45 - 0.25 * lunge, 0.35, -0.5),
            weapon=weapon,
            lean=rest.lean + 13 * lunge,
            twist=twist,
            wind=0.3 + 0.3 * lunge,
            ripple=index,
        )
        for index, (lunge, twist, weapon, hand) in enumerate(strike)
    ]


def death(rest: Pose) -> list[Pose]:
    """Recoil, buckle, topple, land, bounce and lie still, centred on the same spot throughout."""
    keys = (
        # fall, hips, feet forward, hand, weapon, nod
        (6, (-0.08, 0.93), 0.1, (0.5, 0.6, -0.2), 20, -18),
        (18, (-0.1, 0.76), 0.2, (0.45, 0.75, 0.2), 5, -22),
        (46, (0.0, 0.5), 0.2, (0.65, 0.6, -0.1), 15, 10),
        (86, (0.15, 0.26), 0.35, (0.35, 0.7, -0.35), 15, 12),
        (80, (0.18, 0.3), 0.15, (0.05, 0.85, -0.25), 2, 14),
        (88, (0.2, 0.22), 0.0, (-0.12, 0.8, -0.45), 0, 4),
    )
    return [
        Pose(
            hips=hips,
            right_foot=(hips[0] + feet, max(hips[1] - 0.95, 0)),
            left_foot=(hips[0] + feet * 0.4, 0),
            right_hand=hand,
            left_hand=hand,
            weapon=weapon,
            lean=rest.lean * (1 - fall / 88),
            twist=fall * 0.05,
            nod=nod,
            wind=-0.2,
            fall=fall,
        )
        for fall, hips, feet, hand, weapon, nod in keys
    ]
