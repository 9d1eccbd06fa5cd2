"""A user's labelled photos, as folds of people."""

from collections import defaultdict
from itertools import count
from math import ceil, comb

from polarface.calibrating.trials import MOST_PEOPLE, LabelledFace, Pairs, Trial
from polarface.errors import UsageError
from polarface.evaluation.labels import Labelled, Place, read_labels
from polarface.methods.calibration import DEFAULT_FALSE_ACCEPT, search_rate
from polarface.search.describer import Describer
from polarface.sources.folders import PhotoSource
from polarface.workers.base import Progress
from polarface.workers.threads import Threads

type People = list[list[LabelledFace]]

EVENTS = 3
"""By the rule of three, n pairs of people can show no rate below 3 / n."""
FEWEST_PEOPLE = next(
    2 * half
    for half in count()
    if 2 * comb(half, 2) * search_rate(DEFAULT_FALSE_ACCEPT, 1) >= EVENTS
)
FEWEST_REPEATED = 20
_MOST_PHOTOS, _MOST_FOLDS = 4, 4


def people_in(
    place: Place, describer: Describer, workers: int | None, progress: Progress
) -> tuple[People, list[str]]:
    """Return the largest face in a few photos of each person, and why any photo gave none."""
    albums: dict[str, list[Labelled]] = defaultdict(list)
    for photo in read_labels(place):
        albums[photo.name].append(photo)
    _check_enough(place, list(map(len, albums.values())), "a photo")
    chosen = [
        photo
        for album in sorted(albums.values(), key=lambda x: len(x) == 1)[: _MOST_FOLDS * MOST_PEOPLE]
        for photo in album[:: ceil(len(album) / _MOST_PHOTOS)]
    ]
    faces: dict[str, list[LabelledFace]] = defaultdict(list)
    skipped = []
    with Threads[PhotoSource](workers, len(chosen)) as threads:
        found = progress(threads.map(describer.detect, (x.photo for x in chosen)), len(chosen))
        for photo, detections in zip(chosen, found, strict=True):
            if (face := detections.largest) and face.sure:
                faces[photo.name].append(LabelledFace(photo.name, face))
            else:
                skipped.append(detections.failure.cause)
    _check_enough(place, list(map(len, faces.values())), "a clear face")
    return list(faces.values()), skipped


def folds_of(people: People) -> list[Pairs]:
    """Deal the people into two folds or more. Faces are compared only within a fold."""
    folds = max(2, ceil(len(people) / MOST_PEOPLE))
    return [
        Pairs(Trial("", "", [own[0] for own in some], [x for own in some for x in own[1:]]))
        for some in (people[start::folds] for start in range(folds))
    ]


def _check_enough(place: Place, photos: list[int], having: str) -> None:
    repeated = sum(each > 1 for each in photos)
    if len(photos) < FEWEST_PEOPLE or repeated < FEWEST_REPEATED:
        raise UsageError(
            f"{place}: {len(photos)} people have {having}, and {repeated} of them a second one. "
            f"Calibration needs {FEWEST_PEOPLE} people, and {FEWEST_REPEATED} with a second photo. "
            "Add more, in a subfolder for each person."
        )
