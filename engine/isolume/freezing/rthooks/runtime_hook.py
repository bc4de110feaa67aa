"""Runs first in a frozen game, which is a worker if the game has started itself as one."""

import os

from isolume.core.workers import IS_WORKER, serve

if IS_WORKER in os.environ:
    serve()
else:
    from isolume.freezing.first_start import prepare_shaders

    prepare_shaders()
