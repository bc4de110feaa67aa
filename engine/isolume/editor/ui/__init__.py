"""The panels of the editor. They show a workbench, and issue its commands."""
