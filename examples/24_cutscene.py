"""A cutscene is an async function that reads from top to bottom. Escape skips it."""

import isolume as iso


class Ambush(iso.Game):
    def setup(self):
        self.world = world = iso.World(28, 20)
        self.camera, world.hour = iso.Camera((7, 10), zoom=1.6), 17
        world.map.ground[9:11] = world.art.texture("dirt")
        world.map.scenery.add("pine", world.random.uniform((2, 2), (26, 7), (40, 2)))
        self.chest = world.map.scenery.add("chest", (18.5, 8.5), turns=1)
        world.add(iso.Effect((14, 10), style="snow", size=14))
        self.hero = world.units.spawn(iso.UnitKind(sprite="hero"), (4, 10))
        self.ogre = world.units.spawn(iso.UnitKind(sprite="ogre", body_stays=True), (17, 10), 1)
        world.units.attach(self.hero, iso.Lamp())
        self.renderer.fade = 1
        self.play_sequence(self.ambush)

    async def ambush(self, scene):
        world, units = self.world, self.world.units
        scene.fade(0, 1)  # not awaited, so he walks meanwhile
        await scene.walk(self.hero, (8, 10))
        await scene.pan((16, 10), 1.2)
        units.face(self.ogre, (8, 10))
        await scene.tween(units.scale, self.ogre, 1.4, 0.6, "elastic")
        await scene.say("Nobody passes. The chest is mine.", speaker="Ogre", portrait="ogre")
        if await scene.say("What will you do?", ["Fight", "Go home"]) == "Go home":
            scene.pan((5, 10))
            return await scene.walk(self.hero, (3, 10))
        units.equip(self.hero, "weapon", "hero_flame_sword")
        scene.tween(world, "hour", 20, 3)
        await scene.walk(self.hero, (15.8, 10))
        await scene.play(self.hero, "attack", cue=3)
        units.knock_back(self.ogre, units.position[self.hero], 1)
        self.hud.floating_text("Critical!", units.position[self.ogre])
        self.camera.shake(14)
        await scene.wait(0.3)
        units.damage(self.ogre, 1000)
        world.map.scenery.play(self.chest, "open")

    def update(self, seconds):
        if not self.sequences:
            super().update(seconds)
        elif self.input.pressed("cancel"):
            self.sequences[0].skip()


iso.run(Ambush)
