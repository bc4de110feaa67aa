"""Draws ground, cliffs, walls and fluids, from chunks that are kept until the map changes."""

import math
from typing import Any

import moderngl
import numpy as np

from isolume.core.arrays import Array, distinct
from isolume.core.layer import REGION, Changes, region_shape, regions_under, with_neighbours
from isolume.maps.floor import Floor
from isolume.maps.map import Map
from isolume.render.fog import FogOfWar
from isolume.render.frame import PICK, PICTURE_UNIT, SPARE_UNIT, Frame
from isolume.render.gpu.assets import GpuAssets
from isolume.render.gpu.device import Device, Instances, LruCache
from isolume.render.gpu.noise import noise_texels
from isolume.render.passes.terrain_cells import RIMS, Layers, Square
from isolume.render.passes.terrain_lod import MAX_DENSITY, GroundBaker
from isolume.render.passes.terrain_mesh import build_mesh
from isolume.render.passes.terrain_rims import FogRims

NEAR = -1
"""The level at which a chunk is one region, and every tile has its own texture."""
FAR_CHUNK = 64
"""Tiles along a chunk at level 0. Each level doubles it, so a chunk's size on screen stays."""
PAINT = "ground", "rotation"
"""The layers that a baked texture shows."""
BLACK = 0, 0, 0, 1
BAKED_UNIT, NOISE_UNIT = PICTURE_UNIT, SPARE_UNIT


class Chunk:
    """The meshes of a square of one floor, at one level of detail."""

    def __init__(self, device: Device, map: Map, floor: int, level: int, y: int, x: int) -> None:
        self.floor, self.level, self.side = floor, level, _side(level)
        self.left, self.top = x * self.side, y * self.side
        self.right = min(self.left + self.side, map.size[0])
        self.bottom = min(self.top + self.side, map.size[1])
        self.regions = regions_under(self.left, self.top, self.right, self.bottom)
        self.textured, self.baked, self.fluids = (Instances(device) for _ in range(3))
        self.raised, self.borders, self.casters = (Instances(device) for _ in range(3))
        self.baked_texture: moderngl.Texture | None = None
        self.version = -1
        self.source: object = None
        """What it was meshed from."""
        self.baked_versions = [-1, -1]
        """The versions of the ground and rotation layers that the baked texture shows."""
        self.heights = 0.0, 0.0
        """The lowest and the highest that it reaches."""
        self.is_molten = False
        """Whether any of its fluids has a crust, bubbles or a glow, which cost more to draw."""
        self.fluid_areas = np.zeros((0, 4), np.int16)
        """The `area` of each quad of fluid."""


def _side(level: int) -> int:
    return REGION if level == NEAR else FAR_CHUNK << level


def _draw(frame: Frame, parts: list[tuple[int, Instances]], *variant: str, **uniforms: Any) -> None:
    """Draw the buffers that are not empty, each given with its floor."""
    if parts := [each for each in parts if each[1].count]:
        program = frame.program(*variant, **uniforms)
        for floor, instances in parts:
            if frame.has_floors:
                program.set({"drawn_floor": floor})
            instances.draw(program)


def _layers(floor: Floor) -> Layers:
    live = (floor.layers[name].store.live for name in Layers._fields[:-1])
    return Layers._make([*live, floor._wall_lag.values])


