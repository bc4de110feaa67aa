"""Building blocks for textures. Every one of them wraps around at the edges."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from baker.mesh import Array, Rng, rgb

SIZE = 256
SPAN = 4  # tiles that a texture covers each way
Y, X = np.mgrid[:SIZE, :SIZE] + 0.5

# Where light comes from, as (right, down) in the image. On the ground that is the sprites' sun.
GROUND_LIGHT = (-0.75, 0.45)
WALL_LIGHT = (-0.45, -0.9)


def wrapped(offset: Array) -> Array:
    return (offset + SIZE / 2) % SIZE - SIZE / 2


def ramp(values: Array, low: float, high: float) -> Array:
    """Ease from 0 at `low` to 1 at `high`."""
    t = np.clip((values - low) / (high - low), 0, 1)
    return t * t * (3 - 2 * t)


def noise(rng: Rng, wavelength: float, stretch: tuple[float, float] = (1, 1)) -> Array:
    """Noise of unit variance with no waves much longer than `wavelength`, which would repeat."""
    frequencies = np.fft.fftfreq(SIZE) * wavelength
    radius = np.hypot(frequencies * stretch[0], frequencies[:, None] * stretch[1])
    field = np.fft.ifft2(np.fft.fft2(rng.normal(size=X.shape)) * radius * np.exp(-(radius**2)))
    return field.real / field.real.std()


def mix(base: Array, color: int, amount: Array) -> Array:
    return base + (rgb(color) - base) * amount[..., None]


def brighten(image: Array, amount: Array) -> Array:
    """Lighten toward warm and darken toward cool."""
    return image * (1 + amount[..., None] * [1.05, 1.0, 0.85])


def wash(rng: Rng, dark: int, light: int, wavelength: float = 36) -> Array:
    """Overlapping soft-edged dabs of two colours."""
    patches = sum(
        ramp(noise(rng, wavelength * scale) + 0.35 * noise(rng, 5), -0.6, 0.6)
        for scale in (1, 0.7, 0.4)
    )
    return mix(rgb(dark), light, patches / 3)


def relief(height: Array, light: tuple[float, float]) -> Array:
    """How much each slope faces the light."""
    across = np.roll(height, 1, 1) - np.roll(height, -1, 1)
    down = np.roll(height, 1, 0) - np.roll(height, -1, 0)
    return (across * light[0] + down * light[1]) / 2


def dab(
    image: Array, centre: ArrayLike, radii: tuple[float, float], angle: float, color: Array
) -> None:
    """Paint one antialiased ellipse, turned by `angle` radians."""
    x, y = np.asarray(centre)
    reach = np.arange(-int(max(radii)) - 2, int(max(radii)) + 3)
    columns, rows = int(x) + reach, int(y) + reach[:, None]
    along = (columns - x) * np.cos(angle) + (rows - y) * np.sin(angle)
    across = (rows - y) * np.cos(angle) - (columns - x) * np.sin(angle)
    cover = np.clip((1 - np.hypot(along / radii[0], across / radii[1])) * min(radii) + 0.5, 0, 1)
    window = rows % SIZE, columns % SIZE
    image[window] += (color - image[window]) * cover[..., None]


def scatter(rng: Rng, per_side: int, jitter: float = 1) -> Array:
    """Points spread without clumps or gaps, which would make the repeat stand out."""
    grid = np.indices((per_side, per_side)).reshape(2, -1).T
    return (grid + jitter * rng.random(grid.shape)) * SIZE / per_side


@dataclass(frozen=True)
class Pieces:
    """A division of the texture into stones or boards."""

    index: Array
    inset: Array  # pixels to the nearest joint
    dx: Array  # offset from the middle of the piece
    dy: Array

    def random(self, rng: Rng) -> Array:
        """One value from -1 to 1 for each piece."""
        return rng.uniform(-1, 1, self.index.max() + 1)[self.index]

    def tilt(self, rng: Rng) -> Array:
        """A height field in which each piece slopes its own way."""
        return self.dx * self.random(rng) + self.dy * self.random(rng)


def _rounded_minimum(distances: Array, rounding: float) -> Array:
    return -rounding * np.log(np.exp(-distances / rounding).sum(0))


def cells(rng: Rng, columns: int, rows: int, jitter: float, rounding: float) -> Pieces:
    """Irregular stones: the Voronoi cells of a shaken, staggered grid."""
    row, column = np.indices((rows, columns)).reshape(2, -1)
    shake = rng.uniform(-jitter, jitter, (2, len(row)))
    sites = np.stack([(column + row % 2 / 2 + shake[0]) / columns, (row + shake[1]) / rows]) * SIZE
    dx = wrapped((X + 0.7 * noise(rng, 22) - sites[0, :, None, None]).astype(np.float32))
    dy = wrapped((Y + 0.7 * noise(rng, 22) - sites[1, :, None, None]).astype(np.float32))
    squash = (rows / columns) ** 2
    distance = dx * dx + dy * dy * squash
    order = np.argsort(distance, 0, kind="stable")[:6]
    dx, dy, distance = (np.take_along_axis(field, order, 0) for field in (dx, dy, distance))
    borders = (distance[1:] - distance[0]) / np.hypot(dx[1:] - dx[0], (dy[1:] - dy[0]) * squash)
    return Pieces(order[0], _rounded_minimum(borders.astype(float) / 2, rounding), dx[0], dy[0])


def divide(position: Array, lengths: Array) -> tuple[Array, Array, Array]:
    """Cut the texture's width in proportion to `lengths`: piece, offset in it, inset in it."""
    edges = np.concatenate([[0], np.cumsum(lengths)]) / lengths.sum() * SIZE
    position = position % SIZE
    index = np.searchsorted(edges[1:-1], position)
    offset = position - (edges[index] + edges[index + 1]) / 2
    return index, offset, np.diff(edges)[index] / 2 - abs(offset)


