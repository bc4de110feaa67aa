"""Sequences and tweens, in a game that is played offscreen."""

import numpy as np
import pytest

import isolume as iso
from helpers import RED, at, plain_world, stand


class Stage(iso.Game):
    title = "Sequences"

    def setup(self):
        self.world, self.camera, self.log = plain_world(), iso.Camera((4, 4)), []
        self.hero = self.world.units.spawn(iso.UnitKind(sprite="hero", speed=4), (4.5, 4.5))

    async def scene(self, scene):
        self.world.data["begun"] = True
        await scene.walk(self.hero, (8.5, 4.5))
        self.log.append(("walked", self.world.time))
        scene.fade(0.5, 0.2)
        await scene.pan((9, 9), 0.5)
        await scene.play(self.hero, "attack", cue=3)
        self.log.append(("struck", self.world.time))
        await scene.tween(self.world.units.scale, self.hero, 2, 0.3, "back")
        self.world.data["ended"] = True
        return "done"


@pytest.fixture
def test(play):
    return play(Stage, (320, 240))


def outcome(game):
    units = game.world.units
    place = units.position[game.hero].round(1).tolist()
    return place, units.scale[game.hero], game.camera.center, game.renderer.fade, game.world.data


ENDED = [8.5, 4.5], 2, (9, 9), 0.5, {"begun": True, "ended": True}


def test_steps_follow_one_another(test):
    game = test.game
    sequence = game.play_sequence(game.scene)
    assert game.sequences == [sequence]
    test.run(2.5, draw=False)
    assert (sequence.done, sequence.result, game.sequences) == (True, "done", [])
    assert outcome(game) == ENDED
    assert [time for _, time in game.log] == pytest.approx([1, 1.75], abs=0.06)


@pytest.mark.parametrize("seconds", [0, 0.5, 1.2, 1.6, 1.9])
def test_skipping_at_any_moment_gives_the_same_outcome(test, seconds):
    sequence = test.game.play_sequence(test.game.scene)
    test.run(seconds, draw=False)
    sequence.skip()
    assert sequence.done and outcome(test.game) == ENDED


def test_a_save_waits_for_the_end_and_a_load_cancels(test, tmp_path):
    game = test.game
    game.play_sequence(game.scene)
    game.save()
    with pytest.raises(iso.Error, match="a sequence is running"):
        iso.save(game.world, tmp_path / "half.world")
    test.run(1, draw=False)
    assert not game.has_saved()
    test.run(1.5, draw=False)
    again = game.play_sequence(game.scene)
    test.run(0.15, draw=False)
    game.load()
    assert again.done and game.renderer.fade == 0 and game.world.data == ENDED[-1]


def test_quitting_skips_to_the_save_that_waits(test):
    test.game.play_sequence(test.game.scene)
    test.game.save()
    test._loop.close()
    test.game.load()
    assert test.game.world.data == ENDED[-1]


def test_skipping_stops_at_a_question(test):
    async def talk(scene):
        await scene.say("Hello")
        answer = await scene.say("Well?", ["Yes", "No"])
        await scene.wait(5)
        return answer

    sequence = test.game.play_sequence(talk)
    sequence.skip()
    test.run(0.3)
    test.click(test.widget("No"))
    test.run(4.5, draw=False)
    assert not sequence.done
    test.run(0.6, draw=False)
    assert sequence.result == "No"


def test_waiting_for_an_event_a_death_on_the_way_and_a_pause(test):
    game, units = test.game, test.game.world.units

    async def doomed(scene):
        death = scene.until("died", game.hero)
        scene.tween(units.opacity, game.hero, 0, 9)
        await scene.walk(game.hero, (30, 30))
        return (await death).name

    sequence = game.play_sequence(doomed)
    game.paused = True
    test.run(10, draw=False)
    assert units.opacity[game.hero] == 1
    game.paused = False
    units.damage(game.hero, 1000)
    test.run(0.1, draw=False)
    assert sequence.done and sequence.result == "died"


def test_one_in_the_background_holds_back_no_save(test):
    async def forever(scene):
        while True:
            await scene.wait(1)

    sequence = test.game.play_sequence(forever, background=True)
    test.game.save()
    assert test.game.has_saved() and not test.game.sequences
    with pytest.raises(iso.Error, match="never ends"):
        sequence.skip()


@pytest.mark.parametrize("ease", ["linear", "in", "out", "in_out", "back", "elastic", "bounce"])
def test_every_easing_ends_at_its_value(test, ease):
    game, data = test.game, {"gold": 0}
    game.tween(game.world.units.opacity, game.hero, 0, 0.2, ease)
    game.tween(data, "gold", 10, 0.2, ease)
    game.tween(game.camera, "center", (6, 8), 0.2, ease)
    test.run(0.1, draw=False)
    assert 0 < data["gold"] != 10
    test.run(0.11, draw=False)
    assert (game.world.units.opacity[game.hero], data, game.camera.center) == (
        0,
        {"gold": 10},
        (6, 8),
    )


def test_a_new_tween_takes_over_and_a_save_has_the_end(test):
    game, units = test.game, test.game.world.units
    ids = np.array([game.hero, stand(game.world, (9, 9))])
    game.tween(units.lift, ids, 4, 1, "linear")
    test.run(0.5, draw=False)
    game.tween(units.lift, ids[0], 0, 0.1)
    game.save()
    assert units.lift[ids] == pytest.approx([2, 2], abs=0.1)
    test.run(1, draw=False)
    assert units.lift[ids].tolist() == [0, 4]
    game.load()
    assert game.world.units.lift[ids].tolist() == [0, 4]


def test_bad_tweens_and_sequences_are_refused_at_once(test):
    game = test.game
    for arguments, cause in [
        ((game.camera, "zoom", 1000, 1), "zoom"),
        ((game.camera, "nothing", 1, 1), "nothing"),
        ((game.world.units.tint, game.hero, (1, 1), 1), "to"),
        ((game.camera, "zoom", 2, 1, "wobble"), "easing"),
    ]:
        with pytest.raises(iso.Error, match=cause):
            game.tween(*arguments)
    with pytest.raises(iso.Error, match="async function"):
        game.play_sequence(game.setup)
    assert game.camera.zoom == 1


def test_a_shake_dies_away_a_fade_hides_and_a_number_rises(test):
    game = test.game
    game.world.units.remove(game.hero)
    still, middle = test.picture(), game.camera.to_screen((4, 4))
    game.camera.shake(12, 0.3)
    test.run(0.03)
    assert 1 <= abs(game.camera.to_screen((4, 4)) - middle).max() <= 12
    test.run(0.3, draw=False)
    assert (test.picture() == still).all()
    game.renderer.fade, game.renderer.fade_color = 1, (1, 0, 0)
    game.hud.floating_text([12, 99], [(4, 4), (30, 30)], (0, 1, 0))
    heights = []
    for _ in range(2):
        test.run(0.3)
        heights.append(np.nonzero((picture := test.picture())[..., 1] > 200)[0].mean())
    assert at(picture, (5, 5)) == RED and heights[1] < heights[0] < 120
    test.run(0.5)
    assert not test.picture()[..., 1].any()
