"""Lists, tabs, dropdowns, dialogue, skins and the scale, and how the focus moves among them."""

import random

import numpy as np
import pytest

import isolume as iso
from helpers import BLUE, GREEN, RED, at, count, solid
from stage import click, keys


class Endless:
    """A billion rows, which note those that are read."""

    def __init__(self, make=str):
        self.make, self.read = make, set()

    def __len__(self):
        return 10**9

    def __getitem__(self, index):
        self.read.add(index)
        return self.make(index)


def test_a_list_reads_only_what_is_in_view_and_keeps_its_title(stage):
    def widgets(game, hud):
        with hud.panel(focus=True):
            return hud.item_list(rows, title="Names", width=200, height=150, key="list")

    rows = Endless()
    test = stage(widgets)
    title = test.picture()[32:60, 32:232]
    keys(test, "down " * 6 + "enter")
    x, y = test.widget("list")
    test.drag((x + 92, y - 30), (x + 92, 470))
    click(test, "list", 10**9 - 1)
    test.scroll(2)
    with pytest.raises(iso.Error, match="not in view"):
        test.widget("list", 10**9 - 1)
    np.testing.assert_array_equal(test.picture()[32:60, 32:232], title)
    assert test.game.results == [6, 10**9 - 1] and len(rows.read) < 40


def test_a_list_scrolls_to_what_the_game_selects_and_survives_shrinking(stage):
    test = stage(
        lambda game, hud: hud.item_list(game.rows, selected=game.n, height=99, key="list"),
        rows=list("abcdefghijkl"),
        n=9,
    )
    click(test, "list", 9)
    for test.game.rows in ["a"], []:
        test.run(0.03)
        test.click((30, 30))
    assert test.game.results == [9, 0]


def test_a_log_follows_its_end_unless_it_is_scrolled_back(stage):
    lines = [f"line {n} " * (1 + n % 9) for n in range(10_000)]
    test = stage(lambda game, hud: hud.log(lines, key="log"))
    lines.append("new")
    test.point(test.widget("log", 10_000))
    test.scroll(3)
    before = test.picture()[:, :360]
    lines.append("newer")
    # Glyphs that overlap may be rounded differently once they are merged.
    np.testing.assert_allclose(test.picture()[:, :360].astype(int), before, atol=1)
    test.scroll(-9)
    lines.append("newest")
    assert test.widget("log", 10_002)[1] < 16 + 140


def test_the_columns_of_a_table_line_up(stage):
    def cell(text, color):
        return iso.Span(text, np.divide(color, 255))

    rows = [(cell("i" * n, RED), cell("H" * n, GREEN), cell("H" * n, BLUE)) for n in (1, 9, 4)]
    test = stage(
        lambda game, hud: hud.table(["a", "b", "c"], rows, align=["left", "left", "right"], key=1)
    )
    picture, edges = test.picture().astype(int), []
    for row in range(3):
        y = int(test.widget(1, row)[1])
        green, blue = (np.flatnonzero(picture[y, :, c] - picture[y, :, 0] > 90) for c in (1, 2))
        edges.append((green.min(), blue.max()))
    assert np.ptp(edges, axis=0).max() <= 1


def test_a_tall_panel_scrolls_under_its_title_with_a_bar(stage):
    def widgets(game, hud):
        with hud.panel("top-left", "Spells", height=200, width=200, focus=True):
            return next(iter([n for n in range(20) if hud.button(f"Spell {n}")]), None)

    test = stage(widgets)
    before = test.picture()
    test.drag((206, 95), (206, 400))
    after = test.picture()
    assert (after[:75] == before[:75]).all() and not after[235:, :, :3].any()
    test.click((100, 185))
    keys(test, "page_up " * 20)
    test.click((100, 100))
    assert test.game.results == [19, 0]


def pickers(game, hud):
    with hud.panel(focus=True):
        game.tab = hud.tabs(["One", "Two", "Three"], game.tab, key="tabs")
        game.points = hud.dropdown("Size", game.points, range(30), labels="{} points".format)
        pressed = hud.button("Under")
        return "cancel" if hud.cancelled() else "Under" if pressed else None


