"""Players, their units and their orders."""

import random

import numpy as np
import pytest

import isolume as iso
from isolume.net.protocol import Update, decode
from parties import KIND, START, field, hello, request


def test_a_client_gives_the_orders_of_a_world_of_its_own(party):
    world = party.open(field()).world
    client = party.join(predict=False)
    units, hero = client.world.units, client.world.hero
    units.steer(hero, (1000, 0))
    party.until(lambda: units.position[hero][0] > 10)
    row = units._table.rows(hero)
    assert world.units._table["motion"][row, 0] == pytest.approx(0.1)
    before = units.position[hero]
    party.step()
    assert units.position[hero] - before == pytest.approx(units._table["motion"][row], abs=1e-5)
    units.stop(hero)
    party.until(lambda: not world.units.moving(hero))
    units.move_to(hero, (12, 12))
    party.until(lambda: party.events(client, "arrived"))
    quarry = world.units.spawn(KIND, (15, 12), team=1)
    party.settle()
    assert units.position[hero] == pytest.approx(world.units.position[hero], abs=0.002)
    units.chase(hero, quarry)
    party.until(lambda: units.position[hero][0] > 14)
    units.stop(hero)
    units.face(hero, (14, 0))
    party.until(lambda: units.heading[hero] < -1)
    units.patrol(hero, [(15, 14), (15, 12)])
    party.until(lambda: units.position[hero][1] > 13)


def test_a_steered_hero_answers_at_once_and_ends_where_the_server_has_it(party):
    world = field()
    world.map.wall[:, 11] = 2
    client = party.open(world).join()
    units, hero = client.world.units, client.world.hero
    party.settle()
    units.steer(hero, (1, 0))
    for _ in range(40):  # and the server has not ticked once
        client.world.tick()
    assert 10.5 < units.position[hero][0] <= 11
    assert world.units.position[hero].tolist() == list(START)
    party.until(lambda: world.units.position[hero][0] > 10.5)
    units.steer(hero, (0, 1))
    party.until(lambda: world.units.position[hero][1] > 10)
    world.units._teleport(hero, (40, 40))
    party.until(lambda: units.position[hero][0] == pytest.approx(40, abs=0.01))
    units.stop(hero)
    party.until(lambda: not world.units.moving(hero))
    party.until(lambda: abs(units.position[hero] - world.units.position[hero]) < 0.002)
    assert not units._table["motion"].any()


def test_a_client_cannot_change_its_world(party):
    client, other = party.open(field()).join(), party.join()
    world, hero = client.world, client.world.hero
    party.settle()
    for wrong, cause in [
        (lambda: world.units.heal(hero, 5), "units.heal is for the server"),
        (lambda: world.units.position.__setitem__(hero, (1, 1)), "unit.position is for"),
        (lambda: world.flags.set(START, 0), "for the server"),
        (lambda: world.emit("died", hero), "start with 'player.'"),
        (lambda: world.emit("player.say", data={"text": "a" * 200_000}), "past the limit"),
    ]:
        with pytest.raises(iso.Error, match=cause):
            wrong()
    world.units.steer(other.world.hero, (1, 0))
    party.until(lambda: party.events(client, "refused"))
    world.units.move_to([hero, other.world.hero], [(20, 9), (9, 20)])  # as a dragged box would
    party.until(lambda: party.world.units.moving(hero))
    assert not party.world.units.moving(other.world.hero)


def test_the_server_checks_each_order(party):
    world = party.open(field()).world
    hidden = int(world.units.spawn(KIND, (90, 90), team=1))
    connection = party.raw(hello(), max_queue=None)
    first = party.meanwhile(lambda: decode(connection.recv(), Update))
    visit, hero = first.welcome.visit, [first.hero]

    def refusal():
        while not (refusals := decode(connection.recv(), Update).refusals):
            pass
        return refusals[0]

    connection.send(request("Steer", visit + 1, hero, direction=(1, 0)))
    for name, units, fields, cause in [
        ("Steer", [hidden], {"direction": (1, 0)}, "none of those"),
        ("Steer", [12345], {"direction": (1, 0)}, "none of those"),
        ("Steer", hero, {"direction": (np.nan, 0)}, "finite"),
        ("Steer", hero, {"direction": [(1, 0), (0, 1)]}, "does not fit"),
        ("Steer", hero, {"way": (1, 0)}, "not the fields"),
        ("MoveTo", hero, {"goal": (-5, 1e6)}, "off the"),
        ("MoveTo", hero, {"goal": (5, 5), "formation": "blob"}, "no formation"),
        ("Patrol", hero, {"points": [(5, 5)] * 33}, "length of a patrol"),
        ("Chase", hero, {"targets": [hidden]}, "not in sight"),
        ("Follow", hero, {"waypoints": [(90, 90)]}, "not an order that a player"),
        ("Damage", hero, {"amount": 1}, "not an order that a player"),
        ("Use", hero, {"reach": 50}, "reach"),
        ("Emit", hero, {"name": "died", "data": {}}, "start with"),
        ("Emit", hero, {"name": "player.say", "data": {"a": b"bytes"}}, "plain data"),
    ]:
        connection.send(request(name, visit, units, **fields))
        assert cause in party.meanwhile(refusal)
    assert world.units.position[[hidden, *hero]].tolist() == [[90, 90], list(START)]
    for _ in range(40):
        connection.send(request("MoveTo", visit, hero, goal=(120, 120), queue=True))
    assert "orders waiting" in party.meanwhile(refusal)


