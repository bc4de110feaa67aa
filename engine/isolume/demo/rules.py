"""The demo's kinds of unit and its scripts. They need no window, so a server runs them too."""

import isolume as iso

rules = iso.Rules()
HERO = rules.kind("hero", sprite="hero", speed=4.5, swims=True)
