import base64
import json
import random
import struct
from urllib.parse import quote

import numpy as np
import pytest
from PIL import Image

import isolume as iso
from fuzzing import refusals
from glb import QUAD, Gltf, block, everything, robot, turn


@pytest.fixture
def load(tmp_path):
    return lambda file, **options: iso.Model.load(file.write(tmp_path / "a.glb"), **options)


def posed(model, seconds=0, animation=None):
    matrices, weights = model._pose(animation or model._default_animation, np.array([seconds]))
    return model._mesh.positions(matrices[0], weights[0])


def faces(model):
    """The normal of each triangle, by its winding."""
    a, b, c = posed(model)[model._mesh.triangles.T]
    return np.sign(np.cross(b - a, c - a)).tolist()


def test_glb_data_uris_and_files_beside_give_one_model(tmp_path):
    (tmp_path / "sub").mkdir()
    paths = [everything().write(tmp_path / name) for name in ("a.glb", "a.gltf")]
    paths.append(everything().write(tmp_path / "b.gltf", "sub/data 1.bin"))
    paths[-1].write_text(paths[-1].read_text().replace("data 1", "data%201"))
    first, *others = (posed(iso.Model.load(path), 0.3) for path in paths)
    assert all((each == first).all() for each in others)


def test_a_skin_ignores_its_own_node_and_follows_its_joints_after_morphing(load):
    model = load(everything(), scale=2)
    assert list(model.animations) == ["animation_0"]
    assert posed(model) == pytest.approx(2 * np.array(QUAD))
    bent = [(-0.5, 0, 0), (0.5, 0, 0), (-0.5, 0, 0), (-0.5, 2, 0)]
    assert posed(model, 1) == pytest.approx(2 * np.array(bent), abs=1e-6)


@pytest.mark.parametrize(
    ("how", "values", "expected"),
    [
        ("STEP", [0, 4], [0, 0, 0, 4, 4]),
        ("LINEAR", [0, 4], [0, 0, 1, 4, 4]),
        # At a quarter: 4 × 5/32, plus 2 s × (3 × 9/64 − 5 × 3/64).
        ("CUBICSPLINE", [9, 0, 3, 5, 4, 9], [0, 0, 1, 4, 4]),
    ],
)
def test_interpolations(load, how, values, expected):
    file = block(low=(0, 0, 0))
    file.clip("go", (0, "translation", [1, 3], [(x, 0, 0) for x in values], how))
    model = load(file)
    assert [posed(model, t)[0, 0] for t in (0, 1, 1.5, 3, 4)] == pytest.approx(expected)
    assert model.animations["go"].duration == pytest.approx(3)
    assert model._poses("go").has_steps == (how == "STEP")


def test_rotations_turn_evenly_and_the_short_way(load):
    file = block(low=(1, 0, 0))
    file.clip("go", (0, "rotation", [0, 1], [turn("z", 0), np.negative(turn("z", 120))]))
    assert posed(load(file), 0.25)[0] == pytest.approx((0.75**0.5, 0.5, 0), abs=1e-6)


def test_nested_nodes_matrices_and_mirrors(load):
    file = Gltf()
    child = file.node(mesh=file.quad(file.material()), scale=[-2, 1, 1], translation=[1, 0, 0])
    file.node(children=[child], matrix=[0, 0, -1, 0, 0, 1, 0, 0, 1, 0, 0, 0, 0, 3, 0, 1])
    model = load(file)
    assert posed(model)[0] == pytest.approx((0, 3, -2))
    assert faces(model) == [[1, 0, 0]] * 2


def test_a_skin_for_each_mesh_shares_its_bones_and_a_mirrored_one_keeps_its_faces(load):
    file = everything()
    for _ in range(600):
        file.json["scenes"][0]["nodes"].append(
            file.node(mesh=0, skin=file.add("skins", **file.json["skins"][0]))
        )
    file.json["nodes"][1]["scale"] = [-1, 1, 1]
    model = load(file)
    assert len(model._mesh.bone_nodes) == 3 and faces(model) == [[0, 0, 1]] * 1202


def test_interleaved_quantised_fans_and_only_the_scene(load):
    file = Gltf()
    rows = np.array([(0, 0, 0, 7), (127, 0, 0, 7), (127, 127, 0, 7), (-128, 127, 0, 7)], "i1")
    view = file.view(b"\7" * 4 + rows.tobytes(), byteStride=4)
    shape = {"componentType": 5120, "count": 4, "type": "VEC3", "normalized": True}
    attributes = {"POSITION": file.add("accessors", bufferView=view, byteOffset=4, **shape)}
    fan_and_lines = [{"attributes": attributes, "mode": mode} for mode in (6, 1)]
    file.node(mesh=file.add("meshes", primitives=fan_and_lines))
    file.node(mesh=0, translation=[5, 5, 5])
    file.add("scenes", nodes=[0])
    file.json["extensionsRequired"] = ["KHR_mesh_quantization"]
    model = load(file)
    assert posed(model).tolist() == [[0, 0, 0], [1, 0, 0], [1, 1, 0], [-1, 1, 0]]
    assert faces(model) == [[0, 0, 1]] * 2


