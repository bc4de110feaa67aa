"""The manual's code runs, its links lead somewhere, and its reference is that of the code."""

import ast
import inspect
import re
import sys
import types
from pathlib import Path

import pytest

import isolume as iso
import make_reference
from isolume.testing import Pictures
from isolume.ui.controls import CONTROLS, DEFAULT_BINDINGS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)[^\n]*\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\(([^)\s]+)[^)]*\)|(?:src|href)=\"([^\"]+)\"")


def text_of(page):
    return page.read_text("utf-8")


def program(page):
    """Its Python blocks, on the lines that they have in the page, so that tracebacks are true."""
    text, code = text_of(page), ""
    for block in BLOCK.finditer(text):
        if block[1] == "python":
            code += "\n" * (text.count("\n", 0, block.start(2)) - code.count("\n")) + block[2]
    return code


def anchors(page):
    titles = re.findall(r"^#+ (.+)$", BLOCK.sub("", text_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def play_briefly(game, **options):
    with iso.Playtest(game, (320, 180), quality="low") as playtest:
        playtest.run(0.2)
        assert playtest.renderer.ctx.error == "GL_NO_ERROR"


@pytest.mark.parametrize("page", list(filter(program, PAGES)), ids=lambda page: page.stem)
def test_the_code_of_a_page_runs(page, tmp_path, monkeypatch, request):
    """A test that a page defines runs too: once to make its pictures, and once against them."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setattr(iso, "run", play_briefly)
    module = types.ModuleType("__main__")
    module.__file__ = str(tmp_path / "game.py")
    monkeypatch.setitem(sys.modules, "__main__", module)  # where annotations are looked up
    try:
        exec(compile(program(page), str(page), "exec"), vars(module))
        for test in [each for name, each in vars(module).items() if name.startswith("test_")]:
            for renew in True, False:
                pictures = Pictures(tmp_path / "pictures", test.__name__, renew)
                names = inspect.signature(test).parameters
                test(*(pictures if n == "pictures" else request.getfixturevalue(n) for n in names))
    finally:
        for each in vars(module).values():
            if isinstance(each, iso.Renderer | iso.Playtest):
                each.close()
            elif isinstance(each, iso.Server):
                each.stop()  # or a page that failed would leave its thread running


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_and_pictures_exist(page):
    prose, broken = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", text_of(page))), []
    for link in map("".join, LINK.findall(prose)):
        name, _, anchor = link.partition("#")
        target = (page.parent / name).resolve() if name else page
        if ":" in name:
            continue
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


def test_the_reference_is_current():
    assert text_of(make_reference.PAGE) == make_reference.page(), "run tools/make_reference.py"


def test_everything_in_the_reference_is_described():
    sections = list(make_reference.sections())
    assert not [title for title, text, _ in sections if not text]
    assert not [(title, e.name) for title, _, entries in sections for e in entries if not e.text]


def test_the_reference_has_every_public_name():
    page = text_of(make_reference.PAGE)
    assert not [n for n in iso.__all__ if not re.search(rf"^(## iso\.|\| `){n}\b", page, re.M)]


def test_every_class_and_public_function_has_a_docstring():
    def undocumented(body):
        documented = {n.name for n in body if hasattr(n, "name") and ast.get_docstring(n)}
        for node in body:
            if isinstance(node, ast.ClassDef):
                yield from undocumented(node.body)
            is_public = isinstance(node, ast.FunctionDef) and not node.name.startswith("_")
            if (is_public or isinstance(node, ast.ClassDef)) and node.name not in documented:
                yield node.name

    paths = [path for path in (ROOT / "engine").rglob("*.py") if "template" not in path.parts]
    found = {path.name: [*undocumented(ast.parse(text_of(path)).body)] for path in paths}
    assert not {name: names for name, names in found.items() if names}


def test_every_control_and_action_is_named():
    named = set(re.findall(r"`(\w+)`", text_of(ROOT / "docs/window.md")))
    in_a_range = re.compile(r"\w|f\d+|(kp|group)_\d")
    assert not [
        n for n in CONTROLS | DEFAULT_BINDINGS if n not in named and not in_a_range.fullmatch(n)
    ]


def test_every_shader_is_named():
    page, folder = text_of(ROOT / "docs/shaders.md"), ROOT / "shaders"
    names = [path.relative_to(folder).as_posix() for path in folder.rglob("*.glsl")]
    assert names
    assert not [name for name in names if f"`{name}`" not in page]


def test_what_users_will_copy_uses_no_member_with_an_underscore():
    folders = "examples", "engine/isolume/demo", "engine/isolume/cli/template"
    programs = {path: text_of(path) for each in folders for path in (ROOT / each).rglob("*.py")}
    assert not [
        (path.name, node.attr)
        for path, code in (programs | {page: program(page) for page in PAGES}).items()
        for node in ast.walk(ast.parse(code))
        if isinstance(node, ast.Attribute) and re.match("_[a-z]", node.attr)
        if ast.unparse(node.value) != "self"
    ]
