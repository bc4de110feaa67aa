"""The window's attributes, chords, settings, the options screen, translation and listed saves."""

import json
import os
import shutil
import struct
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest

import isolume as iso
import make_template
from helpers import GREEN, RED, count, plain_world
from isolume.app.window import Window, placement
from isolume.formats.world import database
from isolume.ui import translation
from stage import Stage, click, keys


def nothing(game, hud):
    pass


def options(game, hud):
    return game.options_screen() or None


class Caster(Stage):
    def setup(self):
        self.input.bind("cast", "c", "pad_y")
        self.audio.music_volume = 0.3


@pytest.fixture
def file(play):
    return iso.user_file("Stage", "player-settings.json")


def test_a_playtest_follows_its_window_and_keeps_an_assigned_ratio(stage):
    test = stage(nothing)
    window, test.renderer.pixel_ratio = test.game.window, 2
    window.size = 400, 300
    assert test.picture().shape == (300, 400, 4) and test.renderer.pixel_ratio == 2
    window.resolution = 160, 90
    assert test.picture().shape == (90, 160, 4)
    assert placement((160, 90), (500, 300)) == (10, 15, 480, 270)
    assert placement((160, 90), (80, 80)) == (0, 17, 80, 45)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("size", (0, 5), "size must be"),
        ("size", "big", "size must be"),
        ("fullscreen", "yes", "fullscreen must be True or False"),
        ("monitor", 3, "monitor must be"),
        ("resolution", (1.5, 2), "resolution must be"),
        ("cursor", "hnd", "did you mean 'hand'"),
        ("cursor", np.zeros((300, 300, 3), int), "of the cursor must be"),
        ("icon", "gone.png", "cannot read the image gone.png"),
        ("fulscreen", True, "did you mean 'fullscreen'"),
    ],
)
def test_a_bad_value_for_the_window_is_named(name, value, cause):
    with pytest.raises(iso.Error, match=cause):
        setattr(Window((64, 64)), name, value)


def test_a_game_keeps_attributes_of_its_own_by_the_new_names(play):
    class Old(Stage):
        settings = "mine"

        def setup(self):
            self.window = "glass"

    test = play(Old(nothing))
    test.run(0.1)
    assert (test.game.settings, test.game.window) == ("mine", "glass")


def test_a_chord_counts_instead_of_its_last_control(stage):
    test = stage(nothing)
    input, seen = test.game.input, test.game.seen
    input.bind("save", "control+s")
    input.bind("save_as", "control+shift+s", "left_trigger+pad_a", "mouse_back")
    input.bind("next", "wheel_down")
    for presses, actions in [
        ("right_control+s", {"save"}),
        ("control+shift+s", {"save_as"}),
        ("s", {"down"}),
        ("left_trigger+pad_a", {"save_as"}),
        ("mouse_back", {"save_as"}),
    ]:
        seen.clear()
        test.press(presses)
        assert seen - {"add", "assign"} == actions
    seen.clear()
    test.scroll(-0.5)
    assert not seen
    test.scroll(-0.5)
    assert seen == {"next"} and input._wheel_is_bound()
    assert [input.label(action) for action in ("save", "next")] == ["Ctrl+S", "Wheel down"]
    for binding in "control+", "ctrl+s", "wheel_up+a", "shift", 5:
        with pytest.raises(iso.Error, match=r"control|chord"):
            input.bind("bad", binding)


def test_what_is_chosen_in_the_options_is_there_in_the_next_run(play, file):
    test = play(Caster(options), (800, 600))
    click(test, "vsync")
    keys(test, "pad_down pad_down pad_a pad_down pad_a pad_right_bumper")
    test.game.hud.focus = "music_volume"
    test.run(0.03)
    keys(test, "pad_right pad_right pad_b")
    assert test.game.results == [True]
    game = play(Caster(options)).game
    assert (game.window.vsync, game.hud.scale) == (False, 1.25)
    assert game.audio.music_volume == pytest.approx(0.4)
    click(test, "reset")
    assert test.game.audio.music_volume == 0.3
    assert json.loads(file.read_text()) == {"vsync": False, "hud_scale": 1.25}


@pytest.mark.parametrize(
    ("presses", "cast", "up"),
    [
        ("x", ("x", "pad_y"), "w"),
        ("w", ("w", "pad_y"), "c"),
        ("enter", ("enter", "pad_y"), "w"),
        ("right_control+x", ("control+x", "pad_y"), "w"),
        ("left_shift", ("left_shift", "pad_y"), "w"),
        ("mouse_forward", ("mouse_forward", "pad_y"), "w"),
        ("wheel", ("wheel_up", "pad_y"), "w"),
        ("left_trigger+pad_b", ("left_trigger+pad_b", "c"), "w"),
        ("escape", ("c", "pad_y"), "w"),
        ("wait", ("c", "pad_y"), "w"),
    ],
)
def test_rebinding(play, presses, cast, up):
    test = play(Caster(options), (640, 480), fps=2)
    keys(test, "q")
    click(test, "bindings", 4)
    {"wheel": lambda: test.scroll(1), "wait": lambda: test.run(7)}.get(
        presses, lambda: test.press(presses)
    )()
    keys(test, "f1 f2")
    assert (test.game.hud.focus, test.game.results, test.game.seen) == ("bindings", [], set())
    bindings = play(Caster(nothing), (8, 8)).game.input.bindings
    assert (bindings["cast"], bindings["up"][0]) == (cast, up)


