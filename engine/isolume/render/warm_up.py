"""Draws a tiny world in each way that a game's may be, so that nothing compiles during play."""

import itertools
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import moderngl
import numpy as np

from isolume.art.animation import Animation
from isolume.art.fluid import Fluid
from isolume.art.sprite import Sprite, built_in_name
from isolume.maps.emitters import Effect, Lamp
from isolume.maps.layers import NO_GROUND
from isolume.render.camera import Camera
from isolume.render.canvas.batch import WORTH_A_DRAW
from isolume.render.gpu.pipelines import recording
from isolume.render.passes.sprite_segment import MIN_CROWD
from isolume.render.passes.sprite_store import LOOKS
from isolume.render.quality import Quality
from isolume.render.renderer import Renderer
from isolume.sim.entities.kind import UnitKind
from isolume.sim.world import World

if TYPE_CHECKING:
    from isolume.art.models.model import Model

PIXELS = np.full((24, 24, 4), 255, np.uint8)
MIDDLE = 11.5, 11.5
SIDE = 72
"""The width and height of the picture."""
ZOOMS = 1, 1.3, 0.1
"""One zoom with texels aligned to pixels, one with filtering, and one that is far out."""


@dataclass(frozen=True)
class Traits:
    """What it is about a level that selects the variants of shaders. They can be pickled."""

    size: tuple[int, int] = 24, 24
    """Each side is a power of two if the map's is, as that matters to llvmpipe."""
    floors: bool = False
    fog: bool = False
    tiles: bool = False
    looks: bool = False
    gear: bool = False
    normals: bool = False
    team_color: bool = False
    sways: bool = False
    smooth_sprites: bool = True
    smooth_textures: bool = True
    models: "tuple[Model, ...]" = ()
    """The smallest model of each sort."""

    @classmethod
    def of(cls, level: World, quality: Quality) -> Self:
        """Return a level's traits. Its art is the whole game's, as units carry art along."""
        arts = [each.art for each in level.levels.values()]
        tiles = {art._sprite_of(tile) for art in arts for tile in art._tiles if tile}
        artworks = {clip.sprite for art in arts for clip in art._clips} - tiles
        sprites = {each for each in artworks if isinstance(each, Sprite)}
        models: tuple[Model, ...] = ()
        if len(sprites) < len(artworks):
            from isolume.render.models.warm_up import one_of_each_sort

            models = one_of_each_sort(artworks)
        tables = level.units._table, level.map.scenery._table
        wide, tall = (32 if side.bit_count() == 1 else 24 for side in level.map.size)
        return cls(
            size=(wide, tall),
            floors=len(level.map.floors) > 1,
            fog=level.eyes is not None,
            tiles=bool(tiles),
            looks=any(table.uses(*LOOKS) for table in tables),
            gear=any(table.uses("gear") for table in tables),
            normals=any(
                quality.built_in_normals if built_in_name(each) else each.normals is not None
                for each in sprites
            ),
            team_color=any(each.team_color for each in artworks),
            sways=any(each.sway for each in sprites),
            smooth_sprites=all(each.smooth for each in sprites),
            smooth_textures=all(each.smooth for art in arts for each in art._textures),
            models=models,
        )


EVERYTHING = [
    Traits(tiles=True, looks=True, gear=True, normals=True),
    Traits(floors=True, tiles=True, looks=True, gear=True, normals=True),
    Traits(fog=True),
]
"""With these, `warm_up_shaders` calls every kernel of the renderer."""


def traits_of_game(world: World, quality: Quality) -> list[Traits]:
    """Return the traits of a game's levels, the world's first, and then with looks and with gear.

    A game may tint or equip a unit at any time.
    """
    now = [Traits.of(level, quality) for level in (world, *world.levels.values())]
    with_looks = [replace(each, looks=True) for each in now]
    with_gear = [replace(each, gear=True) for each in with_looks]
    return [*dict.fromkeys(now + with_looks + with_gear)]


