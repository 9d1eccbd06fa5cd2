"""Clustering unlabelled faces by person."""
