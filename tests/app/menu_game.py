"""The game that test_hud.py plays in a window. It prints what is chosen."""

import isolume as iso


class Menu(iso.Game):
    title = "Menu"

    def draw(self):
        super().draw()
        if picked := self.hud.menu("Paused", ["Play", "Load"], cancel="Quit"):
            print(picked, flush=True)
            self.running = picked != "Quit"
        self.renderer.canvas.rect((0, 0, 10, 10), (1, 0, 0))


if __name__ == "__main__":
    iso.run(Menu(iso.World(8, 8)), size=(320, 240), fps=30)
