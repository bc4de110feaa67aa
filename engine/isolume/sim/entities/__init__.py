"""What units are made of: their kinds, their columns, and finding them by place."""
