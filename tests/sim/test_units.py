import numpy as np
import pytest

import isolume as iso

KIND = iso.UnitKind(radius=0)


@pytest.fixture
def units():
    units = iso.World(16, 16).units
    units.spawn(KIND, [(1, 1), (2, 2), (3, 3)], team=[0, 1, 1])
    return units


def test_an_id_raises_once_its_unit_is_gone_even_if_the_row_is_used_again(units):
    units.remove([1, 1])
    newcomer = units.spawn(KIND, (9, 9))
    assert units._table.used == len(units) == 3
    assert units.alive([0, 1, newcomer, -1, 77]).tolist() == [True, False, True, False, False]
    for call in units.remove, units.stop, units.position.__getitem__:
        with pytest.raises(iso.Error, match="no unit 1"):
            call(1)


def test_columns_read_and_assign_by_id(units):
    units.position[[0, 2], 0] += 5
    units.team[1] = 3
    units.remove(0)
    assert units.position[:].tolist() == [[2, 2], [8, 3]]
    assert units.team[units.ids].tolist() == [3, 1]
    assert units.of_kind(KIND).tolist() == [1, 2]


def test_a_games_own_column_has_its_default_in_old_new_and_reused_rows(units):
    gold = units.add_column("gold", int, default=7)
    gold[2] = 100
    units.remove(2)
    units.spawn(KIND, np.ones((200, 2)))
    assert (units["gold"][:] == 7).all()
    assert len(gold) == 202


def test_empty_batches_do_nothing(units):
    none = units.spawn(KIND, np.zeros((0, 2)))
    for call in units.stop, units.remove, lambda ids: units.follow(ids, (1, 1)):
        call(none)
        call([])
    assert len(units) == 3


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda u: u.spawn(KIND, (17, 1)), r"\(17, 1\) is off the 16x16 map"),
        (lambda u: u.spawn(KIND, (np.nan, 1)), "finite"),
        (lambda u: u.spawn(KIND, (1, 2, 3)), r"shape \(3,\)"),
        (lambda u: u.spawn(KIND, (1, 1), team=16), "team runs from 0 to 15"),
        (lambda u: u.spawn("soldier", (1, 1)), "UnitKind"),
        (lambda u: u.spawn(iso.UnitKind(sprite="solder"), (1, 1)), "did you mean 'soldier'"),
        (lambda u: u.follow([0, 1], np.ones((3, 2, 2))), r"\(2, k, 2\)"),
        (lambda u: u.follow(0.5, (1, 1)), "whole numbers"),
        (lambda u: u.play(0, "dance"), "no animation is called 'dance'"),
        (lambda u: u.position.__setitem__((0, 1), 99), "off the"),
        (lambda u: u.speed.__setitem__(0, -1), "speed runs"),
        (lambda u: iso.UnitKind(speed=np.inf), "speed must be"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(units, call, cause):
    with pytest.raises(iso.Error, match=cause):
        call(units)
    assert units.position[:].tolist() == [[1, 1], [2, 2], [3, 3]]


def test_a_column_with_an_operator_stands_for_all_of_it():
    units = iso.World(8, 8).units
    ids = units.spawn(iso.UnitKind(), [(1, 1), (2, 2)], team=[0, 1])
    units.add_column("gold", int, 3)
    units.health -= [0, 95]
    units["gold"] *= 2
    assert units.ids[(units.team == 1) & (units.health < 10)].tolist() == [ids[1]]
    assert units["gold"][:].tolist() == [6, 6]
    with pytest.raises(iso.Error, match="health runs from 0"):
        units.health -= 50


def test_lamps_and_bursts_that_keep_changing_do_not_pile_up():
    world = iso.World(8, 8)
    fading, steady = world.units.spawn(iso.UnitKind(), [(1, 1), (2, 2)])
    world.units.attach(steady, smoke := iso.Effect(style="smoke"))
    for step in range(50):
        world.units.attach(fading, lamp := iso.Lamp(brightness=step / 50))
        world.burst(iso.Effect(size=1 + step / 9), (1, 1))
        world.advance(0.7)
    table, glows = world.units._table, world._unit_store.attachments
    assert (glows[table["lamp"][fading]], glows[table["effect"][steady]]) == (lamp, smoke)
    assert len(glows) == 3 and len(world._remains.effects) <= 3


def test_a_named_kind_is_still_found_after_its_numbers_change():
    units = iso.World(8, 8).units
    guard = units.spawn(iso.UnitKind(name="guard", health=50), (1, 1))
    nameless = units.spawn(iso.UnitKind(health=50), (2, 2))
    assert units.of_kind(iso.UnitKind(name="guard", health=60)).tolist() == [guard]
    assert units.of_kind(iso.UnitKind(health=50)).tolist() == [nameless]
    assert not len(units.of_kind(iso.UnitKind(health=60)))


def test_of_kind_takes_several_kinds_and_teams():
    units, (a, b, c) = iso.World(8, 8).units, (iso.UnitKind(name=name) for name in "abc")
    for kind in a, b, c:
        units.spawn(kind, [(1, 1)] * 3, team=[0, 1, 15])
    assert units.of_kind([a, c]).tolist() == [0, 1, 2, 6, 7, 8]
    assert units.of_kind(b, 15).tolist() == [5]
    assert units.of_kind((a, b), team=[0, 1]).tolist() == [0, 1, 3, 4]
    assert not len(units.of_kind([]))
    with pytest.raises(iso.Error, match="kind"):
        units.of_kind([a, "b"])
