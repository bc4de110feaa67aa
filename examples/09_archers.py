"""Scripts run on timers and events, and act on arrays of units: archers against a swarm."""

import isolume as iso

rules = iso.Rules()
ARCHER = rules.kind("archer", sprite="villager")
GOBLIN = rules.kind("goblin", sprite="goblin", speed=1.8, health=30)


@rules.script
def send_wave(world, event):
    places = world.random.uniform((22, 13), (27, 19), (12, 2))
    world.units.move_to(world.units.spawn(GOBLIN, places, team=1), (15, 16))


@rules.script
def shoot(world, event):
    units = world.units
    archers = units.of_kind(ARCHER)
    targets = units.nearest_enemy(archers)
    archers, aims = archers[targets >= 0], units.position[targets[targets >= 0]]
    units.face(archers, aims)
    units.play(archers, "attack", once=True)
    world.projectiles.launch(units.position[archers], aims, team=0, speed=9, arc=0.6)


@rules.script
def wound(world, event):
    world.data["slain"] += len(world.units.damage(event.units, 15))
    world.burst(iso.Effect(style="sparks", height=0.6), event.positions)


world = iso.World(32, 32, seed=1, rules=rules)
world.hour, world.data["slain"] = 16, 0
world.map.ground[13:19] = world.art.texture("dirt")
world.map.scenery.add("fence", [(13.5, y + 0.5) for y in range(11, 21)], turns=1)
world.map.scenery.add("tower", [(16, 10.5), (13, 22)])
world.map.scenery.add("pine", world.random.uniform((18, 4), (28, 11), (16, 2)))
world.units.spawn(ARCHER, [(12, y + 0.5) for y in range(12, 20)])
world.after(0, send_wave)
world.after(3, send_wave, repeat=True)
world.after(0.8, shoot, repeat=True)
world.when("hit", wound, repeat=True)
iso.run(world)
