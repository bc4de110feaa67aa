"""The sprites that stand in for far models. They are baked on demand, within a memory budget."""

import math
import time
from collections.abc import Generator, Sequence
from typing import NamedTuple

import numpy as np

from isolume.art.models.model import Model
from isolume.core.arrays import Array
from isolume.render.gpu import pixels
from isolume.render.gpu.assets import MODEL_SHARE, BakedClip
from isolume.render.gpu.pictures import Picture, PictureAtlas
from isolume.render.models.baker import Baker, Layout, axis_sizes, frame_times

FRAME_RATE, FEW_FRAMES, MAX_FRAMES = 15, 4, 32
FACINGS, STILL_FACINGS = 16, 32
SMALLEST, LARGEST, LARGEST_STILL = 24, 160, 320
"""The pixels of `apparent_size` between which a model is baked, whatever the zoom."""
LARGEST_CELL = 1024
MAX_COARSENESS = 4


def apparent_size(model: Model, matrix: Array) -> float:
    """Return about how many pixels across a model looks. Gear counts as its wearer."""
    model = model._wearer or model
    left, top, right, bottom = model._reach(model._default_animation, matrix).tolist()
    return MODEL_SHARE * float(max(right - left, bottom - top, 1e-3))


class Request(NamedTuple):
    """An animation that is wanted as a sprite."""

    model: Model
    animation: str
    frames: int
    zoom: float
    is_scenery: bool

    @staticmethod
    def of(model: Model, animation: str, zoom: float, is_scenery: bool) -> "Request":
        """Return the request for all of an animation."""
        played = model.animations[animation]
        frames = min(max(round(played.duration * FRAME_RATE), 2), MAX_FRAMES, len(played.frames))
        return Request(model, animation, frames, zoom, is_scenery)

    @property
    def stages(self) -> tuple["Request", "Request", "Request"]:
        """What is shown in turn while it is baked: one pose at rest, a few frames, and itself."""
        at_rest = self._replace(animation=self.model._default_animation, frames=1)
        return at_rest, self._replace(frames=min(self.frames, FEW_FRAMES)), self


class Impostor:
    """A baked animation, and its place in the atlas."""

    def __init__(self, density: float) -> None:
        self.density = density
        """Its texels for each pixel at zoom 1."""
        self.pictures: list[Picture] = []
        self.bytes = 0
        self.clip: BakedClip | None = None
        """None until all its frames are ready."""


