"""Typing: into a field, and never into the game at the same time."""

import ctypes
import random
from unittest import mock

import pytest

import isolume as iso
from isolume.app import input_method
from isolume.ui import keystrokes
from isolume.ui.keystrokes import Keystroke, Keystrokes
from isolume.ui.line_editor import LineEditor
from stage import click, keys


def one_field(game, hud):
    game.text = hud.text_field(game.text, key="name", **game.options)
    if game.input.pressed("use"):
        game.seen.add("use, in draw")
    return game.text if hud.submitted else None


@pytest.fixture
def field(stage):
    return lambda text="", **options: stage(one_field, text=text, options={"focus": True} | options)


def test_a_field_takes_the_keys_from_the_game_only_while_it_has_the_focus(field):
    test = field(focus=False)
    test.type("f")
    assert (test.game.text, test.game.seen) == ("", {"use", "use, in draw"})
    for ending in "enter", "escape", "mouse_left":
        test.run(0.5)
        test.game.seen.clear()
        click(test, "name")
        test.press("end")
        test.type("wasd fp1")
        assert not test.game.seen and not test.game.paused and test.game.input._caret
        test.point((400, 400))
        test.press(ending)
        test.type("w")
        assert test.game.seen - {"click"} == {"up"} and not test.game.input._caret
    assert test.game.text == "wasd fp1" * 3 and test.game.results == ["wasd fp1"]


@pytest.mark.parametrize(
    ("presses", "result"),
    [
        ("backspace backspace", "one two thr|"),
        ("home delete right", "n|e two three"),
        ("shift+left shift+left", "one two thr|"),
        ("shift+left shift+left left", "one two thr|ee"),
        ("control+left control+left control+right", "one two| three"),
        ("control+backspace", "one two |"),
        ("control+a", "|"),
        ("control+shift+left control+x home control+v", "three|one two "),
        ("control+a control+c end shift+insert", "one two threeone two three|"),
        ("control+a delete control+z", "one two three|"),
        ("backspace control+z control+y", "one two thre|"),
    ],
)
def test_editing(field, presses, result):
    test = field("one two three")
    keys(test, presses)
    test.type("|")
    assert test.game.text == result


def test_shortcuts_follow_the_layout_and_the_system(field, monkeypatch):
    test = field("abc")
    test.game.input._key_labels["q"] = "a"  # as in France
    keys(test, "control+alt+q backspace control+q")
    test.type("x y")
    assert test.game.text == "x y"
    monkeypatch.setattr(keystrokes, "IS_MAC", True)
    monkeypatch.setitem(keystrokes.MODIFIERS, "command", keystrokes.MODIFIERS["super"])
    keys(test, "alt+backspace super+left control+a")
    test.type("|")
    assert test.game.text == "|x "


def test_the_caret_steps_over_whole_graphemes(field):
    test = field("ae\u0301👩\u200d🚀🇩🇪")
    keys(test, "backspace left backspace")
    assert test.game.text == "a👩\u200d🚀"


def test_what_is_pasted_fits_one_line_and_the_limit(field):
    test = field(max_length=6)
    test.game.input.clipboard = "a\r\nb\0\tce\u0301" + "x" * 1_000_000
    keys(test, "control+v")
    assert test.game.text == "a b c"


def test_a_secret_is_neither_shown_nor_copied(field):
    test = field("iiii", secret=True)
    before, test.game.text = test.picture(), "WWWW"
    assert (test.picture() == before).all()
    keys(test, "control+a control+c")
    assert not test.game.input.clipboard


def test_a_held_key_repeats_after_a_delay(field):
    test = field("x" * 40)
    test.hold("backspace")
    test.run(0.3)
    assert len(test.game.text) == 39
    test.run(0.7)
    assert 20 <= len(test.game.text) <= 23


def test_the_mouse_places_the_caret_and_selects(field):
    test = field("one two three")
    left, y = 16 + 8, test.widget("name")[1]
    face = test.game.hud._ui.skin.body
    x = [left + test.renderer.canvas.measure("one two three"[:n], **face)[0] for n in range(14)]
    test.drag((x[1], y), (x[3], y))
    test.type("ne")
    test.click((x[5], y))
    test.click((x[5], y))
    test.type("2")
    assert test.game.text == "one 2 three"


def test_tab_and_enter_pass_on_what_was_typed_in_one_frame(stage):
    def form(game, hud):
        with hud.panel(focus=True):
            game.texts = [hud.text_field(text, key=n) for n, text in enumerate(game.texts)]
            return hud.button("Go") or None

    test = stage(form, texts=["", ""])
    test.game.input.feed_text("ab")
    test.hold("tab")
    test.release("tab")
    test.game.input.feed_text("cd")
    test.point(test.widget("Go"))  # a mouse that is brushed does not stop the typing
    test.type(" s\n")
    assert (test.game.texts, test.game.results) == (["ab", "cd s"], [])
    keys(test, "enter up shift+tab")
    assert (test.game.results, test.game.hud.focus) == ([True], 0)


def test_a_gamepad_types_on_a_keyboard_on_the_screen(field):
    test = field()
    keys(test, "pad_a pad_right pad_a pad_right pad_a pad_a pad_x pad_up pad_a")
    test.type("!")
    keys(test, "pad_up pad_a pad_down pad_a pad_up pad_left pad_left pad_a")
    assert test.game.results == ["We3!@"] and not test.game.seen
    keys(test, "pad_a pad_b pad_down")
    test.type("?")
    assert test.game.text == "We3!@?" and test.game.hud.focus == "name" and not test.game.seen


def test_any_keys_leave_a_valid_line():
    pick, editor, clipboard = random.Random(1).choice, LineEditor(), Keystrokes()
    editor.max_length, names = 12, "left right home end backspace delete a c x v z y".split()
    for _ in range(3000):
        if pick([True, False]):
            editor.insert(pick(["a", " ", "e\u0301", "אב", "\n", "\ud800", "🇩🇪"]))
        else:
            editor.press(Keystroke(pick(names), *(pick([0, 1]) for _ in range(3))), clipboard)
        assert (
            0 <= min(editor.caret, editor.anchor) <= editor.selection.stop <= len(editor.text) <= 12
        )
        assert editor.text.isprintable()


def test_windows_is_told_where_text_goes_and_when_none_does():
    imm32 = mock.Mock(ImmGetContext=mock.Mock(return_value=7))
    input_method.place_with(imm32, 5, None)
    input_method.place_with(imm32, 5, (30.2, 40))
    assert [call.args[2] for call in imm32.ImmAssociateContextEx.call_args_list] == [0, 0x10]
    form = imm32.ImmSetCompositionWindow.call_args.args[1]._obj
    assert ([*form.position], ctypes.sizeof(form)) == ([30, 40], 28)
    imm32.ImmReleaseContext.assert_called_once()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [({"text": None}, "text must be"), ({"text": "", "max_length": 0}, "max_length must be")],
)
def test_a_mistake_is_named(blank, arguments, cause):
    with pytest.raises(iso.Error, match=cause):
        iso.Hud(blank).text_field(**arguments)
