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


def one_of_each_sort(art: Iterable[Artwork]) -> tuple[Model, ...]:
    """Return the smallest model for each set of shader variants that models among `art` need."""
    models = [each for each in art if isinstance(each, Model)]
    models.sort(key=lambda model: (-len(model._mesh.triangles), model._digest))
    return tuple(dict.fromkeys(model for model, _ in _examples(models)))


def _examples(models: Iterable[Model]) -> Iterable[tuple[Model, str]]:
    """Return the last of the models, and one of its animations, for each set of shader variants."""
    last = {}
    for model in models:
        for name, animation in model.animations.items():
            wearer = model._wearer and defines_of(model._wearer)
            last[defines_of(model), wearer, len(animation.frames) > 1] = model, name
    return last.values()


def add_models(world: World, place: checks.Pair, models: Iterable[Model], baker: Baker) -> None:
    """Show some models in every way, around the hero."""
    for model, name in _examples(models):
        world.map.scenery.add(model, place, animation=name, footprint=(0, 0))
        ids = world.units.spawn(UnitKind(sprite=model, radius=0), place)
        if world.units._table.uses("outline"):
            world.units.outline[ids] = 1
        matrix = world.map.projection._matrix()
        layout = Layout.around(
            model, [name], matrix * 8 / abs(model._reach(name, matrix)).max(initial=8)
        )
        baker.draw(model, name, np.zeros(1), np.zeros(1), layout)
