"""Cameras' visits as sightings: each is a source with one face and a snapshot."""
