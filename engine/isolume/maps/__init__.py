"""What a place is: its layers, scenery, features, flags and projection."""
