"""Routes about the faces in a photo: where they are, who they are, and why."""

from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Body, Query

from polarface.detection.face import Face
from polarface.drawing.explanation import explain
from polarface.errors import PhotoError
from polarface.service import pictures
from polarface.service.context import Keys, PhotoToEnroll, PhotoToRecognize, Shared, refusal, turn
from polarface.service.page.lookup import cover
from polarface.service.page.sealing import seal, unseal
from polarface.service.uploads import Upload, describe_body
from polarface.sources.decoder import is_heic, is_video, reads_heic
from polarface.sources.origins import digest_of
from polarface.sources.reading import Photo

router = APIRouter()
_RECOGNITION = (turn("recognition"),)
_CANDIDATES = 3


@router.post("/detect", openapi_extra=describe_body("file"))
def detect(
    service: Shared, access: Keys, form: PhotoToRecognize, preview: bool = False
) -> dict[str, Any]:
    """A photo that is no use is an answer, not a failure: sending it again would not help.

    `message` says why, for when none of the `faces` proves to be one.
    """
    (photo,) = form.photos
    try:
        _, detected, failure = service.detect(photo)
    except PhotoError as error:
        return {"faces": [], "message": why_unreadable(photo, error)}
    digest = digest_of(photo.content)
    faces = [
        {
            "number": face.number,
            "box": _shares(face),
            "sure": bool(face.sure),
            "thumbnail": pictures.thumbnail(face.aligned),
            "sealed": seal(face, digest, access),
        }
        for face in detected
    ]
    return {
        "faces": faces,
        "message": _sentence(refusal(failure).detail.removeprefix(f"{photo.label}: ")),
        "preview": pictures.preview(Photo(photo.open())) if preview else None,
    }


@router.post("/identify", openapi_extra=describe_body("file"))
def identify(service: Shared, form: PhotoToRecognize) -> dict[str, Any]:
    """For the camera's frames."""
    named = service.identify(service.detect(form.photos[0]).faces, top=1)
    return {"faces": [{"box": _shares(face), "name": row.name} for face, row in named]}


@router.post("/identify-faces", dependencies=_RECOGNITION)
def identify_faces(
    service: Shared, access: Keys, faces: Annotated[list[str], Body(embed=True)]
) -> dict[str, Any]:
    rows = service.recognizer.identify_faces(
        [unseal(face, access) for face in faces], top=1, false_accept=service.false_accept
    )
    return {"verdicts": [{"status": row.status, "name": row.name} for row in rows]}


@router.post("/why", dependencies=_RECOGNITION)
def why(service: Shared, access: Keys, face: Annotated[str, Body(embed=True)]) -> dict[str, Any]:
    """A candidate's `share` is the length of its bar, from 0 to 1, with the threshold at 0.5.

    Scores have no fixed range. So a bar is at 0.75 where the face would still be named at a
    thousandth of the false-accept rate, and nears its ends without reaching them.
    """
    probe = unseal(face, access)
    row, strict = (
        service.recognizer.identify_faces(probe, top=_CANDIDATES, false_accept=rate)[0]
        for rate in (service.false_accept, service.false_accept / 1000)
    )
    threshold = row.threshold or 0
    unit = (strict.threshold or 0) - threshold
    candidates = [
        {
            "name": name,
            "score": score,
            "share": 0.5 + np.arctan2(score - threshold, unit) / np.pi,
            "thumbnail": cover(service.recognizer, name),
        }
        for name, score in row.candidates
    ]
    return {"name": row.name, "threshold": row.threshold, "candidates": candidates}


@router.post("/explain", openapi_extra=describe_body("file"))
def explain_face(
    service: Shared, form: PhotoToEnroll, face: Annotated[int, Query(ge=1)] = 1
) -> dict[str, Any]:
    """Drawing is slow, so it queues with the edits, away from recognition."""
    explanation = explain(
        service.recognizer,
        form.photos[0].open(),
        face=face,
        min_face=service.min_face,
        false_accept=service.false_accept,
    )
    return {
        "picture": pictures.data_address(explanation.png(), "image/png"),
        "names": [each.candidate.name for each in explanation.comparisons],
        "has_squares": any(each.blocks is not None for each in explanation.comparisons),
    }


def _shares(face: Face) -> list[float]:
    """Return the box as shares of the photo's width and height."""
    return np.divide(face.box, 2 * face.photo_size).tolist()


def why_unreadable(photo: Upload, error: PhotoError) -> str:
    """The library advises a command for a video and an install for HEIC. A phone has neither."""
    if is_video(photo.content):
        return "This is a video. Choose a photo, or a screenshot of the video."
    if is_heic(photo.content) and not reads_heic():
        return "This server cannot read HEIC photos. Save it as JPEG."
    return f"This file {str(error).removeprefix(f'{photo.label}: ')}"


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
