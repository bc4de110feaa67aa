"""A short animation of a world, as a GIF, a WebP or an APNG."""

from itertools import pairwise
from pathlib import Path
from typing import Any

from isolume.core import checks
from isolume.core.errors import Error
from isolume.render.camera import Camera
from isolume.render.renderer import Renderer, save_image
from isolume.sim.world import World

FORMATS: dict[str, dict[str, Any]] = {".gif": {}, ".webp": {"quality": 85}, ".png": {}, ".apng": {}}
MAX_SECONDS = 60
MAX_FPS = 50
"""Browsers slow down a GIF that has more frames a second than this."""
MAX_PIXELS = 1 << 28
"""The limit for all frames together, since Pillow holds them all in memory."""


def frame_count(path: Path, size: tuple[int, int], seconds: float, fps: float) -> int:
    """Return how many frames an animation has, or raise if it cannot be recorded."""
    if path.suffix.lower() not in FORMATS:
        raise Error(f"an animation's name ends in one of {', '.join(FORMATS)}, got {path.name}")
    seconds = checks.number("seconds", seconds, 0, MAX_SECONDS)
    fps = checks.number("fps", fps, 1, MAX_FPS)
    count = max(round(seconds * fps), 1)
    if count * size[0] * size[1] > MAX_PIXELS:
        raise Error(
            f"{count} frames of {size[0]}x{size[1]} are past the limit of {MAX_PIXELS:,} pixels; "
            "record fewer or smaller frames"
        )
    return count


def record(
    renderer: Renderer, world: World, camera: Camera, path: Path, seconds: float, fps: float
) -> None:
    """Advance the world, and write what the camera sees as an animation that loops."""
    frames = []
    for _ in range(frame_count(path, renderer.size, seconds, fps)):
        renderer.draw(world, camera)
        frames.append(renderer.image().convert("RGB"))
        world.advance(1 / fps)
    # Rounding each frame's end, and not its length, keeps the whole as long as was asked.
    step = 10 if path.suffix.lower() == ".gif" else 1
    ends = [round(1000 * index / fps / step) * step for index in range(len(frames) + 1)]
    lengths = [end - start for start, end in pairwise(ends)]
    save_image(
        frames[0],
        path,
        save_all=True,
        append_images=frames[1:],
        duration=lengths if len(frames) > 1 else lengths[0],
        loop=0,
        **FORMATS[path.suffix.lower()],
    )
