"""A real-time strategy skirmish. Destroy the red hall before you lose your own.

Drag a box to select, and right-click to give an order or to set a building's rally point.
Workers who stand idle near crystals mine them. The buttons train units and place buildings.
"""

import numpy as np

import isolume as iso

SIZE, PLAYER, ENEMY = 56, 0, 1
BASES = np.array([(13.5, 43), (42.5, 13)])
CRYSTALS = np.array([(9.5, 37.5), (7.5, 40.5), (15.5, 48.5), (19.5, 19.5), (21.5, 17.5)])
CRYSTALS = np.r_[CRYSTALS, SIZE - CRYSTALS]
LOAD = 5  # the gold that a worker carries

rules = iso.Rules()
BOW = iso.Weapon(damage=9, reach=6, cooldown=1.3, projectile="arrow", arc=1.5)
CLUB = iso.Weapon(damage=35, cooldown=2, splash=1)
WORKER = rules.kind("worker", sprite="villager", health=40, sight=7)
SOLDIER = rules.kind("soldier", sprite="soldier", sight=8, weapon=iso.Weapon(damage=12))
ARCHER = rules.kind("archer", sprite="goblin", health=45, sight=9, weapon=BOW)
OGRE = rules.kind("ogre", sprite="ogre", health=380, speed=2.2, radius=0.55, sight=8, weapon=CLUB)
HALL = rules.kind("hall", sprite="house", building=True, health=1500)
BARRACKS = rules.kind("barracks", sprite="cottage", building=True, health=600, sight=7)
TOWER = rules.kind("tower", sprite="tower", building=True, health=500, weapon=BOW)
WALL = rules.kind("wall", wall=1.2, wall_texture="palisade", health=250, sight=3)

COSTS = {"worker": 30, "soldier": 50, "archer": 50, "ogre": 160}
COSTS |= {"barracks": 120, "tower": 100, "wall": 5}
FIGHTERS = [SOLDIER, ARCHER, OGRE]
TRAINS = {HALL: [WORKER], BARRACKS: FIGHTERS}
TRAINING_SECONDS = 5


def pay(world, team, kind):
    """Take the price of a unit or a building, and return whether the team could afford it."""
    affordable = world.data["gold"][team] >= COSTS[kind.name]
    world.data["gold"][team] -= COSTS[kind.name] * affordable
    return affordable


def train(world, building, kind):
    """Put a unit at the end of a building's queue."""
    units = world.units
    if pay(world, units.team[building], kind):
        ready_at = max(units["busy_until"][building], world.time) + TRAINING_SECONDS
        units["busy_until"][building] = ready_at
        world.after(ready_at - world.time, finish_training, {"at": building, "kind": kind.name})


@rules.script
def finish_training(world, event):
    if world.units.alive(event.data["at"]):
        world.units.produce(event.data["at"], rules.kinds[event.data["kind"]])


@rules.script
def mine(world, event):
    """Send idle workers to and fro between the nearest crystal and their hall."""
    units, load = world.units, world.units["load"]
    for hall in units.of_kind(HALL):
        workers = units.of_kind(WORKER, units.team[hall])
        idle = workers[~units.moving(workers)]
        home = idle[(load[idle] > 0) & (units.gap(idle, hall) < 1)]
        world.data["gold"][units.team[hall]] += int(load[home].sum())
        load[home] = 0
        units.move_to(home, units["crystal"][home])

        idle = np.setdiff1d(idle, home)
        distances = np.linalg.norm(units.position[idle][:, None] - CRYSTALS, axis=2)
        units["crystal"][idle], distance = CRYSTALS[distances.argmin(axis=1)], distances.min(axis=1)
        walking = idle[(distance >= 1.8) & (distance < 9) & (load[idle] == 0)]
        units.move_to(walking, units["crystal"][walking])
        digging = idle[distance < 1.8]
        load[digging] += 1
        units.play(digging[load[digging] < LOAD], "attack", once=True)
        units.chase(digging[load[digging] >= LOAD], hall)


@rules.script
def think(world, event):
    """The computer's turn. It pays the same prices, and each of its attacks is larger."""
    units = world.units
    halls = units.of_kind(HALL, ENEMY)
    barracks, army = units.of_kind(BARRACKS, ENEMY), units.of_kind(FIGHTERS, ENEMY)
    if len(halls) and len(units.of_kind(WORKER, ENEMY)) < 6:
        train(world, halls[0], WORKER)
    elif len(barracks):
        train(world, barracks[0], [SOLDIER, SOLDIER, ARCHER, OGRE][world.random.integers(4)])
    else:
        site = BASES[ENEMY] + world.random.uniform((-7, 3), (0, 8))
        if world.can_build(BARRACKS.sprite, site) and pay(world, ENEMY, BARRACKS):
            units.rally(units.spawn(BARRACKS, site, ENEMY), site + np.array([-3, 3]))
    waiting = np.intersect1d(army, units.in_radius(BASES[ENEMY], 16))
    if len(waiting) >= world.data["wave"] and not units.moving(waiting).any():
        units.attack_move(waiting, BASES[PLAYER], formation="box")
        world.data["wave"] += 2
        world.emit("attack")


