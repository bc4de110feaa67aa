"""Draws scenery and units.

Scenery's opaque texels go first and write depth. Its soft texels and all units are then blended
from back to front in one draw, tested against that depth.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from isolume.core.arrays import Array, Rows
from isolume.core.kernels import in_threads, parts_of
from isolume.core.table import MAX_ROWS, Table
from isolume.maps.terrain import FLUID_LEVEL
from isolume.render.extract import Extract
from isolume.render.fog import FogOfWar
from isolume.render.frame import PICK, Frame
from isolume.render.gpu.assets import GpuAssets
from isolume.render.gpu.device import Device, Instances
from isolume.render.marks import Ghost
from isolume.render.passes import culling
from isolume.render.passes.culling import SPRITE, CullParams, SceneryColumns, Span, UnitColumns
from isolume.render.view import Box, View
from isolume.sim.combat.remains import CORPSE_SECONDS

GHOST_OPACITY = 150
ALL_SHOWN = np.zeros(0, np.float32)


class Batch:
    """The sprite records of the rows of one table that are in view."""

    def __init__(self, device: Device) -> None:
        self.quads = self._scratch = np.empty(0, SPRITE)
        self.points = [self.quads]
        self.point_instances = Instances(device, points=True)
        self.version = 0
        """Rises when there are new quads."""
        self._key: object = None

    def refresh(self, table: Table, key: object, pack: Callable[[Span, Array], Span]) -> None:
        """Cull and pack the table again, in threads, if it or `key` has changed."""
        if self._key == (key, table.drawn_version) or not table.used:
            return
        self._key = key, table.drawn_version
        if len(self._scratch) < 2 * table.used:  # each may glow
            self._scratch = np.empty(table.used * 3, SPRITE)

        def pack_part(part: slice) -> tuple[Array, Array]:
            out = self._scratch[2 * part.start : 2 * part.stop]
            quads, points = pack((part.start, part.stop), out)
            return out[:quads], out[len(out) - points :]

        before, parts = len(self.quads), in_threads(pack_part, parts_of(table.used))
        self.quads = culling.joined([quads for quads, _ in parts])
        self.points = [points for _, points in parts]
        self.point_instances.upload(*self.points)
        self.version += bool(len(self.quads) or before)


class SpritePass:
    """Culls, sorts and draws scenery, units, bodies and projectiles."""

    def __init__(self, device: Device, assets: GpuAssets) -> None:
        self._assets = assets
        self._batches = self.scenery, self.units, self._bodies, self._projectiles = [
            Batch(device) for _ in range(4)
        ]
        self.solid, self._blended, self.casters, self._silhouettes = (
            Instances(device) for _ in range(4)
        )
        self._blending = "UNITS"
        self.solid_key: object = None
        self.crowd_fade = 1.0
        """The strength of units' shadows. It falls from 1 to 0 as `most_units` come into view."""
        self._uploaded: dict[Instances, object] = {}

    def prepare(self, frame: Frame, extract: Extract, fog: FogOfWar, ghost: Ghost | None) -> None:
        """Cull and sort the sprites, and upload each buffer whose content has changed."""
        map, view, assets, relief = (
            extract.map,
            frame.view,
            self._assets,
            extract.map._surface.relief(),
        )
        params = _cull_params(frame, extract, assets)
        key, scenery = (
            (view.key, frame.epoch, map._surface.version, frame.quality),
            map.scenery._table,
        )
        front = map.projection._front()
        self.scenery.refresh(
            scenery,
            key,
            partial(culling.pack_scenery, scenery.view(SceneryColumns), front, relief, params),
        )

        def pack(table: Table, opacity: Array, flags: int) -> Callable[[Span, Array], Span]:
            columns = table.view(UnitColumns)
            return partial(culling.pack_units, columns, opacity, flags, relief, params)

        units = extract.units
        self.units.refresh(units, (key, fog.unit_version), pack(units, fog.opacity, 0))
        for batch, table in (
            (self._bodies, extract.bodies),
            (self._projectiles, extract.projectiles),
        ):
            opacity = _unpickable_opacity(extract, table, fog) if len(table) else ALL_SHOWN
            batch.refresh(
                table, (key, opacity.tobytes()), pack(table, opacity, culling.UNPICKABLE_BIT)
            )
        ghosts = _ghost(extract, ghost, assets, frame) if ghost else np.zeros(0, SPRITE)

        def blended() -> Array:
            both = culling.joined([*(batch.quads for batch in self._batches), ghosts])
            return culling.back_to_front(both, view.matrix) if len(both) else both

        built, walkers = self.units.quads[:0], self.units.quads
        if extract.has_buildings:
            stands = walkers["row"] >= culling.SCENERY_BIT
            built, walkers = walkers[stands], walkers.compress(~stands)
        self.solid_key = self.scenery.version, built.tobytes()
        self._upload_if_changed(
            self.solid, self.solid_key, lambda: culling.joined([self.scenery.quads, built])
        )
        self._blending = "BLENDED" if self.solid.count or ghost else "UNITS"
        self._upload_if_changed(
            self._blended, ([batch.version for batch in self._batches], ghosts.tobytes()), blended
        )
        if frame.mode != PICK:
            self._prepare_extras(frame, extract, walkers)

    def _prepare_extras(self, frame: Frame, extract: Extract, quads: Array) -> None:
        """Upload shadow casters and silhouettes. `quads` are the units that are not buildings."""
        most = frame.quality.most_units
        self.crowd_fade = min(max(4 - 4 * len(quads) / max(most, 1), 0), 1)
        team = extract.eyes if extract.hero is None else int(extract.units["team"][extract.hero])
        allies = int(extract.teams._allies()[team]) if team is not None and self.crowd_fade else 0
        shadows = frame.quality.shadows and self.crowd_fade > 0
        self._upload_if_changed(
            self.casters, (self.units.version, shadows), lambda: quads[: len(quads) * shadows]
        )

        def silhouettes() -> Array:
            if not allies:
                return quads[:0]
            return np.compress(allies >> (quads["look"][:, 1] & 15).astype(int) & 1, quads)

        self._upload_if_changed(self._silhouettes, (self.units.version, allies), silhouettes)

    def _upload_if_changed(
        self, instances: Instances, key: object, make: Callable[[], Array]
    ) -> None:
        if self._uploaded.get(instances) != key:
            self._uploaded[instances] = key
            instances.upload(make())

    def unit_rows(self) -> Rows:
        """Return the rows of the units that are in or near the view, and are not hidden."""
        records = culling.joined([self.units.quads, *self.units.points])
        solid = (records["look"][:, 1] >> 8 >= 128) & (records["row"] & culling.GLOW_BIT == 0)
        rows: Rows = records["row"][solid].astype(np.int64) % MAX_ROWS
        return rows

    def swimmers(self) -> Rows:
        """Return the rows of the units in view that are in a fluid, or none in a large crowd."""
        quads = self.units.quads[: len(self.units.quads) * (self.crowd_fade > 0)]
        rows: Rows = quads["row"][np.flatnonzero(quads["position"][:, 2] < FLUID_LEVEL)]
        return np.compress(rows < MAX_ROWS, rows).astype(np.int64)

    def _defines(self, frame: Frame) -> list[str]:
        """Return the defines for the cheapest sampling that suits all the art, and for normals."""
        assets, has_effects = self._assets, not frame.uniforms["flat_view"]
        frame.uniforms["wind"] = wind = float(frame.quality.wind and assets.sways and has_effects)
        sampling = "SMOOTH" if assets.all_smooth and has_effects else "FILTERED"
        if assets.aligned(frame.view.scale) and not wind:
            sampling = "ALIGNED"
        return [sampling] + ["NORMALS"] * (assets.has_normals and has_effects)

    def draw_solid(self, frame: Frame) -> None:
        """Draw the opaque texels of scenery and buildings, and write their depth."""
        if self.solid.count:
            frame.state(blend=False, write_depth=True)
            self.solid.draw(frame.program("sprite.glsl", "SOLID", *self._defines(frame)))

    def draw(self, frame: Frame) -> None:
        """Draw point sprites, then the silhouettes of hidden allies, then all blended sprites."""
        defines = self._defines(frame)
        frame.state(blend=False, write_depth=True)
        for batch in self._batches:
            if batch.point_instances.count:
                batch.point_instances.draw(frame.program("speck.glsl"))
        frame.state(blend=True, write_depth=False)
        if self._silhouettes.count and frame.mode != PICK:
            frame.ctx.depth_func = ">"
            self._silhouettes.draw(frame.program("sprite.glsl", "SILHOUETTE", defines[0]))
            frame.ctx.depth_func = "<="
        if self._blended.count:
            self._blended.draw(frame.program("sprite.glsl", self._blending, *defines))


