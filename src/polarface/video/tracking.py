"""Follows people from frame to frame, by their looks first and their place second."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import dist
from typing import Any, NamedTuple, Self
from weakref import WeakSet

import numpy as np

from polarface.detection.detector import overlap
from polarface.detection.face import SURE, Face
from polarface.detection.portraits import quality
from polarface.imaging.pose import Pose
from polarface.methods.calibration import CERTAIN
from polarface.methods.matcher import Matcher
from polarface.search.identification import Identifier
from polarface.search.index import Index
from polarface.search.pairs import Comparable
from polarface.search.pooling import POOLED, Decision, Vote, pool
from polarface.sources.frames import Frame
from polarface.sources.pixels import Pixels
from polarface.video.scenes import Scene

LONGEST_GAP = 3.0
"""Seconds for which a face may be hidden within one visit."""

_ANYWHERE, _NEARBY = 1e-5, 3e-3
"""The share of pairs of strangers that may pass for a track's face, by where the new face is."""
_CLEAR_WITH_YUNET, _CLEAR = SURE + 2.5, SURE + 1
"""The confidence of a face that nothing hides."""
_BETTER_BY = 0.3
"""A face replaces one of the best only if it is this much better, which saves searches."""
_STILL_SECONDS, _STILL_WITHIN, _MOVED = 10.0, 0.1, 0.3
"""A face that stays so long within so many eye distances is a poster, until it moves further."""
_MOST_POSTERS = 32


@dataclass(eq=False)
class Observation:
    """A face in one frame."""

    face: Face
    matcher: Matcher[Any]
    description: object
    snapshot: Pixels | None = None
    vote: Vote | None = None
    """None until it is searched for in the gallery as that is now."""

    @classmethod
    def of(cls, face: Face, matcher: Matcher[Any], snapshot: Pixels | None = None) -> Self:
        return cls(face, matcher, matcher.describe(face.aligned), snapshot)

    @cached_property
    def comparable(self) -> Comparable:
        return Comparable.of(self.matcher, self.description)

    @cached_property
    def quality(self) -> float:
        return quality(self.face)

    @property
    def name(self) -> str | None:
        return self.vote.name if self.vote else None

    @property
    def is_clear(self) -> bool:
        return self.face.confidence >= (_CLEAR_WITH_YUNET if self.matcher.suits_yunet else _CLEAR)


class Poster(NamedTuple):
    """A face that has stood still for longer than a living one does."""

    pose: Pose
    looks: Comparable

    def is_at(self, pose: Pose) -> bool:
        return _shift(self.pose, pose) < _MOVED


