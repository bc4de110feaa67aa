"""Random play and bad arguments. For a long run: STRESS_SEEDS=0:500 pytest tests/test_stress.py"""

import contextlib
import os
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest

import isolume as iso
from busy import SOLDIER, rules
from helpers import SIZE
from monkey import Monkey, call, small_game

SEEDS = range(*map(int, os.environ.get("STRESS_SEEDS", "0:8").split(":")))
BAD = (
    *(np.nan, np.inf, -1, 0.5, 1e-320, 1e8, 1e300, 1 << 40, 1 << 63, 10**400, 1j),
    *(None, True, "", "x", b"x", object(), {}, {0: object()}, {1}, slice(1), ...),
    *([], [[]], [None], [[1, 1], [1]], [0, 0], (1, 1, 1), (np.nan, 1), (-1, 1), (1e8, 1e8)),
    *(np.zeros((0, 2)), np.zeros((2, 0, 2)), np.zeros((2, 2), int), np.ones((3, 1, 1, 2))),
    *(np.array(1), np.ones(2, "f2"), np.ones(2, ">i4"), np.full(2, 2**64 - 1, "u8")),
)

REFUSALS = "cannot queue behind", "keep no formation", "and not in pixels"


def attempt(world, *what):
    try:
        return call(world, *what)
    except iso.Error as error:
        assert any(reason in str(error) for reason in REFUSALS), what


def assert_sane(world):
    table, size = world.units._table, world.map.size
    for each in table, world.projectiles._table:
        places = each["position"][each.living_rows()]
        assert ((places >= 0) & (places <= size)).all()
    buildings = table["position"][(table["footprint"][:, 0] > 0) & (table["id"] >= 0)]
    assert not (buildings % 0.5).any()
    for name in "motion", "heading", "target", "aim", "pace", "goal", "health":
        assert np.isfinite(table[name][table.living_rows()]).all(), name


def embedded(world):
    """The ids of the bodies whose middles are in walls."""
    units = world.units
    ids = units.ids[
        (units.radius[:] > 0)
        & (units.floor[:] == 0)
        & ~units._table["climbing"][units._table.living_rows()]
    ]
    return set(
        ids[world.map.live("wall")[world.map._bounds.tile_index("", units.position[ids])] > 0]
    )


def has_way_out(world, unit):
    kind = world.units.kinds[world.units.kind[unit]]
    tiles = np.argwhere(world.walkable(kind))[:, ::-1]
    return kind.radius <= 0.5 and (np.hypot(*(tiles - world.units.position[unit]).T) < 8).any()


def reloaded(world, folder):
    iso.save(world, folder / "twin.world")
    return iso.load(folder / "twin.world", rules).levels[world.name]


@pytest.mark.parametrize("seed", SEEDS)
def test_random_play_stays_sane_and_a_loaded_twin_keeps_step(seed, tmp_path):
    monkey, game, met = Monkey(seed), small_game(seed), set()
    for _ in range(5):
        twin = reloaded(game, tmp_path)
        for _ in range(40):
            level = monkey.one("main", "main", "main", "cellar")
            world, other = game.levels[level], twin.levels[level]
            what = monkey.one(*monkey.calls(world))
            assert repr(attempt(world, *what)) == repr(attempt(other, *what)), what
            for _ in range(monkey.one(0, 0, 1, 8)):
                clear = set(world.units.ids) - embedded(world)
                walls = world.map.live("wall").copy()
                world.tick()
                other.tick()
                assert_sane(world)
                if (walls == world.map.live("wall")).all():
                    jumped = {*world.events["teleported"].units, *world.events["fell"].units}
                    assert clear & embedded(world) <= jumped
                    for unit in embedded(world) - jumped - set(world.events["spawned"].units):
                        assert not has_way_out(world, unit)
            met.update(game.units.ids)
        assert iso.fingerprint(twin) == iso.fingerprint(game)
    for gone in met - set(game.units.ids):
        with pytest.raises(iso.Error, match="no unit"):
            game.units.stop(gone)


