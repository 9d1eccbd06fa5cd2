"""Arrays and decoded images to the pixels that a viewer shows, at their own depth."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image
lazy import cv2

from polarface.arrays import Grey

type Pixels = NDArray[Any]
"""Grey (height, width) or RGB (height, width, 3): uint8, or float32 from 0 to 1 if deeper."""

_LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)  # the weights of Pillow's own grey
_OVERSHOOT = 0.25  # bicubic resampling leaves floats a little outside [0, 1]
TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def upright_transpose(image: Image.Image) -> Image.Transpose | None:
    """Return what the image's EXIF tag asks a viewer to do, if it has one that can be read."""
    try:
        return TO_UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # on a broken block, Pillow's parser raises almost anything
        return None


def from_image(image: Image.Image) -> Pixels:
    """Decode an image, and return it upright and with white behind any transparency."""
    image.load()  # first, because Pillow turns a TIFF and drops its tag while loading
    if (transpose := upright_transpose(image)) is not None:
        image = image.transpose(transpose)
    if image.mode == "F":
        return from_array(np.asarray(image))
    if image.mode.startswith("I"):  # 16-bit grey, which convert() would clip to white
        levels = np.asarray(image)
        if "transparency" in image.info:
            levels = np.where(levels == image.info["transparency"], 65535, levels)
        return from_array(np.divide(levels, 65535, dtype=np.float32))
    mode = ("L" if _is_grey(image) else "RGB") + "A" * image.has_transparency_data
    return from_array(np.asarray(image if image.mode == mode else image.convert(mode)))


def from_array(array: NDArray[Any]) -> Pixels:
    """Return an array's pixels, or raise a ValueError that says what is wrong with it."""
    channels = array.shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or array.size == 0 or channels > 4:
        raise ValueError(
            f"its shape is {array.shape}. Pass (height, width) for grey "
            "or (height, width, 3) for RGB"
        )
    pixels = np.ascontiguousarray(array if array.dtype == np.uint8 else _unit_levels(array))
    if channels in (2, 4):
        pixels = _over_white(pixels)
    return pixels.reshape(pixels.shape[:2]) if channels < 3 else pixels


def halved(pixels: Pixels) -> Pixels:
    """Return the mean of each 2 × 2 block. An odd last row or column makes blocks of its own."""
    height, width = pixels.shape[:2]
    if height % 2 or width % 2:
        pixels = cv2.copyMakeBorder(pixels, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    return cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def to_grey(pixels: Pixels) -> Grey:
    """Return the brightness as a new array from 0 to 1."""
    if pixels.dtype != np.uint8:
        return pixels @ _LUMA if pixels.ndim == 3 else pixels.copy()
    # Pillow's rounding, on which the digests of arrays in existing galleries depend.
    levels = np.asarray(Image.fromarray(pixels).convert("L")) if pixels.ndim == 3 else pixels
    return np.divide(levels, np.float32(255), dtype=np.float32)


def _is_grey(image: Image.Image) -> bool:
    if image.mode in ("P", "PA"):
        palette = image.getpalette() or []
        return palette[0::3] == palette[1::3] == palette[2::3]
    return Image.getmodebase(image.mode) == "L"


def _over_white(pixels: Pixels) -> Pixels:
    """Blend by the last channel, which is alpha: white - alpha * (white - colour)."""
    white = 255 if pixels.dtype == np.uint8 else 1
    *colours, alpha = cv2.split(pixels)
    return cv2.merge([white - cv2.multiply(white - c, alpha, scale=1 / white) for c in colours])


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
