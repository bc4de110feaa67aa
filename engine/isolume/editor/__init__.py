"""The map editor. Edits are commands that need no window; only `app` and `ui` use ImGui."""
