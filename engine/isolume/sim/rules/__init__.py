"""What makes a map into a game: events, scripts, triggers, spawners and NPCs."""
