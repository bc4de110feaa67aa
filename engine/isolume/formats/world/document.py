"""A game as a tree of blobs: levels, their squares of regions, and the things that stand in each.

A part's bytes depend on that part alone, so a save can leave alone whatever has not changed.
"""

import hashlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from isolume.art.library import Art, Texture
from isolume.core import checks, plain
from isolume.core.arrays import Array, Positions
from isolume.core.errors import Error
from isolume.core.garbage import collector_paused, note_allocation
from isolume.core.layer import REGION, Store, regions_under
from isolume.core.state import restore, state_of
from isolume.core.table import Table
from isolume.formats.world import batches, migrations
from isolume.formats.world.budget import Budget
from isolume.formats.world.codec import Codec
from isolume.formats.world.features import from_stored, to_stored
from isolume.formats.world.renames import Renames
from isolume.formats.world.validation import validate
from isolume.maps.feature import MAX_FLOORS, Feature
from isolume.maps.image_layer import LOOKS
from isolume.maps.links import Link
from isolume.maps.map import LARGEST_MAP, PROPERTIES, Map, map_bytes
from isolume.sim.rules.registry import Rules
from isolume.sim.world import World

SQUARE = 8 * REGION
"""The side in tiles of a stored square of regions. One region is too small to compress well."""
GAME, ART = "game", "art"

Document = dict[tuple[str, ...], bytes]
"""By path: (GAME,), (GAME, level), (GAME, level, square), (GAME, level, square, kind of thing),
and (ART, hash)."""

_LOOKS = [name for name in LOOKS if name != "name"]


@collector_paused()
def describe(
    world: World, *, alone: bool = False, on_fault: plain.OnFault = plain.refuse
) -> Document:
    """Serialise all the levels of a world's game, or only that one if `alone`, to a document.

    `on_fault` is called for each value that is not plain data, as in `plain.flatten`.
    """
    codec, levels = Codec(world.rules), {world.name: world} if alone else world.levels
    trees, links = plain.flatten(plain_roots(levels), on_fault)
    game = {"levels": list(levels), "current": world.name, "data": trees["world.data"]}
    game |= {"links": links, "format": migrations.FORMAT}
    document: Document = {(GAME,): codec.encode(game)}
    budget = Budget()  # what would not open again is not saved
    for name, level in levels.items():
        budget.spend(map_bytes(level.map.ground.size, len(level.map.image_layers)))
        budget.spend(sum(level.map[spec.title].nbytes for spec in level.map._own_layers()))
        for table in _tables(level).values():
            budget.spend(sum(column.nbytes for column in table.dump()["columns"].values()))
        properties = {key: trees[_root_name(name, key)] for key in PROPERTIES}
        for path, part in _parts(level, properties):
            document[GAME, name, *path] = codec.encode(part)
    return document | {(ART, name): data for name, data in codec.art.items()}


@collector_paused()
def build(
    document: Document, rules: Rules, renames: Renames | None = None, codec: Codec | None = None
) -> World:
    """Deserialise and validate all the levels in a document, and return the current one.

    `renames` are for classes of feature and their fields, and for the game's columns and layers.
    Worlds that are built with one `codec` share their pictures.
    """
    codec = codec or codec_for(document, rules)
    game, levels, budget = codec.decode(document[GAME,]), {}, Budget()
    for name in dict.fromkeys(game["levels"]):
        parts = _parts_of(document, name)
        levels[name] = _level(parts, codec, rules, budget, game.get("format", 1), renames)
    first, *others = levels
    levels[first].levels.rename(levels[first], first)
    for name in others:
        levels[first].levels.add(name, levels[name])
    world = levels[first].levels.current = levels[game["current"]]
    world.data.update(checks.plain("its data", game["data"]))
    plain.relink(plain_roots(levels), game.get("links", []))
    note_allocation(budget.spent + sum(map(len, codec.art.values())))
    return world


def codec_for(document: Document, rules: Rules) -> Codec:
    """Return a codec that finds its pictures in a document."""
    return Codec(rules, {path[1]: data for path, data in document.items() if path[0] == ART})


def level_in_play(world: World) -> World:
    """Return this world, unless the hero has left it for another level. Then return that level."""
    current = world.levels.current
    return current if world.hero is None and current.hero is not None else world


