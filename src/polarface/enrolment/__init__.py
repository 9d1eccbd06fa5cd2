"""Enrolling, the checks on names, following folders, and edits."""
