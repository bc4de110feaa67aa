"""Each region's eight flags, and the live map that their actions lay over the base layers."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from isolume.art.library import Art
from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.bounds import Bounds
from isolume.core.journal import Journal, command
from isolume.core.layer import REGION, Store, region_shape, tiles_of
from isolume.maps.actions import Action, Box, Change, Draft, Patch, Placed
from isolume.maps.feature import FLAGS, Feature, Features
from isolume.maps.floor import Floor
from isolume.maps.scenery import Scenery

Region = tuple[int, int]
"""(x, y), counted in regions."""
WALL_SPEED = 3.0
"""Tiles a second at which a wall is seen to rise or sink. For the rules, it moves at once."""


class Flags:
    """Each region's eight flags. A place is a point (x, y) or an area (x, y, width, height).

    An area may span several regions.
    """

    _STATE = "_values", "_placed", "_changes"

    def __init__(
        self,
        bounds: Bounds,
        floors: list[Floor],
        scenery: Scenery,
        features: Features,
        art: Art,
        journal: Journal,
    ) -> None:
        self._bounds, self._floors, self._scenery = bounds, floors, scenery
        self._features, self._art = features, art
        scenery._on_add = self._scenery_added
        self._values = np.zeros(region_shape(bounds.shape), np.uint8)
        self._version = 0
        self._placed: dict[Region, dict[Placed, int]] = {}
        """The id of each piece of scenery that an action stands in a region."""
        self._changes: list[tuple[int, int, int, bool]] = []
        """(x, y, flag, on) of each change that is not yet an event."""
        self._actions: dict[Region, dict[int, Action]] = {}
        self._changing_scenery: set[Region] = set()
        self._lagging: set[tuple[Store, Region]] = set()
        journal.register(self, "flags")

    @property
    def bytes(self) -> Array:
        """A copy of all flags, as uint8 [y, x] by region, with flag n as bit n."""
        return self._values.copy()

    def get(self, place: ArrayLike, flag: int) -> bool:
        """Return whether the flag is set in every region of the place."""
        bit = _bit(flag)
        return all(self._values[y, x] & bit for x, y in self._regions(place))

    def set(self, place: ArrayLike, flag: int, on: bool = True) -> None:
        """Set or clear the flag, in every region of the place."""
        bit, on = _bit(flag), checks.boolean("on", on)
        for x, y in self._regions(place):
            self.set_byte((x, y), int(self._values[y, x]) & ~bit | bit * on)

    def toggle(self, place: ArrayLike, flag: int) -> None:
        """Clear the flag if all of the place has it, and otherwise set it."""
        self.set(place, flag, not self.get(place, flag))

    @command("SetFlags")
    def set_byte(self, region: Region, byte: int) -> None:
        """Set all eight flags of the region (x, y)."""
        checks.pair("region", region)
        x = checks.integer("a region's x", region[0], 0, self._values.shape[1] - 1)
        y = checks.integer("a region's y", region[1], 0, self._values.shape[0] - 1)
        byte = checks.integer("a region's flags", byte, 0, 255)
        if flipped := byte ^ int(self._values[y, x]):
            self._rebuild((x, y), byte, animate=True)
            self._values[y, x] = byte
            self._version += 1
            self._changes += [
                (x, y, n, bool(byte >> n & 1)) for n in range(FLAGS) if flipped >> n & 1
            ]

    def _is_enabled(self, feature: Feature, flag: int | None) -> bool:
        """Return whether a feature is on: it needs no flag, or its region has that flag set."""
        return flag is None or self.get(np.minimum(feature.center, self._bounds.size), flag)

    def _try_out(self, action: Action) -> None:
        """Dry-run an action so that it raises now, and split the layers that it writes."""
        floor = self._floors[action.floor]
        for region in self._under(action.box):
            for name in self._draft(floor, region, [action]).layers:
                floor[name].store.split()

    def _follow(self, id: int, old: Feature | None, new: Feature | None) -> None:
        """Update the regions of an action that was added, replaced or removed."""
        before, after = (self._under(f.box) if isinstance(f, Action) else [] for f in (old, new))
        for region in before:
            del self._actions[region][id]
        if isinstance(new, Action):
            for region in after:
                self._actions.setdefault(region, {})[id] = new
        # An action whose flag is clear has no effect, so its region need not be built again.
        bits = sum({1 << each.flag for each in (old, new) if isinstance(each, Action)})
        self._refresh((x, y) for x, y in dict.fromkeys(before + after) if self._values[y, x] & bits)

    def _refresh(self, regions: Iterable[Region]) -> None:
        for x, y in regions:
            if (x, y) in self._actions and self._values[y, x]:
                self._rebuild((x, y), int(self._values[y, x]), animate=False)

    def _base_written(self, store: Store) -> None:
        """Apply the actions again to the regions of a base layer that were just written."""
        if store.live is store.values and not self._actions:
            return
        written = store.versions == store.version
        if store.live is not store.values:
            for y in np.flatnonzero(written.any(axis=1)).tolist():
                mask = np.repeat(written[y], REGION)[: self._bounds.size[0]]
                rows = np.s_[y * REGION : (y + 1) * REGION]
                np.copyto(store.live[rows], store.values[rows], where=mask)
        self._refresh((x, y) for y, x in np.argwhere(written & (self._values > 0)).tolist())

    def _scenery_added(self, positions: Array) -> None:
        if self._changing_scenery:
            regions = np.unique(positions // REGION, axis=0).astype(int).tolist()
            self._refresh(r for x, y in regions if (r := (x, y)) in self._changing_scenery)

    def _move_walls(self, seconds: float) -> None:
        """Animate the drawn height of moving walls toward their true height."""
        for store, (x, y) in list(self._lagging):
            lag = store.values[tiles_of(x, y)]
            lag -= np.clip(lag, -WALL_SPEED * seconds, WALL_SPEED * seconds)
            store.touch((y, x))
            if not lag.any():
                self._lagging.remove((store, (x, y)))

    def _prepare_state(self) -> None:
        """Sort the state, so that a file does not depend on the order in which regions changed."""
        self._placed = dict(sorted(self._placed.items()))

    def _restored(self) -> None:
        for id, action in self._features.of(Action).items():
            self._try_out(action)
            for region in self._under(action.box):
                self._actions.setdefault(region, {})[id] = action
        table = self._scenery._table
        changed = table["position"][(table["flag_clip"] >= 0) | table["opened"]] // REGION
        self._changing_scenery = {(int(x), int(y)) for x, y in changed}
        self._refresh(self._actions)
        self._version += 1

    def _regions(self, place: ArrayLike) -> list[Region]:
        numbers = checks.numbers("a place", place)
        is_area = numbers.shape == (4,)
        x, y = self._bounds.places(
            "place", checks.pair("place", numbers[:2] if is_area else numbers)
        )
        width, height = checks.pair("an area's size", numbers[2:], 0) if is_area else (0, 0)
        return self._under((x, y, x + width, y + height))

    def _under(self, box: Box) -> list[Region]:
        def span(low: float, high: float, count: int) -> range:
            first = min(int(low) // REGION, count - 1)
            return range(first, min(max(math.ceil(high / REGION), first + 1), count))

        rows, columns = self._values.shape
        return [(x, y) for y in span(box[1], box[3], rows) for x in span(box[0], box[2], columns)]

    def _draft(self, floor: Floor, region: Region, actions: list[Action]) -> Draft:
        draft = Draft(floor, *region)
        for action in actions:
            if action.floor == floor.number:
                action.apply(Patch(draft, action.box))
        for name, values in draft.layers.items():
            draft.base[name].store.check(values)
        for placed in draft.placed:
            self._art._clip(self._art.sprite(placed.sprite))
        return draft

    def _rebuild(self, region: Region, byte: int, animate: bool) -> None:
        """Build the region anew from its base, so that the order of past changes cannot matter."""
        order = sorted(
            self._actions.get(region, {}).items(), key=lambda item: (item[1].flag, item[0])
        )
        actions = [action for _, action in order if byte >> action.flag & 1]
        drafts = [self._draft(floor, region, actions) for floor in self._floors]
        for draft in drafts:
            self._write_live(region, draft, animate)
        placed = [each for draft in drafts for each in draft.placed]
        self._refresh_scenery(region, placed, [each for draft in drafts for each in draft.changed])

    def _write_live(self, region: Region, draft: Draft, animate: bool) -> None:
        for name, layer in draft.base.items():
            store = layer.store
            if name not in draft.layers and store.live is store.values:
                continue
            store.split()
            store.fill_in(region[::-1])
            live, wanted = store.live[draft.tiles], draft.layer(name)
            if (live != wanted).any():
                if store.before_write:
                    store.before_write(store, region[::-1])
                if name == "wall" and animate:
                    lag = draft.floor._wall_lag
                    lag.values[draft.tiles] += live - wanted
                    lag.touch(region[::-1])
                    self._lagging.add((lag, region))
                live[...] = wanted
                store.touch(region[::-1])

    def _refresh_scenery(self, region: Region, wanted: list[Placed], changed: list[Change]) -> None:
        scenery, had = self._scenery, self._placed.pop(region, {})
        # A piece that the game has removed stays away until its flag is set anew.
        unwanted = (id for placed, id in had.items() if placed not in wanted)
        if gone := [id for id in unwanted if scenery.exists(id)]:
            scenery._remove_rows(scenery._table.rows(gone))
        changes = bool(changed) or region in self._changing_scenery
        self._changing_scenery.discard(region)
        for placed in dict.fromkeys(wanted):
            if placed not in had:
                sprite, x, y, turns, occludes, floor = placed
                id = scenery._place(sprite, (x, y), turns=turns, occludes=occludes, floor=floor)
                had[placed] = int(id)
            self._placed.setdefault(region, {})[placed] = had[placed]
        if changes:
            left, top = region[0] * REGION, region[1] * REGION
            scenery._override((left, top, left + REGION, top + REGION), changed)
        if changed:
            self._changing_scenery.add(region)


def _bit(flag: int) -> int:
    return 1 << checks.integer("flag", flag, 0, FLAGS - 1)
