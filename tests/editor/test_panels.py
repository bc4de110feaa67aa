"""The whole editor, offscreen, by the events that a window would feed it."""

import enum
from typing import Annotated

import numpy as np
import pytest
from msgspec import Meta
from PIL import Image

import isolume as iso
from editor_probe import Probe
from glb import block
from isolume.app.loop import Loop
from isolume.editor import things
from isolume.editor.ui.widgets import spaced

rules = iso.Rules()


class Metal(enum.StrEnum):
    IRON = "iron"
    GOLD = "gold"


@rules.feature
class Trap(iso.Trigger):
    spikes: Annotated[int, Meta(ge=1, le=9)]
    metal: Metal = Metal.IRON
    motto: str = ""

    def __post_init__(self):
        super().__post_init__()
        assert self.motto != "!"


@rules.script
def faulty(world, event):
    raise ZeroDivisionError("the game's own fault")


class User:
    def __init__(self, editor, renderer):
        self.editor, self._loop = editor, Loop(editor, renderer)
        self.wait()

    def wait(self, frames=2):
        for _ in range(frames):
            self._loop.step(0.05, shown=False)

    def look(self):
        self._loop.step(0.05)
        assert self.editor.renderer.ctx.error == "GL_NO_ERROR"
        return self.editor.renderer.read()

    def press(self, *controls):
        for down in 1, 0:
            for control in controls:
                self.editor.input.feed(control, down)
            self.wait()

    def type(self, text):
        self.editor.input.events += [("text", each) for each in text]
        self.wait()
        self.press("enter")

    def click(self, name):
        self.editor.input.feed_cursor(self.editor.places[name])
        self.wait()
        self.press("mouse_left")

    def point(self, tile, z=0):
        self.editor.input.feed_cursor(self.editor.camera.to_screen(np.add(tile, 0.5), z))
        self.wait()

    def drag(self, *tiles, button="mouse_left", z=0):
        self.point(tiles[0], z)
        self.editor.input.feed(button, 1)
        self.wait()
        for tile in tiles[1:]:
            self.point(tile, z)
        self.editor.input.feed(button, 0)
        self.wait()


@pytest.fixture(scope="module")
def screen():
    with iso.Renderer((1100, 800)) as renderer:
        yield renderer


