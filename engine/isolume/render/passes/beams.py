"""Draws beams, and the trails of projectiles, as ribbons of light."""

import numpy as np

from isolume.core.arrays import Array
from isolume.render.emitters import in_sight
from isolume.render.extract import Extract
from isolume.render.fog import FogOfWar
from isolume.render.frame import Frame
from isolume.render.gpu.device import Device, Instances

RIBBON = np.dtype([("start", "f4", 4), ("end", "f4", 4), ("color", "f4", 4), ("shape", "f4", 3)])
SEGMENTS = 16  # as in beam.glsl
TRAIL_SECONDS, TRAIL_WIDTH = 0.25, 0.12


class BeamPass:
    """Draws all ribbons in one call."""

    def __init__(self, device: Device) -> None:
        self._ribbons = Instances(device)
        self.boxes = np.zeros((0, 4))
        """The boxes of the plane that the ribbons stay within."""

    def prepare(self, frame: Frame, extract: Extract, fog: FogOfWar) -> None:
        """Upload the ribbons in view."""
        found = [_beams(extract)] if len(extract.beams) else []
        if len(extract.projectiles) and extract.projectiles.uses("trail"):
            found.append(_trails(extract, fog))
        if not (found or self._ribbons.count):
            return
        ribbons = np.concatenate([np.zeros(0, RIBBON), *found])
        ends = np.stack([ribbons["start"][:, :3], ribbons["end"][:, :3]])
        rim = (ribbons["shape"][:, :2].sum(axis=1) + abs(ribbons["end"][:, 3]))[:, None]
        low, high = ends.min(axis=0) - rim, ends.max(axis=0) + rim
        boxes = frame.view.boxes_over(np.c_[low[:, :2], high[:, :2]], low[:, 2], high[:, 2])
        window = frame.view.window
        shown = (boxes[:, :2] < window[2:]).all(axis=1) & (boxes[:, 2:] > window[:2]).all(axis=1)
        self.boxes, ribbons = boxes[shown], ribbons[shown]
        for end in "start", "end":
            ribbons[end][:, :2] -= frame.view.origin
        self._ribbons.replace(ribbons)

    def draw(self, frame: Frame) -> None:
        """Blend the ribbons over the picture, tested against its depth."""
        if self._ribbons.count:
            frame.state(blend=True, write_depth=False, cull=False)
            self._ribbons.draw(frame.program("beam.glsl"), quads=SEGMENTS)


def _beams(extract: Extract) -> Array:
    table = extract.beams
    rows = table.living_rows()
    left = 1 - extract.ages(table, rows) / table["seconds"][rows]
    ribbons, heights = np.zeros(len(rows), RIBBON), table["heights"][rows]
    ribbons["start"] = np.c_[table["position"][rows], heights[:, 0], table["floor"][rows]]
    ribbons["end"][:, :3] = np.c_[table["end"][rows], heights[:, 1]]
    ribbons["color"] = np.c_[table["color"][rows] * (left * 2).clip(0, 1)[:, None], rows % 64]
    ribbons["shape"][:, :2] = np.c_[table["width"][rows], table["jitter"][rows]]
    return ribbons


def _trails(extract: Extract, fog: FogOfWar) -> Array:
    """Follow each projectile's parabola back from where it is."""
    shots = extract.projectiles
    rows = np.flatnonzero(shots["trail"].any(axis=1) & (shots["id"] >= 0))
    (points, velocities, ages), floors = extract.flights(rows), shots["floor"][rows]
    seconds = np.minimum(ages, TRAIL_SECONDS)
    share = shots["progress"][rows] * seconds / np.maximum(ages, 1e-6)  # of the whole arc
    bulge = shots["arc"][rows] * share**2
    ribbons = np.zeros(len(rows), RIBBON)
    ribbons["start"] = np.c_[points, floors]
    ribbons["end"] = np.c_[points - velocities * seconds[:, None], bulge]
    ribbons["end"][:, 2] -= 4 * bulge
    ribbons["color"][:, :3] = (
        shots["trail"][rows] * in_sight(extract, fog, points[:, :2], floors)[:, None]
    )
    ribbons["shape"][:, 0], ribbons["shape"][:, 2] = TRAIL_WIDTH * shots["scale"][rows], 1
    return ribbons
