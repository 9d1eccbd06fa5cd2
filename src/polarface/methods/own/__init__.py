"""Users' own networks, and the files that hold their calibration."""
