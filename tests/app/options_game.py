"""The game that test_window.py types into, and whose window it changes through stdin."""

import queue
import sys
import threading

import numpy as np

import isolume as iso

commands = queue.SimpleQueue()


class Typist(iso.Game):
    title, name, form = "Typist", "", True

    def draw(self):
        self.renderer.framebuffer.clear(0, 0, 1, 1)
        self.renderer.canvas.rect((0, 0, 10, 10), (1, 0, 0))
        if self.form:
            with self.hud.column("center"):
                self.name = self.hud.text_field(self.name, focus=True)
        while not commands.empty():
            names = {"game": self, "window": self.window, "np": np, "answer": None}
            exec(commands.get(), names)
            print(ascii(names["answer"]), flush=True)


if __name__ == "__main__":
    threading.Thread(target=lambda: [commands.put(line) for line in sys.stdin], daemon=True).start()
    iso.run(Typist(iso.World(4, 4)), size=(320, 240), fps=30)
