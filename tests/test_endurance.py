"""Long play, and scripts that fail. ENDURANCE=60 in the environment makes it an hour of play."""

import gc
import os
import tracemalloc
import weakref

import moderngl
import numpy as np
import pytest

import isolume as iso
from busy import SOLDIER, busy_world, rules
from helpers import SIZE, plain_world
from storeys import bridge_world

ROUNDS = 10 * int(os.environ.get("ENDURANCE", "1"))
GL_KINDS = (
    *(moderngl.Buffer, moderngl.Texture, moderngl.TextureArray, moderngl.Renderbuffer),
    *(moderngl.Framebuffer, moderngl.VertexArray, moderngl.Program),
)


def growth(step):
    """Bytes gained over ROUNDS steps, after as many to fill the caches."""
    sizes = []
    tracemalloc.start()
    try:
        for half in range(2):
            for number in range(ROUNDS):
                step(half * ROUNDS + number)
            gc.collect()
            sizes.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    return sizes[1] - sizes[0]


def gl_objects(renderer):
    gc.collect()
    renderer.ctx.gc()
    return sum(type(each) in GL_KINDS and each.ctx is renderer.ctx for each in gc.get_objects())


def test_long_play_leaves_memory_flat():
    world = iso.World(40, 40, rules=rules, tick_rate=10)
    world.add(iso.Spawner((0, 0, 40, 40), kind="soldier", cap=30, delay=0.5))
    world.add(iso.WallUp((20, 0, 1, 30)))
    world.add(iso.Heal((0, 0, 20, 20), amount=-30))
    world.eyes = 0
    world.after(0.5, "volley", {"by": 1}, repeat=True)
    world.when("hit", "wound", repeat=True)
    army = world.units.spawn(SOLDIER, np.full((12, 2), 30.0))

    def play(number):
        world.flags.toggle((20, 0), 0)
        world.units.move_to(army, world.random.uniform(24, 40, 2))
        world.when("arrived", "wound", units=(doomed := world.units.spawn(SOLDIER, (1, 1))))
        world.units.remove(doomed)
        world.advance(3)

    assert growth(play) < 100_000
    assert len(world._scripts.waits) < 4


def test_an_endless_war_on_a_bridge_leaves_memory_flat():
    world = bridge_world(tick_rate=10)
    units, bow = world.units, iso.Weapon(reach=5, projectile="arrow", splash=1, poison=1)
    kinds = [iso.UnitKind(weapon=weapon, health=20) for weapon in (bow, iso.Weapon(stun=0.3))]
    world.add(iso.Gate((10, 14, 1, 4), team=0, floor=1))
    world.watch(0)

    def fight(number):
        for team, (start, goal) in enumerate([((6, 16), (34, 16)), ((34, 16), (6, 16))]):
            squad = units.spawn(kinds[number % 2], world.random.random((6, 2)) + start, team)
            units.attack_move(squad, (20, 16), formation="line", floor=number % 2)
            units.patrol(squad, [goal, start], queue=True)
            units.rally(units.spawn(iso.UnitKind(wall=2, health=5), (20.5, 25.5), team), goal)
        world.advance(3)
        units.damage(units.ids[world.random.random(len(units)) < 0.5], 99)

    assert growth(fight) < 100_000


def test_reloading_shaders_leaves_the_gpu_and_memory_flat(tmp_path):
    world, camera, counts = plain_world(), iso.Camera((16, 16)), []
    with iso.Renderer((32, 32), shaders=tmp_path) as renderer:
        renderer.post["tint.glsl"] = {}

        def edit(number):
            effect = f"vec4 effect(vec2 uv) {{ return vec4({number}.0 / 255.0); }}"
            (tmp_path / "tint.glsl").write_text(f'#include "lib/post.glsl"\n{effect}{" " * number}')
            assert renderer.reload_shaders() == bool(number)
            renderer.draw(world, camera)
            if number % ROUNDS == ROUNDS - 1:
                counts.append(gl_objects(renderer))

        assert growth(edit) < 100_000
    assert counts[0] == counts[1]


def test_changing_levels_leaves_the_gpu_and_memory_flat(tmp_path):
    iso.save(busy_world(), tmp_path / "slot.world")
    counts = []
    with iso.Renderer((32, 32)) as renderer:

        def change(number):
            world = iso.load(tmp_path / "slot.world", rules)
            for level in "cellar", "main":
                world.teleport(world.hero, (5, 5), level)
                renderer.draw(world := world.levels.current, iso.Camera((5, 5)))
            if number % ROUNDS == ROUNDS - 1:
                counts.append(gl_objects(renderer))

        assert growth(change) < 200_000
    assert counts[0] == counts[1]


@pytest.mark.parametrize("size", [(1, SIZE[1]), (SIZE[0], 1), (1, 1)])
def test_a_picture_one_pixel_across(size):
    world = busy_world()
    with iso.Renderer(size, quality="high") as renderer:
        renderer.draw(world, iso.Camera(world.units.position[world.hero]))
        assert renderer.read().shape == (size[1], size[0], 4)
        assert renderer.pick(np.floor_divide(size, 2))
        assert renderer.ctx.error == "GL_NO_ERROR"


@pytest.mark.parametrize("caller", ["timer", "trigger", "event"])
def test_a_script_that_raises_lets_its_tick_finish_first(caller, tmp_path):
    own, heard = iso.Rules(), []

    @own.script
    def fail(world, event):
        raise ZeroDivisionError

    @own.script
    def hear(world, event):
        heard.extend(event.units)

    world = iso.World(8, 8, rules=own)
    walker, victim = world.units.spawn(SOLDIER, [(1, 1), (5, 5)])
    {
        "timer": lambda: world.after(0, fail),
        "trigger": lambda: world.add(iso.Trigger((0, 0, 2, 2), script="fail")),
        "event": lambda: world.when("died", fail),
    }[caller]()
    world.when("died", hear)
    world.units.damage(victim, 1000)
    replay = iso.Replay(world)
    with pytest.raises(ZeroDivisionError):
        world.advance(1)
    assert "died" in world.events
    assert (heard, world.units.ids.tolist()) == ([victim], [walker])
    iso.save(world, tmp_path / "after.world")
    loaded = iso.load(tmp_path / "after.world", own)
    for each in world, loaded:
        each.advance(0.5)
    assert iso.fingerprint(loaded) == iso.fingerprint(world) == iso.fingerprint(replay.play())


def test_dropped_worlds_are_freed_by_their_size_and_not_their_number():
    gc.disable()
    try:
        worlds = [weakref.ref(iso.World(1024, 1024)) for _ in range(20)]
        assert sum(each() is not None for each in worlds) < 8
    finally:
        gc.enable()


def test_nothing_that_is_cached_for_a_world_keeps_it_alive(play):
    class Game(iso.Game):
        def draw(self):
            super().draw()
            self.hud.minimap(self.world, self.camera, 20)

    player = play(Game(busy_world()), (32, 32))
    player.game.world.hero = None  # who might leave for the cellar
    player.game.world.units.sight[:] = 255
    player.run(0.05)
    old, player.game.world = weakref.ref(player.game.world), plain_world()
    player.run(0.05)
    gc.collect()
    assert old() is None
