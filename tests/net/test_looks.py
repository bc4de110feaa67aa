"""Looks and spells, as a client sees them."""

import isolume as iso
from parties import KIND, field


def test_looks_that_come_into_use_reach_a_client_that_is_playing(party):
    world = field(48)
    tree = world.map.scenery.add("oak", (10, 10))
    client = party.open(world).join()
    seen, hero, units = client.world, client.world.hero, world.units
    here = units.position[hero]
    units.tint[hero], world.map.scenery.opacity[tree] = (1, 0, 0), 0.5
    party.settle()
    units.equip(hero, "head", "hero_helmet")
    units.tint[hero], units.scale[hero] = 1, 2
    world.beam(here, here + 1, seconds=60)
    flame = iso.Effect(style=iso.Particles(rate=7))
    shot = world.projectiles.launch(here, here + 9, speed=0.1, effect=flame, trail=(0, 1, 0))
    party.settle()
    assert client.world is seen and seen.map.scenery.opacity[tree] == 0.5
    assert (seen.units.tint[hero].tolist(), seen.units.scale[hero]) == ([1, 1, 1], 2)
    worn = seen.units._table["gear"][seen.units._table.rows(hero), 0]
    assert seen.art._source_of(worn) == "hero_helmet" and seen.units.equipped(hero)
    assert len(seen._remains.beams) == 1 and seen.projectiles.trail[shot].tolist() == [0, 1, 0]
    assert seen._unit_store.attachments == [flame]


def test_under_fog_a_slot_is_named_only_once_gear_is_seen_in_it(party):
    world = field(64)
    world.sight_mode = "fog"
    spy = world.units.spawn(KIND, (60, 60), team=1)
    world.units.equip(spy, "hidden dagger", "hero_flame_sword")
    client = party.open(world).join()
    seen = client.world
    world.units.equip(seen.hero, "head", "hero_helmet")
    party.settle()
    assert seen.units.equipped(seen.hero) == {"head": "hero_helmet"}
    assert "hidden dagger" not in seen._unit_store.slots
    world.units.position[spy] = world.units.position[seen.hero] + 1
    party.settle()
    assert seen.units.equipped(int(spy)) == {"hidden dagger": "hero_flame_sword"}
