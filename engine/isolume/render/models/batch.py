"""The copies of one model that are drawn live, and their poses in this frame."""

from collections import defaultdict
from functools import partial

import moderngl
import numpy as np

from isolume.core.arrays import Array, Mask
from isolume.render.gpu.device import TABLE_WIDTH, Device
from isolume.render.gpu.shaders import Program
from isolume.render.models.gpu_mesh import SAMPLERS, GpuMesh, MeshInstances

BLEND_SECONDS = 0.18
COPY = np.dtype([("entry", "i4"), ("pose", "i4")])
POSING = np.dtype(
    [("entry", "i4"), ("clip", "f4", 4), ("period", "f4"), ("old_pose", "i4"), ("share", "f4")]
)
"""As model_pose.glsl reads it."""


class Batch:
    """The live copies of one model, in the order of their entries.

    A copy whose clip has changed eases from the pose of the last frame to that of its clip, so a
    blend that is interrupted does not jump. If no time has passed since the last frame, as in an
    editor, the clip shows at once.
    """

    def __init__(self, device: Device, mesh: GpuMesh, height: float) -> None:
        self._device, self.mesh, self.height = device, mesh, height
        self.entries, self._clips = np.zeros(0, np.int32), np.zeros(0, np.int32)
        self.groups: dict[str, Mask] = {}
        """Which of the copies are in each group that a pass may draw."""
        self._posing = np.zeros(0, POSING)
        self._blend_ends = np.zeros(0)
        self._points = MeshInstances(device)
        self._lists = defaultdict[object, MeshInstances](partial(MeshInstances, device, mesh))
        self._tables: list[moderngl.Framebuffer] = []
        """The poses of this frame, and those of the one before."""
        self._time, self._is_posed = 0.0, False

    @property
    def poses(self) -> moderngl.Texture:
        """The table that `pose` has written."""
        return self._tables[0].color_attachments[0]  # type: ignore[return-value]

    def set(self, entries: Array, clips: Array, timing: Array, may_blend: Mask) -> None:
        """Take the copies of this frame. `timing` has the `clip` and `period` of each."""
        if np.array_equal(entries, self.entries) and np.array_equal(clips, self._clips):
            return
        self._posing = posing = np.zeros(len(entries), POSING)
        posing["entry"], posing["clip"], posing["period"] = entries, timing[:, :4], timing[:, 4]
        ends = np.full(len(entries), -np.inf)
        if len(self.entries) and self._is_posed:
            old = np.searchsorted(self.entries, entries).clip(max=len(self.entries) - 1)
            is_changed = self._clips[old] != clips
            kept = np.where(is_changed, self._time + BLEND_SECONDS, self._blend_ends[old])
            np.copyto(ends, kept, where=(self.entries[old] == entries) & may_blend)
            posing["old_pose"] = old * self.mesh.pose_rows
        self.entries, self._clips, self._blend_ends, self._is_posed = entries, clips, ends, False

    def needs_posing(self, time: float) -> bool:
        """Return whether the table is out of date."""
        return not self._is_posed or not self.groups["still"].all() or time < self._time

    def pose(self, program: Program, time: float, is_picking: bool) -> None:
        """Write each copy's pose at a time of the world. This changes the bound framebuffer."""
        posing, rows = self._posing, self.mesh.pose_rows
        if time <= self._time and not is_picking:
            self._blend_ends[:] = -np.inf
        left = self._blend_ends - self._time
        posing["share"] = np.where(left > 0, (time - self._time) / left.clip(1e-9), 1).clip(0, 1)
        self._points.upload(posing.copy())
        target = self._next_table(-(-len(posing) * rows // TABLE_WIDTH))
        target.use()
        self._device.ctx.enable_only(moderngl.NOTHING)
        self.mesh.poses.use(SAMPLERS["poses"])
        self._tables[1].color_attachments[0].use(SAMPLERS["old_poses"])  # type: ignore[union-attr]
        program.set(SAMPLERS | {"pose_rows": rows, "size": target.size})
        self._points.draw(program, 0, rows)
        posing["old_pose"] = np.arange(len(posing)) * rows
        self._time, self._is_posed = time, True

    def _next_table(self, lines: int) -> moderngl.Framebuffer:
        """Swap the two tables, and return the one to write, with room for so many lines."""
        tables = self._tables[::-1] or [self._table(lines), self._table(lines)]
        if tables[0].height < lines:
            tables[0] = self._table(lines)
        self._tables = tables
        return tables[0]

    def _table(self, lines: int) -> moderngl.Framebuffer:
        size = TABLE_WIDTH, 1 << lines.bit_length()
        return self._device.ctx.framebuffer(self._device.texture(size, "f4"))

    def instances(self, name: str, chosen: Mask, is_frozen: bool) -> MeshInstances:
        """Upload some of the copies to the list of this name, and return that.

        Their poses are rows of `poses`, or with `is_frozen` the first of their clips in the mesh's.
        """
        numbers = np.flatnonzero(chosen)
        copies = np.empty(len(numbers), COPY)
        copies["entry"] = self.entries[numbers]
        copies["pose"] = (
            self._posing["clip"][numbers, 0] if is_frozen else numbers * self.mesh.pose_rows
        )
        self._lists[name].upload(copies)
        return self._lists[name]
