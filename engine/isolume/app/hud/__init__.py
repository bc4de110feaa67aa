"""Immediate-mode widgets, drawn on the canvas."""
