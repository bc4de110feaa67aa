"""Each argument and attribute of the HUD, canvas, input, audio, app and network takes odd values.

A value may be accepted or refused, but no error other than `iso.Error` may come of it, then or in
the frames that follow. Methods are found by inspection, so a new one is swept too.
"""

import inspect
import math
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial

import numpy as np
import pytest

import isolume as iso
from helpers import RED, solid
from isolume.render.canvas.text import TextOptions
from parties import Party, field
from stage import Stage

ODD = [None, True, -1, 1.5, 10**30, math.nan, 1j, "", "odd", "\ud800", "a\0b", b"odd", object()]
ODD += [[], [1, 2, 3], [[1], [1, 2]], ["a", None], ([],), {"a": 1}, {1}, lambda *_: None]
ODD += [(math.nan, 1), (1e30, 1e30), (-1, -1), (0, 0, math.inf, 1e30), ("a", "b")]
ODD += [np.array(1), np.zeros(0), np.ones(2), np.ones((2, 3), int), np.array(["a", "b"])]


async def scene(sequence, *arguments):
    await sequence.wait(1)


GOOD = {
    **dict.fromkeys(["text", "title", "name", "current", "reason", "condition"], "a"),
    **dict.fromkeys(["options", "headers", "lines", "texts"], ("a",)),
    **dict.fromkeys(["at", "center", "pixel", "start", "end", "goal", "place"], (2, 2)),
    **dict.fromkeys(["radius", "share", "value", "on", "strength", "frames", "notches"], 1),
    **dict.fromkeys(["to", "border"], 1),
    **dict.fromkeys(["source", "icon"], solid(RED)),
    "box": (0, 0, 9, 9),
    "points": [(1, 1), (5, 5)],
    "size": 40,
    "seconds": 0.01,
    "rows": [["a"]],
    "items": [],
    "paint": lambda *_: None,
    "action": "click",
    "control": "a",
    "sound": np.zeros(9),
    "function": scene,
    "target": {"a": 0},
    "key": "a",
    "sprite": "hero",
    "animation": "walk",
}
"""A good value for each required parameter, by its name."""


class Sweep:
    """Collects the errors that are not `iso.Error`. `then` runs what follows each attempt."""

    def __init__(self, then=lambda: None, **good):
        self.then, self.good, self.faults = then, GOOD | good, {}

    @contextmanager
    def trying(self, what, value):
        try:
            yield
        except iso.Error:
            pass
        except Exception as error:
            self.faults.setdefault(what, []).append(f"{value!a}: {error!a}")

    def call(self, function, through=lambda call: call(), skip=(), more=(), **good):
        """Try each parameter. `through` makes the call, and uses what it returns."""
        parameters = inspect.signature(function).parameters.values()
        named = [each for each in parameters if each.kind < each.VAR_KEYWORD]
        required = [x for x in named if x.default is x.empty and x.kind != x.VAR_POSITIONAL]
        usual = {x.name: (self.good | good)[x.name] for x in required} | good
        through(lambda: function(**usual))
        self.then()
        starred = {each.name for each in named if each.kind == each.VAR_POSITIONAL}
        for name in [*(each.name for each in named if each.name not in skip), *more]:
            for value in ODD:
                with self.trying(f"{function.__qualname__}({name})", value):
                    if name in starred:
                        through(lambda: function(*usual.values(), value))  # noqa: B023
                    else:
                        through(lambda: function(**usual | {name: value}))  # noqa: B023
                    self.then()

    def methods(self, owner, kind, skip=(), **special):
        """Try each public method. `special` has options of `call` for some, and "all" for each."""
        for name, _ in inspect.getmembers(kind, inspect.isfunction):
            if not name.startswith("_") and name not in skip:
                self.call(getattr(owner, name), **special.get("all", {}) | special.get(name, {}))

    def attributes(self, owner, names):
        for name in names.split():
            usual = getattr(owner, name)
            for value in ODD:
                with self.trying(f"{type(owner).__name__}.{name}", value):
                    setattr(owner, name, value)
                    self.then()
                setattr(owner, name, usual)

    def report(self):
        return "\n".join(f"{what} {len(all)}: {all[0][:150]}" for what, all in self.faults.items())


def entered(call):
    if isinstance(result := call(), AbstractContextManager):
        with result:
            pass


@pytest.fixture
def test(play):
    test = play(Stage(lambda game, hud: None), (96, 96))
    test.game.world.map.ground[:] = test.game.world.art.texture(solid(RED))
    test.game.world.units.spawn(iso.UnitKind(sprite="hero"), (2, 2))
    return test


def test_the_canvas(blank):
    canvas, sweep = blank.canvas, Sweep(blank.canvas._discard)
    text = {"more": TextOptions.__annotations__}
    labels, image = text | {"texts": "ab"}, {"place": (0, 0, 9, 9)}
    special = {"text": text, "measure": text, "labels": labels, "image": image}
    sweep.methods(canvas, iso.Canvas, all={"through": entered}, **special)
    sweep.call(iso.Font, lambda make: canvas.text("a", (0, 0), font=make()))
    sweep.call(iso.Span, lambda make: canvas.text(make(), (0, 0)))
    for kind in iso.Icon, iso.NineSlice:
        sweep.call(kind, lambda make: canvas.image(make(), (0, 0, 9, 9)))
    assert not sweep.faults, sweep.report()


