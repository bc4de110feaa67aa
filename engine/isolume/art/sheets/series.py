"""Frames that are whole pictures: the files of a folder, or those of an animated image."""

from pathlib import Path

from PIL import Image, ImageSequence

from isolume.art.images import check_pixels, opened, to_rgba
from isolume.art.sheets.model import Frame, Run, Sheet, check_frame_count
from isolume.art.sheets.names import natural_key, runs_by_name
from isolume.core.errors import Error

USUAL_MILLISECONDS = 100
"""The duration of a frame that gives none. Browsers use the same."""


def read_folder(folder: Path) -> Sheet:
    """Read the pictures in a folder and its subfolders. An animated one gives all its frames."""
    suffixes = {end for end, kind in Image.registered_extensions().items() if kind in Image.OPEN}
    files = (file.relative_to(folder) for file in folder.rglob("*"))
    names = [
        file.as_posix()
        for file in files
        if file.suffix.lower() in suffixes and not any(part[0] == "." for part in file.parts)
    ]
    if not names:
        raise Error("this folder holds no pictures")
    check_frame_count(len(names))
    names.sort(key=natural_key)
    frames: list[Frame] = []
    file_runs, total = [], 0
    for name in names:
        own, plays = _read_file(folder / name)
        file_runs.append(Run(name, range(len(frames), len(frames) + len(own)), plays=plays))
        frames += own
        check_pixels("its frames", total := total + sum(each.pixels.size // 4 for each in own))
    runs = []
    for run in runs_by_name(names):
        parts = [file_runs[file] for file in run.frames]
        indices = [index for part in parts for index in part.frames]
        runs.append(Run(run.name, indices, plays=parts[0].plays if len(parts) == 1 else 0))
    return Sheet(frames, runs)


def _read_file(file: Path) -> tuple[list[Frame], int]:
    """Return a picture's frames, and how many times it plays them. 0 is for ever."""
    with opened(file) as image:
        if not is_animated(image):
            return [Frame.whole(to_rgba(image))], 0
        sheet = read_animated(image)
        return sheet.frames, sheet.runs[0].plays


def is_animated(image: Image.Image) -> bool:
    """Return whether an image is an animation. TIFF pages, PSD layers and previews are not."""
    moves = image.format in ("GIF", "PNG", "WEBP", "AVIF", "FLI")
    return moves and getattr(image, "is_animated", False)


def read_animated(image: Image.Image) -> Sheet:
    """Decode every frame of an animated image, with its duration, into a sheet of one run."""
    count = getattr(image, "n_frames", 1)
    check_frame_count(count)
    check_pixels("its frames", count * image.width * image.height)
    plays = image.info.get("loop", 0)
    if image.format == "GIF":  # counts the plays after the first, and may leave the count out
        plays = plays + (plays > 0) if "loop" in image.info else 1
    poster = bool(image.info.get("default_image"))  # for viewers that cannot play an APNG
    frames = []
    for each in ImageSequence.Iterator(image):
        pixels = to_rgba(each)  # a WebP gives its time only once decoded
        frames.append(
            Frame.whole(pixels, round(each.info.get("duration", 0)) or USUAL_MILLISECONDS)
        )
    return Sheet(frames[poster:], [Run("", range(len(frames) - poster), plays=plays)])
