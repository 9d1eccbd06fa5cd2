"""Shortlist, rank and decide, over any matcher."""
