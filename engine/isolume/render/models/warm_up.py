"""Puts a game's models in the tiny world of render/warm_up.py, so that their shaders compile."""

from collections.abc import Iterable

import numpy as np

from isolume.art.artwork import Artwork
from isolume.art.models.model import Model
from isolume.core import checks
from isolume.render.models.baker import Baker, Layout
from isolume.render.models.gpu_mesh import defines_of
from isolume.sim.entities.kind import UnitKind
from isolume.sim.world import World


def add_models(world: World, place: checks.Pair, art: Iterable[Artwork], baker: Baker) -> None:
    """Upload every model, and show the smallest of each sort in every way, around the hero."""
    models = [each for each in art if isinstance(each, Model)]
    smallest = {}
    for model in sorted(models, key=lambda model: -len(model._mesh.triangles)):
        baker.mesh(model)
        for name, animation in model.animations.items():
            wearer = model._wearer and defines_of(model._wearer)
            smallest[defines_of(model), wearer, len(animation.frames) > 1] = model, name
    for model, name in smallest.values():
        world.map.scenery.add(model, place, animation=name, footprint=(0, 0))
        ids = world.units.spawn(UnitKind(sprite=model, radius=0), place)
        if world.units._table.uses("outline"):
            world.units.outline[ids] = 1
        matrix = world.map.projection._matrix()
        layout = Layout.around(
            model, [name], matrix * 8 / abs(model._reach(name, matrix)).max(initial=8)
        )
        baker.draw(model, name, np.zeros(1), np.zeros(1), layout)
