"""GLSL sources: one file per pass, shared code in lib/."""
