"""Sequences: cutscenes and attacks, written from top to bottom as `async` functions.

A coroutine cannot be stored, so a save waits until no sequence is running.
"""

import inspect
import math
from collections.abc import Callable, Coroutine, Generator, Iterable
from dataclasses import dataclass
from typing import Any, Protocol
from weakref import WeakSet

import numpy as np
from numpy.typing import ArrayLike

from isolume.app.tweens import Easing, Tween
from isolume.core import checks
from isolume.core.errors import Error, report
from isolume.render.camera import Camera
from isolume.render.canvas.span import Text
from isolume.render.renderer import Renderer
from isolume.sim.entities.columns import NEVER
from isolume.sim.events import Event
from isolume.sim.world import World
from isolume.ui.hud import Hud
from isolume.ui.widgets.context import listed

MAX_STEPS_AT_ONCE = 10_000
"""A sequence that takes more steps than this with no time between them is taken to be endless."""
_DIALOGUE_OPTIONS = Hud.dialogue.__kwdefaults__ or {}


class Stage(Protocol):
    """The parts of a `Game` that a sequence acts on."""

    world: World
    camera: Camera
    renderer: Renderer
    hud: Hud


def _nothing(*arguments: object) -> None:
    """Do nothing."""


@dataclass(eq=False)
class Step:
    """Something that has begun. Await it to wait for its end, and get its `result`."""

    _has_ended: Callable[[], object] = bool
    _skip: Callable[[], object] | None = _nothing
    """Brings it to its end at once. With None it cannot be skipped."""
    _advance: Callable[[float], object] = _nothing
    _hear: Callable[[Event], object] = _nothing
    _draw: Callable[[], object] | None = None
    done: bool = False
    result: Any = None

    def __await__(self) -> Generator["Step", None, Any]:
        yield self
        return self.result

    def _end(self, result: Any = None) -> None:
        self.done, self.result = True, result