class TerrainPass:
    """Meshes, caches and draws the chunks of terrain in view."""

    def __init__(self, device: Device, map: Map, assets: GpuAssets) -> None:
        self._device, self._map, self._assets = device, map, assets
        self._paint = Changes(*(floor[name].store for floor in map._floors for name in PAINT))
        others = [name for name in Layers._fields[:-1] if name not in PAINT]
        self._shape = Changes(
            *(floor[name].store for floor in map._floors for name in others),
            *(floor._wall_lag for floor in map._floors),
            map._surface.presence,
        )
        self.version, self._versions = 0, np.zeros(region_shape(map.shape), np.int64)
        self._shape_versions = self._versions.copy()
        self._caches = {True: LruCache[Chunk](spare=1024), False: LruCache[Chunk](spare=64)}
        self._baker, self._quad = GroundBaker(map._art), device.quad()
        self._rims = FogRims(device, map)
        self._noise: moderngl.Texture | None = None
        self._key: tuple[Array | None, object] = None, None
        self._chunks: list[Chunk] = []
        self._spans, self._boxes = np.zeros((0, 6)), list[list[float]]()
        """For each chunk: its tiles and heights, and the box of the plane that it may cover."""
        self._boxes_key: object = None
        self.casters: list[tuple[int, Instances]] = []
        """The buffers that cast shadows, each with its floor."""
        self.has_fluids = False

    def _drawn(self, frame: Frame) -> list[Chunk]:
        """Return the chunks that overlap what is being drawn, on the floors that are shown."""
        (left, top, right, bottom), floor = (
            frame.view.on_plane(frame.clip),
            frame.uniforms["top_floor"],
        )
        return [
            chunk
            for chunk, (start_x, start_y, end_x, end_y) in zip(
                self._chunks, self._boxes, strict=True
            )
            if start_x - 1 < right and left < end_x + 1 and start_y - 1 < bottom and top < end_y + 1
            if chunk.floor <= floor
        ]

    def tops(self, frame: Frame, floor: int) -> dict[str, list[Instances]]:
        """Return a floor's quads in view of the "LAND" and of each "FLUID", to draw over."""
        chunks = [chunk for chunk in self._drawn(frame) if chunk.floor == floor]
        ground = [part for chunk in chunks for part in (chunk.textured, chunk.baked) if part.count]
        return {"LAND": ground, "FLUID": [chunk.fluids for chunk in chunks if chunk.fluids.count]}

    def draw(self, frame: Frame) -> None:
        """Draw cliffs and walls, the ground, and the borders between its textures."""
        chunks, flat = self._drawn(frame), frame.uniforms["flat_view"]
        frame.state(blend=False, write_depth=True)
        sampling = (
            "SMOOTH" if self._assets.smooth(frame.view.tile_pixels) and not flat else "FILTERED"
        )
        raised = [(x.floor, x.raised) for x in chunks]
        _draw(frame, [*raised, (0, self._rims.faces)], "terrain.glsl", sampling, "RAISED")
        _draw(frame, [(x.floor, x.textured) for x in chunks], "terrain.glsl", sampling)
        if baked := [chunk for chunk in chunks if chunk.baked.count]:
            program = frame.program(
                "terrain.glsl", "BAKED", baked_texture=BAKED_UNIT, drawn_floor=0
            )
            for chunk in baked:
                area = chunk.left, chunk.top, chunk.right - chunk.left, chunk.bottom - chunk.top
                program.set({"baked_area": area})
                chunk.baked_texture.use(BAKED_UNIT)  # type: ignore[union-attr]
                chunk.baked.draw(program)
        most = frame.quality.borders * REGION**2
        borders = [(x.floor, x.borders) for x in chunks if 0 < x.borders.count <= most]
        if borders and frame.mode != PICK and not flat:
            self._use_noise()
            frame.state(blend=True, write_depth=False)
            _draw(frame, borders, "terrain.glsl", "SMOOTH", "BORDER", noise=NOISE_UNIT)
        if (
            frame.has_fog
            and frame.background != BLACK
            and frame.mode != PICK
            and not frame.cuts_away
        ):
            self._draw_shroud(frame)

    def _draw_shroud(self, frame: Frame) -> None:
        """Blacken the background under the unexplored part of the map.

        What stands there is not drawn, and the holes that it leaves would tell of it.
        """
        frame.state(blend=True, write_depth=False, cull=False)
        self._quad.draw(frame.program("shroud.glsl", map_size=self._map.size))

    def draw_fluids(self, frame: Frame) -> None:
        """Blend fluids over their beds."""
        if self.has_fluids:
            self._use_noise()
            frame.state(blend=True, write_depth=True)
            chunks, size = self._drawn(frame), self._map.size
            uniforms = {"noise": NOISE_UNIT, "map_size": size, "background": frame.background}
            for is_molten in False, True:
                parts = [(x.floor, x.fluids) for x in chunks if x.is_molten == is_molten]
                _draw(frame, parts, "fluid.glsl", *["MOLTEN"] * is_molten, **uniforms)

    def mark_fluids(self, frame: Frame) -> None:
        """Mark the fluids in the kept picture as stale, for when they have to be drawn into it."""
        for chunk in self._chunks:
            high = chunk.heights[1] if chunk.floor else 0
            starts, sizes = chunk.fluid_areas[:, :2], chunk.fluid_areas[:, 2:]
            tiles = np.c_[starts + sizes.clip(max=0), starts + sizes.clip(0)]
            frame.stale.mark(frame.view.boxes_over(tiles, chunk.heights[0], high))

    def _use_noise(self) -> None:
        if self._noise is None:
            texels = noise_texels()
            self._noise = self._device.ctx.texture(texels.shape[:2], 4, texels)
        self._noise.use(NOISE_UNIT)

    def prepare(self, frame: Frame, fog: FogOfWar) -> None:
        """Choose the chunks in view and their level of detail, and mesh those that have changed."""
        view = frame.view
        for changes in self._paint, self._shape:
            if (changed := changes.take()) is not None:
                self.version, changed = self.version + 1, with_neighbours(changed)  # shared edges
                self._versions[changed] = self.version
                if changes is self._shape:
                    self._shape_versions[changed] = self.version
        self._rims.update(view, fog, self.version)
        level = max(math.floor(math.log2(MAX_DENSITY * 2**0.5 / view.tile_pixels)), NEAR)
        if self._key[0] is not frame.regions or self._key[1] != (self.version, level):
            self._key, self._boxes_key = (frame.regions, (self.version, level)), None
            self._choose_chunks(frame.regions, level)
        if self._boxes_key != (key := (view.scale, view.turns)):
            self._boxes_key, spans = key, self._spans
            self._boxes = view.boxes_over(spans[:, :4], spans[:, 4], spans[:, 5]).tolist()

    def _choose_chunks(self, regions: Array, level: int) -> None:
        slots, keys = self._map._surface.relief().slots, []
        for floor in reversed(range(len(slots))):  # from the top, to save on shading
            used = slots[floor][*regions.T] > 0 if floor else slice(None)
            places = regions[used] // (_side(level) // REGION)
            codes = distinct(places[:, 0] << 16 | places[:, 1]).tolist()
            keys += [(floor, level, code >> 16, code & 0xFFFF) for code in codes]
        cache = self._caches[level == NEAR]
        self._chunks = chunks = cache.take(keys, lambda key: Chunk(self._device, self._map, *key))
        for chunk in chunks:
            if chunk.version != self.version:
                if self._versions[chunk.regions].max() > chunk.version:
                    self._rebuild(chunk)
                chunk.version = self.version
        spans = [(x.left, x.top, x.right, x.bottom, *x.heights) for x in chunks]
        self._spans = np.reshape(spans, (-1, 6))
        self.casters = [(chunk.floor, chunk.casters) for chunk in chunks if chunk.casters.count]
        self.has_fluids = any(chunk.fluids.count for chunk in chunks)

    def _source_of(self, chunk: Chunk, layers: Layers, stride: int) -> object:
        """Return a value that is the same for as long as a chunk's meshes are."""

        def under(layer: Array, rim: int) -> Array:
            top, left = max(chunk.top - rim, 0), max(chunk.left - rim, 0)
            return layer[top : chunk.bottom + rim, left : chunk.right + rim]

        if chunk.level != NEAR and not chunk.floor:  # painting changes only its baked texture
            holes = np.packbits(under(layers.ground, stride) < 0)
            return self._shape_versions[chunk.regions].max(), holes.tobytes()
        if len(self._map._floors) > 1:
            return self.version
        # It is mostly unchanged when a neighbour is edited.
        return [under(*each).tobytes() for each in zip(layers, RIMS, strict=True)]

    def _rebuild(self, chunk: Chunk) -> None:
        map, stride = self._map, 1 << max(chunk.level - 1, 0)
        bounds, layers = (
            map._surface.region_bounds()[chunk.regions],
            _layers(map._floors[chunk.floor]),
        )
        chunk.heights = float(bounds.min()), float(bounds.max())
        if chunk.source != (source := self._source_of(chunk, layers, stride)):
            self._mesh(chunk, layers, stride)
            chunk.source = source
        if chunk.baked.count:
            self._bake(chunk)

    def _mesh(self, chunk: Chunk, layers: Layers, stride: int) -> None:
        map = self._map
        baked, floor = chunk.level != NEAR and not chunk.floor, map._floors[chunk.floor]
        blends = np.array([each.smooth and chunk.level == NEAR for each in map._art._textures])
        square = Square(chunk.floor, chunk.left, chunk.top, chunk.side, stride)
        plain_cliff = int(floor.cliff.store.fill)
        mesh = build_mesh(
            layers, map._surface.relief(), square, None if baked else blends, plain_cliff
        )
        chunk.fluid_areas = mesh.fluids["area"]
        if chunk.fluids.replace(mesh.fluids):
            styles = (map._art._fluids[each] for each in distinct(mesh.fluids["material"][:, 0]))
            chunk.is_molten = any(x and (x.crust or x.bubbles or x.glow) for x in styles)
        chunk.casters.replace(mesh.casters)
        chunk.borders.replace(mesh.borders)
        chunk.raised.replace(mesh.raised)
        (chunk.baked if baked else chunk.textured).replace(mesh.tops)

    def _bake(self, chunk: Chunk) -> None:
        def texels(tiles: int) -> int:
            return -(-tiles * MAX_DENSITY >> chunk.level)

        stores = self._map.ground.store, self._map.rotation.store
        stale = np.logical_or(
            *(
                s.versions[chunk.regions] > v
                for s, v in zip(stores, chunk.baked_versions, strict=True)
            )
        )
        if not stale.any():
            return
        chunk.baked_versions = [store.version for store in stores]
        if chunk.baked_texture is None:
            size = texels(chunk.right - chunk.left), texels(chunk.bottom - chunk.top)
            chunk.baked_texture = self._device.texture(size)
        where = np.argwhere(stale) * REGION
        (top, left), (bottom, right) = where.min(axis=0), where.max(axis=0) + REGION
        tiles = (
            int(chunk.left + left),
            int(chunk.top + top),
            int(min(chunk.left + right, chunk.right)),
            int(min(chunk.top + bottom, chunk.bottom)),
        )
        pixels = self._baker.bake(stores[0].live, stores[1].live, tiles, chunk.level)
        self._device.write(chunk.baked_texture, pixels, texels(left), texels(top))
