"""What is drawn over the map: unseen layers, badges, the selection and the brush."""

from functools import partial
from typing import cast

import numpy as np
from imgui_bundle import imgui

import isolume as iso
from isolume.core.arrays import Array
from isolume.core.layer import REGION
from isolume.editor import things, tints
from isolume.editor.brushes import Prefab
from isolume.editor.session import Session
from isolume.editor.stencils import Stencil, equal_to, values_in
from isolume.editor.things import Ref, Scenery
from isolume.editor.ui.backend import Backend
from isolume.editor.ui.style import ACCENT, BAD, INK, TEXT, look_of, packed
from isolume.editor.viewport import BADGE, MAX_CELLS, Viewport
from isolume.editor.workbench import PAINTING, Pointer

MAX_MARKS = 300
"""The most badges, and the most outlines, that are drawn. More would only hide the map."""
SHADOW = 0, 0, 0, 0.55


class Overlays:
    """Draws the editor's marks over the map. One is made for each frame."""

    def __init__(self, session: Session, renderer: iso.Renderer, backend: Backend) -> None:
        self._session, self._bench, self._world = session, session.bench, session.bench.world
        self._canvas, self._ratio = renderer.canvas, renderer.pixel_ratio
        self._renderer, self._backend = renderer, backend
        self._view = partial(Viewport, self._world, session.camera)
        self._ground = self._view(False, self._bench.floor, self._bench.painter.height)
        self._tops = self._view(True, self._bench.floor, self._bench.painter.height)

    def draw(self, region: tuple[int, int] | None) -> None:
        """Draw all the overlays, with an outline round `region` if the inspector is showing one."""
        session, bench = self._session, self._bench
        layers = {layer.store.spec.name for layer in self._world.map.layers.values()}
        unseen = layers - set(tints.RENDERED) | ({"fluid"} if bench.ready_drawn else set())
        in_hand = {bench.brush.layer} & unseen if bench.tool in PAINTING else set()
        if bench.tool in PAINTING and "nav" in bench.brush.values:
            in_hand.add("nav")
        for layer in sorted((session.shown | in_hand) & layers):
            self._tint(layer)
        if "regions" in session.shown:
            self._regions()
        if region:
            corner = np.multiply(region, REGION)
            self._box((*corner, *np.minimum(corner + REGION, self._world.map.size)), TEXT)
        if "badges" in session.shown:
            self._badges()
        for ref in bench.selection[:MAX_MARKS]:
            self._outline(things.read(self._world, ref))
        if bench.marked:
            self._stencil(bench.marked, self._ground, ACCENT)
        if session.highlight:
            center = self._ground.pixels(np.array(session.highlight)) / self._ratio
            self._canvas.circle(center, 26, (0, 0, 0, 0), border=3, border_color=BAD)
        if session.pointer:
            self._cursor(session.pointer)

    def _tint(self, layer: str) -> None:
        viewport = self._tops if layer == "occluder" else self._ground
        (left, top, right, bottom), stride = viewport.box, viewport.stride
        left, top = left - left % stride, top - top % stride
        whole = self._bench.edits.layer(layer)
        values = values_in(whole, np.s_[top:bottom, left:right], live=True)[::stride, ::stride]
        rows, columns = np.nonzero(~equal_to(values, whole.store.spec.default))
        tiles = np.column_stack([columns, rows]) * stride + (left, top)
        quads = viewport.quads(tiles, stride, inset=0.04)
        self._backend.shade(quads, tints.tint(whole.store.spec, values[rows, columns]))

    def _regions(self) -> None:
        left, top, right, bottom = self._ground.box
        lines = []
        for order, along, across in (
            (1, (left, right), (top, bottom)),
            (-1, (top, bottom), (left, right)),
        ):
            borders = np.arange(along[0] + -along[0] % REGION, along[1] + 1, REGION)
            points = np.meshgrid(borders, np.linspace(*across, 64), indexing="ij")
            lines.append(self._ground.pixels(np.stack(points[::order], axis=-1)))
        if len(paths := np.concatenate(lines)):
            self._canvas.line(paths / self._ratio, (1, 1, 1, 0.4))

    def _badges(self) -> None:
        ids, pixels = self._ground.badges(self._ratio)
        drawing, points = imgui.get_background_draw_list(), pixels / self._ratio
        nearest = np.linalg.norm(points - np.divide(self._canvas.size, 2), axis=1).argsort()
        for index in nearest[:MAX_MARKS].tolist():
            feature, (x, y) = self._world.features[id := int(ids[index])], points[index]
            icon, color = look_of(type(feature))
            chosen = Ref("feature", id) in self._bench.selection[:MAX_MARKS]
            if isinstance(feature, iso.Zone):
                path = (self._ground.border(feature.box) / self._ratio).tolist()
                self._canvas.line(path, (*color[:3], 0.75), 1.5, closed=True)
            center, half = imgui.ImVec2(x, y), imgui.calc_text_size(icon) * 0.5
            drawing.add_circle_filled(center, BADGE, packed(ACCENT if chosen else INK, 0.9))
            drawing.add_text(center - half, packed(INK if chosen else color), icon)

    def _outline(self, thing: iso.Feature, color: tuple[float, ...] = ACCENT) -> None:
        half = np.zeros(2) if isinstance(thing, iso.Zone) else np.full(2, 0.5)
        if isinstance(thing, Scenery):
            footprint = thing.footprint or self._world.art.sprite(thing.sprite).footprint
            half = np.maximum(half, np.divide(footprint, 2)[:: -1 if thing.turns % 2 else 1])
        self._box(tuple(thing.box + np.concatenate([-half, half])), color)
        if isinstance(thing, iso.Lamp):
            ring = thing.radius * np.exp(np.linspace(0, 2j * np.pi, 48))
            self._path(np.column_stack([ring.real, ring.imag]) + thing.at)
        elif isinstance(thing, iso.Npc) and thing.route:
            self._path(np.array([thing.at, *thing.route, thing.at]))
        elif isinstance(thing, iso.Link) or (isinstance(thing, iso.Teleport) and not thing.level):
            top = len(self._world.map.floors) - 1
            ends = (thing.center, thing.floor), (thing.to, min(thing.to_floor, top))
            pixels = [self._view(False, floor).pixels(np.array(at)) for at, floor in ends]
            self._line(np.array(pixels), color)
        elif isinstance(thing, iso.Switch) and thing.target:
            target = iso.Zone(thing.target)
            self._box(target.box, color)
            self._path(np.array([thing.center, target.center]))

    def _cursor(self, pointer: Pointer) -> None:
        bench = self._bench
        if bench.tool == "select" and not bench.place_request and bench.start and bench.start.over:
            return
        if bench.tool == "place" and isinstance(bench.held, iso.Spot) and not bench.place_request:
            thing = bench.held_at(pointer)
            self._outline(thing, TEXT)
            self._preview(thing.parts(self._world)[0] if isinstance(thing, Prefab) else thing)
        else:
            viewport = self._tops if bench.aims_at_walls else self._ground
            if bench.tool == "ramp":
                viewport = self._view(False, bench.floor)
            self._stencil(bench.stencil(pointer), viewport, BAD if pointer.erase else TEXT)

    def _preview(self, thing: iso.Feature) -> None:
        if isinstance(thing, Scenery):
            art, camera = self._world.art, self._session.camera
            sprite = art.sprite(thing.sprite)
            turns = thing.turns + camera._view().turns
            if not isinstance(sprite, iso.Sprite):
                projection = self._world.map.projection
                eighths, name = 2 * turns + projection.diamond, sprite._default_animation
                model = cast(iso.Model, sprite)
                sprite = self._renderer._baker.icon(
                    model, name, eighths, False, projection._matrix()
                )
            facing = turns * len(sprite.cells) // 4
            cell = sprite.cells[facing % len(sprite.cells), 0]
            scale = art._scale(sprite) * camera.zoom
            foot = self._ground.pixels(np.array(thing.at)) / self._ratio
            box = *(foot - np.multiply(sprite.pivot, scale)), *np.multiply(cell.shape[1::-1], scale)
            self._canvas.image(cell, box, tint=(1, 1, 1, 0.7))

    def _stencil(self, stencil: Stencil, viewport: Viewport, color: tuple[float, ...]) -> None:
        part = stencil.within(*viewport.box)
        if part.mask.size > MAX_CELLS:
            self._box(part.box, color)
        elif part.mask.any():
            tiles = np.argwhere(part.mask)[:, ::-1] + (part.left, part.top)
            self._backend.shade(viewport.quads(tiles), np.array([*color[:3], 0.22]))
            self._line(viewport.edges(stencil.within(0, 0, *self._world.map.size)), color)

    def _box(self, box: tuple[float, ...], color: tuple[float, ...]) -> None:
        path = self._ground.border(box)
        self._line(np.concatenate([path, path[:1]]), color)

    def _path(self, points: Array) -> None:
        self._canvas.line(self._ground.pixels(points) / self._ratio, (*ACCENT[:3], 0.7), 1.5)

    def _line(self, pixels: Array, color: tuple[float, ...]) -> None:
        self._canvas.line(pixels / self._ratio, SHADOW, 4)
        self._canvas.line(pixels / self._ratio, color, 2)
