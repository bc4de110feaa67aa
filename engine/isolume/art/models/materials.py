"""The materials of a glTF file, reduced to what the engine draws. Colours become sRGB."""

import math
from typing import NamedTuple

import numpy as np

from isolume.art.models import schema
from isolume.art.models.document import Document, item
from isolume.core.arrays import Array
from isolume.core.errors import Error


class TextureMap(NamedTuple):
    """A picture, and how a material lays it on a mesh."""

    pixels: Array
    sampler: schema.Sampler
    attribute: str
    """The name of the texture coordinates that it uses."""
    transform: Array
    """(3, 2): from rows of (u, v, 1) to the coordinates in the picture."""


class Material(NamedTuple):
    """How a surface is drawn."""

    color: schema.Vec4
    """Linear RGBA, which multiplies the colours of the vertices."""
    maps: tuple[TextureMap | None, ...]
    """Its base colour, normal and emissive textures."""
    normal_scale: float
    emission: tuple[float, ...]
    alpha_mode: str
    alpha_cutoff: float
    is_double_sided: bool
    is_unlit: bool
    has_team_color: bool = False
    """Whether all of it takes the team's colour, and not just what is magenta."""


def to_srgb(linear: Array) -> Array:
    """Return linear colours from 0 to 1 as sRGB, in which the engine draws."""
    linear = linear.clip(0, 1)
    return np.where(linear < 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)


def material_record(gltf: schema.Gltf, index: int | None) -> schema.Material:
    """Return the record of a primitive's material, which is plain white if it names none."""
    return schema.Material() if index is None else item("material", gltf.materials, index)


def read_material(document: Document, index: int | None) -> Material:
    """Return a primitive's material, with its pictures decoded."""
    record = material_record(document.gltf, index)
    base = record.extensions.specular_glossiness or record.pbr_metallic_roughness
    used = base.base_color_texture, record.normal_texture, record.emissive_texture
    strength = record.extensions.emission.emissive_strength
    return Material(
        color=base.base_color_factor,
        maps=tuple(None if each is None else _texture_map(document, each) for each in used),
        normal_scale=record.normal_texture.scale if record.normal_texture else 0.0,
        emission=tuple(to_srgb(np.multiply(record.emissive_factor, strength)).tolist()),
        alpha_mode=record.alpha_mode,
        alpha_cutoff=record.alpha_cutoff,
        is_double_sided=record.double_sided,
        is_unlit=record.extensions.unlit is not None,
    )


def _texture_map(document: Document, use: schema.TextureInfo) -> TextureMap:
    gltf, moved = document.gltf, use.extensions.transform
    texture = item("texture", gltf.textures, use.index)
    source = texture.extensions.webp.source if texture.extensions.webp else texture.source
    if source is None:
        raise Error(f"texture {use.index} has no image that Isolume can read")
    sampler = schema.Sampler()
    if texture.sampler is not None:
        sampler = item("sampler", gltf.samplers, texture.sampler)
    cos, sin, (wide, tall) = math.cos(moved.rotation), math.sin(moved.rotation), moved.scale
    return TextureMap(
        document.image(source),
        sampler,
        f"TEXCOORD_{use.tex_coord if moved.tex_coord is None else moved.tex_coord}",
        np.array([(wide * cos, -wide * sin), (tall * sin, tall * cos), moved.offset]),
    )
