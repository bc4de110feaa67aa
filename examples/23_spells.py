"""Three spells: press 1 for a fireball, 2 for chain lightning and 3 for a frost nova."""

from dataclasses import replace

import isolume as iso

FIRE = [(1, 0.9, 0.5, 0.9), (1, 0.45, 0.1, 0.7), (0.4, 0.1, 0.05, 0)]
ICE = [(0.9, 1, 1, 0.9), (0.4, 0.7, 1, 0.8), (0.2, 0.4, 1, 0)]
FLAME = iso.Particles(rate=300, life=0.3, spread=180, size=(0.7, 0.2), color=FIRE, additive=0.7)
BLAST = replace(FLAME, life=0.6, speed=(1, 4), spread=90, size=(1, 0.3))
NOVA = replace(FLAME, rate=900, life=0.8, spread=0, radius=(0.3, 0.5), inward=-11, color=ICE)


class Duel(iso.Game):
    def setup(self):
        self.world = world = iso.World(20, 20, seed=2)
        self.camera, world.hour = iso.Camera((10, 10), zoom=1.5), 19
        world.map.wall[6:14, 15], world.map.ground[6:14, 5:15] = 1.2, world.art.texture("dirt")
        world.add(iso.Effect((10, 10), style="mist", size=10))
        self.mage = world.units.spawn(iso.UnitKind(sprite="hero"), (7, 10))
        goblin = iso.UnitKind(sprite="goblin", health=500)
        self.foes = world.units.spawn(goblin, world.random.uniform((10, 7), (14, 13), (7, 2)), 1)
        for key, spell in enumerate(["fire", "bolt", "frost"], 1):
            self.input.bind(spell, str(key))

    def update(self, seconds):
        world, units = self.world, self.world.units
        here, foes = units.position[self.mage], self.foes[units.alive(self.foes)]
        if self.input.pressed("fire") and len(foes):
            looks = {"effect": iso.Effect(style=FLAME), "lamp": iso.Lamp(), "trail": (1, 0.5, 0.1)}
            world.projectiles.launch(here, at=foes[0], sprite=None, speed=8, arc=1, **looks)
        if self.input.pressed("bolt") and len(foes):
            chain = [here, *units.position[foes[:4]]]
            world.beam(chain[:-1], chain[1:], (0.5, 0.6, 1), jitter=0.25, seconds=0.5)
            self.hurt(foes[:4], 20, (6, 6, 6))
        if self.input.pressed("frost"):
            world.burst(iso.Effect(style=NOVA), here)
            self.hurt(chilled := units.in_radius(here, 6, team=1), 10, (0.8, 1.4, 4))
            units.slow[chilled] = 3

    def hear(self, event):
        if event.name == "hit":
            self.world.burst(iso.Effect(style=BLAST, height=0.4), event.positions)
            caught = self.world.units.in_radius(event.positions[0], 2.5, team=1)
            self.world.units.knock_back(caught, self.world.units.position[self.mage], 1.5)
            self.hurt(caught, 45, (4, 1, 0.5))
            self.camera.shake()

    def hurt(self, ids, amount, flash):
        self.world.units.damage(ids, amount)
        self.hud.floating_text(amount, self.world.units.position[ids])
        self.world.units.tint[ids] = flash
        self.tween(self.world.units.tint, ids, 1, 0.8, "out")


iso.run(Duel)
