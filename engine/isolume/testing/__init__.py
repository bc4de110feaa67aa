"""A pytest plugin for testing pictures. It is on wherever Isolume is installed."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

_OWNERS = pytest.StashKey[dict[Path, str]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    """Add the option `--renew-pictures`."""
    parser.addoption(
        "--renew-pictures", action="store_true", help="write Isolume's reference pictures anew"
    )


def pytest_runtest_logfinish() -> None:
    """After each test, delete what its playtests have saved, so that the next test starts clean."""
    # The plugin also runs in projects that never import the engine, and must not slow them.
    if user_folder := sys.modules.get("isolume.formats.user_folder"):
        user_folder.discard_temporary_folder()


@dataclass
class Pictures:
    """Reference pictures, kept in the folder `pictures` beside the test's file."""

    folder: Path
    name: str
    renew: bool
    name_is_taken: bool = False

    def check(
        self, pixels: Any, name: str | None = None, tolerance: int = 8, share: float = 0.002
    ) -> None:
        """Fail if more than `share` of the pixels are off by more than `tolerance` of 255.

        The defaults allow for the differences between drivers.
        """
        import numpy as np
        from PIL import Image

        __tracebackhide__ = True
        if self.name_is_taken and not name:
            pytest.fail(f"another test's picture is called {self.name!r}: give this one a name")
        picture = Image.fromarray(pixels).convert("RGBA")
        reference = self.folder / f"{name or self.name}.png"
        actual, difference = (reference.with_suffix(f".{end}.png") for end in ("actual", "diff"))
        for leftover in actual, difference:
            leftover.unlink(missing_ok=True)
        if self.renew:
            reference.parent.mkdir(parents=True, exist_ok=True)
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
    """Return the reference pictures of a test. By default its picture is named after it."""
    node, config = request.node, request.config
    words = f"{node.cls.__name__ if node.cls else ''} {node.name.removeprefix('test_')}"
    name, folder = re.sub(r"[^\w.-]+", "-", words).strip("-"), request.path.parent / "pictures"
    owners = config.stash.setdefault(_OWNERS, {})
    return Pictures(
        folder,
        name,
        config.option.renew_pictures,
        owners.setdefault(folder / name, node.nodeid) != node.nodeid,
    )


@pytest.fixture
def play(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[..., Any]]:
    """`play(game)` starts an `iso.Playtest`, which is closed when the test ends.

    The user's data folder is an empty one for the test, so that it spares real saved games.
    """
    from isolume.app.playtest import Playtest
    from isolume.formats.user_folder import sandbox

    with sandbox(tmp_path_factory.mktemp("user")), ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(Playtest(*arguments, **options))
