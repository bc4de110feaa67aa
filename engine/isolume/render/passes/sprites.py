"""Draws scenery and units, from lists of the indices of their records.

Scenery's opaque texels go first and write depth. Its soft texels and all units are then blended
from back to front in one draw, tested against that depth.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from isolume.core.arrays import Array
from isolume.render.cells import Cells
from isolume.render.extract import Extract
from isolume.render.fog import FogOfWar
from isolume.render.frame import PICK, SPARE_UNIT, VARIED_LIGHT, Frame
from isolume.render.gpu.assets import SAMPLERS, GpuAssets
from isolume.render.gpu.device import Device
from isolume.render.gpu.shaders import Shaders
from isolume.render.marks import Ghost
from isolume.render.passes import sprite_lists as lists
from isolume.render.passes.sprite_groups import SpriteGroups, SpriteList
from isolume.render.passes.sprite_layout import POINT
from isolume.render.passes.sprite_store import SpriteStore

if TYPE_CHECKING:
    from isolume.render.passes.models import ModelPass

ModelPassMaker = Callable[[GpuAssets, SpriteStore], "ModelPass"]
UNFILTERED = {"ALIGNED", "DEPTH", "speck.glsl"}
"""The shaders and variants that read the atlas with no filtering."""


class SpritePass:
    """Draws scenery, units, bodies and projectiles."""

    def __init__(
        self, device: Device, shaders: Shaders, assets: GpuAssets, model_pass: ModelPassMaker
    ) -> None:
        """`model_pass` is called once there is a model to draw."""
        self._device, self._assets, self._make_model_pass = device, assets, model_pass
        self.models: ModelPass | None = None
        self.store = SpriteStore(device, shaders, assets)
        self.groups = SpriteGroups(device, self.store, assets)
        self._every_row, self._picked_rows = device.quad(points=True), SpriteList(device, True)
        self._defines_key: object = None
        self._sampling = ""
        self._defines: tuple[str, ...] = ()

    @property
    def art_key(self) -> object:
        """It changes when any sprite may look different although its record has not changed."""
        changes = self.models and self.models.scenery_changes
        return self.store.layouts, self._assets.version, self._assets.reach_version, changes

    def update(self, frame: Frame, extract: Extract, fog: FogOfWar, ghost: Ghost | None) -> None:
        """Follow the store's records, which are up to date, with the lists that need no sorting."""
        store, assets, uniforms = self.store, self._assets, frame.uniforms
        if ghost:
            store.put_ghost(extract, ghost)
        if self.models or assets.models:
            self.models = self.models or self._make_model_pass(assets, store)
            while self.models.measure(ghost is not None):
                store.update(frame, extract, fog)
            self.models.update(frame)
        is_warped = uniforms["wind"] or store.is_scaled
        key = frame.view.scale, assets.version, is_warped, uniforms["flat_view"]
        if self._defines_key != key:
            self._defines_key = key
            self._choose_defines(frame, bool(is_warped))
        self.groups.update(frame, extract, self.art_key)

    def _choose_defines(self, frame: Frame, is_warped: bool) -> None:
        """Choose the cheapest sampling that suits all the art, and whether to use normals."""
        assets, has_effects = self._assets, not frame.uniforms["flat_view"]
        self._sampling = "SMOOTH" if assets.all_smooth and has_effects else "FILTERED"
        if not is_warped and assets.aligned(frame.view.scale):
            self._sampling = "ALIGNED"
        has_normals = (assets.has_normals or bool(assets.models)) and has_effects
        self._defines = self._sampling, *self._team_defines, *["NORMALS"] * has_normals

    @property
    def _crowd_defines(self) -> list[str]:
        """The defines for units. In a crowd, models go without their normal maps."""
        keeps_normals = self.groups.crowd_fade or self._assets.has_normals
        return [each for each in self._defines if each != "NORMALS" or keeps_normals]

    @property
    def _team_defines(self) -> list[str]:
        return [] if self._assets.has_team_color else ["NO_TEAM_COLOR"]

    def mark_standing(self, feet: Cells, cells: Cells, height: float) -> None:
        """Mark in `cells` the still scenery that stands in `feet`, up to so many pixels high."""
        if len(entries := self.groups.still.entries):
            lists.mark_standing(feet, cells, self.store.records, entries, self.store.params, height)

    def draw_entries(
        self, frame: Frame, sprites: SpriteList, entries: Array, *variant: str, **uniforms: Any
    ) -> None:
        """Draw some of a list's entries, with a shader that reads the records."""
        if len(entries):
            part = sprites.part(entries)
            has_gear = part.upload(self.store)
            part.instances.draw(
                self.store.program(frame, *variant, *["GEAR"] * has_gear, **uniforms)
            )

    def _draw(self, frame: Frame, sprites: SpriteList, *variant: str) -> None:
        entries = sprites.entries
        if len(entries) and (frame.is_partial or frame.mode == PICK):
            entries = self.store.within(frame, entries)
        if not len(entries):
            return
        self.groups.parts.texture.use(SPARE_UNIT)
        draw = partial(
            self.draw_entries, frame, sprites, entries, *variant, exposed_parts=SPARE_UNIT
        )
        if UNFILTERED.isdisjoint(variant):
            draw()
        else:
            self._without_filtering(draw)

    def _without_filtering(self, draw: Callable[[], None]) -> None:
        self._device.unfiltered.use(SAMPLERS["atlas"])
        try:
            draw()
        finally:
            self._device.unfiltered.clear(SAMPLERS["atlas"])

    def _draw_depth(self, frame: Frame, sprites: SpriteList) -> None:
        """Write the depth of the opaque texels of sprites, and no colour."""
        if len(sprites.entries):
            frame.state(blend=False, write_depth=True)
            with self._device.only_depth():
                self._draw(frame, sprites, "sprite.glsl", "DEPTH", self._sampling)

    def draw_still_solids(self, frame: Frame) -> None:
        """Draw the opaque texels of the scenery that stands still, and write their depth."""
        frame.state(blend=False, write_depth=True)
        self._draw(frame, self.groups.still, "sprite.glsl", "SOLID", *_kept(frame), *self._defines)
        if self.models:
            self.models.draw_still(frame, *_kept(frame))

    def draw_still_rest(self, frame: Frame) -> None:
        """Draw the scenery that is points, and the soft texels that nothing moves behind."""
        groups = self.groups
        if len(groups.still_points.entries):
            frame.state(blend=False, write_depth=True)
            self._draw(frame, groups.still_points, "speck.glsl", *self._team_defines)
        if len(groups.still_soft.entries):
            frame.state(blend=True, write_depth=False)
            defines = "BLENDED", *["KEPT"] * (frame.mode != PICK), *self._defines
            self._draw(frame, groups.still_soft, "sprite.glsl", *defines)

    def draw_animated_solids(self, frame: Frame) -> None:
        """Draw the opaque texels of the scenery that is animated or sways."""
        if len(self.groups.animated.entries):
            frame.state(blend=False, write_depth=True)
            self._draw(frame, self.groups.animated, "sprite.glsl", "SOLID", *self._defines)
        if self.models:
            self.models.draw_animated(frame)

    def draw(self, frame: Frame) -> None:
        """Draw points, the silhouettes of hidden allies, all blended sprites, and outlines."""
        groups, is_seen = self.groups, frame.mode != PICK
        self._draw_points(frame)
        if len(groups.silhouettes.entries) and is_seen:
            frame.state(blend=True, write_depth=False)
            frame.ctx.depth_func = ">"
            self._draw(frame, groups.silhouettes, "sprite.glsl", "SILHOUETTE", self._sampling)
            frame.ctx.depth_func = "<="
        if self.models:
            self.models.draw_moving(frame, groups.silhouettes.entries)
        if len(groups.blended.entries):
            frame.state(blend=True, write_depth=False)
            kind = "UNITS" if groups.only_units else "BLENDED"
            self._draw(frame, groups.blended, "sprite.glsl", kind, *self._crowd_defines)
        if self.models and self.models.has_translucent:
            # Sprites write their depth only now, to hide the translucent models behind them.
            self._draw_depth(frame, groups.blended)
            self.models.draw_translucent(frame)
        if is_seen:
            self._draw_depth(frame, groups.late_depth)
            if len(groups.outlined.entries):
                self._draw_outlines(frame)

    def _draw_points(self, frame: Frame) -> None:
        groups, units = self.groups, self.groups.rows_as_points
        if units or len(groups.points.entries):
            frame.state(blend=False, write_depth=True)
            self._draw(frame, groups.points, "speck.glsl", *self._team_defines)
        if units and frame.mode == PICK:
            self._picked_rows.set(self.store.within(frame, units.entries(POINT)))
            self._draw(frame, self._picked_rows, "speck.glsl", *self._team_defines)
        elif units:
            program = self.store.program(frame, "speck.glsl", "EVERY_ROW", *self._team_defines)
            self._without_filtering(
                partial(self._every_row.draw_points, program, units.base, units.used)
            )

    def _draw_outlines(self, frame: Frame) -> None:
        """Write the sprites' depth first, so that the line of a sword does not cross its bearer."""
        self._draw_depth(frame, self.groups.outlined)
        frame.state(blend=True, write_depth=False)
        frame.ctx.depth_func = "<"
        self._draw(frame, self.groups.outlined, "sprite.glsl", "OUTLINE", self._sampling)
        frame.ctx.depth_func = "<="
        if self.models:
            self.models.draw_outlines(frame)


def _kept(frame: Frame) -> list[str]:
    """Return the define for the kept picture, which matters only where light varies."""
    return ["KEPT"] * (frame.mode == VARIED_LIGHT)
