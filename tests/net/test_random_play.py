"""A server's game makes random calls, and its client must keep up."""

import itertools

import numpy as np
import pytest

from monkey import Monkey, small_game
from test_stress import SEEDS, attempt


@pytest.mark.parametrize("seed", [*SEEDS[3::4], 23])
def test_a_client_shows_what_random_play_made_on_its_server(seed, party):
    monkey, game = Monkey(seed), small_game(seed)
    world = party.open(game).world
    client = party.join(predict=False)
    for _ in range(120):
        what = monkey.one(*monkey.calls(world))
        if what[0] not in ("hero=", "teleport", "add", "replace"):  # or the client would move on
            attempt(world, *what)
        party.step()
    world.units.remove(world.units.ids[world.units.health[:] < 50])
    world.units.stun[:] = 1e5
    party.settle()
    shown = client.world.units
    ids = shown.ids[world.units.alive(shown.ids)]
    memory, unseen, _ = world._memory.buildings(client.world.eyes)
    remembered = dict(zip(memory["unit"][unseen], np.flatnonzero(unseen), strict=True))
    for id, name in itertools.product(ids, ("team", "tint", "floor", "scale")):
        if id in remembered:  # a building is shown as it was last seen
            wanted = memory[name][remembered[id]]
        else:
            wanted = getattr(world.units, name)[id]
        assert np.allclose(getattr(shown, name)[id], wanted), name
