"""The experiments of both papers, measured beside the printed values."""
