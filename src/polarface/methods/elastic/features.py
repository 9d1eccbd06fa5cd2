"""What is compared of a face: its shape and fine texture, its light, and what hides it."""

from typing import NamedTuple

import numpy as np
lazy import cv2

from polarface import networks
from polarface.arrays import Floats, Grey
from polarface.imaging.light import fine_texture, log_brightness, normalise_light
from polarface.imaging.pose import Pose, Window, sample_frontal
from polarface.methods.elastic.bands import Band

SHAPE_WINDOW = Window(64, 80, 32)
SHAPE = Band((10, 8), block=2, channels=16, reach=1, coupling=0.3)
TEXTURE_WINDOW = Window(92, 104, 48)
TEXTURE = Band((8, 7), block=12, channels=1, reach=4, coupling=0.4)


class Features(NamedTuple):
    """A face at one pose."""

    shape: Floats
    """Learned local features: coarse, quick to compare and tolerant of a loose pose."""
    texture: Floats
    """The finest detail, which tells people apart best."""
    light: Floats
    """The log brightness of each texture block, about their mean."""
    occlusion: Floats
    """The share of each texture block's detail that is not the face's: a mask, wire, print."""
    view: Grey
    """The picture that `texture` was taken from."""
    pose: Pose
    """Where in the aligned picture that is."""


def extract_features(picture: Grey, pose: Pose) -> Features:
    """Return the features of the face at `pose` in an aligned picture."""
    view = sample_frontal(picture, pose, TEXTURE_WINDOW)
    light = cv2.resize(log_brightness(view), TEXTURE.grid[::-1], interpolation=cv2.INTER_AREA)
    smooth = np.asarray(cv2.GaussianBlur(picture, (3, 3), 0.7), np.float32)
    coarse = normalise_light(sample_frontal(smooth, pose, SHAPE_WINDOW))
    maps = networks.run_fitted("features", coarse).transpose(1, 2, 0)
    shape = np.zeros((len(maps) + 2, maps.shape[1] + 2, SHAPE.channels), np.float32)
    shape[1:-1, 1:-1] = maps
    texture = fine_texture(view)
    odds = networks.run_fitted("occlusion", occlusion_input(view, texture)).ravel()
    occlusion = 1 / (1 + np.exp(-odds))
    centred = np.asarray(light - light.mean(), np.float32).ravel()
    return Features(shape, texture[..., None], centred, occlusion, view, pose)


def occlusion_input(view: Grey, texture: Floats) -> Floats:
    """Return two channels of the blocks.

    Detail at its own contrast tells bold print and wire from skin. The texture shows faint print.
    """
    log = log_brightness(view)
    detail = np.arcsinh(12 * (log - cv2.GaussianBlur(log, (13, 13), 3)))
    inner = slice(TEXTURE.reach, -TEXTURE.reach)
    return np.stack([detail[inner, inner], texture[inner, inner]])
