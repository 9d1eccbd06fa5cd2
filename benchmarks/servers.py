"""An RTSP server and an MQTT broker on loopback, for the door's tests and benchmarks."""

import getpass
import json
import socket
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

PATIENCE = 90  # seconds
USER, PASSWORD, QUOTED_PASSWORD = "door", "s3cr@t#", "s3cr%40t%23"

_MEDIAMTX = """
logLevel: error
rtspAddress: 127.0.0.1:{port}
rtspTransports: [tcp]
rtmp: false
hls: false
webrtc: false
srt: false
authInternalUsers:
- {{user: {user}, pass: "{password}", permissions: [{{action: publish}}, {{action: read}}]}}
paths:
  all_others:
"""


def eventually[Value](get: Callable[[], Value]) -> Value:
    """Return the first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := get()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still {value!r}")
        time.sleep(0.05)
    return value


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as unused:
        return unused.getsockname()[1]


class Daemon:
    """A server that can be killed, and started again on the same port."""

    def __init__(self, command: list[str], folder: Path, port: int, scheme: str) -> None:
        self._command, self._folder, self.port = command, folder, port
        self.url = f"{scheme}://{USER}:{QUOTED_PASSWORD}@127.0.0.1:{port}"

    def start(self) -> None:
        self.process = subprocess.Popen(self._command, cwd=self._folder)
        eventually(self._listens)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def _listens(self) -> bool:
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()


def mediamtx(folder: Path) -> Daemon:
    port = free_port()
    (folder / "mediamtx.yml").write_text(_MEDIAMTX.format(port=port, user=USER, password=PASSWORD))
    return Daemon(["mediamtx", "mediamtx.yml"], folder, port, "rtsp")


def mosquitto(folder: Path, *more_settings: str) -> Daemon:
    """It keeps nothing on disk, so a restart loses what was retained."""
    port = free_port()
    making = ["mosquitto_passwd", "-c", "-b", "passwords", USER, PASSWORD]
    subprocess.run(making, cwd=folder, check=True)
    settings = f"user {getpass.getuser()}", "password_file passwords", "log_dest none"
    lines = *settings, f"listener {port} 127.0.0.1", *more_settings, ""
    (folder / "mosquitto.conf").write_text("\n".join(lines))
    return Daemon(["mosquitto", "-c", "mosquitto.conf"], folder, port, "mqtt")


class Heard(NamedTuple):
    topic: str
    payload: bytes
    time: float


class Subscriber:
    """Hears every topic, from the time that it is entered."""

    def __init__(self, broker: Daemon) -> None:
        self.heard: list[Heard] = []
        self._port, self._subscribed = broker.port, []
        client = self.client = Client(CallbackAPIVersion.VERSION2, reconnect_on_failure=False)
        client.username_pw_set(USER, PASSWORD)
        client.on_connect = lambda *_: client.subscribe("#")
        client.on_subscribe = lambda *_: self._subscribed.append(True)
        client.on_message = self._hear

    @property
    def last(self) -> dict[str, bytes]:
        """Each topic's last message, unless that cleared it."""
        last = {each.topic: each.payload for each in list(self.heard)}
        return {topic: payload for topic, payload in last.items() if payload}

    @property
    def visits(self) -> list[dict[str, Any]]:
        """The messages of `polarface/visits`."""
        return [json.loads(x.payload) for x in list(self.heard) if x.topic == "polarface/visits"]

    def _hear(self, _: Client, __: object, message: MQTTMessage) -> None:
        self.heard.append(Heard(message.topic, message.payload, time.monotonic()))

    def __enter__(self) -> Self:
        self.client.connect("127.0.0.1", self._port)
        self.client.loop_start()
        eventually(lambda: self._subscribed)
        return self

    def __exit__(self, *_: object) -> None:
        self.client.disconnect()
        self.client.loop_stop()
