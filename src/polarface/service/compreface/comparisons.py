"""The routes that look at a photo and change nothing: detect, recognise and verify."""

import time
from math import exp
from typing import Annotated, Any

from fastapi import APIRouter, Query

from polarface.detection.face import SURE, Face
from polarface.detection.photos import Refusal, main_face
from polarface.search.identification import compare_faces, compare_with
from polarface.search.results import Identification, Verdict
from polarface.search.vectors import vector_of
from polarface.service.compreface import schemas
from polarface.service.compreface.boxes import padded_box
from polarface.service.compreface.examples import example_to_verify
from polarface.service.compreface.similarity import decision, prediction, similarity
from polarface.service.context import PhotoToRecognize, Service, Shared, refusal, turn
from polarface.service.uploads import Form, Upload, describe_body

Options = Annotated[schemas.DetectionParameters, Query()]

router = APIRouter(tags=["Photos"])
_ONE_PHOTO: dict[str, Any] = {
    "openapi_extra": describe_body("file"),
    "response_model_exclude_none": True,
}
_PAIR = "source_image", "target_image"


class _Found:
    """A photo's faces, largest first, as far as the request's options allow."""

    def __init__(
        self, service: Service, photo: Upload, options: schemas.DetectionParameters
    ) -> None:
        self._plugins, self._matcher = options.plugins, service.matcher
        self._status, started = options.status, time.perf_counter()
        self.detections = service.detect(photo)
        self._detected = time.perf_counter()
        self._detection_seconds = self._detected - started
        likely = [
            face
            for face in self.detections.faces
            if _probability(face) >= options.det_prob_threshold
        ]
        self.faces = sorted(likely, key=lambda face: -face.pose.unit)[: options.limit or None]
        names = {"detector": "polarface", "calculator": f"polarface.{service.matcher.id}"}
        self.versions = names if options.status else None

    def at_least_one[Item](self, results: list[Item]) -> list[Item]:
        if not results:
            raise refusal(self.detections.failure)
        return results

    def fields(self, face: Face) -> dict[str, Any]:
        """Return what every result says of a face."""
        left, top, right, bottom = padded_box(face)
        box = schemas.Box(
            probability=_probability(face), x_min=left, y_min=top, x_max=right, y_max=bottom
        )
        plugins = {}
        if "landmarks" in self._plugins:
            plugins["landmarks"] = face.landmarks.round().astype(int).tolist()
        if "calculator" in self._plugins and self._matcher.vectors:
            plugins["embedding"] = vector_of(self._matcher, face.aligned).tolist()
        times = {
            "detector": round(1000 * self._detection_seconds, 1),
            "calculator": round(1000 * (time.perf_counter() - self._detected), 1),
        }
        return {
            "box": box,
            "face": face.number,
            "execution_time": times if self._status else None,
            **plugins,
        }


@router.post("/detection/detect", **_ONE_PHOTO)
def detect(service: Shared, form: PhotoToRecognize, query: Options) -> schemas.Detection:
    found = _Found(service, form.photos[0], form.options(query))
    faces = [schemas.DetectedFace(**found.fields(face)) for face in found.faces if face.sure]
    return schemas.Detection(result=found.at_least_one(faces), plugins_versions=found.versions)


@router.post("/recognition/recognize", **_ONE_PHOTO)
def recognize(
    service: Shared,
    form: PhotoToRecognize,
    query: Annotated[schemas.RecognitionParameters, Query()],
) -> schemas.Recognition:
    options = form.options(query)
    top = options.top
    found = _Found(service, form.photos[0], options)
    faces = [
        schemas.RecognizedFace(
            subjects=_predictions(row),
            status=decision(row.status == "match"),
            score=row.score,
            **found.fields(face),
        )
        for face, row in service.identify(found.faces, top)
    ]
    return schemas.Recognition(result=found.at_least_one(faces), plugins_versions=found.versions)


@router.post("/recognition/faces/{image_id}/verify", **_ONE_PHOTO)
def verify_against_example(
    service: Shared, image_id: str, form: PhotoToRecognize, query: Options
) -> schemas.ExampleVerification:
    example = example_to_verify(service, image_id)
    picture = service.recognizer.picture(example.id)
    found = _Found(service, form.photos[0], form.options(query))
    verdicts = [
        compare_with(x, picture, service.matcher, service.false_accept) for x in found.faces
    ]
    faces = _verified(found, verdicts, example.name)
    return schemas.ExampleVerification(result=faces, plugins_versions=found.versions)


@router.post(
    "/verification/verify", openapi_extra=describe_body(*_PAIR), response_model_exclude_none=True
)
def verify(
    service: Shared, form: Annotated[Form, turn("recognition", *_PAIR)], query: Options
) -> schemas.Verification:
    source_photo, target_photo = form.photos
    options = form.options(query)
    source = _Found(service, source_photo, options.model_copy(update={"limit": 0}))
    face = main_face(source.detections._replace(faces=source.faces))
    if isinstance(face, Refusal):
        raise refusal(face)
    source_face = schemas.DetectedFace(**source.fields(face))
    target = _Found(service, target_photo, options)
    verdicts = [compare_faces(x, face, service.matcher, service.false_accept) for x in target.faces]
    matches = _verified(target, verdicts)
    pair = schemas.PairVerification(
        source_image_face=source_face,
        face_matches=sorted(matches, key=lambda match: -match.similarity),
        plugins_versions=source.versions,
    )
    return schemas.Verification(result=[pair])


def _verified(
    found: _Found, verdicts: list[Verdict], subject: str | None = None
) -> list[schemas.VerifiedFace]:
    faces = []
    for face, verdict in zip(found.faces, verdicts, strict=True):
        if verdict.status != "no_face" and verdict.score is not None:
            is_match = verdict.status == "match"
            verified = schemas.VerifiedFace(
                subject=subject,
                similarity=similarity(is_match, verdict.score, verdict.threshold or 0),
                status=verdict.status,
                score=verdict.score,
                **found.fields(face),
            )
            faces.append(verified)
    return found.at_least_one(faces)


def _predictions(row: Identification) -> list[schemas.Prediction]:
    return [prediction(each, each.name == row.name, row.threshold or 0) for each in row.candidates]


def _probability(face: Face) -> float:
    """A doubtful detection is reported only if it matches someone, which makes it a sure one."""
    return round(1 / (1 + exp(-max(face.confidence, SURE))), 5)
