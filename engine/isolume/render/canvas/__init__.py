"""Shapes, images and text, drawn over the picture."""
