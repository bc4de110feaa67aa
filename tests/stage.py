"""A game of widgets alone. It draws no world, so a playtest's frames are quick."""

import isolume as iso


class Stage(iso.Game):
    """Calls `widgets(game, hud)`. It keeps what that returns, and what `update` sees."""

    title = "Stage"

    def __init__(self, widgets, **attributes):
        super().__init__(iso.World(4, 4))
        self.widgets, self.results, self.seen = widgets, [], set()
        vars(self).update(attributes)

    def update(self, seconds):
        input = self.input
        self.seen |= {name for name in input.bindings if input.pressed(name) or input.held(name)}

    def draw(self):
        self.renderer.canvas._discard()
        self.renderer.framebuffer.clear(alpha=1)
        if (result := self.widgets(self, self.hud)) is not None:
            self.results.append(result)


def keys(test, names):
    for name in names.split():
        test.press(name)


def click(test, *widget):
    test.click(test.widget(*widget))
