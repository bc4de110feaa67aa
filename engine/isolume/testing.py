"""A pytest plugin for testing pictures. It is on wherever Isolume is installed."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--renew-pictures", action="store_true", help="write Isolume's reference pictures anew"
    )


@dataclass
class Pictures:
    """Reference pictures, kept in the folder `pictures` beside the test's file."""

    folder: Path
    name: str
    renew: bool

    def check(
        self, pixels: Any, name: str | None = None, tolerance: int = 8, share: float = 0.002
    ) -> None:
        """Fail if more than `share` of the pixels are off by more than `tolerance` of 255.

        The defaults allow for the differences between drivers.
        """
        import numpy as np
        from PIL import Image

        __tracebackhide__ = True
        picture = Image.fromarray(pixels).convert("RGBA")
        reference = self.folder / f"{name or self.name}.png"
        actual, difference = (reference.with_suffix(f".{end}.png") for end in ("actual", "diff"))
        for leftover in actual, difference:
            leftover.unlink(missing_ok=True)
        if self.renew:
            self.folder.mkdir(exist_ok=True)
            return picture.save(reference, optimize=True)
        if not reference.exists():
            pytest.fail(f"there is no {reference}: run pytest --renew-pictures, and look at it")
        with Image.open(reference) as image:
            expected = np.array(image.convert("RGBA"), int)
        if expected.shape[1::-1] != picture.size:
            pytest.fail(
                f"the picture is {picture.size}, and {reference} is {expected.shape[1::-1]}"
            )
        wrong = abs(np.array(picture) - expected).max(axis=2) > tolerance
        if wrong.mean() > share:
            picture.save(actual)
            marked = np.where(wrong[..., None], (255, 0, 255), expected[..., :3] // 3)
            Image.fromarray(marked.astype(np.uint8)).save(difference)
            pytest.fail(f"{wrong.mean():.2%} of pixels differ from {reference}; see {difference}")


@pytest.fixture
def pictures(request: pytest.FixtureRequest) -> Pictures:
    name = re.sub(r"[^\w.-]+", "-", request.node.name.removeprefix("test_")).strip("-")
    return Pictures(request.path.parent / "pictures", name, request.config.option.renew_pictures)


@pytest.fixture
def play() -> Iterator[Callable[..., Any]]:
    """`play(game)` starts an `iso.Playtest`, which is closed when the test ends."""
    from isolume.app.playtest import Playtest

    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(Playtest(*arguments, **options))
