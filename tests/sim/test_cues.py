import json

import numpy as np
import pytest
from PIL import Image

import isolume as iso
from isolume.formats.world.document import build, describe

SHEET = np.full((16, 64, 4), 255, np.uint8)


def cue_times(sprite, count):
    """Of each frame of "attack", in a world that has been saved and loaded."""
    world, times = iso.World(8, 8, tick_rate=20), []
    unit = world.units.spawn(iso.UnitKind(sprite=sprite), (4, 4))
    world = build(describe(world), world.rules)
    for cue in range(1, count):
        world.units.play(unit, "attack", cue=cue)
        start = world.time
        world.tick()
        while "cue" not in world.events and world.time < start + 2:
            world.tick()
        times.append(round(world.time - start, 3))
    with pytest.raises(iso.Error, match="cue"):
        world.units.play(unit, "attack", cue=count)
    return times


@pytest.mark.parametrize(
    ("animation", "times"),
    [
        (iso.Animation.timed([0, 1, 2, 3], [400, 100, 100, 200]), [0.4, 0.5, 0.6]),
        (iso.Animation.timed([0, 0, 1], [200, 300, 100]), [0.2, 0.5]),
        (iso.Animation([0, 0, 1]), [0.1, 0.2]),
    ],
)
def test_a_cue_counts_the_frames_that_were_given(animation, times):
    sprite = iso.Sprite.load(SHEET, frame_size=(16, 16), animations={"attack": animation})
    assert cue_times(sprite, len(times) + 1) == times


def test_a_cue_counts_the_frames_of_a_ping_pong_from_aseprite(tmp_path):
    Image.fromarray(SHEET).save(tmp_path / "a.png")
    frames = [
        {"filename": f"a {n}", "frame": {"x": 16 * n, "y": 0, "w": 16, "h": 16}, "duration": time}
        for n, time in enumerate([300, 100, 200])
    ]
    tag = {"name": "attack", "from": 0, "to": 2, "direction": "pingpong"}
    sheet = {"frames": frames, "meta": {"image": "a.png", "frameTags": [tag]}}
    (tmp_path / "a.json").write_text(json.dumps(sheet))
    assert cue_times(iso.Sprite.load(tmp_path / "a.json"), 4) == [0.3, 0.4, 0.6]


@pytest.mark.parametrize(("frames", "times"), [([0, 1], [1, 2, 3]), ([], []), ([0], [np.nan])])
def test_times_that_do_not_fit_their_frames_are_refused(frames, times):
    with pytest.raises(iso.Error):
        iso.Animation.timed(frames, times)
