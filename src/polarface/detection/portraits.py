"""Pictures of single faces, for people to look at and to enrol."""

from io import BytesIO

import numpy as np
from PIL import Image

from polarface.detection.face import Face


def portrait(face: Face) -> bytes:
    """Return the upright face as a JPEG. A dark one gets a gain, which no matcher notices."""
    picture = face.picture
    white = float(np.quantile(picture[picture.shape[0] // 4 :: 2, 46:-46:2], 0.995))
    levels = np.clip(picture * (255 * max(0.9 / max(white, 1 / 255), 1)), 0, 255)
    file = BytesIO()
    Image.fromarray(np.rint(levels).astype(np.uint8)).save(file, "JPEG", quality=95)
    return file.getvalue()


def quality(face: Face) -> float:
    """Return how well a face would serve for recognition: sure, frontal and large is best."""
    return face.confidence - abs(face.pose.yaw) / 15 + 2 * np.log2(min(face.pose.unit, 48) / 48)
