"""One call does work in proportion to what it concerns. These count work, and never time."""

import sys

import numpy as np
import pytest

import isolume as iso
from isolume.formats.world.document import build, describe
from logged import GHOST, rules


def lines_run(work):
    count, before = 0, sys.gettrace()

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(before)
    return count


def spot(n):
    return 20 + n % 20 * 2, 20 + n // 20 * 2


def waits(world, count):
    for unit in world.units.spawn(GHOST, np.ones((count, 2))):
        world.when("poke", "log", units=unit, repeat=True)
        world.when(f"other {unit}", "log")
    return lambda: (world.emit("poke", 0), world.tick())


def timers(world, count):
    for n in range(count):
        world.after(100 + n, "log")
    return lambda: world.cancel(world.after(50, "log"))


def names(world, count):
    for n in range(count):
        world.add(iso.Marker((1, 1), name=str(n)))
    return lambda: world.remove(world.add(world.features[world.features.named("3")]))


def kinds(world, count):
    for n in range(count):
        sprite = iso.Sprite.load(np.full((2, 2, 4), (n % 256, n // 256, 0, 255), np.uint8))
        kind = iso.UnitKind(sprite=sprite, radius=0)
        world.units.spawn(kind, (1, 1))

    def work():
        world.units.of_kind(kind)
        world.units.spawn(kind, (2, 2))
        world.projectiles.launch((9, 9), (9, 9))
        world.tick()

    return work


def attachments(world, count):
    for n, unit in enumerate(world.units.spawn(GHOST, np.ones((count, 2)))):
        world.units.attach(unit, lamp := iso.Lamp(height=n / 10))
    return lambda: world.units.attach(0, lamp)


def features(world, count):
    """A lamp, a trigger and an NPC each change among many of their own and of other classes."""
    unit = world.units.spawn(GHOST, (1, 1))
    for n in range(count):
        world.add(iso.Trigger((*spot(n), 1, 1), on=("enter", "use")[n % 2]))
        world.add(iso.Npc(spot(n), kind=GHOST))
        world.add(iso.Lamp(spot(n)))

    def work():
        world.replace(3, iso.Lamp((5, 5)))
        world.replace(1, iso.Trigger((5, 5, 1, 1)))
        world.replace(2, iso.Npc(spot(0), kind=GHOST, says="Hello"))
        world.usable(unit)
        world.features.of(iso.Spawner)
        world.tick()

    return work


def actions(world, count):
    world.flags.set((1, 1), 0)
    for _ in range(count):
        world.add(iso.WallUp((1, 1, 1, 1), flag=1))
    return lambda: world.remove(world.add(iso.WallUp((2, 2, 1, 1), flag=1)))


def levels(world, count):
    for n in range(count // 4):
        world.levels.add(str(n), last := iso.World(2, 2))
    return lambda: last.name


@pytest.mark.parametrize(
    "prepare", [waits, timers, names, kinds, attachments, features, actions, levels]
)
def test_a_call_does_no_more_work_among_many_than_among_few(prepare):
    def cost(count):
        work = prepare(iso.World(64, 64, rules=rules), count)
        work()
        return min(lines_run(work) for _ in range(3))

    assert cost(300) <= cost(10) + 20


def test_what_is_derived_from_one_class_outlives_a_change_to_another():
    world = iso.World(8, 8)
    heal, lamp = world.add(iso.Heal((1, 1, 1, 1))), world.add(iso.Lamp((1, 1)))
    before = world.features.of(iso.Trigger)
    world.replace(lamp, iso.Lamp((2, 2)))
    assert world.features.of(iso.Trigger) is before
    world.replace(heal, iso.Lamp((3, 3)))
    assert list(before) == [heal] and not world.features.of(iso.Trigger)
    assert list(world.features.of(iso.Lamp)) == [heal, lamp]


def test_named_follows_every_change():
    world = iso.World(8, 8)
    first, second = (world.add(iso.Marker(name=name)) for name in "ab")
    world.replace(first, iso.Marker(name="b"))
    assert world.features.named("b") == first
    world.replace(first, iso.Marker())
    assert (world.features.named("b"), world.features.named("")) == (second, first)
    with pytest.raises(iso.Error, match="no feature is called 'a'"):
        world.features.named("a")


def test_nothing_is_kept_of_what_was_cancelled_or_removed():
    world = iso.World(8, 8, rules=rules)
    unit = world.units.spawn(GHOST, (1, 1))
    for n in range(200):
        world.cancel(world.after(100, "log"))
        world.cancel(world.when(str(n), "log", units=unit))
        id = world.add(iso.Trigger((0, 0, 2, 2), on="stay", once=True, name=str(n)))
        world.tick()
        assert list(world._triggers.spent) == [id]
        world.remove(id)
    areas = world._triggers.index().areas()
    assert len(areas.ids) + len(areas.listed) < 5 and not world._triggers.spent
    assert not (world._scripts._timers._heap or world._scripts._waits._by_event)


def test_removing_one_at_a_time_seldom_copies_the_free_rows():
    units, copies = iso.World(8, 8).units, 0
    for id in units.spawn(GHOST, np.ones((500, 2))):
        before = units._table._free
        units.remove(id)
        copies += not np.shares_memory(before, units._table._free)
    assert copies < 12 and not len(units)


@pytest.mark.parametrize("seed", range(4))
def test_waits_hear_just_their_units_in_the_order_of_the_event(seed):
    world, random = iso.World(8, 8, rules=rules), np.random.default_rng(seed)
    ids = world.units.spawn(GHOST, np.ones((200, 2)))
    awaited = [random.choice(ids, size) for size in (1, 150, 3, 40, 0, 400)]
    for n, some in enumerate(awaited):
        world.when("poke", "log", {"name": n}, units=some, repeat=True)
    poked = [random.choice(ids, size) for size in (1, 5, 0, 90, 600)]
    for some in poked:
        world.emit("poke", some)
    world.tick()
    heard = [(n, 1, *some[np.isin(some, own)]) for some in poked for n, own in enumerate(awaited)]
    assert world.data["log"] == [entry for entry in heard if len(entry) > 2]


@pytest.mark.parametrize("seed", range(4))
def test_triggers_that_came_and_went_fire_as_those_of_a_loaded_world_do(seed):
    world, random = iso.World(64, 64, rules=rules), np.random.default_rng(seed)
    world.units.wander(world.units.spawn(iso.UnitKind(speed=200, radius=0), [(32, 32)] * 9), 30, 0)
    for n in range(150):
        area = *random.uniform(0, 50, 2), *random.uniform(1, 20, 2)
        on = ("enter", "leave", "stay")[n % 3]
        world.add(iso.Trigger(area, on=on, name=str(n), script="log"))
        if n % 3:
            world.remove(int(random.choice(list(world.features))))
        world.tick()
    world.data["log"] = []
    loaded = build(describe(world), rules)
    for each in world, loaded:
        each.advance(0.5)
    assert len(world.data["log"]) > 50 and loaded.data["log"] == world.data["log"]
