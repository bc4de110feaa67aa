"""A ballista on four wheels."""

import numpy as np

from baker.mesh import Mesh, Rng, merge
from baker.models.joinery import boards
from baker.models.palette import BLADE, GOLD, IRON, LINEN, PALE_WOOD, ROPE, TEAM_CLOTH, TIMBER, WOOD
from baker.models.poses import DEATH_FRAMES, IDLE_FRAMES, WALK_FRAMES
from baker.shapes import ball, beam, box, drum, lathe, limb, plate, ring, surface, tube

WHEEL_RADIUS = 0.2
SPOKES = 6


def _wheel() -> Mesh:
    """With its axle along y."""
    inner, outer = WHEEL_RADIUS - 0.055, WHEEL_RADIUS - 0.01
    corners = [(inner, -0.028), (outer, -0.028), (outer, 0.028), (inner, 0.028)]
    rim = lathe([corner for corner in corners for _ in range(2)] + corners[:1], PALE_WOOD)
    tyre = lathe([(WHEEL_RADIUS, -0.03), (WHEEL_RADIUS, 0.03)], IRON)
    spokes = limb((0, 0, 0), (inner, 0, 0), 0.016, PALE_WOOD).repeated_around(SPOKES)
    return merge([rim, tyre, spokes, drum(0.042, -0.05, 0.05, IRON)]).turned(x=90)


def _chassis(rng: Rng) -> Mesh:
    side = beam((-0.48, 0.21, 0.25), (0.48, 0.21, 0.25), (0.09, 0.06), TIMBER)
    side += box((0.8, 0.035, 0.13), TEAM_CLOTH).at(0, 0.225, 0.37)
    side += beam((-0.43, 0.225, 0.445), (0.43, 0.225, 0.445), (0.03, 0.05), WOOD)
    floor = boards(rng, 0.88, 0.42, 6).at(z=-0.21).turned(y=90, z=90).at(z=0.29)
    front = box((0.035, 0.44, 0.26), TEAM_CLOTH) + ball((0.035, 0.055, 0.055), GOLD)
    return merge(
        [side.paired(), floor, front.turned(y=-18).at(0.45, 0, 0.35), drum(0.07, 0.3, 0.58, TIMBER)]
    )


def _bow(draw: float, loaded: bool) -> Mesh:
    """About its pivot, with the string drawn back by `draw`, from 0 to 1."""
    tip, nock = (0.2 - 0.16 * draw, 0.5 - 0.06 * draw, 0.04), (0.15 - 0.48 * draw, 0, 0.06)
    arm = tube([(0.3, 0.08, 0.04), (0.28 - 0.04 * draw, 0.3, 0.04), tip], (0.038, 0.022), PALE_WOOD)
    arm += ball(0.032, IRON).at(*tip) + limb(tip, nock, 0.008, LINEN)
    arm += (drum(0.045, -0.06, 0.12, ROPE) + ring(0.04, 0.018, IRON).at(z=0.12)).at(0.3, 0.1)
    arm += limb((-0.4, 0.08, -0.07), (-0.4, 0.08, 0.09), 0.016, IRON)
    parts = [arm.paired(), beam((-0.46, 0, 0), (0.42, 0, 0), (0.07, 0.1), WOOD)]
    if loaded:
        point = plate([(0, 0), (0.055, 0.03), (0, 0.18), (-0.055, 0.03)], 0.03, BLADE).turned(y=90)
        bolt = limb((0, 0, 0), (0.7, 0, 0), 0.018, TIMBER) + point.at(0.68)
        parts.append((bolt + ball((0.08, 0.045, 0.025), TEAM_CLOTH).at(0.08)).at(*nock))
    return merge(parts)


def _banner(phase: float) -> Mesh:
    along, up = np.meshgrid(np.linspace(0, 1, 10), np.array([-1, 0, 1]))
    flutter = 0.04 * along * np.sin(along * 6 - phase) + along * 0.1
    cloth = np.stack([-along * 0.3, flutter, 0.66 + up * 0.11 * (1 - 0.55 * along)], -1)
    pole = limb((0, 0, 0), (0, 0, 0.8), 0.014, WOOD) + ball(0.026, GOLD).at(z=0.81)
    return pole + surface(cloth, TEAM_CLOTH)


def cart(rng: Rng) -> list[Mesh]:
    chassis, wheel = _chassis(rng), _wheel()

    def assembled(
        phase: float,
        roll: float = 0,
        draw: float = 1,
        loaded: bool = True,
        kick: float = 0,
        wreck: float = 0,
    ) -> Mesh:
        bow = _bow(draw, loaded).turned(x=24 * wreck, y=-6 - 7 * kick + 20 * wreck, z=30 * wreck)
        banner = _banner(phase).turned(x=-60 * wreck, y=25 * wreck).at(-0.4, -0.2, 0.3)
        body = merge([chassis, bow.at(z=0.61 - 0.1 * wreck), banner])
        jolt = 0.008 * np.sin(phase * 2) if roll else 0
        body = body.turned(x=-7 * wreck, y=5 * wreck).at(z=jolt - 0.2 * wreck)
        wheels = merge(
            wheel.turned(y=roll)
            .turned(x=-splay * wreck)
            .at(x, 0.3 + 0.16 * wreck, WHEEL_RADIUS - splay / 550 * wreck)
            for x, splay in ((0.29, 82), (-0.29, 50))
        )
        return (body + wheels.paired()).at(-0.06 * kick)

    idle = [assembled(2 * np.pi * step / IDLE_FRAMES) for step in range(IDLE_FRAMES)]
    # The wheels look the same every spoke, so two spokes' turn makes a loop.
    walk = [
        assembled(2 * np.pi * t, roll=720 / SPOKES * t)
        for t in np.arange(WALK_FRAMES) / WALK_FRAMES
    ]
    shot = (
        (1, True, 0),
        (1.1, True, -0.2),
        (1.15, True, -0.3),
        (0, False, 1),
        (0.15, False, 0.5),
        (0.65, False, 0.1),
    )
    attack = [assembled(step, 0, *key) for step, key in enumerate(shot)]
    collapse = np.minimum(np.linspace(0.35, 1.1, DEATH_FRAMES) ** 2, 1)
    death = [assembled(wreck * 5, draw=0.2, loaded=False, wreck=wreck) for wreck in collapse]
    return idle + walk + attack + death
