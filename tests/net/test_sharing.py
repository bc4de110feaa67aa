"""What reaches a client, and what does not."""

import numpy as np
import pytest

import isolume as iso
from busy import busy_world
from helpers import BLUE, solid
from isolume.formats.world.document import build
from isolume.formats.world.packing import Decompressor, from_bytes
from isolume.net.pacing import JitterBuffer
from isolume.net.protocol import Snapshot, Update, decode, unpack
from isolume.net.tables import POSE, POSITION_SCALE
from parties import KIND, SPRITE, START, field, hello


def standing(world):
    table = world.map.scenery._table
    rows = table.living_rows()
    return sorted(zip(table["position"][rows].tolist(), table["opened"][rows], strict=True))


def assert_same_map(world, other):
    for name in world.map.layers:
        assert np.array_equal(world.map.live(name), other.map.live(name)), name
    assert np.array_equal(world.walkable(), other.walkable())
    assert standing(world) == standing(other)


def test_the_bytes_hold_no_hidden_unit_and_no_secret(party):
    world = field()
    world.map.occluder[:, 12] = True
    shown = world.units.spawn(KIND, (10.25, 9.75), team=1)
    hidden = world.units.spawn(KIND, [(14.5, 8.5), (8.5, 30.5)], team=1)
    world.add(iso.Npc((15.5, 9.5), kind=KIND, team=1, says="SECRET words"))
    world.add(iso.Spawner((40, 40, 9, 9), kind=KIND, name="SECRET nest"))
    world.add(iso.Trigger((9, 9, 1, 1), on="use", data={"code": "SECRET code"}))
    world.data["plot"] = "SECRET plot"
    connection = party.open(world).raw(hello())
    party.until(lambda: party.server.players)
    world.units.damage(hidden, 1)
    world.emit("SECRET deed", hidden)
    world.emit("_SECRET thought")
    world.emit("SECRET whisper", data={"to_player": 2})
    world.projectiles.launch((20, 20), (30, 20), sprite=SPRITE, team=1)
    world.burst(iso.Effect(), (20, 20))
    updates = party.meanwhile(lambda: [decode(connection.recv(), Update) for _ in range(6)])

    document = from_bytes(updates[0].welcome.terrain)
    terrain = build(document, iso.Rules())
    assert (len(terrain.units), len(terrain.features), terrain.seed) == (0, 0, 0)
    blobs = [Decompressor()(b) for u in updates for b in (u.changes, u.snapshot) if b]
    assert not any(b"SECRET" in blob for blob in [*blobs, *document.values()])
    snapshot = [decode(Decompressor()(update.snapshot), Snapshot) for update in updates]
    units = [each.tables["unit"] for each in snapshot if "unit" in each.tables]
    poses = np.concatenate([unpack(each.poses, POSE) for each in units])
    assert set(poses["row"]) == {shown, updates[0].hero}
    assert {tuple(place) for place in poses["position"] / POSITION_SCALE} == {(10.25, 9.75), START}
    sent = b"".join(each.attributes for each in units)
    assert sent == snapshot[0].tables["unit"].attributes  # so the wounds were not told of
    for each in snapshot:
        assert not any(rows.attributes for noun, rows in each.tables.items() if noun != "unit")


def test_units_come_and_go_with_sight_and_keep_their_ids(party):
    world = party.open(field()).world
    client, goblin = party.join(), world.units.spawn(KIND, (60, 8), team=1)
    party.settle()
    assert client.world.units.ids.tolist() == client.units.tolist() == [client.world.hero]
    world.units.position[goblin] = 11, 8
    world.units.attach(goblin, iso.Lamp(radius=3))
    world.units.damage(goblin, 30)
    party.settle()
    units = client.world.units
    assert (units.health[goblin], units.team[goblin]) == (70, 1)
    assert units.of_kind(KIND).tolist() == [goblin]
    assert units._store.attachments[units._table["lamp"][units._table.rows(goblin)]].radius == 3
    assert party.events(client, "sighted")[0].units.tolist() == [goblin]

    world.units.remove(goblin)
    heir = world.units.spawn(KIND, (9, 12), team=1)  # in the same row
    party.settle()
    assert units.alive([goblin, heir]).tolist() == [False, True]
    assert units.position[heir].tolist() == [9, 12]
    world.units.position[heir] = 60, 8
    party.settle()
    assert not units.alive(heir)


