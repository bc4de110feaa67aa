"""Buffers, textures, the atlas and shaders: what the passes draw with."""
