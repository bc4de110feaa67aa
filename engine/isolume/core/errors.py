"""The errors that a user can cause."""

import sys


class Error(Exception):
    """Bad input of any kind. The message names the cause in one line."""

    __module__ = "isolume"


class BadIndex(Error, IndexError):
    """A bad index or id. It is an IndexError too, because that is what ends Python's iteration."""


def report(error: Exception) -> None:
    """Print one line on stderr, for an error that does not stop the program."""
    print(f"isolume: {' '.join(str(error).split())}", file=sys.stderr, flush=True)
