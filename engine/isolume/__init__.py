"""Isolume: a GPU-accelerated isometric game engine.

Names load on first use, so that a server never imports OpenGL and `--help` never imports numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from isolume.errors import Error

if TYPE_CHECKING:
    from isolume.app.game import Game as Game
    from isolume.app.hud.hud import Hud as Hud
    from isolume.app.hud.theme import Theme as Theme
    from isolume.app.input import Input as Input
    from isolume.app.orders import MouseOrders as MouseOrders
    from isolume.app.player import run as run
    from isolume.app.playtest import Playtest as Playtest
    from isolume.app.sound.audio import Audio as Audio
    from isolume.formats.files import load as load
    from isolume.formats.files import save as save
    from isolume.formats.files import user_file as user_file
    from isolume.formats.replay import Replay as Replay
    from isolume.formats.tiled.project import tiled_project as tiled_project
    from isolume.formats.world.document import fingerprint as fingerprint
    from isolume.maps.actions import Action as Action
    from isolume.maps.actions import ChangeScenery as ChangeScenery
    from isolume.maps.actions import Patch as Patch
    from isolume.maps.actions import PlaceScenery as PlaceScenery
    from isolume.maps.actions import WallDown as WallDown
    from isolume.maps.actions import WallUp as WallUp
    from isolume.maps.animation import Animation as Animation
    from isolume.maps.feature import Area as Area
    from isolume.maps.feature import Color as Color
    from isolume.maps.feature import Feature as Feature
    from isolume.maps.feature import Marker as Marker
    from isolume.maps.feature import Point as Point
    from isolume.maps.feature import Spot as Spot
    from isolume.maps.feature import Zone as Zone
    from isolume.maps.fluid import Fluid as Fluid
    from isolume.maps.fluid import FluidStyle as FluidStyle
    from isolume.maps.glow import Effect as Effect
    from isolume.maps.glow import Lamp as Lamp
    from isolume.maps.map import NO_GROUND as NO_GROUND
    from isolume.maps.map import Nav as Nav
    from isolume.maps.projection import Projection as Projection
    from isolume.maps.sprite import Sprite as Sprite
    from isolume.net.client import Client as Client
    from isolume.net.server import Server as Server
    from isolume.render.camera import Camera as Camera
    from isolume.render.overlay.canvas import Canvas as Canvas
    from isolume.render.overlay.font import Font as Font
    from isolume.render.overlay.icon import Icon as Icon
    from isolume.render.picking import Hit as Hit
    from isolume.render.quality import Quality as Quality
    from isolume.render.renderer import Renderer as Renderer
    from isolume.sim.findings import Finding as Finding
    from isolume.sim.findings import check as check
    from isolume.sim.rules.events import Event as Event
    from isolume.sim.rules.registry import Rules as Rules
    from isolume.sim.rules.spawners import Npc as Npc
    from isolume.sim.rules.spawners import Spawner as Spawner
    from isolume.sim.rules.triggers import Heal as Heal
    from isolume.sim.rules.triggers import Switch as Switch
    from isolume.sim.rules.triggers import Teleport as Teleport
    from isolume.sim.rules.triggers import Trigger as Trigger
    from isolume.sim.start import starting_place as starting_place
    from isolume.sim.units.kind import UnitKind as UnitKind
    from isolume.sim.world import World as World

_HOMES = {
    "Game": "app.game",
    "Hud": "app.hud.hud",
    "Theme": "app.hud.theme",
    "Input": "app.input",
    "MouseOrders": "app.orders",
    "run": "app.player",
    "Playtest": "app.playtest",
    "Audio": "app.sound.audio",
    "load": "formats.files",
    "save": "formats.files",
    "user_file": "formats.files",
    "Replay": "formats.replay",
    "tiled_project": "formats.tiled.project",
    "fingerprint": "formats.world.document",
    "Action": "maps.actions",
    "ChangeScenery": "maps.actions",
    "Patch": "maps.actions",
    "PlaceScenery": "maps.actions",
    "WallDown": "maps.actions",
    "WallUp": "maps.actions",
    "Area": "maps.feature",
    "Color": "maps.feature",
    "Point": "maps.feature",
    "Feature": "maps.feature",
    "Marker": "maps.feature",
    "Spot": "maps.feature",
    "Zone": "maps.feature",
    "Fluid": "maps.fluid",
    "FluidStyle": "maps.fluid",
    "Effect": "maps.glow",
    "Lamp": "maps.glow",
    "NO_GROUND": "maps.map",
    "Nav": "maps.map",
    "Projection": "maps.projection",
    "Animation": "maps.animation",
    "Sprite": "maps.sprite",
    "Client": "net.client",
    "Server": "net.server",
    "Camera": "render.camera",
    "Canvas": "render.overlay.canvas",
    "Font": "render.overlay.font",
    "Icon": "render.overlay.icon",
    "Hit": "render.picking",
    "Quality": "render.quality",
    "Renderer": "render.renderer",
    "Finding": "sim.findings",
    "check": "sim.findings",
    "Event": "sim.rules.events",
    "Rules": "sim.rules.registry",
    "Npc": "sim.rules.spawners",
    "Spawner": "sim.rules.spawners",
    "Heal": "sim.rules.triggers",
    "Switch": "sim.rules.triggers",
    "Teleport": "sim.rules.triggers",
    "Trigger": "sim.rules.triggers",
    "starting_place": "sim.start",
    "UnitKind": "sim.units.kind",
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
