"""Plays the demo with the keys alone. It reads the world as a player reads the screen."""

import numpy as np

from isolume.demo import quest, screens
from isolume.demo.kinds import HERO, HORDE, KING

KEYS = {"d": (1, 0), "a": (-1, 0), "s": (0, 1), "w": (0, -1)}


class Bot:
    def __init__(self, test, watch=lambda label: None):
        self.test, self.game, self.watch = test, test.game, watch

    @property
    def stage(self):
        return quest.story(self.game.world)["stage"]

    @property
    def place(self):
        return self.game.world.units.position[self.game.world.hero]

    def wait(self, seconds):
        self.test.run(seconds, draw=False)
        assert not (self.game.paused and self.game.menu is not screens.ending), (
            "something waits for a key"
        )
        assert self.game.world.time < 600, f"still at {self.stage}, near {self.place}"

    def threat(self, reach):
        world = self.game.world
        enemy = world.units.nearest_enemy(world.hero, reach)
        if enemy < 0:
            return False
        pair = [world.hero, enemy]
        return world.line_of_sight(*np.c_[world.units.position[pair], world.units.z[pair] + 1])

    def fight(self):
        """Stand and sweep while an enemy is close."""
        while self.stage != "lost" and self.threat(2.2):
            self.test.release(*KEYS)
            self.test.hold("space")
            self.wait(0.1)
            self.test.release("space")
            self.wait(0.4)

    def walk(self, goal, near=0.4):
        world = self.game.world
        while (
            self.game.world is world
            and self.stage != "lost"
            and np.hypot(*(self.place - goal)) > near
        ):
            spots = [np.add(goal, step) for step in ((0, 0), (0, 1), (1, 0), (-1, 0), (0, -1))]
            floor = int(world.units.floor[world.hero])
            paths = (
                world.find_path(
                    self.place, spot, smooth=False, kind=HERO, avoid_units=avoids, floor=floor
                )
                for avoids in (True, False)
                for spot in spots
            )
            ahead = next(path for path in paths if path is not None)[1, :2]
            way = np.subtract(*self.game.camera.to_screen([ahead, self.place]))
            self.test.release(*KEYS)
            self.test.hold(
                *(key for key, axis in KEYS.items() if way @ axis > 0.3 * np.hypot(*way))
            )
            self.wait(0.1)
            self.fight()
        self.test.release(*KEYS)
        self.wait(0.1)

    def use(self, name):
        self.walk(quest.place_of(self.game.world, name), near=1.15)
        self.test.press("f")
        self.watch(name)
        if self.game.speech:
            self.test.run(0.2)
            self.test.press("enter")
        assert not self.game.speech

    def rest(self, at):
        self.walk(at, near=1.3)
        world = self.game.world
        while world.units.health[world.hero] < HERO.health * 0.95:
            self.fight()
            self.wait(1)

    def gather_squad(self):
        for name in "Elder", "Captain", "Hunter", "Watch":
            self.use(name)
        assert self.stage == "return"

    def hold_village(self):
        self.walk((28.2, 40.2))
        while self.stage == "siege":
            self.wait(0.5)
            world = self.game.world
            elder = world.spawned_by(world.features.named("Elder"))
            if len(elder) and (raider := world.units.nearest_enemy(elder[0], 4)) >= 0:
                self.walk(world.units.position[raider], near=1.8)
            if self.threat(3):
                self.watch(quest.story(self.game.world)["note"])
            self.fight()

    def break_wards(self):
        world, names = self.game.world, ("wood ward", "hill ward", "fire ward")
        for name in names:
            place = quest.place_of(world, name)
            self.walk(place, near=3)
            while len(wardens := world.units.in_radius(place, quest.WARDED_WITHIN + 1, HORDE)):
                assert self.stage == "wards"
                self.walk(world.units.position[wardens[0]], near=1.8)
                self.fight()
            self.use(name)

    def clear_dungeon(self):
        assert self.stage == "keep"
        self.use("lever")
        self.walk(quest.place_of(self.game.world, "portal"))
        self.watch("dungeon")
        self.rest((24.5, 15.5))
        self.use("gate lever")
        self.use("chest")
        self.rest((24.5, 15.5))
        self.watch("shrine")
        self.wait(15)  # for the squad to come up, and be healed
        self.walk((24.5, 22.5))
        self.wait(5)
        self.fight()
        self.walk((24.5, 26))
        self.watch("hall")
        units = self.game.world.units
        while self.stage == "king":
            self.walk(units.position[units.of_kind(KING)[0]].copy(), near=1.6)
            self.fight()
        self.use("crystal")
