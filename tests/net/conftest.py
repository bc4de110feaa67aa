import pytest

from parties import Party


@pytest.fixture
def party(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    with Party() as party:
        yield party
