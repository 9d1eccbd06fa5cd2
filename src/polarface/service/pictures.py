"""Faces and photos as JPEG files."""

import base64
from collections.abc import Sequence
from functools import reduce
from io import BytesIO

import numpy as np
from PIL import Image

from polarface.arrays import Floats
from polarface.drawing.display import brightened, overview
from polarface.imaging.aligned import AlignedFace
from polarface.imaging.pose import Window
from polarface.sources.reading import Photo

_THUMBNAIL = Window(160, 160, 49, rise=0.1)
_PREVIEW_SIDE = 1000  # at least this long, and less than twice


def stored_picture(face: AlignedFace) -> bytes:
    return _jpeg(_image(face.rgb), quality=95)


def thumbnail(face: AlignedFace) -> str:
    """Return a data address of the face, lifted so that a dark one can be seen."""
    return data_address(_jpeg(_image(brightened(face.sample_rgb(_THUMBNAIL)))))


def preview(
    photo: Photo, transposes: Sequence[Image.Transpose] = (), side: int | None = None
) -> str:
    """Return a data address of the photo as it was read: browsers cannot show every format."""
    image = _image(overview(photo, side or _PREVIEW_SIDE)[0])
    return data_address(_jpeg(reduce(Image.Image.transpose, transposes, image)))


def data_address(content: bytes, media_type: str = "image/jpeg") -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _image(pixels: Floats) -> Image.Image:
    return Image.fromarray(np.rint(255 * pixels).astype(np.uint8))


def _jpeg(image: Image.Image, quality: int = 85) -> bytes:
    file = BytesIO()
    image.save(file, "JPEG", quality=quality)
    return file.getvalue()
