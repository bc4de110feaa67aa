"""What the player has chosen, kept from one game to the next."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec

import isolume as iso

TITLE = "The Dawn Crystal"
Volume = Annotated[float, msgspec.Meta(ge=0, le=1)]


def _file() -> Path:
    return iso.user_file(TITLE, "settings.json")


class Settings(msgspec.Struct):
    """The player's volumes and quality of graphics. A quality of None is automatic."""

    effects: Volume = 1
    music: Volume = 0.5
    quality: Literal["low", "medium", "high"] | None = None

    @staticmethod
    def load() -> "Settings":
        """Return the saved settings, or the defaults if they cannot be read."""
        try:
            return msgspec.json.decode(_file().read_bytes(), type=Settings)
        except (OSError, iso.Error, msgspec.DecodeError):
            return Settings()

    def apply(self, audio: iso.Audio, renderer: iso.Renderer) -> None:
        """Set the volumes, and the quality if the player has chosen one."""
        audio.effects_volume, audio.music_volume = self.effects, self.music
        if self.quality:
            renderer.quality = self.quality

    def save(self) -> None:
        """Write the settings to the player's data folder, atomically."""
        try:
            (draft := _file().with_suffix(".draft")).write_bytes(msgspec.json.encode(self))
            draft.replace(_file())  # so that a full disk leaves the old settings
        except OSError as error:
            raise iso.Error(f"cannot keep the settings: {error}") from None
