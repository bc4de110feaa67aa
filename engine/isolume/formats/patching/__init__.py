"""Bringing a saved game up to the present version of its game."""
