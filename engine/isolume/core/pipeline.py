"""A list of named steps, among which a game can place its own: the systems, and the passes."""

from collections.abc import Callable
from typing import Any, NamedTuple

from isolume.core import checks
from isolume.core.errors import Error


class Step(NamedTuple):
    """A game's function, and its place."""

    function: Callable[[Any], object]
    anchor: str
    """The name of the step that it runs next to."""
    after: bool


class Pipeline:
    """The engine's steps in their fixed order, with a game's own before or after any step."""

    def __init__(self, noun: str, built_in: tuple[str, ...], usual_place: str) -> None:
        """A step that is given no place runs before `usual_place`."""
        self._noun, self._built_in, self._usual_place = noun, built_in, usual_place
        self.own: dict[str, Step] = {}
        self.names = built_in
        """The names of all steps, in running order.

        Steps with one anchor run as they were added.
        """

    def add(self, function: Any, before: str | None, after: str | None) -> None:
        """Place a function under its own name, in place of any earlier one of that name."""
        noun, name = self._noun, getattr(function, "__name__", "")
        if not callable(function) or not name.isidentifier():
            raise Error(f"a {noun} is a function with a name, got {function!r}")
        if name in self._built_in:
            raise Error(f"the engine has a {noun} called {name!r}: choose another name")
        if before is not None and after is not None:
            raise Error(f"a {noun} runs either before another or after one, not both")
        anchor = next(each for each in (before, after, self._usual_place) if each is not None)
        checks.choice(noun, anchor, dict.fromkeys(self.names))
        if anchor in self._with_neighbours(name):
            raise Error(f"the {noun} {name!r} cannot be placed by itself, or by one placed by it")
        self.own[name] = Step(function, anchor, after is not None)
        self._sort()

    def remove(self, name: str) -> None:
        """Remove a game's step. The steps that were anchored to it take its place."""
        gone = checks.choice(f"{self._noun} of the game's", name, self.own)
        del self.own[name]
        for key, step in self.own.items():
            if step.anchor == name:
                self.own[key] = step._replace(anchor=gone.anchor, after=gone.after)
        self._sort()

    def _sort(self) -> None:
        self.names = tuple(each for name in self._built_in for each in self._with_neighbours(name))

    def _with_neighbours(self, name: str) -> list[str]:
        before, after = list[str](), list[str]()
        for key, step in self.own.items():
            if step.anchor == name:
                (after if step.after else before).extend(self._with_neighbours(key))
        return [*before, name, *after]
