"""Art of your own: a sheet of frames, here drawn with Pillow. A file's path works alike."""

import math

from PIL import Image, ImageDraw

import isolume as iso

FRAMES, SIDE = 8, 24
sheet = Image.new("RGBA", (FRAMES * SIDE, SIDE))
pen = ImageDraw.Draw(sheet)
for frame in range(FRAMES):
    hop = round(4 * math.sin(math.pi * frame / FRAMES))
    x, y = frame * SIDE + 12, 9 - 2 * hop
    # Magenta takes the team's colour.
    body = x - 10 + hop // 2, y, x + 9 - hop // 2, 23 - hop
    pen.rounded_rectangle(body, 7, fill=(255, 0, 255), outline=(25, 20, 35))
    for eye in x - 5, x + 2:
        pen.rectangle((eye, y + 4, eye + 2, y + 8), fill="white")
        pen.rectangle((eye + 1, y + 6, eye + 2, y + 8), fill="black")

slime = iso.Sprite.load(
    sheet,
    frame_size=(SIDE, SIDE),
    tile_width=32,
    team_color=True,
    animations={"idle": iso.Animation([0]), "walk": iso.Animation(range(FRAMES), fps=14)},
)

world = iso.World(32, 32, seed=1)
world.map.ground[:] = world.art.texture("snow")
world.map.scenery.add("pine", world.random.uniform(4, 28, (30, 2)))
places, teams = world.random.uniform(9, 23, (40, 2)), world.random.integers(6, size=40)
world.units.wander(world.units.spawn(iso.UnitKind(sprite=slime, speed=1.5), places, teams))
iso.run(world)
