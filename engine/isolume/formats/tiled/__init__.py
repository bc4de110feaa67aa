"""Maps from the Tiled editor, in TMX or JSON."""
