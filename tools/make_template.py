"""Writes assets/isolume.pot, the gettext template of the words that the engine shows to players."""

import ast
import json
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TEMPLATE = ROOT / "assets" / "isolume.pot"
HEAD = """# The words that Isolume shows to players. tools/make_template.py writes this.
msgid ""
msgstr "Content-Type: text/plain; charset=UTF-8\\n"

#. The name of your language, in that language.
msgid "English"
msgstr ""
"""
NOTE = "# Translators:"


def template() -> str:
    """Return an entry for each literal that is given to `translate`, with the note above it."""
    notes: dict[str, str] = {}
    for path in sorted((ROOT / "engine" / "isolume").rglob("*.py")):
        if "translate(" not in (source := path.read_text("utf-8")):
            continue
        for node in ast.walk(ast.parse(source)):
            match node:
                case ast.Call(ast.Name("translate"), [ast.Constant(str(text))]):
                    above = source.splitlines()[node.lineno - 2].strip()
                    notes[text] = f"#.{above[len(NOTE) :]}\n" if above.startswith(NOTE) else ""
    entries = (
        f'{note}msgid {json.dumps(text, ensure_ascii=False)}\nmsgstr ""\n'
        for text, note in sorted(notes.items())
    )
    return "\n".join([HEAD, *entries])


if __name__ == "__main__":
    TEMPLATE.write_text(template(), encoding="utf-8")
