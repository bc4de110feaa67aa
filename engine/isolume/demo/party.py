"""The hero and his squad. Weapons do the fighting, and these scripts add what is the demo's own."""

import numpy as np
from numpy.typing import NDArray

import isolume as iso
from isolume.demo.kinds import HERO, HORDE, SQUAD, SWORD, rules

Ids = NDArray[np.int64]
THINK_EVERY = 0.2
SWEEP_REACH, SWEEP_DAMAGE, SWEEP_EVERY = 2.6, 35, 4
REGENERATION = 0.4
"""The health that a unit regains in each `think` in which it is not fighting."""
FOLLOW_DISTANCE, ALERT_DISTANCE, RECALL_DISTANCE = 4.5, 6, 10
"""In tiles: a soldier follows a hero beyond the first, and stops for an enemy within the second,
unless the hero is beyond the third."""
FLASH, FLASH_SECONDS = (2.6, 2, 1.8), 0.08
SPARKS = iso.Effect(style="sparks", size=0.6, height=0.7)
SWEEP = iso.Effect(style="magic", size=3.4)


def begin(world: iso.World) -> None:
    """Add the column and register the scripts that the party needs on one level."""
    world.units.add_column("sweep_wait", np.float64)
    world.after(THINK_EVERY, think, repeat=True)
    world.when("hit", show_wounds, repeat=True)
    world.when("died", end_flashes, repeat=True)  # or a body would keep its flash
    world.when("player.sweep", sweep, repeat=True)


def squad(world: iso.World) -> Ids:
    """Return the ids of all guards and archers."""
    return np.concatenate([world.units.of_kind(kind) for kind in SQUAD])


def players_of(world: iso.World, ids: Ids) -> Ids:
    """Return the number of the player who owns each unit on a server, or 0 for nobody."""
    return world.units["player"][ids] if "player" in world.units else np.zeros_like(ids)


@rules.script
def think(world: iso.World, event: iso.Event) -> None:
    """Make a hero who stands strike what is next to him, and keep his squad with him."""
    units, heroes, soldiers = world.units, world.units.of_kind(HERO), squad(world)
    units["sweep_wait"][heroes] = np.maximum(units["sweep_wait"][heroes] - THINK_EVERY, 0)
    everyone = np.r_[heroes, soldiers]
    units.heal(everyone[units.quarry(everyone) < 0], REGENERATION)
    idle = heroes[~units.moving(heroes) & (units.quarry(heroes) < 0)]
    foes = _enemies_in_sight(world, idle, SWORD.reach + 0.9)
    if (foes >= 0).any():
        units.attack(idle[foes >= 0], foes[foes >= 0])
    if len(heroes) and len(soldiers):
        _join_heroes(world, soldiers, heroes)
        for hero, player in zip(heroes, players_of(world, heroes), strict=True):
            _lead(world, int(hero), soldiers[players_of(world, soldiers) == player])


def _enemies_in_sight(world: iso.World, ids: Ids, reach: float) -> Ids:
    """Return for each unit its nearest enemy within reach, or -1 if it cannot see that one."""
    units, foes = world.units, world.units.nearest_enemy(ids, reach)
    if (found := foes >= 0).any():
        eyes = (
            np.c_[units.position[each], units.z[each] + 1] for each in (ids[found], foes[found])
        )
        found[found] = world.line_of_sight(*eyes)
    return np.where(found, foes, -1)


def _join_heroes(world: iso.World, soldiers: Ids, heroes: Ids) -> None:
    """On a server, give each soldier that has no player to the nearest hero who walks."""
    units = world.units
    strays, walking = soldiers[players_of(world, soldiers) == 0], heroes[units.moving(heroes)]
    if "player" in units and len(strays) and len(walking):
        apart = np.linalg.norm(units.position[strays][:, None] - units.position[walking], axis=2)
        units["player"][strays] = units["player"][walking[apart.argmin(axis=1)]]


def _lead(world: iso.World, hero: int, ids: Ids) -> None:
    """Have soldiers escort a hero who walks away. They halt when he does, or to fight."""
    units = world.units
    if "escorts" not in units:
        units.add_column("escorts", np.bool_)
    gaps, escorts = units.gap(ids, np.full_like(ids, hero)), units["escorts"][ids]
    alert = (_enemies_in_sight(world, ids, ALERT_DISTANCE) >= 0) & (gaps < RECALL_DISTANCE)
    far, idle = gaps > FOLLOW_DISTANCE, ~units.moving(ids) & (units.quarry(ids) < 0)
    if (halts := escorts & (alert | ~(far | units.moving(hero)))).any():
        units.stop(ids[halts])
        units["escorts"][ids[halts]] = False
    if (idle & far & ~alert).any():
        column = ids[(idle | escorts) & ~alert]
        units.escort(column, hero, formation="box", width=1.6)
        units["escorts"][column] = True


@rules.script
def sweep(world: iso.World, event: iso.Event) -> None:
    """Cast the hero's spell, which throws back the enemies around him, if it is ready."""
    units = world.units
    ids = np.intersect1d(event.units, units.of_kind(HERO))
    ids = ids[
        (units["sweep_wait"][ids] < THINK_EVERY)
        & world.map.allows(units.position[ids], iso.Nav.NO_SPELLS)
    ]
    if not len(ids):
        return
    units["sweep_wait"][ids] = SWEEP_EVERY
    units.play(ids, "attack", once=True)
    world.burst(SWEEP, units.position[ids], floor=units.floor[ids])
    world.emit("swept", ids)
    casters, struck = units.around(units.position[ids], SWEEP_REACH, HORDE)
    level = abs(units.z[struck] - units.z[ids[casters]]) < 1.5
    if level.any():
        units.knock_back(struck[level], units.position[ids[casters[level]]], 0.8)
        units.damage(struck[level], SWEEP_DAMAGE)
        _flash(world, struck[level])


@rules.script
def show_wounds(world: iso.World, event: iso.Event) -> None:
    """Make those whom a weapon has struck flash."""
    _flash(world, event.units[world.units.alive(event.units)])


def _flash(world: iso.World, ids: Ids) -> None:
    units = world.units
    world.burst(SPARKS, units.position[ids], floor=units.floor[ids])
    units.tint[ids] = FLASH
    world.after(FLASH_SECONDS, end_flashes)


@rules.script
def end_flashes(world: iso.World, event: iso.Event) -> None:
    """Give every unit that flashes its own colours again."""
    units = world.units
    units.tint[units.ids[units.tint[:][:, 0] > 2]] = 1


# Saved games of version 0.1 wait with these two scripts, whose work weapons now do.
rules.scripts.update(land_arrows=show_wounds, land_blows=end_flashes)
