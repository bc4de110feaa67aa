"""Draws ground, cliffs, walls and fluids, from chunks that are kept until the map changes."""

import itertools
import math
from typing import Any

import moderngl
import numpy as np

from isolume.core.arrays import Array
from isolume.core.layer import REGION, Changes, region_shape, regions_under, with_neighbours
from isolume.maps.map import Map
from isolume.render.frame import PICK, Frame
from isolume.render.gpu.assets import GpuAssets
from isolume.render.gpu.device import Device, Instances, LruCache
from isolume.render.gpu.noise import noise_texels
from isolume.render.passes.terrain_lod import MAX_DENSITY, GroundBaker
from isolume.render.passes.terrain_mesh import Layers, build_mesh

NEAR = -1
"""The level at which a chunk is one region, and every tile has its own texture."""
FAR_CHUNK = 64
"""Tiles along a chunk at level 0. Each level doubles it, so a chunk's size on screen stays."""
BAKED_UNIT, NOISE_UNIT = 6, 7


class Chunk:
    """The meshes of a square of the map, at one level of detail."""

    def __init__(self, device: Device, map: Map, level: int, y: int, x: int) -> None:
        self.level, self.side = level, _side(level)
        self.left, self.top = x * self.side, y * self.side
        self.right = min(self.left + self.side, map.size[0])
        self.bottom = min(self.top + self.side, map.size[1])
        self.regions = regions_under(self.left, self.top, self.right, self.bottom)
        self.textured, self.baked, self.fluids = (Instances(device) for _ in range(3))
        self.raised, self.borders, self.faces = (Instances(device) for _ in range(3))
        self.baked_texture: moderngl.Texture | None = None
        self.version = -1
        self.baked_versions = [-1, -1]
        """The versions of the ground and rotation layers that the baked texture shows."""
        self.corners = np.zeros((8, 3))
        """(8, 3): the corners of its bounding box."""


def _side(level: int) -> int:
    return REGION if level == NEAR else FAR_CHUNK << level


def _visible_chunks(chunks: list[Chunk], frame: Frame) -> list[Chunk]:
    """Return the chunks that overlap the frame's crop, without those kept only for shadows."""
    pixels = frame.view.project(np.reshape([chunk.corners for chunk in chunks], (-1, 8, 3)))[
        ..., :2
    ]
    overlaps = (pixels.min(axis=1) - 1 < frame.crop[2:]) & (pixels.max(axis=1) + 1 > frame.crop[:2])
    return list(itertools.compress(chunks, overlaps.all(axis=1).tolist()))


def _draw(frame: Frame, parts: list[Instances], *variant: str, **uniforms: Any) -> None:
    if parts := [instances for instances in parts if instances.count]:
        program = frame.program(*variant, **uniforms)
        for instances in parts:
            instances.draw(program)


