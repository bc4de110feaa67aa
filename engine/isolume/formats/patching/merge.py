"""A three-way merge: the new version of a level, with what the player changed laid over it.

Where both have changed the same value, the player's stays. What either has removed is gone.
"""

from collections.abc import Iterator

import numpy as np

from isolume.core.arrays import Array, paste
from isolume.core.layer import Layer
from isolume.core.table import Table
from isolume.formats.patching import features, scripts, things, units
from isolume.formats.patching.versions import Versions, merged
from isolume.formats.transplant import carry_flags, carry_state
from isolume.formats.world.validation import validate
from isolume.maps.actions import Placed
from isolume.maps.image_layer import LOOKS, ImageLayer, PieceColumns
from isolume.maps.map import PROPERTIES
from isolume.sim.world import World


def merge(versions: Versions) -> None:
    """Make `versions.result` the merged level. The other three are used up."""
    base, saved, new, world = versions.base, versions.saved, versions.new, versions.result
    cleared = _cleared_by_the_player(saved, versions)
    flags = [_clear_flags(each) for each in (base, saved, new)]
    if len(saved.map.floors) > len(base.map.floors):
        for _ in saved.map.floors[len(world.map.floors) :]:
            world.map.add_floor()
    saved_features = features.merge_features(versions)
    _merge_settings(base, saved, new)
    carry_state(saved, world, versions.shift)
    _merge_layers(versions)
    _merge_image_layers(versions)
    things.merge_scenery(versions)
    _merge_properties(versions)
    _merge_flags(versions, *flags)
    for placed in world.flags._placed.values():
        world.map.scenery.remove([id for each, id in placed.items() if each[1:] in cleared])
    is_resized = _carry_fog(versions)
    features.follow_features(world, saved_features, is_resized)
    units.merge_units(versions)
    scripts.merge_scripts(versions)
    world._movement.edited[:] = True  # so that routes through new walls are found again
    validate(world)


def _merge_settings(base: World, saved: World, new: World) -> None:
    """Merge what is set for a whole level, or for its teams, into `saved`."""
    for name in "hour", "day_length", "sight_mode", "eyes":
        setattr(saved, name, merged(*(getattr(each, name) for each in (base, saved, new))))
    for team in new._visibility.watchers():
        saved.watch(team)
    was, own, now = (np.dstack([x.teams._stances, x.teams._sharing]) for x in (base, saved, new))
    same = (was == own).all(axis=2)
    saved.teams._stances[same], saved.teams._sharing[same] = now[same].T
    was, own, now = (each.art.team_colors for each in (base, saved, new))
    np.copyto(own, now, where=(was == own).all(axis=1, keepdims=True))


def _clear_flags(world: World) -> Array:
    """Undo every flag's actions, whose scenery is neither the author's nor the player's."""
    values = world.flags.bytes
    for y, x in np.argwhere(values).tolist():
        world.flags.set_byte((x, y), 0)
    return values


def _cleared_by_the_player(saved: World, versions: Versions) -> set[tuple[object, ...]]:
    """Return where the scenery of flags has been removed in play, on the new map."""
    (x, y), exists = versions.shift, saved.map.scenery.exists
    placed: Iterator[tuple[Placed, int]] = (
        item for region in saved.flags._placed.values() for item in region.items()
    )
    return {(each.x + x, each.y + y, *each[3:]) for each, id in placed if not exists(id)}


def _merge_flags(versions: Versions, base: Array, saved: Array, new: Array) -> None:
    if base.shape == new.shape and not any(versions.shift):
        toggled_in_play = saved ^ base
        saved = saved & toggled_in_play | new & ~toggled_in_play
    versions.saved.flags._values[:] = saved
    carry_flags(versions.saved, versions.result, versions.shift)
    versions.result.flags._move_walls(np.inf)


def _merge_layers(versions: Versions) -> None:
    for floor in versions.result.map.floors:
        sources = [x.map.floors[floor.number : floor.number + 1] for x in _inputs(versions)]
        for name, layer in floor.layers.items():
            if layer.store.spec.saved:
                found = (each[0].layers.get(name) if each else None for each in sources)
                _merge_tiles(versions, layer, *found)


def _inputs(versions: Versions) -> tuple[World, World, World]:
    return versions.base, versions.saved, versions.new


def _merge_tiles(versions: Versions, result: Layer, *layers: Layer | None) -> None:
    """Give a layer the new tiles, but for those that the player has changed."""
    store, shift, refers_to = result.store, versions.shift, result.store.spec.refers_to
    base, saved, new = (None if layer is None else layer.store.read() for layer in layers)
    wanted = np.full_like(store.read(), store.fill) if new is None else new.copy()
    if base is not None and new is not None and refers_to:
        covered = paste(np.ones_like(base, bool), np.zeros_like(new, bool), shift)
        versions.learn_art(refers_to, paste(base, new.copy(), shift)[covered], new[covered])
    if saved is not None:
        base = np.full_like(saved, store.fill) if base is None else base
        changed = ~versions.is_unchanged(refers_to, base, saved)
        changed = paste(changed, np.zeros_like(wanted, bool), shift)
        own = paste(saved, np.zeros_like(wanted), shift)[changed]
        wanted[changed] = versions.from_saved(refers_to, own)
    if (differs := wanted != store.read()).any():
        result[differs] = wanted[differs]


def _merge_image_layers(versions: Versions) -> None:
    """Layers go by name, and those of one name in order. The player's own are painted last."""
    map = versions.result.map
    base, saved, new = (_by_name(each.map.image_layers) for each in _inputs(versions))
    result = _by_name(map.image_layers)
    for key, layer in saved.items():
        if key not in base and key not in new:
            result[key] = map.add_image_layer(
                layer.name, floor=min(layer.floor, len(map.floors) - 1)
            )
    for key in (key for key in result if key in saved):
        layers = base.get(key), saved[key], new.get(key)
        _merge_tiles(versions, result[key].tile, *(each.tile if each else None for each in layers))
        pieces = (each._pieces if each else Table("piece of art", PieceColumns) for each in layers)
        things.merge_art(versions, f"pieces {key}", *pieces, result[key]._pieces)
        for name in LOOKS:
            was, own, now = (getattr(each, name, None) for each in layers)
            setattr(result[key], name, merged(was, own, now) if key in base else own)


def _by_name(layers: list[ImageLayer]) -> dict[tuple[str, int], ImageLayer]:
    names = [layer.name for layer in layers]
    return {(x.name, names[:index].count(x.name)): x for index, x in enumerate(layers)}


def _merge_properties(versions: Versions) -> None:
    worlds, world = _inputs(versions), versions.result
    world.map.background = merged(*(each.map.background for each in worlds))
    for name in PROPERTIES:
        values = dict(merged(*(getattr(each.map, name) for each in worlds)))
        getattr(world.map, name).clear()
        getattr(world.map, name).update(values)


def _carry_fog(versions: Versions) -> bool:
    """Keep what is explored on a map of another size, and return whether it has one."""
    saved, world = versions.saved, versions.result
    sizes = [(each.map.size, len(each.map.floors)) for each in (saved, world)]
    if is_resized := sizes[0] != sizes[1] or any(versions.shift):
        for team, floors in saved._visibility.explored.items():
            for old, new in zip(floors, world._visibility.explored[team], strict=False):
                paste(old, new, versions.shift)
    return is_resized
