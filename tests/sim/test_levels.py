import pytest

import isolume as iso
from logged import GHOST, rules


@pytest.fixture
def world():
    return iso.World(40, 40, rules=rules)


def test_a_teleport_to_another_level_keeps_the_units_state(world):
    world.levels.add("cellar", cellar := iso.World(8, 8))
    world.add(iso.Teleport((5, 5, 1, 1), to=(2.5, 2.5), level="cellar"))
    cellar.add(iso.Teleport((2, 2, 1, 1), to=(5.5, 5.5), level="main"))
    world.hero = hero = world.units.spawn(iso.UnitKind(health=50), (5.5, 5.5), team=3)
    world.units.add_column("gold", int)[hero] = 12
    world.units.damage(hero, 20)
    world.tick()
    cellar.advance(1)
    assert (world.levels.current, world.hero, len(world.units)) == (cellar, None, 0)
    units, hero = cellar.units, cellar.hero
    assert (units.health[hero], units.team[hero], units["gold"][hero]) == (30, 3, 12)


def test_levels_go_on_sharing_data_that_is_assigned(world):
    world.levels.add("cellar", cellar := iso.World(2, 2))
    world.data = {"gold": 1}
    cellar.data |= {"keys": 2}
    assert world.data == cellar.data == {"gold": 1, "keys": 2}


def test_allies_are_allies_on_every_level(tmp_path):
    world, cellar = iso.World(8, 8), iso.World(8, 8)
    cellar.teams.set(0, 3, "neutral")
    world.levels.add("cellar", cellar)
    iso.save(world, tmp_path / "a.world")
    for each in world, iso.load(tmp_path / "a.world"):
        each.teams.set(0, 2, "allied")
        assert each.levels["cellar"].teams.stance(2, 0) == "allied"
        assert each.teams.stance(0, 3) == "neutral"


def test_the_clock_goes_on_in_the_level_that_the_hero_enters():
    world, inn = iso.World(8, 8), iso.World(8, 8)
    world.levels.add("inn", inn)
    world.hero, world.hour, world.day_length = world.units.spawn(iso.UnitKind(), (2, 2)), 6, 24
    world.teleport(world.hero, (3, 3), "inn")
    inn.advance(2)
    assert inn.hour == pytest.approx(8)


def test_an_npc_can_be_spoken_to_on_the_level_that_it_is_taken_to(tmp_path):
    world, inn = iso.World(32, 32), iso.World(8, 8)
    world.levels.add("inn", inn)
    guide = world.add(iso.Npc((20, 20), behaviour="patrol", route=((30, 30),), says="Hello"))
    world.use(world.units.spawn(GHOST, (20.5, 20)))
    world.teleport(world.spawned_by(guide), (3, 3), "inn")
    world.advance(5)
    iso.save(inn, tmp_path / "a.world")
    inn = iso.load(tmp_path / "a.world").levels["inn"]
    assert inn.features[inn.use(inn.units.spawn(GHOST, (3.5, 3)))].says == "Hello"
    assert not world.features
