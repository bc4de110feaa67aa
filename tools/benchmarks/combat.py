"""A tick of 100,000 units that fight, beside MAgent2's `battle` and beside combat in numpy."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

import isolume as iso
from benchmarks.timing import header, milliseconds, row

ACROSS, MARGIN = 316, 40
SIDE = ACROSS + 2 * MARGIN
TILES = np.indices((ACROSS, ACROSS)).reshape(2, -1).T + MARGIN
LAYOUTS = {
    "All engaged": TILES.sum(axis=1) % 2,
    "A front line": (TILES[:, 0] >= SIDE // 2).astype(int),
}
"""The team of the unit on each tile: mixed like a chessboard, or in two blocks."""
SWORD = iso.Weapon(damage=2, reach=1, cooldown=1)
BOW = iso.Weapon(reach=6, projectile="arrow")
HEALTH = 1e6  # nobody dies, so that every engine has the same number throughout
TICKS, TURNS = 60, 15


def armies(teams: np.ndarray, kind: iso.UnitKind, fog: bool) -> iso.World:
    world = iso.World(SIDE, SIDE, seed=1)
    world.units.spawn(kind, TILES + 0.5, teams)
    for team in (0, 1) if fog else ():
        world.watch(team)
    return world


def mean_tick(world: iso.World, script: Callable[[int], None] = lambda _: None) -> float:
    """The mean over a second, as work is spread over ticks, in the median of three seconds."""

    def second() -> None:
        for tick in range(TICKS):
            script(tick)
            world.advance(1 / TICKS)

    return milliseconds(second, 3, 2) / TICKS


def fighting(teams: np.ndarray, kind: iso.UnitKind, fog: bool) -> float:
    world = armies(teams, replace(kind, weapon=SWORD), fog)
    if teams is LAYOUTS["A front line"]:
        for team, x in (0, SIDE - 5), (1, 5):
            world.units.attack_move(world.units.of_team(team), (x, SIDE / 2))
    return mean_tick(world)


def marching(kind: iso.UnitKind, fog: bool) -> float:
    world = armies(np.zeros(len(TILES), int), kind, fog)
    world.units.move_to(world.units.ids, (SIDE - 5, SIDE / 2))
    return mean_tick(world)


def scripted(teams: np.ndarray, kind: iso.UnitKind, fog: bool) -> float:
    """Targets, cooldowns and attack-move as a game would write them. Units look in turns."""
    world = armies(teams, kind, fog)
    units, ids = world.units, world.units.ids
    foes, ready = np.full(len(ids), -1), np.zeros(len(ids))
    if teams is LAYOUTS["A front line"]:
        for team, x in (0, SIDE - 5), (1, 5):
            units.move_to(ids[teams == team], (x, SIDE / 2))

    def fight(tick: int) -> None:
        turn = np.arange(tick % TURNS, len(ids), TURNS)
        turn = turn[~units.alive(foes[turn])]
        foes[turn] = units.nearest_enemy(ids[turn])
        if len(found := turn[foes[turn] >= 0]):
            units.chase(ids[found], foes[found], reach=SWORD.reach * 0.9)
        due = np.flatnonzero((foes >= 0) & (ready <= world.time))
        due = due[units.gap(ids[due], foes[due]) <= SWORD.reach]
        units.play(ids[due], "attack", once=True)
        units.damage(foes[due], SWORD.damage)
        ready[due] = world.time + SWORD.cooldown

    return mean_tick(world, fight)


def deadly(kind: iso.UnitKind) -> tuple[float, int]:
    """A slanting front, with ids in no order. Returns the tick, and how many have died by then."""
    random, world = np.random.default_rng(1), iso.World(SIDE, SIDE, seed=1)
    places = random.permutation(TILES + random.uniform(0.35, 0.65, TILES.shape))
    teams = (places.sum(axis=1) > SIDE) * bool(kind.weapon)
    ids = world.units.spawn(kind, places, teams)
    for team, corner in (0, SIDE - 5), (1, 5):
        world.units.attack_move(ids[teams == team], (corner, corner))
    return mean_tick(world), len(ids) - len(world.units)


def magent(teams: np.ndarray) -> float:
    """Its step alone: the actions are random and made beforehand, and nothing is observed."""
    import magent2
    from magent2.environments.battle.battle import get_config

    config = get_config(SIDE, False, 1, -0.005, -0.1, -0.1, 0.2)
    config.agent_type_dict["small"]["hp"] = HEALTH
    grid = magent2.GridWorld(config, map_size=SIDE)
    grid.reset()
    random, actions = np.random.default_rng(1), {}
    for team, group in enumerate(grid.get_handles()):
        grid.add_agents(group, "custom", pos=np.c_[TILES, 0 * teams][teams == team].tolist())
        choices, count = grid.get_action_space(group)[0], grid.get_num(group)
        actions[team] = random.integers(0, choices, count, np.int32)

    def step() -> None:
        for team, group in enumerate(grid.get_handles()):
            grid.set_action(group, actions[team])
        grid.step()
        grid.clear_dead()

    return milliseconds(step)


def run() -> None:
    header(
        f"{len(TILES):,} units",
        "Isolume, ms",
        "MAgent2, ms",
        "Times as fast",
        "In numpy, ms",
        "Times as fast",
        "Marching, ms",
        "Fighting, times as long",
    )
    steps = {layout: magent(teams) for layout, teams in LAYOUTS.items()}
    for bodies, radius in ("no bodies", 0), ("bodies", 0.3):
        kind = iso.UnitKind(radius=radius, speed=2, sight=6, health=HEALTH)
        for fog in False, True:
            march = marching(kind, fog)
            for layout, teams in LAYOUTS.items():
                ours, by_hand = fighting(teams, kind, fog), scripted(teams, kind, fog)
                peers = steps[layout], steps[layout] / ours, by_hand, by_hand / ours
                row(f"{layout}, {bodies}{', fog' * fog}", ours, *peers, march, ours / march)
    print()
    header("To the death", "Marching, ms", "Fighting, ms", "Times as long", "Dead after 5 s")
    for bodies, radius in ("no bodies", 0), ("bodies", 0.3):
        kind = iso.UnitKind(radius=radius, speed=2.5, sight=8, health=30)
        march, _ = deadly(kind)
        for name, weapon in ("Swords", iso.Weapon()), ("Bows", BOW):
            ours, dead = deadly(replace(kind, weapon=weapon))
            row(f"{name}, {bodies}", march, ours, ours / march, dead)
