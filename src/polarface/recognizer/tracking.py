"""Follows people from frame to frame, by their looks first and their place second."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import dist
from typing import NamedTuple
from weakref import WeakSet

import numpy as np

from polarface.detection.detector import overlap
from polarface.detection.face import SURE, Face
from polarface.recognizer.portraits import quality
from polarface.search.appearance import Appearance
from polarface.search.pooling import POOLED, Decision, Vote, pool
from polarface.sources.frames import Frame

LONGEST_GAP = 3.0
"""Seconds for which a face may be hidden within one visit."""


class _Bars(NamedTuple):
    same_person: float
    """The likeness that continues a track anywhere in the frame."""
    same_clear_face: float
    """The same, for a face that has no excuse to differ."""
    typical: float
    """The least median likeness with a track's best, or a dissolve would lead to someone else."""
    clear_face: float
    """The confidence of a face that nothing hides."""
    sightings: int
    """How many clear ones make a visit of a track that shares its place with another."""


_WITH_MODELS = _Bars(0.6, 0.68, typical=0.35, clear_face=SURE + 2.5, sightings=2)
_WITHOUT_MODELS = _Bars(0.52, 0.52, typical=0.26, clear_face=SURE + 1, sightings=3)
_NEARBY_BONUS = 0.1
_BEYOND_DOUBT = 0.9
_BETTER_BY = 0.3
"""A face replaces one of the best only if it is this much better, which saves searches."""


@dataclass(eq=False)
class Sighting:
    """A face in one frame."""

    face: Face
    description: object
    vote: Vote | None = None
    """None until it is searched for in the gallery as that is now."""

    @cached_property
    def appearance(self) -> Appearance:
        return Appearance.of(self.description)

    @cached_property
    def quality(self) -> float:
        return quality(self.face)

    @property
    def is_clear(self) -> bool:
        return self.face.confidence >= self.bars.clear_face

    @property
    def bars(self) -> _Bars:
        return _WITHOUT_MODELS if self.appearance.embedding is None else _WITH_MODELS


class Track:
    """One person's sightings. It keeps only the best few and the last."""

    def __init__(self, sighting: Sighting, frame: Frame) -> None:
        self.first = self.last = frame._replace(pixels=None)
        self.latest = sighting
        self.best: list[Sighting] = []
        self.decision = Decision()
        self.announced: str | None = None
        self.seen_with: WeakSet[Track] = WeakSet()
        self._shares_place = False
        self._sure = self._clear = 0
        self.add(sighting, frame)

    @property
    def is_visit(self) -> bool:
        """Whether it is more than clutter, or than someone's face behind a passing hand."""
        if self.decision.name is not None:
            return True
        if self._shares_place:
            return self._clear >= self.latest.bars.sightings or self._sure >= 8
        return self._clear >= 1 or self._sure >= 3

    @property
    def is_worth_following(self) -> bool:
        return self._sure > 0 or self.is_visit

    def add(self, sighting: Sighting, frame: Frame) -> None:
        self.latest, self.last = sighting, frame._replace(pixels=None)
        self._sure += sighting.face.sure
        self._clear += sighting.is_clear
        if len(self.best) < POOLED or sighting.quality > self.best[-1].quality + _BETTER_BY:
            self._keep_best([sighting])

    def succeed(self, lost: "Track") -> None:
        """Note that this track began where another was lost."""
        self._shares_place = lost._shares_place = True
        if not lost.is_visit:  # or a face that no track can hold for long would never be reported
            self._sure, lost._sure = self._sure + lost._sure, 0

    def absorb(self, other: "Track") -> None:
        """Take over the sightings of a track that turned out to be the same person."""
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

    def _keep_best(self, sightings: list[Sighting]) -> None:
        self.best = sorted(self.best + sightings, key=lambda each: -each.quality)[:POOLED]


class Tracker:
    def __init__(self, search: Callable[[Sighting], Vote]) -> None:
        self.tracks: list[Track] = []
        self._search = search

    def update(
        self,
        frame: Frame,
        sightings: Sequence[Sighting],
        follow: Callable[[Face], Sighting | None],
    ) -> list[Track]:
        """Add a frame's faces, and return the tracks that show in it.

        `follow` looks for a face where it last was, which finds ones that a search misses.
        """
        fits = {
            (sighting, track): fit
            for sighting in sightings
            for track in self.tracks
            if (fit := self._fit(sighting, track)) > 0
        }
        owners: dict[Sighting, Track] = {}
        for sighting, track in sorted(fits, key=lambda pair: -fits[pair]):
            if sighting not in owners and track not in owners.values():
                owners[sighting] = track
                track.add(sighting, frame)
        missed = [track for track in self.tracks if track not in owners.values()]
        for sighting in sightings:
            if sighting not in owners:
                owners[sighting] = new = Track(sighting, frame)
                self.tracks.append(new)
                for lost in missed:
                    if lost.is_worth_following and lost.is_near(sighting.face):
                        new.succeed(lost)
        for track in missed:
            is_free = not any(overlap(track.latest.face.pose, each.face.pose) for each in owners)
            found = follow(track.latest.face) if track.is_worth_following and is_free else None
            if found and self._fit(found, track) > 0:
                owners[found] = track
                track.add(found, frame)

        shown = list(owners.values())
        for track in shown:
            track.seen_with.update(shown)
            self._decide(track)
        for sighting, track in owners.items():
            for other in [each for each in self.tracks if each not in track.seen_with]:
                name = track.decision.name
                is_same = (sighting, other) in fits or (name and name == other.decision.name)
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

    def search_again(self) -> None:
        """Decide afresh who everyone is, after the gallery has changed."""
        for track in self.tracks:
            for sighting in track.best:
                sighting.vote = None
            self._decide(track)

    def _decide(self, track: Track) -> None:
        track.decision = pool([self._vote(sighting) for sighting in track.best])

    def _vote(self, sighting: Sighting) -> Vote:
        sighting.vote = sighting.vote or self._search(sighting)
        return sighting.vote

    def _fit(self, sighting: Sighting, track: Track) -> float:
        """Return by how much the face is alike enough to continue the track."""
        known = [each.appearance for each in [*track.best, track.latest]]
        likeness, bars = sighting.appearance.likeness(known), sighting.bars
        is_good = sighting.is_clear and sighting.quality > track.best[-1].quality - 1
        bar = bars.same_clear_face if is_good else bars.same_person
        fit = float(likeness.max()) - bar + _NEARBY_BONUS * track.is_near(sighting.face)
        typical, name = np.median(likeness[:-1]), track.decision.name
        if fit <= 0 or typical < bars.typical:
            return 0.0
        if name and typical < _BEYOND_DOUBT and self._vote(sighting).name not in (None, name):
            return 0.0  # a look-alike whom the gallery knows
        return fit
