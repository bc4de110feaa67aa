"""The JSON of glTF 2.0 as typed records, with the fields that the engine reads.

The names and defaults are those of the specification. msgspec checks types and ranges.
"""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta, field

Index = Annotated[int, Meta(ge=0, lt=1 << 31)]
Count = Annotated[int, Meta(ge=1, lt=1 << 31)]
Number = Annotated[float, Meta(ge=-1e15, le=1e15)]
Vec2 = tuple[Number, Number]
Vec3 = tuple[Number, Number, Number]
Vec4 = tuple[Number, Number, Number, Number]

NEAREST, REPEAT, CLAMP_TO_EDGE, MIRRORED_REPEAT = 9728, 10497, 33071, 33648
TRIANGLES, TRIANGLE_STRIP, TRIANGLE_FAN = 4, 5, 6
EXTENSIONS = {
    "EXT_texture_webp",
    "KHR_lights_punctual",  # Blender requires it for a scene's lights, which are ignored
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
}
"""The extensions that a file may require. Others that it only uses are ignored."""


def _check_code(name: str, code: int, *allowed: int) -> None:
    """Do what a `Literal` would. That refuses 5126.0, and glTF allows it."""
    if code not in allowed:
        raise ValueError(f"{name} cannot be {code}")


class Record(msgspec.Struct, rename="camel", frozen=True, gc=False):
    """A JSON object whose keys are in camel case."""


class Asset(Record, frozen=True):
    """Which version of glTF a file is written in."""

    version: str
    min_version: str = "2.0"


class Buffer(Record, frozen=True):
    """Binary data. With no `uri`, it is the binary chunk of a .glb file."""

    byte_length: Index
    uri: str | None = None


class BufferView(Record, frozen=True):
    """A span of a buffer."""

    buffer: Index
    byte_length: Index
    byte_offset: Index = 0
    byte_stride: Annotated[int, Meta(ge=0, le=252)] = 0


class SparseArray(Record, frozen=True):
    """Where the indices or the values of a sparse accessor are."""

    buffer_view: Index
    byte_offset: Index = 0
    component_type: Index = 5125

    def __post_init__(self) -> None:
        _check_code("componentType", self.component_type, 5121, 5123, 5125)


class Sparse(Record, frozen=True):
    """The elements of an accessor that replace those of its buffer view."""

    count: Count
    indices: SparseArray
    values: SparseArray


class Accessor(Record, frozen=True):
    """A typed array in a buffer view. With no view, it is zeros."""

    component_type: Index
    count: Count
    type: Literal["SCALAR", "VEC2", "VEC3", "VEC4", "MAT2", "MAT3", "MAT4"]
    buffer_view: Index | None = None
    byte_offset: Index = 0
    normalized: bool = False
    sparse: Sparse | None = None

    def __post_init__(self) -> None:
        _check_code("componentType", self.component_type, 5120, 5121, 5122, 5123, 5125, 5126)


class Image(Record, frozen=True):
    """A picture's file, by its `uri` or in a buffer view."""

    uri: str | None = None
    buffer_view: Index | None = None


class Sampler(Record, frozen=True):
    """How a texture is filtered and wrapped."""

    mag_filter: int = 0
    wrap_s: Index = REPEAT
    wrap_t: Index = REPEAT

    def __post_init__(self) -> None:
        for wrap in self.wrap_s, self.wrap_t:
            _check_code("a wrapping mode", wrap, REPEAT, CLAMP_TO_EDGE, MIRRORED_REPEAT)


class WebpSource(Record, frozen=True):
    """The WebP image of a texture."""

    source: Index


class TextureExtensions(Record, frozen=True):
    """The extensions of a texture."""

    webp: WebpSource | None = field(default=None, name="EXT_texture_webp")


class Texture(Record, frozen=True):
    """An image with a sampler."""

    source: Index | None = None
    sampler: Index | None = None
    extensions: TextureExtensions = TextureExtensions()


class TextureTransform(Record, frozen=True):
    """Scales, then rotates, then moves texture coordinates."""

    offset: Vec2 = (0, 0)
    rotation: Number = 0
    scale: Vec2 = (1, 1)
    tex_coord: Index | None = None


class TextureInfoExtensions(Record, frozen=True):
    """The extensions of a material's use of a texture."""

    transform: TextureTransform = field(default=TextureTransform(), name="KHR_texture_transform")


class TextureInfo(Record, frozen=True):
    """A material's use of a texture. `scale` is the strength of a normal map."""

    index: Index
    tex_coord: Index = 0
    scale: Number = 1
    extensions: TextureInfoExtensions = TextureInfoExtensions()


