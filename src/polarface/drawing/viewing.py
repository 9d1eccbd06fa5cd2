"""Pictures for people to look at."""

import numpy as np

from polarface.arrays import Grey
from polarface.sources.reading import Photo


def overview(photo: Photo, side: int) -> tuple[Grey, int]:
    """Return the photo reduced to less than twice `side` pixels long, and by how much."""
    shrink = 1 << max((max(photo.size) // side).bit_length() - 1, 0)
    return photo.grey(shrink), shrink


def brightened(picture: Grey) -> Grey:
    """Stretch a picture to white and lift its shadows, so that a dark face can be seen."""
    white = max(float(np.quantile(picture, 0.995)), 1 / 255)
    return np.clip(picture / white, 0, 1) ** np.float32(0.7)
