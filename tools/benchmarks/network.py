"""A server under load, and a client behind a slow link. All of it stays on loopback."""

import asyncio
import itertools
import multiprocessing
import random
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress

import numpy as np
from websockets.asyncio.client import connect

import isolume as iso
from benchmarks.timing import header, row
from isolume.net.background import EventLoopThread
from isolume.net.protocol import PROTOCOL, Hello, Request, Update, decode, encode

SECONDS = 10


def battlefield(side: int, units: int, team: int, fog: bool) -> iso.World:
    """Every unit is on the move, and the players are scattered among them.

    Under fog the players are on eight teams, which explore a wood.
    """
    world = iso.World(side, side)
    if fog:
        world.sight_mode = "fog"
        world.map.scenery.add("bush", world.random.uniform(0, side, (5000, 2)), footprint=(0, 0))
    places = world.random.uniform(0, side, (units, 1, 2))
    routes = (places + world.random.uniform(-12, 12, (units, 4, 2))).clip(1, side - 1)
    ids = world.units.spawn(iso.UnitKind(radius=0), routes[:, 0], team)
    world.units.follow(ids, routes, loop=True)

    @world.rules.script
    def joining(world: iso.World, event: iso.Event) -> None:
        own_team = (2 + event.data["player"] % 8) * fog
        hero = world.units.spawn(iso.UnitKind(), world.random.uniform(0, side, 2), own_team)
        world.units["player"][hero] = event.data["player"]

    return world


async def bot(url: str, number: int) -> float:
    """Turns four times a second, until the server stops. Returns the bytes it gets a second."""
    sizes, dice = [], random.Random(number)
    async with connect(url, compression=None, max_size=None, proxy=None) as connection:
        await connection.send(encode(Hello(PROTOCOL, "", str(number), "")))
        first = decode(await connection.recv(), Update)
        with suppress(Exception):
            async for message in connection:
                sizes.append((time.monotonic(), len(message)))
                if len(sizes) % 5 == number % 5:
                    way = dice.uniform(-1, 1), dice.uniform(-1, 1)
                    fields = {"units": [first.hero], "direction": way}
                    await connection.send(encode(Request(first.welcome.visit, "Steer", fields)))
    return sum(size for at, size in sizes if at > sizes[-1][0] - SECONDS) / SECONDS


def bots(url: str, count: int) -> list[float]:
    async def all_of_them() -> list[float]:
        return await asyncio.gather(*(bot(url, number) for number in range(count)))

    return asyncio.run(all_of_them())


class TimedServer(iso.Server):
    """It stops `SECONDS` after the last player has settled in."""

    def measure(self, players: int) -> None:
        self.expected, self.steps, self.deadline = players, [], time.monotonic() + 120
        self.run()

    def step(self) -> None:
        start = time.monotonic()
        super().step()
        if len(self.players) == self.expected:
            self.steps.append((start, time.monotonic() - start, time.process_time()))
        if start > (self.steps[0][0] + SECONDS + 2 if self.steps else self.deadline):
            self.stop()


def load(clients: int, units: int, side: int, team: int, fog: bool = False) -> None:
    server = TimedServer(battlefield(side, units, team, fog), port=0, most_players=clients)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        received = pool.submit(bots, server.url, clients)
        server.measure(clients)
        rates = np.divide(received.result(), 1000)
    steps = np.array(server.steps)
    starts, lengths, work = steps[steps[:, 0] > steps[-1, 0] - SECONDS].T
    row(
        *(clients, units, f"{side}²", "allies" if team == 0 else "enemies" + ", in fog" * fog),
        (len(starts) - 1) / np.ptp(starts),
        f"{np.ptp(work) / np.ptp(starts):.0%}",
        np.percentile(lengths, 99) * 1000,
        rates.mean(),
        rates.max(),
    )


async def slow_link(port: int, delay: float, jitter: float) -> int:
    """A proxy that holds what goes each way for `delay` and up to `jitter` more. Gives its port."""
    dice = random.Random(0)

    async def carry(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        loop, due = asyncio.get_running_loop(), 0.0
        while data := await reader.read(1 << 16):
            due = max(loop.time() + delay + dice.uniform(0, jitter), due + 1e-6)
            loop.call_at(due, writer.write, data)

    async def attend(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        with suppress(OSError, asyncio.CancelledError):
            await asyncio.gather(carry(reader, far_writer), carry(far_reader, writer))
        writer.close()
        far_writer.close()

    proxy = await asyncio.start_server(attend, "127.0.0.1", 0)
    return proxy.sockets[0].getsockname()[1]


def smoothness(delay: float, jitter: float, predict: bool) -> None:
    """A hero walks to and fro at a steady speed."""
    server, background = iso.Server(iso.World(256, 256), port=0), EventLoopThread()
    threading.Thread(target=server.run).start()
    port = background.start(slow_link(int(server.url.split(":")[-1]), delay, jitter)).result()
    speeds, answers = [], []
    with iso.Client(f"ws://127.0.0.1:{port}", key="", predict=predict) as client:
        world, hero, due = client.world, client.world.hero, time.monotonic()
        for way in itertools.islice(itertools.cycle((1, -1)), 9):
            world.units.steer(hero, (way, 0))
            places = [world.units.position[hero][0]]
            for _ in range(120):
                due = max(due + 1 / 60, time.monotonic() - 0.25)
                time.sleep(max(due - time.monotonic(), 0))
                world.tick()
                places.append(world.units.position[hero][0])
            steps = np.diff(places) * way * 60 / world.units.speed[hero]
            answers.append(np.argmax(steps > 0) + 1)
            speeds.append(steps[answers[-1] + 3 :])
    server.stop()
    background.close()
    steady = np.concatenate(speeds[2:])
    row(
        f"{delay * 1000:.0f} + 0 to {jitter * 1000:.0f}",
        "predicted" if predict else "interpolated",
        f"{(steady <= 0).sum()} of {len(steady)}",
        " to ".join(f"{each:.0%}" for each in np.percentile(steady, (1, 99))),
        float(np.median(answers[2:])) * 1000 / 60,
    )


def run() -> None:
    header(
        *("clients", "moving units", "map", "they are", "ticks a second", "of one core"),
        *("99th percentile tick, ms", "KB/s a client", "most"),
    )
    for scene in [
        (64, 10_000, 512, 1),
        (64, 10_000, 512, 1, True),
        (64, 10_000, 512, 0),
        (64, 10_000, 128, 1),
        (128, 10_000, 512, 1),
        (256, 10_000, 512, 1),
        (64, 100_000, 1024, 1),
    ]:
        load(*scene)
    print()
    header("delay each way, ms", "hero", "ticks frozen", "speed shown", "from order to motion, ms")
    for link, predict in itertools.product([(0.05, 0.025), (0.1, 0.1)], (False, True)):
        smoothness(*link, predict)
