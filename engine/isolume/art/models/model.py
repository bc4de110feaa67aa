"""`Model`: a glTF file as art, with the same face to the simulation as a sprite."""

import hashlib
import math
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from isolume.art.animation import Animation
from isolume.art.artwork import Artwork, Origin
from isolume.art.images import digest_of
from isolume.art.models import options
from isolume.art.models.assembly import assemble, part_names
from isolume.art.models.document import Document
from isolume.art.models.files import Files, named_paths, read_files
from isolume.art.models.keyframes import Keyframes
from isolume.art.models.mesh import Mesh
from isolume.art.models.skeleton import Skeleton
from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.errors import Error
from isolume.core.reading import FileCache, Sources, blaming

FRAME_RATE = 30
"""The frames in a second of a model's animations, by which a `cue` is counted."""
POSE_RATE = 60
"""The poses in a second that are kept of a clip. The GPU interpolates between them."""
MAX_POSED_NODES = 1 << 17
"""The limit on a clip's poses times its nodes. A longer clip has fewer poses in a second."""
FURTHEST = 250
"""The most tiles that a model may reach from its origin."""
_ANGLES = np.linspace(-math.pi / 2, math.pi / 2, 33)


class Poses(NamedTuple):
    """A clip, sampled at even times."""

    rows: Array
    """float32 [pose, row, 4]: the top three rows of each bone's matrix, then the morph weights."""
    rate: float
    """Poses in a second."""
    has_steps: bool
    """Whether it jumps, so that its poses must not be interpolated."""


class _Asset:
    """A parsed file, which all the models that are made from it share."""

    def __init__(self, files: Files, digest: str) -> None:
        self.files, self.digest = files, digest
        self.document = Document(files)
        self.skeleton = Skeleton(self.document)


