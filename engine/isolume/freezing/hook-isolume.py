"""The parts of the engine that following its imports does not find."""

from importlib.resources import files

from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, copy_metadata

import isolume

FONTS = ["fontpkg_marcellus", "fontpkg_noto_sans"]

hiddenimports = [
    *(f"isolume.{home}" for home in isolume._HOMES.values()),
    *FONTS,
    "_cffi_backend",  # miniaudio imports it from C
]
binaries = collect_dynamic_libs("glfw")
datas = [(str(files(f"isolume.{part}")), f"isolume/{part}") for part in ("assets", "shaders")]
for font in FONTS:
    datas += collect_data_files(font) + copy_metadata(font)  # fontpkg goes by entry points
