"""The SQLite store of enrolled faces, and search over it."""
