"""Posting each event to the user's address."""

from contextlib import suppress
from queue import Queue, ShutDown
from time import monotonic

import httpx2

from polarface.service.door.config import Webhook, tls_context
from polarface.service.door.faults import Fault
from polarface.service.door.messages import STALE_SECONDS, VisitMessage
from polarface.sources.connection import label_of_address

_TIMEOUT_SECONDS = 5.0


class WebhookClient:
    """Posts in order, on the thread that calls `run`. A post that fails is not repeated."""

    def __init__(self, settings: Webhook) -> None:
        self._settings, self.fault = settings, Fault(label_of_address(settings.url))
        self._waiting: Queue[tuple[float, VisitMessage]] = Queue()

    def announce(self, message: VisitMessage) -> None:
        self._waiting.put((monotonic(), message))

    def finish(self) -> None:
        """Let `run` end, after the messages that wait."""
        self._waiting.shutdown()

    def run(self) -> None:
        tls = tls_context(self._settings.certificate)
        # Not through a proxy, which would see the names.
        client = httpx2.Client(verify=tls, timeout=_TIMEOUT_SECONDS, trust_env=False)
        with client, suppress(ShutDown):
            while True:
                since, message = self._waiting.get()
                if monotonic() - since < STALE_SECONDS:
                    self._post(client, message)

    def _post(self, client: httpx2.Client, message: VisitMessage) -> None:
        try:
            with client.stream("POST", self._settings.url, json=message) as response:
                cause = None if response.is_success else f"it answers {response.status_code}"
        except httpx2.TransportError as error:
            cause = str(error).rstrip(".") or "it does not answer"
        except httpx2.InvalidURL:
            cause = "this is no address"
        if cause:
            self.fault.report(f"the webhook failed: {cause}. Check its address.")
        else:
            self.fault.clear()
