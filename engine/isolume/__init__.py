"""Isolume: a GPU-accelerated isometric game engine.

Names load on first use, so that a server never imports OpenGL and `--help` never imports numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from isolume.errors import Error

if TYPE_CHECKING:
    from isolume.app.game import Game as Game
    from isolume.app.hud.theme import Theme as Theme
    from isolume.app.hud.widgets import Hud as Hud
    from isolume.app.input import Input as Input
    from isolume.app.player import run as run
    from isolume.app.sound.audio import Audio as Audio
    from isolume.formats.files import load as load
    from isolume.maps.fluid import Fluid as Fluid
    from isolume.maps.fluid import FluidStyle as FluidStyle
    from isolume.maps.map import NO_GROUND as NO_GROUND
    from isolume.maps.map import Nav as Nav
    from isolume.maps.projection import Projection as Projection
    from isolume.maps.sprite import Animation as Animation
    from isolume.maps.sprite import Sprite as Sprite
    from isolume.render.camera import Camera as Camera
    from isolume.render.overlay.canvas import Canvas as Canvas
    from isolume.render.overlay.font import Font as Font
    from isolume.render.overlay.icon import Icon as Icon
    from isolume.render.picking import Hit as Hit
    from isolume.render.renderer import Renderer as Renderer
    from isolume.sim.kind import UnitKind as UnitKind
    from isolume.sim.world import World as World

_HOMES = {
    "Game": "app.game",
    "Theme": "app.hud.theme",
    "Hud": "app.hud.widgets",
    "Input": "app.input",
    "run": "app.player",
    "Audio": "app.sound.audio",
    "load": "formats.files",
    "Fluid": "maps.fluid",
    "FluidStyle": "maps.fluid",
    "NO_GROUND": "maps.map",
    "Nav": "maps.map",
    "Projection": "maps.projection",
    "Animation": "maps.sprite",
    "Sprite": "maps.sprite",
    "Camera": "render.camera",
    "Canvas": "render.overlay.canvas",
    "Font": "render.overlay.font",
    "Icon": "render.overlay.icon",
    "Hit": "render.picking",
    "Renderer": "render.renderer",
    "UnitKind": "sim.kind",
    "World": "sim.world",
}
__all__ = ["Error"]
__all__.extend(_HOMES)


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'isolume' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"isolume.{_HOMES[name]}"), name)
    return value