def fingerprint(world: World) -> str:
    """Return a hash that is equal for two games just when their states are, at their last ticks."""
    checks.instance("world", world, World)
    clocks = [
        (level, level._clock.fraction, level._events.delivered) for level in world.levels.values()
    ]
    try:
        for level, _, _ in clocks:
            level._clock.fraction, level._events.delivered = 0.0, []
        document = describe(level_in_play(world))
    finally:
        for level, fraction, delivered in clocks:
            level._clock.fraction, level._events.delivered = fraction, delivered
    hashed = hashlib.sha256()
    for path in sorted(document):
        hashed.update(repr(path).encode() + document[path])
    return hashed.hexdigest()


def plain_roots(levels: Mapping[str, World]) -> dict[str, dict[Any, Any]]:
    """Return the dicts in which a game keeps plain data, by names that suit an error message."""
    roots = {"world.data": next(iter(levels.values())).data}
    for name, level in levels.items():
        roots |= {_root_name(name, key): getattr(level.map, key) for key in PROPERTIES}
    return roots


def fill_plain_data(
    levels: Mapping[str, World], trees: dict[str, Any], links: list[plain.Link]
) -> None:
    """Put what `plain.flatten` made of `plain_roots` in the place of the game's plain data."""
    roots = plain_roots(levels)
    for name, tree in trees.items():
        roots[name].clear()
        roots[name].update(checks.plain(name, tree))
    plain.relink(roots, links)


def _root_name(level: str, key: str) -> str:
    return f"map.{key} of {level!r}"


def _tables(world: World) -> dict[str, Table]:
    return {"units": world.units._table, "scenery": world.map.scenery._table}


def _squares(map: Map) -> Iterator[tuple[str, tuple[slice, slice]]]:
    for top in range(0, map.size[1], SQUARE):
        for left in range(0, map.size[0], SQUARE):
            yield f"{left},{top}", np.s_[top : top + SQUARE, left : left + SQUARE]