def new_world():
    world = iso.World(SIZE, SIZE, seed=2, rules=rules)
    world.hour, world.sight_mode, world.eyes = 15.5, "fog", PLAYER
    map, units, texture = world.map, world.units, world.art.texture
    y, x = np.indices(map.shape) + 0.5
    map.ground[np.sin(x / 3) + np.cos(y / 4) > 0.6] = texture("meadow")
    road, river = abs(x + y - SIZE), abs(x - y + 3 * np.sin((x + y - SIZE) / 7))
    map.ground[road < 2], map.ground[river < 4] = texture("dirt"), texture("sand")
    map.fluid[(river < 2.5) & (road > 4) & (abs(road - 18) > 5)] = iso.Fluid.WATER
    for sprite, count in ("pine", 260), ("oak", 90), ("flowers", 120), ("tuft", 400):
        at = world.random.uniform(0, SIZE, (count, 2))
        tiles = tuple(at.astype(int).T[::-1])
        is_clear = (river[tiles] > 4) & (road[tiles] > 4)
        if sprite in ("pine", "oak"):
            away = np.linalg.norm(at[:, None] - np.r_[BASES, CRYSTALS], axis=2).min(axis=1)
            is_clear &= (road[tiles] > 9) & (away > 7)
        map.scenery.add(sprite, at[is_clear])
    map.scenery.add("crystal", CRYSTALS)

    units.add_column("load", np.int32)
    units.add_column("crystal", shape=(2,))
    units.add_column("busy_until")
    for team, base in enumerate(BASES):
        map.ground[np.hypot(x - base[0], y - base[1]) < 4] = texture("cobble")
        units.produce(units.spawn(HALL, base, team), WORKER, 3)
    units.spawn(TOWER, (39, 12), ENEMY)
    world.data.update(gold=[250, 100], wave=3)
    world.after(0.5, mine, repeat=True)
    world.after(8, think, repeat=True)
    return world


class Orders(iso.MouseOrders):
    def affordable(self, game, kind):
        return game.gold // COSTS[kind.name]

    def build(self, game, kind, places, floor):
        game.world.data["gold"][self.team] -= COSTS[kind.name] * len(places)
        super().build(game, kind, places, floor)


class Skirmish(iso.Game):
    title = "Skirmish"

    def setup(self):
        self.world, self.camera = new_world(), iso.Camera(BASES[PLAYER])
        self.orders, self.paused = Orders(PLAYER, formation="box"), False
        self.orders.selected = self.world.units.of_kind(HALL, PLAYER)
        self.hud.toast("Build a barracks, train an army and destroy the red hall in the east", 8)

    def outcome(self):
        if not len(self.world.units.of_kind(HALL, PLAYER)):
            return "Defeat"
        return None if len(self.world.units.of_kind(HALL, ENEMY)) else "Victory"

    def hear(self, event):
        if event.name == "attack":
            self.hud.toast("The enemy is on the march")
            self.audio.play("horn")
        elif event.name in ("hit", "died"):
            self.audio.play("hit" if event.name == "hit" else "death", event.positions)

    def button(self, kind):
        name, cost = kind.name.title(), COSTS[kind.name]
        icon, enabled = "fence" if kind.wall else kind.sprite, self.gold >= cost
        return self.hud.button(f"{name} {cost}", icon=icon, enabled=enabled, key=kind.name)

    @property
    def gold(self):
        return self.world.data["gold"][PLAYER]

    def draw(self):
        super().draw()
        world, hud = self.world, self.hud
        hud.health_bars(world, self.camera)
        with hud.panel("top-left", f"{self.gold} gold"):
            for kind in BARRACKS, TOWER, WALL:
                if self.button(kind):
                    self.orders.pending = kind
        for maker, kinds in TRAINS.items():
            for building in np.intersect1d(self.orders.selected, world.units.of_kind(maker))[:1]:
                with hud.panel("bottom-left", maker.name.title()):
                    for kind in kinds:
                        if self.button(kind):
                            train(world, building, kind)
                    left = max(world.units["busy_until"][building] - world.time, 0)
                    queued = int(np.ceil(left / TRAINING_SECONDS))
                    hud.bar(-left / TRAINING_SECONDS % 1, f"{queued} in training")
        with hud.panel("bottom-right"):
            hud.minimap(world, self.camera)
        if outcome := self.outcome():
            choice = hud.menu(outcome, ["Play again", "Quit"])
            self.paused, self.running = True, choice != "Quit"
            if choice == "Play again":
                self.setup()


if __name__ == "__main__":
    iso.run(Skirmish)
