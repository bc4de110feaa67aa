"""The ready-made options screen: display, sound and controls."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol

from isolume.app.settings import Settings
from isolume.app.window import Window
from isolume.audio.audio import Audio
from isolume.core import checks
from isolume.core.errors import Error
from isolume.render.canvas.span import Text
from isolume.ui.hud import Hud
from isolume.ui.rebinding import Rebinding
from isolume.ui.translation import Folder, languages, translate
from isolume.ui.widgets.context import listed

WIDTH, PAGE_HEIGHT = 640, 300
SIZES = (960, 540), (1280, 720), (1280, 800), (1600, 900), (1920, 1080), (2560, 1440), (3840, 2160)
SCALES = 0.75, 1, 1.25, 1.5, 1.75, 2
BUILT_IN_PAGES = {
    "display": "size fullscreen monitor vsync quality hud_scale language".split(),
    "sound": "volume effects_volume music_volume".split(),
    "controls": ["bindings"],
}
"""The settings on each page, which its Reset button forgets."""

Actions = Iterable[str] | Mapping[str, Text]
Pages = Mapping[str, Callable[[], object]]


class Host(Protocol):
    """What the options screen needs of a `Game`."""

    hud: Hud
    audio: Audio
    locales: Folder
    _game_window: Window
    _player_settings: Settings


class OptionsScreen:
    """The page that is open, and the control that is being chosen."""

    def __init__(self, game: Host) -> None:
        self._game, self._hud, self._settings = game, game.hud, game._player_settings
        self._page, self._languages = "display", languages(game.locales) if game.locales else {}
        self._rebinding = Rebinding(game.hud._ui)

    def draw(self, actions: Actions | None, own_pages: Pages) -> bool:
        """Show it for one frame, and return whether the player has closed it."""
        hud, labels = self._hud, self._labels(actions)
        pages: dict[str, Callable[[], object]] = {
            "display": self._display,
            "sound": self._sound,
            "controls": lambda: self._controls(labels),
        }
        titles = {
            "display": translate("Display"),
            "sound": translate("Sound"),
            "controls": translate("Controls"),
        }
        for title, draw in checks.instance("pages", own_pages, dict).items():
            if not callable(draw):
                raise Error(f"the page {title!r} must be a function, got {type(draw).__name__}")
            pages[f"+{title}"], titles[f"+{title}"] = draw, title
        self._page = self._page if self._page in pages else "display"
        # It hangs from a fixed point, so that the tabs stay under the mouse as pages change.
        width, height = hud._ui.canvas.size
        at = width / 2, max((height - PAGE_HEIGHT - 180) / 2, hud.theme.margin)
        with hud.panel("top", translate("Options"), at=at, width=WIDTH, modal=True):
            self._page = hud.tabs(titles, self._page, labels=titles, key="options")
            pages[self._page]()
            with hud.row():
                if self._page in BUILT_IN_PAGES and hud.button(translate("Reset"), key="reset"):
                    for name in BUILT_IN_PAGES[self._page]:
                        self._settings.pop(name, None)
                closed = hud.button(translate("Done"), key="done") or hud.cancelled()
        if bindings := self._rebinding.draw(labels):
            self._settings["bindings"] = self._settings.get("bindings", {}) | bindings
        return closed

    def _labels(self, actions: Actions | None) -> dict[str, Text]:
        """Return the text for each action that can be bound anew."""
        input = self._hud.input
        names = {
            "up": translate("Up"),
            "down": translate("Down"),
            "left": translate("Left"),
            "right": translate("Right"),
        }
        if actions is None:
            actions = [*names, *(name for name, bound in input._game_bindings.items() if bound)]
        labels: dict[str, Text] = {}
        for action in listed("actions", actions):
            checks.choice("action", action, input.bindings)
            usual = names.get(action) or translate(action.replace("_", " ").capitalize())
            labels[action] = actions[action] if isinstance(actions, Mapping) else usual
        return labels

    def _choose(self, name: str, old: Any, new: Any) -> None:
        if new != old:
            self._settings[name] = new

    def _dropdown(self, name: str, text: str, current: Any, options: dict[Any, str]) -> None:
        self._choose(
            name, current, self._hud.dropdown(text, current, options, labels=options, key=name)
        )

    def _display(self) -> None:
        hud, window = self._hud, self._game._game_window
        for name, text in ("fullscreen", translate("Fullscreen")), ("vsync", translate("V-sync")):
            self._choose(name, on := getattr(window, name), hud.toggle(text, on, key=name))
        sizes = {size: f"{size[0]} × {size[1]}" for size in _sizes(window)}
        self._dropdown("size", translate("Window size"), window.size, sizes)
        if window.monitor < len(monitors := window.monitors) > 1:
            names = {index: f"{index + 1}: {name}" for index, name in enumerate(monitors)}
            self._dropdown("monitor", translate("Monitor"), window.monitor, names)
        scales = {scale: f"{scale:.0%}" for scale in sorted({*SCALES, hud.scale})}
        self._dropdown("hud_scale", translate("Interface size"), hud.scale, scales)
        qualities = {
            "low": translate("Low"),
            "medium": translate("Medium"),
            "high": translate("High"),
        }
        self._optional("quality", translate("Graphics"), qualities)
        if len(self._languages) > 1:
            self._optional("language", translate("Language"), self._languages)

    def _optional(self, name: str, text: str, options: dict[str, str]) -> None:
        """Show a dropdown whose first option leaves the choice to the game."""
        current = self._settings.get(name) if self._settings.get(name) in options else None
        texts: dict[str | None, str] = {None: translate("Default"), **options}  # type: ignore[dict-item]
        if (chosen := self._hud.dropdown(text, current, texts, labels=texts, key=name)) is None:
            self._settings.pop(name, None)
        else:
            self._choose(name, current, chosen)

    def _sound(self) -> None:
        texts = translate("Volume"), translate("Effects"), translate("Music")
        for name, text in zip(BUILT_IN_PAGES["sound"], texts, strict=True):
            volume = getattr(self._game.audio, name)
            self._choose(name, volume, self._hud.slider(text, volume, key=name))

    def _controls(self, labels: dict[str, Text]) -> None:
        headers = translate("Action"), translate("Keyboard and mouse"), translate("Gamepad")
        rows = [(label, *self._rebinding.describe(action)) for action, label in labels.items()]
        height = min(PAGE_HEIGHT, self._hud._ui.canvas.size[1] - 220)
        clicked = self._hud.table(headers, rows, height=max(height, 96), key="bindings")
        if clicked is not None:
            self._rebinding.start(list(labels)[clicked])


def _sizes(window: Window) -> list[tuple[int, int]]:
    """Return the sizes to offer: the usual ones, or whole multiples of a fixed resolution."""
    sizes: Iterable[tuple[int, int]] = SIZES
    if picture := window.resolution:
        sizes = [(picture[0] * zoom, picture[1] * zoom) for zoom in range(1, 17)]
    width, height = window.monitor_size
    return sorted(
        {window.size, *(size for size in sizes if size[0] <= width and size[1] <= height)}
    )
