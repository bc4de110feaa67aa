"""A server that owns a world, and clients that show it. Neither needs OpenGL."""

from importlib.util import find_spec

from isolume.core.errors import Error

if not find_spec("websockets"):
    raise Error('network play needs an extra. In the engine\'s checkout: pip install ".[net]"')
