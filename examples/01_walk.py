import isolume as iso

world = iso.World(12, 12)
world.hour = 18.5
world.map.scenery.add("cottage", (5, 4))
world.map.scenery.add("oak", [(1.5, 7), (2, 2), (9.5, 1.5)])
hero = world.units.spawn(iso.UnitKind(sprite="hero"), (3, 8))
world.units.attach(hero, iso.Lamp())
world.units.patrol(hero, [(9, 7), (3, 8)])
iso.run(world)
