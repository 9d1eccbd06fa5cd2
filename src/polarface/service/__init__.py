"""A gallery over HTTP: CompreFace's API, and a page."""