def test_flags_arrive_on_nearing_a_region_and_again_on_returning(party):
    world = field()
    world.map.wall[100, 100] = 2
    world.add(iso.WallDown((100, 100, 1, 1)))
    client = party.open(world).join()

    def wall_seen_from(place):
        world.units.position[client.world.hero] = place
        party.settle()
        return client.world.map.live("wall")[100, 100]

    world.flags.set((100, 100), 0)
    assert wall_seen_from(START) == 2
    assert wall_seen_from((90, 90)) == 0
    assert not client.world.map._wall_lag.values.any()
    assert wall_seen_from(START) == 0
    world.flags.set((100, 100), 0, False)
    assert wall_seen_from(START) == 0
    assert not party.events(client, "flag")
    assert wall_seen_from((90, 90)) == 2
    world.flags.set((100, 100), 0)
    assert wall_seen_from((90, 90)) == 0
    assert party.events(client, "flag")[0].data["on"]


def test_any_edits_leave_early_and_late_players_with_the_servers_map(party):
    world, random = field(40), np.random.default_rng(1)
    map, early = world.map, party.open(world).join()
    for step in range(60):
        x, y = random.integers(0, 36, 2).tolist()
        match step % 6:
            case 0:
                map.height[y : y + 20, x : x + 3] += 0.25
                map.ground[y] = world.art.texture(solid((step, 0, 0)))
            case 1:
                map.scenery.add(iso.Sprite.load(solid(BLUE)), (x, y), footprint=(2, 1))
            case 2:
                world.add(iso.PlaceScenery((x, y, 1, 1), sprite=SPRITE, flag=step % 4))
                world.add(iso.ChangeScenery((x, y, 9, 9), animation="", flag=step % 4))
                world.add(iso.WallUp((x, y, 3, 1), flag=1))
            case 3:
                world.flags.toggle((x, y, 20, 20), random.integers(3))
            case 4 if step % 4:
                placed = [id for each in map._flags._placed.values() for id in each.values()]
                map.scenery.remove(np.setdiff1d(map.scenery.ids, placed)[:1])
            case 5:
                world.add(iso.Lamp((x, y)))
                world.remove(random.choice(list(world.features)).item())
        for _ in range(random.integers(5)):
            party.step()
    late = party.join()
    party.settle()
    for client in early, late:
        assert_same_map(client.world, world)
        assert client.world.features.of(iso.Lamp) == world.features.of(iso.Lamp) != {}


def test_a_busy_world_is_shown_and_can_be_drawn(party, draw):
    world = busy_world()
    client = party.open(world, reach=200).join()
    assert client.world.hero == world.hero
    party.until(lambda: len(client.world.projectiles) and party.events(client, "landed"))
    world.data["shared"], world.hour, world.day_length = {"gold": [3]}, 9, 0
    world.map.image_layers[0].tile[3, 3] = 1
    world.map.image_layers[0].opacity = 0.25
    world.burst(iso.Effect(style="magic"), world.units.position[world.hero])
    party.until(lambda: client.world.data and len(client.world._remains.bursts))
    shown = client.world
    assert (shown.data, shown.hour, shown.sight_mode) == ({"shared": {"gold": [3]}}, 9, "fog")
    assert (shown.map.image_layers[0].tile[3, 3], shown.map.image_layers[0].opacity) == (1, 0.25)
    assert shown.teams.stance(0, 2) == "allied"
    assert not shown._scripts.timers and not shown.units._table["goal"].any()
    picture = draw(shown, shown.units.position[shown.hero]).astype(int)
    assert (picture[..., 0] > 2 * picture[..., 1] + 50).any()  # the red hero

    world.map.add_image_layer("roofs")
    party.until(lambda: len(client.world.map.image_layers) == 2)
    assert client.world.hero == world.hero


