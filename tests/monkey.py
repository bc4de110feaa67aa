"""Random public calls on a small world. Each call is plain data, so a twin can make it too."""

import tempfile
from pathlib import Path

import numpy as np

import isolume as iso
from busy import SPRITE, rules
from glb import robot
from helpers import BLUE, GREEN, solid

SIZES = (1, 1), (17, 3), (2, 33), (16, 16), (33, 18), (5, 5), (64, 1), (32, 32)
BRIDGE = iso.Sprite.load(solid(BLUE), footprint=(3, 1), deck=0.2)
HOUSE = iso.Sprite.load(solid(GREEN), footprint=(2, 1), height=2)
with tempfile.TemporaryDirectory() as folder:
    ROBOT = iso.Model.load(robot().write(Path(folder) / "robot.glb"))
WEAPONS = (
    *(None, None, iso.Weapon(damage=30), iso.Weapon(reach=0, cooldown=0.01, stun=0.2, poison=1)),
    iso.Weapon(damage=60, reach=9, projectile=SPRITE, arc=1, splash=2, least_range=1, slow=1),
    iso.Weapon(reach=255, projectile=ROBOT, speed=900, lamp=iso.Lamp(), trail=(1, 0, 0)),
)
FORMATIONS = "crowd", "box", "line", "wedge"
LAYERS = {
    "wall": (0, 0, 0, 1.5),
    "occluder": (0, 1),
    "height": (0, 0, 0.4, 1, -2),
    "fluid": (0, 0, 1, 2),
    "nav": (0, 0, 1, 2, 4, 16, 16),
    "light": (-1, 0, 0.5),
    "rotation": (0, 3),
    "ground": (-1, 0, 1),
    "cliff": (0, 2),
    "wall_texture": (0, 1),
    "speed": (1, 1, 0.3, 2),
}