class Track:
    """One person's observations. It keeps only the best few and the last."""

    def __init__(self, observation: Observation, frame: Frame) -> None:
        self.first = self.last = frame._replace(pixels=None)
        self.latest = observation
        self._before: Observation | None = None
        self.best: list[Observation] = []
        self.decision = Decision()
        self.absorbed: list[Track] = []
        """For the caller to empty."""
        self.poster: Poster | None = None
        self.is_repeat = False
        """Whether it began as a poster that had made a visit before."""
        self._rest, self._resting_since = observation.face.pose, frame.time
        self.seen_with: WeakSet[Track] = WeakSet()
        self._shares_place = False
        self._sure = self._clear = 0
        self.add(observation, frame)

    @property
    def is_poster(self) -> bool:
        return self.poster is not None and self.poster.is_at(self.latest.face.pose)

    @property
    def is_visit(self) -> bool:
        """Whether it is more than clutter, or than someone's face behind a passing hand."""
        if self.is_repeat:
            return False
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
        self.latest = observation
        if _shift(self._rest, observation.face.pose) > _STILL_WITHIN:
            self._rest, self._resting_since = observation.face.pose, frame.time
        self.extend(frame)
        self.is_repeat &= self.is_poster
        self._sure += observation.face.sure
        self._clear += observation.is_clear
        if len(self.best) < POOLED or observation.quality > self.best[-1].quality + _BETTER_BY:
            self._keep_best([observation])

    def extend(self, frame: Frame) -> None:
        """Note that its latest face shows in this frame."""
        self.last = frame._replace(pixels=None)
        if frame.time - self._resting_since >= _STILL_SECONDS and not self.is_poster:
            self.poster = Poster(self._rest, self.latest.comparable)

    def succeed(self, lost: Track) -> None:
        """Note that this track began where another was lost."""
        self._shares_place = lost._shares_place = True
        if not lost.is_visit:  # or a face that no track can hold for long would never be reported
            self._sure, lost._sure = self._sure + lost._sure, 0

    def absorb(self, other: Track) -> None:
        """Take over the observations of a track that turned out to be the same person."""
        self.first = min(self.first, other.first, key=lambda frame: frame.time)
        if other.last.time > self.last.time:
            self.latest, self.last = other.latest, other.last
        self.absorbed += [other, *other.absorbed]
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

    def __init__(self, identifier: Identifier) -> None:
        self.tracks: list[Track] = []
        self._identifier = identifier
        self._index: Index | None = None
        self._shown: list[Track] = []
        self._posters: deque[Poster] = deque(maxlen=_MOST_POSTERS)  # whose visits have ended

    def update(
        self, frame: Frame, observations: Sequence[Observation], scene: Scene | None = None
    ) -> list[Track]:
        """Add a frame's faces, and return the tracks that show in it.

        A missed face is looked for in `scene` where it last was.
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
                owners[observation] = new = self._begin(observation, frame)
                self.tracks.append(new)
                for lost in missed:
                    if lost.is_worth_following and lost.is_near(observation.face):
                        new.succeed(lost)
        for track in missed:
            is_free = not any(overlap(track.latest.face.pose, each.face.pose) for each in owners)
            if scene and is_free and self._follow(track, scene):
                owners[track.latest] = track

        shown = self._shown = list(owners.values())
        for track in shown:
            track.seen_with.update(shown)
        for track in 2 * shown:  # twice, since each decision depends on the others
            self._decide(track)
        for observation, track in owners.items():
            for other in [each for each in self.tracks if each not in track.seen_with]:
                name = track.decision.name
                is_same = (observation, other) in fits or (name and name == other.decision.name)
                is_alive = not (track.is_poster or other.is_poster)
                if is_same and is_alive and other not in track.seen_with:
                    track.absorb(other)
                    self.tracks.remove(other)
                    self._decide(track)
        return shown

    def end(self, now: float) -> list[Track]:
        """Drop the tracks that have been out of sight for too long, and return them."""
        ended = [track for track in self.tracks if now - track.last.time > LONGEST_GAP]
        self.tracks = [track for track in self.tracks if track not in ended]
        self._posters.extend(x.poster for x in ended if x.poster and not x.is_repeat)
        return sorted(ended, key=lambda track: track.first.time)

    def follow_gallery(self) -> None:
        """Decide afresh who everyone is, if the gallery has changed."""
        before, self._index = self._index, self._identifier.searcher.index()
        if self._index is before:
            return
        for track in self.tracks:
            for observation in track.best:
                observation.vote = None
            self._decide(track)

    def _begin(self, observation: Observation, frame: Frame) -> Track:
        track, face = Track(observation, frame), observation.comparable
        for poster in filter(lambda each: each.is_at(observation.face.pose), self._posters):
            if face.scores([poster.looks]).item() > face.threshold(_NEARBY):
                track.poster, track.is_repeat = poster, True
        return track

    def _follow(self, track: Track, scene: Scene) -> bool:
        """Continue a track that the search missed, or left out, if its face is still there."""
        latest = track.latest
        is_still = track in self._shown and latest.face.sure
        is_still = is_still and not scene.has_changed_at(latest.face)
        if track.is_worth_following and not (is_still and len(track.best) == POOLED):
            face = scene.face_near(latest.face.pose)
            found = face and Observation.of(face, latest.matcher, scene.snapshot)
            if found and self._fit(found, track) > 0:
                track.add(found, scene.frame)
                return True
        if is_still:
            track.extend(scene.frame)
        return is_still

    def _decide(self, track: Track) -> None:
        decision = pool([self._vote(observation) for observation in track.best])
        beside = (
            other.decision
            for other in track.seen_with
            if other is not track and not other.is_poster
        )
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
        if track.is_poster and not track.is_near(observation.face):
            return 0.0  # the person whom it shows has come in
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


def _shift(a: Pose, b: Pose) -> float:
    """Return by how many eye distances a face has moved or grown."""
    return (dist(a.pole, b.pole) + abs(a.unit - b.unit)) / a.unit
