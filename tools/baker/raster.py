"""The compiled inner loops: triangle rasterising, shadow lookups, noise and outlines."""

import math

import numpy as np
from numba import njit

from baker.mesh import Array

FAR = -1e9  # depth grows toward the eye


@njit(cache=True)
def rasterise(
    projected: Array, triangles: Array, above_floor: Array, height: int, width: int
) -> tuple[Array, Array, Array]:
    """Depth, nearest triangle (-1 for none) and two barycentric weights for every pixel."""
    depth = np.full((height, width), FAR, np.float32)
    nearest = np.full((height, width), -1, np.int32)
    weights = np.empty((height, width, 2), np.float32)
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        ax, ay = projected[a, 0], projected[a, 1]
        bx, by = projected[b, 0] - ax, projected[b, 1] - ay
        cx, cy = projected[c, 0] - ax, projected[c, 1] - ay
        area = bx * cy - by * cx
        if abs(area) < 1e-9:
            continue
        left = max(math.ceil(ax + min(0.0, bx, cx) - 0.5), 0)
        right = min(math.floor(ax + max(0.0, bx, cx) + 0.5), width)
        top = max(math.ceil(ay + min(0.0, by, cy) - 0.5), 0)
        bottom = min(math.floor(ay + max(0.0, by, cy) + 0.5), height)
        inverse = 1 / area
        for y in range(top, bottom):
            for x in range(left, right):
                px, py = x + 0.5 - ax, y + 0.5 - ay
                v, w = (px * cy - py * cx) * inverse, (py * bx - px * by) * inverse
                u = 1 - v - w
                if min(u, v, w) < -1e-7:
                    continue
                z = u * projected[a, 2] + v * projected[b, 2] + w * projected[c, 2]
                buried = u * above_floor[a] + v * above_floor[b] + w * above_floor[c] < 0
                if z > depth[y, x] and not buried:
                    depth[y, x], nearest[y, x] = z, index
                    weights[y, x, 0], weights[y, x, 1] = v, w
    return depth, nearest, weights


@njit(cache=True)
def interpolate(vertices: Array, corners: Array, weights: Array) -> Array:
    samples = np.empty((len(corners), vertices.shape[1]), np.float32)
    for i in range(len(corners)):
        a, b, c = corners[i, 0], corners[i, 1], corners[i, 2]
        for column in range(vertices.shape[1]):
            base = vertices[a, column]
            toward_b, toward_c = vertices[b, column] - base, vertices[c, column] - base
            samples[i, column] = base + weights[i, 0] * toward_b + weights[i, 1] * toward_c
    return samples


@njit(cache=True, fastmath=True)
def exposure(points: Array, normals: Array, matrices: Array, depths: Array, lift: float) -> Array:
    """The share of the lights that each point faces which reach it, given their depth maps."""
    reached = np.zeros(len(points), np.float32)
    last = depths.shape[1] - 1
    for i in range(len(points)):
        nx, ny, nz = normals[i, 0], normals[i, 1], normals[i, 2]
        x, y, z = points[i, 0] + nx * lift, points[i, 1] + ny * lift, points[i, 2] + nz * lift
        lit, total = 0.0, 1e-6
        for k in range(len(matrices)):
            facing = max(
                matrices[k, 2, 0] * nx + matrices[k, 2, 1] * ny + matrices[k, 2, 2] * nz, 0
            )
            weight = facing + 0.02
            u = matrices[k, 0, 0] * x + matrices[k, 0, 1] * y + matrices[k, 0, 2] * z
            v = matrices[k, 1, 0] * x + matrices[k, 1, 1] * y + matrices[k, 1, 2] * z
            toward = matrices[k, 2, 0] * x + matrices[k, 2, 1] * y + matrices[k, 2, 2] * z
            column = min(max(int(u + matrices[k, 0, 3]), 0), last)
            row = min(max(int(v + matrices[k, 1, 3]), 0), last)
            total += weight
            if toward + lift >= depths[k, row, column]:
                lit += weight
        reached[i] = lit / total
    return reached


@njit(cache=True)
def value_noise(points: Array) -> Array:
    """Smooth noise from -1 to 1 with one lattice cell per unit."""
    values = np.zeros(len(points), np.float32)
    for i in range(len(points)):
        x, y, z = math.floor(points[i, 0]), math.floor(points[i, 1]), math.floor(points[i, 2])
        u, v, w = points[i, 0] - x, points[i, 1] - y, points[i, 2] - z
        for corner in range(8):
            dx, dy, dz = corner & 1, corner >> 1 & 1, corner >> 2
            key = (x + dx) * 374761393 + (y + dy) * 668265263 + (z + dz) * 1274126177
            key = ((key ^ key >> 13) & 0xFFFFFFFF) * 1103515245
            weight = (u if dx else 1 - u) * (v if dy else 1 - v) * (w if dz else 1 - w)
            values[i] += weight * ((key >> 16 & 1023) / 511.5 - 1)
    return values


@njit(cache=True)
def outline(image: Array, depth: Array, ink: Array, reach: int, darkness: float) -> Array:
    """Draw a line just outside each shape in a darker shade of its colour.

    Drawing outside keeps thin things, such as blades, bright. The last channel is coverage.
    """
    result = image.copy()
    slant = round(reach * 0.7)
    steps = ((reach, 0), (-reach, 0), (0, reach), (0, -reach), (1, 0), (-1, 0), (0, 1), (0, -1))
    slants = ((slant, slant), (slant, -slant), (-slant, slant), (-slant, -slant))
    for y in range(reach, depth.shape[0] - reach):
        for x in range(reach, depth.shape[1] - reach):
            front, front_y, front_x = max(depth[y, x] + 0.07, FAR / 2), -1, -1
            for dy, dx in steps + slants:
                if depth[y + dy, x + dx] > front:
                    front, front_y, front_x = depth[y + dy, x + dx], y + dy, x + dx
            if front_y < 0 or ink[front_y, front_x] < 0:
                continue
            empty = image[y, x, -1] == 0
            for channel in range(image.shape[2] - 1):
                if empty:
                    result[y, x, channel] = image[front_y, front_x, channel] * darkness
                else:
                    result[y, x, channel] *= 1 - 0.45 * ink[front_y, front_x]
            result[y, x, -1] = 1
    return result
