"""What each team can see."""
