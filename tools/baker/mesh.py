"""Triangle meshes whose vertices carry their own material."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.floating]
Rng = np.random.Generator

# Columns of a vertex. The first five are three wide.
POSITION, NORMAL, COLOR, EMISSION, GRAIN = 0, 3, 6, 9, 12
MOTTLE, GLOSS, UNLIT, TEAM, INK, WORN = 15, 16, 17, 18, 19, 20
VERTEX_WIDTH = 21


def rgb(code: int) -> Array:
    """Turn 0xRRGGBB into three values from 0 to 1."""
    return np.array([code >> 16, code >> 8 & 255, code & 255]) / 255


def unit(vectors: ArrayLike) -> Array:
    vectors = np.asarray(vectors, float)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def rotation(x: float = 0, y: float = 0, z: float = 0) -> Array:
    """Turn about x, then y, then z, in degrees: y toward z, z toward x, x toward y."""
    angles = np.radians([x, y, z])
    (cx, cy, cz), (sx, sy, sz) = np.cos(angles), np.sin(angles)
    about_x = np.array([[1, 0, 0], [0, cx, -sx], [0, sx, cx]])
    about_y = np.array([[cy, 0, sy], [0, 1, 0], [-sy, 0, cy]])
    return np.array([[cz, -sz, 0], [sz, cz, 0], [0, 0, 1]]) @ about_y @ about_x


def aim(direction: ArrayLike) -> Array:
    """A rotation that takes +z to `direction` and keeps +y as near to +y as it can."""
    forward = unit(direction)
    side = np.array([0.0, 1.0, 0.0] if abs(forward[1]) < 0.999 else [1.0, 0.0, 0.0])
    side = unit(side - forward * (side @ forward))
    return np.column_stack([np.cross(side, forward), side, forward])


@dataclass(frozen=True)
class Material:
    color: int
    mottle: float = 0.1  # how strongly noise varies the colour
    grain: tuple[float, float, float] = (14, 14, 14)  # noise cycles per tile on the part's axes
    gloss: float = 0.0
    unlit: float = 0.0  # 1 ignores the lighting
    emission: int = 0  # the colour that it has in the glow map
    team: bool = False
    ink: float = 1.0  # strength of the line drawn where this hides another part
    brightness: float = 1.0

    def varied(self, rng: Rng, spread: float = 0.12) -> Material:
        """The same material a little lighter or darker, to tell neighbouring pieces apart."""
        return replace(self, brightness=self.brightness * (1 + rng.uniform(-spread, spread)))


@dataclass(frozen=True)
class Mesh:
    vertices: Array
    triangles: NDArray[np.int32]

    @staticmethod
    def build(points: Array, normals: Array, triangles: ArrayLike, material: Material) -> Mesh:
        vertices = np.empty((len(points), VERTEX_WIDTH), np.float32)
        vertices[:, POSITION:NORMAL] = points
        vertices[:, NORMAL:COLOR] = normals
        vertices[:, COLOR:EMISSION] = rgb(material.color) * material.brightness
        vertices[:, EMISSION:GRAIN] = rgb(material.emission)
        # Noise is fixed to the part, so it follows a moving limb; varied pieces get their own.
        vertices[:, GRAIN:MOTTLE] = points * material.grain + material.brightness * 97
        vertices[:, MOTTLE:] = (
            material.mottle,
            material.gloss,
            material.unlit,
            material.team,
            material.ink,
            False,
        )
        return Mesh(vertices, np.asarray(triangles, np.int32))

    @property
    def points(self) -> Array:
        return self.vertices[:, POSITION:NORMAL]

    @property
    def normals(self) -> Array:
        return self.vertices[:, NORMAL:COLOR]

    def __add__(self, other: Mesh) -> Mesh:
        return merge([self, other])

    def with_columns(self, start: int, values: Array) -> Mesh:
        vertices = self.vertices.copy()
        vertices[:, start : start + 3] = values
        return Mesh(vertices, self.triangles)

    def worn(self) -> Mesh:
        """Mark it as gear. Of a model that has any, only the gear that is in sight is drawn."""
        vertices = self.vertices.copy()
        vertices[:, WORN] = True
        return Mesh(vertices, self.triangles)

    def at(self, x: float = 0, y: float = 0, z: float = 0) -> Mesh:
        return self.with_columns(POSITION, self.points + np.array([x, y, z], np.float32))

    def transformed(self, matrix: Array) -> Mesh:
        moved = self.with_columns(POSITION, self.points @ matrix.T)
        moved.normals[:] = unit(self.normals @ np.linalg.inv(matrix))
        return moved

    def turned(self, x: float = 0, y: float = 0, z: float = 0) -> Mesh:
        return self.transformed(rotation(x, y, z))

    def scaled(self, *factors: float) -> Mesh:
        """Scale by one factor, or by one for each axis."""
        return self.transformed(np.eye(3) * factors)

    def paired(self) -> Mesh:
        """This mesh and its mirror image across y = 0."""
        return self + self.scaled(1, -1, 1)

    def repeated_around(self, count: int) -> Mesh:
        return merge(self.turned(z=360 * step / count) for step in range(count))

    def tinted(self, color: int, amount: Array | float) -> Mesh:
        """Blend toward `color`, by one amount or by one for each vertex."""
        weight = np.clip(np.reshape(amount, (-1, 1)), 0, 1)
        blend = self.vertices[:, COLOR:EMISSION] * (1 - weight) + rgb(color) * weight
        return self.with_columns(COLOR, blend)

    def shining(self, strength: float = 1) -> Mesh:
        """Emit the colours that it is painted in."""
        return self.with_columns(EMISSION, self.vertices[:, COLOR:EMISSION] * strength)


def merge(meshes: Iterable[Mesh]) -> Mesh:
    parts = list(meshes)
    starts = np.cumsum([0] + [len(part.vertices) for part in parts[:-1]])
    triangles = [part.triangles + int(start) for part, start in zip(parts, starts, strict=True)]
    return Mesh(np.concatenate([part.vertices for part in parts]), np.concatenate(triangles))
