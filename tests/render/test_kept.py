"""The kept picture, and the units that are kept on the GPU."""

from functools import partial

import numpy as np
import pytest

import isolume as iso
from helpers import BLUE, GREEN, RED, SIZE, at, count, pixel_of, plain_world, solid, stand
from isolume.render.lighting import light_pass, relight, sprite_shadows
from isolume.render.passes import sprite_groups, sprite_segment
from isolume.render.passes.sprite_store import SpriteStore
from isolume.render.porthole import PortholePass

MIDDLE = 16, 16


def rich_world(kind):
    random, world = np.random.default_rng(0), iso.World(80, 80)
    map, (y, x) = world.map, np.indices((80, 80))
    map.height[:] = (2.5 - np.hypot(x - 34, y - 45) * 0.4).clip(0)
    map.wall[36, 30:46], map.occluder[36, 30:40], map.fluid[:, 46:48] = 2, True, iso.Fluid.WATER
    map.ground[40:42] = world.art.texture("dirt")
    for name in "house", "oak", "rock", "torch":
        map.scenery.add(name, random.uniform(28, 52, (5, 2)))
    for place in random.uniform(30, 50, (4, 2)):
        world.add(iso.Lamp(place, radius=4))
    ids = world.units.spawn(iso.UnitKind(radius=0, sight=7), random.uniform(35, 45, (6, 2)))
    world.units.follow(ids, random.uniform(30, 50, (6, 3, 2)), loop=True)
    world.units.attach(ids[0], iso.Lamp(radius=3))
    if kind == "floors":
        deck, world.hero = map.add_floor(), ids[0]
        deck.ground[38:44, 36:50], deck.height[38:44, 36:50] = world.art.texture("planks"), 3
        deck.wall[38, 36:50] = 0.6
        world.add(iso.Lamp((42, 41), floor=1))
    if kind == "art":
        blinking = np.hstack([solid(RED, 40, 70), solid(BLUE, 40, 70)])
        frames = {"idle": iso.Animation([0, 1], fps=3)}
        tile = world.art.tile(iso.Sprite.load(blinking, frame_size=(40, 70), animations=frames))
        map.add_image_layer().tile[39:41, 44:49] = world.art.tile(solid(GREEN, 64, 32, 200))
        map.add_image_layer().tile[42, 36:44:3] = tile
    if kind == "fog":
        world.eyes, world.sight_mode = 0, "fog"
    return world


def change(world, camera, random):
    """Do one thing that a game might, near the middle of the picture."""
    map, units, place = world.map, world.units, random.uniform(33, 47, 2)
    floor = map.floors[random.integers(len(map.floors))]
    tiles = np.s_[int(place[1]) : int(place[1]) + 2, int(place[0]) : int(place[0]) + 2]
    values = {"height": [0, 0.4, 3.5], "wall": [0, 3], "fluid": [0, 1, 2], "light": [-1, 0]}
    values |= {"ground": [-1, 0], "occluder": [0, 1]}
    match random.integers(14):
        case 0:
            camera.zoom = random.choice([0.1, 0.25, 0.4, 0.63, 1])
        case 1:
            camera.turn()
        case 2:
            world.hour = random.choice([0, 7, 12, 17.5, 22])
        case 3 | 4:
            name = random.choice(list(values))
            floor[name][tiles] = random.choice(values[name])
        case 5:
            map.scenery.add(random.choice(["house", "rock", "oak"]), place)
        case 6:
            map.scenery.remove(random.choice(map.scenery.ids))
        case 7:
            world.add(iso.Lamp(place, radius=3, floor=floor.number))
        case 8:
            units.position[random.choice(units.ids)] = place
        case 9 if map.image_layers:
            map.image_layers[1].tile[tiles] = random.integers(3)
        case 9 | 10:
            world.advance(0.4)
        case _:
            camera.pan(random.uniform(-70, 70, 2) + (camera.to_screen((40, 40)) - (160, 120)) / 2)


@pytest.fixture(scope="module")
def fresh():
    with iso.Renderer(SIZE) as renderer:
        yield renderer


def drawn_afresh(fresh, world, camera):
    fresh._scenes._scenes.clear()  # a scene shares nothing with the last but the atlas
    fresh._scenes._drawn_at.clear()
    fresh.draw(world, camera)
    return fresh.read().astype(int)


