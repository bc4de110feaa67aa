"""One world on the GPU, and the order in which its passes run."""

import itertools
import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

import moderngl
import numpy as np

from isolume.core.arrays import Array, Mask, Rows
from isolume.core.pipeline import Pipeline
from isolume.maps.feature import MAX_FLOORS
from isolume.maps.map import Map
from isolume.render import picking
from isolume.render.covering import covered
from isolume.render.culling import Culling
from isolume.render.edits import MapEdits
from isolume.render.extract import Extract
from isolume.render.floor_tiles import FloorTiles
from isolume.render.fog import FogOfWar
from isolume.render.frame import PICK, TIME_WRAP, TRANSPARENT, Frame, StillPicture
from isolume.render.gpu.assets import GpuAssets
from isolume.render.gpu.device import Device
from isolume.render.gpu.pictures import PictureAtlas
from isolume.render.gpu.shaders import Shaders, Uniforms
from isolume.render.gpu.textures import Textures
from isolume.render.kept import KeptPicture
from isolume.render.lighting.daylight import HourSweep, daylight_uniforms
from isolume.render.lighting.light_pass import LightPass
from isolume.render.marks import Ghost, Marks
from isolume.render.passes.beams import BeamPass
from isolume.render.passes.custom import CustomPasses
from isolume.render.passes.images import ImagePass
from isolume.render.passes.marks import MarkPass
from isolume.render.passes.overlay import OverlayPass
from isolume.render.passes.particles import ParticlePass, pictures_of
from isolume.render.passes.sprites import ModelPassMaker, SpritePass
from isolume.render.passes.terrain import TerrainPass
from isolume.render.porthole import Porthole, PortholePass
from isolume.render.quality import Quality
from isolume.render.roofs import RoofFade
from isolume.render.view import View
from isolume.render.view_uniforms import DEPTH_STEP, view_uniforms

PASSES = "solids", "terrain", "images", "overlays", "marks", "sprites", "particles", "beams"
"""The engine's passes, in order. What is opaque and near goes first, to save on shading."""
MOVING_PARTS = {"solids": "animated solids", "terrain": "fluids"}
"""The passes up to "images" draw into the kept picture. These are their parts that move."""
PICKED_STEPS = (
    "solids",
    "animated solids",
    "terrain",
    "fluids",
    "images",
    "still sprites",
    "sprites",
)


class RenderSettings(NamedTuple):
    """How a frame is to be drawn."""

    quality: Quality
    pixel_ratio: float
    background: tuple[float, ...]
    flat: bool
    top_floor: int | None
    loading_seconds: float
    """How long may be spent on new sprites. Those that are not ready by then are left out."""
    has_own_passes: bool
    """Whether the game has any pass or post pass, which may read the depth anywhere."""
    effect_columns: tuple[str, ...]
    passes: Pipeline
    run_custom: Callable[[str, Frame], None]
    """Runs the game's own pass that has this name."""


@lru_cache(maxsize=16)
def _steps(passes: tuple[str, ...], fluids_under_images: bool) -> tuple[list[str], list[str]]:
    """Return the steps that draw the kept picture, and those that follow it in every frame."""
    end = passes.index("images") + 1
    if passes[:end] != PASSES[:end]:  # a game's pass is among them, and must find all in its place
        kept = [step for name in passes[:end] for step in (name, MOVING_PARTS.get(name)) if step]
    else:
        kept = ["solids", "terrain", *["fluids"] * fluids_under_images, "images"]
    moving = [
        step
        for step in ("surfaces", "lamps", "fluids", "unit shadows", "animated solids")
        if step not in kept
    ]
    return [*kept, "still sprites"], [*moving, *passes[end:]]


