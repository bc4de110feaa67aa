"""What PyInstaller needs to freeze a game. It finds this by the entry point `pyinstaller40`."""

from pathlib import Path


def hook_folders() -> list[str]:
    """Return the folders that hold the engine's PyInstaller hooks."""
    return [str(Path(__file__).parent)]
