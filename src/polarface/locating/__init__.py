"""Finding faces, and their pole, rotation and scale."""
