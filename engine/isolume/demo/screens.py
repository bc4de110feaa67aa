"""The menus. Each draws itself, and changes `game.menu` to leave."""

from collections.abc import Callable
from typing import Any, Protocol

import isolume as iso
from isolume.demo import quest, valley
from isolume.demo.settings import Settings
from isolume.demo.status import GOLD

HELP = {
    "Walk": "W A S D, left stick, or right click",
    "Speak, pull or take": "F, pad Y, or right click on it",
    "Strike": "Stand next to an enemy",
    "Sweep, all around you": "Space, pad A",
    "Command the squad": "Drag a box, then right click",
    "Lead the hero again": "Click on the ground",
    "Zoom and turn": "Wheel, Q and E",
    "Quick save and load": "F5 and F9",
    "Menu, help and timings": "Esc, F1 and F3",
}


class MenuHost(Protocol):
    """What the menus need of the game that shows them."""

    world: iso.World
    hud: iso.Hud
    input: iso.Input
    renderer: iso.Renderer
    audio: iso.Audio
    settings: Settings
    menu: "Callable[[MenuHost], None] | None"
    last_save: str
    running: bool

    @property
    def online(self) -> bool:
        """Whether the world belongs to a server."""

    def enter(self, world: iso.World) -> None:
        """Start to play a world."""

    def attempt(self, act: Callable[[], None]) -> bool:
        """Call `act`, and return whether it succeeded. The player is told why if it did not."""

    def save(self) -> None:
        """Make a quick save."""

    def load(self, slot: str = ...) -> None:
        """Load a saved game, by default the quick save."""

    def may_quit(self) -> bool:
        """Return whether the game can end with nothing lost."""


def menu(game: MenuHost) -> None:
    """Show the pause menu."""
    offline = [] if game.online else ["Save", "Load"]
    picked = game.hud.menu(
        "Menu" if game.online else "Paused",
        ["Resume", *offline, "Settings", "Help", "Quit"],
        cancel="Resume",
    )
    if picked:
        game.menu = {"Settings": settings, "Help": how_to_play}.get(picked)
    if picked in offline:
        game.attempt(game.save if picked == "Save" else game.load)
    elif picked == "Quit":
        game.running = not game.may_quit()


def confirm_quit(game: MenuHost) -> None:
    """Ask whether to save before quitting."""
    picked = game.hud.menu("Save before you go?", ["Save and quit", "Quit", "Stay"], cancel="Stay")
    if picked:
        game.menu = None
        game.running = not (picked == "Quit" or (picked != "Stay" and game.attempt(game.save)))


def ending(game: MenuHost) -> None:
    """Show victory or defeat, and offer to play again."""
    story = quest.story(game.world)
    won = story["stage"] == "won"
    text = "The Dawn Crystal is home, and the nights are quiet." if won else story["note"]
    options = ["Try again"] if game.last_save and not won else []
    options += ["Quit"] if game.online else ["New game", "Quit"]
    picked = game.hud.menu("Victory" if won else "Defeat", options, text=text)
    if picked == "Try again":
        game.attempt(lambda: game.load(game.last_save))
    elif picked == "New game":
        game.enter(valley.build())
    game.running = picked != "Quit"


def how_to_play(game: MenuHost) -> None:
    """Show the controls."""
    hud = game.hud
    closes = hud.focused and (game.input.pressed("cancel") or game.input.pressed("help"))
    with hud.panel("center", "How to play", focus=True):
        with hud.row(gap=28):
            for lines, color in (HELP.keys(), GOLD), (HELP.values(), None):
                hud.label("\n".join(lines), color, size=16)
        if hud.button("Close") or closes:
            game.menu = None


def settings(game: MenuHost) -> None:
    """Show the volumes and the quality. They apply at once, and are saved on leaving."""
    hud, chosen, qualities = game.hud, game.settings, [None, "low", "medium", "high"]
    with hud.panel("center", "Settings", focus=True):
        chosen.effects = hud.slider("Effects", chosen.effects)
        chosen.music = hud.slider("Music", chosen.music)
        if hud.button(f"Graphics: {chosen.quality or 'automatic'}", key="quality"):
            following: Any = qualities[(qualities.index(chosen.quality) + 1) % len(qualities)]
            game.renderer.quality = chosen.quality = following
        chosen.apply(game.audio, game.renderer)
        if hud.button("Done") or game.input.pressed("cancel"):
            game.menu = menu
            game.attempt(chosen.save)
