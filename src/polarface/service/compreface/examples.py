"""Examples: CompreFace's word for enrolled photos."""

from math import ceil
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from polarface.enrolment.names import canonical
from polarface.enrolment.results import EnrolledPhoto
from polarface.service.compreface import schemas
from polarface.service.compreface.subjects import find_subject, remove_in_steps
from polarface.service.context import (
    EDIT,
    LISTING,
    PhotoToEnroll,
    Service,
    Shared,
    doubt_message,
    turn,
)
from polarface.service.failures import Code, RequestError
from polarface.service.pictures import stored_picture
from polarface.service.uploads import Form, describe_body

router = APIRouter(tags=["Examples"])
_FACES = "/recognition/faces"
_LARGEST_PAGE = 2000  # as in CompreFace
_PICTURE: dict[str, Any] = {
    "dependencies": LISTING,
    "response_class": Response,
    "responses": {200: {"content": {"image/jpeg": {}}}},
}


@router.post(_FACES, status_code=201, openapi_extra=describe_body("file"))
def add_example(
    service: Shared, form: PhotoToEnroll, query: Annotated[schemas.EnrolmentParameters, Query()]
) -> schemas.Example:
    """The face is on disk when this answers. Adding a photo twice gives the same id."""
    options = form.options(query)
    if (subject := options.subject) is None:
        raise RequestError(Code.MISSING_PARAMETER, "Say whose photo this is, with ?subject=.")
    name = find_subject(service.recognizer, subject) or canonical(subject)
    enrolment = service.enroll(form.photos[0], name, options.face, options.force)
    if enrolment.id is None:
        raise RequestError(Code.REFUSED, doubt_message(enrolment, "add force=true to the query"))
    return schemas.Example(image_id=enrolment.id, subject=enrolment.name)


@router.get(_FACES, dependencies=LISTING)
def list_examples(
    service: Shared, options: Annotated[schemas.ListingParameters, Query()]
) -> schemas.Examples:
    recognizer, size = service.recognizer, min(options.size, _LARGEST_PAGE)
    counts = recognizer.people()
    name = find_subject(recognizer, options.subject) if options.subject else None
    total = counts.get(name or "", 0) if options.subject else sum(counts.values())
    photos = recognizer.photos(name, offset=options.page * size, limit=size) if total else []
    return schemas.Examples(
        faces=list(map(_example, photos)),
        page_number=options.page,
        page_size=size,
        total_pages=ceil(total / size),
        total_elements=total,
    )


@router.delete(_FACES)
def delete_examples(
    service: Shared, form: Annotated[Form, turn("edits")], subject: str | None = None
) -> schemas.Deleted:
    """Deletes one subject's examples, or without `subject` everyone's. The subjects stay."""
    recognizer, subject = service.recognizer, form.fields.get("subject", subject)
    names = recognizer.people() if subject is None else [find_subject(recognizer, subject)]
    known = [name for name in names if name]
    return schemas.Deleted(deleted=remove_in_steps(recognizer, known, keep_people=True))


@router.delete(_FACES + "/{image_id}", dependencies=EDIT)
def delete_example(service: Shared, image_id: str) -> schemas.Example:
    for photo in service.recognizer.remove_photos([image_id], keep_people=True):
        return _example(photo)
    raise RequestError(Code.EXAMPLE_NOT_FOUND, f"No example has the id {image_id}.")


@router.post(f"{_FACES}/delete", dependencies=EDIT)
def delete_examples_by_id(service: Shared, image_ids: list[str]) -> list[schemas.Example]:
    """Unknown ids are passed over."""
    return list(map(_example, service.recognizer.remove_photos(image_ids, keep_people=True)))


@router.get(_FACES + "/{image_id}/img", **_PICTURE)
def download_example(service: Shared, image_id: str) -> Response:
    """The aligned face, which is all that a gallery keeps. An unknown id gives an empty body."""
    photo = service.recognizer.photo(image_id)
    picture = stored_picture(service.recognizer.picture(photo.id)) if photo else b""
    return Response(picture, media_type="image/jpeg")


@router.get("/static/{api_key:path}/images/{image_id}", **_PICTURE)
def download_example_with_key(service: Shared, api_key: str, image_id: str) -> Response:
    """The same for an <img> tag, with the key in the path."""
    return download_example(service, image_id)


def example_to_verify(service: Service, image_id: str) -> EnrolledPhoto:
    if (example := service.recognizer.photo(image_id)) is None:
        raise RequestError(Code.IMAGE_NOT_FOUND, f"No example has the id {image_id}.")
    return example


def _example(photo: EnrolledPhoto) -> schemas.Example:
    return schemas.Example(image_id=photo.id, subject=photo.name)
