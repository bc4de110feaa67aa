"""A turn-based fight for a fort of three storeys. Each unit may move once, and then shoot.

Click a soldier, and then a blue tile or an enemy. Tab selects the next soldier, and Space ends
the turn. Page Up and Page Down choose the storey that is shown, and Q and E turn the map.
"""

import numpy as np

import isolume as iso

PLAYER, ENEMY = 0, 1
SPEED, STEPS, RANGE, DAMAGE = 6, 6, 11, 4
BLUE, RED, GOLD = (0.2, 0.5, 1, 0.5), (1, 0.3, 0.2), (1, 0.85, 0.3)

rules = iso.Rules()
SOLDIER = rules.kind("soldier", sprite="soldier", health=16, speed=SPEED, directions=4)
GOBLIN = rules.kind("goblin", sprite="goblin", health=7, speed=SPEED, directions=4)


def new_world():
    world = iso.World(24, 24, seed=3, rules=rules)
    world.hour, world.map.background = 16.5, (0.09, 0.11, 0.14)
    map, texture = world.map, world.art.texture
    terrace, tower = map.add_floor(), map.add_floor()
    map.ground[3:16, 3:19], map.ground[16:, 10:13] = texture("cobble"), texture("dirt")
    for floor, area, height in (terrace, np.s_[4:11, 4:17], 2), (tower, np.s_[4:8, 4:9], 4):
        floor.ground[area], floor.height[area] = texture("flagstone"), height
        floor.cliff[area] = texture("brick")
    map.wall[4, 4:17] = map.wall[4:11, 4] = map.wall[10, [7, 8, 12, 16]] = map.wall[7, 16] = 2
    terrace.wall[4, 4:9] = terrace.wall[4:8, 4] = terrace.wall[7, 8] = 2
    map.occluder[:], terrace.occluder[4:8, 4:9] = map.wall > 0, terrace.wall[4:8, 4:9] > 0
    # Stairs are tiles that rise by less than half a tile each.
    terrace.ground[11:15, 14:16] = tower.ground[4:6, 9:13] = texture("planks")
    terrace.height[11:15, 14:16] = np.array([1.6, 1.2, 0.8, 0.4])[:, None]
    tower.height[4:6, 9:13] = 3.6, 3.2, 2.8, 2.4
    # Low walls give cover, and can be shot over.
    map.wall[17, 6:9] = map.wall[18, 13:16] = map.wall[14, 9:12] = map.wall[12:15, 18] = 0.5
    terrace.wall[10, [4, 5, 7, 8, 10, 11, 13, 16]] = tower.wall[7, [4, 5, 7, 8]] = 0.5

    map.scenery.add("pine", [(1.5, 2.5), (1.5, 9.5), (7.5, 1.5), (14.5, 1.5), (21.5, 2.5)])
    map.scenery.add("oak", [(1.5, 15.5), (21.5, 8.5), (2.5, 21.5)])
    map.scenery.add("barrel", [(5.5, 12.5), (6.5, 12.5), (17.5, 5.5)])
    plants = world.random.uniform(0, 24, (260, 2))
    plants = plants[np.asarray(map.ground)[tuple(plants.astype(int).T[::-1])] == texture("grass")]
    map.scenery.add("tuft", plants[20:])
    map.scenery.add("flowers", plants[:20])
    for floor, place in enumerate([(9.5, 5.5), (16.5, 4.5), (4.5, 4.5)]):
        map.scenery.add("brazier", place, floor=floor)
        world.add(iso.Lamp(place, floor=floor))

    world.units.add_column("actions", np.int32, default=2)  # 2: may move. 1: may only shoot.
    world.units.spawn(SOLDIER, [(9.5, 21.5), (11.5, 20.5), (13.5, 21.5), (11.5, 22.5)], PLAYER)
    world.units.spawn(GOBLIN, [(10.5, 11.5), (17.5, 9.5), (6.5, 6.5)], ENEMY)
    world.units.spawn(GOBLIN, [(7.5, 9.5), (13.5, 7.5)], ENEMY, floor=1)
    world.units.spawn(GOBLIN, (6.5, 5.5), ENEMY, floor=2)
    return world


