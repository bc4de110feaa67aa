"""Input, and the immediate-mode widgets that answer to it."""
