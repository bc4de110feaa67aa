"""Reading and writing files: worlds, replays and Tiled maps."""
