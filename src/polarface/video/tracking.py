"""Follows people from frame to frame, by their looks first and their place second."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import dist
from typing import Any, Self
from weakref import WeakSet

import numpy as np

from polarface.detection.detector import overlap
from polarface.detection.face import SURE, Face
from polarface.detection.finder import DetectionSettings, find_near
from polarface.detection.portraits import quality
from polarface.methods.calibration import CERTAIN
from polarface.methods.matcher import Matcher
from polarface.search.identification import Identifier
from polarface.search.index import Index
from polarface.search.pairs import Comparable
from polarface.search.pooling import POOLED, Decision, Vote, pool
from polarface.sources.frames import Frame
from polarface.sources.reading import Photo

LONGEST_GAP = 3.0
"""Seconds for which a face may be hidden within one visit."""


_ANYWHERE, _NEARBY = 1e-5, 3e-3
"""The share of pairs of strangers that may pass for a track's face, by where the new face is."""
_CLEAR_WITH_YUNET, _CLEAR = SURE + 2.5, SURE + 1
"""The confidence of a face that nothing hides."""
_BETTER_BY = 0.3
"""A face replaces one of the best only if it is this much better, which saves searches."""


@dataclass(eq=False)
class Observation:
    """A face in one frame."""

    face: Face
    matcher: Matcher[Any]
    description: object
    vote: Vote | None = None
    """None until it is searched for in the gallery as that is now."""

    @classmethod
    def of(cls, face: Face, matcher: Matcher[Any]) -> Self:
        return cls(face, matcher, matcher.describe(face.aligned))

    @cached_property
    def comparable(self) -> Comparable:
        return Comparable.of(self.matcher, self.description)

    @cached_property
    def quality(self) -> float:
        return quality(self.face)

    @property
    def is_clear(self) -> bool:
        return self.face.confidence >= (_CLEAR_WITH_YUNET if self.matcher.suits_yunet else _CLEAR)


class Track:
    """One person's observations. It keeps only the best few and the last."""

    def __init__(self, observation: Observation, frame: Frame) -> None:
        self.first = self.last = frame._replace(pixels=None)
        self.latest = observation
        self._before: Observation | None = None
        self.best: list[Observation] = []
        self.decision = Decision()
        self.announced: str | None = None
        self.seen_with: WeakSet[Track] = WeakSet()
        self._shares_place = False
        self._sure = self._clear = 0
        self.add(observation, frame)

    @property
    def is_visit(self) -> bool:
        """Whether it is more than clutter, or than someone's face behind a passing hand."""
        if self.decision.name is not None:
            return True
        if self._shares_place:
            return self._clear >= 2 or self._sure >= 5
        return self._clear >= 1 or self._sure >= 3

    @property
    def is_worth_following(self) -> bool:
        return self._sure > 0 or self.is_visit

    @property
    def steadiness(self) -> float:
        """The score of its last two faces."""
        return (
            self.latest.comparable.scores([self._before.comparable]).item() if self._before else 0
        )

    def add(self, observation: Observation, frame: Frame) -> None:
        self._before = None if observation is self.latest else self.latest
        self.latest, self.last = observation, frame._replace(pixels=None)
        self._sure += observation.face.sure
        self._clear += observation.is_clear
        if len(self.best) < POOLED or observation.quality > self.best[-1].quality + _BETTER_BY:
            self._keep_best([observation])

    def succeed(self, lost: "Track") -> None:
        """Note that this track began where another was lost."""
        self._shares_place = lost._shares_place = True
        if not lost.is_visit:  # or a face that no track can hold for long would never be reported
            self._sure, lost._sure = self._sure + lost._sure, 0

    def absorb(self, other: "Track") -> None:
        """Take over the observations of a track that turned out to be the same person."""
        self.first = min(self.first, other.first, key=lambda frame: frame.time)
        if other.last.time > self.last.time:
            self.latest, self.last = other.latest, other.last
        self.announced = self.announced or other.announced
        self._shares_place |= other._shares_place
        self._sure += other._sure
        self._clear += other._clear
        self._keep_best(other.best)
        self.seen_with |= other.seen_with
        for companion in list(other.seen_with):
            companion.seen_with.add(self)

    def is_near(self, face: Face) -> bool:
        before, now = self.latest.face.pose, face.pose
        return (
            dist(before.pole, now.pole) < 2.5 * before.unit and 0.6 < now.unit / before.unit < 1.6
        )

    def _keep_best(self, observations: list[Observation]) -> None:
        self.best = sorted(self.best + observations, key=lambda each: -each.quality)[:POOLED]