def test_the_hud(test):
    game, hud = test.game, test.game.hud
    game.renderer.draw(game.world, game.camera)
    sweep = Sweep(world=game.world, camera=game.camera, renderer=game.renderer)

    def clicked(call):
        """Show it in a panel, rest the cursor on it, and click."""
        for strength in 0, 1, 0:
            game.input.feed_cursor((40, 40))
            game.input.feed("mouse_left", strength)
            try:
                with hud.panel(focus=True):
                    entered(call)
            finally:
                hud.finish(2)
                game.renderer.canvas._discard()

    rows = {"items": [iso.Slot("hero")]}
    special = {"item_list": {"items": ["a"]}, "slots": rows, "hotbar": rows}
    special |= {"finish": {"through": entered}}
    sweep.methods(hud, iso.Hud, all={"through": clicked}, **special)
    sweep.call(iso.Slot, lambda make: clicked(lambda: hud.slots("a", [make()])))
    sweep.call(iso.translate)

    def themed(make):
        hud.theme = make()
        clicked(lambda: hud.button("a"))

    sweep.call(iso.Theme, themed)
    hud.theme, sweep.then = iso.Theme(), lambda: clicked(lambda: hud.button("a"))
    sweep.attributes(hud, "theme scale focus")

    def click_a_button(make):
        other = make()
        for strength in 0, 1, 0:
            other.input.feed_cursor((30, 30))
            other.input.feed("mouse_left", strength)
            other.button("a")
            other.finish()

    sweep.call(iso.Hud, click_a_button)
    assert not sweep.faults, sweep.report()


def test_input_and_audio():
    input, audio = iso.Input(), iso.Audio(device=False)
    audio.world = iso.World(4, 4)
    sweep = Sweep(lambda: (audio.update(), audio.mix(32), input.direction(), input.held("click")))
    sweep.methods(input, iso.Input, bind={"action": "own"})
    sweep.attributes(input, "scroll clipboard")
    sweep.methods(audio, iso.Audio)
    sweep.call(iso.Audio, lambda make: make().mix(1))
    sweep.attributes(audio, "camera world volume effects_volume music_volume")
    playback = audio.play(np.zeros(9), loop=True)
    sweep.attributes(playback, "at volume pitch")
    sweep.methods(playback, type(playback))
    assert not sweep.faults, sweep.report()


def test_a_game_and_its_sequences(test):
    game, hero = test.game, test.game.world.units.ids

    def frame():
        try:
            test.run(0.04)
        finally:
            game._sequencer.clear()

    sweep = Sweep(frame, ids=hero)
    hooks = "update", "hear", "migrate_names", "migrate_world"
    game.save()
    sweep.methods(game, iso.Game, hooks, tween={"seconds": 1})
    sweep.attributes(game, "world camera paused running time_scale orders")
    sweep.attributes(game.window, "size fullscreen monitor vsync resolution icon cursor")
    sweep.attributes(game.window, "cursor_hotspot confine_cursor")
    for name in *game.settings._targets, "own":
        for value in ODD:
            with sweep.trying(f"settings[{name!r}]", value):
                game.settings[name] = value
                frame()
            game.settings.pop(name, None)

    def in_a_sequence(call):
        game._sequencer._all.append(sequence)
        try:
            call()
            test.run(0.04)
            sequence.skip()
        finally:
            sequence.cancel()

    sequence = game.play_sequence(scene)
    special = {"all": {"through": in_a_sequence}, "pan": {"to": (2, 2)}}
    special["say"] = {"more": ["speaker", "portrait", "speed", "odd"]}
    sweep.methods(sequence, iso.Sequence, **special)

    def ordering(make):
        game.orders = make()
        test.run(0.04)

    sweep.call(iso.MouseOrders, ordering)
    game.orders = iso.MouseOrders()
    sweep.then = lambda: (test.press("1"), frame())
    sweep.attributes(game.orders, "team formation edge_scroll selected groups pending")
    assert not sweep.faults, sweep.report()


def test_a_playtest(test):
    test.game.widgets = lambda game, hud: hud.tabs(["b", "c"], "c", key="a")
    sweep = Sweep()
    sweep.methods(test, iso.Playtest, ["close"], run={"skip": ["seconds"]})
    for name in "title", "shaders", "locales", "version":
        for value in ODD[::3]:
            game = Stage(lambda *_: None, **{name: value})
            with sweep.trying(f"Game.{name}", value), iso.Playtest(game, (8, 8)):
                game.save()
    sweep.call(iso.Playtest, entered, game=Stage(lambda *_: None), size=(8, 8))
    assert not sweep.faults, sweep.report()


def test_a_server_and_a_client(monkeypatch, tmp_path):
    """No odd value is tried that could name an address."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    sweep = Sweep(world=field(16))
    sweep.call(iso.Server, entered, ["host", "port"], port=0)
    for value in [each for each in ODD if not isinstance(each, str)]:
        for make in partial(iso.Server, field(16), host=value, port=0), partial(iso.Client, value):
            with pytest.raises(iso.Error):
                make()
    with Party().open(field(16), most_players=999) as party:
        good = {"url": party.server.url, "rules": party.world.rules, "key": "a"}
        sweep.call(iso.Client, lambda make: party.meanwhile(make).close(), ["url"], **good)
        sweep.call(party.server.drop, player=party.join().player)
    assert not sweep.faults, sweep.report()


def test_groups_nest_up_to_a_limit(test):
    hud = test.game.hud

    def nest(depth):
        with ExitStack() as groups:
            for number in range(depth):
                groups.enter_context(hud.row() if number % 2 else hud.panel(height=30))
            hud.label("deep")
        hud.finish()

    nest(64)
    with pytest.raises(iso.Error, match="nested more than 64 deep"):
        nest(2000)
    nest(2)


@pytest.mark.parametrize("name", ["size", "vsync", "watch"])
def test_run_refuses_before_it_opens_a_window(name):
    with pytest.raises(iso.Error, match=name):
        iso.run(iso.World(4, 4), **{name: np.ones(3)})
