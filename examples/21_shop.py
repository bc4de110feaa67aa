"""Name a hero, talk, shop, equip a sword, throw a fireball and load a save, by mouse or gamepad."""

from pathlib import Path

import isolume as iso

ICONS = {path.stem: path for path in Path(__file__).with_name("icons").glob("*.png")}
PRICES = {"sword": 30, "potion": 5}
TIPS = {
    "sword": "Sword\nPut it in the weapon slot, to strike four times as hard.",
    "potion": "Potion\nUse it to heal 40.",
    "fireball": "Fireball\nBurns the nearest goblin for 30.",
}
GOLD, COOLDOWN = (1, 0.82, 0.4), 2
FIREBALL = iso.Sprite.load(ICONS["fireball"], tile_width=240)


def slot(item, **more):
    return item and iso.Slot(ICONS[item], tooltip=TIPS[item], **more)


def coins(amount):
    return [iso.Span(f"{amount} ", GOLD, weight=700), iso.Span(icon=ICONS["coin"])]


def village():
    world = iso.World(40, 40, seed=3)
    world.hour, world.map.ground[18:22] = 16, world.art.texture("cobble")
    world.map.scenery.add("house", (18, 15))
    world.map.scenery.add("barrel", [(20.5, 17.2), (21.2, 17.4)])
    world.map.scenery.add("oak", [(13, 16), (24, 14), (15, 25), (27, 16)])
    world.hero = world.units.spawn(iso.UnitKind(sprite="hero", speed=4), (19, 20))
    world.units.damage(world.hero, 40)
    world.units.spawn(iso.UnitKind(sprite="goblin", health=60), [(25, 20), (26, 21.5)], team=1)
    world.add(iso.Npc((19.5, 18.5), name="Bram"))
    # All that a saved game must hold is in world.data.
    world.data.update(name="", gold=40, bag=[None] * 12, weapon=[None], log=[], ready_at=0)
    return world


