"""Tints the ground by the values of a layer, such as territory or pollution."""

import numpy as np

from isolume.core.errors import Error
from isolume.maps.map import Map
from isolume.render.frame import Frame
from isolume.render.gpu.device import Device, Instances
from isolume.render.gpu.textures import Textures
from isolume.render.marks import Overlay
from isolume.render.passes.terrain import TerrainPass

TEXTURE_UNITS = {"values": 6, "ground": 7}


class OverlayPass:
    """Draws the terrain's tops again with a layer's colours. With no overlay it costs nothing."""

    def __init__(self, device: Device, map: Map, terrain: TerrainPass, textures: Textures) -> None:
        self._map, self._terrain, self._textures = map, terrain, textures
        self._quad = Instances(device, np.zeros(1, [("unused", "f4")]))
        self.overlays: list[Overlay] = []

    def draw(self, frame: Frame) -> None:
        """Blend each overlay over the ground."""
        for overlay in self.overlays:
            if overlay.store.values.shape != self._map.shape:
                raise Error("an overlay's layer is of another map than the one that is drawn")
            floor = self._floor_of(overlay)
            parts = self._terrain.tops(frame, floor)
            if self._map.image_layers and not floor:
                parts["BARE"] = [self._quad]
                self._textures.of_layer(self._map.ground.store).use(TEXTURE_UNITS["ground"])
            self._textures.of_layer(overlay.store).use(TEXTURE_UNITS["values"])
            uniforms = {"colors": overlay.colors.tobytes(), "ramp": overlay.ramp, **TEXTURE_UNITS}
            frame.state(blend=True, write_depth=False, cull=False)
            for variant, buffers in parts.items():
                if buffers:
                    program = frame.program(
                        "overlay.glsl",
                        variant,
                        map_size=self._map.size,
                        drawn_floor=floor,
                        **uniforms,
                    )
                    for buffer in buffers:
                        buffer.draw(program)

    def _floor_of(self, overlay: Overlay) -> int:
        for floor in self._map._floors:
            if any(layer.store is overlay.store for layer in floor.layers.values()):
                return floor.number
        return 0
