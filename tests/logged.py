"""Rules with a script that notes who set it off, and a flag action of a game's own."""

import isolume as iso

GHOST = iso.UnitKind(radius=0)
rules = iso.Rules()


@rules.script
def log(world, event):
    world.data.setdefault("log", []).append(
        (event.data.get("name"), world._clock.ticks, *event.units)
    )


@rules.feature
class Raise(iso.Action):
    by: float = 1

    def apply(self, patch):
        patch.wall = patch.wall / 2 + self.by


def names(world):
    return [entry[0] for entry in world.data.get("log", [])]
