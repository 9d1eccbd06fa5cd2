"""Polar sampling, symmetry, light normalisation and rendered faces."""
