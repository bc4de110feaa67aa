"""A small tiling texture of noise, from which fluids take their patterns."""

from functools import cache

import numpy as np

from isolume.core.arrays import Array

SIDE = 128


@cache
def noise_texels() -> Array:
    """Return tiling noise as uint8 [y, x, 4].

    The channels are broad waves, fine waves, and the distances to the border and to the centre of a
    Voronoi cell.
    """
    random = np.random.default_rng(0)
    cycles = np.hypot(*np.meshgrid(*[np.fft.fftfreq(SIDE, 1 / SIDE)] * 2))

    def waves(per_side: float) -> Array:
        band = np.exp(-((cycles / per_side - 1) ** 2) * 3)
        field = np.fft.ifft2(np.fft.fft2(random.normal(size=(SIDE, SIDE))) * band).real
        return np.asarray(0.5 + (field - field.mean()) / field.std() / 6)

    cells = 7
    centers = (
        np.indices((cells, cells)).reshape(2, -1).T + random.random((cells**2, 2)) * 0.8
    ) / cells
    apart = (np.arange(SIDE)[:, None, None] / SIDE - centers + 0.5) % 1 - 0.5
    squares = (apart**2).astype(np.float32)
    nearest = np.sort(squares[:, None, :, 0] + squares[None, :, :, 1], axis=2)[..., :2]
    distances = np.sqrt(nearest) * cells
    first, second = distances[..., 0], distances[..., 1]
    channels = np.stack([waves(4), waves(13), second - first, first], axis=-1)
    return np.ascontiguousarray(np.clip(channels, 0, 1) * 255, np.uint8)
