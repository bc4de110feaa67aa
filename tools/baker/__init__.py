"""Makes the built-in art, reproducibly, from models and patterns described in code."""
