"""Bake the built-in textures and sprites: `python tools/bake_art.py [NAME ...]`."""

import argparse
from pathlib import Path

from baker.bake import NAMES, bake

ASSETS = Path(__file__).resolve().parent.parent / "assets"


def main() -> None:
    parser = argparse.ArgumentParser(description="Bake the built-in textures and sprites.")
    parser.add_argument("names", nargs="*", metavar="NAME", help="what to bake (default: all)")
    parser.add_argument("--out", type=Path, default=ASSETS, help="folder that holds art.json")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in NAMES]:
        parser.error(f"unknown art: {', '.join(unknown)} (choose from {', '.join(NAMES)})")
    for name in arguments.names or NAMES:
        for path in bake(name, arguments.out):
            print(f"{name:10} {path.stat().st_size / 1024:5.0f} KiB  {path}", flush=True)


if __name__ == "__main__":
    main()