class Sequence:
    """A running `async` function. Each method starts a step at once, and `await` waits for it.

    Steps that are not awaited run beside the rest. A sequence ends when they all have.
    """

    def __init__(self, sequencer: "Sequencer", background: bool) -> None:
        self._sequencer, self._game, self._background = sequencer, sequencer.game, background
        self._coroutine: Coroutine[Any, Any, Any] | None = None
        self._steps: list[Step] = []
        self._awaited: Step | None = None
        self._skipping = self._resuming = False
        self.result: Any = None
        """What its function returned."""

    @property
    def done(self) -> bool:
        """Whether it has ended, or been cancelled."""
        return self._coroutine is None and not self._steps

    def skip(self) -> None:
        """Go to its end at once, with every step's outcome. It stops at a question with choices."""
        self._skipping = True
        self._resume()

    def cancel(self) -> None:
        """End it where it is. Its `finally` blocks run, and no other step does."""
        coroutine, self._coroutine, self._steps = self._coroutine, None, []
        if coroutine and not self._resuming:
            coroutine.close()

    def _begin(self, step: Step) -> Step:
        self._steps.append(step)
        return step

    def wait(self, seconds: float) -> Step:
        """Let seconds of play pass."""
        return self._begin_tween(Tween([0.0], 0, 1, seconds, "linear"))

    def until(self, condition: str | Callable[[], object], units: ArrayLike | None = None) -> Step:
        """Wait for an event of this name, about any of `units`, or until a function returns true.

        The result is the event. It cannot be skipped.
        """
        if callable(condition):
            return self._begin(Step(condition, None))
        name = checks.instance("an event's name", condition, str)
        ids = None if units is None else checks.numbers("units", units)

        def hear(event: Event) -> None:
            if event.name == name and (ids is None or np.isin(ids, event.units).any()):
                step._end(event)

        step = Step(_skip=None, _hear=hear)
        return self._begin(step)

    def tween(
        self, target: Any, key: Any, to: ArrayLike, seconds: float, ease: Easing = "in_out"
    ) -> Step:
        """Move a value, as `Game.tween` does."""
        return self._begin_tween(self._sequencer.take_over(Tween(target, key, to, seconds, ease)))

    def _begin_tween(self, tween: Tween) -> Step:
        self._sequencer.own_tweens.add(tween)
        return self._begin(
            Step(lambda: tween.is_done, lambda: tween.advance(math.inf), tween.advance)
        )

    def pan(self, to: ArrayLike, seconds: float = 1, ease: Easing = "in_out") -> Step:
        """Move the camera to an (x, y) on the ground, or to an (x, y, z)."""
        points = self._game.world.map._points_in_3d("to", checks.numbers("to", to).ravel(), 0, 0)
        return self.tween(self._game.camera, "_focus", points.ravel(), seconds, ease)

    def fade(self, to: float = 1, seconds: float = 0.5) -> Step:
        """Fade the world out to `renderer.fade_color`, or with 0 fade it in again."""
        return self.tween(self._game.renderer, "fade", to, seconds, "linear")

    def walk(self, ids: ArrayLike, goal: ArrayLike, *, floor: ArrayLike = 0) -> Step:
        """Send units to a goal, as `units.move_to` does. It ends when none of them is moving."""
        game, world, units = self._game, self._game.world, self._game.world.units
        can_arrive, given = np.ravel(units.move_to(ids, goal, floor=floor)), np.ravel(ids)
        goals = np.broadcast_to(np.reshape(goal, (-1, 2)), (len(given), 2))
        floors = np.broadcast_to(np.ravel(floor), len(given))

        def has_ended() -> bool:
            return game.world is not world or not units.moving(given[units.alive(given)]).any()

        def skip() -> None:
            units.stop(given[alive := units.alive(given)])
            there = alive & can_arrive
            units.floor[given[there]], units.position[given[there]] = floors[there], goals[there]

        return self._begin(Step(has_ended, skip))

    def play(self, ids: ArrayLike, animation: str, *, cue: int | None = None) -> Step:
        """Play an animation once. It ends with the animation, or at its frame `cue`."""
        game, world, units = self._game, self._game.world, self._game.world.units
        given = checks.numbers("ids", ids).ravel()
        units.play(given, animation, once=True, cue=cue)

        def has_ended() -> bool:
            living = given[units.alive(given)]
            if cue is not None:
                living = living[units._table["cue_at"][units._table.rows(living)] != NEVER]
            return game.world is not world or not units.playing(living).any()

        return self._begin(Step(has_ended, lambda: units.play(given[units.alive(given)], None)))

    def say(self, text: Text, choices: Iterable[Any] | None = None, **options: Any) -> Step:
        """Show `hud.dialogue` with these options. The result is the player's choice."""
        answers = None if choices is None else listed("choices", choices)
        for name in options:
            checks.choice("option of a dialogue", name, _DIALOGUE_OPTIONS)
        options.setdefault("speed", 45)

        def draw() -> None:
            answer = self._game.hud.dialogue(text, answers, **options)
            if answer is not None:
                self._skipping = False
                step._end(answer)

        step = Step(_skip=None if answers else _nothing, _draw=draw)
        return self._begin(step)

    def _resume(self) -> None:
        """Run the function until it awaits a step that has not ended."""
        if self._resuming:
            return
        self._resuming = True
        try:
            for _ in range(MAX_STEPS_AT_ONCE):
                self._end_steps()
                if self._coroutine is None or (self._awaited and not self._awaited.done):
                    return
                self._run_to_next_await(self._coroutine)
            raise Error("a sequence never ends: start one that loops with background=True")
        except BaseException:
            self._resuming = False
            self.cancel()
            raise
        finally:
            self._resuming = False

    def _end_steps(self) -> None:
        for step in self._steps:
            if not step.done and self._skipping and step._skip:
                step._skip()
                step.done = True
            step.done = step.done or bool(step._has_ended())
        self._steps = [step for step in self._steps if not step.done]

    def _run_to_next_await(self, coroutine: Coroutine[Any, Any, Any]) -> None:
        try:
            awaited = coroutine.send(None)
        except StopIteration as end:
            self._coroutine, self.result = None, end.value
            return
        if not isinstance(awaited, Step):
            raise Error(
                "a sequence can await only its own steps, such as wait, and async functions"
            )
        self._awaited = awaited


