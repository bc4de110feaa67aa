"""A tick of waypoint followers, beside the same thing in numpy."""

import numpy as np

import isolume as iso
from benchmarks.timing import header, milliseconds, row

SPEED, TICK = 3.0, 1 / 60


class NumpyFollowers:
    """Tuned: whole-array steps, then a pass over only those that reach a waypoint."""

    def __init__(self, starts: np.ndarray, routes: np.ndarray) -> None:
        self.position, self.previous, self.routes = starts.copy(), starts.copy(), routes
        self.target, self.next = routes[:, 0].copy(), np.zeros(len(starts), int)
        self.speed = np.full(len(starts), SPEED)

    def tick(self) -> None:
        self.previous[:] = self.position
        ahead = self.target - self.position
        distance = np.sqrt(np.einsum("ij,ij->i", ahead, ahead))
        stride = self.speed * TICK
        self.position += ahead * np.minimum(stride / np.maximum(distance, 1e-12), 1)[:, None]
        rows = np.flatnonzero(distance <= stride)
        left = stride[rows] - distance[rows]
        while len(rows):
            self.next[rows] = (self.next[rows] + 1) % self.routes.shape[1]
            self.target[rows] = self.routes[rows, self.next[rows]]
            ahead = self.target[rows] - self.position[rows]
            distance = np.hypot(*ahead.T)
            self.position[rows] += ahead * np.minimum(left / distance, 1)[:, None]
            rows, left = rows[distance <= left], (left - distance)[distance <= left]


class PlainFollowers(NumpyFollowers):
    """The obvious way: move whoever has distance left, until nobody has."""

    def tick(self) -> None:
        self.previous[:] = self.position
        left = self.speed * TICK
        while len(rows := np.flatnonzero(left > 0)):
            ahead = self.routes[rows, self.next[rows]] - self.position[rows]
            distance = np.linalg.norm(ahead, axis=1)
            stride = np.minimum(left[rows], distance)
            self.position[rows] += ahead * (stride / np.maximum(distance, 1e-12))[:, None]
            left[rows] -= stride
            arrived = rows[stride == distance]
            self.next[arrived] = (self.next[arrived] + 1) % self.routes.shape[1]


def run() -> None:
    header(
        "Followers",
        "Isolume, ms",
        "Plain numpy, ms",
        "Times faster",
        "Tuned numpy, ms",
        "Times faster",
    )
    for count in 10_000, 100_000, 1_000_000:
        points = np.random.default_rng(1).uniform(0, 256, (count, 5, 2))
        world = iso.World(256, 256)
        ids = world.units.spawn(iso.UnitKind(speed=SPEED, radius=0), points[:, 0])
        world.units.follow(ids, points[:, 1:], loop=True)
        cells = [ours := milliseconds(world.tick, 40)]
        for version in PlainFollowers, NumpyFollowers:
            peer = version(points[:, 0], points[:, 1:])
            cells += [theirs := milliseconds(peer.tick, 40), theirs / ours]
            np.testing.assert_allclose(world.units.position[ids], peer.position, atol=1e-5)
        row(count, *cells)