def test_clips_keep_their_names_and_gain_the_usual_ones(load):
    file = robot()
    file.clip("Up", (1, "scale", [0, 2], [(1, 1, 1)] * 2))
    model = load(file, animations={"death": "Raise", "wave": "Up_2"}, once="Up_2")
    loops = {name: each.loop for name, each in model.animations.items()}
    assert list(loops) == "Idle Raise Up Walk Up_2 idle walk death wave".split()
    assert [name for name in loops if not loops[name]] == ["Up_2", "death", "wave"]
    assert len(model.animations["Raise"].frames) == 30


def test_parts_can_be_hidden_and_the_size_follows(load):
    whole = load(robot(), scale=2)
    assert (whole.footprint, whole.height) == ((2, 2.8), 3)
    assert whole.parts == ["shoulder", "nose", "body", "paint", "steel", "glass"]
    assert "hand" in whole.bones
    assert load(robot(), hide=["shoulder", "glass"]).footprint == (0.6, 0.6)
    assert load(robot(), footprint=(3, 1), height=9).footprint == (3, 1)


def test_every_pose_is_within_the_reach_that_culls_it(load):
    matrix = iso.Projection()._matrix()
    for model in load(robot()), load(everything()):
        for name in model.animations:
            x, y, z = np.concatenate([posed(model, t, name) for t in np.linspace(0, 1, 9)]).T
            turns = np.exp(1j * np.linspace(0, 7, 50))[:, None] * (x + 1j * z)
            pixels = np.c_[turns.real.ravel(), turns.imag.ravel(), np.tile(y, 50)] @ matrix[:, :2]
            reach, tight = model._reach(name, matrix), np.r_[pixels.min(0), pixels.max(0)]
            assert (reach[:2] <= tight[:2]).all() and (tight[2:] <= reach[2:]).all()
            assert reach[2] < 2.2 * tight[2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hide": "nse"}, "no part is called 'nse'; did you mean 'nose'"),
        ({"hide": "body"}, "shows no triangles"),
        ({"team_color": [3]}, "team_color"),
        ({"animations": {"walk": "Wlk"}}, "did you mean 'Walk'"),
        ({"animations": ["Walk"]}, "animations"),
        ({"once": "fly"}, "no animation is called 'fly'"),
        ({"slots": {"weapon": "hnd"}}, "did you mean 'hand'"),
        ({"scale": 0}, "scale"),
        ({"scale": 1000}, "give a smaller scale"),
        ({"footprint": 3}, "footprint"),
    ],
)
def test_bad_options_are_named(load, options, message):
    with pytest.raises(iso.Error, match=message):
        load(robot(), **options)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("extensionsRequired", ["KHR_draco_mesh_compression"], "KHR_draco_mesh_compression"),
        ("asset version", "1.0", "only version 2"),
        ("nodes 0 children", [1], "its own ancestor"),
        ("nodes 2 children", [0], "two parents"),
        ("nodes 2 mesh", 7, "mesh 7, and has only 1"),
        ("skins 0 joints", [1], "skin 0 has 1 joints"),
        ("accessors 7 count", 2**30, "vertices, past the limit"),
        ("accessors 0 count", 2**30, "not of the same length"),
        ("accessors 9 count", 2**30, "past the limit"),
        ("accessors 7 byteOffset", 4, "does not fit in its buffer view"),
        ("accessors 7 type", "VEC2", "does not suit"),
        ("accessors 5 bufferView", 4, "indices below 4"),
        ("accessors 0 sparse indices bufferView", 0, "sparse index"),
        ("bufferViews 0 byteLength", 10**6, "past the end"),
        ("bufferViews 0 byteLength", 40, "image 0"),
    ],
)
def test_damage_is_named(load, path, value, message):
    file = everything()
    *keys, last = (int(key) if key.isdigit() else key for key in path.split())
    record = file.json
    for key in keys:
        record = record[key]
    record[last] = value
    with pytest.raises(iso.Error, match=f"a.glb: .*{message}"):
        load(file)


def test_a_small_file_cannot_ask_for_much(load):
    file = block()
    file.json["accessors"][1] = {"componentType": 5126, "count": 600_000, "type": "VEC3"}
    file.node(mesh=0)
    with pytest.raises(iso.Error, match="vertices, past the limit"):
        load(file)
    file = block()
    for child in range(300):
        file.node(children=[child])
    with pytest.raises(iso.Error, match="levels of nodes"):
        load(file)
    file = Gltf()
    file.node(mesh=file.quad(file.material(texture=file.texture(np.zeros((1, 9000, 4))))))
    with pytest.raises(iso.Error, match="8192"):
        load(file)


def test_a_model_names_no_file_outside_its_folder_and_no_url(tmp_path):
    (folder := tmp_path / "model").mkdir()
    path = block().write(folder / "a.gltf", "../outside.bin")
    (folder / "link.bin").symlink_to(outside := tmp_path / "outside.bin")
    document = json.loads(path.read_text())
    names = "../outside.bin", "..%2Foutside.bin", "..\\outside.bin", "link.bin", str(outside)
    for uri in *names, outside.as_uri(), "C:/a.bin", "a%00.bin", "https://example.invalid/a.bin":
        document["buffers"][0]["uri"] = uri
        path.write_text(json.dumps(document))
        with pytest.raises(iso.Error, match="only files in its own folder tree"):
            iso.Model.load(path)


