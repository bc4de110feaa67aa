"""3D models, read from glTF 2.0 files. Nothing here needs OpenGL."""
