"""The light map: daylight, shadows, lamps and fog of war."""