def warm_up_shaders(renderer: Renderer, levels: list[Traits]) -> None:
    """Compile each shader variant that levels with these traits can need. It clears the picture."""
    size, post, quality = renderer.size, renderer.post, renderer.quality
    renderer.resize((SIDE, SIDE))
    renderer.post = {}
    # Models stay live, since baking all their frames would be slow.
    renderer.quality = live = replace(quality, model_pixels=0, model_triangles=1 << 40)
    _draw_on_canvas(renderer)
    for traits in levels:
        world = _lit_world(renderer, traits)
        _draw_all_variants(renderer, world)
        world.map.fluid[9, 9] = Fluid.LAVA
        _draw_and_pick(renderer, world, 1)
        if traits.floors:  # lamps that are far from any floor have shaders of their own
            world.map.floors[1].ground[:] = NO_GROUND
            _draw_and_pick(renderer, world, 1)
        _draw_a_crowd(renderer, world)
        if not (traits.fog or traits.floors):  # with either, light is never even
            renderer.quality = replace(live, shadows=False)
            _draw_all_variants(renderer, _proxy_world(renderer, traits))
            renderer.quality = live
    renderer.resize(size)
    renderer.post, renderer.quality = post, quality


def skip_draws() -> None:
    """Make this process draw nothing, if it only wants kernels. With no GPU, draws compile too."""
    moderngl.VertexArray.render = lambda *_, **__: None  # type: ignore[method-assign]


def compile_usual_kernels() -> None:
    """Call the kernels of terrain, sprites and lamps, which nearly every first frame has.

    It is a job for a worker.
    """
    skip_draws()
    with Renderer((SIDE, SIDE)) as renderer:
        world = _proxy_world(renderer, Traits())
        renderer.draw(world, Camera(MIDDLE))
        world.add(Lamp((11, 11)))
        renderer.draw(world, Camera(MIDDLE))


def compile_first_frame(folder: Path, quality: Quality, traits: Traits) -> None:
    """Compile the pipelines that a level's first frame is likely to need, from the last one.

    It is a job for a worker. The game meanwhile compiles them from the first.
    """
    skip_draws()
    with Renderer((SIDE, SIDE), shaders=folder, quality=quality) as renderer:
        world = _usual_world(renderer, traits, (14.5, 14.5))  # with nothing in front of the hero
        world.add(Lamp((11, 11)))
        with recording() as pipelines:
            renderer.draw(world, Camera(MIDDLE))
        for pipeline in reversed(pipelines):
            pipeline.compile(renderer.ctx)


def _lit_world(renderer: Renderer, traits: Traits) -> World:
    """Return a tiny world at night, with fog of war and each sort of lamp."""
    world = _proxy_world(renderer, traits)
    world.map.background = 0, 0, 1
    world.eyes, world.map.occluder[:, 12], world.hour = 0, True, 22
    for feature in Lamp((11, 11)), Lamp((8, 8), radius=1):
        world.add(feature)
    world.units.attach(world.units.ids[:2], Lamp())  # one has an occluder in reach
    return world


def _proxy_world(renderer: Renderer, traits: Traits) -> World:
    """Return a tiny world with these traits, and one of everything that can be drawn."""
    world = _usual_world(renderer, traits, MIDDLE)
    world.beam((11, 11), (12, 12))
    if traits.looks:
        world.units.outline[world.hero] = 1
    return world


def _usual_world(renderer: Renderer, traits: Traits, hero: tuple[float, float]) -> World:
    """Return a tiny world with these traits, and what most first frames show."""
    world = World(*traits.size)
    sprite = Sprite.load(
        PIXELS,
        smooth=traits.smooth_sprites,
        sway=float(traits.sways),
        normals=PIXELS if traits.normals else None,
        team_color=traits.team_color,
        footprint=(1, 1),
    )
    map = world.map
    map.wall[:, 12], map.fluid[8:11, 8:11] = 1, Fluid.WATER
    map.ground[11, 10] = world.art.texture(PIXELS, smooth=True)
    map.ground[10, 11] = world.art.texture(PIXELS[1:, 1:], smooth=traits.smooth_textures)
    blinking = replace(sprite, **_two_frames(sprite))
    # One that moves, one that is still with the hero behind it, and one that is still and alone.
    for each, place in (blinking, (10.5, 12.5)), (sprite, (11.7, 11.7)), (sprite, (13.1, 13.3)):
        map.scenery.add(replace(each, sway=each.sway * (each is blinking)), place)
    map.scenery.add(blinking, (12.4, 11.2), footprint=(0, 0))  # which only particles are behind
    if traits.floors:
        roof = map.add_floor()
        roof.ground[10:13, 10:13], roof.height[10:13, 10:13] = 0, 2
    if traits.tiles:
        _add_image_layers(world)
    world.add(Effect((12, 12)))
    world.hero = int(world.units.spawn(UnitKind(sprite=sprite), hero))
    # So that not all units are in view.
    world.units.spawn(world.units.kinds[0], np.full((4, 2), (0.5, 23.5)))
    if traits.looks:
        world.units.tint[world.hero] = 1, 0, 0
    if traits.gear:
        world.units.equip(world.hero, "", sprite)
    if traits.models:
        from isolume.render.models.warm_up import add_models

        add_models(world, MIDDLE, traits.models, renderer._baker)
    return world


