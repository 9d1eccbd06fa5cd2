"""Tracks to visits, and when each is announced."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count
from typing import Literal, NamedTuple

from polarface.detection.portraits import portrait
from polarface.video.strangers import is_stranger
from polarface.video.tracking import Observation, Track

type Box = tuple[int, int, int, int]


@dataclass(frozen=True, slots=True)
class Visit:
    """One person's stay in view."""

    status: Literal["match", "unknown"]
    name: str | None
    score: float | None
    """The median over the visit's best frames; None if nobody is enrolled."""
    start: float
    """Seconds into the source."""
    end: float
    started: datetime | None = None
    """The time of day, for a live source."""
    ended: datetime | None = None
    method: str | None = None
    threshold: float | None = None
    picture: bytes = field(default=b"", repr=False)
    """The best face, as a JPEG that `enroll` takes."""
    id: int = 0
    """From 1 in each watch, in the order of arrival. It stays when the name changes."""
    camera: str | None = None
    box: Box | None = None
    """(x, y, width, height) of the best face, in its frame's pixels."""


class Event(NamedTuple):
    """A visit arrives at least once, and again when its name changes. Then it leaves, once."""

    type: Literal["arrived", "left"]
    visit: Visit
    best: Observation


type Listener = Callable[[Event], object]


class Announcer:
    """Tells a listener of each visit's arrivals and its end."""

    def __init__(self, camera: str | None, listener: Listener) -> None:
        self._camera, self._listener = camera, listener
        self._ids = count(1)
        self._arrivals: dict[Track, Event] = {}  # the last of each open visit

    def update(self, track: Track) -> None:
        """Announce a track that shows in a frame, once enough of its frames agree."""
        self._join(track)
        is_agreed = len(track.best) > 1 if track.decision.name else is_stranger(track)
        if track.is_visit and is_agreed:
            self._arrive(track)

    def end(self, track: Track) -> Visit | None:
        """Return the visit of a track that has ended, if it is one."""
        self._join(track)
        if not (track.is_visit or track in self._arrivals):
            return None
        self._arrive(track)
        event = self._event("left", track, self._arrivals.pop(track).visit.id)
        self._listener(event)
        return event.visit

    def _arrive(self, track: Track) -> None:
        last = self._arrivals.get(track)
        if last is None or last.visit.name != track.decision.name:
            id = last.visit.id if last else next(self._ids)
            self._arrivals[track] = self._event("arrived", track, id)
            self._listener(self._arrivals[track])

    def _join(self, track: Track) -> None:
        """Of visits that turned out to be one, go on with the first that has the right name."""
        parts, track.absorbed = [track, *track.absorbed], []
        arrivals = [self._arrivals.pop(each) for each in parts if each in self._arrivals]
        arrivals.sort(key=lambda each: (each.visit.name != track.decision.name, each.visit.id))
        if arrivals:
            self._arrivals[track], *others = arrivals
            for each in others:
                self._listener(each._replace(type="left"))

    def _event(self, type: Literal["arrived", "left"], track: Track, id: int) -> Event:
        name, score, threshold, _ = track.decision
        # A face that bears the visit out, so that a search for it alone gives the same name.
        best = max(track.best, key=lambda x: (x.name == name, x.face.sure))
        visit = Visit(
            "unknown" if name is None else "match",
            name,
            score,
            round(track.first.time, 3),
            round(track.last.time, 3),
            track.first.clock,
            track.last.clock,
            best.matcher.id,
            threshold,
            portrait(best.face),
            id,
            self._camera,
            best.face.box,
        )
        return Event(type, visit, best)


def iso(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="milliseconds") if moment else None


def calling(
    on_arrival: Callable[[Visit], object] | None, on_stranger: Callable[[Visit], object] | None
) -> Listener:
    def listen(event: Event) -> None:
        callback = on_stranger if event.visit.name is None else on_arrival
        if callback and event.type == "arrived":
            callback(event.visit)

    return listen