@pytest.mark.parametrize(
    "content", [b"{", b"\xff\x00", b"[1]", b"", b"[" * 100_000, b" " * 2_000_000], ids=len
)
def test_a_damaged_file_gives_the_defaults_and_is_kept(play, file, content, capsys):
    file.write_bytes(content)
    test = play(Caster(nothing), (8, 8))
    test.run(0.1)
    assert not test.game.settings and file.read_bytes() == content
    assert "player-settings.json" in capsys.readouterr().err
    test.game.settings["hints"] = False
    test.run(0.1)
    assert json.loads(file.read_text()) == {"hints": False}
    assert file.with_name("player-settings.damaged-1.json").read_bytes() == content


def test_one_bad_value_leaves_the_others(play, file, capsys):
    bad = {
        "volume": 7,
        "size": "big",
        "bindings": {"cast": ["nope"]},
        "language": "xx",
        "quality": 3,
    }
    file.write_text(json.dumps(bad | {"music_volume": 0.9, "monitor": 5, "own": [1]}))
    game = play(Caster(nothing), (8, 8)).game
    assert dict(game.settings) == {"music_volume": 0.9, "monitor": 5, "own": [1]}
    assert (game.audio.volume, game.audio.music_volume) == (1, 0.9)
    assert len(capsys.readouterr().err.splitlines()) == len(bad)
    for name, value in [*bad.items(), ("own", object()), ("own", "x" * 2_000_000)]:
        with pytest.raises(iso.Error, match=f"{name}|nope|own"):
            game.settings[name] = value
    assert game.settings["own"] == [1]


def test_settings_that_cannot_be_written_do_not_end_the_game(stage, file, capsys):
    test = stage(nothing)
    file.mkdir()
    test.game.settings["volume"] = 0.5
    test.run(0.2)
    assert test.game.audio.volume == 0.5 and len(capsys.readouterr().err.splitlines()) == 1


def write_catalogue(path, words):
    words = {"": "Content-Type: text/plain; charset=UTF-8\n"} | words
    texts = [text.encode() + b"\0" for text in (*words, *words.values())]
    starts = 28 + 8 * len(texts) + np.cumsum([0, *map(len, texts)])
    table = b"".join(
        struct.pack("<2I", len(t) - 1, at) for t, at in zip(texts, starts, strict=False)
    )
    head = struct.pack("<7I", 0x950412DE, 0, len(words), 28, 28 + 8 * len(words), 0, 0)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(head + table + b"".join(texts))


def test_the_engines_words_and_a_games_are_translated(stage, tmp_path, monkeypatch):
    monkeypatch.setattr(translation, "_catalogues", [])
    monkeypatch.setenv("LANGUAGE", "en")
    folder = tmp_path / "de/LC_MESSAGES"
    write_catalogue(
        folder / "isolume.mo", {"Continue": "Weiter", "English": "Deutsch", "Space": "Leertaste"}
    )
    write_catalogue(folder / "messages.mo", {"coin\0coins": "Münze\0Münzen"})
    test = stage(options, locales=tmp_path)
    click(test, "language")
    keys(test, "down enter")
    assert (
        test.game.settings["language"] == "de"
        and translation.languages(tmp_path)["de"] == "Deutsch"
    )
    test = stage(lambda game, hud: hud.dialogue("Hello"), locales=tmp_path)
    click(test, "Weiter")
    test.game.input.bind("jump", "space")
    assert (test.game.results, test.game.input.label("jump")) == (["Continue"], "Leertaste")
    assert [iso.translate("coin", "coins", n) for n in (1, 2)] == ["Münze", "Münzen"]
    del test.game.settings["language"]
    assert [iso.translate(text) for text in ("Continue", "")] == ["Continue", ""]
    write_catalogue(broken := tmp_path / "fr/LC_MESSAGES/messages.mo", {})
    broken.write_bytes(b"broken")
    with pytest.raises(iso.Error, match="cannot read the translations"):
        test.game.settings["language"] = "fr"


def test_the_template_has_every_word():
    assert make_template.TEMPLATE.read_text("utf-8") == make_template.template()


class Saver(iso.Game):
    title, saves_in_draw = "Saver", False

    def draw(self):
        super().draw()
        self.renderer.canvas.rect((0, 0, 999, 999), (1, 0, 0))
        if self.saves_in_draw:
            self.save("drawn")


def test_saves_are_listed_without_being_loaded(play, monkeypatch):
    test = play(Saver(plain_world(color=GREEN)), (320, 180), quality="low")
    game = test.game
    assert game.saves() == []
    test.picture()
    game.save("a.b", {"hero": "Wren"})
    game.saves_in_draw = True
    assert count(test.picture(), RED) == 320 * 180
    game.load("a.b")
    folder = iso.user_file("Saver", "x").parent
    shutil.copy(Path(__file__).parents[1] / "formats/worlds/1/save.world", folder / "old.world")
    (folder / "cut.world").write_bytes((folder / "drawn.world").read_bytes()[:5000])
    for age, name in enumerate(["old", "cut"]):
        os.utime(folder / f"{name}.world", (0, 1e9 - age))
    monkeypatch.setattr(database, "_rows", None)
    saves = game.saves()
    assert [save.slot for save in saves] == ["drawn", "a.b", "old", "cut"]
    assert [save.summary for save in saves] == [None, {"hero": "Wren"}, None, None]
    assert saves[2].thumbnail is None and saves[2].time == datetime.fromtimestamp(1e9, UTC)
    for save in saves[:2]:
        assert save.thumbnail.shape == (144, 256, 4) and count(save.thumbnail, GREEN) == 144 * 256
    for summary in object(), "x" * 70_000:
        with pytest.raises(iso.Error, match="a summary"):
            game.save("a.b", summary)
