"""The tree of a file's nodes, and where they are during a clip."""

import numpy as np

from isolume.art.models.document import Document, item
from isolume.art.models.files import check_limit
from isolume.art.models.keyframes import Keyframes, read_clips
from isolume.core.arrays import Array, Mask
from isolume.core.errors import Error

MAX_NODES, MAX_DEPTH = 1 << 16, 256


class Skeleton:
    """Every node of a file, with the clips that move them. Matrices act on column vectors."""

    def __init__(self, document: Document) -> None:
        gltf = document.gltf
        nodes = gltf.nodes
        check_limit("nodes", len(nodes), MAX_NODES)
        if not nodes:
            raise Error("it has no nodes, and so nothing to draw")
        self.names = {node.name: n for n, node in reversed(list(enumerate(nodes))) if node.name}
        self._parents = np.full(len(nodes), -1)
        for parent, node in enumerate(nodes):
            for child in node.children:
                item("node", nodes, child)
                if self._parents[child] >= 0:
                    raise Error(f"node {child} has two parents")
                self._parents[child] = parent
        self._levels = self._by_depth()
        self._rest = {
            path: np.array([getattr(node, path) for node in nodes], float)
            for path in ("translation", "rotation", "scale")
        }
        self._has_matrix = np.array([node.matrix is not None for node in nodes])
        given = np.array([node.matrix or (0,) * 16 for node in nodes], float)
        self._matrices = given.reshape(-1, 4, 4).swapaxes(1, 2)
        self._matrices[:, 3] = 0, 0, 0, 1
        self.clips = read_clips(document)
        animated = np.zeros(len(nodes), np.bool_)
        for clip in self.clips.values():
            for track in clip.tracks:
                animated[track.nodes] |= track.path != "weights"
        self.moves = self.with_descendants(animated)
        """Whether any clip moves each node."""
        self.rest = self.pose(Keyframes(), np.zeros(1), np.arange(len(nodes)))[0]
        """[node]: its 4×4 matrix in the scene, with no clip."""
        roots = item("scene", gltf.scenes, gltf.scene).nodes if gltf.scenes else self._levels[0]
        in_scene = np.zeros(len(nodes), np.bool_)
        item("node", nodes, max(roots, default=0))
        in_scene[list(roots)] = True
        self.in_scene = self.with_descendants(in_scene)

    def _by_depth(self) -> list[Array]:
        """Return the nodes at each depth of the tree, starting with the roots."""
        levels = [np.flatnonzero(self._parents < 0)]
        while len(below := np.flatnonzero(np.isin(self._parents, levels[-1]))):
            levels.append(below)
            check_limit("levels of nodes", len(levels), MAX_DEPTH)
        if sum(map(len, levels)) < len(self._parents):
            raise Error("one of its nodes is its own ancestor")
        return levels

    def with_descendants(self, chosen: Mask) -> Mask:
        """Return a mask of the chosen nodes and of all those below them."""
        chosen = chosen.copy()
        for level in self._levels[1:]:
            chosen[level] |= chosen[self._parents[level]]
        return chosen

    def with_ancestors(self, nodes: Array) -> Mask:
        """Return a mask of some nodes and of all those above them."""
        chosen = np.zeros(len(self._parents), np.bool_)
        chosen[nodes] = True
        for level in self._levels[:0:-1]:
            chosen[self._parents[level[chosen[level]]]] = True
        return chosen

    def pose(self, clip: Keyframes, times: Array, nodes: Array) -> Array:
        """Return the matrices of some nodes in the scene, as [time, node, 4, 4]."""
        needed = self.with_ancestors(nodes)
        place = np.cumsum(needed) - 1
        now = {path: np.tile(rest[needed], (len(times), 1, 1)) for path, rest in self._rest.items()}
        for track in clip.tracks:
            if track.path in now and (used := needed[track.nodes]).any():
                few = track._replace(values=track.values[:, used])
                now[track.path][:, place[track.nodes[used]]] = few.at(times)
        matrices = _composed(**now)
        fixed = np.flatnonzero(needed & self._has_matrix)
        matrices[:, place[fixed]] = self._matrices[fixed]
        for level in self._levels[1:]:
            level = level[needed[level]]
            children, parents = place[level], place[self._parents[level]]
            matrices[:, children] = matrices[:, parents] @ matrices[:, children]
        return matrices[:, place[nodes]]


def _composed(translation: Array, rotation: Array, scale: Array) -> Array:
    """Return matrices that scale, then rotate by quaternions (x, y, z, w), then translate."""
    x, y, z, w = np.moveaxis(rotation, -1, 0)
    twice = 2 / np.maximum((rotation * rotation).sum(axis=-1), 1e-30)
    turn = np.array(
        [
            [-y * y - z * z, x * y - z * w, x * z + y * w],
            [x * y + z * w, -x * x - z * z, y * z - x * w],
            [x * z - y * w, y * z + x * w, -x * x - y * y],
        ]
    )
    matrices = np.zeros((*x.shape, 4, 4))
    matrices[..., :3, :3] = np.moveaxis(turn * twice, (0, 1), (-2, -1)) + np.eye(3)
    matrices[..., :3, :3] *= scale[..., None, :]
    matrices[..., :3, 3], matrices[..., 3, 3] = translation, 1
    return matrices
