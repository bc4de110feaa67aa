"""A day that lasts half a minute, and coloured lamps whose light stops at walls."""

import isolume as iso

world = iso.World(16, 16)
world.hour, world.day_length = 21, 30
map = world.map
map.ground[:] = world.art.texture("flagstone")
map.wall[0, :] = map.wall[:, 0] = 2
map.wall[8, 1:6] = map.wall[1:6, 8] = 1.2
map.occluder[:] = map.wall > 0
map.scenery.add("pillar", [(8.5, 8.5), (14.5, 8.5), (8.5, 14.5)])

map.scenery.add("brazier", (11.5, 11.5))
world.add(iso.Lamp((11.5, 11.5), flicker=0.4))
world.add(iso.Effect((11.5, 11.5), style="fire", size=0.6, height=0.7))
for place, color in {
    (4.5, 4.5): (0.3, 0.7, 1),
    (11.5, 3.5): (1, 0.25, 0.7),
    (3.5, 11.5): (0.3, 1, 0.4),
}.items():
    map.scenery.add("crystal", place)
    world.add(iso.Lamp(place, color=color, brightness=1.3, flicker=0))
    world.add(iso.Effect(place, style="magic", color=color))

iso.run(world)
