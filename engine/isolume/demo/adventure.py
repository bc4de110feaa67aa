"""The player's side of the demo: controls, sounds and saving."""

from collections.abc import Callable
from typing import Any

import numpy as np

import isolume as iso
from isolume.demo import party, quest, screens, status
from isolume.demo.game import Explorer
from isolume.demo.kinds import FOLK

SOUNDS = {
    "cue": "swing",
    "hit": "hit",
    "died": "death",
    "swept": "heal",
    "teleported": "teleport",
    "blessed": "coin",
}
STAGE_SOUNDS = {"won": "win", "lost": "lose"}
QUICK_SAVE, CHECKPOINT = "quick", "checkpoint"
CHECKPOINT_STAGES = "siege", "wards", "keep", "king"
NEAR_MISS = 8
"""Points by which a click may miss somebody."""
ENDING_DELAY = 2
"""Seconds before the ending's menu opens, or a player who is hammering Space would skip it."""
UNSAVED_SECONDS = 5
"""Seconds of unsaved play after which quitting asks first."""


def game_for(world: iso.World, client: "iso.Client | None" = None) -> Explorer:
    """Return an `Adventure` if the world has the demo's story, or else a plain `Explorer`."""
    game = Adventure(world) if quest.has_story(world) else Explorer(world)
    game.client = client
    return game


class Orders(iso.MouseOrders):
    """Mouse orders with which a right click also sends the hero to use a feature or to talk."""

    pending_use: int | None = None
    """The id of the feature that the hero was sent to, and will use on arriving."""

    def selectable(self, world: iso.World, ids: party.Ids) -> Any:
        """Return whether the player may command each unit. NPCs are left out."""
        return super().selectable(world, ids) & (world.units.source[ids] == 0)  # no NPC

    def order(self, game: iso.Game, hit: iso.Hit, queue: bool) -> None:
        """Give the usual order. If the hero was sent to a trigger or an NPC, remember to use it."""
        super().order(game, hit, queue)
        game.audio.play("order", volume=0.5)
        world, self.pending_use = game.world, None
        if (
            (hero := world.hero) is None
            or hero not in self.selected
            or world.units.quarry(hero) >= 0
        ):
            return
        for id, trigger in world.features.of(iso.Trigger).items():
            if trigger.area[:2] == hit.tile:
                self.pending_use = id
        cursor, slack = np.array(game.input.cursor), NEAR_MISS * game.renderer.pixel_ratio
        near = game.renderer.units_in(cursor - slack, cursor + slack)
        if len(npcs := near[np.isin(world.units.source[near], list(world.features.of(iso.Npc)))]):
            self.pending_use = int(world.units.source[npcs[0]])
            world.units.chase(hero, npcs[0])


