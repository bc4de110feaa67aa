"""The parts of Aseprite's and TexturePacker's JSON that the engine reads."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from isolume.art.images import LARGEST_PICTURE
from isolume.art.sheets.model import MAX_FRAMES

Side = Annotated[int, Meta(ge=0, le=LARGEST_PICTURE)]
Index = Annotated[int, Meta(ge=0, le=MAX_FRAMES)]
Number = Annotated[float, Meta(ge=-1e5, le=1e5)]


class Point(Struct):
    """A place, right and down from a top left corner."""

    x: Number
    y: Number


class Box(Struct):
    """A rectangle or a size, in pixels."""

    w: Side
    h: Side
    x: Side = 0
    y: Side = 0


class PackedFrame(Struct, rename="camel"):
    """Where a frame lies in the picture, and what was done to pack it."""

    frame: Box
    """Its width and height are those from before it was rotated."""
    filename: str = ""
    rotated: bool = False
    sprite_source_size: Box | None = None
    source_size: Box | None = None
    duration: Annotated[int, Meta(ge=0, le=1_000_000)] | None = None
    pivot: Point | None = None
    """As a share of `source_size`. The exports for PixiJS and Phaser call it `anchor`."""
    anchor: Point | None = None
    vertices_uv: list[tuple[Number, Number]] = field(name="verticesUV", default_factory=list)
    """The corners of a polygon outline, in pixels of the picture."""
    triangles: list[tuple[Index, Index, Index]] = []


class Tag(Struct):
    """A named range of Aseprite's timeline. It includes its last frame."""

    name: str
    first: Index = field(name="from")
    last: Annotated[int, Meta(ge=-1, le=MAX_FRAMES)] = field(name="to")
    """One less than `first` if the tag has no frames."""
    direction: Literal["forward", "reverse", "pingpong", "pingpong_reverse"] = "forward"
    repeat: Index = 0

    @property
    def length(self) -> int:
        """The number of frames that it has on the timeline."""
        return self.last - self.first + 1


class SliceKey(Struct):
    """A slice's place from one frame of the timeline onward."""

    frame: Index
    bounds: Point
    pivot: Point | None = None


class Part(Struct):
    """A slice or a layer."""

    name: str = ""
    keys: list[SliceKey] = []


class Metadata(Struct):
    """What a file says about the whole sheet."""

    app: str | None = None
    version: str | float | None = None
    image: str = ""
    tags: list[Tag] = field(name="frameTags", default_factory=list)
    slices: list[Part] = []
    layers: list[Part] = []
    related_multi_packs: list[str] | None = None
    """The JSON files of an atlas's other pages."""


class Texture(Struct):
    """One picture and its frames, as the export for Phaser 3 lists them."""

    frames: dict[str, PackedFrame] | list[PackedFrame]
    image: str = ""


class Document(Struct):
    """One JSON file. It has either `frames` or `textures`."""

    frames: dict[str, PackedFrame] | list[PackedFrame] | None = None
    textures: list[Texture] = []
    meta: Metadata = field(default_factory=Metadata)
    animations: dict[str, list[str]] = {}
