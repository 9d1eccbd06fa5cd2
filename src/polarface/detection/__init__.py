"""Finding faces in a photo, and aligning them."""
