"""The level of detail of models: which are drawn live, and which sprites stand in for the rest."""

import math
import time
from collections import defaultdict
from typing import NamedTuple

from isolume.art.models.model import Model
from isolume.core.arrays import Array
from isolume.render.frame import Frame
from isolume.render.gpu.assets import BakedClip
from isolume.render.models.impostors import ImpostorCache, Request, apparent_size

LEAST_COST = 500
"""A live copy counts as at least this many triangles."""
GRACE = 2
"""A model may stay live up to this many times the budget, until its sprites are ready."""
FRAME_SHARE, LONGEST_FRAME = 0.25, 0.1
"""Where frames are slow anyway, baking may add this share of one, of up to so many seconds."""
RETURN_SHARE = 0.8
"""One that was over the budget is live again below this share of it, or it would flicker."""


class Demand(NamedTuple):
    """How much of one clip is in view."""

    model: Model
    animation: str
    copies: float
    scale: float
    """The largest `scale` among the looks of its copies."""
    is_scenery: bool
    """Whether all of them are scenery or buildings."""


class LevelOfDetail:
    """Chooses for each model, together with the gear that it wears."""

    def __init__(self, impostors: ImpostorCache, matrix: Array) -> None:
        """`matrix` is the map's projection at zoom 1."""
        self._impostors, self._matrix = impostors, matrix
        self._over_budget: set[str] = set()
        self._last_baked: float | None = None

    def choose(self, frame: Frame, demands: dict[int, Demand]) -> dict[int, BakedClip | bool]:
        """Bake for a while, and return for each clip its sprite, or else whether it is live."""
        quality, impostors, matrix = frame.quality, self._impostors, self._matrix
        families = defaultdict[str, dict[int, Demand]](dict)
        for clip, demand in demands.items():
            families[(demand.model._wearer or demand.model)._digest][clip] = demand
        costs = {
            key: sum(_cost(x, quality.model_triangles) for x in each.values())
            for key, each in families.items()
        }
        over_budget, requests, spent = set(), {}, 0.0
        for key in sorted(families, key=costs.__getitem__):
            family = families[key]
            zoom = frame.view.scale * max(each.scale for each in family.values())
            size = apparent_size(next(iter(family.values())).model, matrix) * zoom
            budget = quality.model_triangles * (RETURN_SHARE if key in self._over_budget else 1)
            if size >= quality.model_pixels and spent + costs[key] <= budget:
                spent += costs[key]
                continue
            over_budget |= {key} if size >= quality.model_pixels else set()
            requests[key] = {
                n: Request.of(x.model, x.animation, zoom, x.is_scenery) for n, x in family.items()
            }
        self._over_budget = over_budget
        self._bake(frame, {n: x for each in requests.values() for n, x in each.items()}, demands)

        shown: dict[int, BakedClip | bool] = dict.fromkeys(demands, True)
        for key, asked in requests.items():
            is_ready = all(impostors.get(each, matrix) for each in asked.values())
            if not is_ready and spent + costs[key] <= GRACE * quality.model_triangles:
                spent += costs[key]
            else:
                shown |= self._best_ready(asked)
        return shown

    def _bake(self, frame: Frame, requests: dict[int, Request], demands: dict[int, Demand]) -> None:
        """Bake the first stage of every request, then the second, and then the last."""
        impostors, matrix, seconds = self._impostors, self._matrix, frame.loading_seconds
        wanted = [requests[clip] for clip in sorted(requests, key=lambda n: -demands[n].copies)]
        at_rest, budget = [each.stages[0] for each in wanted], frame.quality.baked_megabytes * 2**20
        now, last = time.perf_counter(), self._last_baked
        if last is None:  # the first frame of a world waits, as it does for all its art
            impostors.update(at_rest, matrix, math.inf, budget)
        elif seconds:
            seconds = max(seconds, FRAME_SHARE * min(now - last, LONGEST_FRAME))
        few = (
            []
            if math.isinf(seconds)
            else [x.stages[1] for x in wanted if not impostors.get(x, matrix)]
        )
        impostors.update(at_rest + few + wanted, matrix, seconds, budget)
        self._last_baked = time.perf_counter() if seconds or last is None else last

    def _best_ready(self, requests: dict[int, Request]) -> dict[int, BakedClip | bool]:
        """Return the last stage of each clip that is ready. A wearer and its gear keep in step."""
        together, shown = defaultdict[str, list[int]](list), dict[int, BakedClip | bool]()
        for clip, request in requests.items():
            together[request.animation].append(clip)
        for clips in together.values():
            for stage in 2, 1, 0:
                baked = [
                    self._impostors.get(requests[n].stages[stage], self._matrix) for n in clips
                ]
                if all(baked):
                    break
            shown |= {clip: each or False for clip, each in zip(clips, baked, strict=True)}
        return shown


def _cost(demand: Demand, budget: int) -> float:
    mesh = demand.model._mesh
    triangles = min(len(mesh.triangles), budget / 2)  # a lone model is live, however large
    return demand.copies * max(triangles, 24 * len(mesh.bone_nodes), LEAST_COST)
