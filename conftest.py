"""The conditions under which every test runs, set before numba or OpenGL is loaded."""

import hashlib
import os
import re
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent

# numba's cache misses an edit to a kernel that is called from another file.
kernels = [
    text
    for path in sorted(ROOT.glob("engine/**/*.py"))
    if b"isolume.jit import" in (text := path.read_bytes())
    and re.search(rb"@(kernel|lean|inner|inlined)", text)
]
cache = ROOT / ".numba_cache" / hashlib.sha256(b"".join(kernels)).hexdigest()[:16]
os.environ.setdefault("NUMBA_CACHE_DIR", str(cache))
os.environ |= {
    "NUMBA_BOUNDSCHECK": "1",
    # Asking for 3.3 caps nothing, and macOS stops near there.
    "MESA_GL_VERSION_OVERRIDE": "3.3",
    "MESA_GLSL_VERSION_OVERRIDE": "330",
}
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
collect_ignore = [
    "engine/isolume/__main__.py",
    "engine/isolume/freezing",
    "engine/isolume/template",
]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = (
            "failed",
            f"nothing may be skipped in CI: {report.longrepr}",
        )
    return report
