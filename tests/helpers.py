"""Plain art and small worlds, whose pictures can be worked out by hand."""

import numpy as np

import isolume as iso

RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)
WHITE, GREY, BLACK = (255, 255, 255), (100, 100, 100), (0, 0, 0)
NIGHT = np.array([38, 48, 80]) / 128
SIZE = 320, 240
RISE = np.hypot(32, 16)


def solid(color, width=8, height=None, alpha=255):
    return np.full((height or width, width, 4), (*color, alpha), np.uint8)


def plain_world(side=32, color=GREY, **options):
    world = iso.World(side, side, **options)
    world.map.ground[:] = world.art.texture(solid(color))
    return world


def stand(world, place, color=RED, width=16, height=40, team=0, **kind):
    sprite = world.art.sprite(solid(color, width, height))
    return world.units.spawn(iso.UnitKind(sprite=sprite, **{"radius": 0} | kind), place, team)


def pixel_of(point, center, zoom=1):
    """Where the default projection puts (x, y) or (x, y, z)."""
    x, y, z = (*np.subtract(point[:2], center), *point[2:], 0)[:3]
    right, down = (x - y) * 32 * zoom, ((x + y) * 16 - z * RISE) * zoom
    return int(SIZE[0] / 2 + right), int(SIZE[1] / 2 + down)


def moonlit(color):
    """Colours lose 55% of their saturation."""
    return (0.45 * np.array(color) + 0.55 * np.dot(color, (0.3, 0.55, 0.15))) * NIGHT


def at(picture, pixel):
    return tuple(picture[int(pixel[1]), int(pixel[0]), :3].tolist())


def count(picture, color):
    return int((picture[..., :3] == color).all(axis=2).sum())
