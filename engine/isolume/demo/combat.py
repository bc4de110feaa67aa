"""Fighting. Each script works on all the units of a kind at once."""

import numpy as np
from numpy.typing import NDArray

import isolume as iso
from isolume.demo.kinds import ARCHER, FOLK, HERO, HORDE, SQUAD, WEAPONS, rules

Ids = NDArray[np.int64]
BLOW_FRAME, THINK_EVERY = 3, 0.2
SWEEP_REACH, SWEEP_DAMAGE, SWEEP_EVERY = 2.6, 35, 4
REGENERATION = 0.4
"""The health that a unit regains in each `think` in which it is not fighting."""
FOLLOW_DISTANCE = 4.5
"""Tiles from the hero at which his squad comes after him."""
SPARKS = iso.Effect(style="sparks", size=0.6, height=0.7)
SWEEP = iso.Effect(style="magic", size=3.4)


def arm(world: iso.World) -> None:
    """Add the columns and register the scripts that fighting needs on one level."""
    world.units.add_column("foe", np.int64, -1)
    world.units.add_column("sweep_wait", np.float64)
    world.after(THINK_EVERY, think, repeat=True)
    world.when("cue", land_blows, repeat=True)
    world.when("hit", land_arrows, repeat=True)
    world.when("player.sweep", sweep, repeat=True)


def squad(world: iso.World) -> Ids:
    """Return the ids of all guards and archers."""
    return np.concatenate([world.units.of_kind(kind) for kind in SQUAD])


def players_of(world: iso.World, ids: Ids) -> Ids:
    """Return the number of the player who owns each unit on a server, or 0 for nobody."""
    return world.units["player"][ids] if "player" in world.units else np.zeros_like(ids)


@rules.script
def think(world: iso.World, event: iso.Event) -> None:
    """Make each fighter choose an enemy in sight, chase it and start an attack when in reach."""
    units = world.units
    units["sweep_wait"] = np.maximum(units["sweep_wait"][:] - THINK_EVERY, 0)
    for kind, weapon in WEAPONS.items():
        ids = units.of_kind(kind)
        if not len(ids):
            continue
        foes = units.nearest_enemy(ids, weapon.aggro_range)
        fights = foes >= 0
        fights[fights] = world.line_of_sight(
            units.position[ids[fights]], units.position[foes[fights]]
        )
        # A player's order to go somewhere comes first.
        free = ~units.moving(ids) | (units.quarry(ids) >= 0) | (units.team[ids] == HORDE)
        if kind != HERO:
            units.chase(ids[fights & free], foes[fights & free], weapon.reach * 0.8)
        if kind in (HERO, *SQUAD):
            units.heal(ids[~fights], REGENERATION)
        if kind in SQUAD:
            _keep_up(world, ids[~fights & free])
        ready = fights & ~units.playing(ids) & (free | (kind == HERO))
        ids, foes = ids[ready], foes[ready]
        close = units.gap(ids, foes) <= weapon.reach
        units["foe"][ids[close]] = foes[close]
        units.face(ids[close], units.position[foes[close]])
        units.play(ids[close], "attack", once=True, cue=BLOW_FRAME)


def _keep_up(world: iso.World, ids: Ids) -> None:
    """Make each unit follow its player's hero. One with no player joins the nearest that walks."""
    units, heroes = world.units, world.units.of_kind(HERO)
    if not (len(heroes) and len(ids)):
        return
    strays, walking = ids[players_of(world, ids) == 0], heroes[units.moving(heroes)]
    if "player" in units and len(strays) and len(walking):
        apart = np.linalg.norm(units.position[strays][:, None] - units.position[walking], axis=2)
        units["player"][strays] = units["player"][walking[apart.argmin(axis=1)]]
    follower, leader = np.nonzero(players_of(world, ids)[:, None] == players_of(world, heroes))
    ids, leaders = ids[follower], heroes[leader]
    far = units.gap(ids, leaders) > FOLLOW_DISTANCE
    units.chase(ids[far], leaders[far], reach=1.2 + ids[far] % 3 * 0.7)


@rules.script
def land_blows(world: iso.World, event: iso.Event) -> None:
    """Deal damage, or launch an arrow, for each attack that has reached its cue frame."""
    units = world.units
    for kind, weapon in WEAPONS.items():
        ids = np.intersect1d(event.units, units.of_kind(kind))
        ids = ids[units.alive(units["foe"][ids])]
        foes = units["foe"][ids]
        if kind == ARCHER:
            world.projectiles.launch(units.position[ids], at=foes, team=FOLK, speed=14, arc=0.5)
        else:
            _wound(world, foes[units.gap(ids, foes) <= weapon.reach + 0.4], weapon.damage)


@rules.script
def land_arrows(world: iso.World, event: iso.Event) -> None:
    """Damage the units that arrows have hit."""
    _wound(world, event.units[world.units.alive(event.units)], WEAPONS[ARCHER].damage)


@rules.script
def sweep(world: iso.World, event: iso.Event) -> None:
    """Cast the hero's spell, which strikes every enemy around him, unless it is cooling down."""
    units = world.units
    ids = np.intersect1d(event.units, units.of_kind(HERO))
    ids = ids[
        (units["sweep_wait"][ids] < THINK_EVERY)
        & world.map.allows(units.position[ids], iso.Nav.NO_SPELLS)
    ]
    if len(ids):
        units["sweep_wait"][ids] = SWEEP_EVERY
        units.play(ids, "attack", once=True)
        world.burst(SWEEP, units.position[ids])
        world.emit("swept", ids)
        _wound(world, units.around(units.position[ids], SWEEP_REACH, HORDE)[1], SWEEP_DAMAGE)


def _wound(world: iso.World, ids: Ids, damage: float) -> None:
    if len(ids):
        world.units.damage(ids, damage)
        world.burst(SPARKS, world.units.position[ids])
        world.emit("wounded", ids)
