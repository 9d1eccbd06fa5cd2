"""What the gallery says of each sighting, kept current as the gallery changes."""