class Tracker:
    """From each frame's faces to tracks."""

    def __init__(self, identifier: Identifier, settings: DetectionSettings) -> None:
        self.tracks: list[Track] = []
        self._identifier, self._settings = identifier, settings
        self._index: Index | None = None

    def update(
        self, frame: Frame, observations: Sequence[Observation], photo: Photo | None = None
    ) -> list[Track]:
        """Add a frame's faces, and return the tracks that show in it.

        A missed face is looked for in `photo` where it last was.
        """
        fits = {
            (observation, track): fit
            for observation in observations
            for track in self.tracks
            if (fit := self._fit(observation, track)) > 0
        }
        owners: dict[Observation, Track] = {}
        for observation, track in sorted(fits, key=lambda pair: -fits[pair]):
            if observation not in owners and track not in owners.values():
                owners[observation] = track
                track.add(observation, frame)
        missed = [track for track in self.tracks if track not in owners.values()]
        for observation in observations:
            if observation not in owners:
                owners[observation] = new = Track(observation, frame)
                self.tracks.append(new)
                for lost in missed:
                    if lost.is_worth_following and lost.is_near(observation.face):
                        new.succeed(lost)
        for track in missed:
            is_free = not any(overlap(track.latest.face.pose, each.face.pose) for each in owners)
            found = self._follow(track, photo) if photo and is_free else None
            if found and self._fit(found, track) > 0:
                owners[found] = track
                track.add(found, frame)

        shown = list(owners.values())
        for track in shown:
            track.seen_with.update(shown)
        for track in 2 * shown:  # twice, since each decision depends on the others
            self._decide(track)
        for observation, track in owners.items():
            for other in [each for each in self.tracks if each not in track.seen_with]:
                name = track.decision.name
                is_same = (observation, other) in fits or (name and name == other.decision.name)
                if is_same and other not in track.seen_with:
                    track.absorb(other)
                    self.tracks.remove(other)
                    self._decide(track)
        return shown

    def end(self, now: float) -> list[Track]:
        """Drop the tracks that have been out of sight for too long, and return their visits."""
        ended = [track for track in self.tracks if now - track.last.time > LONGEST_GAP]
        self.tracks = [track for track in self.tracks if track not in ended]
        return sorted((track for track in ended if track.is_visit), key=lambda t: t.first.time)

    def follow_gallery(self) -> None:
        """Decide afresh who everyone is, if the gallery has changed."""
        before, self._index = self._index, self._identifier.searcher.index()
        if self._index is before:
            return
        for track in self.tracks:
            for observation in track.best:
                observation.vote = None
            self._decide(track)

    def _follow(self, track: Track, photo: Photo) -> Observation | None:
        latest = track.latest
        face = track.is_worth_following and find_near(photo, latest.face.pose, self._settings)
        return Observation.of(face, latest.matcher) if face else None

    def _decide(self, track: Track) -> None:
        decision = pool([self._vote(observation) for observation in track.best])
        beside = (other.decision for other in track.seen_with if other is not track)
        if not decision.certain and any(
            other.name == decision.name and (other.score or 0) > (decision.score or 0)
            for other in beside
        ):
            decision = decision._replace(name=None)  # that person is someone else in the picture
        track.decision = decision

    def _vote(self, observation: Observation) -> Vote:
        if observation.vote is None:
            verdict = self._identifier.search(observation.face, observation.description)
            observation.vote = Vote.of(verdict)
        return observation.vote

    def _fit(self, observation: Observation, track: Track) -> float:
        """Return by how much the face is alike enough to continue the track."""
        face = observation.comparable
        scores = face.scores([each.comparable for each in [*track.best, track.latest]])
        threshold = face.threshold(_ANYWHERE)
        if track.is_near(observation.face):  # but in a steady track, a fall by half is a cut
            threshold = min(threshold, max(face.threshold(_NEARBY), track.steadiness / 2))
        fit, typical, name = scores.max() - threshold, np.median(scores[:-1]), track.decision.name
        # Without the median, a dissolve would lead step by step to someone else.
        if fit <= 0 or typical < face.matcher.calibration.unlike_below():
            return 0.0
        is_open = name and typical < face.threshold(CERTAIN / 10)
        if is_open and self._vote(observation).name not in (None, name):
            return 0.0  # a look-alike whom the gallery knows
        return float(fit)
