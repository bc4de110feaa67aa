"""Tints the ground by the values of a layer, such as territory or pollution."""

from isolume.core.errors import Error
from isolume.maps.map import Map
from isolume.render.frame import Frame
from isolume.render.gpu.device import Device
from isolume.render.gpu.textures import Textures
from isolume.render.marks import Overlay
from isolume.render.passes.terrain import TerrainPass

TEXTURE_UNITS = {"values": 6, "ground": 7}


class OverlayPass:
    """Draws the terrain's tops again with a layer's colours. With no overlay it costs nothing."""

    def __init__(self, device: Device, map: Map, terrain: TerrainPass, textures: Textures) -> None:
        self._map, self._terrain, self._textures = map, terrain, textures
        self._quad = device.quad()
        self._overlays: list[tuple[Overlay, int]] = []

    def prepare(self, true_map: Map, overlays: list[Overlay]) -> None:
        """Find the floor of each overlay, and its layer as it is remembered, if it is."""
        self._overlays = []
        for overlay in overlays:
            if overlay.store.values.shape != self._map.shape:
                raise Error("an overlay's layer is of another map than the one that is drawn")
            spec, number = overlay.store.spec, 0
            for floor, shown in zip(true_map._floors, self._map._floors, strict=True):
                if spec.title in floor and floor[spec.title].store is overlay.store:
                    number = floor.number
                    if spec.replicated:
                        overlay = overlay._replace(store=shown[spec.title].store)
            self._overlays.append((overlay, number))

    def draw(self, frame: Frame) -> None:
        """Blend each overlay over the ground."""
        for overlay, floor in self._overlays:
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