def move_range(world, unit):
    """Return the (x, y) and the floor of each tile to which a unit can walk in this turn."""
    units = world.units
    seconds = world.travel_time(
        units.position[unit],
        (STEPS + 0.01) / SPEED,
        units.kinds[units.kind[unit]],
        avoid_units=True,
        floor=units.floor[unit],
    )
    floors, y, x = np.nonzero(np.isfinite(seconds))
    return np.c_[x, y] + 0.5, floors


def walking_time(world, unit, places, floors):
    start, floor = world.units.position[unit], world.units.floor[unit]
    x, y = places.astype(int).T
    return world.travel_time(start, kind=GOBLIN, floor=floor)[floors, y, x]


def aim(world, places, floors, target, team):
    """Return, for a shot from each place: its chance, whether the target has cover, and its line.

    A wall beside the target, on the shooter's side, is cover. Higher ground helps.
    """
    units, goal, floor = world.units, world.units.position[target], world.units.floor[target]
    shots = world.projectiles.trace(places, at=target, team=team, floor=floors)
    heights = world.map.height_at(places, floor=floors)
    way = places - goal
    distance = np.linalg.norm(way, axis=1)
    x, y = (goal + way / np.maximum(distance, 1)[:, None]).astype(int).T
    has_cover = world.map.floors[floor].wall[y, x] > 0
    advantage = np.clip(heights - units.z[target], -2, 2) / 10
    chance = np.clip(0.95 - 0.02 * distance - 0.35 * has_cover + advantage, 0.05, 1)
    lines = np.stack([shots.starts, shots.points], axis=1)
    return chance * (shots.units == target) * (distance <= RANGE), has_cover, lines


