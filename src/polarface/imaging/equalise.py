"""Histogram equalisation."""

import numpy as np
from numpy.typing import ArrayLike

from polarface.arrays import Floats
from polarface.imaging.polar import as_images


def equalise_histogram(image: ArrayLike) -> Floats:
    """Replace each value by the share of its picture's pixels that are no brighter.

    Takes shape (..., height, width). It counts exact values, not 256 bins, so it keeps the dark
    tones of a float picture and takes the values outside [0, 1] that compensation leaves.
    """
    images = as_images(image)
    equalised = np.empty(images.shape, np.float32)
    for index in np.ndindex(images.shape[:-2]):
        _, levels, counts = np.unique(images[index], return_inverse=True, return_counts=True)
        equalised[index] = (counts.cumsum() / counts.sum())[levels].reshape(images.shape[-2:])
    return equalised
