"""The clips of a glTF file, as tracks of keyframes that can be sampled at any times."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from isolume.art.models import schema
from isolume.art.models.document import Accessors, Document, finite, item
from isolume.art.models.files import check_limit
from isolume.core.arrays import Array
from isolume.core.errors import Error

MAX_CLIPS, MAX_CHANNELS, MAX_SECONDS = 1024, 1 << 18, 3600
PATH_WIDTHS = {"translation": 3, "rotation": 4, "scale": 3, "weights": 1}


class Track(NamedTuple):
    """The keyframes of one property of all the nodes that have theirs at the same times."""

    path: str
    """"translation", "rotation", "scale" or "weights"."""
    interpolation: str
    nodes: Array
    times: Array
    values: Array
    """[key, node, component]. A cubic spline has three for each key: tangent, value, tangent."""

    def at(self, times: Array) -> Array:
        """Return the values at some times, as [time, node, component]."""
        keys, values = self.times, self.values
        before = (np.searchsorted(keys, times + 1e-6, "right") - 1).clip(0)
        after = np.minimum(before + 1, len(keys) - 1)
        if self.interpolation == "STEP":
            return values[before]  # type: ignore[no-any-return]
        span = (keys[after] - keys[before]).astype(float)[:, None, None]
        share = ((times - keys[before])[:, None, None] / np.maximum(span, 1e-9)).clip(0, 1)
        if self.interpolation == "CUBICSPLINE":
            start, end = values[3 * before + 1], values[3 * after + 1]
            return _hermite(
                start, values[3 * before + 2] * span, end, values[3 * after] * span, share
            )
        if self.path == "rotation":
            return _slerp(values[before], values[after], share)
        return values[before] + (values[after] - values[before]) * share  # type: ignore[no-any-return]


class Keyframes(NamedTuple):
    """One clip."""

    tracks: tuple[Track, ...] = ()
    duration: float = 0.0

    @property
    def has_steps(self) -> bool:
        """Whether anything in it jumps from one value to another."""
        return any(
            each.interpolation == "STEP" and (each.values != each.values[0]).any()
            for each in self.tracks
        )


def read_clips(document: Document) -> dict[str, Keyframes]:
    """Return the clips by name. One with no name is "animation_N", and a second "run" "run_2"."""
    animations, accessors = document.gltf.animations, Accessors(document)
    check_limit("animations", len(animations), MAX_CLIPS)
    check_limit("animation channels", sum(len(each.channels) for each in animations), MAX_CHANNELS)
    clips: dict[str, Keyframes] = {}
    for number, animation in enumerate(animations):
        name = wanted = animation.name or f"animation_{number}"
        copies = 1
        while name in clips:
            copies += 1
            name = f"{wanted}_{copies}"
        tracks = _tracks(document.gltf, accessors, animation)
        clips[name] = Keyframes(tracks, max([0.0, *(float(each.times[-1]) for each in tracks)]))
    return clips


def _tracks(gltf: schema.Gltf, accessors: Accessors, clip: schema.Animation) -> tuple[Track, ...]:
    alike = defaultdict[tuple[str, str, int, int], dict[int, Array]](dict)
    for channel in clip.channels:
        node, path = channel.target.node, channel.target.path
        if node is not None and path in PATH_WIDTHS:  # an extension may animate other things
            item("node", gltf.nodes, node)
            sampler = item("animation sampler", clip.samplers, channel.sampler)
            values = accessors.floats(sampler.output, PATH_WIDTHS[path])
            alike[path, sampler.interpolation, sampler.input, len(values)][node] = values
    tracks = []
    for (path, interpolation, times_index, count), by_node in alike.items():
        times = finite("the times of an animation", accessors.floats(times_index, 1)[:, 0])
        if abs(times).max() > MAX_SECONDS or (times[1:] < times[:-1]).any():
            raise Error(f"the times of an animation must rise, to at most {MAX_SECONDS} s")
        keys = len(times) * (3 if interpolation == "CUBICSPLINE" else 1)
        if count % keys or (count != keys and path != "weights"):
            raise Error(f"an animation has {count} values for {len(times)} times")
        values = np.array(list(by_node.values())).reshape(len(by_node), keys, -1).swapaxes(0, 1)
        finite("the values of an animation", values)
        tracks.append(Track(path, interpolation, np.array(list(by_node)), times, values))
    return tuple(tracks)


def _hermite(start: Array, leaving: Array, end: Array, arriving: Array, t: Array) -> Array:
    eased = t * t * (3 - 2 * t)
    tangents = t * (1 - t) * ((1 - t) * leaving - t * arriving)
    return start + (end - start) * eased + tangents  # type: ignore[no-any-return]


def _slerp(start: Array, end: Array, t: Array) -> Array:
    """Interpolate quaternions the short way round. The result is not normalised."""
    cosine = (start * end).sum(axis=-1, keepdims=True, dtype=float)
    angle = np.maximum(np.arccos(np.minimum(abs(cosine), 1)), 1e-6)
    toward = np.sin(t * angle) * np.where(cosine < 0, -1, 1)
    return (start * np.sin((1 - t) * angle) + end * toward) / angle  # type: ignore[no-any-return]