def _add_image_layers(world: World) -> None:
    map, tile = world.map, world.art.tile(PIXELS, upright=True)
    layer = map.add_image_layer("")
    layer.tile[11, 11] = tile
    layer.place(tile, MIDDLE)
    map.add_image_layer("").tile[12, 12] = world.art.tile(PIXELS)  # which may be a slice
    flat = map.add_image_layer("")  # with parallax, so that it has pages of its own
    flat.tile[11, 11], flat.upright = world.art.tile(PIXELS), False
    flat.parallax, flat.parallax_center = (0.5, 0.5), (11, 11)


def _two_frames(sprite: Sprite) -> dict[str, Any]:
    """Return the fields that make a sprite of one frame into an animation of two."""
    parts = {name: getattr(sprite, name) for name in ("cells", "normals")}
    doubled = {name: each.repeat(2, axis=1) for name, each in parts.items() if each is not None}
    return doubled | {"animations": {"idle": Animation([0, 1])}}


def _draw_a_crowd(renderer: Renderer, world: World) -> None:
    """Draw units as points, all at once, and scatter changes among them."""
    ids = world.units.spawn(world.units.kinds[0], np.full((MIN_CROWD, 2), 0.5))
    for zoom in 0.01, 0.01:
        world.units.heading[ids[::48]] += 1
        renderer.draw(world, Camera(MIDDLE, zoom / renderer.pixel_ratio))
    world._clock.tick()  # as a tick does in which units only coast, but with no kernel
    world.units._table.version += 1
    renderer.draw(world, Camera(MIDDLE, zoom / renderer.pixel_ratio))


def _draw_all_variants(renderer: Renderer, world: World) -> None:
    models, quality = [kind.sprite for kind in world.units.kinds[1:]], renderer.quality
    for _ in "with scenery", "without":
        for zoom in ZOOMS:
            renderer.marks.circle((12, 12), 1)
            _draw_and_pick(renderer, world, zoom)
            for model in models[:1]:
                # Translucent, and in a crowd, models need other variants of the sprites' shader.
                renderer.marks.preview(world, model, MIDDLE)
                _draw_and_pick(renderer, world, zoom)
                renderer.quality = replace(quality, most_units=0)
                _draw_and_pick(renderer, world, zoom)
                renderer.quality = quality
        world.map.scenery.remove(world.map.scenery.ids)


def _draw_and_pick(renderer: Renderer, world: World, zoom: float) -> None:
    renderer.draw(world, Camera(MIDDLE, zoom / renderer.pixel_ratio))
    for pixel in (SIDE // 2, SIDE // 2), (0, 0):  # inside the cutaway, and outside it
        renderer.pick(pixel)


def _draw_on_canvas(renderer: Renderer) -> None:
    canvas, box = renderer.canvas, (0, 0, 8, 8)
    edges, either = ((0, 0), (2, 0), (2, 1)), (False, True)
    for (radius, border), has_picture, is_clipped in itertools.product(edges, either, either):
        with canvas.clip(box) if is_clipped else nullcontext():
            canvas.rect(box, radius=radius, border=border)
            if has_picture:
                canvas.text("a", box[:2])
            canvas.rect([box] * WORTH_A_DRAW)  # as points
        canvas.flush()
