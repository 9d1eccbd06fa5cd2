"""Photos reduced and brightened for display."""

import numpy as np

from polarface.arrays import Floats
from polarface.sources.reading import Photo


def overview(photo: Photo, side: int) -> tuple[Floats, int]:
    """Return the photo reduced to less than twice `side` pixels long, and by how much."""
    shrink = 1 << max((max(photo.size) // side).bit_length() - 1, 0)
    pixels = photo.pixels(shrink)
    return np.divide(pixels, 255 if pixels.dtype == np.uint8 else 1, dtype=np.float32), shrink


def brightened(picture: Floats) -> Floats:
    """Stretch a picture to white and, if it is dark, lift its shadows so that a face shows."""
    stretched = np.clip(picture / max(float(np.quantile(picture, 0.995)), 1 / 255), 0, 1)
    return stretched ** np.float32(np.interp(np.median(stretched), (0.2, 0.5), (0.6, 1)))
