"""What a server does about data that it cannot save or send."""

import logging
import time

from isolume.core.errors import Error

REPORT_EVERY = 10
"""The least seconds between two reports, since every update meets the same bad data."""

log = logging.getLogger("isolume.server")
_reported_at = -float("inf")


def log_skipped(error: Error) -> None:
    """Log an entry that is not plain data. A script may have stored what a client chose.

    Raising would let one message end the game for everyone, or stop it from being saved.
    """
    global _reported_at
    if time.monotonic() - _reported_at > REPORT_EVERY:
        _reported_at = time.monotonic()
        log.error("an entry is left out of saves and updates: %s", error)
