import runpy
from importlib.metadata import entry_points
from pathlib import Path


def test_pyinstaller_finds_a_hook_that_names_what_imports_do_not():
    (entry,) = (e for e in entry_points(group="pyinstaller40") if e.module.startswith("isolume"))
    (folder,) = entry.load()()
    hook = runpy.run_path(str(Path(folder, "hook-isolume.py")))
    sources = {target: Path(source) for source, target in hook["datas"]}
    assert (sources["isolume/shaders"] / "lib/post.glsl").exists()
    assert (sources["isolume/assets"] / "art.json").exists()
    assert sum(source.endswith(".ttf") for source, _ in hook["datas"]) >= 2
    assert any("glfw" in Path(source).name for source, _ in hook["binaries"])
    assert "isolume.app.runner" in hook["hiddenimports"]
