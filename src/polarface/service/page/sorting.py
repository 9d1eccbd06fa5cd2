"""The Sort screen's routes.

The server keeps nothing between them. The browser holds each face that was found, sealed, and
hands them all back to be grouped.
"""

import base64
import json
from dataclasses import astuple
from itertools import groupby
from typing import Annotated, Any

from fastapi import APIRouter, Body

from polarface.detection.face import Face
from polarface.gallery import pictures
from polarface.imaging.pose import Pose
from polarface.service.context import EDIT, Keys, PhotoToEnroll, Shared, refusal
from polarface.service.failures import Code, RequestError
from polarface.service.keys import Access
from polarface.service.pictures import thumbnail
from polarface.service.uploads import describe_body

router = APIRouter()
MOST_FACES = 2000


@router.post("/detect", openapi_extra=describe_body("file"))
def detect(service: Shared, access: Keys, form: PhotoToEnroll) -> dict[str, Any]:
    _, detected, failure = service.detect(form.photos[0])
    faces = [
        {
            "number": face.number,
            "thumbnail": thumbnail(face.aligned),
            "sealed": _seal(face, access),
        }
        for face in detected
        if face.sure
    ]
    if not faces:
        raise refusal(failure)
    return {"faces": faces}


@router.post("/group", dependencies=EDIT)
def group(
    service: Shared, access: Keys, photos: Annotated[list[list[str]], Body(embed=True)]
) -> dict[str, Any]:
    """Takes each photo's sealed faces. A group lists faces by their place among them all."""
    if sum(map(len, photos)) > MOST_FACES:
        message = f"At most {MOST_FACES:,} faces can be sorted at once. Use fewer photos."
        raise RequestError(Code.TOO_LARGE, message)
    faces = (
        _unseal(sealed, str(place), access)
        for place, photo in enumerate(photos)
        for sealed in photo
    )
    rows = service.recognizer.group_faces(faces, false_accept=service.false_accept)
    groups = (list(members) for _, members in groupby(rows, lambda row: row.group))
    return {
        "groups": [{"name": own[0].name, "faces": [row.index for row in own]} for own in groups]
    }


def _seal(face: Face, access: Access) -> str:
    picture = base64.b64encode(pictures.encode(face.aligned)).decode()
    fields = [picture, face.aligned.yaw, astuple(face.pose), face.confidence, face.photo_size]
    return access.seal("face", json.dumps(fields, default=float))


def _unseal(sealed: str, label: str, access: Access) -> Face:
    text = access.unseal("face", sealed)
    if text is None:
        raise RequestError(
            Code.INVALID_VALUE, "These faces are out of date. Sort the photos again."
        )
    picture, yaw, pose, confidence, (width, height) = json.loads(text)
    aligned = pictures.decode(base64.b64decode(picture), yaw, None)
    return Face(aligned, Pose(*pose), confidence, (width, height), label)
