"""The conditions under which every test runs, set before numba or OpenGL is loaded."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

GL_LOG = Path(tempfile.mkdtemp(), "mesa.log")
atexit.register(shutil.rmtree, GL_LOG.parent)
os.environ |= {
    "NUMBA_BOUNDSCHECK": "1",
    # Asking for 3.3 caps nothing, and macOS stops near there.
    "MESA_GL_VERSION_OVERRIDE": "3.3",
    "MESA_GLSL_VERSION_OVERRIDE": "330",
    # The tests' pictures are small, so llvmpipe would spend longer on optimising their shaders.
    "GALLIVM_PERF": "nopt",
    # Mesa logs each GL error, of any context and of the processes that tests start too.
    "MESA_DEBUG": "1",
    "MESA_LOG_FILE": str(GL_LOG),
}
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
collect_ignore = [
    "engine/isolume/__main__.py",
    "engine/isolume/freezing",
    "engine/isolume/cli/template",
]


@pytest.fixture(autouse=True)
def gl_errors():
    """Fails a test in which OpenGL reported an error. One that means to calls this to take them."""

    def take():
        log = GL_LOG.read_text(errors="replace") if GL_LOG.exists() else ""
        if log:
            GL_LOG.write_text("")
        return [line.strip("\0") for line in log.splitlines() if "User error" in line]

    yield take
    assert not take()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = (
            "failed",
            f"nothing may be skipped in CI: {report.longrepr}",
        )
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "pictures" in getattr(item, "fixturenames", ()):
            item.add_marker("pictures")


def pytest_collection_finish(session):
    """The workers of a parallel run share the compiling, or each would wait for the other."""
    if hasattr(session.config, "workerinput"):
        from isolume.sim.compiling import run_stages
        from isolume.sim.warm_up import STAGES

        run_stages(list(STAGES))
