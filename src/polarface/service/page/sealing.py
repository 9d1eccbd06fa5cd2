"""Faces that the browser holds and hands back, so that the server need keep none."""

import base64
import json
from dataclasses import astuple
from typing import Any

from polarface.detection.face import Face
from polarface.gallery import pictures
from polarface.gallery.records import Origin
from polarface.imaging.pose import Pose
from polarface.service.failures import Code, RequestError
from polarface.service.keys import Access


def seal(face: Face, photo_digest: bytes, access: Access) -> str:
    picture = base64.b64encode(pictures.encode(face.aligned)).decode()
    fields = [picture, face.aligned.yaw, astuple(face.pose), face.confidence, face.photo_size]
    origin = [photo_digest.hex(), face.number, face.box]
    return access.seal("face", json.dumps([fields, origin], default=float))


def unseal(sealed: str, access: Access, label: str = "This photo") -> Face:
    picture, yaw, pose, confidence, (width, height) = _opened(sealed, access)[0]
    aligned = pictures.decode(base64.b64decode(picture), yaw, None)
    return Face(aligned, Pose(*pose), confidence, (width, height), label)


def origin_of(sealed: str, access: Access) -> Origin:
    """Return the photo that a face came from, by which `move` and `remove` can find it."""
    digest, number, box = _opened(sealed, access)[1]
    return Origin("", bytes.fromhex(digest), named=True, number=number, box=tuple(box))


def _opened(sealed: str, access: Access) -> list[list[Any]]:
    text = access.unseal("face", sealed)
    if text is None:
        raise RequestError(Code.INVALID_VALUE, "This face is out of date. Choose its photo again.")
    return json.loads(text)
