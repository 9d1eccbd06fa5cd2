"""Fitting a method's statistics, weights and thresholds on labelled faces."""
