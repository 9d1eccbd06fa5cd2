"""CompreFace's routes, under /api/v1."""
