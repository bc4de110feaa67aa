"""What is on screen in play: the hero's bars, the goal, the way to it and the minimap."""

import numpy as np
from numpy.typing import NDArray

import isolume as iso
from isolume.demo import quest
from isolume.demo.kinds import FOLK, KING

GOLD = 1, 0.82, 0.35
PANELS = 140
"""Points at the top and bottom that the arrows keep out of."""


def _targets(world: iso.World) -> NDArray[np.float64]:
    kings = world.units.shown_position(world.units.of_kind(KING))
    if len(seen := kings[world.sees(FOLK, kings)]):
        return np.asarray(seen)
    return np.reshape(quest.story(world)["targets"].get(world.name, []), (-1, 2))


def mark_targets(game: iso.Game) -> None:
    """Draw a pulsing ring on the ground at each goal. Call it before the world is drawn."""
    radius = 0.75 + 0.08 * np.sin(game.world.time * 5)
    game.renderer.marks.circle(_targets(game.world), radius, (*GOLD, 0.8), 0.08)


def draw(game: iso.Game, charge: float) -> bool:
    """Draw the HUD, and return whether the player is moving the camera with the minimap.

    `charge` is how far the sweep has recharged, from 0 to 1.
    """
    world, hud, hero, story = game.world, game.hud, game.world.hero, quest.story(game.world)
    hud.health_bars(world, game.camera)
    _point_to(game, _targets(world))
    health = 0.0 if hero is None else float(world.units.health[hero])
    with hud.panel("top-left"), hud.row():
        hud.image(iso.Icon("hero", portrait=True), 52, frame=True)
        with hud.column():
            hud.bar(health and health / float(world.units.max_health[hero]), f"{health:.0f}")
            hud.bar(
                charge,
                f"Sweep: {game.input.label('sweep')}" if charge == 1 else "",
                (0.2, 0.45, 0.8),
            )
    with hud.column("top-right", width=300):
        hud.label(quest.GOALS[story["stage"]], GOLD, size=18, align="right")
        hud.label(story["note"], align="right")
    if hero is not None and not hud.focused and (usable := world.usable(hero)) is not None:
        with hud.panel("bottom"):
            name = world.features[usable].name.capitalize()
            hud.label(f"{game.input.label('use')}:  {name}", size=20, title=True)
    with hud.column("bottom-right"):
        return hud.minimap(world, game.camera, 210) is not None


def _point_to(game: iso.Game, targets: NDArray[np.float64]) -> None:
    """Draw arrows toward the goals that are off the picture, or near its edge."""
    canvas = game.renderer.canvas
    middle = np.divide(canvas.size, 2)
    pixels = game.camera.to_screen(targets, game.world.map.height_at(targets))
    away = pixels / canvas.pixel_ratio - middle
    room = np.maximum(np.minimum(middle * (0.9, 0.62), middle - (0, PANELS)), 20)
    beyond = (abs(away) / room).max(axis=1, keepdims=True)
    away, beyond = away[beyond[:, 0] > 1.1], beyond[beyond[:, 0] > 1.1]
    if not len(away):
        return
    tips, way = middle + away / beyond, 14 * away / np.hypot(*away.T)[:, None]
    aside = way[:, ::-1] * (0.8, -0.8)
    corners = tips - way + aside, tips, tips - 2.2 * way, tips, tips - way - aside
    arrows = np.stack(corners, axis=1)
    canvas.line([arrows, arrows], np.array([[(0.15, 0.1, 0.05)], [GOLD]]), [[9], [5]])
