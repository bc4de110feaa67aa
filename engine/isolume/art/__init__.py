"""Sprites, textures and their importers. Nothing here needs OpenGL."""
