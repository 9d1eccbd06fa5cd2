"""Protocols, metrics, reports and the papers' tables."""
