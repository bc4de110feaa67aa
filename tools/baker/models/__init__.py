"""The models, in tiles, standing on z = 0. Actors look along +x with their right at +y."""
