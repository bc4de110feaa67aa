import json

import pytest

import isolume as iso
from isolume.editor import stencils
from isolume.editor.project import Project
from isolume.editor.storage import Backup, WouldOverwrite
from isolume.editor.units import Unit


@pytest.fixture
def start(tmp_path):
    backups = []

    def start(name="keep.world"):
        backups.append(Backup(tmp_path / "unsaved"))
        return Project.at(tmp_path / name, iso.Rules(), backups[-1])

    yield start
    for backup in backups:
        backup.release()


def build(project, x=0):
    project.edits.paint(stencils.rectangle((x, 0), (x, 0)), {"wall": 2})
    project.idle(60)


def test_it_is_changed_only_while_it_differs_from_its_file(start, tmp_path):
    build(project := start())
    assert project.changed
    project.save(tmp_path / "keep.world")
    assert not project.changed and not list((tmp_path / "unsaved").iterdir())
    project.edits.undo()
    assert project.changed
    project.edits.redo()
    assert not project.changed


def test_it_asks_before_writing_over_what_it_did_not_read(start, tmp_path):
    ours, theirs, path = start(), start(), tmp_path / "keep.world"
    build(theirs)
    theirs.save(path)
    with pytest.raises(WouldOverwrite, match="changed on disk"):
        ours.save(path)
    with pytest.raises(WouldOverwrite, match="already exists"):
        start("other.world").save(path)
    assert iso.load(path).map.wall.any()
    ours.save(path, overwrite=True)
    assert not iso.load(path).map.wall.any()


def test_a_tiled_map_is_imported_and_never_written(start, tmp_path):
    size = {"width": 4, "height": 3, "tilewidth": 64, "tileheight": 32}
    layer = {"type": "tilelayer", "name": "floor", "width": 4, "height": 3, "data": [0] * 12}
    text = json.dumps(size | {"orientation": "isometric", "layers": [layer], "tilesets": []})
    (path := tmp_path / "keep.tmj").write_text(text)
    project = start("keep.tmj")
    assert project.edits.world.map.size == (4, 3) and project.file.path is None
    project.edits.resize((20, 5), (1, 0))
    assert len(project.edits.world.map.image_layers) == 1
    with pytest.raises(iso.Error, match="not saved as a Tiled map"):
        project.save(path, overwrite=True)
    assert path.read_text() == text


def test_work_is_offered_back_once_its_editor_is_gone(start, tmp_path):
    crashed, later = start(), start()
    build(crashed, 5)
    crashed.backup.wait()
    assert later.backup.abandoned() == []
    crashed.backup.release()
    (recovery,) = later.backup.abandoned()
    later.recover(recovery)
    assert iso.fingerprint(later.edits.world) == iso.fingerprint(crashed.edits.world)
    assert later.changed and later.file == crashed.file
    later.backup.release()  # a second crash, at once
    assert len(start().backup.abandoned()) == 1


def test_a_world_in_a_missing_folder_is_refused_before_any_work(start):
    with pytest.raises(iso.Error, match="there is no folder"):
        start("nowhere/keep.world")


def test_other_levels_are_edited_and_play_still_starts_in_the_first(start, tmp_path):
    edits = (project := start()).edits
    edits.world.levels.add("cellar", iso.World(8, 8))
    edits.visit("cellar")
    build(project)
    edits.resize((9, 9))
    project.save(tmp_path / "keep.world")
    saved = iso.load(tmp_path / "keep.world")
    assert saved.name == "main" and saved.levels["cellar"].map.wall[:, 0].tolist() == [2] + [0] * 8
    edits.visit("main")
    edits.undo()
    edits.undo()
    assert edits.world.map.size == (8, 8) and not edits.world.map.wall.any()


def test_work_is_recovered_though_it_names_a_script_that_the_editor_lacks(start):
    (crashed := start()).edits.place(iso.Trigger((0, 0, 1, 1), script="of_the_game"))
    crashed.back_up()
    crashed.backup.release()
    (project := start()).recover(*project.backup.abandoned())
    assert project.edits.world.features[1].script == "of_the_game"


@pytest.mark.parametrize("has_rules", [False, True])
def test_units_in_an_edited_level_still_follow_their_kind(tmp_path, has_rules):
    versions = [iso.Rules() for _ in range(3)]
    kinds = [rules.kind("guard", health=n + 1) for n, rules in enumerate(versions)]
    world, path = iso.World(20, 20, rules=versions[0]), tmp_path / "keep.world"
    world.units.spawn(kinds[0], (2, 2))
    world.levels._version = 7
    iso.save(world, path)
    project = Project.at(path, versions[1] if has_rules else iso.Rules(), Backup(tmp_path))
    project.edits.place(Unit((5, 5), kind=kinds[has_rules]))
    project.edits.resize((30, 30))
    project.save(path)
    loaded = iso.load(path, versions[2])
    assert loaded.units.health[:].tolist() == [3, 3] and loaded.levels._version == 7
