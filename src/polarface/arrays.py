"""Names for the arrays and tuples that pass between modules."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]
Grey: TypeAlias = NDArray[np.float32]
"""A picture of shape (height, width), from 0 (black) to 1 (white)."""
Point: TypeAlias = tuple[float, float]
"""(x, y) in pixels. The centre of the top left pixel is (0, 0)."""
Numbers: TypeAlias = NDArray[np.intp]
