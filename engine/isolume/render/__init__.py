"""Drawing. It reads a world and never writes one."""
