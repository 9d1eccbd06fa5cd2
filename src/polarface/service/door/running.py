"""The door's threads: one for each camera, one that records and announces, and one for upkeep."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from queue import Empty, Queue, ShutDown
from threading import Event as Signal
from threading import Thread
from time import monotonic

from polarface.search.pairs import pairwise
from polarface.service.context import Service
from polarface.service.door.cameras import WatchedCamera
from polarface.service.door.config import Config
from polarface.service.door.faults import Fault
from polarface.service.door.house import House
from polarface.service.door.memory import return_free_pages, return_large_blocks
from polarface.service.door.messages import STALE_SECONDS, visit_message
from polarface.service.door.upkeep import Upkeep
from polarface.service.door.webhook import WebhookClient
from polarface.sightings.history.recording import Entry, record
from polarface.video.visits import Event
from polarface.video.watching import MOST_THREADS
from polarface.workers.threads import run_job

_TICK_SECONDS = 0.5
_SECONDS_TO_FINISH = 10.0  # for each kind of thread


class Door:
    """A camera waits for nothing but the gallery: not for the disk, the broker or the webhook."""

    def __init__(self, service: Service, config: Config) -> None:
        return_large_blocks()
        pairwise(service.matcher)
        self._recognizer, self._upkeep = (
            service.recognizer,
            Upkeep(service.recognizer, config.history),
        )
        self._recognizer.create_sightings()
        self._recognizer.revisions()  # a damaged store stops the server before it starts
        self.cameras = [
            WatchedCamera(name, camera, service, self._listen, self._search)
            for name, camera in config.cameras.items()
        ]
        # Each thread that searches a frame keeps about 100 MB, so the cameras share a few.
        self._searches = ThreadPoolExecutor(min(service.workers, MOST_THREADS))
        self._events: Queue[tuple[float, Event]] = Queue()
        self._entries: dict[tuple[str | None, int], Entry] = {}  # of the open visits
        self._house = House(config.mqtt, self._recognizer) if config.mqtt else None
        self._webhook = WebhookClient(config.webhook) if config.webhook else None
        self._outlets = [each for each in (self._house, self._webhook) if each]
        self._faults = {name: Fault(name) for name in ("history", "upkeep", "MQTT")}
        self._stop = Signal()

    @property
    def open_visits(self) -> set[int]:
        return {entry.id for entry in list(self._entries.values())}

    @property
    def problems(self) -> list[str]:
        """What is wrong at present, apart from the cameras."""
        faults = [*self._faults.values(), *(each.fault for each in self._outlets)]
        return [fault.message for fault in faults if fault.message]

    @contextmanager
    def running(self) -> Iterator[None]:
        """At the end, the open visits are stored and announced as left."""
        with ExitStack() as stack:
            if self._house:
                self._house.broker.open()
                stack.callback(self._house.broker.close)
            if self._webhook:
                stack.enter_context(_threads([self._webhook.run], self._webhook.finish))
            stack.enter_context(_threads([self._keep_announcing], self._events.shutdown))
            watches = [partial(camera.run, self._stop) for camera in self.cameras]
            stack.enter_context(_threads([self._keep_up, *watches], self._stop.set))
            yield

    def _search[Result](self, work: Callable[[], Result]) -> Result:
        return self._searches.submit(run_job, work).result()

    def _listen(self, event: Event) -> None:
        self._events.put((monotonic(), event))

    def _keep_announcing(self) -> None:
        self._update_house()
        with suppress(ShutDown):
            while True:
                try:
                    self._announce(*self._events.get(timeout=_TICK_SECONDS))
                except Empty:
                    self._update_house()

    def _announce(self, since: float, event: Event) -> None:
        """The history and the retained state come first, so whoever is told can look there."""
        key = event.visit.camera, event.visit.id
        entry = self._entries.get(key)
        with self._faults["history"].catching():
            self._recognizer.sightings.create()
            self._upkeep.note_visit()
            entry = self._entries[key] = record(self._recognizer.guesser(), event, entry)
        if event.type == "left":
            self._entries.pop(key, None)
        self._update_house()
        if monotonic() - since < STALE_SECONDS:
            for outlet in self._outlets:
                outlet.announce(visit_message(event, entry and entry.id))

    def _update_house(self) -> None:
        if self._house:
            with self._faults["MQTT"].catching():
                self._house.update({camera.name: camera.is_up for camera in self.cameras})

    def _keep_up(self) -> None:
        while True:
            with self._faults["upkeep"].catching():
                self._upkeep.step()
            return_free_pages()
            if self._stop.wait(_TICK_SECONDS):
                return


@contextmanager
def _threads(works: list[Callable[[], None]], stop: Callable[[], None]) -> Iterator[None]:
    threads = [Thread(target=work, daemon=True) for work in works]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop()
        deadline = monotonic() + _SECONDS_TO_FINISH
        for thread in threads:
            thread.join(max(deadline - monotonic(), 0))
