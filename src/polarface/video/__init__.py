"""Tracks and visits."""
