"""The passes that draw a world, each with the kernels that feed it."""