def test_tabs_and_a_dropdown_by_mouse(stage):
    test = stage(pickers, tab="One", points=0)
    click(test, "tabs", 2)
    under = test.widget("Under")
    click(test, "Size")
    test.click((under[0] + 30, under[1] + 14))
    assert (test.game.tab, test.game.points) == ("Three", 1)
    click(test, "Size")
    test.click((600, 400))
    test.click(under)
    assert (test.game.points, test.game.results, test.game.seen) == (1, ["Under"], set())


def test_tabs_and_a_dropdown_by_gamepad(stage):
    test = stage(pickers, tab="One", points=20)
    keys(test, "pad_right pad_down pad_right_bumper pad_a pad_down pad_left_bumper pad_a")
    assert (test.game.tab, test.game.points, test.game.hud.focus) == ("Three", 21, "Size")
    keys(test, "pad_a pad_down pad_b")
    assert (test.game.points, test.game.results) == (21, [])
    keys(test, "pad_b")
    assert test.game.results == ["cancel"]


def test_a_dialogue_is_typed_out_and_a_disabled_choice_is_passed_over(stage):
    def speak(game, hud):
        text, choices = "M" * 40, {1: "Buy", 2: "Sell", 3: "Leave"}
        return hud.dialogue(
            iso.Span(text, (0, 0, 1)), choices, labels=choices, disabled=[1], speed=20
        )

    test, inks = stage(speak), []
    for _ in range(2):
        test.run(0.5)
        inks.append(count(test.picture(), BLUE))
    keys(test, "enter")
    assert np.divide(inks, count(test.picture(), BLUE)) == pytest.approx([0.25, 0.5], abs=0.05)
    assert not test.game.results
    click(test, "Buy")
    keys(test, "enter")
    assert test.game.results == [2] and count(test.picture(), BLUE) < inks[0]


def test_the_focus_comes_back_after_a_submenu_and_can_be_set(stage):
    def menus(game, hud):
        if game.name:
            picked = hud.menu(game.name, ["First", "Sub", "Deep", "Back"], cancel="Back")
            game.path = game.path[:-1] if picked == "Back" else game.path + [picked] * bool(picked)
        game.name = "/".join(game.path)

    test = stage(menus, name="Main", path=["Main"])
    hud, trail = test.game.hud, []
    for presses in "down enter", "down down enter", "escape", "escape", "enter", "escape escape":
        keys(test, presses)
        trail.append(hud.focus)
    test.run(0.1)
    test.game.path = ["Main"]
    test.run(0.1)
    assert [*trail, hud.focus] == ["First", "First", "Deep", "Sub", "First", None, "First"]
    hud.focus = "Deep"
    test.run(0.03)
    keys(test, "enter")
    assert test.game.path == ["Main", "Deep"]


def test_a_modal_panel_keeps_the_input_from_those_behind_it(stage):
    def widgets(game, hud):
        with hud.panel(focus=True):
            game.asks |= hud.button("Keep") | hud.button("Sell")
        if game.asks:
            with hud.panel("center", modal=True):
                game.asks = not (hud.button("Sure") or hud.cancelled())

    test = stage(widgets, asks=False)
    keys(test, "down enter left up")
    click(test, "Keep")
    assert test.game.hud.focus == "Sure"
    keys(test, "escape")
    assert test.game.hud.focus == "Sell"


WIDGETS = [
    lambda hud, key: hud.button("Go", key=key),
    lambda hud, key: hud.slider("Level", 0.5, key=key),
    lambda hud, key: hud.toggle("On", True, key=key),
    lambda hud, key: hud.text_field("", width=90, key=key),
    lambda hud, key: hud.dropdown("", "a", ["a"], key=key),
    lambda hud, key: hud.tabs(["a"], "a", key=key),
    lambda hud, key: hud.item_list(["a"], key=key),
    lambda hud, key: hud.log(["a"], size=(80, 40), key=key),
    lambda hud, key: hud.slots(key, [None]),
    lambda hud, key: hud.widget(30, lambda box, state: None, key=key),
]


