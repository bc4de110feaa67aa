"""Widgets are calls in `draw`, and each returns what the player did."""

from importlib.resources import files

import isolume as iso


class Recruiter(iso.Game):
    gold = 30

    def setup(self):
        self.world = iso.load(files("isolume.assets") / "level/village.tmx")

    def draw(self):
        super().draw()
        hud, world = self.hud, self.world
        with hud.panel("top-left"), hud.row():
            hud.image(iso.Icon("hero", portrait=True), 64, frame=True)
            with hud.column():
                hud.label(f"{self.gold} gold", title=True)
                hud.bar(self.gold / 30)
        with hud.panel("bottom-right"):
            hud.minimap(world, self.camera)
        with hud.panel("bottom-left", "Village", focus=True):
            if hud.button("Train", icon="soldier", tooltip="10 gold", enabled=self.gold >= 10):
                self.gold -= 10
                world.units.wander(world.units.spawn(iso.UnitKind(), iso.starting_place(world)))
                hud.toast("A soldier joins you")
            world.hour = hud.slider("Hour", world.hour, 0, 23.9)


iso.run(Recruiter)
