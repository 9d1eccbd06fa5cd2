"""The SQLite file of enrolled faces. It runs no network and knows no matcher."""
