"""The built-in art, listed in art.json and made by tools/bake_art.py."""
