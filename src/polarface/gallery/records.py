"""What a gallery is given for each face."""

import hashlib
from collections.abc import Callable
from io import BytesIO
from typing import NamedTuple, TypeAlias

import numpy as np
from PIL import Image

from polarface.arrays import Grey
from polarface.sources.reading import read_grey

Framing: TypeAlias = tuple[float, ...] | None


class Derivation(NamedTuple):
    """How a crop becomes a template and a code. A gallery treats both as opaque bytes."""

    version: str
    code_bytes: int
    derive: Callable[[Grey], tuple[bytes, bytes]]


class Record(NamedTuple):
    """One face, ready to store."""

    digest: bytes  # of `png`; a gallery holds each digest once
    png: bytes  # the aligned face, in 16-bit grey
    framing: Framing
    template: bytes
    code: bytes


def make_record(crop: Grey, framing: Framing, derivation: Derivation) -> Record:
    """Encode a crop, and derive the rest from it as it will read back, just as a rebuild will."""
    levels = np.rint(np.clip(crop, 0, 1) * 65535).astype(np.uint16)
    buffer = BytesIO()
    Image.fromarray(levels).save(buffer, "PNG", compress_level=1)
    png = buffer.getvalue()
    return Record(hashlib.sha256(png).digest(), png, framing, *derivation.derive(read_grey(png)))
