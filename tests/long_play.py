"""Plays for an hour of game time, and prints what the process holds every five minutes.

It changes level every 20 seconds, and saves and loads every minute. Run it as
`python tests/long_play.py [MINUTES]`, and not with GALLIUM_NOOP=1, whose driver leaks by itself.
"""

import gc
import sys
import time
from pathlib import Path

import numpy as np

import isolume as iso
from busy import busy_world
from isolume.render.canvas.images import Images
from isolume.render.canvas.text import TextRenderer
from monkey import ROBOT
from test_endurance import gl_objects

BOW = iso.Weapon(reach=5, projectile="arrow", splash=1, poison=1, trail=(1, 1, 0))
KINDS = [
    iso.UnitKind(sprite=ROBOT, weapon=iso.Weapon(stun=0.2), health=30),
    iso.UnitKind(sprite="soldier", weapon=BOW, health=30),
]


class War(iso.Game):
    title = "Long play"

    def draw(self):
        super().draw()
        with self.hud.panel(title=f"{self.world.time:.1f} s"):
            self.hud.label(f"{len(self.world.units)} units")
        self.hud.minimap(self.world, self.camera, 40)
        self.hud.health_bars(self.world, self.camera)


def new_world():
    world = busy_world()
    deck = world.map.add_floor()
    deck.ground[2:6, 2:12], deck.height[2:6, 2:12] = 0, 2
    world.add(iso.Link((1.5, 3.5), to=(2.5, 3.5), to_floor=1))
    world.units.max_health[world.hero] = world.units.health[world.hero] = 1e9
    return world


def play_a_round(player, number):
    game = player.game
    world, random = game.world, np.random.default_rng(number)
    units = world.units
    units.damage(np.setdiff1d(units.ids, world.hero), 1e3)
    for team, kind in enumerate(KINDS):
        squad = units.spawn(kind, random.uniform(1, 7, (15, 2)) + 10 * team, team)
        units.attack_move(squad, (9, 9), formation="line")
        units.tint[squad] = random.random((15, 3))
        units.attach(squad[0], iso.Lamp(color=random.random(3)))
    world.map.wall[18, random.integers(19)] = random.integers(2)
    world.burst(iso.Effect(color=random.random(3)), (9, 9))
    game.camera.center, game.camera.zoom = (9, 9), random.choice([0.1, 0.4, 1])
    for second in range(20):
        game.hud.floating_text(str(20 * number + second), (9, 9))
        player.run(0.9, draw=False)
        player.run(0.1)
    if number % 3 == 2:
        game.save()
        game.load()
    world = game.world
    world.teleport(world.hero, (5, 5), "cellar" if world.name == "main" else "main")
    player.run(0.1)


def empty_the_canvas_caches():
    """Texts and pictures fill about 100 MB, too slowly to tell from a leak within the hour."""
    for each in gc.get_objects():
        if type(each) is TextRenderer:
            each._layouts.clear(), each._strings.clear()
        elif type(each) is Images:
            each._pictures.clear()


if __name__ == "__main__":
    print("minutes, resident MB, Python objects, GL objects, CPU seconds")
    with iso.Playtest(War(new_world()), (96, 64)) as player:
        for number in range(3 * int(sys.argv[1] if sys.argv[1:] else 60)):
            play_a_round(player, number)
            if number % 15 == 14:
                empty_the_canvas_caches()
                gc.collect()  # a dropped world frees its scene, which the next pass collects
                count = gl_objects(player.renderer)
                pages = int(Path("/proc/self/statm").read_text().split()[1])
                figures = (number + 1) // 3, pages >> 8, len(gc.get_objects()), count
                print(*figures, round(time.process_time()), flush=True)
