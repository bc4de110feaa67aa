"""Writes small glTF files, whose poses and pictures can be worked out by hand."""

import base64
import io
import json
import struct

import numpy as np
from PIL import Image

COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
BOX_FACES = "013 032 467 475 045 051 237 276 026 064 157 173"
QUAD = [(-0.5, 0, 0), (0.5, 0, 0), (-0.5, 1, 0), (0.5, 1, 0)]
"""As a strip, it stands on the origin and faces +z."""
QUAD_UVS = [(0, 1), (1, 1), (0, 0), (1, 0)]


def turn(axis, degrees):
    half = np.radians(degrees) / 2
    return [*(np.eye(3)["xyz".index(axis)] * np.sin(half)).tolist(), float(np.cos(half))]


class Gltf:
    def __init__(self):
        self.json, self.data = {"asset": {"version": "2.0"}}, b""

    def add(self, kind, **record):
        self.json.setdefault(kind, []).append(record)
        return len(self.json[kind]) - 1

    def view(self, data, **more):
        start, self.data = len(self.data), self.data + data + bytes(-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(data), **more)

    def accessor(self, values, dtype="f4", **more):
        values = np.array(values, dtype).reshape(len(values), -1)
        shape = {"count": len(values), "type": TYPES[values.shape[1]]}
        view = self.view(values.tobytes())
        return self.add(
            "accessors", bufferView=view, componentType=COMPONENTS[dtype], **shape | more
        )

    def texture(self, pixels, **sampler):
        Image.fromarray(np.array(pixels, np.uint8)).save(file := io.BytesIO(), "PNG")
        image = self.add("images", bufferView=self.view(file.getvalue()))
        return {
            "index": self.add("textures", source=image, sampler=self.add("samplers", **sampler))
        }

    def material(self, color=(1, 1, 1), texture=None, lit=False, **more):
        """It is unlit by default, so that its colour is the one that is drawn."""
        base = {"baseColorFactor": [*color, 1][:4]} | (
            {"baseColorTexture": texture} if texture else {}
        )
        extensions = {} if lit else {"KHR_materials_unlit": {}}
        return self.add("materials", pbrMetallicRoughness=base, extensions=extensions, **more)

    def mesh(self, positions, attributes=(), **primitive):
        primitive["attributes"] = {"POSITION": self.accessor(positions)} | dict(attributes)
        return self.add("meshes", primitives=[primitive])

    def quad(self, material=0, attributes=(), **primitive):
        uvs = {"TEXCOORD_0": self.accessor(QUAD_UVS)}
        return self.mesh(QUAD, uvs | dict(attributes), mode=5, material=material, **primitive)

    def box(self, low, high, material):
        corners = np.where(np.indices((2, 2, 2)).reshape(3, 8).T, high, low)
        indices = self.accessor([int(each) for each in BOX_FACES.replace(" ", "")], "u2")
        return self.mesh(corners, indices=indices, material=material)

    def node(self, **record):
        return self.add("nodes", **record)

    def clip(self, name, *channels):
        """Each channel is (node, path, times, values), and perhaps an interpolation."""
        samplers = [
            {"input": self.accessor(times), "output": self.accessor(values)}
            | ({"interpolation": how[0]} if how else {})
            for _, _, times, values, *how in channels
        ]
        targets = [
            {"sampler": n, "target": {"node": node, "path": path}}
            for n, (node, path, *_) in enumerate(channels)
        ]
        self.add("animations", name=name, samplers=samplers, channels=targets)

    def write(self, path, buffer=None):
        """A .gltf has its data in a URI, unless `buffer` names a file for it."""
        record = {"byteLength": len(self.data)}
        if path.suffix == ".gltf":
            record["uri"] = buffer or "data:;base64," + base64.b64encode(self.data).decode()
            if buffer:
                (path.parent / buffer).write_bytes(self.data)
        text = json.dumps({"buffers": [record]} | self.json).encode()
        if path.suffix == ".glb":
            text += b" " * (-len(text) % 4)
            body = struct.pack("<I4s", len(text), b"JSON") + text
            body += struct.pack("<I4s", len(self.data), b"BIN\0") + self.data
            text = struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body
        path.write_bytes(text)
        return path


