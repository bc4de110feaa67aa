"""Reading sprites: from grids, folders, animated pictures and packed sheets."""
