"""A server's file, and data that a client may have chosen."""

import pytest

import isolume as iso
from parties import field


def nested(depth):
    return "x" if depth == 0 else [nested(depth - 1)]


def test_nothing_else_saves_to_the_file_of_a_running_server(tmp_path):
    path, link = tmp_path / "game.world", tmp_path / "link.world"
    link.symlink_to(path)
    with iso.Server(field(16), port=0, save=path) as server:
        for name in path, link:
            with pytest.raises(iso.Error, match="another server keeps its game"):
                iso.Server(field(16), port=0, save=name)
            with pytest.raises(iso.Error, match="a running server keeps its game"):
                iso.save(field(16), name)
        server.world.data["gold"] = 100
        iso.save(server.world, path)
    with iso.Server(field(16), port=0, save=path) as server:
        assert server.world.data["gold"] == 100


def test_a_server_that_cannot_start_lets_go_of_its_file(tmp_path):
    with iso.Server(field(16), port=0) as first, pytest.raises(iso.Error, match="cannot listen"):
        iso.Server(field(16), port=int(first.url.split(":")[-1]), save=tmp_path / "game.world")
    iso.Server(field(16), port=0, save=tmp_path / "game.world").close()
    assert iso.load(tmp_path / "game.world").map.size == (16, 16)


@pytest.mark.parametrize("home", ["shared", "log"])
def test_no_message_stops_play_or_saves(party, tmp_path, home, caplog, monkeypatch):
    monkeypatch.setattr("isolume.net.faults._reported_at", -1e9)
    world = field(16)

    @world.rules.script
    def trusting(world, event):
        chat, text = world.data.setdefault(home, {"good": 1}), event.data["text"]
        chat[event.data["key"]] = text**9 if isinstance(text, int) else text

    world.when("player.say", trusting, repeat=True)
    client = party.open(world, save=tmp_path / "game.world", save_every=0.05).join()
    for key, text in ("deep", nested(32)), (0.5, "a"), (None, "b"), ("big", 999), ("ok", nested(9)):
        client.world.emit("player.say", data={"key": key, "text": text})
    party.until(lambda: "ok" in world.data.get(home, ()))
    party.settle()
    party.server.save()
    kept = {"good": 1, "ok": nested(9)}
    assert iso.load(tmp_path / "game.world", world.rules).data[home] == kept
    assert client.world.data.get(home) == (kept if home == "shared" else None)
    assert ["at most 16 deep" in x.data["reason"] for x in party.events(client, "refused")] == [
        True
    ]
    assert "left out of saves" in caplog.text
