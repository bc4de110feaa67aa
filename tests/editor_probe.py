"""The editor, noting where its widgets are. As a script it runs, and writes state.json."""

import json
import sys
from pathlib import Path

from imgui_bundle import imgui

import isolume as iso
from isolume.editor.app import Editor
from isolume.editor.ui import widgets

LABELLED = "button", "invisible_button", "checkbox", "selectable"
FIELDS = "input_text", "input_double", "slider_int", "slider_float", "drag_float", "begin_combo"


class Probe(Editor):
    """`places` has the middle of each widget by its label; a field goes by the one beside it."""

    def __init__(self, source, rules, patch=setattr):
        super().__init__(source, rules)
        self.places, self.frames, self._label = {}, 0, ""
        for name in LABELLED + FIELDS:
            patch(imgui, name, self._noting(getattr(imgui, name)))
        label = widgets.label
        patch(widgets, "label", lambda text: (setattr(self, "_label", text), label(text)))

    def _noting(self, widget):
        def noted(label, *arguments, **options):
            result = widget(label, *arguments, **options)
            shown, _, hidden = label.partition("##")
            name = shown.encode("ascii", "ignore").decode().strip() or hidden or self._label
            middle = (imgui.get_item_rect_min() + imgui.get_item_rect_max()) * 0.5
            self.places[name] = middle.x, middle.y
            return result

        return noted

    def update(self, seconds):
        self.places, self.frames = {}, self.frames + 1
        super().update(seconds)


class Reporter(Probe):
    def draw(self):
        super().draw()
        state = {
            "places": self.places,
            "frames": self.frames,
            "changed": self.session.project.changed,
        }
        state |= {"playing": bool(self.session.playing), "flags": int(self.world.flags.bytes.max())}
        state["cursor"] = self.input.cursor
        Path("state.new").write_text(json.dumps(state))
        Path("state.new").replace("state.json")


if __name__ == "__main__":
    Reporter(Path(sys.argv[1]), iso.Rules()).run((890, 600))
