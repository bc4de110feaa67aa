"""The window, the loop and input."""