def _cull_params(frame: Frame, extract: Extract, assets: GpuAssets) -> CullParams:
    view = frame.view
    reach = assets.reach * view.scale
    return CullParams(
        matrix=(*view.matrix[:2, 0].tolist(), *view.matrix[:, 1].tolist()),
        window=_floats(view.window),
        origin=view.origin,
        epoch=frame.epoch,
        reach=reach,
        durations=assets.durations,
        glows=assets.glows,
        as_point=(reach[:, 2:] - reach[:, :2]).max(axis=1) <= frame.quality.specks,
        tiles=_floats(_tiles_in_reach(extract, view, reach)),
        heights=extract.map._surface.height_range(),
    )


def _floats(box: Box) -> tuple[float, float, float, float]:
    return float(box[0]), float(box[1]), float(box[2]), float(box[3])


def _tiles_in_reach(extract: Extract, view: View, reach: Array) -> Box:
    (left, top, right, bottom), (low, high) = view.window, extract.map._surface.height_range()
    rim = abs(reach).max(initial=0) + 4 * view.tile_pixels  # with room for a tick's motion
    box = left - rim, top - rim + low * view.rise, right + rim, bottom + rim + high * view.rise
    return view.tiles_under(box, extract.map.shape)


def _unpickable_opacity(extract: Extract, table: Table, fog: FogOfWar) -> Array:
    opacity = np.ones(table.used, np.float32)
    if table is extract.bodies:
        opacity *= (table["clip_start"] + CORPSE_SECONDS - extract.clock.time).clip(0, 1)
    if len(fog.opacity) and extract.eyes is not None:
        opacity *= extract.visibility.sees(
            extract.eyes, table["position"].clip(0, extract.map.size)
        )
    return opacity


def _ghost(extract: Extract, ghost: Ghost, assets: GpuAssets, frame: Frame) -> Array:
    record = np.zeros(1, SPRITE)
    record["position"] = (
        *np.subtract(ghost.at, frame.view.origin),
        float(extract.map.height_at(ghost.at)),
    )
    footprint = np.multiply(ghost.footprint, culling.BOX_SCALE)
    heading = (extract.map.projection._front() + ghost.turns * np.pi / 2) * culling.HEADING_SCALE
    record["shape"] = np.array([*footprint, 32000, heading]).astype(np.int64).astype(np.int16)
    record["look"] = assets.clip(ghost.sprite), GHOST_OPACITY << 8
    record["row"] = culling.SCENERY_BIT | culling.UNPICKABLE_BIT
    return record
