"""Hot reloading of models: all that shows one takes the new one when its files are saved."""

import numpy as np

from isolume.art.artwork import Artwork, Origin
from isolume.core.errors import Error, report
from isolume.core.reading import Sources
from isolume.core.schema import NONE
from isolume.sim.world import World


class ArtWatcher:
    """Polls the files of a game's models for changes."""

    def __init__(self) -> None:
        self._seen: dict[Artwork, Sources] = {}

    def update(self, world: World) -> None:
        """Reload, in every level, the models whose files have changed."""
        levels = world.levels.values()
        newer = {each._digest for level in levels for each in level.art._reloaded.values()}
        newer -= {digest for level in levels for digest in level.art._reloaded}
        used = {each for level in levels for each in level.art._sprites}
        before, self._seen = self._seen, {}
        for art in used:
            if (origin := art._origin) and art._digest not in newer:
                self._seen[art] = now = origin.sources.now()
                # Waiting until two polls agree lets an exporter finish writing.
                if now != origin.sources and now == before.get(art):
                    origin.sources.update(now)
                    _reload(world, art, origin)


def _reload(world: World, art: Artwork, origin: Origin) -> None:
    try:
        if world._journal.recording:
            raise Error("a model cannot be loaded again while a replay is being recorded")
        fresh = origin.load()
        origin.sources.update(fresh._origin.sources if fresh._origin else {})
        for level in world.levels.values():
            _replace(level, art, fresh)
    except Error as error:
        report(Error(f"{error}; the last good model stays"))


def _replace(level: World, first: Artwork, fresh: Artwork) -> None:
    """Point the clips of a model, as it was last loaded, at those of the same names in another."""
    art, store = level.art, level._unit_store
    old, numbers = art.sprite(first), np.r_[np.arange(len(art._clips)), NONE]
    for clip, (sprite, _) in enumerate(list(art._clips)):
        if sprite._worn_by(None, "")._same_as(old):
            name = art._name_of(clip)
            numbers[clip] = art._clip(fresh, name if name in fresh.animations else None)
    art._reloaded[first._digest] = fresh
    tables = store.table, level.projectiles._table, level._remains.bodies, level.map.scenery._table
    for table in tables:
        for name in table.names(lambda spec: spec.refers_to == "clips"):
            if table.uses(name):
                table.write(name, np.arange(table.used), numbers[table[name]])
    store.refit_gear(store.table.living_rows())
    store.buildings.settle_all()
