"""Text and shapes, all moving, on a cleared picture, until the GPU has finished."""

import itertools
import os
from collections.abc import Callable
from typing import NamedTuple

import fontpkg
import numpy as np
from PIL import Image

import isolume as iso
from benchmarks.frames import ROUNDS, _keep, arcade_picture, arcade_target
from benchmarks.scenes import SIZE
from benchmarks.timing import alone, header, milliseconds, no_drawing, row
from isolume.core.arrays import Array

FONT, TEXT_SIZE = fontpkg.path("Noto Sans"), 14
BAR, RADIUS, STROKE = (24, 4), 4, (20, 12)
LINES = {"bars": ((BAR[0], 0), BAR[1]), "lines": (STROKE, 1)}
"""The step and the width of each. arcade draws bars faster as thick lines than as sprites."""
PAGE_WIDTH = 400
STORY = "The goblins came over the bridge at dusk, and took the bell from the shrine. " * 12


class Scene(NamedTuple):
    name: str
    count: int

    def points(self, frame: int) -> Array:
        if self.name == "pages":
            return np.array([(20 + 420 * n, 20 + frame) for n in range(self.count)])
        return np.random.default_rng(1).integers(0, np.subtract(SIZE, 80), (self.count, 2)) + frame

    def texts(self, frame: int) -> list[str]:
        if self.name == "counters":  # never the same string twice
            return [str(10_000 + frame * self.count + n) for n in range(self.count)]
        return [STORY if self.name == "pages" else f"Soldier {n}" for n in range(self.count)]


SCENES = [
    Scene("labels", 1000),
    Scene("counters", 200),
    Scene("pages", 3),
    Scene("bars", 10_000),
    Scene("circles", 10_000),
    Scene("lines", 10_000),
]


def run() -> None:
    titles = "Isolume, ms", "arcade, ms", "Times faster"
    header("Scene", "Count", *titles, "pygame-ce, ms", "With no drawing, ms", *titles[1:])
    for scene in SCENES:
        drawn = _beside_arcade(scene, ROUNDS)
        with no_drawing():
            undrawn = _beside_arcade(scene, 1)
        row(*scene, *drawn, alone(time_pygame, scene), *undrawn)


def _beside_arcade(scene: Scene, rounds: int) -> tuple[float, float, float]:
    """By turns, so that a busy spell of the machine favours neither."""
    times = [(alone(time_isolume, scene), alone(time_arcade, scene)) for _ in range(rounds)]
    ours, arcade = np.min(times, axis=0).tolist()
    return ours, arcade, arcade / ours


def _timed(scene: Scene, draw: Callable[[Array, list[str]], object]) -> float:
    frames = itertools.cycle([(scene.points(n), scene.texts(n)) for n in range(20)])
    return milliseconds(lambda: draw(*next(frames)))


def time_isolume(scene: Scene) -> float:
    renderer = iso.Renderer(SIZE)
    canvas, width = renderer.canvas, PAGE_WIDTH if scene.name == "pages" else None

    def draw(points: Array, texts: list[str]) -> None:
        renderer.framebuffer.clear(alpha=1)
        if scene.name == "bars":
            canvas.rect(np.c_[points, np.broadcast_to(BAR, points.shape)])
        elif scene.name == "circles":
            canvas.circle(points, RADIUS)
        elif scene.name == "lines":
            canvas.line(np.stack([points, points + STROKE], axis=1))
        else:
            canvas.labels(texts, points, size=TEXT_SIZE, anchor="top-left", width=width)
        canvas.flush()
        renderer.ctx.finish()

    took = _timed(scene, draw)
    _keep(renderer.image, scene, "isolume")
    return took


def time_arcade(scene: Scene) -> float:
    """Text in one pyglet batch, and shapes in one sprite list or one call. Lines are not smooth."""
    os.environ["ARCADE_HEADLESS"] = "True"
    import arcade
    from pyglet.graphics import Batch

    window, batch, sprites = arcade.Window(*SIZE, antialiasing=False), Batch(), arcade.SpriteList()
    arcade.load_font(FONT)
    labels, target = [], arcade_target(window, has_depth=False)
    arcade.Camera2D(render_target=target).use()
    if scene.name == "circles":
        sprites.extend(arcade.SpriteCircle(RADIUS, arcade.color.WHITE) for _ in range(scene.count))
    elif scene.name not in LINES:
        style = {"font_name": "Noto Sans", "font_size": TEXT_SIZE * 0.75, "anchor_y": "top"}
        style |= {"width": PAGE_WIDTH, "multiline": True} if scene.name == "pages" else {}
        labels = [arcade.Text(text, 0, 0, batch=batch, **style) for text in scene.texts(0)]

    def draw(points: Array, texts: list[str]) -> None:
        target.clear()
        points = points * (1, -1) + (0, SIZE[1])
        if scene.name in LINES:
            (x, y), width = LINES[scene.name]
            ends = np.stack([points, np.add(points, (x, -y))], axis=1)
            arcade.draw_lines(ends.reshape(-1, 2).tolist(), arcade.color.WHITE, width)
        for each, place in zip(
            labels or sprites, zip(*points.T.tolist(), strict=True), strict=False
        ):
            each.position = place
        for label, text in zip(labels, texts, strict=False):
            label.text = text
        sprites.draw()
        batch.draw()
        window.ctx.finish()

    took = _timed(scene, draw)
    _keep(lambda: arcade_picture(target), scene, "arcade")
    return took


def time_pygame(scene: Scene) -> float:
    """Each string and shape drawn once into a surface of its own, for `fblits`."""
    os.environ |= {"SDL_VIDEODRIVER": "dummy", "PYGAME_HIDE_SUPPORT_PROMPT": "1"}
    import pygame

    pygame.font.init()
    screen, font, drawn = pygame.display.set_mode(SIZE), pygame.Font(FONT, TEXT_SIZE), {}
    shape = pygame.Surface(BAR)
    shape.fill("white")
    if scene.name == "circles":
        shape = pygame.Surface((2 * RADIUS + 2,) * 2, pygame.SRCALPHA)
        pygame.draw.aacircle(shape, "white", (RADIUS + 1,) * 2, RADIUS)

    def surface(text: str) -> pygame.Surface:
        if text not in drawn:
            drawn[text] = font.render(
                text, True, "white", None, PAGE_WIDTH * (scene.name == "pages")
            )
        return drawn[text]

    def draw(points: Array, texts: list[str]) -> None:
        screen.fill(0)
        places = zip(*points.T.tolist(), strict=True)
        if scene.name == "lines":
            for x, y in places:
                pygame.draw.aaline(screen, (255, 255, 255), (x, y), (x + STROKE[0], y + STROKE[1]))
        elif scene.name in ("bars", "circles"):
            screen.fblits(zip(itertools.repeat(shape), places))
        else:
            screen.fblits(zip(map(surface, texts), places, strict=True))

    took = _timed(scene, draw)
    _keep(
        lambda: Image.frombytes("RGB", SIZE, pygame.image.tobytes(screen, "RGB")), scene, "pygame"
    )
    return took
