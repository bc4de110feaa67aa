"""A model's mesh, materials and poses on the GPU. lib/model.glsl reads them."""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary, WeakValueDictionary

import moderngl
import numpy as np

from isolume.art.models import schema
from isolume.art.models.materials import Material, TextureMap
from isolume.art.models.mesh import VERTEX
from isolume.art.models.model import Model
from isolume.core.arrays import Array
from isolume.render.gpu.device import Device, TableTexture
from isolume.render.gpu.shaders import Program, Uniforms

MAP_UNITS = {"color_map": 16, "normal_map": 17, "emissive_map": 18}
SAMPLERS = MAP_UNITS | {"poses": 19, "old_poses": 20, "morphs": 21}
"""Past the units of the other passes. OpenGL 3.3 has at least 48."""
GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_TEXTURE_WRAP_T = 0x0DE1, 0x2802, 0x2803
WHITE = TextureMap(np.full((1, 1, 4), 255, np.uint8), schema.Sampler(), "", np.eye(3, 2))


class PoseRange(NamedTuple):
    """Where a clip is in a model's table of poses."""

    first_row: int
    last: int
    """The number of its last pose, counted from its own first."""
    rate: float
    has_steps: bool


class GpuSurface(NamedTuple):
    """What one draw call of a mesh needs."""

    first: int
    length: int
    """Both are counted in indices."""
    textures: list[moderngl.Texture]
    uniforms: Uniforms
    is_double_sided: bool


class MeshInstances:
    """A buffer of records for the copies of one mesh. Each field feeds the input `in_<field>`."""

    def __init__(self, device: Device, mesh: "GpuMesh | None" = None) -> None:
        """With no mesh, each copy is a run of points."""
        self._device, self._mesh = device, mesh
        self._buffer = device.ctx.buffer(reserve=4)
        self._arrays = WeakKeyDictionary[Program, moderngl.VertexArray]()
        self._records: Array = np.zeros(0)

    def upload(self, records: Array) -> None:
        """Replace the records, unless they are the same."""
        old, self._records = self._records, records
        if len(records) and records is not old and records.tobytes() != old.tobytes():
            self._buffer.orphan(records.nbytes)
            self._buffer.write(records)
            self._device.stats.uploaded_bytes += records.nbytes

    def draw(self, program: Program, first: int, count: int) -> None:
        """Draw a span of the mesh's indices, or of points, once for each record."""
        if program not in self._arrays:
            content = [(self._buffer, *_layout(self._records.dtype, program, "/i"))]
            if self._mesh:
                content.append((self._mesh.vertices, *_layout(VERTEX, program)))
            indices = self._mesh.indices if self._mesh else None
            self._arrays[program] = self._device.ctx.vertex_array(program.gl, content, indices)
        mode = moderngl.TRIANGLES if self._mesh else moderngl.POINTS
        self._arrays[program].render(mode, count, first, len(self._records))
        self._device.stats.draw_calls += 1
        self._device.stats.instances += len(self._records)


