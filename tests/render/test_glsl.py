import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import isolume as iso
from isolume.render.gpu.glsl import Source

NAMES = "a.glsl", "lib/b.glsl", "lib/é c.glsl"
NOISE = (
    "#version 450",
    "  # version 330 core // mine",
    '// #include "gone.glsl" \\',
    '/* 光\n#include "gone.glsl"\n*/',
    "// façade /* \u2028",
    "/* // */",
)
SPELLINGS = "{}", "./{}", "lib/../{}", "../mes shaders/{}"
INCLUDES = st.tuples(
    st.sampled_from(NAMES), st.sampled_from(SPELLINGS), st.sampled_from(["/", "\\"])
)
FILES = st.fixed_dictionaries(
    dict.fromkeys(NAMES, st.lists(INCLUDES | st.sampled_from(NOISE), max_size=5))
)


def joined(folder):
    source = Source([folder])
    source.include("a.glsl")
    return source


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    (made := tmp_path_factory.mktemp("glsl") / "mes shaders").joinpath("lib").mkdir(parents=True)
    return made


@given(
    files=FILES,
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
)
def test_each_file_comes_once_as_bare_code_with_its_true_place(folder, files, newline, encoding):
    last_lines = {}
    for number, (name, parts) in enumerate(files.items()):
        lines = [
            part
            if isinstance(part, str)
            else '#include "{}" // why'.format(part[1].format(part[0]).replace("/", part[2]))
            for part in parts
        ]
        text = "\n".join([*lines, f"float own{number};"])
        last_lines[name] = f"float own{number};", (folder / name, text.count("\n") + 1)
        (folder / name).write_text(text, encoding, newline=newline)
    reached = ["a.glsl"]
    for name in reached:
        reached += {part[0] for part in files[name] if isinstance(part, tuple)} - {*reached}
    source = joined(folder)
    code = [each for each in zip(source.lines, source.places, strict=True) if each[0].strip()]
    assert sorted(code) == sorted(last_lines[name] for name in reached)


PIECES = ['#include "', '"', "a.glsl", "lib", "..", *"/*\\\n\r\0é", "#version", "x" * 300]


@given(text=st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_is_joined_or_refused_with_its_line(folder, text):
    (folder / "a.glsl").write_text(text, "utf-8")
    try:
        source = joined(folder)
    except iso.Error as error:
        assert re.search(r"a\.glsl:\d+: ", str(error))
    else:
        assert source.text().isascii()
        assert source.explain("0:99(1): error: bad", 0).startswith(f"{folder / 'a.glsl'}:")


@pytest.mark.parametrize(
    ("line", "cause"),
    [("float\xa0x;", r"GLSL has no '\\xa0'"), ("/* x", "this comment never ends")],
)
def test_what_drivers_explain_badly_is_named(folder, line, cause):
    (folder / "a.glsl").write_text(f"// é\n{line}", "utf-8")
    with pytest.raises(iso.Error, match=f"a.glsl:2: {cause}"):
        joined(folder)
