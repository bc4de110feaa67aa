"""A flag links a lever to a gate, with no script. Press F to pull it."""

import isolume as iso

world = iso.World(14, 14)
world.hour = 15
map, texture = world.map, world.art.texture
map.ground[:6], map.ground[6:, 5:8] = texture("flagstone"), texture("cobble")
map.wall[5, :] = 1.5
map.wall[5, [4, 8]], map.wall_texture[5, 5:8] = 2.2, texture("palisade")
map.scenery.add("lever", (9.5, 7.5))
map.scenery.add("chest", (4.5, 1.5))
map.scenery.add("oak2", [(1, 9), (2, 12.5)])
map.scenery.add("flowers", [(3.5, 7.5), (12, 8), (10, 12), (4, 11)])

lever, gate = (9, 7, 1, 1), (5, 5, 3, 1)
world.add(iso.Switch(lever, flag=0))
world.add(iso.ChangeScenery(lever, flag=0, animation="on", blocks=True))
world.add(iso.WallDown(gate, flag=0))
world.add(iso.Effect((4.5, 1.5), flag=0, style="magic", color=(1, 0.8, 0.3)))
hero = world.units.spawn(iso.UnitKind(sprite="hero"), (9.3, 8.5))


class Gate(iso.Game):
    def tick(self):
        if self.input.pressed("use"):
            world.use(hero)


iso.run(Gate(world))
