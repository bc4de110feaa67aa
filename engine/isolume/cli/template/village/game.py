"""Rid the village of goblins.

WASD walks, J strikes, F talks or pulls a lever, F5 saves and F9 loads.
"""

import sys
from pathlib import Path

import isolume as iso

HERE = Path(__file__).parent
GOBLINS_TO_WIN = 4

rules = iso.Rules()
HERO = rules.kind("hero", sprite="hero", speed=4.5, swims=True)
GOBLIN = rules.kind("goblin", sprite="goblin", speed=2.5, health=30)
rules.level(HERE / "assets/level/village.tmx")
rules.level(HERE / "assets/level/crypt.tmx")
SPARKS = iso.Effect(style="sparks", height=0.7)


class Village(iso.Game):
    title = "Village"
    shaders = str(HERE / "shaders")

    def setup(self):
        self.world = world = iso.new_game(rules)
        start = iso.starting_place(world)
        world.hero = int(world.units.spawn(HERO, start, floor=iso.starting_floor(world)))
        world.units.attach(world.hero, iso.Lamp())
        world.data["slain"] = 0
        self.camera.center_on(start, world.units.z[world.hero])
        self.input.bind("strike", "j", "mouse_right", "pad_x")
        self.input.bind("save", "f5")
        self.input.bind("load", "f9")

    @property
    def won(self):
        return self.world.data["slain"] >= GOBLINS_TO_WIN

    def update(self, seconds):
        self.control_camera(seconds)
        if self.input.pressed("save") and self.world.hero is not None:
            self.save()
            self.hud.toast("Saved")
        if self.input.pressed("load") and self.has_saved():
            self.load()
            self.paused = False

    def tick(self):
        world, units, hero = self.world, self.world.units, self.world.hero
        if hero is None or self.won:
            self.paused = True
            return
        units.steer(hero, self.camera.ground_direction(self.input.direction()))
        if self.input.pressed("use"):
            world.use(hero)

        place = units.position[hero]
        units.chase(units.in_radius(place, 6, team=1), hero)
        close = units.in_radius(place, 1.4, team=1)
        units.damage(hero, 4 * len(close) / world.tick_rate)
        if self.input.pressed("strike"):
            units.play(hero, "attack", once=True)
            world.burst(SPARKS, units.position[close])
            world.data["slain"] += len(units.damage(close, 15))
            self.audio.play("hit" if len(close) else "swing")

    def hear(self, event):
        if event.name == "spoke":
            self.hud.toast(event.data["says"] or "Good day.")

    def draw(self):
        world, hud, hero = self.world, self.hud, self.world.hero
        health = 0.0
        if hero is not None:
            health = world.units.health[hero] / HERO.health
            self.camera.follow(
                world.units.shown_position(hero), self.frame_time, world.units.z[hero]
            )
        self.renderer.post["vignette.glsl"] = {"hurt": 1 - health}
        super().draw()

        with hud.panel("top-left", f"Goblins: {world.data['slain']} of {GOBLINS_TO_WIN}"):
            hud.bar(health, "Health")
        if hero is None or self.won:
            choice = hud.menu("Victory" if self.won else "Defeat", ["Play again", "Quit"])
            self.running = choice != "Quit"
            if choice == "Play again":
                self.paused = False
                self.setup()


if __name__ == "__main__":
    iso.run(Village, watch="--watch" in sys.argv)
