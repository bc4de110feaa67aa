"""A thing's property panel, made from the annotations that also check it and save it."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import msgspec
from imgui_bundle import imgui
from msgspec import inspect

import isolume as iso
from isolume.core.schema import Spec
from isolume.editor.brushes import blank, limits
from isolume.editor.stencils import Stencil
from isolume.editor.things import Scenery, columns_of
from isolume.editor.ui import swatches, widgets
from isolume.editor.ui.style import ICONS
from isolume.editor.units import Unit, usual_value
from isolume.editor.workbench import Workbench
from isolume.sim.relocation import AREA, POINT, typed_fields

COLOR = inspect.type_info(iso.Color)
MAX_SLIDER_RANGE = 32
"""The widest range that gets a slider. A wider one gets a drag field, which is finer."""
Assign = Callable[[Any], None]
Number = inspect.IntType | inspect.FloatType


class Form:
    """Shows a field for each value, chosen by its type.

    `attempt` runs each change and reports errors.
    """

    def __init__(self, bench: Workbench, attempt: Callable[[Callable[[], object]], object]) -> None:
        self._bench, self._attempt = bench, attempt

    def show(
        self, thing: iso.Feature, change: Callable[[iso.Feature], object], skip: tuple[str, ...]
    ) -> None:
        """Show a thing's fields, except those in `skip`.

        An edit calls `change` with a changed copy.
        """
        for name, (info, objects) in typed_fields(type(thing)).items():
            if name in skip:
                continue

            def assign(value: Any, name: str = name) -> None:
                values, floor = {name: value}, self._bench.floor
                if name == "to" and hasattr(thing, "to_floor") and floor != thing.floor:
                    values["to_floor"] = floor  # the user has gone there to point at it
                self._attempt(lambda: change(replace(thing, **values)))

            widgets.label(widgets.spaced(name))
            with widgets.id_scope(name):
                if (options := self._options(thing, name, info, objects)) is None:
                    self._field(info, getattr(thing, name), assign)
                else:
                    _combo(options, getattr(thing, name), assign)
        if isinstance(thing, Unit | Scenery):
            self._show_columns(thing, change)

    def _show_columns(self, thing: Unit | Scenery, change: Callable[[iso.Feature], object]) -> None:
        """Show a field for each of a thing's other columns, made from its declaration."""
        world = self._bench.world
        kind = world.rules._find_kind(thing.kind) if isinstance(thing, Unit) else None
        for title, spec in columns_of(world, thing).items():

            def assign(value: Any, title: str = title) -> None:
                columns = thing.columns | {title: value}
                self._attempt(lambda: change(replace(thing, columns=columns)))

            widgets.label(widgets.spaced(title))
            with widgets.id_scope(spec.name):
                self.show_value(
                    spec, thing.columns.get(title, usual_value(spec, kind).tolist()), assign
                )

    def show_value(self, spec: Spec[Any], value: Any, assign: Assign) -> None:
        """Show a field for one value of a column or a layer."""
        low, high = (min(max(x, -1e9), 1e9) for x in spec.limits(self._bench.world.map._bounds))
        info: inspect.Type = inspect.FloatType(ge=low, le=high)
        if spec.dtype.kind != "f":
            whole = inspect.IntType(ge=int(low), le=int(high))
            info = inspect.BoolType() if spec.dtype.kind == "b" else whole
        if spec.shape:
            is_short = len(spec.shape) == 1 and spec.shape[0] <= 4
            info = inspect.TupleType((info,) * spec.shape[0]) if is_short else inspect.AnyType()
        self._field(info, value, assign)

    def _options(
        self, thing: iso.Feature, name: str, info: inspect.Type, objects: tuple[type, ...]
    ) -> Mapping[Any, str] | None:
        """Return the choices of a field that names a sprite, kind, script or animation, or None."""
        world = self._bench.world
        if iso.Artwork in objects or iso.UnitKind in objects:
            choices = (swatches.sprites if iso.Artwork in objects else swatches.kinds)(world)
            return {value: title for value, (title, _) in choices.items()}
        if not isinstance(info, inspect.StrType):
            return None
        if name == "script" and world.rules.scripts:
            return {"": "none"} | {each: each for each in world.rules.scripts}
        if name == "animation" and isinstance(
            sprite := getattr(thing, "sprite", 0), iso.Artwork | str
        ):
            return {each: each for each in world.art.sprite(sprite).animations}
        return None

    def _field(self, info: inspect.Type, value: Any, assign: Assign) -> None:
        changed = False
        if isinstance(info, inspect.UnionType) and info.includes_none and len(info.types) == 2:
            inner = next(each for each in info.types if not isinstance(each, inspect.NoneType))
            if imgui.checkbox("##given", value is not None)[0]:
                assign(self._first(inner) if value is None else None)
            imgui.same_line()
            if value is None:
                imgui.text_disabled("not set")
            else:
                imgui.set_next_item_width(-1)
                self._field(inner, value, assign)
        elif isinstance(info, inspect.BoolType):
            changed, value = imgui.checkbox("##", value)
        elif isinstance(info, Number):
            changed, value = _number(info, value)
        elif isinstance(info, inspect.StrType):
            changed, value = imgui.input_text("##", value)
        elif isinstance(info, inspect.LiteralType):
            _combo({each: str(each) for each in info.values}, value, assign)
        elif isinstance(info, inspect.EnumType):
            _combo({each.value: each.name.lower() for each in info.cls}, value.value, assign)
        elif info == COLOR:
            changed, value = imgui.color_edit3("##", list(value), imgui.ColorEditFlags_.display_hex)
        elif isinstance(info, inspect.TupleType):
            self._tuple(info, value, assign)
        elif isinstance(info, inspect.VarTupleType | inspect.ListType):
            self._list(info.item_type, list(value), assign)
        else:
            typed, text = imgui.input_text("##", msgspec.json.encode(value).decode())
            if typed:
                self._attempt(lambda: assign(_parsed(text)))
        if changed:
            assign(value)

    def _first(self, info: inspect.Type) -> Any:
        """Return the value that a field starts with. A place starts at the centre of the view."""
        x, y = map(int, self._bench.painter.looking_at)
        for kind, value in (POINT, (x + 0.5, y + 0.5)), (AREA, (x, y, 1, 1)), (COLOR, (1, 1, 1)):
            if info == kind:
                return value
        return blank(info)

    def _tuple(self, info: inspect.TupleType, value: tuple[Any, ...], assign: Assign) -> None:
        is_place, gap = info in (POINT, AREA), imgui.get_style().item_spacing.x
        room = imgui.calc_item_width() - is_place * (imgui.get_frame_height() + 6 + gap)
        imgui.begin_group()
        for index, part in enumerate(info.item_types):

            def assign_part(new: Any, index: int = index) -> None:
                assign((*value[:index], new, *value[index + 1 :]))

            if index % 2:
                imgui.same_line()
            imgui.set_next_item_width((room - gap) / 2)
            with widgets.id_scope(index):
                self._field(part, value[index], assign_part)
        imgui.end_group()
        if is_place:

            def grant(tiles: Stencil) -> None:
                assign(tiles.area if info == AREA else (tiles.left + 0.5, tiles.top + 0.5))

            imgui.same_line()
            bench, id = self._bench, imgui.get_id("aim")
            waiting = bool(bench.place_request and bench.requester_id == id)
            if (
                widgets.button(f"{ICONS['aim']}##aim", waiting, "Point at it on the map", 31)
                or waiting
            ):
                # Set in every frame, as `grant` holds the other fields as they are now.
                bench.place_request, bench.requester_id = grant, id

    def _list(self, info: inspect.Type, items: list[Any], assign: Assign) -> None:
        if widgets.button("Add"):
            assign([*items, items[-1] if items else self._first(info)])
        for index, item in enumerate(items):

            def assign_item(new: Any, index: int = index) -> None:
                assign([*items[:index], new, *items[index + 1 :]])

            with widgets.id_scope(index):
                if widgets.button(ICONS["trash"], tip="Take this one out"):
                    assign(items[:index] + items[index + 1 :])
                imgui.same_line()
                imgui.set_next_item_width(-1)
                self._field(info, item, assign_item)


def _number(info: Number, value: Any) -> tuple[bool, Any]:
    (low, high), clamp = limits(info), imgui.SliderFlags_.always_clamp
    slides = high - low <= MAX_SLIDER_RANGE
    if isinstance(info, inspect.IntType):
        low, high, value = (int(min(max(each, -1e9), 1e9)) for each in (low, high, value))
        if slides:
            return imgui.slider_int("##", value, low, high, "%d", clamp)
        return imgui.drag_int("##", value, 0.25, low, high, "%d", clamp)
    if slides:
        changed, value = imgui.slider_float("##", value, low, high, "%.2f", clamp)
    else:
        changed, value = imgui.drag_float("##", value, 0.05, low, high, "%g", clamp)
    return changed, min(max(round(value, 3), low), high)


def _combo(options: Mapping[Any, str], value: Any, assign: Assign) -> None:
    shown = options.get(value) or getattr(value, "name", value if isinstance(value, str) else "")
    if imgui.begin_combo("##", shown or "default"):
        for option, title in options.items():
            if imgui.selectable(title, option == value)[0]:
                assign(option)
        imgui.end_combo()


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise iso.Error(f'this field takes JSON, such as {{"gold": 5}}: {error}') from None
