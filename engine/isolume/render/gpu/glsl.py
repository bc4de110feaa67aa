"""The GLSL preprocessor: it expands includes, and maps errors back to their file and line."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from isolume.core.errors import Error
from isolume.core.reading import Sources

_INCLUDE = re.compile(r'\s*#\s*include\s+"([^"\0]+)"')
_VERSION = re.compile(r"\s*#\s*version\b")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_INVALID = re.compile(r"[^\t-\r -~]|/\*")
# Mesa writes 0:12(3):, NVIDIA 0(12) :, and AMD, Intel and Apple ERROR: 0:12:.
_PLACE = re.compile(r"(?:ERROR: )?\d+[:(](\d+)(?:\(\d+\)|\))? ?: *(.*)")


@dataclass
class Source:
    """The text of one shader with its includes expanded, and where each line came from."""

    folders: list[Path]
    """The folders that are searched, in order, for the file and for everything it includes."""
    lines: list[str] = field(default_factory=list)
    places: list[tuple[Path, int]] = field(default_factory=list)
    stamps: Sources = field(default_factory=Sources)
    """Every path tried, so that an override is noticed when it appears."""

    def sample_variants(self) -> list[tuple[str, ...]]:
        """Return defines that cover its options: none of them, each alone, and all together."""
        conditions = " ".join(re.findall(r"^\s*#\s*(?:el)?if.*", "\n".join(self.lines), re.M))
        found = set(re.findall(r"(?:ifn?def|defined)[ (]+([A-Z_]+)", conditions))
        options = sorted(found - {"VERTEX", "FRAGMENT"})
        return list(dict.fromkeys([(), *((option,) for option in options), tuple(options)]))

    def include(self, name: str, wanted_by: str = "") -> None:
        """Append a file and its includes, unless it is here already.

        `wanted_by` is the prefix for the error message if the file cannot be read.
        """
        name = name.replace("\\", "/")
        paths = [Path(os.path.normpath(folder / name)) for folder in self.folders]
        if paths[0] in self.stamps:
            return
        for path in paths:
            self.stamps.add(path)
        path = next((path for path in paths if self.stamps[path]), paths[0])
        try:
            text = path.read_text("utf-8-sig", errors="replace")
        except OSError as error:
            raise Error(f"{wanted_by}cannot read the shader {path}: {error.strerror}") from None
        # Some drivers refuse what is not ASCII even in a comment, or join lines that end in "\".
        code = _COMMENT.sub(lambda comment: " " + "\n" * comment[0].count("\n"), text)
        for number, line in enumerate(code.split("\n"), 1):
            if included := _INCLUDE.match(line):
                self.include(included[1], f"{path}:{number}: ")
                line = line[included.end() :]
            if invalid := _INVALID.search(line):
                cause = (
                    "this comment never ends"
                    if invalid[0] == "/*"
                    else f"GLSL has no {invalid[0]!r}"
                )
                hint = "; save the file as UTF-8" * (invalid[0] in "\0\ufffd")
                raise Error(f"{path}:{number}: {cause}{hint}")
            self.lines.append("" if _VERSION.match(line) else line)
            self.places.append((path, number))

    def text(self, *defines: str) -> str:
        """Return the source to compile, after a version line and a #define for each name."""
        return "\n".join(["#version 330 core", *(f"#define {d}" for d in defines), *self.lines])

    def explain(self, log: str, defines: int) -> str:
        """Return the first error of a compiler's log, with its original file and line.

        `defines` is how many names were given to `text`.
        """
        for line in log.splitlines():
            if (found := _PLACE.match(line)) and "warning" not in found[2][:24]:
                index = min(max(int(found[1]) - defines - 2, 0), len(self.places) - 1)
                path, number = self.places[index]
                return f"{path}:{number}: {found[2]}"
        return f"{self.places[-1][0]}: {' '.join(log.split())}"

    def changed(self) -> bool:
        """Return whether any of its files has been saved, created or deleted since it was read."""
        return self.stamps.now() != self.stamps