class Sequencer:
    """Runs a game's sequences and tweens, and holds back saves while a sequence runs."""

    def __init__(self, game: Stage) -> None:
        self.game = game
        self.running: list[Sequence] = []
        """Those that are not in the background."""
        self._all: list[Sequence] = []
        self._tweens: list[Tween] = []
        """Those that belong to no sequence."""
        self.own_tweens = WeakSet[Tween]()
        """Those that sequences run."""
        self._saves: dict[str, Callable[[], None]] = {}

    def start(self, function: Any, arguments: tuple[Any, ...], background: bool) -> Sequence:
        """Call an `async` function with a new sequence, and run it to its first `await`."""
        if not inspect.iscoroutinefunction(function):
            raise Error(
                f"a sequence is an async function, which is not yet called; got {function!r}"
            )
        sequence = Sequence(self, checks.boolean("background", background))
        sequence._coroutine = function(sequence, *arguments)
        self._all.append(sequence)
        self._note_running()
        try:
            sequence._resume()
        finally:
            self._note_running()
        return sequence

    def _note_running(self) -> None:
        self._all = [each for each in self._all if not each.done]
        self.running[:] = [each for each in self._all if not each._background]
        if hasattr(self.game, "world"):
            self.game.world.levels._sequences = self.running

    def take_over(self, tween: Tween) -> Tween:
        """Stop the older tweens of the same values, and return the new one."""
        for older in *self._tweens, *self.own_tweens:
            older.give_way_to(tween)
        return tween

    def tween(self, tween: Tween) -> None:
        """Run a tween that belongs to no sequence."""
        self._tweens.append(self.take_over(tween))

    def hear(self, event: Event) -> None:
        """Tell the steps of an event."""
        for step in self._steps():
            if not step.done:
                step._hear(event)

    def _steps(self) -> list[Step]:
        return [step for sequence in self._all for step in sequence._steps]

    def advance(self, seconds: float = 0) -> None:
        """Let seconds of play pass, run the sequences on, and write the saves that can now be."""
        if not (self._all or self._tweens or self._saves):
            return
        if seconds:
            for tween in self._tweens:
                tween.advance(seconds)
            self._tweens = [tween for tween in self._tweens if not tween.is_done]
            for step in self._steps():
                step._advance(seconds)
        try:
            for sequence in list(self._all):
                sequence._resume()
        finally:
            self._note_running()
        while self._saves and not self.running:
            slot = next(iter(self._saves))
            self.save(slot, self._saves.pop(slot))

    def draw(self) -> None:
        """Show the oldest dialogue that waits for an answer."""
        if draw := next((x._draw for x in self._steps() if x._draw and not x.done), None):
            draw()

    def save(self, slot: str, write: Callable[[], None]) -> None:
        """Call `write` once no sequence is running. It finds tweens at their ends."""
        self._note_running()
        if self.running:
            self._saves[slot] = write
            return
        for tween in self._tweens:
            tween.show_end()
        try:
            write()
        finally:
            for tween in self._tweens:
                tween.advance(0)

    def finish(self) -> None:
        """At the end of play: skip to the saves that wait, and drop everything else."""
        try:
            for sequence in list(self.running) if self._saves else ():
                sequence.skip()
            self.advance()
            for slot in self._saves:
                report(Error(f"the game was not saved as {slot!r}: a sequence had not ended"))
        finally:
            self.clear()

    def clear(self) -> None:
        """Cancel all sequences and tweens, and the saves that wait for them."""
        for sequence in self._all:
            sequence.cancel()
        self._tweens, self._saves = [], {}
        self._note_running()
