"""A Tiled map as a world."""

from pathlib import Path

import numpy as np

from isolume.errors import report
from isolume.formats.tiled.cells import chunks_of
from isolume.formats.tiled.grid import Grid
from isolume.formats.tiled.model import rgba
from isolume.formats.tiled.omissions import omissions
from isolume.formats.tiled.painter import Painter, flattened
from isolume.formats.tiled.reader import Reader
from isolume.formats.tiled.tilesets import Tilesets
from isolume.maps.map import NO_GROUND, Nav
from isolume.reading import FileError, blaming
from isolume.sim.rules.registry import Rules
from isolume.sim.world import World


def import_tiled(path: Path, rules: Rules) -> World:
    reader = Reader()
    tiled = reader.read_map(path)
    with blaming(path):
        layers = list(flattened(tiled.layers))
        grid = Grid(tiled, [chunk for layer in layers for chunk in chunks_of(layer)])
        world = World(*grid.size, projection=grid.projection, rules=rules)
        if tiled.backgroundcolor and rgba(tiled.backgroundcolor)[3]:
            world.map.background = rgba(tiled.backgroundcolor)[:3]
        painter = Painter(tiled, grid, Tilesets(tiled, world.art, reader.files), world.map)
        blocked = np.ones(world.map.shape, np.bool_)
        blocked[grid.cells(grid.left, grid.top, grid.columns, grid.rows)] = False
        for layer in layers:
            if layer.type == "tilelayer":
                used, which = painter.paint_tiles(layer)
                if layer.name.lower() == "collision":
                    blocked |= (used > 0)[which]
            elif layer.type == "objectgroup":
                painter.paint_objects(layer)
            elif layer.type == "imagelayer":
                painter.paint_image(layer)
        world.map.ground[:] = NO_GROUND
        world.map.nav[:] = blocked * np.uint8(Nav.IMPASSABLE)
    for line in omissions(layers):
        report(FileError(f"{path}: {line}"))
    return world