def _square_numbers(map: Map, points: Positions) -> Array:
    x, y = (np.minimum(points[:, n].astype("i2"), map.size[n] - 1) // SQUARE for n in range(2))
    numbers: Array = y * np.int16(-(-map.size[0] // SQUARE)) + x
    return numbers


def _features_by_square(map: Map, features: dict[int, Feature]) -> dict[int, dict[int, Feature]]:
    """Group features by the number of the square that holds their top left corner."""
    groups: dict[int, dict[int, Feature]] = {}
    corners = np.reshape([feature.box[:2] for feature in features.values()], (-1, 2))
    numbers = _square_numbers(map, corners).tolist()
    for (id, feature), number in zip(features.items(), numbers, strict=True):
        groups.setdefault(number, {})[id] = feature
    return groups


def _regions_of(tiles: tuple[slice, slice]) -> tuple[slice, slice]:
    return regions_under(tiles[1].start, tiles[0].start, tiles[1].stop, tiles[0].stop)


def _stored_layers(
    stores: dict[str, Store], tiles: tuple[slice, slice]
) -> Iterator[tuple[str, Array]]:
    """Yield each layer's name and values in a square, but for those that an upper floor lacks."""
    for key, store in stores.items():
        if not store.sparse or store.versions[_regions_of(tiles)].any():
            values = batches.collapse_constant(store.read(tiles), 2)
            if not (store.sparse and (values == store.fill).all()):
                yield key, values


def _parts(world: World, properties: dict[str, Any]) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Yield (path, value) for each part of one level: its squares, their contents, and the rest."""
    map, state, squares = world.map, state_of(world), list(_squares(world.map))
    stores = {key: x.store for key, x in map._all_layers().items() if x.store.spec.saved}
    for name, tiles in squares:
        yield (name,), dict(_stored_layers(stores, tiles))
    headers = {}
    for kind, table in _tables(world).items():
        headers[kind] = header = table.dump()
        for number, batch in batches.split(header, _square_numbers(map, table["position"])):
            yield (squares[number][0], kind), batch
    features = world.features.of(Feature)
    for number, group in _features_by_square(map, features).items():
        yield (squares[number][0], "features"), to_stored(group)
    del state["unit_store"]["table"]
    art = world.art
    yield (
        (),
        {
            "size": map.size,
            "options": {
                "seed": world.seed,
                "projection": map.projection,
                "tick_rate": world._clock.tick_rate,
            },
            "textures": art._textures,
            "fluids": art._fluids,
            "sprites": art._sprites,
            "tiles": art._tiles,
            "team_colors": np.asarray(art.team_colors, np.float32),
            "background": map.background,
            **properties,
            "image_layers": [
                (layer.name, {key: getattr(layer, key) for key in _LOOKS}, layer._pieces)
                for layer in map.image_layers
            ],
            "floors": len(map.floors),
            "image_floors": [layer.floor for layer in map.image_layers],
            "own_layers": [(x.title, x.default, x.options()) for x in map._own_layers()],
            "tables": headers,
            "features": (len(features), world.features._next_id),
            "flags": state_of(map._flags),
            "state": state,
        },
    )


def _level(
    parts: Document,
    codec: Codec,
    rules: Rules,
    budget: Budget,
    format: int,
    renames: Renames | None,
) -> World:
    """Build and validate one level from its parts."""
    level = codec.decode(parts[()])
    names = renames or Renames()
    world = _bare_level(level, parts, codec, rules, budget, names)
    map, squares, features = world.map, list(_squares(world.map)), dict[int, Feature]()
    for name, _ in squares:
        if (name, "features") in parts:
            features |= from_stored(codec.decode(parts[name, "features"]), rules, renames)
    for kind, header in level["tables"].items():
        found = [codec.decode(parts[name, kind]) for name, _ in squares if (name, kind) in parts]
        batches.join(header, found, budget.spend)
    map.scenery._table.load(level["tables"]["scenery"])
    migrations.upgrade_level(level, features, format)
    level["state"]["unit_store"]["table"] = units = level["tables"]["units"]
    for part in units.keys() & {"columns", "defaults", "options"}:
        units[part] = names._keys("column", units[part], own=True)
    restore(world, level["state"])
    restore(map._flags, level["flags"])
    count, world.features._next_id = level["features"]
    if len(features) != count:
        raise Error("some of its features are missing")
    for id in sorted(features):
        if features[id].floor or isinstance(features[id], Link):
            map._check_place_of(features[id])
        world.features._put(id, features[id])
    validate(world)
    world._restored()
    return world


def build_bare(document: Document, rules: Rules, name: str) -> World:
    """Return a level's art and layers, with nothing on them and nothing going on."""
    codec, parts = codec_for(document, rules), _parts_of(document, name)
    return _bare_level(codec.decode(parts[()]), parts, codec, rules, Budget(), Renames())


def _parts_of(document: Document, level: str) -> Document:
    return {path[2:]: data for path, data in document.items() if path[:2] == (GAME, level)}


def _bare_level(
    level: dict[str, Any],
    parts: Document,
    codec: Codec,
    rules: Rules,
    budget: Budget,
    names: Renames,
) -> World:
    width, height = checks.size("a map's width and height", level["size"], LARGEST_MAP)
    budget.spend(map_bytes(width * height, len(level["image_layers"])))
    world = World(*level["size"], **level["options"], rules=rules)
    map = world.map
    _restore_art(world.art, level)
    map.background = level["background"]
    for key in PROPERTIES:
        getattr(map, key).update(checks.plain(f"its {key}", level[key]))
    for name, default, options in level.get("own_layers", ()):
        budget.spend(width * height * default.itemsize)
        if (name := names._of("layer", name)) is not None:
            map._declare_layer(name, default, options)
    for _ in range(1, checks.integer("its floors", level.get("floors", 1), 1, MAX_FLOORS)):
        map.add_floor()
    floors = level.get("image_floors", [0] * len(level["image_layers"]))
    for (name, looks, pieces), floor in zip(level["image_layers"], floors, strict=True):
        layer = map.add_image_layer(checks.instance("a layer's name", name, str), floor=floor)
        layer._pieces.load(pieces)
        for key in _LOOKS:
            setattr(layer, key, looks[key])
    stores = {key: layer.store for key, layer in map._all_layers().items()}
    for name, tiles in _squares(map):
        values = names._keys("layer", codec.decode(parts[name,]), own=True)
        for key, store in stores.items():
            if key in values:  # or it has its default
                store.check(values[key])
                budget.spend(store.values[tiles].nbytes * store.sparse)
                store.fill_in(_regions_of(tiles))
                store.values[tiles] = values[key]
                store.touch(_regions_of(tiles))
    return world


def _restore_art(art: Art, level: dict[str, Any]) -> None:
    for number, texture in enumerate(level["textures"]):
        checks.instance("a texture", texture, Texture)
        if art.texture(texture.pixels, texture.span, bool(texture.smooth)) != number:
            raise Error("its textures are out of order")
    for style in level["fluids"][len(art._fluids) :]:
        art.fluid(style)
    art._restore_sprites(level["sprites"])
    art._put_tiles(level["tiles"][1:])
    art.team_colors[:] = level["team_colors"]