@pytest.mark.parametrize("seed", [0, 4, 138, 316, 364, 483])
def test_a_gamepad_reaches_every_widget_of_any_panels(blank, seed):
    choose = random.Random(seed)
    anchors = choose.sample(["top-left", "top", "right", "bottom-left", "bottom-right"], 3)
    plan = [[choose.choices(WIDGETS, k=choose.randint(1, 3)) for _ in "ab"] for _ in anchors]
    hud, reached, names = iso.Hud(blank), {}, set()
    hud.scale = 0.25

    def frame():
        for anchor, rows in zip(anchors, plan, strict=True):
            with hud.panel(anchor, focus=True):
                for y, row in enumerate(rows):
                    with hud.row():
                        for x, widget in enumerate(row):
                            names.add(name := f"{anchor} {x} {y}")
                            widget(hud, name)
        hud.finish()
        blank.canvas._discard()

    frame()
    waiting = [hud.focus]
    while waiting:
        reached[start := waiting.pop()] = True
        for way in "up", "down", "left", "right":
            hud.focus = start
            frame()
            hud.input.feed(f"pad_{way}", 1)
            hud.input.feed(f"pad_{way}", 0)
            frame()
            waiting += [hud.focus] * (hud.focus not in [*reached, *waiting])
    assert set(reached) == names


def test_a_gamepad_works_a_games_own_widgets(stage):
    def widgets(game, hud):
        with hud.panel(focus=True):
            held = hud.area(50, lambda box: None)
            state = hud.widget(30, lambda box, state: None, adjustable=True)
        return held or state.nudged or state.clicked or None

    test = stage(widgets)
    keys(test, "pad_left pad_a pad_up")
    assert test.game.results == [-1, True]
    test.hold("pad_a")
    test.run(0.03)
    keys(test, "pad_right pad_right pad_up")
    assert test.game.results[-1] == pytest.approx((0.6, 0.45))


def test_the_scale_enlarges_the_hud_and_not_the_world(stage):
    def widgets(game, hud):
        return hud.image(solid(RED), 20) or hud.button("Go") or None

    test = stage(widgets)
    place = test.pixel_of((1, 3))
    test.game.hud.scale = 1.5
    assert count(test.picture()[24:54, 24:54], RED) == 900
    test.click((60, 100))
    assert test.game.results == [True] and (test.pixel_of((1, 3)) == place).all()


def test_a_skin_takes_the_place_of_frames(stage):
    def widgets(game, hud):
        with hud.panel(width=200):
            hud.button("Go")

    frame = solid(RED, 9)
    frame[3:6, 3:6] = (*GREEN, 255)
    test = stage(widgets)
    skin = {"panel": iso.NineSlice(frame, 3, scale=2), "button": iso.NineSlice(solid(BLUE), 1)}
    test.game.hud.theme = iso.Theme(pictures=skin)
    row = [at(test.picture(), (x, 50)) for x in (15, 16, 21, 22, 33, 209, 210, 215, 216)]
    assert row == [(0, 0, 0), RED, RED, GREEN, BLUE, GREEN, RED, RED, (0, 0, 0)]


