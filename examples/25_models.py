"""A 3D model as an army. Zoom in and out: near it is a mesh, and far a sprite baked from it."""

import base64
import json
import tempfile
from pathlib import Path

import numpy as np

import isolume as iso

# A robot of boxes, written as glTF. With a file from an asset pack, start at `iso.Model.load`.
CORNERS = np.indices((2, 2, 2)).reshape(3, 8).T - (0.5, 1, 0.5)
CUBE = CORNERS[[*map(int, "013032467475045051237276026064157173")]]
TURNS = [[(np.sin(a), 0, 0, np.cos(a)) for a in (b, -b, b)] for b in (0.3, -0.3, 0.03)]
ARRAYS = [np.float32(x) for x in (CUBE, [[0], [0.35], [0.7]], *TURNS)]
PAINTS = {"steel": (0.6, 0.6, 0.65), "team": (1, 1, 1), "visor": (0, 0, 0)}
# Each box hangs from its top: its paint, where that is, and its size.
BOXES = [(0, (x, 0.5, 0), (0.17, 0.5, 0.2)) for x in (0.13, -0.13)]
BOXES += [(0, (x, 0.95, 0), (0.12, 0.45, 0.14)) for x in (-0.32, 0.32)]
BOXES += [(1, (0, 1, 0), (0.5, 0.52, 0.32)), (0, (0, 1.34, 0), (0.36, 0.32, 0.32))]
BOXES += [(2, (0, 1.25, 0.15), (0.28, 0.09, 0.06))]
URIS = [f"data:;base64,{base64.b64encode(each).decode()}" for each in ARRAYS]
TYPES = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}
LIMBS = [{"sampler": n % 2, "target": {"node": n, "path": "rotation"}} for n in range(4)]
CLIPS = {"idle": ((4, 4), LIMBS[2:]), "walk": ((2, 3), LIMBS)}
file = {
    "asset": {"version": "2.0"},
    "buffers": [{"uri": URIS[n], "byteLength": x.nbytes} for n, x in enumerate(ARRAYS)],
    "bufferViews": [{"buffer": n, "byteLength": x.nbytes} for n, x in enumerate(ARRAYS)],
    "accessors": [
        {"bufferView": n, "componentType": 5126, "count": len(x), "type": TYPES[x.shape[1]]}
        for n, x in enumerate(ARRAYS)
    ],
    "materials": [
        {"name": name, "pbrMetallicRoughness": {"baseColorFactor": (*color, 1)}}
        for name, color in PAINTS.items()
    ],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": n}]} for n in range(3)],
    "nodes": [{"mesh": paint, "translation": at, "scale": size} for paint, at, size in BOXES],
    "animations": [
        {"name": name, "samplers": [{"input": 1, "output": n} for n in turns], "channels": limbs}
        for name, (turns, limbs) in CLIPS.items()
    ],
}
file["materials"][2]["emissiveFactor"] = (1, 0.6, 0.1)
with tempfile.TemporaryDirectory() as folder:
    (path := Path(folder, "robot.gltf")).write_text(json.dumps(file))
    robot = iso.Model.load(path, scale=1.2, team_color="team")

world = iso.World(48, 48, seed=1)
world.map.ground[:], world.hour = world.art.texture("sand"), 16
places, teams = world.random.uniform(10, 38, (150, 2)), world.random.integers(4, size=150)
world.units.wander(world.units.spawn(iso.UnitKind(sprite=robot, speed=1.5), places, teams))
world.advance(2)
iso.run(world)