@pytest.mark.parametrize("kind", ["plain", "floors", "art", "fog"])
def test_after_any_changes_the_picture_is_as_if_drawn_afresh(
    renderer, fresh, kind, seed=0, steps=40
):
    renderer.quality = fresh.quality = "medium"
    world, camera, random = rich_world(kind), iso.Camera((40, 40), 0.4), np.random.default_rng(seed)
    for step in range(steps):
        change(world, camera, random)
        world.advance(0.35)  # for as long as fog and roofs take to fade
        renderer.draw(world, camera)
        wrong = abs(renderer.read() - drawn_afresh(fresh, world, camera)).max(axis=2) > 6
        assert wrong.sum() <= 30, step  # the edge of a triangle may round the other way


@pytest.mark.parametrize("kind", ["plain", "floors"])
def test_light_and_picture_scroll_into_view_as_if_drawn_afresh(renderer, fresh, kind, request):
    world, camera = rich_world(kind), iso.Camera((24, 22), 0.63)
    world.hour = 17.5
    for each in renderer, fresh:
        each.quality = "medium"
        each.resize((328, 232))  # which is not whole cells
        request.addfinalizer(partial(each.resize, SIZE))
    for step in range(20):
        camera.pan([(9, 50), (-60, 5), (55, -40)][max(step - 5, 0) // 5])
        renderer.draw(world, camera)
        if step % 2:
            wrong = abs(renderer.read() - drawn_afresh(fresh, world, camera)).max(axis=2) > 6
            assert wrong.sum() <= 30, step


@pytest.mark.parametrize("kind", ["floors", "art"])
def test_relighting_some_cells_gives_the_picture_that_relighting_all_does(renderer, kind):
    renderer.quality, world, random = "medium", rich_world(kind), np.random.default_rng(0)
    for step in range(8):
        world.hour = (17.5, 22)[step % 2]
        world.advance(2)
        carrier = world.units.position[world.units.ids[0]]
        camera = iso.Camera(carrier, random.choice([0.2, 0.63, 1]), step // 2)
        renderer.draw(world, camera)
        renderer.draw(world, camera)
        picture = renderer.read().astype(int)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(relight, "MAX_TRACKED_LAMPS", 0)
            patch.setattr(sprite_shadows, "MAX_TRACKED", 0)
            renderer.draw(world, camera)
        assert (abs(renderer.read() - picture).max(axis=2) > 4).sum() <= 10, step


def test_a_window_follows_a_step_of_the_hour_over_several_frames(renderer, fresh, monkeypatch):
    renderer.quality = fresh.quality = "medium"
    world, camera, shares = rich_world("plain"), iso.Camera((40, 40), 0.4), []
    world.hour = 18.5
    renderer.draw(world, camera)
    before = last = renderer.read()
    monkeypatch.setattr(renderer, "_loading_seconds", 1.0)
    world.hour += 1 / 64
    for _ in range(9):
        renderer.draw(world, camera)
        shares.append((last != (last := renderer.read())).any(axis=2).mean())
    after = drawn_afresh(fresh, world, camera)
    assert max(shares) < 0.35 and (after != before).any(axis=2).mean() > 0.5
    assert (after != renderer.read()).any(axis=2).mean() < 0.005


def test_the_porthole_is_drawn_only_where_it_changes_the_picture(renderer, monkeypatch):
    renderer.quality, world, skipped = "medium", rich_world("floors"), 0
    for place in np.random.default_rng(0).uniform(25, 58, (12, 2)):
        world.units.position[world.hero], camera = place, iso.Camera(place, 0.63)
        renderer.draw(world, camera)
        renderer.draw(world, camera)
        picture, calls = renderer.read().astype(int), renderer.stats.draw_calls
        with monkeypatch.context() as patch:
            patch.setattr(PortholePass, "_covered_part", lambda *given: given[2].box)
            renderer.draw(world, camera)
        assert (abs(renderer.read() - picture).max(axis=2) > 12).sum() <= 10, place
        skipped += calls < renderer.stats.draw_calls
    assert 0 < skipped < 12


def test_soft_scenery_is_blended_once_where_only_part_of_it_has_something_behind(draw):
    world, blinking = plain_world(), np.hstack([solid(RED, 20, 20)] * 2)
    frames = {"idle": iso.Animation([0, 1])}
    world.map.scenery.add(world.art.sprite(solid(BLUE, 100, 100, alpha=153)), MIDDLE)
    alone = draw(world)
    sprite = iso.Sprite.load(blinking, frame_size=(20, 20), animations=frames)
    world.map.scenery.add(sprite, (14.5, 15.5))
    picture = draw(world)
    assert count(picture, (102, 0, 153)) == (picture != alone).any(axis=2).sum() == 400


def test_what_stands_still_is_not_drawn_again_for_water_wind_lamps_or_a_small_pan(renderer):
    renderer.quality, world, camera = "medium", rich_world("plain"), iso.Camera((40.1, 40.1), 0.4)
    world.hour = 22
    world.units.detach(world.units.ids)
    world.units.stop(world.units.ids)
    renderer.draw(world, camera)
    first, whole = renderer.read(), renderer.stats.instances
    world.advance(0.3)
    renderer.draw(world, camera)
    assert (renderer.read() != first).any(axis=2).mean() > 0.05
    camera.pan((2, 1))
    renderer.draw(world, camera)
    camera.pan((2, 1))
    renderer.draw(world, camera)
    assert renderer.stats.instances < whole / 5


@pytest.mark.parametrize("zoom", [1, 0.1])
def test_a_unit_that_goes_straight_on_needs_no_upload_and_one_that_turns_only_its_own(
    draw, renderer, zoom
):
    world = plain_world(200)
    places = np.c_[np.full(300, 14.0), np.linspace(13, 19, 300)]
    ids = stand(world, places, speed=1)
    world.units.follow(ids, np.add(places, (100, 0))[:, None])
    for _ in range(3):
        world.advance(0.5)
        draw(world, zoom=zoom)
    assert renderer.stats.uploaded_bytes == 0
    world.units.team[ids[::20]] = 1
    world.advance(0.5)
    draw(world, zoom=zoom)
    assert 15 * 32 <= renderer.stats.uploaded_bytes <= 15 * 36


@pytest.mark.parametrize("zoom", [0.6, 0.1])
def test_units_are_where_the_world_has_them_whatever_they_do(renderer, fresh, zoom):
    random, world, camera = np.random.default_rng(0), plain_world(64), iso.Camera((32, 32), zoom)
    units, fresh.quality, world._clock.ticks = world.units, renderer.quality, 10**9
    world.map.height[20:30, 20:44] = np.arange(10)[:, None] * 0.3
    kinds = [iso.UnitKind(sprite=name, radius=0, speed=4) for name in ("soldier", "goblin")]
    for step in range(40):
        if step % 8 == 0:
            ids = units.spawn(kinds[step % 3 % 2], random.uniform(20, 44, (200, 2)), team=step % 5)
            units.follow(ids, random.uniform(5, 60, (200, 3, 2)), loop=True)
        some = random.choice(units.ids, 20, replace=False)
        match random.integers(8):
            case 0:
                units.stop(some)
            case 1:
                units.play(some, "attack")
            case 2:
                units.remove(some)
            case 3:
                camera.pan(random.uniform(-60, 60, 2))
        world.advance(random.choice([0.01, 1 / 60, 0.1, 1.5]))
        renderer.draw(world, camera)
        wrong = abs(renderer.read() - drawn_afresh(fresh, world, camera)).max(axis=2) > 6
        assert wrong.mean() < 0.02, step  # a 64th of a pixel may snap a unit to the next pixel
        assert set(renderer.units_in()) == set(fresh.units_in())


def test_the_soft_edge_of_kept_scenery_blends_over_a_unit_that_comes_behind_it(draw):
    world, pixel = plain_world(), pixel_of((15, 15.5, 0.5), MIDDLE)
    world.map.scenery.add(world.art.sprite(solid(BLUE, 100, 100, alpha=153)), MIDDLE)
    unit = stand(world, (30, 30))
    alone = draw(world)
    world.units.position[unit] = 15, 15.5
    assert at(draw(world), pixel) == (102, 0, 153)
    assert at(draw(world), (200, 60)) == at(alone, (200, 60)) == (40, 40, 193)
    world.units.position[unit] = 30, 30
    np.testing.assert_array_equal(draw(world), alone)


def test_more_samples_smooth_the_edges_of_terrain(draw, renderer):
    world = plain_world(color=GREEN)
    world.map.wall[16, 16], world.map.wall_texture[:] = 1, world.art.texture(solid(RED))
    for samples in 1, 4:
        renderer.quality = iso.Quality(shadows=False, samples=samples)
        picture = draw(world)
        assert count(picture, GREEN) > 70_000
        assert (((picture[..., 0] > 20) & (picture[..., 1] > 20)).sum() > 40) == (samples > 1)


def test_a_crowd_that_coasts_in_and_out_of_fog_is_as_if_drawn_afresh(renderer, fresh):
    """So many are shared among threads, and are points that come in order of place."""
    random, world, camera = np.random.default_rng(0), plain_world(128), iso.Camera((64, 64), 0.04)
    renderer.quality = fresh.quality = "medium"
    places, world.sight_mode = random.uniform(10, 118, (30_000, 2)), "fog"
    ids = stand(world, places, team=1, speed=2, sight=0)
    world.units.follow(ids, (places + 9)[:, None])
    stand(world, (64, 64), sight=40)
    world.eyes = 0
    for _ in range(3):
        world.advance(0.35)
        renderer.draw(world, camera)
    assert len(renderer.units_in()) > sprite_groups.MAX_UNSORTED_POINTS
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sprite_groups, "MAX_UNSORTED_POINTS", len(ids))
        wrong = abs(renderer.read() - drawn_afresh(fresh, world, camera)).max(axis=2) > 6
    assert wrong.mean() < 0.002
    assert set(renderer.units_in()) == set(fresh.units_in())


def test_lamps_leave_no_seam_where_two_strips_of_the_light_meet(renderer, fresh, monkeypatch):
    monkeypatch.setattr(light_pass, "MERGE_COST", 0)  # as a large picture's strips are not joined
    renderer.quality = fresh.quality = "medium"
    world, camera = plain_world(64), iso.Camera((25, 25))
    world.hour = 23
    world.add(iso.Lamp((32, 29), radius=20, flicker=0))
    for _ in range(7):
        camera.pan((64, 64))
        renderer.draw(world, camera)
    assert abs(renderer.read() - drawn_afresh(fresh, world, camera)).max() <= 3


@pytest.mark.parametrize("radius", [0, 0.3])
@pytest.mark.parametrize("formation", ["crowd", "box"])
def test_units_that_are_led_while_they_coast_are_drawn_as_if_all_were_checked(
    renderer, fresh, radius, formation
):
    world, camera = plain_world(48), iso.Camera((18, 18), 0.6)
    world.map.nav[14:19, 17] = iso.Nav.IMPASSABLE
    places = np.indices((4, 4)).reshape(2, -1).T * 0.9 + 13
    ids, fresh.quality = world.units.spawn(iso.UnitKind(radius=radius), places), renderer.quality
    world.units.move_to(ids, (24, 22), formation=formation)
    for tick in range(90):
        world.advance(1 / 60 + 1e-9)
        renderer.draw(world, camera)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(SpriteStore, "_only_moved", lambda *_: False)
            fresh.draw(world, camera)
        assert abs(renderer.read() - fresh.read().astype(int)).max() <= 2, tick


def test_the_quick_update_of_a_crowd_gives_the_records_that_the_full_one_does(renderer, fresh):
    random, world, camera = np.random.default_rng(1), plain_world(96), iso.Camera((48, 48), 0.15)
    units, fresh.quality, world.sight_mode = world.units, renderer.quality, "fog"
    world.map.height[20:30, 20:44], world.map.height[64:, 64:] = np.arange(10)[:, None] * 0.3, 0.4
    kind = iso.UnitKind(radius=0, speed=4, sight=0)
    ids = units.spawn(kind, random.uniform(2, 94, (1500, 2)), team=random.integers(0, 2, 1500))
    stand(world, (48, 48), sight=30)
    world.eyes = 0
    changes = [
        lambda some: units.follow(some, random.uniform(2, 94, (len(some), 3, 2)), loop=True),
        lambda some: units.stop(some[:50]),
        lambda some: units.play(some[:50], "walk"),
        lambda some: units.team.__setitem__(some[:50], 1),
        lambda some: units.heading.__setitem__(some[:50], 1),
        lambda some: units.spawn(iso.UnitKind(radius=0, sight=0, flies=True), [(40, 50)] * 9),
        lambda some: units.position.__setitem__(some[:50], random.uniform(2, 94, (50, 2))),
        lambda some: units.set_sprite(some[:50], "goblin"),
        lambda some: units.outline.__setitem__(some[:9], 1),
        lambda some: (units.remove(some[:50]), units.spawn(kind, random.uniform(2, 94, (20, 2)))),
        lambda some: camera.pan((90, 20)),
        lambda some: None,
    ]
    for step, change in enumerate(changes * 3):
        change(random.permutation(units.ids)[: len(ids) // 2])
        world.advance(random.choice([1, 1, 2, 9]) / 60)
        for each, least in (renderer, 1), (fresh, len(ids) * 2):
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(sprite_segment, "MIN_CROWD", least)
                each.draw(world, camera)
        quick, full = (each._scenes[world]._sprites.store.records for each in (renderer, fresh))
        assert (quick == full).all(), step
