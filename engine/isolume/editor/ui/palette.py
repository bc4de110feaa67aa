"""The left panel: what to paint with, and what to place."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, get_args

from imgui_bundle import imgui

import isolume as iso
from isolume.art.artwork import MODEL_SUFFIXES, is_model_file
from isolume.editor import tints
from isolume.editor.brushes import Door, Lever
from isolume.editor.session import Session
from isolume.editor.storeys import RoofShape
from isolume.editor.things import Scenery
from isolume.editor.ui import swatches, widgets
from isolume.editor.ui.backend import Backend
from isolume.editor.ui.dialogs import IMAGES, Dialogs
from isolume.editor.ui.forms import Form
from isolume.editor.ui.style import ACCENT, ICONS, look_of
from isolume.editor.units import Unit
from isolume.editor.workbench import LARGEST_BRUSH, PAINTING, Workbench
from isolume.maps.layers import FASTEST_GROUND, SLOWEST_GROUND, TALLEST

TURNS = "0°", "90°", "180°", "270°"
FLOORS_IN_A_ROW = 6


class Palette:
    """The left panel, with the brushes under Paint and the kinds of thing under Place."""

    def __init__(self, session: Session, dialogs: Dialogs, backend: Backend) -> None:
        self._session, self._swatches = session, swatches.Swatches(backend)
        self._dialogs, self._placing = dialogs, False

    @property
    def _bench(self) -> Workbench:
        return self._session.bench

    def show(self) -> None:
        """Show the half of the panel that suits the current tool."""
        bench = self._bench
        painting = bench.tool in (*PAINTING, "ramp", "roof")
        self._placing = bench.tool == "place" or (self._placing and not painting)
        self._floors()
        half = widgets.grid(["Paint", "Place"], int(self._placing))
        if half is not None:
            self._placing = bool(half)
            bench.set_tool("place" if half else "brush")
        imgui.begin_child("choices")
        (self._things if self._placing else self._layers)()
        imgui.end_child()

    def _floors(self) -> None:
        """Show a button for each floor, and one that adds a floor."""
        bench, count = self._bench, len(self._bench.world.map.floors)
        labels = [f"{number}##floor" for number in range(count)] + ["+##floor"]
        tips = ["The ground"] + ["Page Up, Page Down"] * (count - 1) + ["Add a floor"]
        imgui.align_text_to_frame_padding()
        imgui.text_disabled("Floor")
        imgui.same_line()
        imgui.begin_group()
        clicked = widgets.grid(labels, bench.floor, FLOORS_IN_A_ROW, tips, centered=True)
        imgui.end_group()
        if clicked is not None:
            go = bench.add_floor if clicked == count else partial(bench.set_floor, clicked)
            self._session.attempt(go)

    def _storey_tools(self) -> None:
        """Show the buttons of the floor brush, the ramp and the roof."""
        bench = self._bench
        choices = {
            "floor": partial(bench.set_brush, bench.painter.floor_brush),
            "ramp": partial(bench.set_tool, "ramp"),
            "roof": partial(bench.set_tool, "roof"),
        }
        names = list(choices)
        laying = 0 if bench.brush is bench.painter.floor_brush else None
        chosen = names.index(bench.tool) if bench.tool in names else laying
        labels = [f"{ICONS[name]}  {name.capitalize()}" for name in names]
        if (index := widgets.grid(labels, chosen, tips=["Key F", "Key U", "Key O"])) is not None:
            self._session.attempt(choices[names[index]])

    def _ramp(self) -> None:
        ramp = self._bench.ramp
        imgui.separator_text("Ramp")
        widgets.note(
            "Drag from one landing to the other. "
            "Between two tiles of this floor, it goes down through it."
        )
        imgui.set_next_item_width(-1)
        clamp = imgui.SliderFlags_.always_clamp
        _, ramp.width = imgui.slider_int("##width", ramp.width, 1, LARGEST_BRUSH, "Width %d", clamp)
        if self._bench.floor:
            self._textures(ramp.texture, partial(setattr, ramp, "texture"))

    def _roof(self) -> None:
        roof, shapes = self._bench.roof, get_args(RoofShape)
        imgui.separator_text("Roof")
        index = widgets.grid([each.capitalize() for each in shapes], shapes.index(roof.shape))
        roof.shape = roof.shape if index is None else shapes[index]
        self._floor_height("Eaves at %.2f")
        if roof.shape == "gable":
            _, roof.turned = imgui.checkbox("Ridge along the short side (T)", roof.turned)
        if roof.shape != "flat":
            _, roof.raises_walls = imgui.checkbox("Raise the walls below to it", roof.raises_walls)
        self._textures(roof.texture, partial(setattr, roof, "texture"))

    def _floor_height(self, text: str) -> None:
        bench, clamp = self._bench, imgui.SliderFlags_.always_clamp
        imgui.set_next_item_width(-1)
        limits = -TALLEST, TALLEST
        _, bench.painter.height = imgui.drag_float(
            "##height", bench.painter.height, 0.02, *limits, text, clamp
        )

    def _textures(self, value: int | str, choose: Callable[[Any], object]) -> None:
        world = self._bench.world
        self._swatches.grid(swatches.textures(world), swatches.texture_choice(world, value), choose)
        self._own_image(lambda path: choose(world.art.texture(path)))

    def _layers(self) -> None:
        bench, brushes = self._bench, self._bench.brushes_here
        building = {"ramp": self._ramp, "roof": self._roof}.get(bench.tool)
        imgui.separator_text("Layer")
        labels = [
            f"{ICONS.get(b.layer.split()[0], ICONS['image'])}  {b.title}##{b.layer}"
            for b in brushes
        ]
        tips = [f"Key {n}" if n < 10 else "" for n in range(1, len(brushes) + 1)]
        chosen = None if building or bench.brush not in brushes else brushes.index(bench.brush)
        if (index := widgets.grid(labels, chosen, 2, tips)) is not None:
            bench.set_brush(brushes[index])
        self._storey_tools()
        (building or self._brush)()

    def _brush(self) -> None:
        bench = self._bench
        brush = bench.brush
        imgui.separator_text(brush.title)
        if bench.ready_drawn and brush.layer in ("ground", "fluid"):
            widgets.note("This lies under the map's own tiles. Erase those to see it.", ACCENT)
        if bench.tool == "rectangle":
            _, brush.hollow = imgui.checkbox("Outline only", brush.hollow)
        elif bench.tool in ("brush", "line"):
            imgui.set_next_item_width(-78)
            size = "##size", bench.size, 1, LARGEST_BRUSH, "Size %d"
            _, bench.size = imgui.slider_int(*size, imgui.SliderFlags_.always_clamp)
            imgui.same_line()
            _, bench.round = imgui.checkbox("Round", bench.round)
        if brush is bench.painter.floor_brush:
            self._floor_height("Height %.2f")
        for layer in sorted(brush.values, key=lambda name: name in ("ground", "wall_texture")):
            with widgets.id_scope(layer):
                self._value(layer, brush.values)

    def _value(self, layer: str, values: dict[str, Any]) -> None:
        bench, value = self._bench, values[layer]

        def choose(new: Any) -> None:
            values[layer] = new
            bench.set_brush(bench.brush)

        def presets(options: dict[str, Any]) -> None:
            known = list(options.values())
            clicked = widgets.grid(list(options), known.index(value) if value in known else None)
            if clicked is not None:
                choose(known[clicked])

        def number(text: str, low: float, high: float) -> None:
            imgui.set_next_item_width(-1)
            clamp = imgui.SliderFlags_.always_clamp
            _, values[layer] = imgui.drag_float("##", values[layer], 0.02, low, high, text, clamp)

        if layer == "rotation":
            presets({name: turns for turns, name in enumerate(TURNS)})
        elif layer == "occluder":
            _, values[layer] = imgui.checkbox("Stops sight and light", bool(value))
        elif layer == "wall":
            number("Height %.2f", 0, TALLEST)
        elif layer == "height":
            if (
                mode := widgets.grid(["Set to", "Raise by"], int(bench.painter.raises))
            ) is not None:
                bench.painter.raises = bool(mode)
            presets({f"{each:g}": each for each in (-2, 0, 0.5, 1, 2)})
            number("%.2f tiles", -TALLEST, TALLEST)
            widgets.note("Steps of up to 0.5 are slopes, and more are cliffs. Below -1 is a pit.")
        elif layer == "light":
            presets({"Night": -1, "By hour": 0, "Day": 1})
            number("%.2f", -1, 1)
        elif layer == "speed":
            presets({"Mud": 0.5, "Usual": 1, "Road": 1.5})
            number("%.2f times as fast", SLOWEST_GROUND, FASTEST_GROUND)
        elif layer == "nav":
            for flag, color in tints.NAV.items():
                imgui.color_button(f"##{flag}", imgui.ImVec4(*color, 1))
                imgui.same_line()
                title = widgets.spaced(str(flag.name))
                _, values[layer] = imgui.checkbox_flags(title, values[layer], int(flag))
        elif layer == "fluid" or layer.startswith("image"):
            choices = swatches.fluids if layer == "fluid" else swatches.tiles
            self._swatches.grid(choices(bench.world), value, choose)
            if layer != "fluid":
                self._own_image(lambda path: choose(bench.world.art.tile(path)))
        elif (spec := bench.world.map._all_layers()[layer].store.spec).refers_to != "textures":
            widgets.label("Value")
            Form(bench, self._session.attempt).show_value(spec, value, choose)
        else:
            self._textures(value, choose)

    def _own_image(self, take: Callable[[Path], object]) -> None:
        if widgets.button("Add your own image…", width=-1):
            self._dialogs.choose_file("Add an image", IMAGES, take)

    def _things(self) -> None:
        bench, world = self._bench, self._bench.world
        known = [k for k in world.rules.features.values() if issubclass(k, iso.Spot | iso.Zone)]
        actions = [kind for kind in known if issubclass(kind, iso.Action)]
        others = [kind for kind in known if kind not in actions]
        self._kinds("Things", [Scenery, Unit, Door, Lever, *others])
        self._kinds("Flag actions", actions, icons=False)
        held = bench.held
        if isinstance(held, Scenery | iso.PlaceScenery):
            imgui.separator_text("Sprite")
            if isinstance(held, Scenery) and widgets.button("Add an image or a model…", width=-1):
                kinds = *IMAGES, *MODEL_SUFFIXES
                self._dialogs.choose_file("Add an image or a model", kinds, self._take_sprite)
            self._looks("sprite", swatches.sprites(world))
        elif isinstance(held, Unit | iso.Npc | iso.Spawner):
            imgui.separator_text("Kind")
            self._looks("kind", swatches.kinds(world))

    def _kinds(self, title: str, kinds: Sequence[type[iso.Feature]], icons: bool = True) -> None:
        bench, held = self._bench, type(self._bench.held)
        names = [widgets.spaced(kind.__name__) for kind in kinds]
        labels = [f"{look_of(k)[0]}  " * icons + n for k, n in zip(kinds, names, strict=True)]
        chosen = kinds.index(held) if bench.tool == "place" and held in kinds else None
        imgui.separator_text(title)
        if (index := widgets.grid(labels, chosen, 2, names)) is not None:
            self._session.attempt(lambda: bench.hold_new(kinds[index]))

    def _looks(self, field: str, choices: swatches.Choices) -> None:
        held, hold = self._bench.held, self._bench.hold
        self._swatches.grid(
            choices, getattr(held, field), lambda value: hold(replace(held, **{field: value}))
        )

    def _take_sprite(self, path: Path) -> None:
        if is_model_file(path):
            self._dialogs.model_options(path, self._hold)
        else:
            self._hold(self._bench.world.art.sprite(path, footprint=(1, 1)))

    def _hold(self, sprite: iso.Artwork) -> None:
        self._bench.world.art._clip(sprite)
        self._bench.hold(Scenery(sprite=sprite))
