"""The light map: daylight, shadows, lamps and the veil of sight."""
