"""The demo's story with two players."""

import numpy as np
import pytest

import isolume as iso
from isolume.demo import quest, valley
from isolume.demo.adventure import Orders
from isolume.demo.kinds import ELDER, FOLK, GUARD, HERO, HORDE, KING
from isolume.demo.party import squad


@pytest.fixture
def players(party):
    party.open(valley.build())
    return [party.join(key=key) for key in ("first", "second")]


def stage(world):
    return quest.story(world)["stage"]


def test_soldiers_follow_their_own_player_and_are_freed_when_that_one_leaves(party, players):
    units, (first, second) = party.world.units, players
    guards = units.spawn(GUARD, units.position[[first.world.hero] * 2], FOLK)
    units["player"][guards] = 1, 2
    party.settle()
    assert first.world.units.ids[
        Orders().selectable(first.world, first.world.units.ids)
    ].tolist() == [
        first.world.hero,
        guards[0],
    ]
    party.leave(second)
    first.world.units.move_to(first.world.hero, (45, 41))
    party.until(lambda: (units["player"][guards] == 1) & (units.position[guards][:, 0] > 40))
    party.join(key="second")
    party.settle()
    assert (units._table["lamp"][units._table.rows(guards)] < 0).all()


def test_the_king_and_a_hero_can_fall_together(party, players):
    world, dungeon = party.world, party.world.levels["dungeon"]
    quest.advance(dungeon, "king", "throne")
    hero = world.teleport(players[0].world.hero, (24, 28), "dungeon")
    dungeon.units.damage([hero, *dungeon.units.of_kind(KING)], 10_000)
    party.until(lambda: stage(players[1].world) == "crystal")
    assert dungeon.units.of_kind(HERO).tolist() == [hero]
    assert quest.story(players[1].world)["targets"]["main"] == [[*quest.place_of(world, "portal")]]


def test_the_night_begins_again_if_the_elder_falls(party, players):
    world, units = party.world, party.world.units
    world.after(0, quest.send_wave, {"wave": 3})
    party.until(lambda: stage(world) == "siege")
    horde = len(units.of_team(HORDE))
    units.damage(units.of_kind(ELDER), 10_000)
    party.until(lambda: "begins again" in quest.story(world)["note"])
    assert len(units.of_team(HORDE)) <= horde - sum(quest.WAVES[3])
    assert len(units.of_kind(ELDER)) == 1 and len(squad(world)) == quest.SMALLEST_SQUAD


def test_a_features_data_stays_on_the_server(party, players):
    world, client = party.world, players[0]
    world.add(iso.Trigger((0, 0, 99, 99), on="stay", team=FOLK))
    world.units.position[client.world.hero] = np.add(quest.place_of(world, "Captain"), 0.6)
    party.settle()
    client.world.use(client.world.hero)
    party.until(lambda: bool(party.events(client, "said")))
    assert party.events(client, "spoke")[0].data.keys() == {"feature", "name", "says"}
    assert "answer" not in party.events(client, "said")[0].data
    assert not party.events(client, "trigger")
