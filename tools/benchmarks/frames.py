"""Whole frames: tick, upload and draw, until the GPU has finished."""

import itertools
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import isolume as iso
from benchmarks import scenes
from benchmarks.movement import SPEED, TICK, NumpyFollowers
from benchmarks.scenes import SCENES, SIZE, TO_PLANE, Scene
from benchmarks.timing import alone, header, milliseconds, row

CHUNK, ROUNDS = 16, 3
FRAMES = 48
"""Enough for the kept picture to scroll twice, and for the light to follow the hour twice."""
GL_RGBA16 = 0x805B
UP = np.array([1, -1])
PICTURES = os.environ.get("BENCHMARK_PICTURES")
"""A folder for each engine's last frame, to check that they draw the same."""


def run() -> None:
    header(
        "Scene",
        "Units",
        "Isolume, ms",
        "Its mean, ms",
        "arcade, ms",
        "Times faster",
        "pygame-ce, ms",
    )
    for scene in SCENES:
        ours, mean, arcade, pygame = side_by_side(scene)
        row(scene.name, scene.units, ours, mean, arcade, arcade / ours, pygame)


def side_by_side(scene: Scene) -> list[float]:
    """Isolume's median and mean, and the medians of arcade and pygame-ce."""
    # By turns, so that a busy spell of the machine favours none of them.
    rounds = [
        [*alone(time_isolume, scene), alone(time_arcade, scene), alone(time_pygame, scene)]
        for _ in range(ROUNDS)
    ]
    return np.min(rounds, axis=0).tolist()


def _keep(picture: Callable[[], Image.Image], scene: Scene, engine: str) -> None:
    if PICTURES:
        picture().convert("RGB").save(Path(PICTURES) / f"{scene.name}-{engine}.png")


def ground_world(scene: Scene) -> iso.World:
    world = iso.World(scene.side, scene.side)
    world.hour, world.day_length = 16, 600
    textures = np.array([world.art.texture(square) for square in scenes.ground_squares()])
    world.map.ground[:] = textures[scene.ground]
    return world


def marching_world(scene: Scene) -> iso.World:
    world = ground_world(scene)
    kind = iso.UnitKind(sprite=world.art.sprite(scenes.unit_picture()), speed=SPEED, radius=0)
    world.units.follow(world.units.spawn(kind, scene.points[:, 0]), scene.points[:, 1:], loop=True)
    return world


def time_isolume(
    scene: Scene, disturb: Callable[[iso.World, iso.Camera, int], object] = lambda *_: None
) -> tuple[float, float]:
    """The median and the mean. `disturb` is called before each frame, and is not timed."""
    world, renderer, camera, times = marching_world(scene), iso.Renderer(SIZE), iso.Camera(), []
    for frame in range(3 + FRAMES):
        camera.center, camera.zoom = scene.center(frame), scene.zoom
        disturb(world, camera, frame)
        start = time.perf_counter()
        world.advance(TICK)
        renderer.draw(world, camera)
        renderer.ctx.finish()
        times.append((time.perf_counter() - start) * 1000)
    _keep(renderer.image, scene, "isolume")
    return float(np.median(times[3:])), float(np.mean(times[3:]))


