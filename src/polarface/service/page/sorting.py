"""The Sort screen's route. The browser holds the faces that were found, and hands them all back."""

from itertools import groupby
from typing import Annotated, Any

from fastapi import APIRouter, Body

from polarface.service.context import EDIT, Keys, Shared
from polarface.service.failures import Code, RequestError
from polarface.service.page.sealing import unseal

router = APIRouter()
MOST_FACES = 2000


@router.post("/group", dependencies=EDIT)
def group(
    service: Shared, access: Keys, photos: Annotated[list[list[str]], Body(embed=True)]
) -> dict[str, Any]:
    """Takes each photo's sealed faces. A group lists faces by their place among them all."""
    if sum(map(len, photos)) > MOST_FACES:
        message = f"At most {MOST_FACES:,} faces can be sorted at once. Use fewer photos."
        raise RequestError(Code.TOO_LARGE, message)
    faces = (
        unseal(sealed, access, str(place)) for place, photo in enumerate(photos) for sealed in photo
    )
    rows = service.recognizer.group_faces(faces, false_accept=service.false_accept)
    groups = (list(members) for _, members in groupby(rows, lambda row: row.group))
    return {
        "groups": [{"name": own[0].name, "faces": [row.index for row in own]} for own in groups]
    }
