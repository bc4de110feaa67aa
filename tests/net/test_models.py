import pytest

import isolume as iso
from glb import block, robot
from parties import START, field


@pytest.mark.parametrize("mode", ["rooms", "fog"])
def test_models_and_their_gear_reach_clients_before_and_after_they_join(party, tmp_path, mode):
    knight = iso.Model.load(robot().write(tmp_path / "a.glb"), slots={"weapon": "hand"})
    club = iso.Model.load(block().write(tmp_path / "b.glb"), scale=0.3)
    server = party.open(field(32)).world
    server.sight_mode = mode
    unit = server.units.spawn(iso.UnitKind(sprite=knight), (START[0] + 1, START[1]))
    world = party.join().world
    server.units.equip(unit, "weapon", club)
    server.units.play(unit, "Raise")
    server.map.scenery.add(club, (10, 10))
    party.settle()
    assert world.map.scenery.sprite_of(world.map.scenery.ids[0])._same_as(club)
    table, row = world.units._table, world.units._table.rows(unit)
    worn = world.art._clips[table["gear"][row, 0]].sprite
    assert worn._same_as(club._worn_by(knight, "weapon")) and worn._bone == "hand"
    assert world.art._name_of(table["clip"][row]) == "Raise"
