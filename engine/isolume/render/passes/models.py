"""Draws the units and scenery whose art is a model.

They are sprites to all other passes. While a model is live, its clips show a blank picture there,
and this pass draws its mesh from the same records. Otherwise they show its baked frames.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import moderngl
import numpy as np

from isolume.art.models.model import Model
from isolume.core.arrays import Array, Mask
from isolume.render.frame import PICK, Frame
from isolume.render.gpu.assets import BakedClip, GpuAssets
from isolume.render.gpu.device import Device, LruCache
from isolume.render.models.batch import Batch
from isolume.render.models.impostors import ImpostorCache
from isolume.render.models.lod import Demand, LevelOfDetail
from isolume.render.passes import sprite_layout as layout
from isolume.render.passes import sprite_lists as lists
from isolume.render.passes.sprite_layout import ANIMATED, FLAGS, MOVING, POINT, STILL
from isolume.render.passes.sprite_store import GHOST, SpriteStore

STILL_COST = 0.25
"""What a copy in the kept picture counts for, beside one that is drawn in every frame."""
DIAGONALS = (-0.8, -0.8), (0.8, -0.8), (-0.8, 0.8), (0.8, 0.8)
EFFECT_WORDS = slice(5, 8)


class Listing(NamedTuple):
    """The records of one table that are drawn in one way, with their gear."""

    key: object
    state: int
    entries: Array
    clips: Array
    counts: Array
    """[clip]: how many of them show it."""


class ModelPass:
    """Chooses how each model in view is shown, and draws those that are live."""

    def __init__(
        self, device: Device, assets: GpuAssets, store: SpriteStore, impostors: ImpostorCache
    ) -> None:
        self._device, self._assets, self._store = device, assets, store
        self._baker, self._detail = impostors.baker, LevelOfDetail(impostors, assets.projection)
        self._in_view: list[Listing] = []
        self._demands: dict[int, Demand] = {}
        self._shown: dict[int, BakedClip | bool] = {}
        self._batches: dict[Model, Batch] = {}
        self._multisampled = LruCache[moderngl.Framebuffer](1)
        self._art_key: object = None
        self._batch_key: object = None
        self.scenery_changes = 0
        """Rises whenever scenery is shown in another way, as its shadows then change."""

    def measure(self, has_ghost: bool) -> bool:
        """List what is in view, and return whether that changed the reach of any clip.

        A clip is measured only once it is seen, since that needs all its poses. The records must be
        up to date, and if this returns True they must be culled again.
        """
        if self._art_key != (key := (self._assets.version, self._store.layouts)):
            self._art_key, self._shown, self._batches = key, {}, {}
        self._in_view = self._list(has_ghost)
        self._demands = self._count(self._in_view)
        return self._assets.measure(self._demands.keys() - self._shown.keys())

    def update(self, frame: Frame) -> None:
        """Bake, choose what is live, and pose that. This changes the bound framebuffer."""
        shown = self._detail.choose(frame, self._demands)
        if changed := [clip for clip, how in shown.items() if self._shown.get(clip) is not how]:
            for clip in changed:
                self._assets.show(clip, how if isinstance(how := shown[clip], BakedClip) else None)
            self._shown |= shown
            self._mark_scenery(frame, changed)
            self._assets.bind()
        live = [clip for clip, how in shown.items() if how is True]
        if self._batch_key != (key := (self._art_key, live, [each.key for each in self._in_view])):
            self._batch_key = key
            self._make_batches(live)
        time = frame.epoch + frame.uniforms["time"]
        for batch in self._batches.values():
            if batch.needs_posing(time):
                batch.pose(self._store.program(frame, "model_pose.glsl"), time, frame.mode == PICK)

    def _mark_scenery(self, frame: Frame, clips: list[int]) -> None:
        """Mark in the kept picture the scenery that shows some clips, and its shadows."""
        store = self._store
        for listing in self._in_view:
            if listing.state != MOVING and listing.counts[clips].any():
                entries = listing.entries[np.isin(listing.clips, clips)]
                entries = entries[store.records[entries, FLAGS] & layout.IS_SCENERY > 0]
                context = frame.stale, store.records, entries, store.tick, store.params
                lists.mark_sprites(*context)
                if frame.casts_shadows:
                    low, high = np.add(store.params.heights, layout.SHADOW_HEIGHTS).tolist()
                    lists.mark_shadows(*context, low, high)
                self.scenery_changes += len(entries) > 0

    def _list(self, has_ghost: bool) -> list[Listing]:
        """Return all that is in view. Each listing is kept until its table's records change."""
        store, listings = self._store, []
        if has_ghost:
            ghost = np.full(1, GHOST, np.int32)
            listings.append(self._listing(int(store.records[GHOST, FLAGS]), MOVING, ghost, False))
        for segment in store.segments:
            key = (
                self._art_key,
                segment.base,
                segment.grouping,
                segment.changes,
                segment.look_changes,
            )
            for state in (POINT, MOVING, ANIMATED, STILL) if segment.used else ():
                if len(entries := segment.entries(state)):
                    old = next((each for each in self._in_view if each.key == (key, state)), None)
                    has_gear = (
                        bool(store.gear_key) and state != POINT and segment is not store.scenery
                    )
                    listings.append(old or self._listing((key, state), state, entries, has_gear))
        return listings

    def _listing(self, key: object, state: int, entries: Array, has_gear: bool) -> Listing:
        store = self._store
        if has_gear:
            pairs = store.with_gear(entries, False)
            entries, gear = pairs["entry"], pairs["gear"]
        clips = store.records[:, FLAGS][entries] & 0xFFFF
        clips = np.where(gear < 0, clips, gear) if has_gear else clips
        counts = np.bincount(clips, minlength=len(self._assets.reach))
        return Listing(key, state, entries, clips, counts)

    def _count(self, listings: list[Listing]) -> dict[int, Demand]:
        store, models = self._store, self._assets.models
        copies = np.zeros(len(self._assets.reach))
        moves = np.zeros(len(copies), np.bool_)
        scales = np.full(len(copies), float(not store.is_scaled))
        for _, state, entries, clips, counts in listings:
            copies += counts * (STILL_COST if state == STILL else 1)
            if not store.records[entries[0], FLAGS] & layout.IS_SCENERY:
                moves |= counts > 0
            if store.is_scaled:
                own = 1 + (store.looks[entries, layout.SCALE] >> 16) / layout.FACTOR_SCALE
                np.maximum.at(scales, clips, own)
        seen = (clip for clip in np.flatnonzero(copies).tolist() if clip in models)
        return {n: Demand(*models[n], copies[n], scales[n], not moves[n]) for n in seen}

    def _make_batches(self, live: list[int]) -> None:
        """Sort the copies of the live clips by model."""
        old, self._batches = self._batches, {}
        if not live:
            return
        numbers = np.full(len(self._assets.reach), -1)
        timing, models = np.zeros((len(numbers), 5), np.float32), dict[Model, int]()
        for clip in live:
            model, name = self._assets.models[clip]
            played, poses = model.animations[name], self._baker.mesh(model).pose_range(model, name)
            numbers[clip] = models.setdefault(model, len(models))
            timing[clip] = *poses[:3], not poses.has_steps, played.duration * played.loop
        found = []
        for _, state, entries, clips, counts in self._in_view:
            if counts[live].any():
                at = np.flatnonzero(numbers[clips] >= 0)
                found.append(np.stack([entries[at], clips[at], np.full(len(at), state, np.int32)]))
        copies = np.concatenate(found, axis=1)
        copies = copies[:, np.lexsort((copies[0], numbers[copies[1]]))]
        starts = np.searchsorted(numbers[copies[1]], range(1, len(models)))
        for model, (entries, clips, states) in zip(
            models, np.split(copies, starts, 1), strict=True
        ):
            batch = old.get(model) or Batch(self._device, self._baker.mesh(model), model.height)
            batch.groups = self._groups(entries, states)
            batch.set(np.ascontiguousarray(entries), clips, timing[clips], ~batch.groups["scenery"])
            self._batches[model] = batch

    def _groups(self, entries: Array, states: Array) -> dict[str, Mask]:
        store = self._store
        records = store.records[entries]
        looks = store.looks[entries] if store.to_looks else np.zeros_like(records)
        line_alpha = looks[:, layout.OUTLINE] >> 24 & 255
        has_effect = looks[:, EFFECT_WORDS].any(axis=1)
        is_clear = (records[:, layout.SHAPE_X] & 255 < 255) | (looks[:, layout.LIFT] & 255 > 0)
        is_scenery = (records[:, FLAGS] & layout.IS_SCENERY > 0) & (entries != GHOST)
        is_unit = (store.units.base <= entries) & (entries < store.bodies.base)
        return {
            "all": np.ones(len(entries), np.bool_),
            "scenery": is_scenery,
            "units": is_unit & ~is_scenery,
            "still": states == STILL,
            "animated": is_scenery & (states != STILL),
            "moving": ~is_scenery,
            "translucent": is_clear | has_effect,
            "outlined": line_alpha > 0,
            "faintly outlined": (line_alpha > 0) & (is_clear | (line_alpha < 255)),
        }

    def _chosen(self, frame: Frame, group: str, among: Array | None = None) -> dict[Batch, Mask]:
        """Return the copies in a group that may reach into the part that is being drawn."""
        chosen = {}
        for batch in self._batches.values():
            if (mask := batch.groups[group]).any():
                entries = batch.entries[mask]
                seen = self._store.within(frame, entries)
                for some in seen if len(seen) < len(entries) else None, among:
                    if some is not None:
                        mask = mask & np.isin(batch.entries, some, kind="table")
                if mask.any():
                    chosen[batch] = mask
        return chosen

    def _draw(
        self,
        frame: Frame,
        name: str,
        chosen: dict[Batch, Mask],
        *defines: str,
        surfaces: str = "all",
        **uniforms: Any,
    ) -> None:
        """Draw the "opaque", the "blended" or "all" surfaces of some copies, as the list `name`."""
        for batch, mask in chosen.items():
            mesh = batch.mesh
            drawn = mesh.opaque * (surfaces != "blended") + mesh.blended * (surfaces != "opaque")
            if drawn and mask.any():
                program = self._store.program(
                    frame,
                    "model.glsl",
                    *defines,
                    *mesh.defines,
                    model_height=batch.height,
                    **uniforms,
                )
                mesh.draw(program, batch.instances(name, mask, False), drawn, batch.poses)

    def _draw_solid(
        self, frame: Frame, name: str, chosen: dict[Batch, Mask], *defines: str
    ) -> None:
        frame.state(blend=False, write_depth=True)
        solid = {batch: mask & ~batch.groups["translucent"] for batch, mask in chosen.items()}
        self._draw(frame, name, solid, *defines, surfaces="opaque")

    def draw_still(self, frame: Frame, *defines: str) -> None:
        """Draw the opaque scenery that stands still, into the kept picture."""
        self._draw_solid(frame, "still", self._chosen(frame, "still"), "SOLID", *defines)

    def draw_animated(self, frame: Frame) -> None:
        """Draw the opaque scenery that is animated."""
        if chosen := self._chosen(frame, "animated"):
            with self._smoothed(frame) as smooth:
                self._draw_solid(smooth, "animated", chosen, "SOLID")

    def draw_moving(self, frame: Frame, allies: Array) -> None:
        """Draw the silhouettes of `allies`, and then all that is opaque and is not scenery."""
        if not (chosen := self._chosen(frame, "moving")):
            return
        with self._smoothed(frame) as smooth:
            if len(allies) and frame.mode != PICK:
                smooth.state(blend=True, write_depth=False)
                frame.ctx.depth_func = ">"
                self._draw(smooth, "allies", self._chosen(frame, "moving", allies), "SILHOUETTE")
                frame.ctx.depth_func = "<="
            self._draw_solid(smooth, "moving", chosen)

    @property
    def has_translucent(self) -> bool:
        """Whether `draw_translucent` has anything to draw."""
        batches = self._batches.values()
        return any(each.mesh.blended or each.groups["translucent"].any() for each in batches)

    def draw_translucent(self, frame: Frame) -> None:
        """Blend in the copies that are not opaque, and then the surfaces that are not."""
        faded = self._chosen(frame, "translucent")
        if frame.mode != PICK:  # its depth first, so that only its nearest surface shows
            frame.state(blend=True, write_depth=True, write_color=False)
            self._draw(frame, "faded", faded, "SOLID", surfaces="opaque")
        frame.state(blend=True, write_depth=frame.mode == PICK)
        self._draw(frame, "faded", faded, "SOLID", surfaces="opaque")
        if any(each.mesh.blended for each in self._batches.values()):
            self._draw(frame, "all", self._chosen(frame, "all"), "SOLID", surfaces="blended")

    def draw_outlines(self, frame: Frame) -> None:
        """Draw each outlined copy four more times, a little aside and behind itself."""
        for group, write_color in ("faintly outlined", False), ("outlined", True):
            if chosen := self._chosen(frame, group):
                frame.state(blend=True, write_depth=True, write_color=write_color)
                for aside in DIAGONALS:
                    self._draw(frame, group, chosen, "OUTLINE", aside=aside)

    def draw_shadows(self, frame: Frame, group: str, *defines: str, **uniforms: Any) -> None:
        """Draw the shadows of the "units", or those of the "scenery" as it stands at first."""
        for batch in self._batches.values():
            if (mask := batch.groups[group]).any():
                mesh, is_frozen = batch.mesh, group == "scenery"
                mesh.draw(
                    self._store.program(
                        frame, "model_shadow.glsl", *defines, *mesh.defines, **uniforms
                    ),
                    batch.instances(group, mask, is_frozen),
                    mesh.opaque + mesh.blended,
                    mesh.poses if is_frozen else batch.poses,
                    cull=False,
                )

    @contextmanager
    def _smoothed(self, frame: Frame) -> Iterator[Frame]:
        """Yield the frame with a multisampled copy of its target, and then resolve that into it."""
        device, target = self._device, frame.target
        if frame.samples < 2 or frame.mode == PICK or target.color_attachments[0].samples:
            yield frame
            return
        (scratch,) = self._multisampled.take(
            [(target.size, frame.samples)], lambda key: device.multisampled_target(*key)
        )
        device.blit(target, (0, 0, *target.size), scratch, (0, 0))
        smooth = frame.but(target=scratch)
        smooth.bind()
        yield smooth
        device.blit(scratch, (0, 0, *target.size), target, (0, 0))
        frame.bind()
