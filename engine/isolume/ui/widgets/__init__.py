"""The widgets. `Hud` is their public face, and each takes a `Context` first."""