class TerrainPass:
    """Meshes, caches and draws the chunks of terrain in view."""

    def __init__(self, device: Device, map: Map, assets: GpuAssets) -> None:
        self._device, self._map, self._assets = device, map, assets
        stores = {name: getattr(map, name).store for name in Layers._fields[:-1]}
        self._changes = Changes(*stores.values(), map._wall_lag)
        self.version, self._versions = 0, np.zeros(region_shape(map.shape), np.int64)
        self._caches = {True: LruCache[Chunk](spare=1024), False: LruCache[Chunk](spare=64)}
        self._baker = GroundBaker(map._art)
        self._noise: moderngl.Texture | None = None
        self._shown: tuple[Array | None, list[Chunk]] = None, []

    @property
    def _layers(self) -> Layers:
        live = (self._map.layers[name].store.live for name in Layers._fields[:-1])
        return Layers._make([*live, self._map._wall_lag.values])

    def faces(self) -> list[Instances]:
        """Return the buffers of the cliff and wall faces in view, which cast shadows."""
        return [chunk.faces for chunk in self._shown[1] if chunk.faces.count]

    def tops(self, frame: Frame) -> dict[str, list[Instances]]:
        """Return the quads in view of the "LAND" and of each "FLUID", for what lies on them."""
        chunks = _visible_chunks(self._shown[1], frame)
        ground = [part for chunk in chunks for part in (chunk.textured, chunk.baked) if part.count]
        return {"LAND": ground, "FLUID": [chunk.fluids for chunk in chunks if chunk.fluids.count]}

    def draw(self, frame: Frame) -> None:
        """Draw cliffs and walls, the ground, the borders between its textures, and then fluids."""
        chunks = _visible_chunks(self._shown[1], frame)
        flat = frame.uniforms["flat_view"]
        frame.state(blend=False, write_depth=True)
        sampling = (
            "SMOOTH" if self._assets.smooth(frame.view.tile_pixels) and not flat else "FILTERED"
        )
        _draw(frame, [chunk.raised for chunk in chunks], "terrain.glsl", sampling, "RAISED")
        _draw(frame, [chunk.textured for chunk in chunks], "terrain.glsl", sampling)
        if baked := [chunk for chunk in chunks if chunk.baked.count]:
            program = frame.program("terrain.glsl", "BAKED", baked_texture=BAKED_UNIT)
            for chunk in baked:
                area = chunk.left, chunk.top, chunk.right - chunk.left, chunk.bottom - chunk.top
                program.set({"baked_area": area})
                chunk.baked_texture.use(BAKED_UNIT)  # type: ignore[union-attr]
                chunk.baked.draw(program)
        borders = [
            chunk.borders
            for chunk in chunks
            if 0 < chunk.borders.count <= frame.quality.borders * REGION**2
        ]
        if borders and frame.mode != PICK and not flat:
            self._use_noise()
            frame.state(blend=True, write_depth=False)
            _draw(frame, borders, "terrain.glsl", "SMOOTH", "BORDER", noise=NOISE_UNIT)
        if fluids := [chunk.fluids for chunk in chunks if chunk.fluids.count]:
            self._use_noise()
            frame.state(blend=True, write_depth=True)
            _draw(frame, fluids, "fluid.glsl", noise=NOISE_UNIT)

    def _use_noise(self) -> None:
        if self._noise is None:
            texels = noise_texels()
            self._noise = self._device.ctx.texture(texels.shape[:2], 4, texels)
        self._noise.use(NOISE_UNIT)

    def prepare(self, frame: Frame) -> None:
        """Choose the chunks in view and their level of detail, and mesh those that have changed."""
        if (changed := self._changes.take()) is not None:
            self.version += 1
            self._versions[with_neighbours(changed)] = self.version  # neighbours share edges
        regions, chunks = self._shown
        if regions is not frame.regions:
            level = max(math.floor(math.log2(MAX_DENSITY * 2**0.5 / frame.view.tile_pixels)), NEAR)
            places = frame.regions // (_side(level) // REGION)
            codes = np.unique(places[:, 0] << 16 | places[:, 1]).tolist()
            keys = [(level, code >> 16, code & 0xFFFF) for code in codes]
            cache = self._caches[level == NEAR]
            chunks = cache.take(keys, lambda key: Chunk(self._device, self._map, *key))
            self._shown = frame.regions, chunks
        for chunk in chunks:
            if chunk.version != self.version:
                if self._versions[chunk.regions].max() > chunk.version:
                    self._rebuild(chunk)
                chunk.version = self.version

    def _rebuild(self, chunk: Chunk) -> None:
        baked, stride = chunk.level != NEAR, 1 << max(chunk.level - 1, 0)
        blends = None if baked else np.array([each.smooth for each in self._map._art._textures])
        mesh = build_mesh(self._layers, chunk.left, chunk.top, chunk.side, stride, blends)
        bounds = self._map._surface.region_bounds()[chunk.regions]
        spans = (chunk.left, chunk.right), (chunk.top, chunk.bottom), (bounds.min(), bounds.max())
        chunk.corners = np.array(list(itertools.product(*spans)), float)
        chunk.fluids.replace(mesh.fluids)
        chunk.faces.replace(mesh.faces)
        chunk.borders.replace(mesh.borders)
        chunk.raised.replace(mesh.raised)
        (chunk.baked if baked else chunk.textured).replace(mesh.tops)
        if baked:
            self._bake(chunk)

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
        if not (chunk.baked.count and stale.any()):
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
        pixels = self._baker.bake(self._layers.ground, self._layers.rotation, tiles, chunk.level)
        self._device.write(chunk.baked_texture, pixels, texels(left), texels(top))
