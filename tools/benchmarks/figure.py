"""Writes a walking figure as a glTF file, with as many joints and triangles as a typical knight."""

import base64
import io
import json
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

JOINTS_IN_A_LIMB, RINGS, SIDES = 8, 36, 20
LIMBS = (
    # Where it starts, its length along y, its radius, and the radians by which it swings.
    ((0, 0.55, 0), 0.75, 0.22, 0.1),
    ((0.1, 0.6, 0), -0.6, 0.09, 0.6),
    ((-0.1, 0.6, 0), -0.6, 0.09, -0.6),
    ((0.28, 1, 0), -0.5, 0.07, -0.6),
    ((-0.28, 1, 0), -0.5, 0.07, 0.6),
)
COMPONENTS = {"uint16": 5123, "float32": 5126}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


def write_figure(path: Path) -> Path:
    """It has 41 joints, 7,000 triangles, a texture, and the clips "idle" and "walk"."""
    file: dict[str, Any] = {"buffers": [], "bufferViews": [], "accessors": []}

    def accessor(values: Any, dtype: str = "float32") -> int:
        array, number = np.array(values, dtype).reshape(len(values), -1), len(file["accessors"])
        file["buffers"].append({"uri": _uri(array.tobytes()), "byteLength": array.nbytes})
        file["bufferViews"].append({"buffer": number, "byteLength": array.nbytes})
        shape = {"count": len(array), "type": TYPES[array.shape[1]]}
        file["accessors"].append({"bufferView": number, "componentType": COMPONENTS[dtype]} | shape)
        return number

    ring, side = np.indices((RINGS, SIDES)).reshape(2, -1)
    along, around = ring / (RINGS - 1), side / SIDES * 2 * np.pi
    normals = np.c_[np.sin(around), 0 * around, np.cos(around)]
    here, beside = (ring * SIDES + (side + n) % SIDES for n in (0, 1))
    quads = np.c_[here, beside, beside + SIDES, here, beside + SIDES, here + SIDES][:-SIDES]
    joint, share = np.divmod(along * (JOINTS_IN_A_LIMB - 1.001), 1)
    nodes: list[dict[str, Any]] = [{"name": "root", "children": []}]
    places, swings, positions, joints, indices = [np.zeros(3)], [0.05], [], [], []
    for number, (start, length, radius, swing) in enumerate(LIMBS):
        first, step = len(nodes), np.array([0, length / JOINTS_IN_A_LIMB, 0])
        for n in range(JOINTS_IN_A_LIMB):
            nodes[first + n - 1 if n else 0].setdefault("children", []).append(first + n)
            nodes.append({"name": f"joint {first + n}", "translation": [*(step if n else start)]})
            places.append(start + step * n)
            swings.append(swing * (0.05 if n else 1))
        bulge = radius * np.sin(along * np.pi).clip(0)[:, None] ** 0.3
        positions.append(start + np.outer(along, (0, length, 0)) + normals * bulge)
        joints.append(np.c_[first + joint, first + joint + 1, 0 * joint, 0 * joint])
        indices.append(quads.ravel()[:: int(np.sign(length))] + number * len(ring))
    attributes = {
        "POSITION": accessor(np.concatenate(positions)),
        "NORMAL": accessor(np.tile(normals, (len(LIMBS), 1))),
        "TEXCOORD_0": accessor(np.tile(np.c_[side / SIDES, along], (len(LIMBS), 1))),
        "JOINTS_0": accessor(np.concatenate(joints), "uint16"),
        "WEIGHTS_0": accessor(
            np.tile(np.c_[1 - share, share, 0 * share, 0 * share], (len(LIMBS), 1))
        ),
    }
    binds = np.tile(np.eye(4), (len(nodes), 1, 1))
    binds[:, 3, :3] = np.negative(places)
    times, animations = np.linspace(0, 1, 31), []
    for name, strength in ("idle", 0.1), ("walk", 1):
        halves = np.outer(swings, np.sin(times * 2 * np.pi)) * strength / 2
        turns = np.stack([np.sin(halves), 0 * halves, 0 * halves, np.cos(halves)], axis=2)
        keys = accessor(times)
        samplers = [{"input": keys, "output": accessor(each)} for each in turns]
        targets = ({"node": n, "path": "rotation"} for n in range(len(nodes)))
        channels = [{"sampler": n, "target": each} for n, each in enumerate(targets)]
        animations.append({"name": name, "samplers": samplers, "channels": channels})
    Image.linear_gradient("L").convert("RGB").save(picture := io.BytesIO(), "PNG")
    triangles = accessor(np.concatenate(indices), "uint16")
    file |= {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [len(nodes) + 1]}],
        "nodes": [*nodes, {"mesh": 0, "skin": 0}, {"name": "rig", "children": [0, len(nodes)]}],
        "skins": [{"joints": [*range(len(nodes))], "inverseBindMatrices": accessor(binds)}],
        "meshes": [
            {"primitives": [{"attributes": attributes, "indices": triangles, "material": 0}]}
        ],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0}],
        "images": [{"uri": _uri(picture.getvalue(), "image/png")}],
        "animations": animations,
    }
    path.write_text(json.dumps(file))
    return path


def _uri(data: bytes, kind: str = "application/octet-stream") -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"
