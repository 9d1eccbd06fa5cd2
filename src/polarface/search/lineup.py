"""Ranking a set of enrolled faces by their likeness to one face."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from polarface.arrays import Floats
from polarface.detection.faces import Face
from polarface.gallery.snapshot import Entry
from polarface.imaging.pose import Pose
from polarface.methods import calibration
from polarface.methods.looks import Look, look_at
from polarface.methods.templates import TEMPLATE, Templates, cohort, likeness, shape_likeness
from polarface.search.verdicts import Candidate

FINALISTS, MORE_FINALISTS = 12, 40
PHOTOS_EACH = 3
TURNED = 12
ENOUGH_RIVALS = 30
"""This many people need no cohort."""


class Lineup:
    """Enrolled faces, followed by the cohort if they are few."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries
        self.names = list(dict.fromkeys(entry.name for entry in entries))
        self.templates = templates_of(entries)
        if len(self.names) < ENOUGH_RIVALS:
            self.templates = np.concatenate([self.templates, cohort()])
        numbers = {name: number for number, name in enumerate(self.names)}
        self.people = np.array([numbers[entry.name] for entry in entries])
        self.handicaps = calibration.PER_PHOTO * np.log(np.bincount(self.people), dtype=np.float32)

    def glance(self, look: Look) -> list[Candidate]:
        """Return the likeliest few people, at one pose."""
        return self._candidates(self._likeness(look, FINALISTS), look)

    def scrutinise(self, face: Face, look: Look, top: int) -> list[Candidate]:
        """Return at least the `top` likeliest people, each at the pose that suits them best."""
        best = self._likeness(look, max(MORE_FINALISTS, top))
        leader = self.entries[int(best[: len(self.entries)].argmax())]
        for other in *as_given(face, leader), *nearby(face), *mirrored(face):
            best = np.maximum(best, self._likeness(other, FINALISTS))
        return self._candidates(best, look)

    def _likeness(self, look: Look, people: int) -> Floats:
        """Return the likeness of the faces nearest in shape, and minus infinity for the rest."""
        shapes = shape_likeness(look, self.templates)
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

    def _candidates(self, likenesses: Floats, look: Look) -> list[Candidate]:
        enrolled, made_up = np.split(likenesses, [len(self.entries)])
        best = np.full(len(self.names), -np.inf, np.float32)
        np.maximum.at(best, self.people, enrolled)
        best -= self.handicaps
        leader = self.templates[np.argmax(enrolled - self.handicaps[self.people])]
        scores = calibration.scores(best, made_up)
        scores *= calibration.weight_of_margin(leader["light"], look.light)
        ranked = np.argsort(-scores, kind="stable")[: np.isfinite(scores).sum()]
        return [Candidate(self.names[person], float(scores[person])) for person in ranked]


def templates_of(entries: Sequence[Entry]) -> Templates:
    return np.frombuffer(b"".join(entry.template for entry in entries), TEMPLATE)


def as_given(face: Face, leader: Entry) -> Iterator[Look]:
    """Yield the look of a cropped picture that was framed just as the leader's was."""
    if face.picture is not None and leader.framing is not None:
        given = face.framed_as(leader.framing)
        yield look_at(given.crop, given.pose_in_crop)


def nearby(face: Face) -> Iterator[Look]:
    """Yield the looks at other scales and yaws, which are the least certain parts of a pose."""
    pose = face.pose_in_crop
    for zoom, turn in (0.93, 0), (1.07, 0), (1, -9), (1, 9):
        yield look_at(face.crop, pose.then(Pose(0, 0, zoom, 0, pose.yaw + turn)))


def mirrored(face: Face) -> Iterator[Look]:
    """Yield the mirror image of a turned head, whose near half stands in for the far one."""
    if abs(face.pose.yaw) > TURNED:
        mirror = np.ascontiguousarray(face.crop[:, ::-1])
        yield look_at(mirror, face.pose_in_crop.then(Pose(0, 0, 1, 0, -face.pose.yaw)))
