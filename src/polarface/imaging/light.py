"""Cancelling the light on a picture."""

import cv2
import numpy as np

from polarface.arrays import Floats, Grey


def normalise_light(picture: Grey) -> Floats:
    """Return the picture's detail, with the same contrast in shadow as in light.

    The logarithm turns the light, which multiplies the face, into a slowly varying term that a
    high-pass filter removes. Dividing by the local contrast then tames the edges of shadows.
    A gain on the whole picture changes nothing.
    """
    black = 0.02 * cv2.mean(picture)[0] + 1e-6
    log = cv2.log(picture + np.float32(black))
    detail = log - cv2.GaussianBlur(log, (9, 9), 2.0)
    energy = cv2.GaussianBlur(detail * detail, (11, 11), 3.0)
    flat = np.float32(0.02**2)  # contrast below 2% is not raised to full strength
    return np.asarray(detail / cv2.sqrt(energy + flat), np.float32)