class ImpostorCache:
    """The impostors of a renderer's worlds. Those that were wanted longest ago are evicted first.

    If those in view do not fit the budget, they are baked again at half the resolution.
    """

    def __init__(self, baker: Baker, pictures: PictureAtlas) -> None:
        self.baker, self._pictures = baker, pictures
        self._generation = pictures.generation
        self._ready: dict[object, Impostor] = {}
        self._job: tuple[object, Impostor, Generator[None]] | None = None
        self._coarseness = 0
        self.bytes = 0
        """How much of the atlas they take."""

    def get(self, request: Request, matrix: Array) -> BakedClip | None:
        """Return the frames of a request, at whatever resolution they have, if they are baked."""
        impostor = self._ready.get(_key(request, matrix))
        return impostor.clip if impostor else None

    def update(
        self, requests: Sequence[Request], matrix: Array, seconds: float, budget: float
    ) -> None:
        """Bake what is missing or too coarse, in order, for about so many seconds.

        `matrix` is the projection at zoom 1, and `budget` is in bytes.
        This may change the bound framebuffer.
        """
        if self._generation != self._pictures.generation:
            self._generation, self._ready, self._job = self._pictures.generation, {}, None
            self.bytes = 0
        deadline = time.perf_counter() + seconds
        wanted = {_key(each, matrix): each for each in requests}
        for key in wanted.keys() & self._ready.keys():
            self._ready[key] = self._ready.pop(key)
        if self._coarseness and not self._job and 8 * self._bytes_of(wanted) < budget:
            self._coarseness -= 1
        while self._make_room(wanted, budget) and time.perf_counter() < deadline:
            if not (job := self._job or self._next_job(wanted, matrix)):
                break
            (key, impostor, steps), self._job = job, job
            next(steps, None)
            if impostor.clip:
                if key in self._ready:
                    self._free(self._ready.pop(key))
                self._ready[key], self._job = impostor, None

    def _bytes_of(self, wanted: dict[object, Request]) -> int:
        return sum(self._ready[key].bytes for key in wanted.keys() & self._ready.keys())

    def _make_room(self, wanted: dict[object, Request], budget: float) -> bool:
        """Evict until they are within the budget, and return whether baking can go on."""
        for key in [key for key in self._ready if key not in wanted] if self.bytes > budget else ():
            self._free(self._ready.pop(key))
            if self.bytes <= budget:
                break
        if self.bytes > budget and self._coarseness < MAX_COARSENESS:
            self._coarseness += 1
            if self._job:
                self._free(self._job[1])
            self._job = None
            while self.bytes > budget / 4:
                self._free(
                    self._ready.pop(max(self._ready, key=lambda key: self._ready[key].bytes))
                )
        return self.bytes <= budget

    def _free(self, impostor: Impostor) -> None:
        if impostor.pictures:
            self._pictures.atlas.remove([each.levels for each in impostor.pictures])
        self.bytes -= impostor.bytes

    def _next_job(
        self, wanted: dict[object, Request], matrix: Array
    ) -> tuple[object, Impostor, Generator[None]] | None:
        """Start on the first request that is missing or, if none is, that is too coarse."""
        for key in sorted(wanted, key=self._ready.__contains__):
            density = self._density(wanted[key], matrix)
            if key not in self._ready or self._ready[key].density < density:
                impostor = Impostor(density)
                return key, impostor, self._bake(impostor, wanted[key], matrix)
        return None

    def _density(self, request: Request, matrix: Array) -> float:
        """Return the power of two at which a request is baked."""
        model, size = request.model, apparent_size(request.model, matrix)
        largest = LARGEST if len(model.animations[request.animation].frames) > 1 else LARGEST_STILL
        left, top, right, bottom = model._reach(request.animation, matrix)
        most = min(largest / size, LARGEST_CELL / max(right - left, bottom - top, 1e-3))
        least = math.ceil(math.log2(max(request.zoom, SMALLEST / size)))
        return math.ldexp(1, min(least, math.floor(math.log2(most))) - self._coarseness)

    def _bake(self, impostor: Impostor, request: Request, matrix: Array) -> Generator[None]:
        """Draw an animation's frames and pack them in the atlas, pausing after every few."""
        model, name, frames, _, is_scenery = request
        played, density = model.animations[name], impostor.density
        layout = Layout.around(model, [name], matrix * density)._replace(is_buried=is_scenery)
        facings = FACINGS if len(played.frames) > 1 else STILL_FACINGS
        times = np.tile(frame_times(played, frames), facings)
        turns = np.arange(facings).repeat(frames) * math.tau / facings
        step, rows = self.baker.cells_at_once(model, layout), []
        for first in range(0, len(times), step):
            few = slice(first, first + step)
            for cells in zip(
                *self.baker.draw(model, name, times[few], turns[few], layout), strict=True
            ):
                pictures = [self._pack(impostor, part, cell) for part, cell in enumerate(cells)]
                rows.append([each.rows(layout.pivot, 1 / density, True) for each in pictures])
            yield
        key, fps = _key(request, matrix), frames / played.duration
        impostor.clip = BakedClip(key, np.swapaxes(rows, 0, 1), frames, facings, fps)

    def _pack(self, impostor: Impostor, part: int, cell: Array) -> Picture:
        cell = np.array(cell)
        if part == 2:
            cell[..., 3] *= pixels.gives_light(cell)
        impostor.pictures.append(picture := self._pictures.pack(cell, is_tile=False))
        impostor.bytes += 4 * picture.texels
        self.bytes += 4 * picture.texels
        return picture


def _key(request: Request, matrix: Array) -> object:
    model, animation, frames, _, is_scenery = request
    return model._digest, animation, frames, is_scenery, axis_sizes(matrix)
