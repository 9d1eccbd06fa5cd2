"""The parts of tools/fit_fusion.py."""
