import pytest

import isolume as iso
from helpers import SIZE


@pytest.fixture(scope="session")
def renderer():
    with iso.Renderer(SIZE) as renderer:
        yield renderer


@pytest.fixture(autouse=True)
def _same_quality_on_every_device(request):
    """With no shadows, colours are those of the art. A test of them asks for more."""
    if {"renderer", "draw"} & set(request.fixturenames):
        request.getfixturevalue("renderer").quality = iso.Quality(light_step=4, shadows=False)


@pytest.fixture(scope="session")
def draw(renderer):
    def draw(world, center=(16, 16), zoom=1, turns=0, **options):
        renderer.draw(world, iso.Camera(center, zoom, turns), **options)
        assert renderer.ctx.error == "GL_NO_ERROR"
        return renderer.read()

    return draw


@pytest.fixture
def blank(renderer):
    """The renderer, with a black picture."""
    renderer.framebuffer.clear(alpha=1)
    yield renderer
    renderer.pixel_ratio = renderer.canvas._scale = 1
    renderer.canvas.flush()
    assert renderer.ctx.error == "GL_NO_ERROR"
