"""A face's box, as large as CompreFace draws it. Clients drop a match whose box is small."""

import numpy as np

from polarface.detection.face import Face

# In eye distances. CompreFace pads MTCNN's box by about 22% of its width on each side, and 10% of
# its height above and below. These are that box's medians on 223 faces from eight data sets.
_HALF_WIDTH, _HALF_HEIGHT = 1.55, 1.735
_RISE = 0.275  # of its centre above the pole


def padded_box(face: Face) -> tuple[int, int, int, int]:
    """Return (left, top, right, bottom), as far as the photo goes."""
    pose = face.pose
    sideways = round(pose.rotation / 90) % 2
    reach = np.multiply((_HALF_WIDTH, _HALF_HEIGHT)[:: -1 if sideways else 1], pose.unit)
    centre = pose.point(0, -_RISE)
    corners = np.rint([centre - reach, centre + reach]).clip(0, face.photo_size)
    left, top, right, bottom = corners.astype(int).ravel().tolist()
    return left, top, right, bottom
