"""The `isolume` command."""
