"""The world file: one SQLite database, for levels and saved games."""
