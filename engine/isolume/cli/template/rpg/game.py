"""An action RPG. Find gear, and defeat the ogre who leads the goblins.

WASD walks, J strikes, F talks or opens a chest, I opens the bag, F5 saves and F9 loads.
"""

import sys
from pathlib import Path

import isolume as iso

HERE = Path(__file__).parent
REACH = 1.7  # how far the hero strikes, talks and opens chests, in tiles

rules = iso.Rules()
rules.level(HERE / "assets/level/valley.tmx")
rules.kind("hero", sprite="hero", speed=4.5, weight=4)
CLUB = iso.Weapon(damage=30, cooldown=2, reach=0.6, splash=1)
HEX = iso.Weapon(damage=9, cooldown=2, reach=5, speed=6, effect=iso.Effect(style="magic"))
rules.kind("goblin", sprite="goblin", speed=3, health=36, sight=6, weapon=iso.Weapon(damage=7))
SHAMAN = rules.kind("shaman", sprite="goblin", speed=2, health=24, sight=7, weapon=HEX)
CHIEF = rules.kind("chief", sprite="ogre", speed=2, health=320, radius=0.6, sight=6, weapon=CLUB)

SLOTS = ["head", "body", "hand", "arm"]
ITEMS = {  # the picture, the slot in which it is worn, and the tooltip
    "helmet": ("hero_helmet", "head", "Helmet\nStops a fifth of all damage."),
    "armor": ("hero_armor", "body", "Armour\nStops a fifth of all damage."),
    "sword": ("hero_flame_sword", "hand", "Flame sword\nDoubles your damage."),
    "shield": ("hero_tower_shield", "arm", "Tower shield\nStops a fifth of all damage."),
    "potion": ("crystal", None, "Healing crystal\nClick it, or press H, to heal 50."),
}
SPARKS = iso.Effect(style="sparks", height=0.7)


@rules.damage
def wear_armor(world, hits):
    pieces = len({"helmet", "armor", "shield"} & set(world.data["items"]["worn"]))
    hits.amounts[hits.units == world.hero] *= 1 - 0.2 * pieces


@rules.script
def open_chest(world, event):
    """Fill a chest from its property `loot` in Tiled, when it is first opened."""
    name, loot = event.data["name"], event.data["loot"].split()
    world.data["items"].setdefault(name, loot + [None] * (4 - len(loot)))
    box = world.features[event.data["feature"]].box
    world.map.scenery.show(world.map.scenery.in_box(box[:2], box[2:]), "open")
    world.emit("opened", data={"name": name})


@rules.script
def talk_to_maren(world, event):
    data, bag = world.data, world.data["items"]["bag"]
    if not len(world.units.of_kind(CHIEF)):
        data["won"], words = True, "The ogre is dead? Then we can sleep again. Thank you!"
    elif not data["has_quest"] and None in bag:
        data["has_quest"], bag[bag.index(None)] = True, "armor"
        words = "An ogre has made camp across the river. Take my armour, and search the inn."
    else:
        words = "A burning sword lies in the ruin across the river. Our shrine will heal you."
    world.emit("speech", data={"name": event.data["name"], "words": words})


