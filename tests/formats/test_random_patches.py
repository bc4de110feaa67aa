"""Random play on a random level, whose author then changes it at random."""

import numpy as np
import pytest

import busy
import isolume as iso
from monkey import SIZES, Monkey
from test_stress import SEEDS, assert_sane, attempt

LAYERS = "wall", "height", "nav", "speed", "light"
REFUSALS = "off the new map", "nowhere left to stand"


def make_calls(world, seeds, ticks=0):
    """Each call has its own seed, so leaving one out changes little else."""
    for seed in seeds:
        monkey = Monkey(seed)
        attempt(world, *monkey.one(*monkey.calls(world)))
        for _ in range(monkey.one(0, ticks)):
            world.tick()


def version(seed, number):
    """Version 1 is the first. Each later one drops some of its calls and adds others."""
    rules, random = iso.Rules(), np.random.default_rng([seed, number])
    rules.script(busy.wound)
    width, height = SIZES[seed % len(SIZES)]
    grows = number > 1 and seed % 5 == 0

    @rules.level
    def main():
        world = iso.World(width + 17 * grows, height, tick_rate=10, rules=rules)
        for _ in range(seed // 2 % 3 + (number > 1 and seed % 7 == 0)):
            world.map.add_floor()
        make_calls(world, calls)
        return world

    calls = [(seed, 1, n) for n in range(50) if number == 1 or random.random() < 0.85]
    calls += [(seed, number, n) for n in range(15 * (number > 1))]
    return rules


def reloaded(world, rules, path):
    iso.save(world, path)
    return iso.load(path, rules)


@pytest.mark.parametrize("seed", [*SEEDS[8:], 30, 91])
def test_a_random_game_takes_random_patches(seed, tmp_path):
    world, path = iso.new_game(version(seed, 1)), tmp_path / "a.world"
    for number in 2, 3:
        make_calls(world, [(seed, -number % 9, n) for n in range(50)], ticks=2)
        base, new = (iso.new_game(version(seed, each)).map for each in (number - 1, number))
        same = reloaded(world, version(seed, number - 1), path)
        assert iso.fingerprint(same) == iso.fingerprint(world)
        try:
            patched = reloaded(world, rules := version(seed, number), path)
        except iso.Error as error:
            assert any(reason in str(error) for reason in REFUSALS)
            return
        tiles = np.s_[:, : base.size[0]]
        has_walls = any(kind.wall for each in (world, patched) for kind in each.units.kinds)
        for name in LAYERS[has_walls:]:  # a unit that is a wall takes its tile with it
            played = np.asarray(world.map[name])
            wanted = np.where(played != base[name], played, new[name][tiles])
            assert np.array_equal(patched.map[name][tiles], wanted), name
        twin = reloaded(patched, rules, path)
        for floor in range(len(twin.map.floors)):
            assert np.array_equal(twin.walkable(floor=floor), patched.walkable(floor=floor))
        for each in patched, twin:
            each.advance(1)
            assert_sane(each)
        assert iso.fingerprint(twin) == iso.fingerprint(patched)
        world = patched