@pytest.fixture
def user(screen, tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_data_path", lambda *_, **__: tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    editor = Probe(iso.World(24, 24, rules=rules), rules, monkeypatch.setattr)
    yield User(editor, screen)
    editor.session.project.backup.release()


def test_it_starts_with_the_ground_brush_and_a_stroke_is_one_step(user):
    world = user.editor.world
    user.drag((10, 12), (12, 12), (14, 12))
    assert (world.map.ground == world.art.texture("dirt")).sum() == 5
    user.press("left_control", "z")
    assert not world.map.ground.any()
    user.press("left_control", "y")
    assert world.map.ground[12, 10:15].all()


@pytest.mark.parametrize("key", "123456789")
def test_every_tool_works_on_every_layer(user, key):
    user.press(key)
    bench = user.editor.session.bench
    layer = bench.edits.layer(bench.brush.layer)
    blank = layer[0, 0]
    for tool, count in ("b", 3), ("l", 3), ("r", 3), ("g", 24 * 24):
        user.press(tool)
        user.drag((11, 12), (13, 12))
        assert (layer != blank).sum() == count
        user.press("left_control", "z")
    user.press("i")
    user.drag((12, 12))
    assert bench.brush.values[bench.brush.layer] == blank and bench.tool == "brush"


def test_the_brush_lies_on_raised_ground_and_raises_it_once_a_stroke(user):
    height = user.editor.world.map.height
    height[10:15, 10:15] = 3
    user.press("2")
    user.click("Raise by")
    bare = user.look()
    user.point((12, 12), z=3)
    rows, columns = np.nonzero((user.look() != bare).any(axis=2)[80:-40, 300:-310])
    middle = user.editor.camera.to_screen((12.5, 12.5), 3)
    assert (columns.mean() + 300, rows.mean() + 80) == pytest.approx(middle, abs=2)
    user.drag((12, 12), (13, 12), (12, 12), z=3)
    assert height[12, 11:15].tolist() == [3, 4, 4, 3]


@pytest.mark.parametrize(("key", "layer"), [("5", "occluder"), ("6", "nav"), ("8", "rotation")])
def test_a_layer_that_cannot_be_seen_is_tinted_while_in_hand(user, key, layer):
    user.editor.world.map.layers[layer][12, 12] = 1
    x, y = user.editor.camera.to_screen((12.5, 12.5)).astype(int)
    plain = user.look()[y, x].astype(int)
    user.press(key)
    assert abs(user.look()[y, x] - plain).max() > 40


def test_a_games_own_kind_is_placed_and_edited_with_no_editor_code(user):
    features = user.editor.world.features
    user.press("p")
    user.click("Trap")
    user.drag((11, 11), (12, 13))
    user.click("Spikes")
    user.click("Metal")
    user.click("gold")
    user.click("Motto")
    user.type("be wary")
    assert features[1] == Trap((11, 11, 2, 3), spikes=5, metal=Metal.GOLD, motto="be wary")
    user.press("left_control", "z")
    assert features[1].motto == ""


def test_every_kind_is_placed_shown_moved_and_deleted(user):
    world = user.editor.world
    for name in "Scenery", "Unit", *rules.features:
        user.press("p")
        user.click(spaced(name))
        user.drag((12, 12))
        user.press("v")
        user.drag((10, 10), (14, 14))
        user.look()
        (ref,) = user.editor.session.bench.selection
        handle = 0.4 if ref.home != "feature" else -0.3
        user.drag((12, 12), (13, 11), z=handle)
        (ref,) = user.editor.session.bench.selection
        assert things.read(world, ref).center == (13.5, 11.5), name
        user.press("delete")
        assert things.within(world, (0, 0, 24, 24)) == []
    assert not user.editor.session.message[1]


def test_fog_hides_nothing_from_the_editor(user):
    clear, user.editor.world.eyes = user.look()[200:600, 350:750], 0
    assert (user.look()[200:600, 350:750] == clear).all() and user.editor.world.eyes == 0


def test_a_shortcut_counts_when_ctrl_is_let_go_in_the_same_frame(user):
    user.drag((12, 12))
    user.editor.input.feed("left_control", 1)
    user.wait()
    for control, down in ("z", 1), ("left_control", 0), ("z", 0):
        user.editor.input.feed(control, down)
    user.wait()
    assert not user.editor.world.map.ground.any()


def test_copy_and_paste(user):
    map = user.editor.world.map
    map.light[11, 11] = map.nav[11, 11] = 1
    user.press("v")
    user.drag((10, 10), (12, 12))
    user.press("left_control", "c")
    user.press("left_control", "v")
    user.drag((14, 13))
    user.press("7")
    user.press("left_control", "left_shift", "v")
    user.drag((13, 15))
    assert (map.light[13, 14], map.nav[13, 14], map.light[15, 13], map.nav[15, 13]) == (1, 1, 1, 0)


def test_flags_and_the_hour_work_live(user):
    world = user.editor.world
    world.add(iso.WallUp((12, 12, 1, 1), flag=3))
    user.click("Flags")
    user.click("Flag 3")
    assert world.map.live("wall")[12, 12] == 2
    user.wait(15)
    assert not world.map._wall_lag.values.any()
    world.hour = 3
    user.click("hour")
    assert world.hour == pytest.approx(12, abs=0.2)


def test_a_click_on_a_finding_goes_there(user):
    user.editor.world.add(iso.Trigger((2, 3, 2, 2), script="missing"))
    user.click("Check")
    user.click("finding 0")
    assert user.editor.camera.center == (3, 4)


def test_a_model_is_previewed_and_placed_as_scenery(user, tmp_path):
    block(low=(-1000, 0, -500), high=(1000, 1000, 500)).write(tmp_path / "keep.glb")
    user.editor.session.bench.hold_new(things.Scenery)
    user.wait()
    user.click("Add an image or a model")
    user.click("keep.glb")
    user.click("Open")
    user.click("Add")
    assert "smaller scale" in user.editor.dialogs._error
    user.click("scale")
    user.press("left_control", "a")
    user.type("0.001")
    user.point((12, 12))
    x, y = user.editor.camera.to_screen((12.5, 12.5), 0.5).astype(int)
    assert user.look()[y, x, :3].argmax() == 0
    user.drag((12, 12))
    scenery = user.editor.world.map.scenery
    assert scenery.sprite_of(scenery.ids[0]).footprint == (2, 1)


def test_a_palette_takes_an_image_and_says_why_not(user, tmp_path):
    Image.new("RGB", (8, 8), (255, 0, 255)).save(tmp_path / "pink.png")
    (tmp_path / "broken.png").write_text("not a picture")
    user.click("Add your own image")
    user.click("broken.png")
    user.click("Open")
    assert user.editor.dialogs.showing
    user.click("pink.png")
    user.click("Open")
    user.drag((12, 12))
    world = user.editor.world
    assert world.art._textures[world.map.ground[12, 12]].pixels[0, 0].tolist() == [255, 0, 255, 255]


def test_closing_asks_first_and_then_saves_under_a_name(user, tmp_path):
    user.drag((12, 12))
    assert not user.editor.may_quit()
    user.wait(3)
    user.click("Save")
    user.wait()
    user.type("keep v1.2")
    assert not user.editor.running
    assert iso.load(tmp_path / "keep v1.2.world").map.ground[12, 12]


def test_a_fault_in_a_script_ends_the_trial_and_not_the_editor(user, capsys):
    user.editor.world.add(iso.Trigger((0, 0, 24, 24), on="stay", script="faulty"))
    user.press("f5")
    assert user.editor.session.playing is None
    assert user.editor.session.message == (
        "Play stopped: ZeroDivisionError: the game's own fault",
        True,
    )
    assert "ZeroDivisionError" in capsys.readouterr().err


def test_typing_stays_with_the_thing_that_it_was_for_and_is_backed_up(user):
    features, backup = user.editor.world.features, user.editor.session.project.backup
    for x, says in (10.5, ""), (14.5, "second"):
        user.editor.world.add(iso.Npc((x, 12.5), says=says))
    user.press("v")
    user.drag((10, 12), z=-0.3)
    user.click("Says")
    user.editor.input.events += [("text", each) for each in "first"]
    user.wait(50)
    backup.release()
    assert iso.load(backup.abandoned()[0].path, rules).features[1].says == "first"
    user.drag((14, 12), z=-0.3)
    assert user.editor.session.bench.selection == [("feature", 2, 0)]
    assert [each.says for each in features.values()] == ["first", "second"]


def test_pointing_at_a_place_keeps_what_was_changed_meanwhile(user):
    user.press("p")
    user.click("Teleport")
    user.drag((10, 12))
    user.click("aim")
    user.click("Name")
    user.type("gate")
    user.drag((14, 12))
    assert user.editor.world.features[1] == iso.Teleport(
        (10, 12, 1, 1), name="gate", to=(14.5, 12.5)
    )


def test_a_fault_in_a_games_own_kind_is_a_message(user, capsys):
    user.press("p")
    user.click("Trap")
    user.drag((12, 12))
    user.click("Motto")
    user.type("!")
    assert user.editor.session.message[0].startswith("AssertionError")
    assert "Traceback" in capsys.readouterr().err


def test_a_thin_image_is_a_sprite_and_a_tile_object_is_dragged(user, tmp_path):
    Image.new("RGB", (400, 2), "red").save(tmp_path / "rope.png")
    world = user.editor.world
    layer = world.map.add_image_layer()
    layer.place(world.art.tile(np.full((30, 30, 3), 255)), (12.5, 12.5))
    user.editor.palette._take_sprite(tmp_path / "rope.png")
    user.wait(20)
    user.press("v")
    user.look()
    user.drag((12, 12), (14, 12))
    assert layer._pieces["position"].tolist() == [[14.5, 12.5]]


def test_a_games_own_columns_have_fields_that_edit_and_undo(user):
    units = user.editor.world.units
    units.add_column("mana", np.float32, 2, range=(0, 10))
    units.add_column("rank", np.uint8, 1, range=(1, 9))
    units.add_column("cursed", np.bool_)
    units.add_column("home", np.float64, np.nan, (2,))
    units.add_column("bag", np.int32, 0, (6,))
    units.add_column("scratch", np.float32, saved=False)
    id = units.spawn(iso.UnitKind(sprite="soldier"), (12.5, 12.5))
    user.press("v")
    user.drag((11, 11), (13, 13))
    for name in "Mana", "Rank", "Cursed":
        user.click(name)
    user.click("Bag")
    user.press("left_control", "a")
    user.type("[1,2,3,4,5,6]")
    assert units["mana"][id] == pytest.approx(5, abs=0.1)
    assert (units["rank"][id], units["cursed"][id]) == (5, True)
    assert units["bag"][id].tolist() == [1, 2, 3, 4, 5, 6]
    assert np.isnan(units["home"][id]).all()
    assert "Scratch" not in user.editor.places  # no file would hold what was typed
    for _ in range(4):
        user.press("left_control", "z")
    assert (units["mana"][id], units["rank"][id], units["cursed"][id]) == (2, 1, False)
    assert not units["bag"][id].any()


@pytest.mark.parametrize(
    ("dtype", "default", "range", "painted"),
    [(np.uint8, 0, (0, 8), 4), (np.float32, np.nan, None, 1), (np.bool_, True, None, False)],
)
def test_a_games_own_layer_is_painted_undone_pasted_and_resized(
    screen, tmp_path, monkeypatch, dtype, default, range, painted
):
    monkeypatch.setattr("platformdirs.user_data_path", lambda *_, **__: tmp_path)
    world = iso.World(24, 24, rules=rules)
    world.map.add_layer("claimed_land", dtype, default, range=range)
    world.map.add_layer("scratch", saved=False)
    world.levels.add("cellar", iso.World(24, 24, rules=rules))
    user = User(Probe(world, rules, monkeypatch.setattr), screen)
    session = user.editor.session

    def painted_tiles():
        return np.argwhere(user.editor.world.map["claimed_land"][:] == painted)[:, ::-1].tolist()

    assert "Scratch" not in user.editor.places
    user.click("Claimed land")
    if range:
        user.click("Value")
    x, y = user.editor.camera.to_screen((11.5, 12.5)).astype(int)
    bare = user.look()[y, x].astype(int)
    user.drag((11, 12), (13, 12))
    assert painted_tiles() == [[11, 12], [12, 12], [13, 12]]
    assert abs(user.look()[y, x] - bare).max() > 40
    user.press("left_control", "z")
    assert painted_tiles() == []
    user.press("g")
    user.drag((12, 12))
    assert len(painted_tiles()) == 24 * 24
    user.press("left_control", "z")
    user.press("b")
    user.drag((11, 12), (13, 12))
    user.drag((12, 12), button="mouse_right")
    steps = len(session.bench.edits.done)
    user.drag((12, 12), button="mouse_right")  # which changes nothing, and so is no step
    assert (painted_tiles(), len(session.bench.edits.done)) == ([[11, 12], [13, 12]], steps)

    user.press("v")
    user.drag((10, 11), (12, 13))
    user.press("left_control", "c")
    user.press("left_control", "v")
    user.drag((14, 15))
    assert painted_tiles() == [[11, 12], [13, 12], [14, 15]]

    session.bench.edits.resize((48, 24), (1, 0))
    user.wait()
    assert painted_tiles() == [[27, 12], [29, 12], [30, 15]]
    assert "Claimed land" in user.editor.places
    user.press("left_control", "z")
    assert painted_tiles() == [[11, 12], [13, 12], [14, 15]]

    session.go_to("cellar")  # which has no such layer, and takes the rest of the copy
    user.press("left_control", "v")
    user.drag((12, 12))
    assert not session.message[1]
    session.project.backup.release()
