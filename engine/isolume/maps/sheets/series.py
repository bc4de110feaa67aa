"""Frames that are whole pictures: the files of a folder, or those of an animated image."""

from pathlib import Path

from PIL import Image, ImageSequence

from isolume.errors import Error
from isolume.maps.sheets.model import Frame, Run, Sheet, check_frame_count
from isolume.maps.sheets.names import natural_key, runs_by_name
from isolume.maps.sprite import check_pixels, read_pixels, to_rgba

USUAL_MILLISECONDS = 100
"""For a frame that gives no time, as in browsers."""


def read_folder(folder: Path) -> Sheet:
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
    frames, total = [], 0
    for name in names:
        frames.append(frame := Frame.whole(read_pixels(folder / name)))
        check_pixels("its frames", total := total + frame.size[0] * frame.size[1])
    return Sheet(frames, runs_by_name(names))


def is_animated(image: Image.Image) -> bool:
    """The pages of a TIFF, the layers of a PSD and a photograph's previews are not frames."""
    moves = image.format in ("GIF", "PNG", "WEBP", "AVIF", "FLI")
    return moves and getattr(image, "is_animated", False)


def read_animated(image: Image.Image) -> Sheet:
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
