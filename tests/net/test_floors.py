"""Floors, as a client sees them."""

import numpy as np

import isolume as iso
from parties import KIND, field
from storeys import lay


def bridged():
    world = field(48)
    lay(world, 1, np.s_[7:10, 10:24], np.r_[0.5:2.5:0.5, [2.5] * 10])
    return world


def test_a_client_gets_floors_and_their_edits_and_nobody_behind_a_deck(party):
    world = bridged()
    hidden = world.units.spawn(KIND, (20.5, 8.5), team=1, floor=1)
    client = party.open(world).join()
    hero = client.world.hero
    world.teleport(hero, (20.5, 8.5))
    world.map.floors[1].speed[8, 15] = 2
    party.settle()
    assert not client.world.units.alive(hidden)
    for name, layer in world.map.floors[1].layers.items():
        assert np.array_equal(client.world.map.floors[1][name], layer), name
    lay(world, 2, np.s_[7:10, 22:24], 5)
    world.add(iso.Link((21.5, 8.5), floor=1, to=(22.5, 8.5), to_floor=2))
    party.until(lambda: len(client.world.map.floors) == 3 and client.world.hero is not None)
    party.settle()
    assert client.world.find_path((8, 8), (23, 8), goal_floor=2) is not None
    client.world.units.move_to(hero, (23, 8), floor=2)
    party.until(lambda: client.world.units.z[hero] == 5)
    assert world.units.floor[hero] == 2


def test_a_predicted_hero_stays_on_the_deck_all_the_way_up(party):
    client = party.open(bridged()).join()
    units, hero, heights = client.world.units, client.world.hero, []

    def has_crossed():
        units.steer(hero, (1, 0))
        heights.append(float(units.z[hero]))
        return units.position[hero, 0] > 18

    party.until(has_crossed)
    assert heights[-1] == 2.5 and np.diff(heights).min() > -0.2


def test_a_player_can_order_an_escort_and_a_hold_and_is_stopped_by_a_gate(party):
    world = field(48)
    world.add(iso.Gate((14, 0, 1, 48), team=5))
    client = party.open(world).join()
    hero, squire = (
        client.world.hero,
        world.units.spawn(KIND, (5, 8), team=world.units.team[client.world.hero]),
    )
    world.units["player"][squire] = client.player
    party.until(lambda: client.world.units.alive(squire))
    assert client.world.find_path((8, 8), (20, 8)) is None
    client.world.units.escort(squire, hero)
    client.world.units.move_to(hero, (20, 8))
    party.until(lambda: party.events(client, "blocked") and world.units.position[squire, 0] > 10)
    assert world.units.position[hero, 0] < 14
    client.world.units.hold(squire)
    party.until(lambda: world.units._table["holding"].any())