class GpuMesh:
    """One model on the GPU. It keeps no reference to the model, which is its key in a cache."""

    def __init__(self, device: Device, model: Model, textures: "TextureCache") -> None:
        mesh, self._ctx = model._mesh, device.ctx
        self.vertices = device.ctx.buffer(mesh.vertices)
        self.indices = device.ctx.buffer(np.ascontiguousarray(mesh.triangles, np.uint32))
        self.poses, self._morphs = TableTexture(device), TableTexture(device)
        self._morphs.extend(np.pad(mesh.morphs, ((0, 0), (0, 1))))
        self._ranges: dict[str, PoseRange] = {}
        self._bone_count = len(mesh.bone_nodes)
        self.pose_rows = 3 * self._bone_count - (-len(mesh.morph_weights) // 4)
        """How many rows of a table one pose takes."""
        self.opaque: list[GpuSurface] = []
        self.blended: list[GpuSurface] = []
        for material, first, count in mesh.surfaces:
            maps = [textures.of(each or WHITE) for each in material.maps]
            uniforms = _uniforms(material) | {"has_team_color": model.team_color}
            (self.blended if material.alpha_mode == "BLEND" else self.opaque).append(
                GpuSurface(3 * first, 3 * count, maps, uniforms, material.is_double_sided)
            )
        self.defines = defines_of(model)

    def pose_range(self, model: Model, animation: str) -> PoseRange:
        """Return where an animation's poses are, sampling it if this is its first use."""
        if animation not in self._ranges:
            rows, rate, has_steps = model._poses(animation)
            first = self.poses.extend(rows.reshape(-1, 4))
            self._ranges[animation] = PoseRange(first, len(rows) - 1, rate, has_steps)
        return self._ranges[animation]

    def draw(
        self,
        program: Program,
        instances: MeshInstances,
        surfaces: Sequence[GpuSurface],
        poses: TableTexture | moderngl.Texture,
        cull: bool = True,
    ) -> None:
        """Draw some of its surfaces. The instances' `pose` is a row of `poses`."""
        poses.use(SAMPLERS["poses"])
        self._morphs.use(SAMPLERS["morphs"])
        program.set(SAMPLERS | {"bone_count": self._bone_count})
        for surface in surfaces:
            for unit, texture in zip(MAP_UNITS.values(), surface.textures, strict=True):
                texture.use(unit)
            program.set(surface.uniforms)
            is_culled = cull and not surface.is_double_sided
            (self._ctx.enable if is_culled else self._ctx.disable)(moderngl.CULL_FACE)
            instances.draw(program, surface.first, surface.length)


class TextureCache:
    """The textures of models, each kept for as long as a mesh uses it."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._textures = WeakValueDictionary[tuple[int, schema.Sampler], moderngl.Texture]()

    def of(self, map: TextureMap) -> moderngl.Texture:
        """Return the texture for a picture and its sampler."""
        if texture := self._textures.get(key := (id(map.pixels), map.sampler)):
            return texture
        self._textures[key] = texture = self._device.texture(map.pixels.shape[1::-1])
        texture.extra = map.pixels  # or another picture could get its id
        self._device.write(texture, map.pixels)
        texture.build_mipmaps()
        is_crisp = map.sampler.mag_filter == schema.NEAREST
        magnify = moderngl.NEAREST if is_crisp else moderngl.LINEAR
        texture.filter = moderngl.LINEAR_MIPMAP_NEAREST, magnify
        texture.use(
            MAP_UNITS["color_map"]
        )  # moderngl cannot mirror, and glTF's numbers are OpenGL's
        self._device.gl.glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, map.sampler.wrap_s)
        self._device.gl.glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, map.sampler.wrap_t)
        return texture


def defines_of(model: Model) -> tuple[str, ...]:
    """Return the options of lib/model.glsl that a model needs."""
    materials = [surface.material for surface in model._mesh.surfaces]
    needs = {
        "MORPHS": len(model._mesh.morphs) > 0,
        "MAPS": any(each.maps[1] or each.maps[2] for each in materials),
        "CUTOUT": any(each.alpha_mode != "OPAQUE" for each in materials),
    }
    return tuple(name for name in needs if needs[name])


def _uniforms(material: Material) -> Uniforms:
    cutoffs = {"OPAQUE": 0, "MASK": material.alpha_cutoff, "BLEND": 1 / 255}
    return {
        "alpha_range": (cutoffs[material.alpha_mode], float(material.alpha_mode != "BLEND")),
        "emission": material.emission,
        "normal_scale": material.normal_scale,
        "is_unlit": material.is_unlit,
        "is_team_part": material.has_team_color,
    }


def _layout(dtype: np.dtype[np.void], program: Program, step: str = "") -> tuple[str, ...]:
    """Return moderngl's format for a record, followed by the inputs that a program takes of it."""
    fields = {f"in_{name}": dtype[name] for name in dtype.names or ()}
    formats = [
        f"{each.itemsize // 4}{each.base.kind}4" if name in program.inputs else f"{each.itemsize}x"
        for name, each in fields.items()
    ]
    return " ".join(formats) + step, *(name for name in fields if name in program.inputs)
