"""Ranking a set of enrolled faces by their likeness to one face."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from polarface.arrays import Floats
from polarface.gallery.snapshot import Entry
from polarface.gallery.verdicts import Candidate
from polarface.imaging.pose import Pose
from polarface.locating.faces import Face
from polarface.matching import calibration
from polarface.matching.looks import Look, look_at
from polarface.matching.templates import TEMPLATE, cohort, likeness, shape_likeness

FINALISTS, MORE_FINALISTS = 10, 40
PHOTOS_EACH = 3
CLEAR = 1.3
"""A first score of this many times the cut needs no second look."""


class Lineup:
    """Enrolled faces, followed by the cohort."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries
        enrolled = np.frombuffer(b"".join(entry.template for entry in entries), TEMPLATE)
        self.templates = np.concatenate([enrolled, cohort()])
        self.names = list(dict.fromkeys(entry.name for entry in entries))
        numbers = {name: number for number, name in enumerate(self.names)}
        self.people = np.array([numbers[entry.name] for entry in entries])
        self.handicaps = calibration.PER_PHOTO * np.log(np.bincount(self.people), dtype=np.float32)

    def rank(self, face: Face, look: Look, cut: float, top: int) -> list[Candidate]:
        """Return the `top` likeliest people. `look` is the face's, at the pose that was found."""
        shapes = shape_likeness(look, self.templates)
        if top <= FINALISTS:
            ranked = self._candidates(self._likeness(look, shapes, FINALISTS))
            if ranked[0].score > CLEAR * cut:
                return ranked[:top]

        best = self._likeness(look, shapes, max(MORE_FINALISTS, top))
        for other in other_looks(face, self.entries[best[: len(self.entries)].argmax()]):
            shapes = shape_likeness(other, self.templates)
            best = np.maximum(best, self._likeness(other, shapes, FINALISTS))
        return self._candidates(best)[:top]

    def _likeness(self, look: Look, shapes: Floats, people: int) -> Floats:
        """Return the likeness of the faces nearest in shape, and minus infinity for the rest."""
        rows = self._finalists(shapes, people)
        result = np.full(len(shapes), -np.inf, np.float32)
        result[rows] = likeness(look, self.templates[rows], shapes[rows])
        return result

    def _finalists(self, shapes: Floats, people: int) -> NDArray[np.intp]:
        enrolled = len(self.entries)
        chosen: dict[int, list[int]] = {}
        order = np.argsort(-shapes[:enrolled])
        for row, person in zip(order.tolist(), self.people[order].tolist(), strict=True):
            if person in chosen or len(chosen) < people:
                chosen.setdefault(person, []).append(row)
        rivals = enrolled + np.argsort(-shapes[enrolled:])[: calibration.RIVALS]
        return np.concatenate([*(rows[:PHOTOS_EACH] for rows in chosen.values()), rivals])

    def _candidates(self, likenesses: Floats) -> list[Candidate]:
        enrolled, made_up = np.split(likenesses, [len(self.entries)])
        best = np.full(len(self.names), -np.inf, np.float32)
        np.maximum.at(best, self.people, enrolled)
        scores = calibration.scores(best - self.handicaps, made_up)
        ranked = np.argsort(-scores, kind="stable")[: np.isfinite(scores).sum()]
        return [Candidate(self.names[person], float(scores[person])) for person in ranked]


def other_looks(face: Face, leader: Entry) -> Iterator[Look]:
    """Yield the looks that the face has if the pose that was found is wrong."""
    if face.picture is not None and leader.framing is not None:
        given = face.framed_as(leader.framing)
        yield look_at(given.crop, given.pose_in_crop)
    pose = face.pose_in_crop
    for zoom in 0.93, 1.07:
        yield look_at(face.crop, pose.then(Pose(0, 0, zoom, 0, pose.yaw)))
