"""The primitive solids that models are put together from."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from baker.mesh import Array, Material, Mesh, aim, merge, unit

Profile = Sequence[tuple[float, float]]
Arc = tuple[float, float]  # degrees

FULL_TURN: Arc = (0, 360)


@cache
def _grid_triangles(rows: int, columns: int) -> Array:
    index = np.arange(rows * columns).reshape(rows, columns)
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    return np.stack([a, b, c, a, c, d], -1).reshape(-1, 3)


def surface(grid: Array, material: Material, normals: Array | None = None) -> Mesh:
    """A smooth sheet through a (rows, columns, 3) grid of points."""
    if normals is None:
        normals = np.cross(np.gradient(grid, axis=1), np.gradient(grid, axis=0))
    triangles = _grid_triangles(*grid.shape[:2])
    return Mesh.build(grid.reshape(-1, 3), unit(normals).reshape(-1, 3), triangles, material)


def _revolve(radii: Array, heights: Array, angles: Array) -> Array:
    x, y = np.outer(radii, np.cos(angles)), np.outer(radii, np.sin(angles))
    return np.stack([x, y, np.broadcast_to(heights[:, None], x.shape)], -1)


def lathe(profile: Profile, material: Material, arc: Arc = FULL_TURN, sides: int = 16) -> Mesh:
    """Spin (radius, z) points, listed bottom to top, about z. Repeat a point to make a crease."""
    radii, heights = np.array(profile, float).T
    angles = np.radians(np.linspace(*arc, sides + 1))
    normals = _revolve(np.gradient(heights), -np.gradient(radii), angles)
    return surface(_revolve(radii, heights, angles), material, normals)


def drum(
    radius: float,
    bottom: float,
    top: float,
    material: Material,
    sides: int = 16,
    arc: Arc = FULL_TURN,
) -> Mesh:
    """An upright cylinder with flat ends."""
    profile = [(0, bottom), *[(radius, bottom)] * 2, *[(radius, top)] * 2, (0, top)]
    return lathe(profile, material, arc, sides)


def ring(radius: float, thickness: float, material: Material) -> Mesh:
    angles = np.linspace(0, 2 * np.pi, 7)
    return lathe(
        [(radius + thickness * np.cos(a), thickness * np.sin(a)) for a in angles], material
    )


_SPHERE = _revolve(
    np.sin(np.linspace(0, np.pi, 10)),
    -np.cos(np.linspace(0, np.pi, 10)),
    np.linspace(0, 2 * np.pi, 15),
)


def ball(radii: ArrayLike, material: Material) -> Mesh:
    """A sphere, or an ellipsoid if given three radii."""
    return surface(_SPHERE * radii, material, _SPHERE / radii)


def limb(
    start: ArrayLike, end: ArrayLike, radii: float | tuple[float, float], material: Material
) -> Mesh:
    """A capsule between two points, tapered if given two radii."""
    first, last = np.broadcast_to(radii, 2)
    span = np.subtract(end, start)
    length = float(np.linalg.norm(span))
    quarter = np.linspace(0, np.pi / 2, 4)
    profile = [(first * np.sin(a), -first * np.cos(a)) for a in quarter]
    profile += [(last * np.cos(a), length + last * np.sin(a)) for a in quarter]
    return lathe(profile, material, sides=10).transformed(aim(span)).at(*np.asarray(start))


def tube(path: ArrayLike, radii: tuple[float, float], material: Material) -> Mesh:
    """Capsules along a path, tapering from the first radius to the last."""
    points = np.asarray(path, float)
    widths = np.linspace(*radii, len(points))
    return merge(
        limb(points[i], points[i + 1], (widths[i], widths[i + 1]), material)
        for i in range(len(points) - 1)
    )


@cache
def _box_template() -> tuple[Array, Array]:
    """Which corner each vertex of a bevelled box belongs to, and its normal."""
    around = [(1, 1, 1, 0), (1, 1, 0, 1), (-1, 1, 0, 1), (-1, 1, -1, 0)]
    around += [tuple(-value for value in step) for step in around] + around[:1]
    levels = [(0, 0, -1), (1, 0, -1), (1, 1, -1), (1, 1, 1), (1, 0, 1), (0, 0, 1)]
    corners = [[(x * out, y * out, z) for x, y, _, _ in around] for out, _, z in levels]
    normals = [
        [(x * side, y * side, z * (1 - side)) for _, _, x, y in around] for _, side, z in levels
    ]
    return np.array(corners, float), np.array(normals, float)


def box(size: ArrayLike, material: Material, bevel: float = 0.012) -> Mesh:
    """A box centred on the origin, with bevelled edges that catch the light."""
    corners, normals = _box_template()
    half = np.asarray(size) / 2
    bevel = min(bevel, half.min())
    return surface(corners * (half - bevel) + normals * bevel, material, normals)


def beam(start: ArrayLike, end: ArrayLike, section: tuple[float, float], wood: Material) -> Mesh:
    """A box between two points with its grain along it; `section[1]` is its width along y."""
    span = np.subtract(end, start)
    timber = box((*section, np.linalg.norm(span)), wood)
    return timber.transformed(aim(span)).at(*np.add(start, end) / 2)


def facets(corners: Array, material: Material) -> Mesh:
    """Flat-shaded triangles from a (count, 3, 3) array."""
    normals = unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    triangles = np.arange(len(corners) * 3).reshape(-1, 3)
    return Mesh.build(corners.reshape(-1, 3), normals.repeat(3, 0), triangles, material)


def plate(outline: Profile, ridge: float, material: Material) -> Mesh:
    """A convex (y, z) outline that swells to `ridge` at its middle on both sides: a blade."""
    rim = np.array([(0, y, z) for y, z in outline], float)
    peak = np.broadcast_to(rim.mean(0) + np.array([ridge, 0, 0]), rim.shape)
    front = facets(np.stack([rim, np.roll(rim, -1, 0), peak], 1), material)
    return front + front.scaled(-1, 1, 1)