class Tactics(iso.Game):
    title = "The fort"

    def setup(self):
        self.world, self.camera = new_world(), iso.Camera((9, 11))
        self.selected = self.world.units.of_team(PLAYER)[0]
        self.input.bind("next", "tab")
        self.input.bind("end_turn", "space")
        self.hud.toast("Click a blue tile to move, and a goblin to shoot", 8)

    def aim_at(self, unit, target):
        units = self.world.units
        place, floor = units.position[[unit]], units.floor[[unit]]
        return [each[0] for each in aim(self.world, place, floor, target, units.team[unit])]

    async def move(self, scene, unit, place, floor):
        self.world.units["actions"][unit] = 1
        await scene.walk(unit, place, floor=floor)

    async def shoot(self, scene, unit, target):
        world, units = self.world, self.world.units
        hits = world.random.random() < self.aim_at(unit, target)[0]
        units["actions"][unit] = 0
        units.face(unit, units.position[target])
        await scene.play(unit, "attack", cue=3)
        self.audio.play("arrow")
        start, floor, team = units.position[unit], units.floor[unit], units.team[unit]
        arrow = world.projectiles.launch(start, at=target, team=team, floor=floor, trail=GOLD)
        await scene.until(lambda: not world.projectiles.exists(arrow))
        place, floor = units.position[target], units.floor[target]
        self.hud.floating_text(DAMAGE if hits else "Miss", place, floor=floor)
        if hits:
            world.burst(iso.Effect(style="sparks", height=0.7), place, floor=floor)
            units.damage(target, DAMAGE)
            self.audio.play("hit")
        await scene.wait(0.25)

    async def enemy_turn(self, scene):
        """Each goblin goes where its best shot is, or else toward the nearest soldier."""
        world, units = self.world, self.world.units
        for goblin in units.of_team(ENEMY):
            if not len(soldiers := units.of_team(PLAYER)):
                break
            places, floors = move_range(world, goblin)
            chances = np.array([aim(world, places, floors, each, ENEMY)[0] for each in soldiers])
            seconds = np.array([walking_time(world, each, places, floors) for each in soldiers])
            scores = np.where(chances > 0, chances + 0.1 * floors + 0.1 * seconds, -seconds)
            target, best = np.unravel_index(scores.argmax(), scores.shape)
            self.camera.floor = [0, 1, None][floors[best]]  # so that no storey hides it
            await self.move(scene, goblin, places[best], floors[best])
            if self.aim_at(goblin, soldiers[target])[0]:
                await self.shoot(scene, goblin, soldiers[target])
        units["actions"][:], self.camera.floor = 2, None

    def update(self, seconds):
        super().update(seconds)
        units, soldiers = self.world.units, self.world.units.of_team(PLAYER)
        if self.sequences or self.outcome():
            return
        ready = soldiers[units["actions"][soldiers] > 0]
        if self.input.pressed("end_turn") or not len(ready):
            self.play_sequence(self.enemy_turn)
        elif self.input.pressed("next") or self.selected not in ready:
            self.selected = next(iter(ready[ready > self.selected]), ready[0])
        elif self.input.pressed("click") and (hit := self.renderer.pick(self.input.cursor)):
            if hit.kind == "unit" and hit.id in ready:
                self.selected = hit.id
            elif hit.kind == "unit" and hit.id not in soldiers:
                if self.aim_at(self.selected, hit.id)[0]:
                    self.play_sequence(self.shoot, self.selected, hit.id)
            elif self.can_go_to(hit):
                self.play_sequence(self.move, self.selected, np.add(hit.tile, 0.5), hit.floor)

    def can_go_to(self, hit):
        places, floors = move_range(self.world, self.selected)
        in_range = (places.astype(int) == hit.tile).all(axis=1) & (floors == hit.floor)
        return self.world.units["actions"][self.selected] == 2 and in_range.any()

    def outcome(self):
        if not len(self.world.units.of_team(PLAYER)):
            return "Defeat"
        return None if len(self.world.units.of_team(ENEMY)) else "Victory"

    def mark_choices(self, unit, hit):
        units, marks = self.world.units, self.renderer.marks
        if units["actions"][unit] == 2:
            places, floors = move_range(self.world, unit)
            marks.box(np.c_[places - 0.45, np.full_like(places, 0.9)], BLUE, floor=floors)
        marks.circle(units.position[unit], 0.45, GOLD, 0.08, floor=units.floor[unit])
        if hit and self.can_go_to(hit):
            marks.box((*hit.tile, 1, 1), GOLD, 0.08, floor=hit.floor)

    def preview_shot(self, unit, target):
        canvas = self.renderer.canvas
        chance, has_cover, points = self.aim_at(unit, target)
        pixels = self.camera.to_screen(points[:, :2], points[:, 2]) / canvas.pixel_ratio
        canvas.line(pixels, GOLD if chance else RED, width=3)
        text = f"{chance:.0%}" + ", in cover" * bool(has_cover) if chance else "No shot"
        canvas.text(text, pixels[1] - (0, 50), size=20, anchor="center", outline=2)

    def draw(self):
        world, units, hud = self.world, self.world.units, self.hud
        hit = self.renderer.pick(self.input.cursor)
        choosing = not self.sequences and units.alive(self.selected)
        if choosing:
            self.mark_choices(self.selected, hit)
        super().draw()
        hud.health_bars(world, self.camera, units.ids)
        if choosing and hit and hit.kind == "unit" and hit.id in units.of_team(ENEMY):
            self.preview_shot(self.selected, hit.id)
        with hud.panel("top-left", f"Goblins left: {len(units.of_team(ENEMY))}"):
            if hud.button("End turn", enabled=not self.sequences):
                self.play_sequence(self.enemy_turn)
            storeys = {None: "All", 0: "Ground", 1: "Terrace"}
            self.camera.floor = hud.tabs(list(storeys), self.camera.floor, labels=storeys)
        if not self.sequences and (outcome := self.outcome()):
            choice = hud.menu(outcome, ["Play again", "Quit"])
            self.running = choice != "Quit"
            if choice == "Play again":
                self.setup()


if __name__ == "__main__":
    iso.run(Tactics)
