"""Matchers, and the calibration of their scores."""