@pytest.mark.parametrize("seed", SEEDS[3::4])
def test_a_long_lived_renderer_draws_what_a_fresh_one_does(seed, tmp_path):
    monkey, world = Monkey(seed), small_game(seed)
    with iso.Renderer(SIZE, quality="high") as renderer:
        for _ in range(3):
            camera = iso.Camera(monkey.points(world), monkey.one(0.05, 0.4, 1), monkey.one(0, 1))
            renderer.resize(monkey.one(SIZE, (97, 61)))
            for _ in range(40):
                attempt(world, *monkey.one(*monkey.calls(world)))
                hit = renderer.pick(monkey.random.random(2) * renderer.size)
                assert not hit or hit.kind != "unit" or world.units.alive(hit.id)
                assert world.units.alive(renderer.units_in()).all()
                world.advance(monkey.one(0, 0.11))
                renderer.reload_shaders()
                renderer.draw(world, camera)
            renderer.draw(world, camera)  # with no time gone by, whatever was fading is done
            assert renderer.ctx.error == "GL_NO_ERROR"
            with iso.Renderer(renderer.size, quality="high") as fresh:
                fresh.draw(world, camera)
                assert (abs(fresh.read().astype(int) - renderer.read()) > 2).mean() < 1e-4


def spoilt(arguments, options):
    for bad in BAD:
        for index in range(len(arguments)):
            yield bad, [*arguments[:index], bad, *arguments[index + 1 :]], options
        for name in options:
            yield bad, arguments, options | {name: bad}


def faults_of(owner, path, arguments, options):
    """How bad arguments broke a call, and the ones that it refused as it should."""
    faults, refused = {}, []
    for bad, *what in spoilt(arguments, options):
        try:
            call(owner, path, *what)
        except iso.Error as error:
            refused.append(what)
            if "\n" in str(error):
                faults[path, "two lines"] = bad
        except Exception as error:
            faults[path, repr(error)[:50]] = bad
    return faults, refused


def populated():
    world = iso.World(17, 5, rules=rules)
    world.levels.add("cellar", iso.World(3, 3))
    world.units.spawn(SOLDIER, [(1, 1), (9, 2), (3, 3)], [0, 1, 0])
    world.map.scenery.add(SOLDIER.sprite, (5, 4))
    world.add(iso.Heal((0, 0, 3, 3)))
    return world


@pytest.mark.parametrize("seed", SEEDS[::8])
def test_a_bad_argument_raises_a_plain_error_and_changes_nothing(seed):
    faults = {}
    for path, *good in Monkey(seed).calls(populated()):
        found, refused = faults_of(world := populated(), path, *good)
        faults |= found
        world.advance(0.1)  # with all that it accepted
        assert_sane(world)
        assert np.isfinite(world.hour)
        before = iso.fingerprint(world := populated())
        for what in refused:
            with contextlib.suppress(iso.Error):
                call(world, path, *what)
                world = populated()  # it was refused only for what had come before
        if iso.fingerprint(world) != before:
            faults[path, "changed the world"] = None
    assert not faults, "\n".join(f"{key}: {bad!r:.30}" for key, bad in faults.items())


