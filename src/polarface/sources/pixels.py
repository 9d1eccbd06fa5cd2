"""Arrays and decoded images to one grey channel that keeps their depth.

A grey image here has Pillow's mode ``L`` (8 bits) or ``F`` (deeper, from 0 to 1).
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from polarface.arrays import Grey

_LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)  # the weights of Pillow's own grey
_OVERSHOOT = 0.25  # bicubic resampling leaves floats a little outside [0, 1]
_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def turn_to_upright(image: Image.Image) -> Image.Transpose | None:
    """Return what the image's EXIF tag asks a viewer to do, if anything."""
    return _TO_UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))


def upright_grey(image: Image.Image) -> Image.Image:
    """Decode an image and return it grey and upright. Transparency is dropped from `image`."""
    image.load()  # first, because Pillow turns a TIFF and drops its tag while loading
    turn = turn_to_upright(image)
    if image.mode == "F":
        grey = grey_from_array(np.asarray(image))
    elif image.mode.startswith("I"):  # 16-bit grey, which convert() would clip to white
        grey = grey_from_array(np.asarray(image) / np.float32(65535))
    else:
        image.info.pop("transparency", None)
        grey = image.convert("L")
    return grey if turn is None else grey.transpose(turn)


def grey_from_array(array: NDArray[Any]) -> Image.Image:
    """Return a grey image of an array, or raise a ValueError that says what is wrong with it."""
    channels = array.shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or array.size == 0 or channels > 4:
        raise ValueError(
            f"its shape is {array.shape}. Pass (height, width) for grey "
            "or (height, width, 3) for RGB"
        )
    if array.ndim == 3:
        array = array[..., :3] if channels >= 3 else array[..., 0]
    if array.dtype == np.uint8:
        return Image.fromarray(array).convert("L")
    levels = _unit_levels(array)
    return Image.fromarray(levels @ _LUMA if levels.ndim == 3 else levels)


def as_floats(grey: Image.Image) -> Grey:
    """Return a grey image as a new array from 0 to 1."""
    white = np.float32(255 if grey.mode == "L" else 1)
    return np.divide(np.asarray(grey), white, dtype=np.float32)


def _unit_levels(array: NDArray[Any]) -> NDArray[np.float32]:
    if array.dtype.kind == "u" and array.itemsize == 2:
        return array.astype(np.float32) / np.float32(65535)
    if array.dtype.kind != "f":
        raise ValueError(
            f"its type, {array.dtype}, does not say which value is white. "
            "Pass uint8, uint16 or floats from 0 to 1"
        )
    low, high = float(array.min()), float(array.max())
    if not np.isfinite([low, high]).all():
        raise ValueError("it holds NaN or infinity. Replace those values")
    if low < -_OVERSHOOT or high > 1 + _OVERSHOOT:
        raise ValueError(
            f"its values run from {low:g} to {high:g}, not from 0 to 1. "
            "Divide by the value of white, such as 255"
        )
    return np.clip(array, 0, 1).astype(np.float32, copy=False)
