"""Isolume: a GPU-accelerated isometric game engine.

Names load on first use, so that a server never imports OpenGL and `--help` never imports numpy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from isolume.core.errors import Error
from isolume.core.garbage import collector_paused as _collector_paused
from isolume.core.garbage import promote_all as _promote_all

if TYPE_CHECKING:
    from isolume.app.game import Game as Game
    from isolume.app.mouse_orders import MouseOrders as MouseOrders
    from isolume.app.playtest import Playtest as Playtest
    from isolume.app.runner import run as run
    from isolume.app.sequences import Sequence as Sequence
    from isolume.art.animation import Animation as Animation
    from isolume.art.artwork import Artwork as Artwork
    from isolume.art.fluid import Fluid as Fluid
    from isolume.art.fluid import FluidStyle as FluidStyle
    from isolume.art.models.model import Model as Model
    from isolume.art.particles import Particles as Particles
    from isolume.art.sprite import Sprite as Sprite
    from isolume.audio.audio import Audio as Audio
    from isolume.formats.files import load as load
    from isolume.formats.files import save as save
    from isolume.formats.patching.levels import new_game as new_game
    from isolume.formats.replay import Replay as Replay
    from isolume.formats.tiled.project import tiled_project as tiled_project
    from isolume.formats.user_folder import user_file as user_file
    from isolume.formats.world.document import fingerprint as fingerprint
    from isolume.formats.world.renames import Renames as Renames
    from isolume.maps.actions import Action as Action
    from isolume.maps.actions import ChangeScenery as ChangeScenery
    from isolume.maps.actions import Patch as Patch
    from isolume.maps.actions import PlaceScenery as PlaceScenery
    from isolume.maps.actions import WallDown as WallDown
    from isolume.maps.actions import WallUp as WallUp
    from isolume.maps.emitters import Effect as Effect
    from isolume.maps.emitters import Lamp as Lamp
    from isolume.maps.feature import Area as Area
    from isolume.maps.feature import Color as Color
    from isolume.maps.feature import Feature as Feature
    from isolume.maps.feature import Marker as Marker
    from isolume.maps.feature import Point as Point
    from isolume.maps.feature import Spot as Spot
    from isolume.maps.feature import Zone as Zone
    from isolume.maps.gates import Gate as Gate
    from isolume.maps.layers import NO_GROUND as NO_GROUND
    from isolume.maps.layers import Nav as Nav
    from isolume.maps.links import Link as Link
    from isolume.maps.projection import Projection as Projection
    from isolume.net.client import Client as Client
    from isolume.net.server import Server as Server
    from isolume.render.camera import Camera as Camera
    from isolume.render.canvas.canvas import Canvas as Canvas
    from isolume.render.canvas.font import Font as Font
    from isolume.render.canvas.icon import Icon as Icon
    from isolume.render.canvas.nine_slice import NineSlice as NineSlice
    from isolume.render.canvas.span import Span as Span
    from isolume.render.picking import Hit as Hit
    from isolume.render.quality import Quality as Quality
    from isolume.render.renderer import Renderer as Renderer
    from isolume.sim.entities.kind import UnitKind as UnitKind
    from isolume.sim.entities.weapon import Weapon as Weapon
    from isolume.sim.events import Event as Event
    from isolume.sim.findings import Finding as Finding
    from isolume.sim.findings import check as check
    from isolume.sim.rules.registry import Rules as Rules
    from isolume.sim.rules.spawners import Npc as Npc
    from isolume.sim.rules.spawners import Spawner as Spawner
    from isolume.sim.rules.triggers import Heal as Heal
    from isolume.sim.rules.triggers import Switch as Switch
    from isolume.sim.rules.triggers import Teleport as Teleport
    from isolume.sim.rules.triggers import Trigger as Trigger
    from isolume.sim.start import starting_floor as starting_floor
    from isolume.sim.start import starting_place as starting_place
    from isolume.sim.world import World as World
    from isolume.ui.hud import Hud as Hud
    from isolume.ui.input import Input as Input
    from isolume.ui.theme import Theme as Theme
    from isolume.ui.translation import translate as translate
    from isolume.ui.widgets.slots import Slot as Slot

_HOMES = {
    "Game": "app.game",
    "Hud": "ui.hud",
    "Theme": "ui.theme",
    "Slot": "ui.widgets.slots",
    "translate": "ui.translation",
    "Input": "ui.input",
    "MouseOrders": "app.mouse_orders",
    "run": "app.runner",
    "Playtest": "app.playtest",
    "Audio": "audio.audio",
    "load": "formats.files",
    "save": "formats.files",
    "user_file": "formats.user_folder",
    "new_game": "formats.patching.levels",
    "Renames": "formats.world.renames",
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
    "Fluid": "art.fluid",
    "FluidStyle": "art.fluid",
    "Effect": "maps.emitters",
    "Lamp": "maps.emitters",
    "NO_GROUND": "maps.layers",
    "Nav": "maps.layers",
    "Projection": "maps.projection",
    "Animation": "art.animation",
    "Artwork": "art.artwork",
    "Model": "art.models.model",
    "Particles": "art.particles",
    "Sequence": "app.sequences",
    "Sprite": "art.sprite",
    "Client": "net.client",
    "Server": "net.server",
    "Camera": "render.camera",
    "Canvas": "render.canvas.canvas",
    "Font": "render.canvas.font",
    "Icon": "render.canvas.icon",
    "NineSlice": "render.canvas.nine_slice",
    "Span": "render.canvas.span",
    "Hit": "render.picking",
    "Quality": "render.quality",
    "Renderer": "render.renderer",
    "Finding": "sim.findings",
    "check": "sim.findings",
    "Event": "sim.events",
    "Rules": "sim.rules.registry",
    "Npc": "sim.rules.spawners",
    "Spawner": "sim.rules.spawners",
    "Heal": "sim.rules.triggers",
    "Switch": "sim.rules.triggers",
    "Teleport": "sim.rules.triggers",
    "Trigger": "sim.rules.triggers",
    "Gate": "maps.gates",
    "Link": "maps.links",
    "starting_floor": "sim.start",
    "starting_place": "sim.start",
    "UnitKind": "sim.entities.kind",
    "Weapon": "sim.entities.weapon",
    "World": "sim.world",
}
__all__ = ["Error"]
__all__.extend(_HOMES)


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'isolume' has no attribute {name!r}")
    with _collector_paused():  # which saves a tenth of the time
        globals()[name] = value = getattr(import_module(f"isolume.{_HOMES[name]}"), name)
        _promote_all()
    return value
