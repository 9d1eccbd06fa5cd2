"""A video to visits."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from math import inf
from threading import Event
from time import monotonic
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from polarface.detection.finder import DetectionSettings, find_faces
from polarface.detection.portraits import portrait
from polarface.errors import GalleryError, PolarfaceError
from polarface.search.identification import Identifier
from polarface.search.pairs import pairwise
from polarface.sources.frames import Frame, Video
from polarface.sources.pixels import Pixels
from polarface.sources.reading import Photo
from polarface.video.motion import MotionDetector
from polarface.video.tracking import Observation, Track, Tracker
from polarface.workers.base import Progress, Result
from polarface.workers.threads import Threads, run_job

INTERVAL = 0.2
"""Seconds between the frames that are searched for faces."""
_MOST_THREADS = 4  # more would wait for the decoder, and each holds frames in memory
_GALLERY_PATIENCE = 30.0  # seconds, for a live source

Box: TypeAlias = tuple[int, int, int, int]
FrameHandler: TypeAlias = Callable[[float, Pixels, list[tuple[Box, str | None]]], object]
"""Takes a frame's time, its picture, and each face's box with the name known so far."""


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


class _Step(NamedTuple):
    """A frame to search, after the ones that were passed over."""

    frame: Frame
    passed_over: list[Frame]
    photo: Photo | None = None
    has_changed: bool = False
    """If not, it is enough to look where the faces were."""
    observations: tuple[Observation, ...] = ()


@dataclass
class Watcher:
    """Watches one video."""

    identifier: Identifier
    settings: DetectionSettings
    on_arrival: Callable[[Visit], object] | None = None
    on_frame: FrameHandler | None = None
    stop: Event | None = None

    def __post_init__(self) -> None:
        self._matcher = self.identifier.searcher.matcher
        pairwise(self._matcher)
        self.settings = replace(self.settings, any_way_up=False)
        self._tracker = Tracker(self.identifier, self.settings)
        self._motion = MotionDetector()
        self._failure: BaseException | None = None
        self._boxes: tuple[float, dict[Track, Box]] = 0.0, {}  # in the last searched frame

    def visits(
        self, video: Video, workers: int | None, progress: Progress
    ) -> Generator[Visit, None, None]:
        """Yield each visit when it ends. Whatever stops the video, the open ones come first."""
        steps = self._steps(progress(video.frames, video.count), INTERVAL * video.is_timed)
        patience = _GALLERY_PATIENCE * video.live
        with closing(video.frames), Threads[_Step](workers, _MOST_THREADS) as threads:
            try:
                if video.live:
                    searched = threads.map_paced(self._find, steps, INTERVAL)
                else:
                    searched = threads.map(self._find, steps)
                for step in searched:
                    yield from map(self._visit, self._track(step, patience))
                    if video.live and self.stop and self.stop.is_set():
                        break
            except (KeyboardInterrupt, PolarfaceError, OSError) as error:
                self._failure = error
            yield from map(self._visit, self._tracker.end(inf))
        if self._failure:
            raise self._failure

    def _steps(self, frames: Iterable[Frame], interval: float) -> Iterator[_Step]:
        """Yield a frame in each interval, and the last one before a silence or the end."""
        due, waiting = -inf, list[Frame]()
        try:
            for frame in frames:
                if self.stop and self.stop.is_set():
                    break
                if frame.pixels is not None:
                    waiting = [*waiting, frame] if self.on_frame else [frame]
                if waiting and frame.time >= due:
                    yield self._step(waiting)
                    due, waiting = frame.time + 0.95 * interval, []  # times are rounded
                elif not waiting:
                    yield _Step(frame, [])
        except PolarfaceError as error:  # the frames that the threads hold still count
            self._failure = error
        if waiting:
            yield self._step(waiting)

    def _step(self, frames: list[Frame]) -> _Step:
        *passed_over, frame = frames
        assert frame.pixels is not None
        photo = Photo(frame.pixels(), label=f"{frame.time:.1f} s")
        return _Step(frame, passed_over, photo, self._motion.has_changed(photo, frame.time))

    def _find(self, step: _Step) -> _Step:
        if step.photo is None or not step.has_changed:
            return step
        faces = find_faces(step.photo, self.settings)
        return step._replace(
            observations=tuple(Observation.of(face, self._matcher) for face in faces)
        )

    def _track(self, step: _Step, patience: float) -> list[Track]:
        """Take in a searched frame, and return the tracks that ended before it."""
        self._retrying(self._tracker.follow_gallery, patience)
        ended = self._tracker.end(step.frame.time)
        if step.photo is None:
            return ended
        try:
            update = partial(self._tracker.update, step.frame, step.observations, step.photo)
            shown = self._retrying(partial(run_job, update), patience)
            for track in shown:
                self._announce(track)
            if self.on_frame:
                self._show(step, step.photo, shown, self.on_frame)
        except BaseException:
            self._tracker.tracks += ended  # so that they are written with the open ones
            raise
        return ended

    def _retrying(self, work: Callable[[], Result], patience: float) -> Result:
        """Try for `patience` seconds, since a gallery is unreadable while it is being replaced."""
        deadline, stop = monotonic() + patience, self.stop or Event()
        while True:
            try:
                return work()
            except GalleryError:
                if monotonic() >= deadline or stop.wait(INTERVAL):
                    raise

    def _announce(self, track: Track) -> None:
        name = track.decision.name
        if self.on_arrival and name not in (None, track.announced) and len(track.best) > 1:
            track.announced = name
            self.on_arrival(self._visit(track))

    def _show(self, step: _Step, photo: Photo, shown: list[Track], handle: FrameHandler) -> None:
        """Hand over the step's frames. Between two searched ones, boxes move in a line."""
        (start, before), end = self._boxes, step.frame.time
        boxes = {track: track.latest.face.box for track in shown if track.is_visit}
        self._boxes = end, boxes
        for time, pixels, _ in step.passed_over:
            share = (time - start) / (end - start or 1)
            moving = [
                (_between(before[track], box, share), track.decision.name)
                for track, box in boxes.items()
                if track in before
            ]
            if pixels is not None:
                handle(time, pixels(), moving)
        handle(end, photo.pixels(), [(box, track.decision.name) for track, box in boxes.items()])

    def _visit(self, track: Track) -> Visit:
        name, score, threshold, _ = track.decision
        return Visit(
            "unknown" if name is None else "match",
            name,
            score,
            round(track.first.time, 3),
            round(track.last.time, 3),
            track.first.clock,
            track.last.clock,
            self._matcher.id,
            threshold,
            portrait(track.best[0].face),
        )


def _between(a: Box, b: Box, share: float) -> Box:
    x, y, width, height = np.rint(np.add(a, share * np.subtract(b, a))).astype(int).tolist()
    return x, y, width, height
