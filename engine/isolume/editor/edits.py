"""Every command that changes a world. None needs a window."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

import isolume as iso
from isolume.art.library import Art
from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.layer import Layer, LayerSpec
from isolume.core.schema import specs_of
from isolume.editor import storeys, things
from isolume.editor.copies import resized
from isolume.editor.history import History
from isolume.editor.snapshot import set_flags
from isolume.editor.stencils import Stencil, Tile, values_in
from isolume.editor.things import Ref, TileObject
from isolume.editor.units import Unit
from isolume.maps.actions import Box
from isolume.maps.feature import FLAGS
from isolume.maps.layers import TALLEST, MapLayers, layer_key
from isolume.sim import relocation


class Clipboard(NamedTuple):
    """A copy of one floor's tiles under a stencil, and of the things that were selected."""

    stencil: Stencil
    layers: dict[str, Array]
    things: list[iso.Feature]
    level: str
    floor: int
    art: Art
    """The art that the layers' numbers refer to."""


class Edits(History):
    """The commands that can be undone. One that raises `iso.Error` has changed nothing."""

    def layer(self, name: str, floor: int | None = None) -> Layer:
        """Return a layer of a floor, by default the chosen one. Image layer 0 is "image 0"."""
        return checks.choice("layer", self._full_name(name, floor), self.world.map._all_layers())

    def layer_names(self) -> list[str]:
        """Return the names of the chosen floor's layers, with its image layers."""
        map = self.world.map
        images = [f"image {n}" for n, x in enumerate(map.image_layers) if x.floor == self.floor]
        return [layer.store.spec.name for layer in map.layers.values()] + images

    def _full_name(self, name: str, floor: int | None) -> str:
        floor = self.floor if floor is None else floor
        return name if name.startswith("image ") else layer_key(floor, name)

    def add_floor(self) -> None:
        """Add a floor above the others and choose it, as a step of its own."""
        self.commit()
        step = self.begin("add a floor")
        step.floor = self.floor = self.world.map.add_floor().number
        self.commit()

    def paint(
        self,
        stencil: Stencil,
        values: Mapping[str, ArrayLike],
        label: str = "paint",
        floor: int | None = None,
    ) -> None:
        """Write to the tiles under a stencil, which may overhang the map.

        `values` has, for each layer, one value or an array of the stencil's shape.
        """
        part = stencil.within(0, 0, *self.world.map.size)
        cut = part._replace(left=part.left - stencil.left, top=part.top - stencil.top).tiles
        drafts = []
        for name, value in values.items():
            layer = self.layer(name, floor)
            given = checks.each(name, checks.numbers(name, value), stencil.mask.shape)[cut]
            layer.store.check(given)
            draft = np.where(part.mask, given, values_in(layer, part.tiles)).astype(layer.dtype)
            drafts.append((self._full_name(name, floor), draft))
        for name, draft in drafts:
            self.write(label, name, part.tiles, draft)

    def place(self, thing: iso.Feature) -> Ref:
        """Add a thing to the world, and return a reference to it."""
        self.begin(f"place {type(thing).__name__}")
        return things.add(self.world, thing)

    def change(self, ref: Ref, thing: iso.Feature) -> Ref:
        """Replace a thing with a changed copy, and return its reference, which may be a new one."""
        self.begin(f"change {type(thing).__name__}")
        return things.change(self.world, ref, thing)

    def move(self, refs: list[Ref], by: checks.Pair, along: Box | None = None) -> list[Ref]:
        """Move things by (x, y) tiles, and return their references, which may be new ones.

        A place that they point to moves too if it is in the box `along`, or is another of them.
        """
        world, going = self.world, things.with_linked_features(self.world, refs)
        found = {ref: things.read(world, ref) for ref in going}
        moved = {
            ref: relocation.shifted(thing, world.name, by, along or relocation.NOWHERE)
            for ref, thing in found.items()
        }
        areas = {
            (old.area, old.flag): new.area
            for old, new in zip(found.values(), moved.values(), strict=True)
            if isinstance(old, iso.Action) and isinstance(new, iso.Action)
        }
        for id, switch in world.features.of(iso.Switch).items():
            if switch.target and (switch.target, switch.flag) in areas:
                now: Any = moved.get(Ref("feature", id), switch)
                moved[Ref("feature", id)] = replace(now, target=areas[switch.target, switch.flag])
        for thing in moved.values():
            things.validate(world, thing)
        self.begin("move")
        return [things.change(world, ref, thing) for ref, thing in moved.items()][: len(refs)]

    def delete(self, refs: Iterable[Ref]) -> None:
        """Remove those of the things that still exist."""
        self.begin("delete")
        for ref in refs:
            if things.exists(self.world, ref):
                things.remove(self.world, ref)

    def set_flag(self, region: Tile, flag: int, on: bool) -> None:
        """Set or clear a flag of the region (x, y), as the state in which the level starts."""
        rows, columns = self.world.flags.bytes.shape
        x = checks.integer("a region's x", region[0], 0, columns - 1)
        y = checks.integer("a region's y", region[1], 0, rows - 1)
        bit = 1 << checks.integer("flag", flag, 0, FLAGS - 1)
        self.begin(f"{'set' if on else 'clear'} flag {flag}")
        set_flags(self.world, region, int(self.world.flags.bytes[y, x]) & ~bit | bit * on)

    def set_hour(self, hour: float) -> None:
        """Set the time of day, from 0 to 24."""
        self.begin("set the hour")
        self.world.hour = hour

    def resize(self, size: tuple[int, int], regions: Tile = (0, 0)) -> None:
        """Resize the map. `regions` are added at its left and top edges, or cut off if negative."""
        self.replace_world("resize", resized(self.world, size, regions))

    def copy(self, stencil: Stencil, refs: Iterable[Ref] = ()) -> Clipboard:
        """Return a copy of the tiles under a stencil, and of things with their linked features."""
        part = stencil.within(0, 0, *self.world.map.size)
        if self.floor:
            there = storeys.laid(self.world.map, self.floor, part.tiles)
            part = part._replace(mask=part.mask & there)
        layers = {n: np.array(values_in(self.layer(n), part.tiles)) for n in self.layer_names()}
        found = [
            things.read(self.world, ref) for ref in things.with_linked_features(self.world, [*refs])
        ]
        return Clipboard(
            part, layers, [*map(_as_copy, found)], self.world.name, self.floor, self.world.art
        )

    def paste(
        self, clipboard: Clipboard, at: Tile, only: Iterable[str] | None = None, rise: float = 0
    ) -> list[Ref]:
        """Paste with the top left corner on a tile, and return references to the new things.

        With `only`, just those layers are pasted, and no things. What overhangs the map is left
        out, and so is a layer that this level lacks. It goes on the chosen floor, `rise` higher.
        """
        source, (width, height) = clipboard.stencil, self.world.map.size
        by = at[0] - source.left, at[1] - source.top
        kept = -by[0], -by[1], width - by[0], height - by[1]
        along = *np.maximum(source.box[:2], kept[:2]), *np.minimum(source.box[2:], kept[2:])
        arriving = [
            _lifted(
                relocation.shifted(thing, self.world.name, by, along),
                self.floor - clipboard.floor,
                rise,
            )
            for thing in (clipboard.things if only is None else ())
            if kept[0] <= thing.box[0] < kept[2] and kept[1] <= thing.box[1] < kept[3]
        ]
        layers = {name: each for name, each in clipboard.layers.items() if not only or name in only}
        if "height" in layers:
            layers["height"] = np.clip(layers["height"] + rise, -TALLEST, TALLEST)
        if (clipboard.level, clipboard.floor) != (self.world.name, self.floor):
            drawn = (each[source.mask].any() for n, each in layers.items() if n.startswith("image"))
            if any(drawn) or any(isinstance(thing, TileObject) for thing in arriving):
                raise iso.Error("ready-drawn tiles can be pasted only on their own level and floor")
            shared = {layer.store.spec.name for layer in self.world.map.layers.values()}
            layers = {name: each for name, each in layers.items() if name in shared}
            for thing in arriving:
                if isinstance(thing, iso.Teleport) and not thing.level:
                    self.world.map._bounds.place("where the Teleport leads", thing.to)
        layers = _renumbered(layers, clipboard.art, self.world.art)
        for thing in arriving:
            things.validate(self.world, thing)
        self.begin("paste")
        self.paint(Stencil(*at, source.mask), layers)
        return [things.add(self.world, thing) for thing in arriving]


