"""The art of a world by name, and grids of its thumbnails."""

import time
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np
from imgui_bundle import imgui
from PIL import Image, ImageOps

import isolume as iso
from isolume.art import builtin
from isolume.art.library import Texture
from isolume.art.sprite import built_in_name
from isolume.editor.ui import widgets
from isolume.editor.ui.backend import Backend
from isolume.editor.ui.style import ACCENT, FAINT, INK, packed

COLUMNS = 5
PIXELS = 96
LOADING_TIME = 0.03
"""The seconds of each frame that may go to making thumbnails, so a palette opens at once."""
Art = Texture | iso.Artwork | iso.FluidStyle | tuple[str, str] | None
"""What a thumbnail is made from. A pair is "texture" or "sprite", and a built-in name."""
Choices = Mapping[Any, tuple[str, Art]]
"""For each value, its name and its picture."""


def textures(world: iso.World) -> Choices:
    """Return the built-in textures by name, and the world's other textures by number."""
    found: dict[Any, tuple[str, Art]] = {n: (n, ("texture", n)) for n in builtin.names("textures")}
    for number, texture in enumerate(world.art._textures):
        if texture_choice(world, number) == number:
            found[number] = f"texture {number}", texture
    return found


def texture_choice(world: iso.World, value: int | str) -> int | str:
    """Return a texture's key in `textures`. A built-in one goes by its name.

    That is because it has no number until it is used.
    """
    if isinstance(value, str) or value < 0:
        return value
    texture = world.art._textures[value]
    name = builtin.texture_name(texture.pixels)
    return name if name and builtin.texture(name)[1] == texture.span else value


def sprites(world: iso.World) -> Choices:
    """Return the built-in scenery by name, and the world's own sprites that are not tiles."""
    art = world.art
    found: dict[Any, tuple[str, Art]] = {name: (name, ("sprite", name)) for name in builtin.props()}
    tiles = {art._sprite_of(tile) for tile in art._tiles if tile}
    own = [each for each in art._sprites if each not in tiles and not built_in_name(each)]
    return found | {each: (f"sprite {number}", each) for number, each in enumerate(own, 1)}


def kinds(world: iso.World) -> Choices:
    """Return the built-in kinds of unit and the game's own, by name."""
    named = {name: name for name in builtin.actors()}
    drawn = named | {name: kind.sprite for name, kind in world.rules.kinds.items()}
    return {n: (n, ("sprite", s) if isinstance(s, str) else s) for n, s in drawn.items()}


def fluids(world: iso.World) -> Choices:
    """Return the world's fluids by number."""
    names = {int(each): each.name.lower() for each in iso.Fluid}
    return {n: (names.get(n, f"fluid {n}"), style) for n, style in enumerate(world.art._fluids)}


def tiles(world: iso.World) -> Choices:
    """Return the world's ready-drawn tiles by number. Number 0 is no tile."""
    art = world.art
    return {
        number: (f"tile {number}", art._sprite_of(tile)) if tile else ("none", None)
        for number, tile in enumerate(art._tiles)
    }


class Swatches:
    """Shows grids of thumbnails, and keeps each thumbnail as a texture once it is made."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._pictures: dict[Hashable, int] = {}

    def grid(self, choices: Choices, chosen: object, choose: Callable[[Any], object]) -> None:
        """Show a thumbnail for each choice. A click calls `choose` with that choice's value."""
        deadline = time.perf_counter() + LOADING_TIME
        gap, drawing = imgui.get_style().item_spacing.x, imgui.get_window_draw_list()
        side = (imgui.get_content_region_avail().x - gap * (COLUMNS - 1)) // COLUMNS
        for index, (value, (name, art)) in enumerate(choices.items()):
            if index % COLUMNS:
                imgui.same_line()
            if imgui.invisible_button(name, imgui.ImVec2(side, side)):
                choose(value)
            if not imgui.is_item_visible():
                continue
            widgets.tooltip(name)
            corners = imgui.get_item_rect_min(), imgui.get_item_rect_max()
            drawing.add_rect_filled(*corners, packed(INK), 5)
            if art is None:
                drawing.add_line(*corners, packed(FAINT))
            elif picture := self._picture(art, deadline):
                whole = imgui.ImVec2(0, 0), imgui.ImVec2(1, 1)
                texture = imgui.ImTextureRef(picture)
                drawing.add_image_rounded(texture, *corners, *whole, packed((1, 1, 1)), 5)
            if value == chosen or imgui.is_item_hovered():
                color = packed(ACCENT if value == chosen else FAINT)
                drawing.add_rect(*corners, color, rounding=5, thickness=2.5)

    def _picture(self, art: Art, deadline: float) -> int | None:
        if art not in self._pictures and time.perf_counter() < deadline:
            self._pictures[art] = self._backend.picture(
                np.asarray(_thumbnail(art, self._backend._renderer))
            )
        return self._pictures.get(art)


def _thumbnail(art: Any, renderer: iso.Renderer) -> Image.Image:
    if isinstance(art, iso.FluidStyle):
        shades = np.linspace(art.shallow, art.deep, PIXELS)[:, None] * 255
        return Image.fromarray(shades.astype(np.uint8)).convert("RGBA")
    if isinstance(art, Texture) or (isinstance(art, tuple) and art[0] == "texture"):
        pixels, span = builtin.texture(art[1]) if isinstance(art, tuple) else (art.pixels, art.span)
        rows, columns = (max(side * min(2, span) // span, 1) for side in pixels.shape[:2])
        return Image.fromarray(pixels[:rows, :columns]).resize((PIXELS, PIXELS))
    icon = iso.Icon(art[1] if isinstance(art, tuple) else art)
    pixels = icon._icon_frame(lambda: renderer._baker).pixels()
    image = Image.frombytes("RGBa", pixels.shape[1::-1], pixels.tobytes()).convert("RGBA")
    thick = image.resize([max(side, max(image.size) // 32) for side in image.size])
    return ImageOps.expand(ImageOps.pad(thick, (PIXELS - 12, PIXELS - 12)), 6)
