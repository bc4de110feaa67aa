"""A server and its clients in one process, ticked in step, over real sockets on loopback."""

import time
from contextlib import ExitStack

import numpy as np
from websockets.sync.client import connect

import isolume as iso
from helpers import RED, solid
from isolume.net.protocol import PROTOCOL, Hello, Request, encode
from waiting import eventually, in_background

SPRITE = iso.Sprite.load(solid(RED, 8, 16))
KIND = iso.UnitKind(name="dummy", sprite=SPRITE, radius=0)
START = 8.5, 8.5


def field(side=128):
    rules = iso.Rules()
    rules.kind("hero", sprite=SPRITE, radius=0, speed=6)
    world = iso.World(side, side, seed=987654321, rules=rules)
    world.add(iso.Marker(START, name="start"))
    return world


def hello(key="key", token="", protocol=PROTOCOL):
    return encode(Hello(protocol, token, key, ""))


def request(name, visit, units, /, **fields):
    return encode(Request(visit, name, {"units": units, **fields}))


class Party(ExitStack):
    def open(self, world, **options):
        self.server = self.enter_context(iso.Server(world, **{"port": 0} | options))
        self.world = self.server.world
        return self

    def __init__(self):
        super().__init__()
        self.clients, self.heard = [], {}

    def step(self):
        if self.server:
            self.server.step()
        time.sleep(0.001)
        for client in self.clients:
            client.world.tick()
            self.heard[client] += client.world.events

    def until(self, condition):
        eventually(lambda: np.size(holds := condition()) and np.all(holds), between=self.step)

    def meanwhile(self, work):
        self.until((future := in_background(work)).done)
        return future.result()

    def join(self, url=None, **options):
        url, options = url or self.server.url, {"key": "key"} | options
        client = self.meanwhile(lambda: iso.Client(url, self.world.rules, **options))
        self.clients.append(self.enter_context(client))
        self.heard[client] = []
        return client

    def leave(self, client):
        self.clients.remove(client)
        client.close()
        self.until(lambda: client.player not in self.server.players)

    def raw(self, *messages, path="", **options):
        """A bare socket that has sent these."""
        connection = self.enter_context(
            connect(self.server.url.split("#")[0] + path, proxy=None, close_timeout=0.1, **options)
        )
        for message in messages:
            connection.send(message)
        return connection

    def events(self, client, name):
        return [event for event in self.heard[client] if event.name == name]

    def settle(self):
        """Until every client shows what the server has now."""
        before = {client: len(self.events(client, "mark")) for client in self.clients}
        for level in self.world.levels.values():
            level._events.pending = [e for e in level._events.pending if e.name != "mark"]
            level.emit("mark")
        self.until(lambda: [len(self.events(c, "mark")) > n for c, n in before.items()])
        for _ in range(8):
            self.step()
