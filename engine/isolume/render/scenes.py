"""Which worlds a renderer keeps on the GPU, and for how long."""

import weakref
from collections.abc import Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING

from isolume.maps.map import Map
from isolume.render.gpu.assets import GpuAssets
from isolume.render.gpu.device import Device
from isolume.render.gpu.pictures import PictureAtlas
from isolume.render.gpu.shaders import Shaders
from isolume.render.kept import KeptPicture
from isolume.render.passes.sprite_store import SpriteStore
from isolume.render.scene import Scene
from isolume.sim.world import World

if TYPE_CHECKING:
    from isolume.render.models.impostors import ImpostorCache
    from isolume.render.passes.models import ModelPass

RECENT_DRAWS = 16
"""A world is kept for this many draws after its last, as several worlds may share a frame."""
RECENT_LEVELS = 8
"""This many recent levels of the game being drawn are kept too, as the hero may go back."""


class ModelSupport:
    """What a renderer needs for models. None of it is imported or made until there is one."""

    def __init__(self, device: Device, shaders: Shaders, art: PictureAtlas) -> None:
        self._device, self._shaders, self._art = device, shaders, art

    @cached_property
    def impostors(self) -> "ImpostorCache":
        """The baked sprites of every world, and their baker."""
        from isolume.render.models.baker import Baker
        from isolume.render.models.impostors import ImpostorCache

        return ImpostorCache(Baker(self._device, self._shaders), self._art)

    def new_pass(self, assets: GpuAssets, store: SpriteStore) -> "ModelPass":
        """Return the pass that draws the models of one scene."""
        from isolume.render.passes.models import ModelPass

        return ModelPass(self._device, assets, store, self.impostors)


class SceneCache:
    """The scene of each recently drawn world, and the atlas and kept picture that they share."""

    def __init__(self, device: Device, shaders: Shaders) -> None:
        self._scenes = weakref.WeakKeyDictionary[World, Scene]()
        self._device, self._shaders = device, shaders
        self._art = PictureAtlas(device, partial(_digests, self._scenes))
        self.models = ModelSupport(device, shaders, self._art)
        self._drawn_at = weakref.WeakKeyDictionary[World, int]()
        self._draws, self._kept = 0, KeptPicture(device)

    def __len__(self) -> int:
        return len(self._scenes)

    def __getitem__(self, world: World) -> Scene:
        return self._scenes[world]

    def for_drawing(self, world: World, map: Map) -> Scene:
        """Return the scene for a world's shown map, and evict those that are not recent."""
        old = self._scenes.get(world)
        if not old or old.floors != map._floors:
            self._scenes[world] = new = Scene(
                self._device, self._shaders, self._art, self._kept, self.models.new_pass, map
            )
            if old and len(old.floors) == len(new.floors):
                new.fog = old.fog  # or its fading would skip as a team's memory starts to differ
        self._drawn_at[world] = self._draws = self._draws + 1
        if len(self._scenes) > 1:
            self._drop_old(world)
        return self._scenes[world]

    def _drop_old(self, drawn: World) -> None:
        newest_first = sorted(self._drawn_at, key=lambda world: -self._drawn_at[world])
        levels = [world for world in newest_first if world.levels is drawn.levels][:RECENT_LEVELS]
        for world in newest_first:
            if self._draws - self._drawn_at[world] >= RECENT_DRAWS and world not in levels:
                del self._scenes[world], self._drawn_at[world]

    def clear(self) -> None:
        """Drop every scene and empty the atlas."""
        self._scenes.clear()
        self._drawn_at.clear()
        self._art.clear()


def _digests(scenes: Mapping[World, Scene]) -> set[str]:
    return {digest for scene in scenes.values() for digest in scene.assets.digests()}