class Scene:
    """The passes and GPU data for one world.

    It keeps no reference to its world, so both are freed when the game drops the world.
    """

    _numbers = itertools.count()

    def __init__(
        self,
        device: Device,
        shaders: Shaders,
        art: PictureAtlas,
        kept: KeptPicture,
        model_pass: ModelPassMaker,
        map: Map,
    ) -> None:
        self._device, self._shaders, self._kept = device, shaders, kept
        self._number = next(self._numbers)
        self.floors = list(map._floors)
        """The floors that it was made for."""
        self.assets = assets = GpuAssets(device, art, map._art, map.projection._matrix())
        self.fog, self._edits, self._roofs = FogOfWar(), MapEdits(map), RoofFade(map)
        self._floor_tiles = FloorTiles(device, map) if len(self.floors) > 1 else None
        self._terrain = TerrainPass(device, map, assets)
        self._images = ImagePass(device, map, assets)
        self._sprites = SpritePass(device, shaders, assets, model_pass)
        self._light = LightPass(device, map, self._terrain, self._sprites, self._floor_tiles)
        self._culling, self._hours = Culling(map, self._light), HourSweep()
        self._marks, self._beams = MarkPass(device, assets), BeamPass(device)
        self._particles = ParticlePass(device, assets, self._floor_tiles)
        self.custom = CustomPasses(device, textures := Textures(device))
        self._overlays = OverlayPass(device, map, self._terrain, textures)
        self._porthole_pass = PortholePass(device, self._sprites)
        self._porthole: Porthole | None = None
        self._sorted_with: tuple[Ghost | None, Array | None] = None, None
        self._lowest = 0.0
        self._surfaces_key: object = None
        self._steps: dict[str, Callable[[Frame], None]] = {
            "solids": self._sprites.draw_still_solids,
            "animated solids": self._sprites.draw_animated_solids,
            "terrain": self._terrain.draw,
            "fluids": self._terrain.draw_fluids,
            "images": self._images.draw,
            "still sprites": self._sprites.draw_still_rest,
            "surfaces": self._light.relight.find_surfaces,
            "lamps": self._light.relight.draw_lamps,
            "unit shadows": self._light.relight.draw_shadows,
            "overlays": self._overlays.draw,
            "marks": self._marks.draw,
            "sprites": self._sprites.draw,
            "particles": self._particles.draw,
            "beams": self._beams.draw,
        }

    def draw(
        self,
        extract: Extract,
        target: moderngl.Framebuffer,
        view: View,
        settings: RenderSettings,
        marks: Marks,
    ) -> Frame:
        """Prepare every pass and run them into `target`. Return the frame, which `pick` needs."""
        self._kept.scroll_to(view)
        self.assets.built_in_normals = settings.quality.built_in_normals
        art = self.assets.use([*marks._sprites(), *pictures_of(extract)], settings.loading_seconds)
        frame = self._frame(extract, target, view, settings, art)
        try:
            self._prepare(frame, extract, marks, settings.has_own_passes)
            over_fluids = bool(self._images.key) and self._terrain.has_fluids
            kept, live = _steps(settings.passes.names, over_fluids)
            if "animated solids" in kept:
                frame.stale.marked[:] = True
            elif over_fluids:
                self._terrain.mark_fluids(frame)
            draw_still = partial(self._run_still, kept, settings)
            self._kept.draw(frame, self._key(frame, kept), draw_still)
        except BaseException:  # changes may have been taken, and not marked or drawn
            frame.stale.marked[:] = frame.stale_light.marked[:] = True
            raise
        draw_live, has_flat_art = partial(self._run, live, settings), bool(self._images.key)
        frame.still = self._still_picture(view, has_flat_art)
        draw_live(frame)
        self._porthole = None if settings.flat else Porthole.around_hero(extract, view)
        if self._porthole:
            self._porthole_pass.draw(
                frame, self._porthole, extract.map, has_flat_art, draw_still, draw_live
            )
        return frame

    def _still_picture(self, view: View, has_flat_art: bool) -> StillPicture:
        surfaces, grid = self._kept.surfaces, self._light.grid
        if self._surfaces_key != (key := (grid.size, grid.step)):
            self._surfaces_key, surfaces.stale.marked[:] = key, True
        picture = self._kept.picture.target
        return StillPicture(
            picture, lambda: surfaces.target, surfaces.stale, view.kept_crop, has_flat_art
        )

    def _prepare(self, frame: Frame, extract: Extract, marks: Marks, has_own_passes: bool) -> None:
        fog, flat = self.fog, frame.uniforms["flat_view"]
        self._culling.update(frame)
        if (aged := self._hours.mark_light(frame, self._light.tiles.is_sunless)) is not None:
            self._kept.recolor(aged)
        edited = self._edits.mark(frame)
        if self._floor_tiles:
            faded = self._roofs.update(frame, extract, None if flat else extract.hero)
            frame.uniforms |= self._floor_tiles.update(self._roofs.opacity, faded)
        fog.update_units(extract)
        try:  # meanwhile, other threads update the records of a crowd
            self._sprites.store.start(frame, extract, fog)
            self._prepare_ground(frame, extract)
            self._light.update_carried_lamps(frame, extract, fog, edited)
        finally:
            self._sprites.store.finish()
        self._sprites.update(frame, extract, fog, marks._ghost)
        self._light.prepare(frame, extract, fog, edited)
        self._device.start_drawing()
        self._marks.prepare(frame, extract.map, marks)
        self._overlays.prepare(extract.true_map, marks._overlays)
        self._particles.prepare(frame, extract, fog, self._sprites.groups.swimmers(extract))
        self._beams.prepare(frame, extract, fog)
        tested = self._particles.boxes
        if len(self._beams.boxes):
            tested = np.concatenate([tested, self._beams.boxes])
        self._sorted_with = marks._ghost, None if has_own_passes else tested
        self._sprites.groups.sort(frame, extract, *self._sorted_with)
        self._light.finish(frame)

    def _prepare_ground(self, frame: Frame, extract: Extract) -> None:
        fog = self.fog
        fog.update_ground(extract, self._culling.area)
        frame.has_fog = fog.hides_any
        if fog.changed:
            (left, top, right, bottom), rim = fog.changed, 2 * fog.stride
            tiles = np.array([(left - rim, top - rim, right + rim, bottom + rim)], float)
            frame.mark_relit(tiles, frame.heights[1])
        self._terrain.prepare(frame, fog)
        self._images.prepare(frame)

    def _key(self, frame: Frame, steps: list[str]) -> object:
        """Return all that the kept picture depends on as a whole, and that no pass marks."""
        view, uniforms = frame.view, frame.uniforms
        return (
            (self._number, steps, frame.shaders.version, self.assets.version, self._images.key),
            (view.turns, view.scale, view.kept_box[1] // DEPTH_STEP, frame.quality, frame.samples),
            (frame.mode, self._light.key, bool(self.fog.levels.size)),
            [uniforms[name] for name in ("flat_view", "top_floor", "team_colors")],
        )

    def pick(
        self, extract: Extract, last: Frame, target: moderngl.Framebuffer, pixel: tuple[int, int]
    ) -> picking.Hit | None:
        """Draw one pixel with the same passes, writing what is there in place of its colour."""
        if self.floors != extract.map._floors:
            return None
        box, fog = (*pixel, pixel[0] + 1, pixel[1] + 1), self.fog
        uniforms = last.uniforms | self.assets.use(
            seconds=0 if self.assets.is_loading else math.inf
        )
        frame = last.but(target=target, crop=box, clip=box, mode=PICK, uniforms=uniforms)
        frame.loading_seconds = math.inf if last.is_complete else 0
        fog.add_new_units(extract)
        self._terrain.prepare(frame, fog)
        self._images.prepare(frame)
        self._sprites.store.update(frame, extract, fog)
        self._sprites.update(frame, extract, fog, self._sorted_with[0])
        self._sprites.groups.sort(frame, extract, *self._sorted_with)
        self._bind_textures()

        def hit_in(frame: Frame) -> picking.Hit | None:
            frame.bind()
            frame.clear(TRANSPARENT)
            for step in PICKED_STEPS:
                self._steps[step](frame)
            texel = np.frombuffer(target.read(components=4, dtype="f4"), np.float32)
            return picking.decode(texel, pixel, last.view, extract, self._sprites.store)

        if self._porthole and self._porthole.holds(pixel):
            behind = hit_in(self._porthole.apply_to(frame))
            if behind and behind.kind == "unit":
                return behind
        hit = hit_in(frame)
        # Hidden sprites are not drawn, but hidden level ground is, in black.
        if (
            hit
            and hit.id is None
            and fog.explored_at(np.array([hit.tile]), np.array([hit.floor])) <= 0.5
        ):
            return None
        return hit

    def units_shown(self, extract: Extract, last: Frame) -> Rows:
        """Return the rows of the units in or near the last picture that nothing has hidden."""
        units, rows = extract.units, self._sprites.groups.unit_rows()
        rows = rows[units["id"][rows] >= 0]
        if self._floor_tiles:
            floors = units["floor"][rows]
            shown = self._roofs.is_shown(units["position"][rows], floors)
            rows = rows[shown & (floors <= last.uniforms["top_floor"])]
        return rows

    def units_covered(self, extract: Extract, last: Frame, rows: Rows) -> Mask:
        """Return whether a floor hides each unit, or its own is left out. The hero never is."""
        top, floors = int(last.uniforms["top_floor"]), extract.units["floor"][rows]
        feet = np.c_[extract.drawn_at(rows), extract.heights_of(rows)]
        feet[:, 2] += extract.units["altitude"][rows, 0]
        behind = covered(extract.map, last.view, feet, top, self._roofs.is_shown)
        left_out = (floors > top) | ~self._roofs.is_shown(feet[:, :2], floors)
        hidden: Mask = left_out | behind & (rows != extract.hero)
        return hidden

    def _frame(
        self,
        extract: Extract,
        target: moderngl.Framebuffer,
        view: View,
        settings: RenderSettings,
        art: Uniforms,
    ) -> Frame:
        clock, assets, quality, flat = extract.clock, self.assets, settings.quality, settings.flat
        epoch = clock.time // TIME_WRAP * TIME_WRAP
        uniforms = art | view_uniforms(view) | daylight_uniforms(clock.hour, extract.map)
        uniforms["time"] = clock.time - epoch + clock.fraction / clock.tick_rate
        uniforms["tick_left"] = 1 - clock.fraction
        uniforms["flat_view"] = flat
        uniforms["wind"] = float(quality.wind and assets.sways and not flat)
        uniforms["top_floor"] = MAX_FLOORS if settings.top_floor is None else settings.top_floor
        heights = extract.map._surface.height_range()
        before, self._lowest = self._lowest, heights[0]
        return Frame(
            ctx=self._device.ctx,
            target=target,
            shaders=self._shaders,
            view=view,
            crop=(0, 0, *view.size),
            clip=(0, 0, *view.size),
            regions=self._culling.regions,
            shadow_window=self._culling.shadow_window,
            stale=self._kept.stale,
            stale_light=self._light.grid.stale,
            epoch=epoch,
            uniforms=uniforms,
            quality=quality,
            pixel_ratio=settings.pixel_ratio,
            background=settings.background,
            bind_textures=self._bind_textures,
            heights=heights,
            lowest=min(before, self._lowest),
            has_floors=self._floor_tiles is not None,
            art_extent=self._sprites.store.extent(view),
            loading_seconds=settings.loading_seconds,
            effect_columns=settings.effect_columns,
            samples=1 if flat else min(quality.samples, self._device.max_samples),
        )

    def _bind_textures(self) -> None:
        self.assets.bind()
        self._light.bind()
        if self._floor_tiles:
            self._floor_tiles.bind()

    def _run_still(self, steps: list[str], settings: RenderSettings, frame: Frame) -> None:
        with self._light.steady():
            self._run(steps, settings, frame)

    def _run(self, steps: list[str], settings: RenderSettings, frame: Frame) -> None:
        own = settings.passes.own
        for step in steps:
            if step in own:
                settings.run_custom(step, frame)
            else:
                self._steps[step](frame)
            if step == "unit shadows" and not frame.cuts_away:
                self._device.start_drawing()  # the ground, while the sprites' vertices are shaded