def small_game(seed):
    size, other = SIZES[seed % len(SIZES)], SIZES[seed // 3 % len(SIZES)]
    rate = (60, 10, 3)[seed % 3]
    world = iso.World(*size, seed=seed, rules=rules, tick_rate=rate)
    for _ in range(seed // 2 % 3):
        world.map.add_floor()
    world.levels.add("cellar", iso.World(*other, tick_rate=rate))
    return world


def call(world, path, arguments, options):
    *owners, name = path.split(".")
    for owner in owners:
        world = world[int(owner)] if owner.isdigit() else getattr(world, owner)
    if name.endswith("="):
        return setattr(world, name[:-1], *arguments)
    return getattr(world, name)(*arguments, **options)


class Monkey:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def one(self, *options):
        return options[self.random.integers(len(options))]

    def points(self, world, *shape):
        """Many lie exactly on the lines between tiles, or on the map's edges."""
        size, shape = world.map.size, (*shape, 2)
        anywhere = self.random.random(shape) * size
        kinds = anywhere, anywhere, anywhere.round(), (anywhere / size).round() * size
        return np.choose(self.random.integers(len(kinds), size=shape), kinds)

    def area(self, world):
        return *self.points(world).tolist(), self.one(0.5, 1, 3, 20), self.one(0.5, 1, 3, 20)

    def floor(self, world):
        return int(self.random.integers(len(world.map.floors)))

    def kind(self, may_build=True):
        one = self.one
        if may_build and not self.random.integers(7):
            sight, weapon = one(0, 4), one(*WEAPONS)
            return iso.UnitKind(
                sprite=HOUSE, building=True, sight=sight, weapon=weapon, wall=one(0, 2)
            )
        return iso.UnitKind(
            sprite=one(SPRITE, SPRITE, SPRITE, ROBOT),
            weapon=one(*WEAPONS),
            directions=one(None, None, None, None, 4, 8),
            pushable=one(True, True, False),
            body_stays=one(True, False),
            radius=one(0, 0, 0.01, 0.3, 0.3, 0.5, 0.8, 1.3, 4),
            speed=one(0, 3, 3, 20, 500),
            speed_in=one("tiles", "tiles", "pixels"),
            acceleration=one(None, None, 5),
            turn_rate=one(None, None, 200),
            sight=one(0, 4, 255),
            swims=one(False, False, True),
            flies=one(False, False, True),
        )

    def feature(self, world):
        one, area, at, flag = self.one, self.area(world), self.points(world), self.one(0, 1)
        level, near = (
            one(*world.levels),
            np.clip(at + self.random.integers(-2, 3, 2), 0, world.map.size),
        )
        return one(
            iso.Gate(area, team=one(0, 1), floor=self.floor(world)),
            iso.Link(at, floor=self.floor(world), to=near, to_floor=self.floor(world)),
            iso.WallUp(area, flag=flag),
            iso.WallDown(area, flag=flag),
            iso.PlaceScenery(area, flag=flag, sprite=one(HOUSE, BRIDGE), occludes=True),
            iso.ChangeScenery(area, flag=flag, animation=""),
            iso.Switch(area, on=one("enter", "leave", "use"), flag=flag, once=one(True, False)),
            iso.Teleport(area, to=self.points(world.levels[level]), level=level),
            iso.Heal(area, amount=one(5, -200)),
            iso.Spawner(
                area,
                kind=self.kind(may_build=False),
                density=0.5,
                cap=9,
                delay=0.3,
                flag=one(None, 0),
            ),
            iso.Npc(at, kind=self.kind(), behaviour=one("wander", "patrol"), route=[area[:2]]),
            iso.Lamp(at, flag=one(None, 0)),
            iso.Effect(at),
        )

    def calls(self, world):
        """A good call of each public method, as (path, arguments, options)."""
        one, units, scenery = self.one, world.units, world.map.scenery

        def some(ids, most):
            return self.random.choice(ids, one(1, 2, most)) if len(ids) else ids

        def points(*shape):
            return self.points(world, *shape)

        ids, level, either = some(units.ids, 30), one(*world.levels), one(True, False)
        count, at, area, layer = len(ids), points(), self.area(world), one(*LAYERS)
        tiles = np.s_[int(at[1]) : int(at[1] + area[3]) + 1, int(at[0]) : int(at[0] + area[2]) + 1]
        shot = {"team": 1, "owner": 7, "sprite": SPRITE, "speed": 30, "arc": one(0, 2)}
        piece = {"turns": one(0, 1), "occludes": either, "footprint": (1, 2), "height": 1}
        floor, on_floor = f"map.floors.{self.floor(world)}", {"floor": self.floor(world)}
        march = {
            "queue": either,
            "formation": one(*FORMATIONS[1:]),
            "width": one(None, 2),
            **on_floor,
        }
        storey = f"map.floors.{len(world.map.floors) - 1}"
        calls = [
            ("units.spawn", self.kind(), points(one(1, 3, 12)), one(0, 1), on_floor),
            ("units.move_to", ids, at, march),
            ("units.attack_move", ids, at, march if either else on_floor),
            ("units.attack", ids, self.random.permutation(ids), {"queue": either}),
            ("units.hold", ids, {"queue": either}),
            ("units.patrol", ids, points(2), {"queue": either, **on_floor}),
            ("units.rally", ids, at, on_floor),
            ("units.knock_back", ids, at, one(0.5, 9), 0.2, {}),
            ("units.set_sprite", ids, one(SPRITE, ROBOT), {}),
            ("units.equip", ids, "hat", one(SPRITE, None), {}),
            ("units.floor.__setitem__", ids, self.floor(world), {}),
            ("units.tint.__setitem__", ids, (1, 0, 0), {}),
            *(
                (f"units.{name}.__setitem__", ids, one(0.5, 1), {})
                for name in (one("stun", "slow", "poison"), one("scale", "opacity", "lift"))
            ),
            ("units.animation_speed.__setitem__", ids, one(0, 2), {}),
            ("teleport", ids, at, on_floor),
            ("beam", points(2), points(2), (1, 1, 0), {"seconds": 0.2, **on_floor}),
            ("projectiles.trace", points(3), points(3), {"arc": one(0, 2), **on_floor}),
            ("projectiles.remove", some(world.projectiles.ids, 2), {}),
            ("bodies.remove", some(world.bodies.ids, 2), {}),
            ("travel_time", at, one(2, 99), self.kind(), {"avoid_units": either, **on_floor}),
            ("find_path", at, points(), {"goal_floor": self.floor(world), "team": 1, **on_floor}),
            ("sees", one(0, 1), points(2), on_floor),
            ("map.scenery.add", one(HOUSE, ROBOT), points(2), on_floor),
            ("map.scenery.tint.__setitem__", some(scenery.ids, 3), (0, 1, 0), {}),
            (f"{floor}.{layer}.__setitem__", tiles, one(*LAYERS[layer]), {}),
            (f"{floor}.ground.__setitem__", tiles, one(0, 0, -1), {}),
            (f"{storey}.ground.__setitem__", tiles, 0, {}),
            (f"{storey}.height.__setitem__", tiles, one(0.4, 0.8, 2, 4), {}),
            ("units.spawn", self.kind(), points(one(1, 3, 12)), one(0, 1), {}),
            ("units.spawn", self.kind(), points(one(1, 3, 12)), one(0, 2), {}),
            ("units.remove", some(units.ids, 3), {}),
            ("units.move_to", ids, at, {"queue": either, "formation": one(*FORMATIONS)}),
            ("units.move_to", ids, points(count), {"queue": either}),
            ("units.patrol", ids, points(2), {"formation": one(*FORMATIONS)}),
            ("units.follow", ids, points(one(0, 1, 3)), {"loop": either}),
            ("units.follow", ids, points(count, 2), {"queue": either}),
            ("units.wander", ids, one(0, 4, 100), one(0, 1), {}),
            ("units.chase", ids, self.random.permutation(ids), one(0, 2), {}),
            ("units.steer", ids, self.random.integers(-1, 2, 2), {}),
            ("units.stop", ids, {}),
            ("units.gap", ids, self.random.permutation(ids), {}),
            ("units.face", ids, at, {}),
            ("units.damage", ids, 40, {}),
            ("units.heal", ids, 40, {}),
            ("units.play", ids, one("idle", None), {"once": either, "cue": 0}),
            ("units.attach", ids, one(iso.Lamp(radius=2), iso.Effect()), {}),
            ("units.detach", ids, {}),
            ("units._teleport", ids, at, {}),
            ("units.position.__setitem__", ids, points(count), {}),
            ("units.position.__getitem__", ids, {}),
            ("units.speed.__setitem__", ids, one(0, 2, 90), {}),
            ("units.team.__setitem__", ids, one(0, 1), {}),
            ("units.sight.__setitem__", ids, one(0, 6), {}),
            ("units.health.__setitem__", ids, one(0, 50, 500), {}),
            ("units.add_column", "gold", np.int16, 3, (2,), {}),
            ("units.nearest_enemy", ids, 9, {}),
            ("units.around", points(2), 5, 0, {}),
            ("units.in_radius", at, 5, [0, 1], {}),
            ("units.in_box", at, points(), 0, {}),
            ("units.of_team", 0, {}),
            ("units.of_kind", self.kind(), {}),
            *((f"units.{name}", ids, {}) for name in ("alive", "moving", "quarry", "playing")),
            ("teleport", ids, self.points(world.levels[level]), level, {}),
            ("projectiles.launch", points(3), points(3) * one(1, -1, 2), shot),
            (f"map.{layer}.__setitem__", tiles, one(*LAYERS[layer]), {}),
            ("map.wall.__setitem__", tiles, one(0, 0, 2), {}),
            ("map.scenery.add", one(HOUSE, BRIDGE), points(2), piece),
            ("map.scenery.remove", some(scenery.ids, 3), {}),
            ("map.scenery.show", some(scenery.ids, 3), "idle", {}),
            ("map.height_at", at, {}),
            ("map.allows", at, iso.Nav.SLOW, {}),
            ("map.live", layer, {}),
            ("add", self.feature(world), {}),
            ("flags.toggle", area, one(0, 1), {}),
            ("flags.set", at, one(0, 1), either, {}),
            ("flags.set_byte", (0, 0), one(0, 3), {}),
            ("teams.set", 0, one(1, 2), one("allied", "hostile"), either, {}),
            ("teams.hostile", [0, 1], 2, {}),
            ("eyes=", one(None, 0, 1), {}),
            ("sight_mode=", one("rooms", "fog"), {}),
            ("hour=", one(0, 12, 18.5), {}),
            ("day_length=", one(0, 10), {}),
            ("burst", iso.Effect(), at, {}),
            ("when", "hit", "wound", {"a": 1}, {"units": ids, "repeat": either}),
            ("after", 0.2, "wound", {"a": 1}, {}),
            ("cancel", one(1, 2, 3), {}),
            ("emit", "hit", ids, {"a": 1}, {}),
            ("find_path", at, points(), either, {"kind": self.kind()}),
            ("line_of_sight", at, points(3), {}),
            ("walkable", self.kind(), {}),
            ("can_build", HOUSE, at, one(0, 1), {}),
            *((name, one(0, 1), {}) for name in ("visible", "revealed", "explored", "watch")),
            ("map.add_image_layer", "art", {}) if either else ("map.background=", (0, 0, 1), {}),
            ("map._bounds.place", "at", at, {}),
            ("art.texture", solid(GREEN), 2, either, {}),
            ("art.tile", SPRITE, (0, 1), {"size": (8, 8), "flip": "h", "upright": either}),
            ("art.fluid", iso.FluidStyle((1, 0, 0), (0, 0, 0)), {}),
            ("flags.get", area, 0, {}),
            ("teams.stance", 0, 1, {}),
            ("events.__contains__", "hit", {}),
            ("units.shown_position", ids, {}),
        ]
        if count:
            calls += [("use", ids[0], 3, {}), ("hero=", ids[0], {}), ("units.route", ids[0], {})]
            calls += [
                ("units.waypoints", ids[0], {}),
                ("units.produce", ids[0], self.kind(), 2, {}),
            ]
            calls += [("units.escort", ids[1:], ids[0], {"formation": one(*FORMATIONS[1:])})]
        if world.features:
            id = one(*world.features)
            calls += [("remove", id, {}), ("replace", id, self.feature(world), {})]
            calls += [("spawned_by", id, {})]
        if world.can_build(HOUSE, at):
            calls += [("build", HOUSE, at, 0, either, {})]
        return [(path, arguments, options) for path, *arguments, options in calls]