def courses(rng: Rng, rows: int, per_row: int, uneven: float, wobble: float) -> Pieces:
    """Rows of blocks whose joints are staggered from row to row."""
    x, y = X + wobble * noise(rng, 18), Y + wobble * noise(rng, 24)
    row, dy, inset_y = divide(y, 1 + rng.uniform(-uneven, uneven, rows))
    index, dx, inset_x = np.zeros_like(row), np.zeros_like(x), np.zeros_like(x)
    for course in range(rows):
        inside = row == course
        shift = (course / 2 + rng.uniform(-0.2, 0.2)) * SIZE / per_row
        lengths = rng.uniform(0.7, 1.3, per_row)
        index[inside], dx[inside], inset_x[inside] = divide(x[inside] + shift, lengths)
    inset = _rounded_minimum(np.stack([inset_x, inset_y]), 0.6 + 2 * wobble)
    return Pieces(row * per_row + index, inset, dx, dy)


def stonework(
    rng: Rng,
    pieces: Pieces,
    colors: tuple[int, int],
    joint: int,
    light: tuple[float, float],
    bevel: float = 4,
) -> Array:
    """Worn stones, each its own blend of two colours, set in joints of a third."""
    inset = pieces.inset - 0.9 * ramp(noise(rng, 9), 0.8, 2)
    image = mix(rgb(colors[0]), colors[1], 0.5 + 0.42 * pieces.random(rng) + 0.1 * noise(rng, 14))
    height = ramp(inset, -1, bevel) * bevel + 0.55 * ramp(noise(rng, 17), -0.2, 0.2)
    tone = 0.055 * pieces.random(rng) + 0.003 * pieces.tilt(rng) + 0.016 * noise(rng, 3)
    tone += 0.17 * relief(height, light) - 0.1 * ramp(inset, bevel + 2, 0)
    return mix(brighten(image, tone), joint, ramp(inset, 1.4, 0.1) * 0.9)