class Shop(iso.Game):
    title = "Bram's shop"

    def setup(self):
        self.world, self.camera, self.screen = village(), iso.Camera((19, 20), 1.5), self.naming
        self.input.bind("bag", "i", "pad_back")
        self.input.bind("fireball", "1", "right_trigger")
        self.input.bind("drink", "2", "left_trigger")
        self.input.bind("pause", "escape", "pad_start")

    def note(self, words):
        self.world.data["log"].append(words)

    def tick(self):
        world, units, hero, input = self.world, self.world.units, self.world.hero, self.input
        if any(input.direction()) or any(map(input.released, ("up", "down", "left", "right"))):
            units.steer(hero, self.camera.ground_direction(input.direction()))
        hit = input.pressed("click") and self.renderer.pick(input.cursor)
        if (input.pressed("use") or (hit and hit.kind == "unit")) and world.usable(hero, 3):
            world.use(hero, 3)
        elif hit:
            units.move_to(hero, hit.point[:2])
        if (foe := units.nearest_enemy(hero, 1.5)) >= 0 and not units.playing(hero):
            units.face(hero, units.position[foe])
            units.play(hero, "attack", once=True)
            units.damage(foe, blow := 20 if world.data["weapon"][0] else 5)
            self.note(f"strikes for {blow}.")

    def hear(self, event):
        if event.name == "spoke":
            self.screen = self.talking
        elif event.name == "hit":
            self.world.units.damage(event.units, 30)
            self.world.burst(iso.Effect(style="fire"), event.positions)
            self.note("burns a goblin for 30.")

    def update(self, seconds):
        if self.input.pressed("bag") and self.screen in (None, self.bag):
            self.screen = None if self.screen else self.bag
        if self.paused and not self.screen:
            self.screen = self.pausing
        self.paused = self.screen in (self.pausing, self.loading, self.options)

    def draw(self):
        world, hud, data = self.world, self.hud, self.world.data
        self.camera.follow(world.units.shown_position(world.hero), self.frame_time)
        super().draw()
        hud.health_bars(world, self.camera)
        if self.screen != self.naming:
            with hud.panel("top-left"):
                hud.label([iso.Span(data["name"], weight=700), "   ", *coins(data["gold"])])
                hud.bar(world.units.health[world.hero] / 100)
                with hud.row():
                    if hud.button("Bag", tooltip=self.input.label("bag")):
                        self.screen = None if self.screen else self.bag
                    self.paused |= hud.button("Menu", tooltip=self.input.label("pause"))
            self.hotbar(hud, world, data)
        if self.screen:
            self.screen(hud, data)

    def hotbar(self, hud, world, data):
        left, potions = max(data["ready_at"] - world.time, 0), data["bag"].count("potion")
        spells = [slot("fireball", cooldown=min(left / COOLDOWN, 1)), slot("potion", count=potions)]
        with hud.row("bottom"):
            used = hud.hotbar("spells", spells, ["fireball", "drink"], movable=False)
        if used == 0 and (foe := world.units.nearest_enemy(world.hero, 12)) >= 0:
            data["ready_at"], start = world.time + COOLDOWN, world.units.position[world.hero]
            world.projectiles.launch(start, at=foe, sprite=FIREBALL, speed=7)
            self.audio.play("swing", unit=world.hero, pitch=0.6)
        elif used == 1 and potions:
            data["bag"][data["bag"].index("potion")] = None
            world.units.heal(world.hero, 40)
            self.note("drinks a potion.")
        if data["log"]:
            with hud.column("bottom-left"):
                hero = iso.Span(f"{data['name']} ", GOLD)
                hud.log([[hero, line] for line in data["log"]], size=(280, 90))

    def naming(self, hud, data):
        with hud.panel("center", "Who are you?", modal=True):
            name = data["name"] = hud.text_field(data["name"], focus=True, max_length=16)
            if (hud.button("Begin", enabled=name != "") or hud.submitted) and name:
                self.screen = None
            if self.saves() and hud.button("Load"):
                self.screen = self.loading

    def talking(self, hud, data):
        words = ["Well met, ", iso.Span(data["name"], weight=800), ". You will need steel here."]
        choices = shop, horse, _ = "Show me your wares.", "A horse, for 500 gold.", "Farewell."
        answer = hud.dialogue(
            words, choices, speaker="Bram", portrait="villager", disabled=[horse], speed=40
        )
        if answer:
            self.screen = self.shopping if answer == shop else None

    def shopping(self, hud, data):
        self.bag(hud, data)
        with hud.panel("center", "Bram's wares", focus=True):
            rows = [(iso.Span(f" {n.title()}", icon=ICONS[n]), coins(p)) for n, p in PRICES.items()]
            row = hud.table(
                ["Item", "Price"], rows, align=["left", "right"], width=220, key="wares"
            )
        if row is not None and (item := list(PRICES)[row]):
            if data["gold"] < PRICES[item] or None not in data["bag"]:
                return hud.toast("You cannot buy that.")
            data["gold"] -= PRICES[item]
            data["bag"][data["bag"].index(None)] = item
            self.audio.play("coin")
            self.note(f"buys a {item}.")

    def bag(self, hud, data):
        def fits(drop):  # the two items change places, and only a sword can be wielded
            pair = data[drop.source][drop.source_index], data[drop.target][drop.target_index]
            return drop.source == drop.target or "potion" not in pair

        with hud.panel("right", "Bag", focus=True):
            hud.slots("bag", [slot(item) for item in data["bag"]], 4, accepts=fits)
            with hud.row():
                hud.slots("weapon", [slot(item) for item in data["weapon"]], 1, accepts=fits)
                hud.label(f"Weapon\nDrag, or press {self.input.label('grab')}")
            if hud.button("Close") or hud.cancelled():
                self.screen = None
        if (drop := hud.dropped) and drop.target:
            source, i, target, j = drop
            data[source][i], data[target][j] = data[target][j], data[source][i]

    def pausing(self, hud, data):
        options, no_saves = ["Resume", "Save", "Load", "Options"], ["Load"] * (not self.saves())
        picked = hud.menu("Paused", options, cancel="Resume", disabled=no_saves)
        if picked == "Save":
            self.save(f"slot {len(self.saves()) + 1}", {"name": data["name"], "gold": data["gold"]})
            hud.toast("Saved")
        elif picked:
            self.screen = {"Load": self.loading, "Options": self.options}.get(picked)
            self.paused = self.screen is not None

    def loading(self, hud, data):
        with hud.panel("center", "Load", height=360, modal=True):
            for save in (save for save in self.saves() if save.summary):  # a damaged one has none
                with hud.row():
                    hud.image(save.thumbnail, (128, 72))
                    hud.label([save.summary["name"], "  ", *coins(save.summary["gold"])])
                    if hud.button(f"{save.time:%d %b, %H:%M}", key=save.slot):
                        self.load(save.slot)
                        self.screen, self.paused = None, False
            if hud.button("Back") or hud.cancelled():
                self.screen, self.paused = self.pausing if data["name"] else self.naming, False

    def options(self, hud, data):
        if self.options_screen():
            self.screen = self.pausing


iso.run(Shop)
