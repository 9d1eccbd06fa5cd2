"""The polar paper's estimates of rotation and scale, and an improved one of the symmetry axis."""
