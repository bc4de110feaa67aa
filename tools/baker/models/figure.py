"""Puts the parts of a two-legged figure into a pose."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from baker.mesh import Array, Material, Mesh, merge, rotation, unit
from baker.models import poses
from baker.models.poses import Point, Pose
from baker.shapes import ball, limb


@dataclass(frozen=True)
class Limbs:
    """A pair of arms or legs."""

    length: float
    radius: float
    apart: float  # from the middle of the body to the joint
    upper: Material
    lower: Material
    end: Material


@dataclass(frozen=True)
class Figure:
    """The torso's origin is at the hips, the head's at its middle, a held thing's at the grip."""

    torso: Mesh
    head: Mesh
    arms: Limbs
    legs: Limbs
    weapon: Mesh
    head_at: Point = (0.015, 0, 0.485)
    shoulder_height: float = 0.29
    shield: Mesh | None = None
    kilt: Mesh | None = None  # hangs from the hips, however the torso leans
    cape: Callable[[Pose], Mesh] | None = None
    rest: Pose = field(default_factory=Pose)
    gait: Callable[[Pose], list[Pose]] = poses.march
    strike: poses.Strike = poses.SWING

    def frames(self) -> list[Mesh]:
        cycles = poses.idle(self.rest) + self.gait(self.rest)
        return [
            self.posed(pose)
            for pose in cycles + poses.attack(self.rest, self.strike) + poses.death(self.rest)
        ]

    def posed(self, pose: Pose) -> Mesh:
        body = self._upper_body(pose).turned(x=pose.roll, y=pose.lean, z=pose.twist)
        if self.kilt:
            body += self.kilt.turned(z=pose.twist / 2)
        body += self._leg(pose, pose.right_foot) + self._leg(pose, pose.left_foot).scaled(1, -1, 1)
        forward, up = np.multiply(pose.hips, self.legs.length)
        return body.turned(y=-pose.fall).at(forward, 0, up + self.legs.radius)

    def _upper_body(self, pose: Pose) -> Mesh:
        # The chin is up, because the camera looks down and would otherwise see only hat.
        head = self.head.turned(y=pose.nod - pose.lean * 0.8 - 12, z=-pose.twist * 0.7)
        if pose.fall:  # the light goes out of dying eyes
            head = head.shining(0)
        weapon = self.weapon.turned(x=-12, y=pose.weapon, z=-pose.twist * 0.8)
        shield = self.shield and self.shield.at(0.06).turned(y=-10, z=32 * (1 - pose.fall / 90))
        parts = [self.torso, head.at(*self.head_at), self._arm(pose.right_hand, weapon)]
        parts.append(self._arm(pose.left_hand, shield).scaled(1, -1, 1))
        return merge([*parts, self.cape(pose)] if self.cape else parts)

    def _arm(self, reach: Point, held: Mesh | None) -> Mesh:
        arms, hand = self.arms, np.multiply(reach, self.arms.length)
        arm = _jointed(arms, hand, (-1, 0.6, -0.5)) + ball(arms.radius * 1.02, arms.end).at(*hand)
        return (arm + held.at(*hand) if held else arm).at(0, arms.apart, self.shoulder_height)

    def _leg(self, pose: Pose, foot: tuple[float, float]) -> Mesh:
        legs, sprawl = self.legs, pose.fall / 90
        forward, up = np.subtract(foot, pose.hips)
        # A falling body's legs straighten and go with it; a standing one's reach for the ground.
        planted = rotation(y=pose.fall) @ np.array([forward, 0.05, up])
        loose = np.array([forward - 0.03, 0.25, -0.93])
        ankle = (planted + (loose - planted) * min(sprawl * 1.3, 1)) * legs.length
        boot = ball(np.array([1.55, 0.98, 0.8]) * legs.radius, legs.end).at(legs.radius * 0.55)
        boot = boot.turned(y=foot[1] * 90, z=10).at(*ankle).at(z=-0.25 * legs.radius)
        return (_jointed(legs, ankle, (1, 0.15, 0)) + boot).at(y=legs.apart)


def _jointed(limbs: Limbs, end: Array, bend: Point) -> Mesh:
    """Two equal bones from the origin to `end`, with the joint pushed toward `bend`."""
    along = unit(end)
    slack = np.sqrt(max(limbs.length**2 - end @ end, 0)) / 2
    joint = end / 2 + unit(bend - along * (along @ bend)) * slack
    upper = limb((0, 0, 0), joint, (limbs.radius * 1.15, limbs.radius * 0.92), limbs.upper)
    return upper + limb(joint, end, (limbs.radius * 0.98, limbs.radius * 0.8), limbs.lower)
