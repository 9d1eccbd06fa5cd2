"""Lighting and turning a head that is given as a height field."""

from math import atan2, cos, degrees, hypot, radians, sin

import numpy as np
lazy import cv2

from polarface.arrays import Floats
from polarface.imaging.rendering.heads import CANVAS, blur


def shade(depth: Floats, azimuth: float, elevation: float) -> tuple[Floats, Floats]:
    """Return the diffuse and the glossy light that a distant lamp puts on the surface."""
    across, up = radians(azimuth), radians(elevation)
    lamp = np.array([sin(across) * cos(up), -sin(up), cos(across) * cos(up)], np.float32)
    halfway = lamp + np.array([0, 0, 1], np.float32)
    slope_y, slope_x = np.gradient(depth * CANVAS.unit)
    length = np.sqrt(1 + slope_x**2 + slope_y**2)

    def facing(direction: Floats) -> Floats:
        x, y, z = direction / np.linalg.norm(direction)
        return np.maximum((z - x * slope_x - y * slope_y) / length, 0)

    lit = _unshadowed(depth * CANVAS.unit, lamp)
    diffuse = facing(lamp) * lit
    return diffuse, np.maximum(facing(halfway), 0.3) ** 24 * np.minimum(8 * diffuse, 1)


def _unshadowed(height: Floats, lamp: Floats) -> Floats:
    """Return 1 where the lamp reaches the surface and 0 in cast shadow."""
    rows, columns = height.shape
    side = int(hypot(rows, columns))
    # With the lamp turned to the left, a shadow is a running maximum along each row.
    move = cv2.getRotationMatrix2D((columns / 2, rows / 2), degrees(atan2(-lamp[1], -lamp[0])), 1)
    move[:, 2] += (side - columns) / 2, (side - rows) / 2
    turned = cv2.warpAffine(height, move, (side, side), borderValue=float(height.min()))
    fall = float(lamp[2]) / max(hypot(lamp[0], lamp[1]), 0.01)
    above_ray = turned + fall * np.arange(side, dtype=np.float32)
    buried = np.maximum.accumulate(above_ray, axis=1) - above_ray
    lit = np.clip(1 - buried / 1.5, 0, 1)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return blur(cv2.warpAffine(lit, move, (columns, rows), flags=flags), 0.8)


def turning_map(depth: Floats, yaw: float) -> tuple[Floats, Floats]:
    """Return, for `cv2.remap`, the canvas point that each pixel shows once the head is turned."""
    if yaw < 0:
        columns, rows = turning_map(depth[:, ::-1], -yaw)
        return CANVAS.width - 1 - columns[:, ::-1], rows
    x, _ = CANVAS.grid()
    # What the turn would fold behind the nose or the cheek is squeezed to nothing.
    moved = np.maximum.accumulate(x * cos(radians(yaw)) + depth * sin(radians(yaw)), axis=1)
    shown = [np.interp(x[0], row, np.arange(CANVAS.width)) for row in moved]
    return np.array(shown, np.float32), np.asarray(np.indices(depth.shape)[0], np.float32)


def turn(layers: Floats, depth: Floats, yaw: float) -> Floats:
    """Return `layers` as they look when the head is turned by `yaw` degrees."""
    return np.asarray(cv2.remap(layers, *turning_map(depth, yaw), cv2.INTER_LINEAR), np.float32)
