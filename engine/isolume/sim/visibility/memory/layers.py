"""The memory of layers: the old values of each region that is written (copy on write)."""

from collections import defaultdict
from typing import Any

import numpy as np

from isolume.core import checks
from isolume.core.arrays import Array, Mask
from isolume.core.layer import REGION, Store
from isolume.core.state import like
from isolume.maps.map import Map
from isolume.sim.visibility.memory.tiles import block_index, differing, read_blocks


def remembered_stores(map: Map) -> dict[str, tuple[Store, int]]:
    """Return by name the store and the floor of each layer that is remembered."""
    floors = {x.store: floor.number for floor in map._floors for x in floor.layers.values()}
    floors |= {layer.tile.store: layer.floor for layer in map.image_layers}
    stores = {name: layer.store for name, layer in map._all_layers().items()}
    return {name: (x, floors[x]) for name, x in stores.items() if x.spec.replicated}


class LayerMemory:
    """One team's old blocks. A region that has none is as the team last saw it."""

    def __init__(self) -> None:
        self._blocks: dict[Store, dict[int, Array]] = defaultdict(dict)

    def keep(self, store: Store, regions: Array) -> bool:
        """Copy regions that are about to be written, and return whether any had no copy yet."""
        kept = self._blocks[store]
        if new := [region for region in regions.tolist() if region not in kept]:
            kept.update(zip(new, read_blocks(store, np.array(new)), strict=True))
        return bool(new)

    def regions_of(self, store: Store, among: Mask | None = None) -> Array:
        """Return the regions of a store that have an old block, or those of them in a mask."""
        regions = np.fromiter(self._blocks.get(store, ()), np.int64)
        return regions if among is None else regions[among.take(regions)]

    def mark(self, regions: Mask) -> None:
        """Mark the regions in which any layer has an old block."""
        for store in self._blocks:
            regions.flat[self.regions_of(store)] = True

    def recall(self, store: Store, regions: Array, seen: Mask | None) -> Array:
        """Return blocks as the team knows them. `seen` is the [y, x] mask of its sight now."""
        blocks, kept = read_blocks(store, regions), self._blocks.get(store, {})
        if held := [n for n, region in enumerate(regions.tolist()) if region in kept]:
            old = np.array([kept[region] for region in regions[held].tolist()])
            if seen is not None:
                old = np.where(seen[block_index(seen.shape, regions[held])], blocks[held], old)
            blocks[held] = old
        return blocks

    def hides_any(self, map: Map, seen: Mask) -> bool:
        """Return whether any tile that is out of sight is other than it is remembered."""
        return any(
            differing(self.recall(store, regions, seen[floor]), read_blocks(store, regions)).any()
            for store, floor in remembered_stores(map).values()
            if len(regions := self.regions_of(store))
        )

    def refresh(self, map: Map, seen: Mask, among: Mask) -> Array:
        """Take in the tiles that are seen, in a mask of regions. Returns those that change."""
        changed = [np.zeros(0, np.int64)]
        if any(self._blocks.values()):
            floors = dict(remembered_stores(map).values())
            for store in self._blocks.keys() - floors.keys():
                del self._blocks[store]
            for store, kept in self._blocks.items():
                if len(regions := self.regions_of(store, among)):
                    old = np.array([kept[region] for region in regions.tolist()])
                    new = self.recall(store, regions, seen[floors[store]])
                    is_true = ~differing(new, read_blocks(store, regions))
                    is_new = differing(old, new) | is_true
                    kept.update(zip(regions[is_new].tolist(), new[is_new], strict=True))
                    for region in regions[is_true].tolist():
                        del kept[region]
                    changed.append(regions[is_new])
        return np.concatenate(changed)

    def dump(self, map: Map) -> dict[str, tuple[Array, Array]]:
        """Return by layer the regions that differ from the map, and their blocks."""
        found = {}
        for name, (store, _) in remembered_stores(map).items():
            if store.spec.saved and len(regions := np.sort(self.regions_of(store))):
                old = self.recall(store, regions, None)
                if (differs := differing(old, read_blocks(store, regions))).any():
                    found[name] = regions[differs], old[differs]
        return found

    def load(self, map: Map, dump: dict[str, Any]) -> None:
        """Validate and take in what `dump` gave."""
        for name, (regions, blocks) in dump.items():
            store, _ = checks.choice("remembered layer", name, remembered_stores(map))
            like("remembered regions", regions, np.zeros(0, np.int64))
            checks.within("a region is off the map", regions, 0, store.versions.size - 1)
            like("remembered tiles", blocks, np.zeros((0, REGION, REGION), store.live.dtype))
            store.check(blocks)
            self._blocks[store] = dict(zip(regions.tolist(), blocks, strict=True))
