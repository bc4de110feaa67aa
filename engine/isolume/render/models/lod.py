"""The level of detail of models: which are drawn live, and which sprites stand in for the rest."""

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
RETURN_SHARE = 0.8
"""One that was over the budget is live again below this share of it, or it would flicker."""


class Demand(NamedTuple):
    """How much of one clip is in view."""

    model: Model
    animation: str
    copies: float
    scale: float
    """The largest `scale` among the looks of its copies."""


class LevelOfDetail:
    """Chooses for each model, together with the gear that it wears."""

    def __init__(self, impostors: ImpostorCache, matrix: Array) -> None:
        """`matrix` is the map's projection at zoom 1."""
        self._impostors, self._matrix = impostors, matrix
        self._over_budget: set[str] = set()

    def choose(self, frame: Frame, demands: dict[int, Demand]) -> dict[int, BakedClip | bool]:
        """Bake for a while, and return for each clip its sprite, or else whether it is live."""
        quality, impostors, matrix = frame.quality, self._impostors, self._matrix
        families = defaultdict[str, dict[int, Demand]](dict)
        for clip, demand in demands.items():
            families[(demand.model._wearer or demand.model)._digest][clip] = demand
        costs = {key: sum(map(_cost, each.values())) for key, each in families.items()}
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
            requests[key] = {n: Request.of(x.model, x.animation, zoom) for n, x in family.items()}
        self._over_budget = over_budget
        wanted = [request for each in requests.values() for request in each.values()]
        impostors.update(wanted, matrix, frame.loading_seconds, quality.baked_megabytes * 2**20)

        shown: dict[int, BakedClip | bool] = dict.fromkeys(demands, True)
        for key, asked in requests.items():
            baked = {clip: impostors.get(request, matrix) for clip, request in asked.items()}
            if not all(baked.values()) and spent + costs[key] <= GRACE * quality.model_triangles:
                spent += costs[key]
                continue
            for clip, request in asked.items():
                shown[clip] = baked[clip] or impostors.get(request.placeholder, matrix) or False
        return shown


def _cost(demand: Demand) -> float:
    mesh = demand.model._mesh
    return demand.copies * max(len(mesh.triangles), 24 * len(mesh.bone_nodes), LEAST_COST)