class Quest(iso.Game):
    title = "The ogre's camp"

    def setup(self):
        self.world = world = iso.new_game(rules)
        world.units.attach(world.hero, iso.Lamp(radius=4))
        world.units.tint[world.units.of_kind(SHAMAN)] = 0.8, 0.6, 2
        items = {"bag": [None] * 12, "worn": [None] * len(SLOTS)}
        world.data.update(items=items, has_quest=False, won=False)
        self.camera = iso.Camera(world.units.position[world.hero], zoom=1.2)
        self.bag_is_open, self.chest, self.paused = False, None, False
        self.input.bind("strike", "j", "mouse_right", "pad_x")
        self.input.bind("bag", "i", "pad_back")
        self.input.bind("heal", "h", "left_trigger")
        self.input.bind("save", "f5")
        self.input.bind("load", "f9")
        self.audio.music("day")
        self.hud.toast("WASD walks, J strikes, F uses and I opens the bag", 6)

    def update(self, seconds):
        self.control_camera(seconds)
        if self.input.pressed("bag"):
            self.bag_is_open, self.chest = not self.bag_is_open, None
        if self.input.pressed("save") and self.world.hero is not None:
            self.save()
            self.hud.toast("Saved")
        if self.input.pressed("load") and self.has_saved():
            self.load()
            self.chest = None

    def tick(self):
        world, units, hero = self.world, self.world.units, self.world.hero
        if hero is None:
            return
        units.steer(hero, self.camera.ground_direction(self.input.direction()))
        if self.input.pressed("use"):
            world.use(hero, REACH)
        if self.input.pressed("heal") and "potion" in world.data["items"]["bag"]:
            self.use_item("bag", world.data["items"]["bag"].index("potion"))
        if self.input.held("strike") and not units.playing(hero):
            if (enemy := units.nearest_enemy(hero, 2)) >= 0:
                units.face(hero, units.position[enemy])
            units.play(hero, "attack", once=True, cue=3)
            self.audio.play("swing")
        if self.chest and world.usable(hero, REACH) is None:
            self.bag_is_open, self.chest = False, None

    def hear(self, event):
        world, units = self.world, self.world.units
        if event.name == "cue" and world.hero in event.units:
            place = units.position[world.hero]
            struck = units.in_radius(place, REACH, team=1)
            damage = 24 if "sword" in world.data["items"]["worn"] else 12
            units.damage(struck, damage)
            units.knock_back(struck, place, 0.5)
            world.burst(SPARKS, units.position[struck])
            self.hud.floating_text(damage, units.position[struck])
        elif event.name == "hit":
            self.audio.play("hit", event.positions)
            self.camera.shake(event.amounts.max() / 2)
        elif event.name == "opened":
            self.bag_is_open, self.chest = True, event.data["name"]
        elif event.name == "speech" and not self.sequences:
            self.play_sequence(self.speak, event.data["name"], event.data["words"])

    async def speak(self, scene, name, words):
        await scene.say(words, speaker=name, portrait="villager", speed=60)

    def fits(self, drop):
        """Return whether both items of a swap may lie where it would put them."""
        source, i, target, j = drop
        items = self.world.data["items"]
        moves = (items[source][i], target, j), (items[target][j], source, i)
        return all(ITEMS[item][1] == SLOTS[n] for item, to, n in moves if item and to == "worn")

    def swap(self, source, i, target, j):
        items = self.world.data["items"]
        items[source][i], items[target][j] = items[target][j], items[source][i]
        for slot, item in zip(SLOTS, items["worn"], strict=True):
            self.world.units.equip(self.world.hero, slot, item and ITEMS[item][0])

    def use_item(self, place, index):
        """Use or wear an item from the bag. One from anywhere else goes into the bag."""
        items = self.world.data["items"]
        if place != "bag":
            if None in items["bag"]:
                self.swap(place, index, "bag", items["bag"].index(None))
        elif slot := ITEMS[items["bag"][index]][1]:
            self.swap("bag", index, "worn", SLOTS.index(slot))
        else:
            items["bag"][index] = None
            self.world.units.heal(self.world.hero, 50)
            self.audio.play("heal")

    def draw_items(self, place):
        items = self.world.data["items"][place]
        slots = [item and iso.Slot(ITEMS[item][0], tooltip=ITEMS[item][2]) for item in items]
        if (index := self.hud.slots(place, slots, columns=4, accepts=self.fits)) is not None:
            self.use_item(place, index)

    def draw(self):
        world, hud, hero = self.world, self.hud, self.world.hero
        if hero is not None:
            self.camera.follow(world.units.shown_position(hero), self.frame_time)
        super().draw()
        hud.health_bars(world, self.camera)
        if hero is None or (world.data["won"] and not self.sequences):
            choice = hud.menu("Defeat" if hero is None else "Victory", ["Play again", "Quit"])
            self.running = choice != "Quit"
            if choice == "Play again":
                self.setup()
            return

        with hud.panel("top-left"):
            hud.bar(world.units.health[hero] / world.units.max_health[hero], "Health")
            hunting = world.data["has_quest"] and len(world.units.of_kind(CHIEF))
            hud.label("Defeat the ogre" if hunting else "Talk to Maren, by the well")
        near = world.usable(hero, REACH)
        if near is not None and not (self.chest or self.sequences):
            with hud.panel("bottom"):
                hud.label(f"{self.input.label('use')}: {world.features[near].name}")
        if self.bag_is_open:
            with hud.panel("right", "Gear", focus=self.input.using_gamepad):
                hud.label("Head, body, hand and arm")
                self.draw_items("worn")
                hud.label("Bag")
                self.draw_items("bag")
        if self.chest:
            with hud.panel("left", self.chest, focus=self.input.using_gamepad):
                self.draw_items(self.chest)
        if hud.dropped and hud.dropped.target:
            self.swap(*hud.dropped)


if __name__ == "__main__":
    iso.run(Quest, watch="--watch" in sys.argv)
