"""Draws a tiny world in each way that a game's may be, so that nothing compiles during play."""

import itertools
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np

from isolume.art.animation import Animation
from isolume.art.fluid import Fluid
from isolume.art.sprite import Sprite, built_in_name
from isolume.maps.emitters import Effect, Lamp
from isolume.render.camera import Camera
from isolume.render.passes.sprite_store import LOOKS
from isolume.render.renderer import Renderer
from isolume.sim.entities.kind import UnitKind
from isolume.sim.world import World

PIXELS = np.full((24, 24, 4), 255, np.uint8)
MIDDLE = 11.5, 11.5
ZOOMS = 1, 1.3, 0.1
"""One zoom with texels aligned to pixels, one with filtering, and one that is far out."""


def warm_up_shaders(renderer: Renderer, game: World) -> None:
    """Compile each shader variant that the art of `game` can need. This clears the picture."""
    size, post, quality = renderer.size, renderer.post, renderer.quality
    renderer.resize((64, 64))
    renderer.post = {}
    # Models stay live, since baking all their frames would be slow.
    renderer.quality = live = replace(quality, model_pixels=0, model_triangles=1 << 40)
    for has_floors in {len(each.map.floors) > 1 for each in game.levels.values()}:
        if game.eyes is None and not has_floors:  # with fog of war or floors, light is never even
            renderer.quality = replace(live, shadows=False)
            _draw_all_variants(renderer, _proxy_world(renderer, game, has_floors))
            renderer.quality = live
        world = _proxy_world(renderer, game, has_floors)
        world.eyes, world.map.occluder[:, 12], world.hour = 0, True, 22
        for feature in Lamp((11, 11)), Lamp((8, 8), radius=1):
            world.add(feature)
        world.units.attach(world.units.ids[:2], Lamp())  # one has an occluder in reach
        _draw_all_variants(renderer, world)
        world.map.fluid[3, 9] = Fluid.LAVA
        _draw_a_crowd(renderer, world)
    _draw_on_canvas(renderer)
    renderer.resize(size)
    renderer.post, renderer.quality = post, quality


def draw_terrain_and_sprites(renderer: Renderer) -> None:
    """Draw the part of a world that nearly every first frame has."""
    renderer.draw(_proxy_world(renderer, World(8, 8), False), Camera(MIDDLE))


def world_with_everything(floors: bool = True) -> World:
    """Return a game for which `warm_up_shaders` draws tiles, looks and gear, and perhaps floors."""
    world, sprite = World(8, 8), Sprite.load(PIXELS, normals=PIXELS)
    world.map.add_image_layer().tile[0, 0] = world.art.tile(PIXELS)
    world.units.equip(unit := world.units.spawn(UnitKind(sprite=sprite), (1, 1)), "", sprite)
    world.units.tint[unit] = 0
    if floors:
        world.levels.add("storeys", World(8, 8))
        world.levels["storeys"].map.add_floor()
    return world


def _proxy_world(renderer: Renderer, game: World, has_floors: bool) -> World:
    """Return a tiny world with the same kinds of art as the game, since art selects variants."""
    levels, world = game.levels.values(), World(24, 24)
    tiles = {each.art._sprite_of(tile) for each in levels for tile in each.art._tiles if tile}
    artworks = {clip.sprite for each in levels for clip in each.art._clips} - tiles
    sprites = {each for each in artworks if isinstance(each, Sprite)}
    has_normals = any(
        each.normals is not None or (renderer.quality.built_in_normals and built_in_name(each))
        for each in sprites
    )
    sprite = Sprite.load(
        PIXELS,
        smooth=all(each.smooth for each in sprites),
        sway=max((each.sway for each in sprites), default=0),
        normals=PIXELS if has_normals else None,
        team_color=any(each.team_color for each in artworks),
        footprint=(1, 1),
    )
    map, smooth = world.map, all(t.smooth for each in levels for t in each.art._textures)
    map.wall[:, 12], map.fluid[8:11, 8:11] = 1, Fluid.WATER
    map.ground[11, 10] = world.art.texture(PIXELS, smooth=True)
    map.ground[10, 11] = world.art.texture(PIXELS[1:, 1:], smooth=smooth)
    blinking = replace(sprite, **_two_frames(sprite))
    # One that moves, one that is still with the hero behind it, and one that is still and alone.
    for each, place in (blinking, (10.5, 12.5)), (sprite, (11.7, 11.7)), (sprite, (8.5, 14.5)):
        map.scenery.add(replace(each, sway=each.sway * (each is blinking)), place)
    if has_floors:
        roof = map.add_floor()
        roof.ground[10:13, 10:13], roof.height[10:13, 10:13] = 0, 2
    if tiles:
        layer, tile = map.add_image_layer(""), world.art.tile(PIXELS, upright=True)
        layer.tile[11, 11] = tile
        layer.place(tile, MIDDLE)
        map.add_image_layer("").tile[12, 12] = world.art.tile(PIXELS)  # which may be a slice
        flat = map.add_image_layer("")  # with parallax, so that it has pages of its own
        flat.tile[11, 11], flat.upright = world.art.tile(PIXELS), False
        flat.parallax, flat.parallax_center = (0.5, 0.5), (11, 11)
    world.add(Effect((12, 12)))
    world.beam((11, 11), (12, 12))
    world.hero = int(world.units.spawn(UnitKind(sprite=sprite), MIDDLE))
    # So that not all units are in view.
    world.units.spawn(world.units.kinds[0], np.full((4, 2), (0.5, 23.5)))
    tables = [table for each in levels for table in (each.units._table, each.map.scenery._table)]
    if any(table.uses(*LOOKS) for table in tables):
        world.units.outline[world.hero] = 1
    if any(table.uses("gear") for table in tables):
        world.units.equip(world.hero, "", sprite)
    if len(sprites) < len(artworks):
        from isolume.render.models.warm_up import add_models

        add_models(world, MIDDLE, artworks, renderer._baker)
    return world


def _two_frames(sprite: Sprite) -> dict[str, Any]:
    """Return the fields that make a sprite of one frame into an animation of two."""
    parts = {name: getattr(sprite, name) for name in ("cells", "normals")}
    doubled = {name: each.repeat(2, axis=1) for name, each in parts.items() if each is not None}
    return doubled | {"animations": {"idle": Animation([0, 1])}}


def _draw_a_crowd(renderer: Renderer, world: World) -> None:
    """Draw units as points, all at once, and scatter changes among them."""
    ids = world.units.spawn(world.units.kinds[0], np.full((128, 2), 0.5))
    for zoom in 0.01, 0.01:
        world.units.heading[ids[::12]] += 1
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
    for pixel in (32, 32), (0, 0):  # inside the cutaway, and outside it
        renderer.pick(pixel)


def _draw_on_canvas(renderer: Renderer) -> None:
    canvas, box = renderer.canvas, (0, 0, 8, 8)
    for has_picture, has_edge, is_clipped in itertools.product((False, True), repeat=3):
        with canvas.clip(box) if is_clipped else nullcontext():
            canvas.rect(box, radius=has_edge * 2)
            if has_picture:
                canvas.text("a", box[:2])
        canvas.flush()
