"""Projectiles, and what a fight leaves behind."""
