"""Noon daylight: a soft sun, a sky that is blocked in crevices, and light off the ground."""

import numpy as np

from baker import mesh as columns
from baker.mesh import Array, Mesh, aim, unit
from baker.raster import exposure, rasterise, value_noise

SUN = unit([-0.2, 0.78, 0.74])
SUN_COLOR = np.array([0.57, 0.52, 0.39], np.float32)
SKY_COLOR = np.array([0.70, 0.72, 0.80], np.float32)
# Crevices go warm rather than grey, as a painter would have them.
CREVICE_COLOR = np.array([0.36, 0.31, 0.33], np.float32)


def _spread(count: int, lowest: float) -> Array:
    """Directions spread evenly over the part of the sphere above z = `lowest`."""
    z = 1 - (np.arange(count) + 0.5) / count * (1 - lowest)
    angles = np.arange(count) * np.pi * (3 - 5**0.5)
    return np.column_stack([np.sqrt(1 - z * z) * trig(angles) for trig in (np.cos, np.sin)] + [z])


class DepthMaps:
    """A model seen from several directions, to tell which of them reach a point on it."""

    def __init__(self, model: Mesh, directions: Array, texel: float) -> None:
        points = model.points.astype(float)
        centre = (points.min(0) + points.max(0)) / 2
        size = int(2 * np.linalg.norm(points - centre, axis=1).max() / texel) + 8
        self.lift = texel * 1.2
        self.matrices = np.zeros((len(directions), 3, 4), np.float32)
        self.depths = np.empty((len(directions), size, size), np.float32)
        for matrix, depth, direction in zip(self.matrices, self.depths, directions, strict=True):
            matrix[:, :3] = aim(direction).T / [[texel], [texel], [1]]
            matrix[:2, 3] = size / 2 - matrix[:2, :3] @ centre
            projected = points @ matrix[:, :3].T + matrix[:, 3]
            depth[:] = rasterise(projected, model.triangles, np.ones(len(points)), size, size)[0]

    def reaching(self, points: Array, normals: Array) -> Array:
        return exposure(points, normals, self.matrices, self.depths, self.lift)


class Lighting:
    """Shades one model. Work is done in model space, so that its facings share the sky maps."""

    def __init__(self, model: Mesh) -> None:
        self.model = model
        self.sky = DepthMaps(model, _spread(28, -0.1), texel=0.014)

    def shade(self, samples: Array, turn: Array, eye: Array) -> Array:
        """RGB, team amount and emitted RGB for surface samples of the model turned by `turn`."""
        sun, eye = (SUN @ turn).astype(np.float32), (eye @ turn).astype(np.float32)
        points = samples[:, columns.POSITION : columns.NORMAL]
        normals = unit(samples[:, columns.NORMAL : columns.COLOR]).astype(np.float32)
        # Sheets such as capes are seen from both sides.
        normals[normals @ eye < -0.25] *= -1
        sun_maps = DepthMaps(self.model, _spread(5, 0.992) @ aim(sun).T, texel=0.009)
        sunlit = sun_maps.reaching(points, normals)
        openness = self.sky.reaching(points, normals) * (0.86 + 0.14 * normals[:, 2])
        direct = sunlit * np.clip(normals @ sun * 1.05 + 0.08, 0, 1)
        light = CREVICE_COLOR + np.outer(openness, SKY_COLOR - CREVICE_COLOR)
        light += np.outer(direct, SUN_COLOR)
        light += (1 - light) * samples[:, columns.UNLIT, None]

        grain = samples[:, columns.GRAIN : columns.MOTTLE]
        mottle = (value_noise(grain) + 0.6 * value_noise(grain * 2.7)) * samples[:, columns.MOTTLE]
        color = samples[:, columns.COLOR : columns.EMISSION] * light * (1 + mottle[:, None])

        gloss = samples[:, columns.GLOSS]
        glint = np.maximum(normals @ unit(sun + eye).astype(np.float32), 0) ** 18
        # Metal mirrors a bright sky above and dark ground below.
        horizon = np.tanh(3 * (2 * (normals @ eye) * normals[:, 2] - eye[2]))
        color *= (1 + 0.22 * gloss * horizon)[:, None]
        color += (0.45 * gloss * glint * (0.25 + 0.75 * sunlit))[:, None]

        # Team paint is kept apart as a neutral amount, since tinted light would spoil r == b.
        team = samples[:, columns.TEAM]
        amount = color[:, 0] * team
        color += (color[:, 1:2] - color) * team[:, None]
        emitted = samples[:, columns.EMISSION : columns.GRAIN] * (1 + 0.4 * mottle[:, None])
        return np.column_stack([color, amount - color[:, 1] * team, emitted]).clip(0, 1)
