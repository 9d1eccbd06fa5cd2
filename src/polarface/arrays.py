"""Names for the arrays and tuples that pass between modules."""

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float32]
type Grey = NDArray[np.float32]
"""A picture of shape (height, width), from 0 (black) to 1 (white)."""
type Point = tuple[float, float]
"""(x, y) in pixels. The centre of the top left pixel is (0, 0)."""
type Numbers = NDArray[np.intp]
