"""Whole ticks of crowds under orders, beside RVO2."""

import time
from collections.abc import Callable

import numpy as np
import pyrvo

import isolume as iso
from benchmarks.timing import header, milliseconds, row

KIND = iso.UnitKind(speed=3, radius=0.3)
TICK = 1 / 60


def two_armies(count: int, gap: float) -> tuple[np.ndarray, np.ndarray, int]:
    """Two blocks, a tile between neighbours, that swap places. Returns starts, goals and a side."""
    rank = int(np.ceil(np.sqrt(count / 2)))
    block = np.indices((rank, rank)).reshape(2, -1).T[: count // 2] + 20.0
    starts = np.concatenate([block, block + np.array([rank + gap, 0])])
    starts += np.random.default_rng(1).uniform(-0.15, 0.15, starts.shape)
    return starts, np.roll(starts, count // 2, axis=0), int(2 * rank + gap + 40)


class Ours:
    def __init__(self, starts: np.ndarray, goals: np.ndarray, side: int) -> None:
        self.world = iso.World(side, side)
        self.ids = self.world.units.spawn(KIND, starts)
        self.world.units.move_to(self.ids, goals)
        self.step = self.world.tick

    def aim(self) -> None:
        """The tick does this itself."""

    def positions(self) -> np.ndarray:
        return self.world.units.position[self.ids]


class Rvo:
    """Tuned for speed: it looks only as far around as we do."""

    LOOKS = 1.5, 6, 0.5, 0.5
    """How far, at how many neighbours, and for how many seconds ahead at them and at obstacles."""

    def __init__(self, starts: np.ndarray, goals: np.ndarray, side: int) -> None:
        self.crowd, self.goals = pyrvo.RVOSimulator(TICK, *self.LOOKS, 0.3, 3), goals
        for start in starts.tolist():
            self.crowd.add_agent(tuple(start))
        self.step = self.crowd.do_step

    def aim(self) -> None:
        ahead = self.goals - self.positions()
        ahead *= np.minimum(3 / np.maximum(np.hypot(*ahead.T), 1e-9), 1 / TICK)[:, None]
        for agent, velocity in enumerate(ahead.tolist()):
            self.crowd.set_agent_pref_velocity(agent, tuple(velocity))

    def positions(self) -> np.ndarray:
        places = map(self.crowd.get_agent_position, range(len(self.goals)))
        return np.array([(place.x, place.y) for place in places])


class FarSightedRvo(Rvo):
    """Ten radii around, at ten neighbours."""

    LOOKS = 3, 10, 2, 2


def overlap(places: np.ndarray, side: int) -> float:
    """The mean depth of each unit's worst overlap, as a share of its width."""
    world = iso.World(side + 200, side + 200)
    ids = world.units.spawn(KIND, places + 100)
    which, others = world.units.around(places + 100, 0.6)
    depths = 1 - np.hypot(*(places[which] - places[others]).T) / 0.6
    worst = np.zeros(len(ids))
    np.maximum.at(worst, which, depths * (which != others))
    return float(worst.mean())


def crossing(engine: type[Ours | Rvo], count: int) -> tuple[float, object]:
    starts, goals, side = two_armies(count, 6)
    crowd, overlaps = engine(starts, goals, side), []
    for second in range(1, 241):
        for _ in range(20):
            crowd.aim()
            for _ in range(3):
                crowd.step()
        overlaps.append(overlap(places := crowd.positions(), side))
        if np.mean(np.hypot(*(places - goals).T) < 2) >= 0.95:
            return 100 * max(overlaps), second
    return 100 * max(overlaps), "over 240"


def one_order(count: int) -> tuple[float, float, float, float]:
    world, random = iso.World(1024, 1024), np.random.default_rng(1)
    world.map.wall[random.random(world.map.shape) < 0.02] = world.map.wall[100:, 512] = 1
    ids, times = world.units.spawn(KIND, np.add(two_armies(count, 0)[0], (0, 600))), []
    world.advance(0.5)
    world.find_path((1, 1), (1, 1))  # the map's areas are labelled once, for all orders
    for work in [lambda: world.units.move_to(ids, (800, 800))] + [world.tick] * 120:
        start = time.perf_counter()
        work()
        times.append((time.perf_counter() - start) * 1000)
    usual, worst = max(float(np.median(times[x::2])) for x in (-30, -29)), max(times[1:])
    # The call shares a frame with a tick.
    return times[0], worst, usual, max(times[0] + times[1], worst) - usual


def slower_tick(step: Callable[[], object]) -> float:
    """Of even and odd ticks, the median of the slower. In the others, steady walkers coast."""
    times = [milliseconds(step, 1, 0) for _ in range(60)]
    return max(float(np.median(times[first::2])) for first in (20, 21))


def run() -> None:
    header(
        "Units",
        "Tick, ms",
        "ns a unit",
        *("RVO2 tuned, ms", "Times faster", "RVO2 far-sighted, ms", "Times faster"),
        "At rest, ms",
        "With 100 moving, ms",
    )
    for count in 10_000, 100_000, 1_000_000:
        case = two_armies(count, 1)
        ours = Ours(*case)
        while (ours.world.units._table["plan"] == 2).any():
            ours.step()
        tick, peer = slower_tick(ours.step), [] if count <= 100_000 else [""] * 4
        for engine in () if peer else (Rvo, FarSightedRvo):
            (rvo := engine(ours.positions(), *case[1:])).aim()
            peer += [theirs := milliseconds(rvo.step, 5), theirs / tick]
        world = iso.World(case[2], case[2])
        ids = world.units.spawn(KIND, case[0])
        rest = milliseconds(world.tick)
        world.units.move_to(ids[:100], (2, 2))
        row(count, tick, tick / count * 1e6, *peer, rest, slower_tick(world.tick))
    print()
    header("Two armies of 500 swap places", "Worst mean overlap, % of a width", "95% arrived, s")
    for name, engine in ("Isolume", Ours), ("RVO2 tuned", Rvo), ("RVO2 far-sighted", FarSightedRvo):
        row(name, *crossing(engine, 1000))
    print()
    header(
        "One order",
        "The call, ms",
        "The worst tick after it, ms",
        "Its usual tick, ms",
        "The most that a frame gains, ms",
    )
    for count in 100, 5000, 100_000:
        figures = np.median([one_order(count) for _ in range(3)], axis=0)
        row(f"{count:,} units round a wall of a 1024² map", *figures.tolist())
