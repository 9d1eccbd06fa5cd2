"""The Recognise screen's routes: who is in a photo, why, and naming a face."""

from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Query

from polarface.drawing.explanation import explain
from polarface.service import pictures
from polarface.service.context import (
    PhotoToEnroll,
    PhotoToRecognize,
    Shared,
    doubt_message,
    refusal,
)
from polarface.service.uploads import describe_body

router = APIRouter()
_CANDIDATES = 3


@router.post("/identify", openapi_extra=describe_body("file"))
def identify(service: Shared, form: PhotoToRecognize, preview: bool = False) -> dict[str, Any]:
    (photo,) = form.photos
    _, detected, failure = service.detect(photo)
    faces = [
        {
            "number": face.number,
            "box": np.divide(face.box, 2 * face.photo_size).tolist(),  # as shares of the photo
            "thumbnail": pictures.thumbnail(face.aligned),
            "name": row.name,
            "threshold": row.threshold,
            "candidates": [candidate._asdict() for candidate in row.candidates],
        }
        for face, row in service.identify(detected, _CANDIDATES)
    ]
    return {
        "faces": faces,
        "message": None if faces else refusal(failure).detail,
        "preview": pictures.preview(photo) if preview else None,
    }


@router.post("/explain", openapi_extra=describe_body("file"))
def explain_face(
    service: Shared, form: PhotoToEnroll, face: Annotated[int, Query(ge=1)] = 1
) -> dict[str, str]:
    """Drawing is slow, so it queues with the edits, away from recognition."""
    explanation = explain(
        service.recognizer,
        form.photos[0].open(),
        face=face,
        min_face=service.min_face,
        false_accept=service.false_accept,
    )
    return {"picture": pictures.data_address(explanation.png(), "image/png")}


@router.post("/enroll", openapi_extra=describe_body("file"))
def enroll(
    service: Shared,
    form: PhotoToEnroll,
    name: str,
    face: Annotated[int | None, Query(ge=1)] = None,
    force: bool = False,
) -> dict[str, Any]:
    enrolment = service.enroll(form.photos[0], name, face, force)
    return {
        "status": enrolment.status,
        "message": enrolment.message and doubt_message(enrolment, "add it anyway"),
        "can_force": enrolment.forcible,
    }
