"""What a place is: layers, regions, scenery, art descriptions and the projection."""