class MetallicRoughness(Record, frozen=True):
    """A material's base colour."""

    base_color_factor: Vec4 = (1, 1, 1, 1)
    base_color_texture: TextureInfo | None = None


class SpecularGlossiness(Record, frozen=True):
    """The base colour of a material in an older style."""

    base_color_factor: Vec4 = field(default=(1, 1, 1, 1), name="diffuseFactor")
    base_color_texture: TextureInfo | None = field(default=None, name="diffuseTexture")


class EmissiveStrength(Record, frozen=True):
    """Multiplies a material's emission."""

    emissive_strength: Number = 1


class MaterialExtensions(Record, frozen=True):
    """The extensions of a material."""

    unlit: Record | None = field(default=None, name="KHR_materials_unlit")
    specular_glossiness: SpecularGlossiness | None = field(
        default=None, name="KHR_materials_pbrSpecularGlossiness"
    )
    emission: EmissiveStrength = field(
        default=EmissiveStrength(), name="KHR_materials_emissive_strength"
    )


class Material(Record, frozen=True):
    """How a surface looks."""

    name: str = ""
    pbr_metallic_roughness: MetallicRoughness = MetallicRoughness()
    normal_texture: TextureInfo | None = None
    emissive_texture: TextureInfo | None = None
    emissive_factor: Vec3 = (0, 0, 0)
    alpha_mode: Literal["OPAQUE", "MASK", "BLEND"] = "OPAQUE"
    alpha_cutoff: Number = 0.5
    double_sided: bool = False
    extensions: MaterialExtensions = MaterialExtensions()


class Primitive(Record, frozen=True):
    """Geometry with one material. `attributes` and each morph target name accessors."""

    attributes: dict[str, Index]
    indices: Index | None = None
    material: Index | None = None
    mode: Annotated[int, Meta(ge=0, le=TRIANGLE_FAN)] = TRIANGLES
    targets: tuple[dict[str, Index], ...] = ()


class Mesh(Record, frozen=True):
    """Primitives, and the default weights of their morph targets."""

    primitives: tuple[Primitive, ...]
    weights: tuple[Number, ...] = ()
    name: str = ""


class Node(Record, frozen=True):
    """A place in the tree of a scene. Its `matrix` is in column-major order."""

    name: str = ""
    children: tuple[Index, ...] = ()
    mesh: Index | None = None
    skin: Index | None = None
    matrix: Annotated[tuple[Number, ...], Meta(min_length=16, max_length=16)] | None = None
    translation: Vec3 = (0, 0, 0)
    rotation: Vec4 = (0, 0, 0, 1)
    scale: Vec3 = (1, 1, 1)
    weights: tuple[Number, ...] = ()


class Skin(Record, frozen=True):
    """The nodes that move a skinned mesh."""

    joints: Annotated[tuple[Index, ...], Meta(min_length=1)]
    inverse_bind_matrices: Index | None = None


class Scene(Record, frozen=True):
    """The root nodes of what is shown."""

    nodes: tuple[Index, ...] = ()


class Target(Record, frozen=True):
    """The property of a node that a channel animates."""

    path: str
    node: Index | None = None


class Channel(Record, frozen=True):
    """Ties an animation's sampler to a target."""

    sampler: Index
    target: Target


class AnimationSampler(Record, frozen=True):
    """Keyframes: `input` is the accessor of their times, and `output` that of their values."""

    input: Index
    output: Index
    interpolation: Literal["LINEAR", "STEP", "CUBICSPLINE"] = "LINEAR"


class Animation(Record, frozen=True):
    """One clip."""

    channels: tuple[Channel, ...]
    samplers: tuple[AnimationSampler, ...]
    name: str = ""


class Header(Record, frozen=True):
    """What says whether a file can be read, and which other files it needs."""

    asset: Asset
    extensions_required: tuple[str, ...] = ()
    buffers: tuple[Buffer, ...] = ()
    images: tuple[Image, ...] = ()


class Gltf(Header, frozen=True):
    """A whole file."""

    scene: Index = 0
    scenes: tuple[Scene, ...] = ()
    nodes: tuple[Node, ...] = ()
    meshes: tuple[Mesh, ...] = ()
    skins: tuple[Skin, ...] = ()
    animations: tuple[Animation, ...] = ()
    materials: tuple[Material, ...] = ()
    textures: tuple[Texture, ...] = ()
    samplers: tuple[Sampler, ...] = ()
    accessors: tuple[Accessor, ...] = ()
    buffer_views: tuple[BufferView, ...] = ()
