"""Units: their columns, their orders, and one tick of their movement."""
