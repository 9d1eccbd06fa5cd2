"""One camera, watched for as long as the server runs."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from threading import Event

from polarface.search.identification import Identifier
from polarface.service.context import Service
from polarface.service.door.config import Camera
from polarface.service.door.faults import Fault
from polarface.sources.areas import checked_area
from polarface.sources.frames import Frame
from polarface.sources.video import open_camera
from polarface.video.visits import Announcer, Listener
from polarface.video.watching import Runner, Watcher
from polarface.workers.base import no_progress

_RETRY_SECONDS = 5.0


class WatchedCamera:
    """Other threads may read its state."""

    def __init__(
        self, name: str, camera: Camera, service: Service, listener: Listener, run: Runner
    ) -> None:
        self.name, self._camera, self._service, self._run = name, camera, service, run
        self._announcer, self._fault = Announcer(name, listener), Fault(name)
        self._outage: str | None = None
        self.latest: Frame | None = None
        """Its last frame with a picture."""

    @property
    def failure(self) -> str | None:
        """Why it is down. None also while it connects for the first time."""
        return self._outage or self._fault.message

    @property
    def is_up(self) -> bool:
        return self.latest is not None and self.failure is None

    def run(self, stop: Event) -> None:
        """The video reconnects by itself, so only a failure of the search starts this anew."""
        while not stop.is_set():
            with self._fault.catching():
                self._watch(stop)
            if self._fault.message:
                stop.wait(_RETRY_SECONDS)

    def _watch(self, stop: Event) -> None:
        camera, service, models = self._camera, self._service, self._service.models
        identifier = Identifier(service.recognizer.searcher(), false_accept=service.false_accept)
        min_face, area = camera.min_face or service.min_face, checked_area(camera.area)
        watcher = Watcher(identifier, self._announcer, min_face, area, stop=stop, run=self._run)
        video = open_camera(camera.url, camera.certificate, self.name)
        video = replace(video, frames=self._noted(video.frames, models))
        for _ in watcher.visits(video, service.workers, no_progress):
            pass  # the listener has been told

    def _noted(self, frames: Generator[Frame], models: str) -> Generator[Frame]:
        """Note the camera's state. End if missing models arrive, so that they are used."""
        with closing(frames):
            for frame in frames:
                if models == "missing" != self._service.models:
                    return
                self._outage = frame.failure
                yield frame
                if frame.pixels:
                    self.latest = frame
                    self._fault.clear()
