import functools
import subprocess
import sys

import miniaudio
import numpy as np
import pytest
import soundfile

import isolume as iso
import make_sounds
from isolume.audio import clips
from isolume.audio.mixer import MAX_TRACKS, MAX_VOICES
from waiting import PATIENCE, eventually

RATE = 44100
STEADY = np.full(RATE, 0.1)
LEFT, RIGHT = STEADY[:, None] * (1, 0), STEADY[:, None] * (0, 1)


@pytest.fixture
def audio():
    audio = iso.Audio(iso.Camera((50, 50)), device=False)
    audio.music_volume = 1
    return audio


def heard(audio, at):
    audio.play(STEADY, at)
    return audio.mix(2 * RATE)[RATE // 2] / 0.1


def test_sounds_add_up_across_blocks_and_end(audio):
    ramp = np.linspace(-0.5, 0.5, 150)
    audio.play(ramp)
    audio.play(np.full((20, 2), (8192, 0), np.int16), volume=0.5)
    expected = np.pad(np.c_[ramp, ramp], ((0, 50), (0, 0)))
    expected[:20, 0] += 0.125
    assert np.concatenate([audio.mix(100), audio.mix(100)]) == pytest.approx(expected, abs=1e-6)


def test_a_place_sets_the_side_and_the_loudness(audio):
    assert heard(audio, (50, 50)) == pytest.approx([1, 1])
    assert heard(audio, (52.5, 47.5)) == pytest.approx(np.sqrt([0.8, 1.2]))  # 160 of 640 pixels
    assert heard(audio, (42, 58)) == pytest.approx(heard(audio, (58, 42))[::-1])
    assert (
        1 > heard(audio, (60, 60))[0] > heard(audio, (75, 75))[0] > heard(audio, (90, 90))[0] == 0
    )
    audio.camera.turn(2)
    assert heard(audio, (52.5, 47.5)) == pytest.approx(np.sqrt([1.2, 0.8]))


def test_of_many_places_the_nearest_three_are_heard_out_of_step(audio):
    places = np.r_[np.random.default_rng(1).uniform(60, 70, (5000, 2)), np.full((3, 2), 50)]
    audio.play(STEADY, places)
    audio.play(STEADY, np.zeros((0, 2)))
    left = np.concatenate([audio.mix(300) for _ in range(10)])[:, 0]
    assert left[[0, 1500, 2900]] == pytest.approx([0.1, 0.2, 0.3])


def test_voices_are_bounded_and_the_faintest_give_way(audio):
    audio.play(LEFT)
    for _ in range(500):
        audio.play(RIGHT[:10], volume=0.01)
    assert audio.mix(5)[0] == pytest.approx([0.1, (MAX_VOICES - 1) * 0.001], rel=1e-4)


def test_a_din_is_turned_down_rather_than_clipped(audio):
    tone = np.sin(np.arange(RATE // 4) / 10)
    for _ in range(8):
        audio.play(tone)
    audio.mix(1000)
    assert audio.mix(1000)[:, 0] == pytest.approx(0.95 * tone[1000:2000], abs=0.001)


def test_music_loops_with_no_gap(audio):
    loop = np.linspace(0, 0.5, 77)
    audio.music(loop, fade=0)
    music = np.concatenate([audio.mix(500) for _ in range(4)])[:, 0]
    assert music[500:] == pytest.approx(np.resize(loop, 2000)[500:], abs=1e-6)


def test_music_crosses_at_a_level_power_and_fades_out(audio):
    audio.music(LEFT, fade=0)
    audio.mix(1000)
    audio.music(RIGHT, fade=1)
    crossing = audio.mix(RATE)
    assert np.hypot(*crossing.T) == pytest.approx(0.1, abs=1e-5)
    assert crossing[[0, RATE // 2, -1], 1] == pytest.approx([0, 0.0707, 0.1], abs=1e-4)
    audio.music(None, fade=0.5)
    assert not audio.mix(RATE)[RATE // 2 + 1 :].any()
    for _ in range(20):
        audio.music(STEADY.copy())
    assert len(audio._mixer.tracks) == MAX_TRACKS


def test_naming_the_same_music_does_not_restart_it(audio):
    audio.music("day", fade=0)
    audio.mix(1000)
    audio.music("day")
    assert audio.mix(1000) == pytest.approx(clips.load("day").once[1000:2000], abs=1e-6)


def test_volumes_multiply_and_glide(audio):
    audio.play(LEFT)
    audio.music(RIGHT, fade=0)
    audio.mix(1000)
    audio.volume, audio.effects_volume, audio.music_volume = 0.5, 0.4, 0.2
    block = audio.mix(1000)
    assert block[[0, -1]] == pytest.approx(np.array([[0.1, 0.1], [0.02, 0.01]]), abs=1e-4)


@pytest.mark.parametrize("ending", ["wav", "flac", "mp3", "ogg"])
def test_files_keep_their_pitch_at_any_rate(audio, tmp_path, ending):
    path = tmp_path / f"töne.{ending}"
    soundfile.write(path, 0.5 * np.sin(2 * np.pi * 440 * np.arange(22050) / 22050), 22050)
    audio.play(path)
    left = audio.mix(RATE)[:, 0]
    assert abs(np.fft.rfft(left)).argmax() == 440
    assert left.std() == pytest.approx(0.5 / 2**0.5, rel=0.1)


def test_the_device_opens_at_the_first_sound_and_pulls_the_mix(monkeypatch):
    null = functools.partial(miniaudio.PlaybackDevice, backends=[miniaudio.Backend.NULL])
    monkeypatch.setattr(miniaudio, "PlaybackDevice", null)
    audio = iso.Audio()
    assert audio._device is None
    audio.play("click")
    device = audio._device
    eventually(lambda: not audio._mixer.voices)
    audio.close()
    audio.play("click")
    assert (device.running, audio._device) == (False, None)


def test_with_or_without_a_device_nothing_is_printed():
    script = "import isolume as iso; a = iso.Audio(); a.volume = 0; a.music('day'); a.play('hit')"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=PATIENCE)
    assert (result.returncode, result.stderr) == (0, b"")


def test_the_built_in_set_is_small_and_whole():
    assert sum(path.stat().st_size for path in clips.built_in().values()) < 1_000_000
    assert set(clips.built_in()) == {recipe.__name__ for recipe in make_sounds.LEVELS}


@pytest.mark.parametrize("recipe", make_sounds.EFFECTS)
def test_an_effect_is_what_its_recipe_makes_and_ends_in_silence(recipe):
    samples = clips.load(recipe.__name__).once[:, 0]
    assert np.corrcoef(samples, make_sounds.synthesise(recipe))[0, 1] > 0.85
    assert 0.15 < abs(samples).max() < 1
    assert abs(samples[-20:]).max() < 0.002


@pytest.mark.parametrize("name", ["day", "night", "dungeon"])
def test_a_loop_has_no_seam(name):
    samples = clips.load(name).once
    jolts = abs(np.diff(np.r_[samples[-2:], samples], 2, axis=0))
    assert jolts[:2].max() < 0.01
    assert samples[-RATE:].std() > samples.std() / 3 < samples[:RATE].std()


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda audio: audio.play("clik"), "did you mean 'click'"),
        (lambda audio: audio.play("gone.wav"), "gone.wav: No such file"),
        (lambda audio: audio.music(__file__), "not WAV, FLAC, MP3 or Vorbis"),
        (lambda audio: audio.play(np.zeros((2, 9))), "shape"),
        (lambda audio: audio.play([0, 7.0]), "from -1 to 1"),
        (lambda audio: audio.play([]), "at least one sample"),
        (lambda audio: audio.play("hit", (1, 2, 3)), "points"),
        (lambda audio: setattr(audio, "volume", 50), "from 0 to 1"),
    ],
)
def test_a_mistake_is_named(audio, mistake, cause):
    with pytest.raises(iso.Error, match=cause):
        mistake(audio)


def test_a_long_line_outlasts_many_blips_and_a_fade_can_be_cut_short(audio):
    audio.play(np.tile(LEFT, (4, 1)))
    audio.music(RIGHT, fade=0)
    audio.mix(2 * RATE)
    for _ in range(MAX_VOICES):
        audio.play(STEADY[:4000] / 10)
    audio.music(None, fade=10)
    audio.music(None, fade=0)
    assert audio.mix(RATE)[-1] == pytest.approx((0.1, 0), abs=0.001)


@pytest.mark.parametrize("format", ["wav", "flac", "ogg"])
@pytest.mark.parametrize(
    ("rate", "count", "channels"),
    [(48000, 48000, 1), (8000, 3001, 2), (22050, 9999, 1), (96000, 50003, 2), (48000, 300, 1)],
)
def test_a_loop_has_no_seam_at_any_rate(audio, tmp_path, format, rate, count, channels):
    cycles = round(220 * count / rate)
    tone = 0.5 * np.cos(2 * np.pi * cycles * np.arange(count) / count)
    soundfile.write(path := tmp_path / f"tone.{format}", np.c_[(tone,) * channels], rate)
    audio.music(path, fade=0)
    heard, length = audio.mix(3 * RATE)[2000:], round(count * RATE / rate)
    assert heard[length:] == pytest.approx(heard[:-length], abs=1e-6)
    steepest = 0.5 * 2 * np.pi * cycles / length
    assert 0.9 < abs(np.diff(heard, axis=0)).max() / steepest < (2 if format == "ogg" else 1.05)


def test_the_end_of_a_resampled_effect_is_not_heard_at_its_start(audio, tmp_path):
    soundfile.write(path := tmp_path / "rise.wav", np.linspace(0, 0.5, 4800), 48000)
    audio.play(path)
    assert audio.mix(4410)[:, 0] == pytest.approx(np.linspace(0, 0.5, 4410), abs=1e-3)


def loudest(samples):
    return abs(np.fft.rfft(samples[:, 0])).argmax() * RATE / len(samples)


def test_a_handle_loops_pitches_and_stops_its_sound(audio):
    tone = 0.5 * np.sin(2 * np.pi * 440 * np.arange(4410) / RATE)
    sound = audio.play(tone, loop=True)
    assert audio.mix(RATE)[:, 0] == pytest.approx(np.tile(tone, 10), abs=1e-6)
    sound.pitch = 1.5
    heard = np.concatenate([audio.mix(441) for _ in range(50)])[:, 0]
    assert heard == pytest.approx(0.5 * np.sin(2 * np.pi * 660 * np.arange(22050) / RATE), abs=1e-4)
    sound.volume = 0.5
    audio.mix(100)
    assert audio.mix(4410).max() == pytest.approx(0.25, abs=0.01)
    sound.stop(0.1)
    assert audio.mix(2205).any() and sound.playing
    assert not audio.mix(4410)[2300:].any() and not sound.playing


def test_a_higher_pitch_ends_sooner(audio):
    sound = audio.play(STEADY, pitch=2)
    assert np.count_nonzero(audio.mix(RATE)[:, 0]) == RATE // 2 and not sound.playing


def test_a_sound_goes_with_its_unit_and_a_loop_ends_with_it(play):
    test = play(iso.Game(iso.World(200, 200), iso.Camera((100, 100))), (320, 180))
    audio, units = test.game.audio, test.game.world.units
    unit = units.spawn(iso.UnitKind(), (5, 5))
    sound, heard = audio.play(STEADY, loop=True, unit=unit), []
    for place in (5, 5), (99, 101), (101, 99):
        units.position[unit] = place
        test.run(0.1, draw=False)
        heard.append(np.sign(np.diff(audio.mix(100)[-1]))[0])
    units.remove(unit)
    placed = audio.play(STEADY, (100, 100), loop=True)
    test.run(0.1, draw=False)
    audio.mix(RATE)
    assert heard == [0, -1, 1] and not sound.playing and placed.playing
    test.game.world = iso.World(4, 4)
    audio.mix(RATE)
    assert not placed.playing


@pytest.mark.parametrize(
    ("format", "rate"), [("wav", 44100), ("flac", 48000), ("ogg", 22050), ("mp3", 44100)]
)
def test_a_long_file_is_streamed_and_loops(audio, tmp_path, monkeypatch, format, rate):
    monkeypatch.setattr(clips, "LONGEST_MUSIC", 0.4)
    monkeypatch.setattr(miniaudio, "decode", None)
    path = tmp_path / f"lång.{format}"
    soundfile.write(path, 0.5 * np.cos(2 * np.pi * 220 * np.arange(rate // 2) / rate), rate)
    audio.music(path, fade=0)
    heard = np.concatenate([audio.mix(1323) for _ in range(50)])[1000:]
    assert loudest(heard) == pytest.approx(220, abs=6) and heard[-9000:].std() > 0.25
    if format in ("wav", "flac"):
        assert heard[:, 0] == pytest.approx(
            0.5 * np.cos(2 * np.pi * 220 * np.arange(1000, 66150) / RATE), abs=1e-3
        )
    path.unlink()
    assert not audio.mix(2 * RATE)[-100:].any()


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda audio: audio.play("hit", pitch=0), "pitch must be"),
        (lambda audio: audio.play("hit", unit=1), "needs `audio.world`"),
        (lambda audio: audio.play("hit").stop(-1), "fade must be"),
        (lambda audio: setattr(audio.play("hit"), "volume", "loud"), "volume must be"),
    ],
)
def test_a_mistake_with_a_handle_is_named(audio, mistake, cause):
    with pytest.raises(iso.Error, match=cause):
        mistake(audio)


@pytest.mark.parametrize("format", ["wav", "flac", "ogg", "mp3"])
def test_a_file_that_is_cut_short_is_named(audio, tmp_path, monkeypatch, capsys, format):
    noise = np.random.default_rng(1).uniform(-0.5, 0.5, RATE)
    soundfile.write(path := tmp_path / f"a.{format}", noise, RATE)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(iso.Error, match=f"a.{format} is cut short"):
        audio.play(path)
    if format in ("flac", "mp3"):  # a stream shows it only at its end
        monkeypatch.setattr(clips, "LONGEST_MUSIC", 0.4)
        audio.music(path)
        audio.mix(3 * RATE)
        assert capsys.readouterr().err.count("is cut short") == 1


def test_a_wav_that_was_written_to_a_pipe_plays(audio, tmp_path):
    soundfile.write(path := tmp_path / "a.wav", np.full(900, 0.5), RATE)
    data = bytearray(path.read_bytes())
    data[4:8] = data[40:44] = b"\xff" * 4
    path.write_bytes(data)
    audio.play(path)
    assert np.count_nonzero(audio.mix(1000)[:, 0]) == 900
