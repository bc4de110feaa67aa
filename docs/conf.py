"""Builds the manual as a site that can be searched: `sphinx-build -W -c docs . build/site`."""

import re
import shutil
from pathlib import Path

from sphinx.application import Sphinx

project = html_title = "Isolume"
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md", "examples/README.md"]
extensions = ["myst_parser"]
myst_heading_anchors = 4
html_theme = "furo"
html_static_path = html_css_files = ["site.css"]
html_show_copyright = html_copy_source = False


def add_contents(app: Sphinx, name: str, source: list[str]) -> None:
    """Make the site's sidebar from the README's table of the manual, so that there is one list."""
    if name != root_doc:
        return
    for caption, links in re.findall(r"^\| (.+?) \| (\[.+) \|$", source[0], re.MULTILINE):
        pages = "\n".join(re.findall(r"\]\(([\w/-]+)\.md\)", links))
        source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n{pages}\n```\n"


def add_index(app: Sphinx, error: Exception | None) -> None:
    """Make the README the front page."""
    if not error:
        shutil.copy(Path(app.outdir, "README.html"), Path(app.outdir, "index.html"))


def setup(app: Sphinx) -> None:
    """Connect the two hooks."""
    app.connect("source-read", add_contents)
    app.connect("build-finished", add_index)
