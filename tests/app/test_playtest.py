"""A playtest keeps away from the player's own files."""

import pytest

import isolume as iso


class Saver(iso.Game):
    title = "Keep"

    def __init__(self):
        super().__init__(iso.World(4, 4))
        self.settings = iso.user_file(self.title, "settings.json")


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize("again", [False, True])
def test_playtests_share_a_folder_that_is_not_the_players_nor_another_tests(home, again):
    first, second = (iso.Playtest(Saver, (32, 32)) for _ in range(2))
    assert not first.game.has_saved()
    first.close()
    first.close()
    second.game.save()
    second.close()
    with iso.Playtest(Saver, (32, 32)) as third:
        assert third.game.has_saved()
    assert not list(home.iterdir())
    assert Saver().settings == home / "Keep/settings.json"


def test_a_playtest_that_fails_to_start_gives_the_folder_back(home):
    with pytest.raises(iso.Error, match="has no world"):
        iso.Playtest(iso.Game, (32, 32))
    assert Saver().settings.is_relative_to(home)


def test_the_play_fixture_has_one_folder_for_the_whole_test(home, play):
    Saver().save()
    with iso.Playtest(Saver, (32, 32)) as bare:
        assert bare.game.has_saved()
    assert play(Saver, (32, 32)).game.has_saved()
    assert not list(home.iterdir())


@pytest.mark.parametrize("is_toast", [True, False])
def test_a_message_ages_from_when_it_was_made_in_frames_that_are_not_drawn(play, is_toast):
    class Messenger(iso.Game):
        def tick(self):
            if self.world.data.get("tick") == round(self.world.time * 60):
                if is_toast:
                    self.hud.toast("Hit", 1)
                else:
                    self.hud.floating_text("Hit", (4, 4))

    test = play(Messenger(iso.World(8, 8)), (160, 160))
    empty = test.picture()
    test.game.world.data["tick"] = 105
    test.run(2)
    assert (test.picture() != empty).any()
    test.game.world.data["tick"] = 135
    test.run(2)
    assert (test.picture() == empty).all()


def test_a_dialogue_types_from_when_it_is_first_drawn(play):
    class Talker(iso.Game):
        def draw(self):
            if self.world.time > 1:
                self.hud.dialogue("Ten signs.", speed=10)

    test = play(Talker(iso.World(8, 8)))
    test.run(5, draw=False)
    test.run(0.5)
    with pytest.raises(iso.Error, match="no widget"):
        test.widget("Continue")
    test.run(1)
    assert test.widget("Continue")


def test_a_key_reaches_the_game_right_after_a_click_has_closed_a_menu(stage):
    def widgets(game, hud):
        game.is_open = game.is_open and not hud.menu("Paused", ["Resume"])

    test = stage(widgets, is_open=True)
    test.click(test.widget("Resume"))
    test.press("escape")
    assert "cancel" in test.game.seen