@dataclass(frozen=True, eq=False, kw_only=True)
class Model(Artwork):
    """A 3D model. `Model.load` makes one, and it goes wherever a `Sprite` does.

    Its origin is a unit's position, its +z the heading and its +y up.
    """

    scale: float
    """Tiles for each unit of the file."""
    footprint: checks.Pair
    """The ground that it covers, in tiles, along its x and its z."""
    height: float
    """How tall it is, in tiles."""
    deck: float | None
    """The height of a top that can be walked on, if it has one."""
    team_color: bool
    """Whether any of it takes the team's colour."""
    _files: Files = field(repr=False)
    _aliases: dict[str, str] = field(repr=False)
    _once: tuple[str, ...] = field(repr=False)
    _hidden: tuple[str, ...] = field(repr=False)
    _team_parts: tuple[str, ...] = field(repr=False)
    _slots: dict[str, str] = field(repr=False)
    _wearer: "Model | None" = field(default=None, repr=False)
    """As gear: the model whose animations it follows, on the bone called `_bone`."""
    _bone: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        """Parse and check all of it, since the fields may come from a world file or a server."""
        with np.errstate(all="ignore"):
            asset = self._asset
            vars(self).update(
                scale=checks.number("scale", self.scale, 1e-6, 1e6),
                deck=None if self.deck is None else checks.number("deck", self.deck, 0, FURTHEST),
                team_color=checks.boolean("team_color", self.team_color),
                _files=asset.files,
                _aliases=options.name_map("animations", self._aliases),
                _once=tuple(sorted(options.names("once", self._once))),
                _hidden=tuple(sorted(options.names("hide", self._hidden))),
                _team_parts=tuple(sorted(options.names("team_color", self._team_parts))),
                _slots=options.name_map("slots", self._slots),
            )
            for bone in self._slots.values():
                checks.choice("bone", bone, asset.skeleton.names)
            if self._wearer is not None:
                if checks.instance("a wearer", self._wearer, Model)._wearer:
                    raise Error("gear cannot wear gear")
                checks.choice("bone", self._bone, self._wearer._asset.skeleton.names)
            self._measure()

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle its fields alone, and none of what is derived from them."""
        return partial(Model, **{name: vars(self)[name] for name in self.__dataclass_fields__}), ()

    def _measure(self) -> None:
        """Check its size, and take a footprint and a height from its first pose if it has none."""
        matrices, weights = self._pose(self._default_animation, np.zeros(1))
        places = self._mesh.positions(matrices[0], weights[0])
        if not abs(places).max() < FURTHEST:
            raise Error(f"it reaches over {FURTHEST} tiles from its origin: give a smaller scale")
        wide, _, deep = np.minimum(2 * abs(places).max(axis=0), FURTHEST).round(2).tolist()
        footprint = (wide, deep) if self.footprint is None else self.footprint
        height = max(places[:, 1].max().round(2), 0) if self.height is None else self.height
        vars(self).update(
            footprint=checks.pair("footprint", footprint, 0, FURTHEST),
            height=checks.number("height", height, 0, FURTHEST),
        )

    @staticmethod
    def load(
        path: str | os.PathLike[str],
        *,
        scale: float = 1,
        animations: Mapping[str, str] | None = None,
        once: str | Iterable[str] = (),
        hide: str | Iterable[str] = (),
        team_color: bool | str | Iterable[str] = False,
        slots: Mapping[str, str] | None = None,
        footprint: checks.Pair | None = None,
        height: float | None = None,
        deck: float | None = None,
    ) -> "Model":
        """Load a .glb or .gltf file. docs/models.md describes each option.

        `animations` gives more names to its clips, as in `{"walk": "Walking_A"}`, and those in
        `once` stop at their end. `hide` and `team_color` name `parts`. `slots` says which of its
        `bones` carries the gear in each slot, as in `{"weapon": "hand.r"}`.
        """
        is_magenta = isinstance(team_color, bool | np.bool_)
        team_parts = () if is_magenta else options.names("team_color", team_color)
        return _read(
            checks.path(path),
            scale=scale,
            footprint=footprint,
            height=height,
            deck=deck,
            team_color=team_color if is_magenta else bool(team_parts),
            _aliases=options.name_map("animations", animations),
            _once=options.names("once", once),
            _hidden=options.names("hide", hide),
            _team_parts=team_parts,
            _slots=options.name_map("slots", slots),
        )

    @cached_property
    def animations(self) -> Mapping[str, Animation]:
        """Its animations by name, each with 30 frames in a second."""
        if self._wearer:
            return {name: replace(each) for name, each in self._wearer.animations.items()}
        for name in self._once:
            checks.choice("animation", name, self._clips)
        found = {}
        for name, clip in self._clips.items():
            frames = min(max(round(clip.duration * FRAME_RATE), 1), 4096)
            found[name] = Animation(
                range(frames),
                frames / clip.duration if clip.duration > 0.001 else FRAME_RATE,
                loop=not {name, self._aliases.get(name)} & {*self._once} and name != "death",
            )
        return found

    @property
    def parts(self) -> list[str]:
        """The names of its meshes' nodes and of its materials, for `hide` and `team_color`."""
        return part_names(self._asset.document, self._asset.skeleton)

    @property
    def bones(self) -> list[str]:
        """The names of all its nodes. Gear can ride on any of them."""
        names = self._asset.skeleton.names
        return sorted(names, key=names.__getitem__)

    @cached_property
    def _asset(self) -> _Asset:
        files = checks.instance("a model's files", self._files, dict)
        digest = digest_of([(uri, hashlib.sha256(files[uri]).hexdigest()) for uri in sorted(files)])
        return _ASSETS.get(digest) or _ASSETS.setdefault(digest, _Asset(files, digest))

    @cached_property
    def _mesh(self) -> Mesh:
        return assemble(self._asset.document, self._asset.skeleton, self._hidden, self._team_parts)

    @cached_property
    def _clips(self) -> dict[str, Keyframes]:
        """The file's clips, and then the other names for them."""
        clips = self._asset.skeleton.clips or {"idle": Keyframes()}
        aliases = options.guessed_aliases(clips) | self._aliases
        return clips | {name: checks.choice("animation", to, clips) for name, to in aliases.items()}

    @cached_property
    def _digest(self) -> str:
        """A hash of its content, by which equal models are found."""
        parts = {each.name: getattr(self, each.name) for each in fields(self)}
        parts |= {"_files": self._asset.digest, "_wearer": self._wearer and self._wearer._digest}
        return digest_of(parts)

    @cached_property
    def _glows(self) -> bool:
        return any(any(surface.material.emission) for surface in self._mesh.surfaces)

    @cached_property
    def _cache(self) -> dict[object, Any]:
        return {}

    @property
    def _origin(self) -> Origin | None:
        return self._cache.get("origin")

    def _worn_by(self, wearer: Artwork | None, slot: str) -> "Model":
        """Return this as gear that rides on the bone of a slot, if the wearer has such a bone."""
        gear = self._unworn
        if not isinstance(wearer, Model):
            return gear
        if (bone := wearer._slots.get(slot, slot)) not in wearer._asset.skeleton.names:
            return gear
        if (key := ("worn", wearer._digest, bone)) not in gear._cache:
            gear._cache[key] = worn = replace(gear, _wearer=wearer, _bone=bone)
            worn._cache["unworn"] = gear
        return gear._cache[key]  # type: ignore[no-any-return]

    @property
    def _unworn(self) -> "Model":
        if self._wearer and "unworn" not in self._cache:
            self._cache["unworn"] = replace(self, _wearer=None, _bone="")
        return self._cache.get("unworn", self)  # type: ignore[no-any-return]

    def _pose(self, animation: str, times: Array) -> tuple[Array, Array]:
        """Return its bones' matrices, which give tiles, and its morph weights at some times."""
        clips, wearer = self._clips, self._wearer
        clip = clips.get(animation) or clips.get("idle") or next(iter(clips.values()))
        own_times = times % clip.duration if animation not in clips and clip.duration else times
        matrices, weights = self._mesh.pose(self._asset.skeleton, clip, own_times)
        matrices[..., :3, :] *= self.scale
        if wearer:
            skeleton = wearer._asset.skeleton
            node = skeleton.names[self._bone]
            bone = skeleton.pose(wearer._clips[animation], times, np.array([node]))
            # A rig may be scaled as a whole. Gear keeps its own size, and grows only with a clip.
            bone[..., :3, :3] /= np.linalg.norm(skeleton.rest[node, :3, :3], axis=0).clip(1e-12)
            bone[..., :3, 3] *= wearer.scale
            matrices = bone @ matrices
        return matrices, weights

    def _sampled(self, animation: str) -> tuple[Array, Array, float]:
        """Return the matrices and weights of an animation at even times, and their rate."""
        duration = (self._wearer or self)._clips[animation].duration
        most = max(MAX_POSED_NODES // self._posed_nodes, 2)
        rate = min(POSE_RATE, (most - 1) / max(duration, 1e-3))
        times = np.minimum(np.arange(math.ceil(duration * rate) + 1) / rate, duration)
        with np.errstate(all="ignore"):
            matrices, weights = self._pose(animation, times)
        return np.nan_to_num(matrices).clip(-1e15, 1e15), weights.clip(-1e15, 1e15), rate

    @cached_property
    def _posed_nodes(self) -> int:
        """About how many matrices one pose needs."""
        mesh = self._mesh
        nodes = int(self._asset.skeleton.with_ancestors(mesh.bone_nodes.clip(0)).sum())
        own = max(nodes, len(mesh.bone_nodes), len(mesh.morph_weights))
        return own + (self._wearer._posed_nodes if self._wearer else 0)

    def _poses(self, animation: str) -> Poses:
        """Return an animation as the GPU reads it."""
        matrices, weights, rate = self._sampled(animation)
        weights = np.pad(weights, ((0, 0), (0, -weights.shape[1] % 4)))
        rows = np.hstack([matrices[:, :, :3].reshape(len(weights), -1), weights], dtype="f4")
        has_steps = (self._wearer or self)._clips[animation].has_steps
        return Poses(rows.reshape(len(rows), -1, 4), rate, has_steps)

    def _reach(self, animation: str, matrix: Array) -> Array:
        """Return the (left, top, right, bottom) that an animation may cover, at any heading.

        It is in pixels from the origin. `matrix` takes rows of (x, y, z) to (right, down, near).
        """
        if (key := ("reach", animation, matrix.tobytes())) not in self._cache:
            radii, heights = self._profile(animation).T
            wide, deep = np.linalg.norm(matrix[:2, :2], axis=0)
            right, downs = radii.max() * wide, heights * matrix[2, 1]
            top, bottom = (downs - radii * deep).min(), (downs + radii * deep).max()
            self._cache[key] = np.array([-right, top, right, bottom])
        return self._cache[key]  # type: ignore[no-any-return]

    def _profile(self, animation: str) -> Array:
        """Return the (radius, height) of the outermost points of an animation, in tiles."""
        if (key := ("profile", animation)) not in self._cache:
            x, y, z = self._mesh.hull(*self._sampled(animation)[:2]).clip(-FURTHEST, FURTHEST).T
            points = np.c_[np.hypot(x, z), y]
            outermost = [(points @ (math.cos(a), math.sin(a))).argmax() for a in _ANGLES]
            self._cache[key] = points[outermost] * 1.01
        return self._cache[key]  # type: ignore[no-any-return]


def _read(path: Path, **given: Any) -> Model:
    sources = Sources()
    with blaming(path):
        sources.add(path.absolute())
        paths = named_paths(path.absolute())
        for each in {*paths.values()} - sources.keys():
            sources.add(each)
        model = Model(_files=read_files(paths), **given)
    model._cache["origin"] = Origin(sources, partial(_read, path.absolute(), **given))
    return model


def _paths_of(path: Path) -> list[Path]:
    with suppress(Error), blaming(path):  # loading it will report the error
        return list(named_paths(path).values())
    return [path]


_ASSETS = WeakValueDictionary[str, _Asset]()
BY_PATH = FileCache[Model](
    Model.load, _paths_of, 64 << 20, lambda model: sum(map(len, model._files.values()))
)
"""Models with no options. They are cached because a game may give a path for each spawn or shot."""
