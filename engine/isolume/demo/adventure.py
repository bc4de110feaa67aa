"""The demo as the player meets it: controls, sounds, the HUD and the menus."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import isolume as iso
from isolume.demo import combat, quest, valley
from isolume.demo.game import Explorer
from isolume.demo.kinds import FOLK, HERO, rules
from isolume.demo.settings import Settings, home

HELP = {
    "Walk": "W A S D, left stick, or right click",
    "Speak, pull or take": "F, pad Y, or right click on it",
    "Strike": "Stand next to an enemy",
    "Sweep, all around you": "Space, pad A",
    "Command the squad": "Drag a box, then right click",
    "Zoom and turn": "Wheel, Q and E",
    "Quick save and load": "F5 and F9",
    "Menu, help and timings": "Esc, F1 and F3",
}
SOUNDS = {
    "cue": "swing",
    "wounded": "hit",
    "died": "death",
    "swept": "heal",
    "teleported": "teleport",
}
STAGE_SOUNDS = {"won": "win", "lost": "lose"}
SAVE = "quick.world"
GOLD = 1, 0.82, 0.35
WORTH_ASKING = 20
"""Seconds of play that count as progress."""


def game_for(world: iso.World, online: bool = False) -> Explorer:
    """The adventure, if this world has its story, and otherwise a walk."""
    shared = world.data.get("shared")
    return (
        Adventure(world, online=online)
        if isinstance(shared, dict) and "targets" in shared
        else Explorer(world)
    )


class Orders(iso.MouseOrders):
    """With nobody selected, the hero is meant. He uses what he is sent to."""

    errand: iso.Hit | None = None

    def order(self, game: iso.Game, hit: iso.Hit, queue: bool) -> None:
        super().order(game, hit, queue)
        self.errand = hit if hit.id is not None and game.world.hero in self.selected else None
        game.audio.play("order", volume=0.5)


class Adventure(Explorer):
    title = "The Dawn Crystal"
    orders: Orders

    def __init__(self, world: iso.World, *, online: bool = False) -> None:
        super().__init__(world)
        self.online = online

    def setup(self) -> None:
        self.input.bind("sweep", "space", "pad_a")
        self.input.bind("menu", "escape", "pad_start")
        self.input.bind("pause", "p", "pause")
        self.input.bind("help", "f1", "pad_back")
        self.input.bind("save", "f5")
        self.input.bind("load", "f9")
        self.settings = Settings.load()
        self._apply_settings()
        self._enter(self.world)
        self.hud.toast(f"{self.title}. Press F1 for help.", 6)

    def _enter(self, world: iso.World) -> None:
        self.world, self.orders = world, Orders(FOLK, edge_scroll=False)
        self.screen: str | None = None
        self.speech: dict[str, Any] | None = None
        self._swept_at, self._saved = -np.inf, self._progress()
        super().setup()

    def _progress(self) -> tuple[Any, float]:
        return quest.story(self.world)["stage"], sum(
            level.time for level in self.world.levels.values()
        )

    # Playing

    def update(self, seconds: float) -> None:
        world, input, stage = self.world, self.input, quest.story(self.world)["stage"]
        if self.screen is None and not self.speech:
            self.screen = (
                "menu" if input.pressed("menu") else "help" if input.pressed("help") else None
            )
            if self.screen:
                input.consume("cancel")
        if stage in ("won", "lost") and self.screen is None:
            self.screen = "end"
        self.paused = bool(self.screen or self.speech) and not self.online
        for action, act in ("save", self._save), ("load", self._load):
            if input.pressed(action) and not self.online:
                self._attempt(act)
        dark = "day" if 6 <= world.hour < 19.5 else "night"
        self.audio.music("dungeon" if world.map.light[0, 0] < 0 else dark, fade=3)
        if (hero := self.world.hero) is not None and not self.hud.focused:
            self._command(hero)
        super().update(seconds)

    def _command(self, hero: int) -> None:
        if not len(self.orders.selected):
            self.orders.selected = np.array([hero])
        if self.input.pressed("sweep"):
            self.world.emit("player.sweep", hero)
        errand, place = self.orders.errand, self.world.units.position[hero]
        if errand and math.dist(errand.point[:2], place) < 1.8 and self.world.usable(hero):
            self.orders.errand = None
            self.world.units.stop(hero)
            self.world.use(hero)

    def hear(self, event: iso.Event) -> None:
        mine = self.world.hero in event.units
        if event.name in SOUNDS:
            self.audio.play(SOUNDS[event.name], at=event.positions)
        if event.name in ("said", "spoke") and mine and event.data["says"]:
            self.speech = event.data
            self.audio.play("talk")
        elif event.name == "swept" and mine:
            self._swept_at = self.world.time
        elif event.name == "stage":
            self.audio.play(STAGE_SOUNDS.get(event.data["stage"], "coin"))
        elif event.name == "wave":
            self.audio.play("horn")
        elif event.name == "flag" and event.data["flag"] == 0:
            self.audio.play("lever")
            self.audio.play("rumble")

    # Saving

    def _attempt(self, act: Callable[[], None]) -> bool:
        try:
            act()
        except iso.Error as error:
            self.hud.toast(str(error), 8)
            return False
        return True

    def _save(self) -> None:
        if quest.story(self.world)["stage"] == "lost":
            raise iso.Error("A lost game is not saved over a good one.")
        iso.save(self.world, home(SAVE))
        self._saved = self._progress()
        self.hud.toast("Saved")

    def _load(self) -> None:
        if not home(SAVE).exists():
            raise iso.Error("There is no saved game yet.")
        self._enter(iso.load(home(SAVE), rules))
        self.hud.toast("Loaded")

    def may_quit(self) -> bool:
        (stage, time), (saved_stage, saved_time) = self._progress(), self._saved
        unsaved = stage != saved_stage or time > saved_time + WORTH_ASKING
        if unsaved and stage not in ("won", "lost") and not self.online:
            self.screen = "quit"
            return False
        return True

    def _apply_settings(self) -> None:
        self.audio.effects_volume, self.audio.music_volume = (
            self.settings.effects,
            self.settings.music,
        )
        if self.settings.quality:
            self.renderer.quality = self.settings.quality

    # Drawing

    def draw(self) -> None:
        world, hud, story = self.world, self.hud, quest.story(self.world)
        targets = np.reshape(story["targets"] if story["level"] == world.name else [], (-1, 2))
        self.renderer.marks.circle(
            targets, 0.75 + 0.08 * np.sin(world.time * 5), (*GOLD, 0.8), 0.08
        )
        super().draw()
        hud.health_bars(world, self.camera)
        self._point_to(targets)
        self._draw_status(story)
        if self.screen:
            getattr(self, f"_draw_{self.screen}")()
        elif self.speech:
            name = self.speech["name"].capitalize()
            portrait = self.speech.get("portrait", "villager")
            if hud.dialogue(self.speech["says"], speaker=name, portrait=portrait):
                self.speech = None

    def _point_to(self, targets: Any) -> None:
        """Arrows at the picture's edge, for goals that are off it."""
        canvas = self.renderer.canvas
        middle = np.divide(canvas.size, 2)
        away = self.camera.to_screen(targets) / self.renderer.pixel_ratio - middle
        beyond = (abs(away) / (middle * (0.9, 0.62))).max(axis=1, keepdims=True)
        away, beyond = away[beyond[:, 0] > 1.1], beyond[beyond[:, 0] > 1.1]
        tips, way = middle + away / beyond, 11 * away / np.hypot(*away.T)[:, None]
        aside = way[:, ::-1] * (1, -1)
        arrows = np.stack([tips - way + aside, tips, tips - way - aside], axis=1)
        for color, width in ((0.15, 0.1, 0.05), 8), (GOLD, 4):
            canvas.line(arrows, color, width)

    def _draw_status(self, story: dict[str, Any]) -> None:
        world, hud, hero = self.world, self.hud, self.world.hero
        health = 0.0 if hero is None else float(world.units.health[hero])
        with hud.panel("top-left"), hud.row():
            hud.image(iso.Icon("hero", portrait=True), 52, frame=True)
            with hud.column():
                hud.bar(health / HERO.health, f"{health:.0f}")
                charge = min(abs(world.time - self._swept_at) / combat.SWEEP_EVERY, 1)
                hud.bar(charge, "Sweep" if charge == 1 else "", (0.2, 0.45, 0.8))
        with hud.column("top-right", width=300):
            hud.label(quest.GOALS[story["stage"]], GOLD, size=18, align="right")
            hud.label(story["note"], align="right")
        with hud.column("bottom-right"):
            looked_at = hud.minimap(world, self.camera, 210)
        self.follows = looked_at is None
        if hero is not None and not self.paused and (usable := world.usable(hero)) is not None:
            with hud.column("bottom"):
                hud.label(f"F   {world.features[usable].name.capitalize()}", size=20, title=True)

    def _draw_menu(self) -> None:
        offline = [] if self.online else ["Save", "Load"]
        picked = self.hud.menu(
            "Paused", ["Resume", *offline, "Settings", "Help", "Quit"], cancel="Resume"
        )
        if picked:
            self.screen = picked.lower() if picked in ("Settings", "Help") else None
        if picked in offline:
            self._attempt(self._save if picked == "Save" else self._load)
        elif picked == "Quit":
            self.running = not self.may_quit()

    def _draw_quit(self) -> None:
        picked = self.hud.menu(
            "Save before you go?", ["Save and quit", "Quit", "Stay"], cancel="Stay"
        )
        if picked:
            self.screen = None
            self.running = not (
                picked == "Quit" or (picked != "Stay" and self._attempt(self._save))
            )

    def _draw_end(self) -> None:
        story, options = quest.story(self.world), [] if self.online else ["Load", "Play again"]
        won = story["stage"] == "won"
        text = "The Dawn Crystal is home, and the nights are quiet." if won else story["note"]
        picked = self.hud.menu("Victory" if won else "Defeat", [*options[won:], "Quit"], text=text)
        if picked == "Load":
            self._attempt(self._load)
        elif picked == "Play again":
            self._enter(valley.build())
        self.running = picked != "Quit"

    def _draw_help(self) -> None:
        hud = self.hud
        with hud.panel("center", "How to play", focus=True):
            with hud.row(gap=28):
                for lines, color in (HELP.keys(), GOLD), (HELP.values(), None):
                    hud.label("\n".join(lines), color, size=16)
            if hud.button("Close") or self.input.pressed("cancel"):
                self.screen = None

    def _draw_settings(self) -> None:
        hud, settings, qualities = self.hud, self.settings, [None, "low", "medium", "high"]
        with hud.panel("center", "Settings", focus=True):
            settings.effects = hud.slider("Effects", settings.effects)
            settings.music = hud.slider("Music", settings.music)
            if hud.button(f"Graphics: {settings.quality or 'automatic'}", key="quality"):
                following: Any = qualities[(qualities.index(settings.quality) + 1) % len(qualities)]
                self.renderer.quality = settings.quality = following
            self._apply_settings()
            if hud.button("Done") or self.input.pressed("cancel"):
                self.screen = "menu"
                self._attempt(settings.save)
