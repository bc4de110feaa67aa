"""Maps with floors, and plain, slow answers to check the engine's against."""

import heapq
import math

import numpy as np

import isolume as iso


def lay(world, floor, tiles, height):
    while len(world.map.floors) <= floor:
        world.map.add_floor()
    layers = world.map.floors[floor]
    layers.ground[tiles], layers.height[tiles] = world.art.texture("planks"), height


def bridge_world(**options):
    """A deck 2.5 high over y from 14 to 18, from x = 13 to 27, with a ramp at each end."""
    world = iso.World(40, 32, **options)
    lay(world, 1, np.s_[14:18, 9:31], np.r_[0.5:2.5:0.5, [2.5] * 14, 2:0:-0.5])
    return world


def random_storeys(seed, side=36, floors=3):
    """Decks at random heights, each with a ramp, over plateaus, walls, mud and some ladders."""
    random, world = np.random.default_rng(seed), iso.World(side, side - 3)

    def box(longest):
        y, x = random.integers(0, side - 8, 2)
        return np.s_[y : y + random.integers(2, longest), x : x + random.integers(2, longest)]

    for _ in range(3):
        world.map.height[box(9)] = random.choice([0.5, 1, 2])
    for floor in range(1, floors):
        for _ in range(3):
            rows, columns = deck = box(14)
            lay(world, floor, deck, height := 2.0 * floor)
            ramp = np.arange(height - 0.5, height - 2.1, -0.5)
            if random.random() < 0.5 and columns.start >= 4:
                lay(
                    world,
                    floor,
                    np.s_[rows.start : rows.start + 3, columns.start - 4 : columns.start],
                    ramp[::-1],
                )
            elif rows.start >= 4:
                lay(
                    world,
                    floor,
                    np.s_[rows.start - 4 : rows.start, columns.start : columns.start + 3],
                    ramp[::-1, None],
                )
    for floor in world.map.floors:
        walls = random.random(world.map.shape) < random.choice([0.01, 0.03, 0.15])
        floor.wall[walls] = random.choice([1, 2], walls.sum())
        floor.occluder[walls] = random.random(walls.sum()) < 0.7
        if seed % 2:
            floor.speed[box(20)] = random.choice([0.5, 2])
    places = standing_places(world)
    for x, y, floor in random.choice(places[places[:, 2] > 0], seed % 3 * 2).tolist():
        to = np.clip(np.add((x, y), random.integers(-1, 2, 2)), 0.5, 32.5)
        world.add(iso.Link((x, y), floor=int(floor), to=to, speed=random.choice([0.5, 4])))
    return world


def tops(world):
    """[floor, y, x]: the height of each tile, or NaN where there is none."""
    heights = np.array([floor.height for floor in world.map.floors], float)
    there = np.array([floor.ground != iso.NO_GROUND for floor in world.map.floors])
    return np.where(there & (heights >= heights[0]), heights, np.nan)


def open_tiles(world, headroom=1.5):
    top, walls = tops(world), np.array([floor.wall for floor in world.map.floors])
    free = ~np.isnan(top) & (walls == 0)
    for own, other in np.ndindex(len(top), len(top)):
        rise = top[other] - top[own]
        free[own] &= ~((rise < headroom) & (rise >= 0 if other > own else rise > 0))
    return free


def standing_places(world):
    return np.argwhere(open_tiles(world))[:, ::-1] + (0.5, 0.5, 0)


def plain_dijkstra(world, start):
    """Return [floor, y, x]: the time from (x, y, floor) at a speed of 1."""
    top, free = tops(world), open_tiles(world)
    cost = 1 / np.array([floor.speed for floor in world.map.floors], float)

    def step(node, by_x, by_y):
        if (
            node
            and 0 <= (x := node[2] + by_x) < top.shape[2]
            and 0 <= (y := node[1] + by_y) < top.shape[1]
        ):
            return next(
                (
                    (f, y, x)
                    for f in range(len(top))
                    if free[f, y, x] and abs(top[f, y, x] - top[node]) <= 0.5
                ),
                None,
            )

    def edges(node):
        for by_x, by_y in (1, 0), (0, 1), (-1, 0), (0, -1):
            if to := step(node, by_x, by_y):
                yield to, (cost[node] + cost[to]) / 2
        for by_x, by_y in (1, 1), (1, -1), (-1, 1), (-1, -1):
            to = step(step(node, by_x, 0), 0, by_y)
            if to and to == step(step(node, 0, by_y), by_x, 0):
                yield to, (cost[node] + cost[to]) / math.sqrt(2)
        yield from ladders.get(node, ())

    ladders = {}
    for link in world.features.of(iso.Link).values():
        ends = []
        for (x, y), floor in (link.at, link.floor), (link.to, link.to_floor):
            column = top[:, int(y), int(x)]
            near = [f for f in range(len(top)) if column[f] <= column[floor] + 0.5]
            ends.append((max(near, key=lambda f: (column[f], f)), int(y), int(x)))
        one, other = ends
        length = max(math.dist(one[1:], other[1:]) + abs(top[one] - top[other]), 1)
        for here, there in (ends, ends[::-1]) if free[one] and free[other] else ():
            ladders.setdefault(here, []).append((there, length / link.speed))
    times, queue = np.full(top.shape, np.inf), [(0.0, tuple(int(each) for each in start[::-1]))]
    while queue:
        time, node = heapq.heappop(queue)
        if times[node] == np.inf:
            times[node] = time
            for to, more in edges(node):
                heapq.heappush(queue, (time + more, to))
    return times


def deepest_dip(world, start, end):
    """March along a ray in small steps, and return how far it gets into ground or an occluder.

    Only the top 0.2 of a floor counts as sure. The second number counts its top half tile.
    """
    top = tops(world)
    walls = np.array([np.maximum(each.wall, 1.5) * each.occluder for each in world.map.floors])
    x, y, z = np.linspace(start, end, 3000).T
    x, y = x.astype(int), y.astype(int)
    at_end = ((x == x[0]) & (y == y[0])) | ((x == x[-1]) & (y == y[-1]))
    under = top[:, y, x] + walls[:, y, x] * ~at_end - z
    over = z - top[:, y, x]
    over[0] = np.inf
    return [np.nanmax(np.minimum(under, over + thickness)) for thickness in (0.2, 0.5)]
