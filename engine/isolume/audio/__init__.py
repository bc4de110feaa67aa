"""Effects placed in the world, and looping music."""
