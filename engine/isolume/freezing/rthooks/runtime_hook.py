"""Runs first in a frozen game, and makes it a worker if the game has started itself as one."""

import os

from isolume.core.workers import IS_WORKER, serve

if IS_WORKER in os.environ:
    serve()
