import pytest

from stage import Stage


@pytest.fixture
def stage(play):
    """Starts a playtest of a `Stage`."""
    return lambda widgets, size=(640, 480), **attributes: play(Stage(widgets, **attributes), size)
