"""Joins the primitives of a file's scene into one `Mesh`."""

from collections import defaultdict
from collections.abc import Collection

import numpy as np

from isolume.art.models import schema
from isolume.art.models.document import Accessors, Document, finite, item
from isolume.art.models.files import check_limit
from isolume.art.models.materials import Material, material_record, read_material, to_srgb
from isolume.art.models.mesh import VERTEX, Mesh, Surface
from isolume.art.models.skeleton import Skeleton
from isolume.core import checks
from isolume.core.arrays import Array, Mask
from isolume.core.errors import Error

MAX_VERTICES = MAX_TRIANGLES = 1 << 20
MAX_PRIMITIVES, MAX_SURFACES, MAX_BONES, MAX_MORPH_TARGETS = 8192, 256, 1024, 1024
MAX_MORPHED = 1 << 22
"""The limit on vertices times their morph targets."""


def part_names(document: Document, skeleton: Skeleton) -> list[str]:
    """Return the names of the nodes that have a mesh, and then those of the materials."""
    gltf = document.gltf
    shown = (gltf.nodes[n] for n in np.flatnonzero(skeleton.in_scene))
    names = [node.name for node in shown if node.mesh is not None]
    return list(dict.fromkeys(filter(None, names + [each.name for each in gltf.materials])))


def assemble(
    document: Document, skeleton: Skeleton, hidden: Collection[str], team_parts: Collection[str]
) -> Mesh:
    """Return the mesh of a file. A part is a material, or a node with all that is below it."""
    gltf, assembly = document.gltf, _Assembly(document, skeleton)
    known = dict.fromkeys([*part_names(document, skeleton), *skeleton.names])

    def nodes_of(names: Collection[str]) -> Mask:
        for name in names:
            checks.choice("part", name, known)
        return skeleton.with_descendants(np.array([node.name in names for node in gltf.nodes]))

    is_painted = nodes_of(team_parts)
    shown = [
        (index, item("mesh", gltf.meshes, number))
        for index in np.flatnonzero(skeleton.in_scene & ~nodes_of(hidden)).tolist()
        if (number := gltf.nodes[index].mesh) is not None
    ]
    check_limit("primitives", sum(len(mesh.primitives) for _, mesh in shown), MAX_PRIMITIVES)
    for index, mesh in shown:
        for primitive in mesh.primitives:
            name = material_record(gltf, primitive.material).name
            has_faces = primitive.mode >= schema.TRIANGLES and "POSITION" in primitive.attributes
            if has_faces and name not in hidden:
                assembly.add(index, mesh, primitive, bool(is_painted[index]) or name in team_parts)
    return assembly.finish()


