"""A video to visits."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from threading import Event
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from polarface.errors import GalleryError, PolarfaceError
from polarface.search.describer import Describer
from polarface.search.identification import Identifier
from polarface.search.pairs import pairwise
from polarface.sources.areas import WHOLE, Area
from polarface.sources.frames import Frame, Video
from polarface.sources.pixels import Pixels
from polarface.video.motion import MotionDetector
from polarface.video.scenes import Scene
from polarface.video.tracking import LONGEST_GAP, Observation, Track, Tracker
from polarface.video.visits import Announcer, Box, Visit
from polarface.workers.base import Progress
from polarface.workers.threads import Threads, run_job

INTERVAL = 0.2
"""Seconds between the frames that are searched for faces."""
MOST_THREADS = 4  # more would wait for the decoder, and each holds frames in memory
_GALLERY_PATIENCE = 30.0  # seconds, for a live source

type FrameHandler = Callable[[float, Pixels, list[tuple[Box, str | None]]], object]
"""Takes a frame's time, its picture, and each face's box with the name known so far."""

type Runner = Callable[[Callable[[], Any]], Any]


class _Step(NamedTuple):
    """A frame to search, after the ones that were passed over."""

    frame: Frame
    passed_over: list[Frame]
    scene: Scene | None = None
    observations: tuple[Observation, ...] = ()


@dataclass
class Watcher:
    """Watches one video."""

    identifier: Identifier
    announcer: Announcer
    min_face: float | None = None
    area: Area = WHOLE
    on_frame: FrameHandler | None = None
    stop: Event | None = None
    run: Runner = run_job
    """Does the work that runs networks. Watchers that share its threads share their memory."""

    def __post_init__(self) -> None:
        self._matcher = self.identifier.searcher.matcher
        pairwise(self._matcher)
        settings = Describer.of(self._matcher, min_face=self.min_face).settings
        self._settings = replace(settings, any_way_up=False)
        self._tracker = Tracker(self.identifier)
        self._motion = MotionDetector(self.area)
        self._failure: BaseException | None = None
        self._boxes: tuple[float, dict[Track, Box]] = 0.0, {}  # in the last searched frame

    def visits(self, video: Video, workers: int | None, progress: Progress) -> Generator[Visit]:
        """Yield each visit when it ends. Whatever stops the video, the open ones come first."""
        steps = self._steps(progress(video.frames, video.count), INTERVAL * video.is_timed)
        patience = _GALLERY_PATIENCE * video.live
        with closing(video.frames), Threads[_Step](workers, MOST_THREADS) as threads:
            try:
                if video.live:
                    searched = threads.map_paced(self._find, steps, INTERVAL)
                else:
                    searched = threads.map(self._find, steps)
                for step in searched:
                    yield from self._track(step, patience)
                    if video.live and self.stop and self.stop.is_set():
                        break
            except (KeyboardInterrupt, PolarfaceError, OSError) as error:
                self._failure = error
            yield from self._ended(inf)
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
                    if frame.time - due + interval > LONGEST_GAP:  # every track has ended
                        self._motion.reset()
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
        motion = self._motion.compare(frame.pixels, frame.time)
        return _Step(frame, passed_over, Scene(frame, motion, self.area, self._settings))

    def _find(self, step: _Step) -> _Step:
        if step.scene is None or step.scene.motion.to_search is None:
            return step
        return step._replace(observations=self.run(partial(self._observe, step.scene)))

    def _observe(self, scene: Scene) -> tuple[Observation, ...]:
        return tuple(Observation.of(face, self._matcher, scene.snapshot) for face in scene.faces())

    def _track(self, step: _Step, patience: float) -> Iterator[Visit]:
        """Yield the visits that ended before a searched frame, and take it in."""
        if is_anyone := bool(self._tracker.tracks or step.observations):
            self._retrying(self._tracker.follow_gallery, patience)
        yield from self._ended(step.frame.time)
        if step.scene is None:
            return
        update = partial(self._tracker.update, step.frame, step.observations, step.scene)
        shown = self._retrying(partial(self.run, update), patience) if is_anyone else []
        for track in shown:
            self.announcer.update(track)
        if self.on_frame:
            self._show(step, step.scene, shown, self.on_frame)

    def _ended(self, now: float) -> list[Visit]:
        return list(filter(None, map(self.announcer.end, self._tracker.end(now))))

    def _retrying[Result](self, work: Callable[[], Result], patience: float) -> Result:
        """Try for `patience` seconds, since a gallery is unreadable while it is being replaced."""
        deadline, stop = monotonic() + patience, self.stop or Event()
        while True:
            try:
                return work()
            except GalleryError:
                if monotonic() >= deadline or stop.wait(INTERVAL):
                    raise

    def _show(self, step: _Step, scene: Scene, shown: list[Track], handle: FrameHandler) -> None:
        """Hand over the step's frames. Between two searched ones, boxes move in a line."""
        (start, before), end = self._boxes, step.frame.time
        boxes = {track: track.latest.face.box for track in shown if track.is_visit}
        self._boxes = end, boxes
        for time, pixels, *_ in step.passed_over:
            share = (time - start) / (end - start or 1)
            moving = [
                (_between(before[track], box, share), track.decision.name)
                for track, box in boxes.items()
                if track in before
            ]
            if pixels is not None:
                handle(time, pixels(), moving)
        named = [(box, track.decision.name) for track, box in boxes.items()]
        handle(end, scene.photo.pixels(), named)


def _between(a: Box, b: Box, share: float) -> Box:
    x, y, width, height = np.rint(np.add(a, share * np.subtract(b, a))).astype(int).tolist()
    return x, y, width, height
