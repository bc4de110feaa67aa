"""A short strategy battle: hold the keep against a horde until help comes."""

import numpy as np

import isolume as iso
from isolume.demo import land, siege_map
from isolume.demo.siege_map import HORDE, PALISADE, SOLDIER, TOWN, rules

SECONDS, WAVES, WAVE_SECONDS = 240, 5, 30
STARTING_WOOD, WALL_COST, SOLDIER_COST = 120, 4, 10
HELP = "{attack_move} attack-move, {patrol} patrol, {hold} hold, {stop} stop"


@rules.script
def press_on(world: iso.World, event: iso.Event) -> None:
    """Send the waves that have set out, and any that have stopped, against the keep."""
    units, data = world.units, world.data
    horde = units.of_team(HORDE)
    released = horde[units["wave"][horde] * WAVE_SECONDS <= world.time]
    idle = released[~units.moving(released) & (units.quarry(released) < 0)]
    if len(idle) and units.alive(data["keep"]):
        units.attack_move(idle, units.position[data["keep"]] + np.array([2.5, 0]))
    data["wood"] += 4


@rules.script
def mourn(world: iso.World, event: iso.Event) -> None:
    """The gate falls with either of its towers, and every building falls in dust."""
    built = world.units.footprint[event.units][:, 0] > 0
    world.burst(iso.Effect(style="smoke", size=1.5), event.positions[built])
    if np.isin(event.units, world.data["gatehouse"]).any() and world.features.of(iso.Gate):
        world.remove(world.features.named("gate"))


@rules.script
def open_gate(world: iso.World, event: iso.Event) -> None:
    """Show the doors open while one of the town's own is at them."""
    for id, gate in world.features.of(iso.Gate).items():
        near = world.units.in_radius(gate.center, 1.4, team=TOWN, floor=0)
        is_open = (world.units.footprint[near][:, 0] == 0).any()
        world.map.scenery.show(world.map.scenery.of_feature(id), "open" if is_open else "idle")


def begin(horde: int) -> iso.World:
    """Return a new siege, with its scripts set going."""
    world = siege_map.build(horde)
    units, world.data["wood"] = world.units, STARTING_WOOD
    ids = units.of_team(HORDE)
    ranks = np.argsort(np.argsort(units.position[ids, 0]))
    units.add_column("wave", np.uint8)[ids] = np.floor((ranks / len(ids)) ** 0.8 * WAVES)
    world.after(2, press_on, repeat=True)
    world.after(0.3, open_gate, repeat=True)
    world.when("died", mourn, repeat=True)
    return world


class Orders(iso.MouseOrders):
    """The usual orders, and walls that cost wood."""

    def affordable(self, game: iso.Game, kind: iso.UnitKind) -> float:
        """Return the tiles of wall that there is wood for."""
        return int(game.world.data["wood"] // WALL_COST)

    def build(self, game: iso.Game, kind: iso.UnitKind, places: np.ndarray, floor: int) -> None:
        """Pay for a line of wall, and build it."""
        game.world.data["wood"] -= len(places) * WALL_COST
        super().build(game, kind, places, floor)


class Siege(iso.Game):
    """The player commands the town, and wins by lasting or by killing the whole horde."""

    title = "The Siege"

    def __init__(self, horde: int = 1500) -> None:
        super().__init__(begin(horde))
        self._horde = horde

    def setup(self) -> None:
        """Look at the gate."""
        self.orders = self._orders = Orders(TOWN, formation="box")
        x, y = self.world.units.position[self.world.data["keep"]]
        self.camera = iso.Camera((x + 17, y), zoom=0.7, elevation=1.5)

    @property
    def outcome(self) -> str:
        """Either "won" or "lost", or empty while the battle goes on."""
        units = self.world.units
        if not units.alive(self.world.data["keep"]):
            return "lost"
        return "won" if self.world.time >= SECONDS or not len(units.of_team(HORDE)) else ""

    def update(self, seconds: float) -> None:
        """Move the camera, and stop the battle once it is decided."""
        super().update(seconds)
        self.paused = self.paused or bool(self.outcome)

    def hear(self, event: iso.Event) -> None:
        """Make fire pots burst, and falling buildings shake the picture."""
        units = self.world.units
        if event.name in ("landed", "hit"):
            by_tower = np.isin(event.others, units.of_kind(siege_map.TOWER))
            first = np.unique(event.projectiles[by_tower], return_index=True)[1]
            self.world.burst(iso.Effect(style="fire", size=2.5), event.positions[by_tower][first])
        elif event.name == "died" and units.footprint[event.units].any():
            self.camera.shake(5)

    def draw(self) -> None:
        """Draw the battle, what the player has, and how it ended."""
        self.renderer.background = land.backdrop(self.world)
        super().draw()
        world, hud, units = self.world, self.hud, self.world.units
        hud.health_bars(world, self.camera, self._hurt_defenders())
        with hud.panel("top-left"):
            left = max(SECONDS - int(world.time), 0)
            hud.label(f"Help comes in {left // 60}:{left % 60:02}", title=True, size=20)
            keep = world.data["keep"]
            hud.bar(
                float(units.health[keep]) / siege_map.KEEP.health if units.alive(keep) else 0,
                "The keep",
            )
            hud.label(f"The horde: {len(units.of_team(HORDE)):,}     Wood: {world.data['wood']}")
        with hud.column("bottom-right"):
            hud.minimap(world, self.camera, 200)
        if not (outcome := self.outcome):
            self._draw_commands()
            return
        with hud.panel("center", focus=True):
            hud.label(
                "The town holds" if outcome == "won" else "The keep has fallen", title=True, size=30
            )
            if hud.button("Fight again"):
                self.world, self.paused = begin(self._horde), False
            if hud.button("Quit"):
                self.running = False

    def _hurt_defenders(self) -> np.ndarray:
        units = self.world.units
        ids = units.of_team(TOWN)
        return np.compress(units.health[ids] < units.max_health[ids], ids)

    def _draw_commands(self) -> None:
        hud, data = self.hud, self.world.data
        with hud.panel("bottom-left"):
            with hud.row():
                if hud.button(f"Palisade ({WALL_COST})", tooltip="Drag a line of it."):
                    self._orders.pending = PALISADE
                if hud.button(f"Soldier ({SOLDIER_COST})", enabled=data["wood"] >= SOLDIER_COST):
                    data["wood"] -= SOLDIER_COST
                    self.world.units.produce(data["keep"], SOLDIER)
            keys = {
                each: self.input.label(each) for each in ("attack_move", "patrol", "hold", "stop")
            }
            hud.label(HELP.format(**keys), size=13)