def test_dialogue_and_deaths_arrive_as_events(party):
    world = field()
    npc = world.add(iso.Npc((9.2, 8.5), kind=KIND, says="Hail"))
    client = party.open(world).join()
    hero = client.world.hero
    assert client.world.use(hero) == npc
    party.until(lambda: party.events(client, "spoke"))
    (spoke,) = party.events(client, "spoke")
    assert (spoke.data["says"], spoke.units, spoke.others) == ("Hail", hero, world.spawned_by(npc))

    sniper = world.units.spawn(KIND, (8.5, 25), team=1)
    world.projectiles.launch((8.5, 25), START, team=1, owner=sniper, sprite=SPRITE, speed=60)
    party.until(lambda: party.events(client, "hit"))
    assert party.events(client, "hit")[0].others.tolist() == [-1]
    world.units.damage(hero, 1000)
    party.until(lambda: party.events(client, "died"))
    assert client.world.hero is None


def test_a_teleport_takes_one_player_to_another_level(party):
    world, cellar = field(), iso.World(20, 20)
    world.levels.add("cellar", cellar)
    world.add(iso.Teleport((10, 8, 1, 1), to=(5, 5), level="cellar"))
    world.hour = 3
    goer, stayer = party.open(world).join(), party.join()
    first = goer.world
    first.units.steer(first.hero, (1, 0))
    party.until(lambda: party.events(goer, "teleported"))
    assert first.levels.current is goer.world  # which is how `iso.run` follows
    assert (goer.world.name, goer.world.map.size, goer.world.hour) == ("cellar", (20, 20), 3)
    goer.world.units.move_to(goer.world.hero, (7, 5))
    stayer.world.units.move_to(stayer.world.hero, (8, 10))
    party.until(lambda: [party.events(each, "arrived") != [] for each in (goer, stayer)])
    assert len(stayer.world.units) == 1
    party.leave(goer)
    ticks = cellar._clock.ticks
    party.settle()
    assert cellar._clock.ticks <= ticks + 3
    assert party.join().world.name == "cellar"


@pytest.mark.parametrize("ticks_a_frame", [1, 4])
def test_playback_never_runs_dry_under_delay_and_jitter(ticks_a_frame):
    sent = np.arange(0, 6000, 3)
    arrivals = np.maximum.accumulate(sent + 6 + np.random.default_rng(0).uniform(0, 6, len(sent)))
    pacer, shown, strides, delays = JitterBuffer(60), 0.0, [], []
    for tick in range(12, 5900):
        now = tick // ticks_a_frame * ticks_a_frame
        newest = sent[np.searchsorted(arrivals, now, "right") - 1]
        strides.append(min(pacer.stride(shown, newest), newest - shown))
        shown += strides[-1]
        delays.append(tick - shown)
    assert 0.9 < min(strides[120:]) < max(strides[120:]) < 1.1
    assert max(delays) < 17 + ticks_a_frame


def test_a_building_is_sent_once_seen_and_blocks_the_clients_map_until_it_is_seen_gone(party):
    world = field()
    kind = iso.UnitKind(sprite=iso.Sprite.load(solid(BLUE), footprint=(3, 2)), building=True)
    seen, _ = world.units.spawn(kind, [(12.5, 9), (100.5, 9)], team=1)
    client = party.open(world).join()
    party.settle()
    world.units.position[client.world.hero] = 60, 100
    party.settle()
    assert client.world.units.of_team(1).tolist() == [seen]
    assert np.argwhere(~client.world.walkable())[[0, -1]].tolist() == [[8, 11], [9, 13]]
    world.units.remove(seen)
    client.world.units.chase(client.world.hero, seen)  # which must not be refused
    party.settle()
    assert client.world.units.alive(seen) and not party.events(client, "refused")
    assert world.units.moving(client.world.hero)
    world.units.position[client.world.hero] = START
    party.settle()
    assert client.world.walkable().all()