class Adventure(Explorer):
    """The demo's game: the story, with its HUD, menus, sounds and saved games."""

    title = "The Dawn Crystal"
    orders: Orders

    @property
    def online(self) -> bool:
        """Whether the world belongs to a server."""
        return self.client is not None

    def setup(self) -> None:
        """Bind the controls, apply the player's settings and start to play."""
        self.input.bind("sweep", "space", "pad_a")
        self.input.bind("menu", "escape", "p", "pause", "pad_start")
        self.input.bind("pause")
        self.input.bind("help", "f1", "pad_back")
        self.input.bind("save", "f5")
        self.input.bind("load", "f9")
        self.audio.music_volume = 0.5
        self.enter(self.world)
        offer = f", or {self.input.label('load')} for your saved game" * self._can_resume()
        self.hud.toast(f"Press {self.input.label('help')} for help{offer}.", 6)

    def enter(self, world: iso.World, last_save: str = "") -> None:
        """Start to play a new or loaded world, with no menu open and nothing selected."""
        self.world, self.orders = world, Orders(FOLK, edge_scroll=False)
        self.menu: Callable[[screens.MenuHost], None] | None = None
        self.speech: dict[str, Any] | None = None
        self.last_save = last_save
        """The slot that a defeat goes back to, if this game has one."""
        self._swept_at, self._saved = -np.inf, self._progress()
        self._stage, self._over_for = quest.story(world)["stage"], 0.0
        super().setup()

    # Playing

    def update(self, seconds: float) -> None:
        """Open menus, save and load, choose the music and command the hero."""
        world, input = self.world, self.input
        is_over = quest.story(world)["stage"] in ("won", "lost")
        if self.menu is screens.ending and not is_over:  # its server has begun a new game
            self.menu, self._over_for = None, 0.0
        if is_over and world.hero is None:
            world.eyes = None  # or, with nobody left to see, all would be black
        if self.speech:
            if input.pressed("use") or input.pressed("cancel"):
                self.speech = None
        elif self.menu is None:
            if is_over:
                self._over_for += seconds
                self.menu = screens.ending if self._over_for > ENDING_DELAY else None
            elif input.pressed("menu"):
                self.menu = screens.menu
            elif input.pressed("help"):
                self.menu, self.hud.focus = screens.how_to_play, "Close"
        self.paused = bool(self.menu or self.speech) and not self.online
        for action, act in ("save", self.save), ("load", self.load):
            if input.pressed(action) and not self.online:
                self.attempt(act)
        dark = "day" if 6 <= world.hour < 19.5 else "night"
        self.audio.music("dungeon" if world.map.light[0, 0] < 0 else dark, fade=3)
        if (hero := self.world.hero) is not None:
            self._command(hero)
        super().update(seconds)

    def _command(self, hero: int) -> None:
        if not len(self.orders.selected):
            self.orders.selected = np.array([hero])
        if self.input.pressed("sweep"):
            self.world.emit("player.sweep", hero)
        if any(self.input.direction()):
            self.orders.pending_use = None

    def tick(self) -> None:
        """Make the hero use the feature that he was sent to, once it is within reach."""
        world, pending_use = self.world, self.orders.pending_use
        if pending_use and (hero := world.hero) is not None and world.usable(hero) == pending_use:
            self.orders.pending_use = None
            world.units.stop(hero)
            world.use(hero)

    def hear(self, event: iso.Event) -> None:
        """Play an event's sound, and show any speech or message that it has for the player."""
        mine = self.world.hero in event.units
        if event.name in SOUNDS:
            self.audio.play(SOUNDS[event.name], at=event.positions)
        if event.name in ("said", "spoke") and mine and event.data["says"]:
            self.speech = event.data
            self.audio.play("talk")
        elif event.name == "swept" and mine:
            self._swept_at = self.world.time
            self.camera.shake(4, 0.2)
        elif event.name == "hit" and (his := event.others == self.world.hero).any():
            places, floors = event.positions[his], event.floors[his]
            self.hud.floating_text(event.amounts[his], places, floor=floors)
        elif event.name == "blessed" and mine:
            self.hud.toast(event.data["says"])
        elif event.name == "stage":
            self._reach(event.data["stage"])
        elif event.name == "wave":
            self.audio.play("horn")
        elif event.name == "flag" and event.data["flag"] == 0:
            self.audio.play("lever")
            self.audio.play("rumble")

    def _reach(self, stage: str) -> None:
        self.audio.play(STAGE_SOUNDS.get(stage, "coin"))
        if stage != self._stage and stage not in STAGE_SOUNDS:
            self.hud.toast("A new goal", 4, status.GOLD)
            if stage in CHECKPOINT_STAGES and not self.online:
                self.attempt(lambda: self.save(CHECKPOINT))
        self._stage = stage

    def draw(self) -> None:
        """Draw the world and the HUD, and then any open menu or dialogue."""
        status.mark_targets(self)
        super().draw()
        charge = min(abs(self.world.time - self._swept_at) / party.SWEEP_EVERY, 1)
        self.follows = not status.draw(self, charge)
        if self.menu:
            self.menu(self)
        elif self.speech:
            name = self.speech["name"].capitalize()
            portrait = self.speech.get("portrait", "villager")
            if self.hud.dialogue(self.speech["says"], speaker=name, portrait=portrait):
                self.speech = None

    # Saving

    def attempt(self, act: Callable[[], None]) -> bool:
        """Call `act`, and return whether it succeeded. An `iso.Error` is shown as a toast."""
        try:
            act()
        except iso.Error as error:
            self.hud.toast(str(error), 8)
            return False
        return True

    def save(self, slot: str = QUICK_SAVE, summary: Any = None) -> None:
        """Save the game, unless it is lost."""
        if quest.story(self.world)["stage"] == "lost":
            raise iso.Error("A lost game is not saved over a good one.")
        super().save(slot, summary)
        self.last_save = slot
        if slot == QUICK_SAVE:
            self._saved = self._progress()
            self.hud.toast("Saved")

    def load(self, slot: str = QUICK_SAVE, rules: iso.Rules | None = None) -> None:
        """Load a saved game, and start to play it."""
        if not self.has_saved(slot):
            raise iso.Error("There is no saved game yet.")
        saved = self._saved
        super().load(slot, rules)
        self.enter(self.world, slot)
        if slot == CHECKPOINT:  # which the next game will not offer, so quitting still asks
            self._saved = saved
        self.hud.toast("Loaded")

    def may_quit(self) -> bool:
        """Return whether there is no unsaved progress. If there is some, ask what to do."""
        (story, time), (saved_story, saved_time) = self._progress(), self._saved
        stage = quest.story(self.world)["stage"]
        unsaved = story != saved_story or time > saved_time + UNSAVED_SECONDS
        if unsaved and stage not in ("won", "lost") and not self.online:
            self.menu = screens.confirm_quit
            return False
        return True

    def _can_resume(self) -> bool:
        try:
            return not self.online and self.has_saved()
        except iso.Error:  # there is no folder to save in
            return False

    def _progress(self) -> tuple[str, float]:
        played = sum(level.time for level in self.world.levels.values())
        return repr(quest.story(self.world)), played
