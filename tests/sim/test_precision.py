"""Small steps add up, however large the value that they change."""

import numpy as np
import pytest

import isolume as iso
from isolume.formats.world.document import build, describe
from isolume.net import tables
from isolume.sim.visibility.memory.map_copy import same_numbers


@pytest.mark.parametrize("health", [100, 1e6, 1e9])
def test_one_point_a_second_counts_at_any_health(health):
    world = iso.World(8, 8)
    unit = world.units.spawn(iso.UnitKind(health=health), (2.5, 2.5))
    shrine = world.add(iso.Heal((0, 0, 8, 8), amount=-1))
    world.advance(2)
    world.units.damage(unit, 0.25)
    world = build(describe(world), world.rules)
    assert health - world.units.health[unit] == pytest.approx(2.25, abs=1e-4)
    world.replace(shrine, iso.Heal((0, 0, 8, 8), amount=1))
    world.advance(1)
    assert health - world.units.health[unit] == pytest.approx(1.25, abs=1e-4)


def test_a_client_is_sent_every_digit_of_health():
    world = iso.World(8, 8)
    world.units.damage(world.units.spawn(iso.UnitKind(health=1e9), (1, 1)), 0.25)
    (sender := tables.TableReplicator(table := world.units._table)).refresh()
    new = sender.select(shown=np.array([0]), known=np.array([False]))
    sent = sender.delta(np.zeros(0, int), same_numbers, new)
    record, clips = tables.attribute_dtype(table), np.arange(len(world.art._clips))
    _, looks = tables.read_rows(table, record, sent, world.map._bounds, clips)
    assert looks["health"].tolist() == [1e9 - 0.25]


def test_blows_that_add_up_to_its_health_kill_a_unit():
    units = iso.World(8, 8).units
    unit = units.spawn(iso.UnitKind(health=1), (1, 1))
    assert [len(units.damage(unit, 0.1)) for _ in range(10)] == [0] * 9 + [1]


def test_the_slowest_turn_and_the_lowest_acceleration_do_not_stall():
    world = iso.World(256, 8, tick_rate=1000)
    turning = world.units.spawn(iso.UnitKind(turn_rate=0.001), (4, 2))
    racing = world.units.spawn(iso.UnitKind(speed=200, acceleration=0.001), (4, 6))
    world.units.heading[:] = 4, 0
    world.units.steer([turning, racing], (1, 0))
    world.units._table["pace"][racing] = 100  # as after a day of speeding up
    world.advance(0.5)
    assert np.degrees(world.units.heading[turning] - 4) == pytest.approx(0.0005, rel=1e-3)
    assert world.units._table["pace"][racing] - 100 == pytest.approx(0.0005, rel=1e-3)
