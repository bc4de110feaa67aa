"""Synthesis of the built-in sounds."""