def block(color=(1, 0, 0), low=(-0.25, 0, -0.25), high=(0.25, 1.5, 0.25), **material):
    file = Gltf()
    file.node(name="block", mesh=file.box(low, high, file.material(color, **material)))
    return file


def robot(lit=False):
    """A red body, a blue nose toward +z, and a green arm that hangs from "shoulder" at its left.

    "Raise" lifts the arm sideways in one second. In "Up" it stays raised.
    """
    file = Gltf()
    red, green, blue = (
        file.material(color, lit=lit, name=name)
        for name, color in (("paint", (1, 0, 0)), ("steel", (0, 1, 0)), ("glass", (0, 0, 1)))
    )
    hand = file.node(name="hand", translation=[0, -0.8, 0])
    arm = file.box((-0.1, -0.8, -0.1), (0.1, 0, 0.1), green)
    shoulder = file.node(name="shoulder", mesh=arm, translation=[0.4, 1.2, 0], children=[hand])
    nose = file.node(name="nose", mesh=file.box((-0.1, 1, 0.3), (0.1, 1.2, 0.7), blue))
    body = file.box((-0.3, 0, -0.3), (0.3, 1.5, 0.3), red)
    file.node(name="body", mesh=body, children=[shoulder, nose])
    down, up = turn("z", 0), turn("z", 90)
    file.clip("Idle", (shoulder, "rotation", [0], [down]))
    file.clip("Raise", (shoulder, "rotation", [0, 1], [down, up]))
    file.clip("Up", (shoulder, "rotation", [0], [up]))
    file.clip("Walk", (shoulder, "rotation", [0, 0.2, 0.4], [turn("x", a) for a in (40, -40, 40)]))
    return file


def everything():
    """A strip that is skinned, morphed, textured and sparse, and a clip that moves it all."""
    file = Gltf()
    moved = {"KHR_texture_transform": {"offset": [0.5, 0], "rotation": 1, "scale": [2, 2]}}
    texture = file.texture(np.full((2, 2, 4), 200), wrapS=33648) | {"extensions": moved}
    material = file.material(
        texture=texture,
        lit=True,
        normalTexture=texture,
        emissiveTexture=texture,
        emissiveFactor=[1, 0, 0],
        alphaMode="MASK",
    )
    sparse = {
        "count": 1,
        "indices": {"bufferView": file.view(b"\3"), "componentType": 5121},
        "values": {"bufferView": file.view(np.float32([1, 0, 0]).tobytes())},
    }
    target = file.add("accessors", componentType=5126, count=4, type="VEC3", sparse=sparse)
    attributes = {
        "JOINTS_0": file.accessor([(0, 1, 0, 0)] * 4, "u1"),
        "WEIGHTS_0": file.accessor(
            [(255, 0, 0, 0)] * 2 + [(0, 255, 0, 0)] * 2, "u1", normalized=True
        ),
        "COLOR_0": file.accessor([(1, 1, 1)] * 4),
        "NORMAL": file.accessor([(0, 0, 1)] * 4),
    }
    indices = file.accessor(range(4), "u1")
    mesh = file.quad(material, attributes, targets=[{"POSITION": target}], indices=indices)
    tip = file.node(name="tip", translation=[0, 0.5, 0])
    root = file.node(name="root", children=[tip])
    binds = np.tile(np.eye(4), (2, 1, 1))
    binds[1, 3, 1] = -0.5
    skin = file.add("skins", joints=[root, tip], inverseBindMatrices=file.accessor(binds))
    strip = file.node(mesh=mesh, skin=skin, translation=[9, 9, 9])
    file.add("scenes", nodes=[root, strip])
    file.clip(
        "",
        (tip, "rotation", [0, 1], [turn("z", 0), turn("z", 90)]),
        (strip, "weights", [0, 1], [0, 1]),
    )
    return file
