"""A level made in Tiled: its terrain, scenery, lamps and people all come from the file."""

from importlib.resources import files

import isolume as iso

world = iso.load(files("isolume.assets") / "level/village.tmx")
world.hour = 18.3

iso.run(iso.Game(world, iso.Camera(iso.starting_place(world), zoom=0.8)))
