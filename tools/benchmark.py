"""Times Isolume beside its peers, in one run, and prints the tables of docs/performance.md.

pip install -e ".[bench]"
python tools/benchmark.py [NAME ...]
"""

import argparse
import importlib

NAMES = (
    "frames",
    "movement",
    "crowds",
    "paths",
    "sight",
    "loading",
    "worlds",
    "text",
    "network",
    "editor",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(NAMES)}")
    names = parser.parse_args().names or NAMES
    if unknown := set(names) - set(NAMES):
        parser.error(f"no benchmark is called {', '.join(unknown)}")
    for name in names:
        print(f"\n## {name}\n", flush=True)
        importlib.import_module(f"benchmarks.{name}").run()


if __name__ == "__main__":
    main()