def _as_copy(thing: iso.Feature) -> iso.Feature:
    """Return a thing without what only the original is: the hero, or the art of a feature."""
    if isinstance(thing, things.Scenery):
        return replace(thing, columns={k: v for k, v in thing.columns.items() if k != "feature"})
    return replace(thing, hero=False) if isinstance(thing, Unit) else thing


def _lifted(thing: iso.Feature, floors: int, rise: float) -> iso.Feature:
    """Return a thing some floors higher or lower, with a link's other end."""
    if isinstance(thing, iso.Link):
        thing = replace(thing, to_floor=max(thing.to_floor + floors, 0))
    elif isinstance(thing, things.Scenery) and thing.z is not None:
        thing = replace(thing, z=thing.z + rise)
    return replace(thing, floor=max(thing.floor + floors, 0))


def _renumbered(layers: dict[str, Array], old: Art, new: Art) -> dict[str, Array]:
    """Return layers with the numbers that the same textures and fluids have in the new art."""
    if old is new:
        return layers

    def number(name: str, value: int) -> int:
        if name == "fluid":
            return new.fluid(style) if (style := old._fluids[value]) else value
        texture = old._textures[value]
        return value if value < 0 else new.texture(texture.pixels, texture.span, texture.smooth)

    found = dict(layers)
    for name in (spec.name for spec in specs_of(MapLayers, LayerSpec) if spec.refers_to):
        if name in found:
            used, which = np.unique(found[name], return_inverse=True)
            found[name] = np.array([number(name, value) for value in used.tolist()], int)[which]
    return found
