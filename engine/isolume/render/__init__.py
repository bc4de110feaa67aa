"""The renderer. It reads a world and never writes to one."""