def test_the_newer_widgets(stage, pictures):
    def widgets(game, hud):
        with hud.panel("top-left", "Camp", focus=True):
            hud.tabs(["Bag", "Spells"], "Bag")
            items = [
                iso.Slot("crystal", 12),
                iso.Slot("chest", cooldown=0.4),
                None,
                iso.Slot("barrel", enabled=False),
            ]
            hud.slots("bag", items * 4, 4, rows=2, selected=2)
            hud.text_field("Wren")
            hud.dropdown("Sort", "Name", ["Name"])
        with hud.panel("top-right"):
            rows = [(iso.Span(f" Gem {n}", icon="crystal"), n * 45) for n in range(9)]
            hud.table(["Item", "Price"], rows, selected=1, height=150)
            line = [iso.Span("Wren", (1, 0.8, 0.3), weight=800), " walks a long way down the road."]
            hud.log([line] * 9, title="Log", size=(220, 120))
        with hud.row("bottom"):
            hud.hotbar("spells", items)

    pictures.check(stage(widgets).picture())


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda hud: hud.item_list("abc"), "items must be a list"),
        (lambda hud: hud.item_list([None]), "got NoneType"),
        (lambda hud: hud.table(["a", "b"], [["x"]]), "row 0 of a table must be a list of 2"),
        (lambda hud: hud.table([], []), "at least one header"),
        (lambda hud: hud.table(["a"], [], align=["middle"]), "no alignment is called 'middle'"),
        (lambda hud: hud.log(iter("ab")), "lines must be a list"),
        (lambda hud: hud.tabs(["a"], "b"), "the current tab, 'b', is not among"),
        (lambda hud: hud.dropdown("", 1, [1]), "an option must be text"),
        (lambda hud: hud.menu("", ["a"], labels=["b"]), "labels must be"),
        (lambda hud: setattr(hud._renderer, "pixel_ratio", 0), "pixel_ratio must be"),
        (lambda hud: hud.dialogue("a", speed=0), "speed must be"),
        (lambda hud: hud.menu("a", ["b"], disabled="b"), "disabled must be a list"),
        (lambda hud: hud.panel(height=-1).__enter__(), "height must be"),
        (lambda hud: hud.cancelled(), "within a panel"),
        (lambda hud: setattr(hud, "scale", 0), "scale must be"),
        (lambda hud: setattr(hud, "focus", []), "focus must be"),
        (lambda hud: iso.Theme(pictures={"buton": None}), "did you mean 'button'"),
        (lambda hud: iso.Theme(pictures={"panel": "a.png"}), "of type NineSlice"),
    ],
)
def test_a_mistake_is_named(blank, mistake, cause):
    with pytest.raises(iso.Error, match=cause):
        mistake(iso.Hud(blank))


def everything(game, hud):
    if game.asks:
        game.asks = not game.options_screen()
        return
    with hud.panel("left", "Bag", focus=True, height=250):
        game.tab = hud.tabs(["a", "b"], game.tab)
        game.text = hud.text_field(game.text)
        hud.slots("bag", [iso.Slot("chest", tooltip="Chest")] * game.n, 4, rows=2)
        game.n = hud.dropdown("Count", game.n, (0, 1, 30), labels=str)
        game.asks = hud.button("Options")
    with hud.panel("right", focus=game.tab == "a"):
        hud.table(["a", "b"], [("x" * n, n) for n in range(game.n)], height=90)
        hud.log(["some words " * 5] * game.n, size=(150, 60))
        hud.hotbar("bar", [iso.Slot("bones"), None])
    with hud.column("top"):
        game.text = hud.text_field(game.text, placeholder="Alone")
    if game.n == 1 and hud.dialogue("Hello there", speed=50):
        game.n = 30


@pytest.mark.parametrize("seed", range(3))
def test_no_input_breaks_the_widgets_at_any_size(stage, seed):
    choose = random.Random(seed)
    size = [(640, 480), (200, 120), (1, 1)][seed % 3]
    test = stage(everything, size, tab="a", text="", n=30, asks=False)
    controls = "up down left right enter escape tab g e backspace left_control v page_down".split()
    controls += "pad_a pad_a pad_b pad_x pad_down pad_right mouse_left mouse_left".split()
    focused = set()
    for _ in range(250):
        for _ in range(choose.randint(1, 4)):
            test.game.input.feed(choose.choice(controls), choose.random() < 0.4)
        if choose.random() < 0.3:
            test.point([choose.uniform(0, side) for side in size])
            test.game.input.feed_text(choose.choice(["é", "אב", " "]))
        test.game.settings.pop("size", None)
        test.scroll(choose.choice([0, 0, 0, 1, -3]))
        focused.add(test.game.hud.focus)
    assert len(focused) > 3
