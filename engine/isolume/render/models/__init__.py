"""Draws 3D models: live as skinned meshes when near, and as baked sprites when far."""
