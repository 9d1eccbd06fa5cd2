"""The connection to an MQTT broker.

All is sent at QoS 0: at a higher one, the client and the broker would keep arrivals and deliver
them late. What is retained is sent again after each break instead.
"""

import sys
from collections.abc import Sequence
from threading import Lock
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from polarface.service.door.config import Mqtt, tls_context
from polarface.service.door.faults import Fault
from polarface.service.door.topics import Retained, Topics
from polarface.sources.connection import label_of_address

_KEEPALIVE_SECONDS = 10
_LONGEST_RETRY_SECONDS = 4


class Broker:
    """No method waits for the network.

    `filters` match the retained topics that are ours, so those of an earlier run can be cleared.
    """

    def __init__(self, settings: Mqtt, filters: Sequence[str]) -> None:
        self.fault = Fault(label_of_address(settings.url))
        self._filters, self._available = filters, Topics(settings.topic).available
        self._lock = Lock()
        self._held: Retained = {}  # by the broker, as far as is known
        self._wanted: Retained | None = None
        self._is_online = False
        # With a fixed id, a new connection ends a dead one, whose will would otherwise come later.
        client = self._client = Client(CallbackAPIVersion.VERSION2, f"polarface-{settings.topic}")
        url = urlsplit(settings.url)
        if url.username:
            client.username_pw_set(unquote(url.username), url.password and unquote(url.password))
        if is_encrypted := url.scheme == "mqtts":
            client.tls_set_context(tls_context(settings.certificate))
        client.will_set(self._available, "offline", qos=1, retain=True)
        client.reconnect_delay_set(1, _LONGEST_RETRY_SECONDS)
        client.on_connect, client.on_connect_fail = self._connected, self._not_connected
        client.on_disconnect, client.on_message = self._disconnected, self._received
        port = url.port or (8883 if is_encrypted else 1883)
        client.connect_async(url.hostname or "", port, _KEEPALIVE_SECONDS)

    def open(self) -> None:
        self._client.loop_start()

    def close(self) -> None:
        with self._lock:
            self._send(self._available, b"offline", retain=True)
            self._is_online = False
        self._client.disconnect()
        self._client.loop_stop()

    def publish(self, topic: str, payload: bytes) -> None:
        """Send it now, or never."""
        with self._lock:
            self._send(topic, payload, retain=False)

    def retain(self, wanted: Retained) -> None:
        """Make the broker hold these messages, and no others of ours."""
        with self._lock:
            self._wanted = wanted
            self._reconcile()

    def _reconcile(self) -> None:
        if self._wanted is None or not self._is_online:
            return
        cleared = {topic: b"" for topic in self._held if topic not in self._wanted}
        for topic, payload in (cleared | self._wanted).items():
            if self._held.get(topic) != payload:
                self._send(topic, payload, retain=True)
        self._held = dict(self._wanted)

    def _send(self, topic: str, payload: bytes, *, retain: bool) -> None:
        if self._is_online:
            self._client.publish(topic, payload, retain=retain)

    def _connected(
        self, client: Client, _: object, __: object, reason: ReasonCode, *___: object
    ) -> None:
        if reason.is_failure:
            remedy = "Check the user and the password, in which % is written as %25."
            return self.fault.report(f"the broker refuses the connection: {reason}. {remedy}")
        self.fault.clear()
        with self._lock:
            self._held, self._is_online = {}, True
            self._reconcile()
            self._send(self._available, b"online", retain=True)
        client.subscribe([(each, 0) for each in self._filters])
        return None

    def _not_connected(self, *_: object) -> None:
        error = sys.exception()  # the client calls this while it handles the error
        cause = getattr(error, "verify_message", None) or getattr(error, "strerror", None) or error
        remedy = "Check its address, and for TLS its `certificate`."
        self.fault.report(f"cannot reach the broker: {cause}. {remedy}")

    def _disconnected(
        self, _: Client, __: object, ___: object, reason: ReasonCode, *____: object
    ) -> None:
        self._is_online = False
        if reason.is_failure and not self.fault.message:
            self.fault.report("the broker broke off. Reconnecting.")

    def _received(self, _: Client, __: object, message: MQTTMessage) -> None:
        """A broker sets `retain` only on what it held before the subscription."""
        if message.retain:
            with self._lock:
                self._held.setdefault(message.topic, bytes(message.payload))
