"""What each watched team remembers of the places that it no longer sees."""
