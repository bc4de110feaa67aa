"""Helpers for the tests of combat."""

from dataclasses import replace

import numpy as np

import isolume as iso


def armed(weapon, **changes):
    return iso.UnitKind(weapon=replace(weapon, **changes))


def block(left, top, files, ranks, apart=0.8):
    return np.indices((files, ranks)).reshape(2, -1).T * apart + (left, top)


def lost(world, ids):
    return world.units.max_health[ids] - world.units.health[ids]
