"""The file that holds the sightings. Storage only: it runs no network."""
