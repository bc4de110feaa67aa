"""All that a file shows, as one skinned mesh.

A part that moves with a node is skinned to that node alone, so one shader draws every model.
"""

from typing import NamedTuple

import numpy as np

from isolume.art.models.keyframes import Keyframes
from isolume.art.models.materials import Material
from isolume.art.models.skeleton import Skeleton
from isolume.core.arrays import Array

VERTEX = np.dtype(
    [
        ("position", "f4", 3),
        ("normal", "f4", 3),  # zero where the file has none, and faces are flat
        ("uv", "f4", 2),
        ("other_uvs", "f4", 4),  # for the normal map, then the emissive one
        ("color", "f4", 4),
        ("bones", "i4", 4),
        ("weights", "f4", 4),
        ("morph", "i4", 3),  # its first row of `morphs`, its number of targets, their first weight
    ]
)
CORNERS = np.indices((2, 2, 2)).reshape(3, 8).T


class Surface(NamedTuple):
    """The triangles that share a material, and so a draw call."""

    material: Material
    first: int
    length: int
    """Both are counted in triangles."""


class Mesh(NamedTuple):
    """Geometry in the file's own units and axes."""

    vertices: Array
    triangles: Array
    """(n, 3) indices of vertices, anticlockwise from the front."""
    surfaces: list[Surface]
    morphs: Array
    """(n, 3): for each vertex and each of its targets, a change of position and one of normal."""
    bone_nodes: Array
    """The node that each bone follows, or -1 for a bone that never moves."""
    bind_matrices: Array
    """[bone]: from the space of its vertices to that of its node."""
    morph_weights: Array
    """The default weight of each morph target."""
    morph_spans: dict[int, slice]
    """Which of those weights belong to each node."""

    def pose(self, skeleton: Skeleton, clip: Keyframes, times: Array) -> tuple[Array, Array]:
        """Return the bones' matrices as [time, bone, 4, 4], and the weights as [time, target]."""
        matrices = skeleton.pose(clip, times, self.bone_nodes.clip(0))
        matrices[:, self.bone_nodes < 0] = np.eye(4)
        weights = np.tile(self.morph_weights, (len(times), 1))
        for track in clip.tracks:
            for column, node in enumerate(track.nodes.tolist() if track.path == "weights" else ()):
                if node in self.morph_spans:
                    own = weights[:, self.morph_spans[node]]
                    values = track.values[:, column : column + 1, : own.shape[1]]
                    own[:, : values.shape[2]] = track._replace(values=values).at(times)[:, 0]
        return matrices @ self.bind_matrices, weights

    def positions(self, matrices: Array, weights: Array) -> Array:
        """Return where each vertex is in one pose, as (n, 3)."""
        vertices = self.vertices
        places, moved = self._morphed(weights, weights)[0], np.zeros((len(vertices), 3))
        for bones, share in zip(vertices["bones"].T, vertices["weights"].T, strict=True):
            if share.any():
                own = matrices[bones, :3]
                moved += (np.einsum("nij,nj->ni", own[..., :3], places) + own[..., 3]) * share[
                    :, None
                ]
        return moved

    def hull(self, matrices: Array, weights: Array) -> Array:
        """Return (n, 3) points whose convex hull holds the mesh in each of several poses.

        They are the corners of a box around the vertices of each bone.
        """
        least, most = self._morphed(weights.min(axis=0), weights.max(axis=0))
        which, influence = np.nonzero(self.vertices["weights"])
        bones = self.vertices["bones"][which, influence]
        order = np.argsort(bones.astype(np.int16), kind="stable")
        used, starts = np.unique(bones[order], return_index=True)
        low = np.minimum.reduceat(least[which[order]], starts)[:, None]
        high = np.maximum.reduceat(most[which[order]], starts)[:, None]
        own = matrices[:, used, :3].swapaxes(2, 3)
        points: Array = np.where(CORNERS, high, low) @ own[:, :, :3] + own[:, :, 3:]
        return points.reshape(-1, 3)

    def _morphed(self, low: Array, high: Array) -> tuple[Array, Array]:
        """Return the least and greatest coordinates of each vertex, for weights in a range."""
        least, most = (self.vertices["position"].astype(float) for _ in range(2))
        first, count, first_weight = self.vertices["morph"].T
        for target in range(count.max()):
            has = np.flatnonzero(count > target)
            change, weight = self.morphs[first[has] + 2 * target], first_weight[has] + target
            ends = change * low[weight, None], change * high[weight, None]
            least[has] += np.minimum(*ends)
            most[has] += np.maximum(*ends)
        return least, most
