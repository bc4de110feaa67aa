"""Makes numba compile for every processor of this kind, and not just for this one.

It runs first in a game from `isolume build`, and in the processes that compile that game's kernels.
"""

import os
import platform

# numpy needs x86-64-v2 too, which processors have had since 2011.
if platform.machine().lower() in ("x86_64", "amd64"):
    os.environ |= {"NUMBA_CPU_NAME": "x86-64-v2", "NUMBA_CPU_FEATURES": "+sse4.2"}
else:
    os.environ |= {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "+neon"}
os.environ["NUMBA_BOUNDSCHECK"] = "0"

if "ISOLUME_WORKER" in os.environ:  # the game has started itself again, to compile shaders
    from isolume.core.workers import serve

    serve()