def test_under_fog_a_client_gets_what_it_sees_as_it_explores_and_walls_move(party):
    world = field()
    world.sight_mode, world.map.ground[60:70, 60:70] = "fog", world.art.texture("sand")
    world.map.wall[64, 66] = 2
    world.add(iso.WallDown((66, 64, 1, 1)))
    npc = world.add(iso.Npc((64.8, 64), kind=KIND, name="Smith", team=1))
    client = party.open(world).join()
    shown = client.world
    snow = shown.art.texture("snow")  # which takes the number that the server will give to sand
    assert shown.map.ground[64, 64] == iso.NO_GROUND and npc not in shown.features
    world.units.position[shown.hero] = 64, 64
    party.settle()
    assert shown.map.ground[64, 64] == shown.art.texture("sand") != snow
    assert shown.usable(shown.hero) == npc and shown.map.wall[64, 66] == 2
    world.flags.set((66, 64), 0)
    party.until(lambda: shown.map._wall_lag.values[64, 66] > 0)
    assert shown.map.wall[64, 66] == 0 and shown.flags.get((66, 64), 0)
    party.until(lambda: not shown.map._wall_lag.values.any())


def test_a_building_out_of_sight_stays_as_it_was_last_seen(party):
    world = field()
    kind = iso.UnitKind(sprite=iso.Sprite.load(solid(BLUE), footprint=(3, 2)), building=True)
    hall, client = world.units.spawn(kind, (12.5, 9), team=1), party.open(world).join()
    for place, health, known in ((8, 8), 90, 90), ((60, 99), 50, 90), ((8, 8), 50, 50):
        world.units.position[client.world.hero] = place
        party.settle()
        world.units.health[hall] = health
        party.settle()
        assert client.world.units.health[hall] == known


def test_a_player_hears_of_losing_a_building_that_was_the_only_eyes_there(party):
    world = field()
    kind = iso.UnitKind(sprite=iso.Sprite.load(solid(BLUE), footprint=(3, 2)), building=True)
    hall, client = world.units.spawn(kind, (12.5, 9), team=1), party.open(world).join()
    party.settle()
    world.units.team[hall], world.units.position[client.world.hero] = 0, (60, 99)
    party.settle()
    world.units.team[hall] = 1
    party.settle()
    assert client.world.units.of_team(0).tolist() == [client.world.hero]


def test_a_client_gets_just_the_columns_and_layers_that_are_declared_replicated(party):
    world = party.open(field()).world
    world.units.add_column("secret", default=7)
    world.map.add_layer("plans")[:] = 1
    client = party.join()
    world.units.add_column("mana", np.float32, 5, replicated=True)
    world.map.add_layer("owner", np.uint8, replicated=True)[2, 3] = 1
    party.until(lambda: "mana" in client.world.units)
    client.world.units.add_column("shown_only_here", replicated=True)
    with world.units.edit("mana", "health") as (mana, health):
        mana += 1
        health -= 1
    world.map["owner"][100, 90] = 2
    party.settle()
    units, map = client.world.units, client.world.map
    assert (units["mana"][:].tolist(), units.health[:].tolist()) == ([6], [99])
    assert np.array_equal(map["owner"], world.map["owner"])
    assert "secret" not in units and "plans" not in map


def test_a_client_sees_further_as_soon_as_its_units_sight_grows(party):
    world = field()
    client = party.open(world).join()
    party.settle()
    before = client.world.visible().sum()
    world.units.sight[client.world.hero] = 30
    party.settle()
    assert before < client.world.visible().sum() == world.visible().sum()
