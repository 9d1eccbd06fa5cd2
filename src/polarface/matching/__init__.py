"""Local correlation, subspace methods and score calibration."""