class _Assembly:
    """A mesh to which primitives are being added."""

    def __init__(self, document: Document, skeleton: Skeleton) -> None:
        self._document, self._skeleton, self._accessors = document, skeleton, Accessors(document)
        self._vertices: list[Array] = []
        self._morphs: list[Array] = [np.zeros((0, 3), np.float32)]
        self._materials: dict[tuple[int | None, bool], Material] = {}
        self._triangles = defaultdict[tuple[int | None, bool], list[Array]](list)
        self._vertex_count = self._triangle_count = self._morph_rows = 0
        self._bone_nodes, self._bind_matrices = [-1], [np.eye(4)]
        self._bones: dict[tuple[int, bytes], int] = {}
        self._weights: list[float] = []
        self._morph_spans: dict[int, slice] = {}

    def add(self, node: int, mesh: schema.Mesh, primitive: schema.Primitive, painted: bool) -> None:
        """Add a primitive of a node's mesh."""
        if (key := (primitive.material, painted)) not in self._materials:
            check_limit("materials", len(self._materials) + 1, MAX_SURFACES)
            material = read_material(self._document, primitive.material)
            self._materials[key] = material._replace(has_team_color=painted)
        count = self._accessors.count(primitive.attributes["POSITION"])
        check_limit("vertices", self._vertex_count + count, MAX_VERTICES)
        vertices = self._read_vertices(primitive.attributes, count, self._materials[key])
        triangles = self._read_triangles(primitive, count)
        morphs = self._read_morphs(node, mesh, primitive, vertices)
        skin, rest = self._document.gltf.nodes[node].skin, self._skeleton.rest[node]
        if skin is not None and "JOINTS_0" in primitive.attributes:
            self._skin(vertices, primitive.attributes, skin)
            bone = vertices["bones"][0, 0]
            rest = self._skeleton.rest[self._bone_nodes[bone]] @ self._bind_matrices[bone]
        else:
            vertices["weights"][:, 0] = 1
            if self._skeleton.moves[node]:
                vertices["bones"] = self._bone(node, np.eye(4))
            else:  # so that a still scene needs one bone, however many nodes it has
                _transform(vertices, morphs, rest)
        if np.linalg.det(rest[:3, :3]) < 0:  # a mirror turns faces inside out
            triangles = triangles[:, ::-1]
        self._triangles[key].append(triangles + self._vertex_count)
        self._vertices.append(vertices)
        self._morphs.append(morphs.reshape(-1, 3))
        self._vertex_count += count

    def finish(self) -> Mesh:
        """Return the mesh, with its triangles in order of material."""
        if not self._triangle_count:
            raise Error("it shows no triangles")
        vertices, surfaces, first = np.concatenate(self._vertices), [], 0
        for name in "position", "normal", "uv", "other_uvs", "color", "weights":
            finite("its vertices", vertices[name])
        for key, parts in self._triangles.items():
            surfaces.append(Surface(self._materials[key], first, sum(map(len, parts))))
            first += surfaces[-1].length
        return Mesh(
            vertices,
            np.concatenate([each for parts in self._triangles.values() for each in parts]),
            [each for each in surfaces if each.length],
            finite("its morph targets", np.concatenate(self._morphs)),
            np.array(self._bone_nodes),
            finite("its bind matrices", np.array(self._bind_matrices)),
            np.array(self._weights, float),
            self._morph_spans,
        )

    def _attribute(self, attributes: dict[str, int], name: str, count: int, *widths: int) -> Array:
        """Return an attribute of `count` vertices, or zeros if they lack it."""
        if name not in attributes:
            return np.zeros((count, widths[0]), np.float32)
        if self._accessors.count(attributes[name]) != count:
            raise Error(f"a primitive's {name} is not of the same length as its POSITION")
        return self._accessors.floats(attributes[name], *widths)

    def _read_vertices(self, attributes: dict[str, int], count: int, material: Material) -> Array:
        vertices, color = np.zeros(count, VERTEX), np.array([material.color], float)
        vertices["position"] = self._attribute(attributes, "POSITION", count, 3)
        # Exporters write NaN for the normal of a face that has no area.
        vertices["normal"] = np.nan_to_num(self._attribute(attributes, "NORMAL", count, 3))
        if "COLOR_0" in attributes:
            own, color = self._attribute(attributes, "COLOR_0", count, 3, 4), color.repeat(count, 0)
            color[:, : own.shape[1]] *= own
        vertices["color"] = np.c_[to_srgb(color[:, :3]), color[:, 3].clip(0, 1)]
        uvs = vertices["uv"], vertices["other_uvs"][:, :2], vertices["other_uvs"][:, 2:]
        for uv, map in zip(uvs, material.maps, strict=True):
            if map:
                given = self._attribute(attributes, map.attribute, count, 2)
                uv[:] = given @ map.transform[:2] + map.transform[2]
        return vertices

    def _read_triangles(self, primitive: schema.Primitive, vertices: int) -> Array:
        count = vertices if primitive.indices is None else self._accessors.count(primitive.indices)
        faces = count // 3 if primitive.mode == schema.TRIANGLES else max(count - 2, 0)
        self._triangle_count += faces
        check_limit("triangles", self._triangle_count, MAX_TRIANGLES)
        corners: Array = np.arange(count, dtype=np.int32)
        if primitive.indices is not None:
            corners = self._accessors.indices(primitive.indices, 1, vertices)[:, 0]
        if primitive.mode == schema.TRIANGLES:
            return corners[: 3 * faces].reshape(-1, 3)
        n = np.arange(faces)
        if primitive.mode == schema.TRIANGLE_STRIP:
            return corners[np.stack([n, n + 1 + n % 2, n + 2 - n % 2], axis=1)]
        return corners[np.stack([n + 1, n + 2, n * 0], axis=1)]

    def _read_morphs(
        self, node: int, mesh: schema.Mesh, primitive: schema.Primitive, vertices: Array
    ) -> Array:
        """Return [vertex, target, position or normal, 3], and point the vertices at it."""
        count, targets = len(vertices), len(primitive.targets)
        if targets and node not in self._morph_spans:
            most = max(len(each.targets) for each in mesh.primitives)
            check_limit("morph targets", len(self._weights) + most, MAX_MORPH_TARGETS)
            given = self._document.gltf.nodes[node].weights or mesh.weights
            self._morph_spans[node] = slice(len(self._weights), len(self._weights) + most)
            self._weights += (given + (0.0,) * most)[:most]
        check_limit("morphed vertices", self._morph_rows // 2 + count * targets, MAX_MORPHED)
        morphs = np.zeros((count, targets, 2, 3), np.float32)
        for number, target in enumerate(primitive.targets):
            morphs[:, number, 0] = self._attribute(target, "POSITION", count, 3)
            morphs[:, number, 1] = self._attribute(target, "NORMAL", count, 3)
        if targets:
            vertices["morph"] = self._morph_rows, targets, self._morph_spans[node].start
            vertices["morph"][:, 0] += np.arange(count) * 2 * targets
            self._morph_rows += 2 * count * targets
        return morphs

    def _skin(self, vertices: Array, attributes: dict[str, int], index: int) -> None:
        """Give each vertex its four strongest joints."""
        gltf, count = self._document.gltf, len(vertices)
        skin = item("skin", gltf.skins, index)
        check_limit("bones", len(skin.joints), MAX_BONES)
        item("node", gltf.nodes, max(skin.joints))
        binds = np.tile(np.eye(4), (len(skin.joints), 1, 1))
        if skin.inverse_bind_matrices is not None:
            given = self._accessors.floats(skin.inverse_bind_matrices, 16)[: len(binds)]
            if len(given) < len(binds):
                raise Error(f"skin {index} has fewer bind matrices than joints")
            binds[:, :3] = given.reshape(-1, 4, 4).swapaxes(1, 2)[:, :3]
        sets = [n for n in range(4) if f"JOINTS_{n}" in attributes]
        joints = np.hstack([self._attribute(attributes, f"JOINTS_{n}", count, 4) for n in sets])
        weights = np.hstack([self._attribute(attributes, f"WEIGHTS_{n}", count, 4) for n in sets])
        strongest = np.argsort(-weights, axis=1, kind="stable")[:, :4]
        weights = np.take_along_axis(weights, strongest, 1).clip(0)
        weights[:, 0] += weights[:, 0] == 0
        joints = np.take_along_axis(joints, strongest, 1) * (weights > 0)
        checks.within(f"skin {index} has {len(binds)} joints", joints, 0, len(binds) - 1)
        vertices["weights"] = weights / weights.sum(axis=1, keepdims=True)
        used, which = np.unique(joints.astype(int), return_inverse=True)
        bones = [self._bone(skin.joints[joint], binds[joint]) for joint in used.tolist()]
        vertices["bones"] = np.take(bones, which).reshape(-1, 4)

    def _bone(self, node: int, bind: Array) -> int:
        """Return the bone for a node and a bind matrix. Skins that agree share their bones."""
        if (key := (node, bind.tobytes())) not in self._bones:
            check_limit("bones", len(self._bone_nodes), MAX_BONES)
            self._bones[key] = len(self._bone_nodes)
            self._bone_nodes.append(node)
            self._bind_matrices.append(bind.copy())
        return self._bones[key]


def _transform(vertices: Array, morphs: Array, matrix: Array) -> None:
    """Move vertices and their morph targets by a matrix, in place."""
    linear = matrix[:3, :3].T
    # The cofactors turn normals as the inverse transpose does, and exist for any matrix.
    for_normals = np.cross(linear[[1, 2, 0]], linear[[2, 0, 1]])
    for_normals *= np.copysign(1 / max(abs(for_normals).max(), 1e-30), np.linalg.det(linear))
    vertices["position"] = vertices["position"] @ linear + matrix[:3, 3]
    vertices["normal"] = vertices["normal"] @ for_normals
    morphs[:, :, 0] = morphs[:, :, 0] @ linear
    morphs[:, :, 1] = morphs[:, :, 1] @ for_normals