def test_a_games_own_messages_go_both_ways(party, caplog):
    world = field()

    @world.rules.script
    def say(world, event):
        world.units.spawn(KIND, START)
        world.emit("said", data={"by": event.data["player"], "text": event.data["text"]})

    world.when("player.say", say, repeat=True)
    replay = iso.Replay(world)
    talker, listener = party.open(world).join(), party.join()
    talker.world.emit("player.say", data={"text": "hi", "player": listener.player})
    party.until(lambda: party.events(listener, "said"))
    assert party.events(listener, "said")[0].data == {"by": talker.player, "text": "hi"}
    assert not party.events(listener, "player.say")

    talker.world.emit("player.say")
    with pytest.raises(iso.Error, match="could not handle"):
        party.until(lambda: False)
    assert "KeyError" in caplog.text
    party.leave(talker)
    party.until(lambda: party.events(listener, "left"))
    assert iso.fingerprint(replay.play()) == iso.fingerprint(world)


def test_a_game_decides_who_gets_which_units(party):
    world = field()

    @world.rules.script
    def joining(world, event):
        number = event.data["player"]
        ids = world.units.spawn(KIND, [(40 * number, 5), (40 * number, 6)], team=number)
        world.units["player"][ids] = number

    red, blue = party.open(world).join(name="red"), party.join(name="blue")
    party.settle()
    assert party.server.players == {1: "red", 2: "blue"}
    for client in red, blue:
        assert client.world.eyes == client.player
        assert client.world.units.ids.tolist() == client.units.tolist()
    red.world.units.move_to(red.units, [(42, 5), (42, 9)])
    party.until(lambda: np.allclose(world.units.position[red.units], [(42, 5), (42, 9)]))


def test_a_player_who_comes_back_has_the_same_hero_and_nobody_else_does(party):
    world = party.open(field()).world
    first = party.join(key=None)
    hero = first.world.hero
    first.world.units.steer(hero, (1, 0))
    party.until(lambda: world.units.moving(hero))
    party.leave(first)
    assert not world.units.moving(hero)
    assert party.join(key="another").world.hero != hero
    assert party.join(key=None).world.hero == hero
    assert party.join(key=None).world.hero != hero  # a second window


def test_clients_carry_on_when_the_server_restarts_from_its_save(party, tmp_path):
    save = tmp_path / "game.world"
    client = party.open(field(), save=save).join()
    hero, port = client.world.hero, int(party.server.url.rsplit(":")[-1])
    party.world.units.position[hero] = 30, 30
    party.settle()
    party.world.units.position[hero] = 90, 90
    party.server.close()
    party.server = None
    party.until(lambda: not client.connected)
    party.open(field(), save=save, port=port)
    party.until(lambda: client.world.units.position[hero].tolist() == [90, 90])
    assert (client.player, client.world.hero, len(party.world.units)) == (1, hero, 1)
    assert client.world.explored()[30, 30]


def test_a_level_is_never_taken_for_a_save(tmp_path):
    iso.save(world := field(), level := tmp_path / "level.world")
    before = level.read_bytes()
    with pytest.raises(iso.Error, match="not a server's save"):
        iso.Server(world, port=0, save=level)
    assert level.read_bytes() == before
    with pytest.raises(iso.Error, match="No such file"):
        iso.Server(world, port=0, save=tmp_path / "nowhere" / "game.world")


def test_no_order_that_decodes_can_stop_the_server(party, caplog, tmp_path):
    world, dice = party.open(field(32)).world, random.Random(0)
    connection = party.raw(hello(), max_queue=None)
    first = party.meanwhile(lambda: decode(connection.recv(), Update))
    own = world.units.spawn(iso.UnitKind(sprite=KIND.sprite), [(9, 9), (31.9, 0)]).tolist()
    world.units["player"][own] = 1
    numbers = [0.0, 1e-300, 0.5, 7.0, 20.0, 32.0, 32.0, -1.0, 1e9, 1e308, np.nan]

    def some(values):
        return dice.choices(values, k=dice.choice([0, 1, 1, 1, 2, 3]))

    for _ in range(400):
        ids, formation = [first.hero, *own, -1, 1 << 40], dice.choice(["crowd", "box", "wedge"])
        head = first.welcome.visit, some(ids)
        points = some([(dice.choice(numbers), dice.choice(numbers)) for _ in range(3)])
        points = dice.choice([points, points, points[:1] and points[0], "text", None, {"a": 1}])
        name, fields = dice.choice(
            [
                ("Steer", {"direction": points}),
                ("Face", {"points": points}),
                ("MoveTo", {"goal": points, "queue": dice.random() < 0.5, "formation": formation}),
                ("Patrol", {"points": points, "formation": formation}),
                ("Chase", {"targets": some(ids), "reach": some(numbers)}),
                ("Use", {"reach": dice.choice(numbers)}),
            ]
        )
        connection.send(request(name, *head, **fields))
        party.step()
    assert (list(party.server.players), caplog.text) == ([1], "")
    iso.save(world, tmp_path / "game.world")
    assert len(iso.load(tmp_path / "game.world").units) == 3
