"""What happens in a place: the world, its units and their movement."""
