"""Cameras that the server watches by itself, and what it tells the house."""
