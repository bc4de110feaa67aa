"""Times Isolume beside its peers, in one run, and prints the tables that the manual shows.

pip install -e ".[bench]"
python tools/benchmark.py [--write] [NAME ...]
"""

import argparse
import contextlib
import importlib
import io
import os
import platform
import re
from pathlib import Path

import isolume as iso
from benchmarks import chart

NAMES = (
    *("frames", "host", "restless", "scale", "demo", "start", "built", "models", "looks"),
    *("movement", "crowds", "floors", "combat", "paths", "sight", "calls"),
    *("commands", "loading", "worlds", "text", "hud", "editor", "network"),
)
DOCS = Path(__file__).parents[1] / "docs"


def device() -> str:
    with iso.Renderer((1, 1)) as renderer:
        info = renderer.ctx.info
        gl = f"{info['GL_RENDERER']}, OpenGL {info['GL_VERSION']}"
    return f"{os.cpu_count()} {platform.machine()} cores, {gl}"


def write(name: str, text: str) -> None:
    """Into whichever page has `<!-- NAME -->`, up to its `<!-- end -->`."""
    marked = re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    for page in DOCS.glob("*.md"):
        if marked.search(old := page.read_text("utf-8")):
            page.write_text(marked.sub(lambda _: text, old, count=1), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(NAMES)}")
    parser.add_argument(
        "--write", action="store_true", help="put the tables and the chart in docs/"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(NAMES):
        parser.error(f"no benchmark is called {', '.join(unknown)}")
    print(hardware := f"{device()}\n")
    if arguments.write:
        write("device", hardware)
    for name in arguments.names or NAMES:
        print(f"## {name}\n", flush=True)
        with contextlib.redirect_stdout(io.StringIO()) as tables:
            importlib.import_module(f"benchmarks.{name}").run()
        print(tables.getvalue(), flush=True)
        if arguments.write:
            write(name, tables.getvalue())
            if name == "frames":
                (DOCS / "pictures/frames.svg").write_text(chart.bars(tables.getvalue()), "utf-8")


if __name__ == "__main__":
    main()
