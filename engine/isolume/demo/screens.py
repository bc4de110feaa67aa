"""The menus. Each draws itself, and changes `game.menu` to leave."""

from collections.abc import Callable
from typing import Protocol

import isolume as iso
from isolume.demo import quest, valley
from isolume.demo.status import GOLD

ACTIONS = {
    "up": "Walk up",
    "down": "Walk down",
    "left": "Walk left",
    "right": "Walk right",
    "use": "Speak, pull or take",
    "sweep": "Sweep, all around you",
    "turn_left": "Turn the map left",
    "turn_right": "Turn the map right",
    "save": "Quick save",
    "load": "Quick load",
    "help": "Help",
}
"""What the player can bind anew."""
HELP = {
    "Walk": "{up} {left} {down} {right}, or right click",
    "Speak, pull or take": "{use}, or right click on it",
    "Strike": "Stand next to an enemy",
    "Sweep, all around you": "{sweep}",
    "Command the squad": "Drag a box, then right click",
    "Lead the hero again": "Click on the ground",
    "Zoom and turn": "Wheel, {turn_left} and {turn_right}",
    "Quick save and load": "{save} and {load}",
    "Menu, help and timings": "{menu}, {help} and {debug}",
}


class MenuHost(Protocol):
    """What the menus need of the game that shows them."""

    world: iso.World
    hud: iso.Hud
    input: iso.Input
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

    def options_screen(self, actions: dict[str, str], /) -> bool:
        """Show the engine's options, and return whether they were closed."""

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
    if picked == "Help":
        game.hud.focus = "Close"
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
    closes = hud.focused and game.input.pressed("help")
    labels = {action: game.input.label(action) for action in game.input.bindings}
    with hud.panel("center", "How to play", modal=True):
        rows = [(iso.Span(aim, GOLD), how.format_map(labels)) for aim, how in HELP.items()]
        hud.table(("", ""), rows, height=300)
        if hud.button("Close") or hud.cancelled() or closes:
            game.menu = None


def settings(game: MenuHost) -> None:
    """Show the options for display, sound and controls."""
    if game.options_screen(ACTIONS):
        game.menu = menu
