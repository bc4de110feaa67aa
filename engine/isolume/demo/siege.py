"""A short strategy battle: hold the keep against a horde until help comes."""

import math
from collections import Counter

import numpy as np

import isolume as iso
from isolume.demo import land, siege_map
from isolume.demo.siege_map import HORDE, PALISADE, SOLDIER, TOWN, rules

SECONDS, WAVES, FIRST_WAVE, WAVE_SECONDS = 240, 5, 16, 30
STARTING_WOOD, WALL_COST, SOLDIER_COST = 120, 4, 10
ALARM = 1, 0.55, 0.4
SOUNDS = {"hit": "hit", "died": "death", "landed": "arrow"}
ORDERS = {"attack_move": "Attack-move", "patrol": "Patrol", "hold": "Hold", "stop": "Stop"}
ENDINGS = {"won": "The town holds", "lost": "The keep has fallen", "": "Paused"}


def waves_sent(world: iso.World) -> int:
    """Return how many waves have set out."""
    return int(np.clip((world.time - FIRST_WAVE) // WAVE_SECONDS + 1, 0, WAVES))


@rules.script
def press_on(world: iso.World, event: iso.Event) -> None:
    """Send the waves that have set out, and any that have stopped, against the keep."""
    units, data, sent = world.units, world.data, waves_sent(world)
    if sent > data["waves"]:
        data["waves"] = sent
        world.emit("alarm", data={"says": f"Wave {sent} of {WAVES} is on its way"})
    horde = units.of_team(HORDE)
    released = horde[units["wave"][horde] < sent]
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
        world.emit("alarm", data={"says": "The gate has fallen"})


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
    world.data.update(wood=STARTING_WOOD, waves=0)
    units, ids = world.units, world.units.of_team(HORDE)
    ranks = np.argsort(np.argsort(units.position[ids, 0]))
    units.add_column("wave", np.uint8)[ids] = np.floor((ranks / len(ids)) ** 0.8 * WAVES)
    world.after(2, press_on, repeat=True)
    world.after(0.3, open_gate, repeat=True)
    world.when("died", mourn, repeat=True)
    return world


class Orders(iso.MouseOrders):
    """The usual orders, and walls that cost wood."""

    def order(self, game: iso.Game, hit: iso.Hit, queue: bool) -> None:
        """Acknowledge an order, and give it."""
        game.audio.play("order", volume=0.5)
        super().order(game, hit, queue)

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
        self._horde, self._in_menu = horde, False

    def setup(self) -> None:
        """Look at the town and its gate, and say what to do."""
        self.orders = self._orders = Orders(TOWN, formation="box")
        x, y = self.world.units.position[self.world.data["keep"]]
        self.camera = iso.Camera((x + 14, y), zoom=0.62, elevation=1.5)
        self.hud.toast("Hold the keep until help comes", 6)

    @property
    def outcome(self) -> str:
        """Either "won" or "lost", or empty while the battle goes on."""
        units = self.world.units
        if not units.alive(self.world.data["keep"]):
            return "lost"
        return "won" if self.world.time >= SECONDS or not len(units.of_team(HORDE)) else ""

    def update(self, seconds: float) -> None:
        """Move the camera, open the menu, and stop the battle once it is decided."""
        super().update(seconds)
        if (outcome := self.outcome) and not self._in_menu:
            self.audio.play("win" if outcome == "won" else "lose")
        if outcome or (self.input.pressed("cancel") and self._orders.pending is None):
            self._in_menu = True
        self.paused = self.paused or self._in_menu

    def hear(self, event: iso.Event) -> None:
        """Play the sounds of battle, burst fire pots, and shake the picture as buildings fall."""
        if event.name in SOUNDS:
            self.audio.play(SOUNDS[event.name], at=event.positions, volume=0.4)
        units = self.world.units
        if event.name in ("landed", "hit"):
            by_tower = np.isin(event.others, units.of_kind(siege_map.TOWER))
            first = np.unique(event.projectiles[by_tower], return_index=True)[1]
            self.world.burst(iso.Effect(style="fire", size=2.5), event.positions[by_tower][first])
        elif event.name == "died" and units.footprint[event.units].any():
            self.camera.shake(5)
            self.audio.play("rumble")
        elif event.name == "alarm":
            self.hud.toast(event.data["says"], 4, ALARM)
            self.audio.play("horn")

    def draw(self) -> None:
        """Draw the battle, what the player has, and any menu."""
        self.renderer.background = land.backdrop(self.world)
        super().draw()
        units, defenders = self.world.units, self.world.units.of_team(TOWN)
        is_hurt = units.health[defenders] < units.max_health[defenders]
        self.hud.health_bars(self.world, self.camera, defenders[is_hurt])
        self._draw_status()
        with self.hud.column("bottom-left"):
            self.hud.minimap(self.world, self.camera, 260)
        if self._in_menu:
            self._draw_menu()
        else:
            self._draw_commands()

    def _draw_status(self) -> None:
        world, hud, units, keep = self.world, self.hud, self.world.units, self.world.data["keep"]
        with hud.panel("top-right"):
            hud.label(f"Help comes in {_minutes(SECONDS - world.time)}", title=True, size=20)
            health = float(units.health[keep]) if units.alive(keep) else 0
            hud.bar(health / siege_map.KEEP.health, "The keep")
            hud.label(f"The horde: {len(units.of_team(HORDE)):,}     Wood: {world.data['wood']}")
            if (sent := waves_sent(world)) < WAVES:
                left = FIRST_WAVE + sent * WAVE_SECONDS - world.time
                hud.label(f"Wave {sent + 1} of {WAVES} in {_minutes(left)}")

    def _draw_menu(self) -> None:
        hud, outcome = self.hud, self.outcome
        with hud.panel("center", focus=True):
            hud.label(ENDINGS[outcome], title=True, size=30)
            if not outcome and (hud.button("Go on") or hud.cancelled()):
                self.paused = self._in_menu = False
            if hud.button("Fight again"):
                self.world, self.paused, self._in_menu = begin(self._horde), False, False
            if hud.button("Quit"):
                self.running = False

    def _draw_commands(self) -> None:
        hud, data = self.hud, self.world.data
        with hud.panel("bottom", width=420):
            hud.label(self._prompt())
            with hud.row():
                if hud.button(f"Palisade ({WALL_COST})", enabled=data["wood"] >= WALL_COST):
                    self._orders.pending = PALISADE
                if hud.button(f"Soldier ({SOLDIER_COST})", enabled=data["wood"] >= SOLDIER_COST):
                    data["wood"] -= SOLDIER_COST
                    self.world.units.produce(data["keep"], SOLDIER)

    def _prompt(self) -> str:
        """Return what is selected, and what the player can do next."""
        units, pending = self.world.units, self._orders.pending
        if pending is not None:
            what = (
                "Drag a line of palisade"
                if pending is PALISADE
                else f"{ORDERS[str(pending)]} to where?"
            )
            return f"{what}   {self.input.label('cancel')} cancels"
        if not len(ids := self._orders.selected[units.alive(self._orders.selected)]):
            return "Drag a box to select, and right-click to give an order"
        counts = Counter(units.kinds[number].name for number in units.kind[ids].tolist())
        who = ", ".join(f"{count} {name}{'s' * (count > 1)}" for name, count in counts.items())
        keys = "   ".join(f"{self.input.label(each)} {text}" for each, text in ORDERS.items())
        return f"{who}\n{keys}"


def _minutes(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(max(math.ceil(seconds), 0), 60))