def ground_lists(scene: Scene) -> tuple[list[Any], np.ndarray]:
    """arcade's ground: sprite lists that can be culled, and the middle of each on the plane."""
    import arcade

    grounds = [arcade.Texture(diamond) for diamond in scenes.ground_diamonds()]
    side = CHUNK if scene.zoom > 1 / 8 else scene.side  # with the whole map in view, one list
    corners = np.argwhere(np.ones((scene.side // side,) * 2)) * side
    chunks = [arcade.SpriteList(lazy=True) for _ in corners]
    for chunk, corner in zip(chunks, corners, strict=True):
        tiles = np.argwhere(np.ones((side, side))) + corner
        places = ((tiles + 0.5) @ TO_PLANE * UP).tolist()
        for texture, place in zip(scene.ground[tiles[:, 1], tiles[:, 0]], places, strict=True):
            chunk.append(arcade.BasicSprite(grounds[texture], 1, *place))
    return chunks, (corners + side / 2) @ TO_PLANE * UP


def arcade_target(window: Any, has_depth: bool = True) -> Any:
    """A picture with the 16-bit channels that Isolume uses, which llvmpipe fills faster."""
    ctx = window.ctx
    color = ctx.texture(SIZE, internal_format=GL_RGBA16)
    depth = ctx.depth_texture(SIZE) if has_depth else None
    return ctx.framebuffer(color_attachments=color, depth_attachment=depth)


def arcade_picture(target: Any) -> Image.Image:
    return Image.frombytes("RGBA", SIZE, target.read(components=4), "raw", "RGBA", 0, -1)


def time_arcade(scene: Scene) -> float:
    """Ground in culled sprite lists, and units in one list, ordered by the depth test."""
    os.environ["ARCADE_HEADLESS"] = "True"
    import arcade

    window = arcade.Window(*SIZE, antialiasing=False)
    chunks, middles = ground_lists(scene)
    reach = np.divide(SIZE, 2 * scene.zoom) + scene.side / len(chunks) ** 0.5 * TO_PLANE[0]
    texture, units = arcade.Texture(scenes.unit_picture()), arcade.SpriteList(capacity=scene.units)
    units.extend(sprites := [arcade.BasicSprite(texture) for _ in range(scene.units)])
    followers = NumpyFollowers(scene.points[:, 0], scene.points[:, 1:])
    target = arcade_target(window)
    camera, frames = arcade.Camera2D(zoom=scene.zoom, render_target=target), itertools.count()

    def frame() -> None:
        followers.tick()
        places = followers.position @ TO_PLANE * UP + (0, scenes.UNIT_SIZE[1] / 2)
        depths = (followers.position.sum(axis=1) / scene.side * 40).tolist()
        for sprite, place, depth in zip(
            sprites, zip(*places.T.tolist(), strict=True), depths, strict=True
        ):
            sprite.position, sprite.depth = place, depth
        camera.position = center = tuple(scene.center(next(frames)) @ TO_PLANE * UP)
        target.clear()
        camera.use()
        for index in np.flatnonzero((abs(middles - center) < reach).all(axis=1)):
            chunks[index].draw(pixelated=True)
        with window.ctx.enabled(window.ctx.DEPTH_TEST):
            units.draw(pixelated=scene.zoom == 1)
        window.ctx.finish()

    took = milliseconds(frame, 9)
    _keep(lambda: arcade_picture(target), scene, "arcade")
    return took


def time_pygame(scene: Scene) -> float:
    """The ground drawn once into a background, and units sorted with numpy for `fblits`."""
    os.environ |= {"SDL_VIDEODRIVER": "dummy", "PYGAME_HIDE_SUPPORT_PROMPT": "1"}
    import pygame

    screen = pygame.display.set_mode(SIZE)

    def surface(picture: Image.Image) -> pygame.Surface:
        size = [max(round(side * scene.zoom), 1) for side in picture.size]
        data = picture.resize(size, Image.Resampling.BOX).tobytes()
        return pygame.image.frombytes(data, size, "RGBA").convert_alpha()

    to_pixels, margin = TO_PLANE * scene.zoom, 128
    corner = scene.center(0) @ to_pixels - np.divide(SIZE, 2)
    grounds, unit = list(map(surface, scenes.ground_diamonds())), surface(scenes.unit_picture())
    background, tiles = pygame.Surface((SIZE[0] + margin, SIZE[1])), np.argwhere(scene.ground >= 0)
    places = (tiles[:, ::-1] @ to_pixels - corner - (32 * scene.zoom, 0)).tolist()
    background.fblits(zip([grounds[index] for index in scene.ground.ravel()], places, strict=True))
    followers, frames = NumpyFollowers(scene.points[:, 0], scene.points[:, 1:]), itertools.count()

    def frame() -> None:
        followers.tick()
        pan = next(frames) * scenes.PAN
        screen.blit(background, (-pan, 0))
        feet = (
            followers.position @ to_pixels
            - corner
            - (pan + unit.get_width() / 2, unit.get_height())
        )
        x, y = feet.astype(np.int16).T
        order = np.argsort(y, kind="stable")
        screen.fblits(
            zip(itertools.repeat(unit), zip(x[order].tolist(), y[order].tolist(), strict=True))
        )

    took = milliseconds(frame)
    _keep(
        lambda: Image.frombytes("RGB", SIZE, pygame.image.tobytes(screen, "RGB")), scene, "pygame"
    )
    return took