def test_drawing_and_making_things_refuse_bad_arguments_plainly(renderer, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    world, camera, sprite, white = populated(), iso.Camera((3, 3)), SOLDIER.sprite, (1, 1, 1)
    layer, tile = world.map.add_image_layer(), world.art.tile(sprite)
    things = SimpleNamespace(iso=iso, renderer=renderer, camera=camera, layer=layer, world=world)
    faults = {}
    for path, *arguments, options in (
        ("iso.World", 2, 2, {"seed": 1, "projection": iso.Projection(), "tick_rate": 9}),
        ("iso.Projection", 64, 32, True, {}),
        ("iso.UnitKind", dict(vars(SOLDIER))),
        ("iso.FluidStyle", white, white, {"speed": 1, "swimmable": True}),
        ("iso.Animation", [0], 10, True, {}),
        ("iso.Spawner", (0, 0, 1, 1), {"kind": "soldier", "cap": 1, "flag": 1}),
        ("iso.Npc", (0, 0), {"route": [(1, 1)], "data": {}}),
        ("iso.Camera", (1, 1), 1, 0, 0, {}),
        ("iso.starting_place", world, {"hero": True}),
        ("iso.starting_floor", world, {"hero": True}),
        ("iso.fingerprint", world, {}),
        ("iso.check", world, {}),
        ("world.levels.add", "attic", iso.World(1, 1), {}),
        ("world.events.__getitem__", "hit", {}),
        ("world.features.named", "", {}),
        ("world.features.of", iso.Lamp, {}),
        ("layer.place", tile, (1, 1), (0, 0), 0, {}),
        ("layer.remove", [], {}),
        *((f"layer.{name}=", True, {}) for name in ("visible", "upright", "endless", "opacity")),
        ("camera.to_screen", (1, 1), 0, {}),
        ("camera.to_world", (1, 1), 0, {}),
        ("camera.zoom_at", (1, 1), 1, {}),
        ("camera.follow", (1, 1), 0.1, 0, 0.1, {}),
        ("camera.pan", (1, 1), {}),
        ("renderer.marks.circle", (1, 1), 1, white, 0, {}),
        ("renderer.marks.line", [(1, 1), (2, 2)], white, 0.1, {}),
        ("renderer.marks.box", (1, 1, 1, 1), white, 0, {}),
        ("renderer.marks.decal", sprite, (1, 1), 1, 0, white, {}),
        ("renderer.marks.preview", world, sprite, (1, 1), 0, {}),
        ("renderer.draw", world, camera, {"flat": False}),
        ("renderer.pick", (1, 1), {}),
        ("renderer.units_in", (1, 1), (9, 9), {}),
        ("renderer.save", "picture.png", {}),
    ):
        faults |= faults_of(things, path, arguments, options)[0]
        renderer.draw(world, iso.Camera((3, 3)))  # with all that it accepted
    iso.save(world, "still.world")
    assert not faults, "\n".join(f"{key}: {bad!r:.30}" for key, bad in faults.items())


def test_a_patrolling_unit_named_twice_teleports_once():
    world = populated()
    world.units.patrol(unit := world.units.ids[0], [(1, 1), (3, 1)])
    assert world.units._teleport([unit, unit], [(12, 1), (14, 1)]).all()
    world.tick()
    assert world.events["teleported"].positions.tolist() == [[12, 1]]


def test_scenery_of_an_area_that_overhangs_the_map_stands_in_the_part_on_it():
    world = iso.World(4, 4)
    world.add(iso.PlaceScenery((2, 2, 20, 20), sprite=SOLDIER.sprite))
    world.flags.set((2, 2), 0)
    assert world.map.scenery.position[:].tolist() == [[3, 3]]


def test_a_route_that_was_given_up_is_not_taken_up_by_a_queued_one():
    world = iso.World(9, 3)
    world.map.wall[:, 4] = 1
    world.units.follow(unit := world.units.spawn(SOLDIER, (2, 1.5)), [(8, 1.5)])
    world.advance(6)
    assert "blocked" in world.events
    world.units.follow(unit, [(1, 1.5)], queue=True)
    assert world.units.route(unit).tolist() == [[1, 1.5]]


def test_an_npc_that_replaces_a_spawner_does_not_take_over_its_swarm():
    world = iso.World(8, 8)
    id = world.add(iso.Spawner((0, 0, 8, 8), kind=SOLDIER, density=0.1))
    world.tick()
    world.replace(id, iso.Npc((1, 1), kind=SOLDIER))
    assert (len(world.units), len(world.spawned_by(id))) == (7, 1)


def test_an_army_sent_into_a_long_corridor_takes_little_memory():
    world = iso.World(4096, 1)
    army = world.units.spawn(SOLDIER, np.full((6000, 2), 0.5))
    tracemalloc.start()
    reached = world.units.move_to(army, (9, 0.5))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert reached.all()
    assert peak < 500e6


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_random_play_replays_from_a_file(seed, tmp_path):
    monkey, game = Monkey(seed), small_game(seed)
    replay = iso.Replay(game)
    for _ in range(150):
        world = game.levels[monkey.one("main", "main", "cellar")]
        what = monkey.one(*monkey.calls(world))
        if what[0] not in ("art.tile", "map.add_image_layer", "map.background="):  # only for show
            attempt(world, *what)
        world.tick()
    replay.save(tmp_path / "replay.world")
    played = iso.Replay.load(tmp_path / "replay.world", rules).play()
    assert iso.fingerprint(played.levels["main"]) == iso.fingerprint(game)


def test_a_tower_that_is_given_a_speed_does_not_chase():
    world = iso.World(16, 4)
    armed = iso.UnitKind(sprite=SOLDIER.sprite, building=True, weapon=iso.Weapon())
    tower, _ = world.units.spawn(armed, (2.5, 2.5)), world.units.spawn(SOLDIER, (6, 2), team=1)
    world.units.speed[:] = 3
    world.advance(1)
    assert world.units.position[tower].tolist() == [2.5, 2.5]


def test_a_building_blocks_the_floor_that_is_laid_under_it():
    world = iso.World(8, 8)
    world.units.spawn(iso.UnitKind(sprite=SOLDIER.sprite, building=True), (3.5, 3.5))
    deck = world.map.add_floor()
    deck.ground[:], deck.height[:] = 0, 0.2
    world.tick()
    assert np.argwhere(~world.walkable(floor=1)).tolist() == [[3, 3]]
