import pytest

import isolume as iso


def level():
    world = iso.World(40, 20)
    world.map.wall[5, 5], world.map.fluid[6, 6], world.map.height[7, 7] = 1, iso.Fluid.LAVA, -3
    world.map.nav[8, 8], world.map.nav[9, 9] = iso.Nav.NO_TELEPORT, iso.Nav.IMPASSABLE
    world.map.scenery.add("barrel", (3.5, 3.5))
    world.levels.add("cellar", iso.World(4, 4))
    return world


HERE = 1, 1, 1, 1


@pytest.mark.parametrize(
    ("feature", "cause"),
    [
        (iso.Trigger(HERE, script="boom", name="trap"), "Trigger 'trap': no script is called"),
        (iso.Npc((1, 1), script="chat"), "no script is called 'chat'"),
        (iso.Teleport(HERE, to=(5.5, 5.5)), "leads to (5.5, 5.5), in a wall"),
        (iso.Teleport(HERE, to=(6.5, 6.5)), "in a fluid"),
        (iso.Teleport(HERE, to=(7.5, 7.5)), "in a pit"),
        (iso.Teleport(HERE, to=(8.5, 8.5)), "on a NO_TELEPORT tile"),
        (iso.Teleport(HERE, to=(9.5, 9.5)), "on an impassable tile"),
        (iso.Teleport(HERE, to=(3.5, 3.5)), "inside scenery"),
        (iso.Teleport((8, 8, 1, 1), to=(1, 1)), "all of its area is NO_TELEPORT"),
        (iso.Teleport(HERE, to=(9, 1), level="cellar"), "of 'cellar', off the 4x4 map"),
        (iso.Teleport(HERE, level="celar"), "did you mean 'cellar'"),
        (iso.Spawner((5, 5, 1, 1)), "no ground"),
        (iso.Spawner((0, 0, 2, 2)), "comes to no units"),
        (iso.Npc((5.5, 5.5)), "stands in a wall"),
        (iso.Npc((1, 1), behaviour="patrol", route=((5, 5),)), "route leads to (5, 5), in a wall"),
        (iso.Marker((5.5, 5.5), name="Start"), "starts in a wall"),
        (iso.Switch(HERE, flag=2), "flag 2 drives nothing"),
        (iso.ChangeScenery(HERE), "no scenery"),
    ],
)
def test_each_mistake_is_found_with_its_place(feature, cause):
    world = level()
    world.add(feature)
    (finding,) = iso.check(world)
    assert (finding.level, finding.at) == ("main", feature.center)
    assert cause in str(finding)


def test_a_switch_drives_what_lies_in_its_own_region_or_its_targets():
    world = level()
    world.add(iso.WallDown((35, 1, 1, 1), flag=1))
    world.add(iso.Lamp((2, 2), flag=2))
    for options in {"flag": 1, "target": (33, 3, 1, 1)}, {"flag": 2}:
        world.add(iso.Switch(HERE, **options))
    assert iso.check(world) == []
    world.add(iso.Switch(HERE, flag=1))
    assert len(iso.check(world)) == 1


def test_names_that_other_rules_lack_are_found_on_every_level(tmp_path):
    rules = iso.Rules()
    rules.kind("wolf")
    world = iso.World(9, 9, rules=rules)
    world.levels.add("den", iso.World(9, 9))
    world.levels["den"].add(iso.Spawner((0, 0, 9, 9), kind="wolf"))
    world.after(5, rules.script(level))
    assert iso.check(world) == []
    iso.save(world, tmp_path / "a.world")
    script, kind = iso.check(iso.load(tmp_path / "a.world"))
    assert (script.at, kind.level) == (None, "den")
    assert "'level'" in script.message
    assert "'wolf'" in kind.message


def test_buildings_that_overlap_or_stand_in_water_or_scenery_are_found():
    world, hall = iso.World(32, 32), iso.UnitKind(sprite="house", building=True)
    world.map.fluid[:, 18:24] = iso.Fluid.WATER
    world.map.scenery.add("boulder", (28.5, 8.5))
    world.units.spawn(hall, [(8, 8), (9, 8), (21, 20), (28, 8), (8, 20)])
    assert sorted((round(each.at[0]), each.message) for each in iso.check(world)) == [
        (10, "a building stands on the building at (8.5, 8)"),
        (22, "a building stands in a fluid"),
        (28, "a building stands inside scenery"),
    ]
