"""Each end against a bad other end."""

import pickle
import random
import socket
import ssl
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial

import msgspec
import numpy as np
import pytest
import trustme
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.server import serve

import isolume as iso
from fuzzing import damaged
from isolume.core.reading import blaming
from isolume.formats.world.packing import Decompressor, compress
from isolume.net import listener
from isolume.net import server as server_module
from isolume.net.protocol import Snapshot, Update, decode, encode
from isolume.net.replica import Replica
from parties import KIND, SPRITE, field, hello, request
from waiting import PATIENCE


def farewell(party, connection):
    def read():
        with pytest.raises(ConnectionClosed) as closed:
            while True:
                connection.recv()
        return closed.value.rcvd.reason

    return party.meanwhile(read)


@pytest.mark.parametrize(
    ("messages", "reason"),
    [
        ([], "never said hello"),
        ([hello(protocol=99)], "speaks protocol 2 and the client 99"),
        (["text"], "malformed"),
        ([pickle.dumps(print)], "malformed"),
        ([hello(), b"\xc1"], "malformed"),
        ([hello(), b"\x95\xa4Emit\x01\x90\xa1a\x81\xa1a" + b"\x91" * 50_000], "malformed"),
        ([hello(), encode(["Use", 1, [1 << 63], 1.0])], "malformed"),
        ([hello(), bytes(140_000)], "exceeds limit"),
        ([hello(), *[request("Stop", 0, [])] * 3000], "too many orders"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_client_is_dropped_with_a_reason_and_the_others_play_on(
    party, monkeypatch, messages, reason
):
    client = party.open(field(32)).join(key="good")
    if not messages:
        monkeypatch.setattr(listener, "HELLO_TIMEOUT", 0.1)
    connection = party.raw(max_queue=None)
    with suppress(ConnectionClosed):
        for message in messages:
            connection.send(message)
    assert reason in farewell(party, connection)
    party.settle()
    assert client.player in party.server.players


@pytest.mark.parametrize(("edits", "reason"), [(False, "silent"), (True, "too slow")])
def test_a_client_that_stops_reading_is_dropped(party, monkeypatch, edits, reason):
    """The server is impatient with that one alone, or a busy machine would fail the other too."""
    serve, send, deaf = listener.serve, listener.Peer.send, set()

    def ping_often(connection, request):
        if request.path == "/deaf" and not edits:  # with edits, its backlog must give it away
            connection.ping_interval, connection.ping_timeout = 0.1, 0.5

    def send_early(peer, data):
        if peer.hello.key != "deaf":
            return send(peer, data)
        deaf.add(peer)
        peer.outbox.append((time.monotonic() - (PATIENCE - 0.5) * edits, data))

    monkeypatch.setattr(listener, "serve", partial(serve, process_request=ping_often))
    monkeypatch.setattr(listener.Peer, "send", send_early)
    world, noise = field(256), np.random.default_rng(0).random((256, 256))
    client = party.open(world, timeout=PATIENCE).join(key="good")
    party.raw(hello("deaf"), path="/deaf", max_queue=1)

    def is_dropped():
        if edits:
            world.map.light[:] = world.map.height[:] = world.map.wall[:] = noise
        return bool(deaf) and list(party.server.players) == [client.player]

    party.until(is_dropped)
    assert deaf.pop().gone[1].startswith(reason)
    party.settle()
    assert client.connected


def test_a_web_page_cannot_connect(party):
    assert party.open(field(32)).server.url.startswith("ws://127.0.0.1:")
    with pytest.raises(InvalidStatus, match="403"):
        party.raw(origin="http://localhost")


def test_a_proxy_does_not_open_a_server_that_has_no_token(party):
    forwarded = {"additional_headers": {"X-Forwarded-For": "192.0.2.1"}}
    assert "needs a token" in farewell(party, party.open(field(32)).raw(hello(), **forwarded))
    party.open(field(32), token="word").raw(hello(token="word"), max_queue=None, **forwarded)
    party.until(lambda: len(party.server.players) == 1)


def test_any_other_address_needs_a_token_that_outlasts_a_restart(party, monkeypatch, tmp_path):
    monkeypatch.setattr(server_module, "is_loopback", lambda server_socket: False)
    address, token = party.open(field(32), save=tmp_path / "game.world").server.url.split("#")
    assert len(token) == 32
    for wrong in address, f"{address}#{token[:-1]}é":
        with pytest.raises(iso.Error, match="token is wrong or missing"):
            party.join(wrong)
    party.server.close()
    assert party.open(field(32), save=tmp_path / "game.world").server.url.endswith(token)
    assert party.join().player == 1


def test_tls(party):
    authority = trustme.CA()
    serving, trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.create_default_context()
    authority.issue_cert("127.0.0.1").configure_cert(serving)
    authority.configure_trust(trusting)
    assert party.open(field(32), tls=serving).server.url.startswith("wss://")
    with pytest.raises(iso.Error, match="certificate verify failed"):
        party.join()
    assert party.join(tls=trusting).connected


def test_a_full_server_and_a_dropped_player_hear_why(party):
    client = party.open(field(32), most_players=1).join()
    with pytest.raises(iso.Error, match="the server is full"):
        party.join()
    party.server.drop(client.player, "be\x1b[2Jgone")
    with pytest.raises(iso.Error, match=r"the server says: be \[2Jgone$"):
        party.until(lambda: False)


def test_a_port_that_is_taken_or_dead_is_an_error():
    with socket.socket() as taken:
        taken.bind(("127.0.0.1", 0))
        port = taken.getsockname()[1]
        with pytest.raises(iso.Error, match="cannot listen"):
            iso.Server(field(32), port=port)
        with pytest.raises(iso.Error, match="cannot join"):
            iso.Client(f"ws://127.0.0.1:{port}", key="")
    with pytest.raises(iso.Error, match="written like"):
        iso.Client("127.0.0.1", key="")


@contextmanager
def impostor(message):
    def answer(connection):
        connection.recv()
        connection.send(message)
        list(connection)

    with serve(answer, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}"


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("hello", "malformed"),
        (pickle.dumps(print), "malformed"),
        (encode(Update(0, 0, 0, b"", b"")), "before its level"),
        (encode([0, 0, 0, b"", b"", [], [0, 0], [1, 0, 1, "main", b"junk", b""]]), "damaged"),
    ],
)
def test_a_bad_server_is_an_error(message, cause):
    with impostor(message) as url, pytest.raises(iso.Error, match=cause):
        iso.Client(url, key="")


def test_a_damaged_update_is_refused_or_harmless(party, draw):
    world = field(32)
    world.map.scenery.add(SPRITE, [(3, 3), (9, 4)])
    world.add(iso.WallUp((2, 2, 1, 1)))
    world.flags.set((2, 2), 0)
    world.units.attach(world.units.spawn(KIND, [(9, 9), (7, 7)], team=1), iso.Lamp())
    world.projectiles.launch((8, 3), (9, 3), sprite=SPRITE, speed=0.01)
    world.burst(iso.Effect(), (8, 8))
    connection = party.open(world).raw(hello())
    update = party.meanwhile(lambda: decode(connection.recv(), Update))
    snapshot, changes = Decompressor()(update.snapshot), Decompressor()(update.changes)
    dice, refused = random.Random(0), 0
    for round in range(150):
        if round % 3:
            parts = decode(snapshot, Snapshot)
            rows, part = (
                dice.choice(list(parts.tables.values())),
                dice.choice(["attributes", "poses"]),
            )
            data = bytearray(getattr(rows, part) or b"\0")
            data[dice.randrange(len(data))] = dice.choice([1, 127, 255])
            setattr(rows, part, bytes(data))
            wrong = {"snapshot": compress(encode(parts))}
        else:
            wrong = {"changes": compress(damaged(changes, dice))}
        replica = Replica(update.welcome, world.rules)
        try:
            with blaming("server"):
                replica.apply(msgspec.structs.replace(update, **wrong))
        except iso.Error:
            refused += 1
            continue
        for interpolator in replica.interpolators.values():
            interpolator.move(0.5)
        replica.world._visibility.tick()  # kernels check bounds in tests
        if round % 10 == 1:
            draw(replica.world, (8, 8))
    assert 30 < refused < 150


def test_a_server_outlives_a_failing_script_and_restarts_from_its_save(party, tmp_path, caplog):
    @(world := field()).rules.script
    def slip(world, event):
        raise KeyError("typo")

    world.after(0, slip, repeat=True)
    client = party.open(world, save=(path := tmp_path / "game.world")).join()
    party.until(lambda: world.time > 0.5)
    assert caplog.text.count("a script failed") == 1
    with pytest.raises(iso.Error, match="its server saves"):
        iso.save(client.world, tmp_path / "mine.world")
    party.server.close()
    for _ in range(3):
        with iso.Server(world, port=0, save=path) as again:
            assert again.world.time == world.time


def test_a_server_outlives_a_failed_joining_and_data_that_cannot_be_saved(party, tmp_path, caplog):
    @(world := field()).rules.script
    def joining(world, event):
        world.units["player"][world.units.spawn(KIND, [(9, 9)][event.data["player"] - 1])] = 1

    party.open(world, save=tmp_path / "game.world", save_every=0.02).join()
    with pytest.raises(iso.Error, match="could not take"):
        party.join(key="second")
    world.data["bad"] = object()
    world.emit("flag", data={"region": "north"})
    party.until(lambda: "plain data" in caplog.text)
    party.settle()
    del world.data["bad"]