def test_only_the_picture_formats_of_gltf_are_decoded(tmp_path):
    Image.new("RGB", (2, 2)).save(tmp_path / "a.png", "TIFF")
    file = everything()
    file.json["images"] = [{"uri": "a.png"}]
    with pytest.raises(iso.Error, match="TIFF, and not PNG"):
        iso.Model.load(file.write(tmp_path / "a.glb"))


def test_a_glb_that_is_cut_anywhere_is_refused(tmp_path):
    whole = (path := block().write(tmp_path / "a.glb")).read_bytes()
    for end in [*range(30), *range(30, len(whole), 37)]:
        for header in whole[8:12], struct.pack("<I", end):
            path.write_bytes((whole[:8] + header + whole[12:])[:end])
            with pytest.raises(iso.Error):
                iso.Model.load(path)


def test_fuzzed_files_load_and_pose_or_are_refused(tmp_path):
    path = everything().write(tmp_path / "a.gltf", "a.bin")

    def use():
        model = iso.Model.load(path)
        for name in model.animations:
            assert np.isfinite(model._reach(name, np.eye(3))).all()
            assert np.isfinite(model._poses(name).rows).all()

    messages = refusals(use, [path, path, tmp_path / "a.bin"], random.Random(21), 300)
    assert 150 < len(messages) < 280
    assert not [each for each in messages if "\n" in each or "not laid out" in each]


def test_all_the_ways_that_the_specification_allows_of_writing_a_file_give_one_model(tmp_path):
    path = everything().write(tmp_path / "a.gltf", "a b.bin")
    wanted, text, data = posed(iso.Model.load(path), 0.5), path.read_text(), everything().data
    lines = base64.encodebytes(data).decode()
    for change in (
        lambda gltf: gltf.update(json.loads(text, parse_int=float)),
        lambda gltf: gltf["asset"].update(version="2.3", minVersion="2.0"),
        lambda gltf: gltf.update(extensionsRequired=["KHR_lights_punctual"]),
        lambda gltf: gltf["buffers"][0].update(uri=" ./a%20b.bin\n"),
        lambda gltf: gltf["buffers"][0].update(uri=f"DATA:application/gltf-buffer;base64,{lines}"),
        lambda gltf: gltf["buffers"][0].update(uri=f"data:application/gltf-buffer,{quote(data)}"),
    ):
        change(gltf := json.loads(text))
        path.write_text(json.dumps(gltf))
        assert np.array_equal(posed(iso.Model.load(path), 0.5), wanted)
    path.write_text(text.replace('"2.0"', '"2.1", "minVersion": "2.1"'))
    with pytest.raises(iso.Error, match="needs a reader of glTF '2"):
        iso.Model.load(path)


def test_cubic_morph_weights_and_quantised_rotations_on_a_mesh_that_two_nodes_share(load):
    file = Gltf()
    targets = [{"POSITION": file.accessor([step] * 4)} for step in ((1, 0, 0), (0, 2, 0))]
    mesh = file.quad(file.material(), targets=targets)
    moving, _ = file.node(mesh=mesh), file.node(mesh=mesh, weights=[0, 1])
    weights = [0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0]  # for each key: tangents, values, tangents
    file.clip("a", (moving, "weights", [1, 2], weights, "CUBICSPLINE"))
    clip, quarter = file.json["animations"][0], np.multiply([turn("z", 90)] * 2, 32767)
    output = file.accessor(quarter, "i2", normalized=True)
    clip["samplers"].append({"input": clip["samplers"][0]["input"], "output": output})
    clip["channels"].append({"sampler": 1, "target": {"node": moving, "path": "rotation"}})
    model = load(file)
    for seconds, moved in (0, (0, 2, 0)), (1.5, (0.5, 1, 0)), (2, (1, 0, 0)):
        x, y, z = np.add(QUAD, moved).T
        wanted = np.r_[np.c_[-y, x, z], np.add(QUAD, (0, 2, 0))]
        assert np.allclose(posed(model, seconds), wanted, atol=1e-4)


def test_of_eight_joints_a_vertex_keeps_its_four_strongest(load):
    file = Gltf()
    joints = [file.node(translation=[n, 0, 0]) for n in range(8)]
    attributes = {
        "JOINTS_0": file.accessor([range(4)] * 4, "u2"),
        "JOINTS_1": file.accessor([range(4, 8)] * 4, "u1"),
        "WEIGHTS_0": file.accessor([(0.01, 0.24, 0.01, 0.24)] * 4),
        "WEIGHTS_1": file.accessor([(15728, 655, 655, 15728)] * 4, "u2", normalized=True),
    }
    file.node(mesh=file.quad(file.material(), attributes), skin=file.add("skins", joints=joints))
    assert np.allclose(posed(load(file)), np.add(QUAD, ((1 + 3 + 4 + 7) / 4, 0, 0)), atol=1e-3)
