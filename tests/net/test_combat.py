import isolume as iso
from parties import START, field

ARCHER = iso.UnitKind(weapon=iso.Weapon(damage=40, reach=4, projectile="arrow", automatic=False))


def test_a_client_orders_attacks_and_sees_them_land(party):
    server = party.open(field(32)).world
    client = party.join()
    units, owners = client.world.units, server.units["player"]
    archer = server.units.spawn(ARCHER, (START[0] + 1, START[1]), units.team[client.world.hero])
    owners[archer] = owners[client.world.hero]
    victim = server.units.spawn(iso.UnitKind(), (START[0] + 8, START[1]), team=5)
    party.settle()
    assert units.kinds[units.kind[archer]].weapon == ARCHER.weapon

    units.attack(archer, victim)
    units.attack_move(archer, (20, 20), queue=True)
    party.until(lambda: len(client.world.projectiles))
    party.until(lambda: party.events(client, "hit"))
    hit = party.events(client, "hit")[0]
    assert (hit.units[0], hit.others[0], hit.amounts[0]) == (victim, archer, 40)
    party.until(lambda: party.events(client, "died"))
    assert party.events(client, "died")[0].others[0] == archer
    party.until(lambda: units.position[archer][1] > 19)
