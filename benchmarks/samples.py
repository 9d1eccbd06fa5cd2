"""Each photo's face, found and described once, for the many searches that benchmarks make."""

import hashlib
import pickle
from collections.abc import Iterable, Sequence
from functools import cache, partial
from math import dist
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sets import WORK, Shot, Trial

import polarface
from polarface import Face, Matcher
from polarface.detection.photos import detect_photo, main_face, one_photo
from polarface.methods.calibration import DEFAULT_FALSE_ACCEPT
from polarface.search.describer import Describer
from polarface.search.index import Index, open_index
from polarface.search.memory import Member, MemoryGallery
from polarface.search.results import Verdict
from polarface.search.shortlist import SearchSizes
from polarface.workers.threads import Threads


class Sample(NamedTuple):
    person: str
    face: Face | None
    description: Any = None
    member: Member | None = None
    """None if `enroll` would refuse the photo."""


def samples(shots: Sequence[Shot], trial: Trial, matcher: Matcher) -> list[Sample]:
    """Return each photo's largest face, or in a trial with `middle` the one at the centre."""
    with Threads(None, len(shots)) as threads:
        return list(threads.map(partial(_cached, trial=trial, matcher=matcher), shots))


def index_of(
    enrolled: Iterable[Sample], matcher: Matcher, sizes: SearchSizes | None = None
) -> Index:
    members = [each.member._replace(name=each.person) for each in enrolled if each.member]
    return open_index(MemoryGallery(members), matcher, sizes)


def verdicts(
    searches: Sequence[tuple[Index, Sample]], rate: float = DEFAULT_FALSE_ACCEPT
) -> list[Verdict]:
    def search(pair: tuple[Index, Sample]) -> Verdict:
        index, (_, face, description, _) = pair
        if face is None:
            return Verdict("no_face", [])
        verdict = index.search(face, top=1, false_accept=rate, description=description)
        light = [match._replace(probe=None, template=None) for match in verdict.matches]
        return verdict._replace(matches=light)

    with Threads(None, len(searches)) as threads:
        return list(threads.map(search, searches))


def _cached(shot: Shot, trial: Trial, matcher: Matcher) -> Sample:
    key = f"{shot.path} {trial.cropped} {trial.middle} {matcher.id} {matcher.version}"
    file = WORK / f"samples-{_detection_version()}" / hashlib.sha256(key.encode()).hexdigest()
    if not file.exists():
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        unfinished = file.with_suffix(f".{np.random.default_rng().integers(2**62)}")
        unfinished.write_bytes(pickle.dumps(_sample(shot, trial, matcher)))
        unfinished.replace(file)
    return pickle.loads(file.read_bytes())._replace(person=shot.person)


def _sample(shot: Shot, trial: Trial, matcher: Matcher) -> Sample:
    detections = detect_photo(one_photo(shot.path), Describer.of(matcher, trial.cropped).settings)
    face = detections.largest
    if face is None:
        return Sample(shot.person, None)
    if trial.middle:
        centre = np.divide(face.photo_size, 2)
        face = min(detections.faces, key=lambda each: dist(each.pose.pole, centre))
    description = matcher.describe(face.aligned)
    enrols = main_face(detections, face.number if trial.middle else None) is face
    member = Member.of(shot.person, face.aligned, matcher, description) if enrols else None
    return Sample(shot.person, face, description, member)


@cache
def _detection_version() -> str:
    """Return a text that changes with the code that finds faces."""
    package = Path(polarface.__file__).parent
    files = [*package.glob("detection/*.py"), *package.glob("imaging/*.py")]
    content = b"".join(
        file.read_bytes() for file in [*sorted(files), package / "fitted/detector.onnx"]
    )
    return hashlib.sha256(content).hexdigest()[:12]
