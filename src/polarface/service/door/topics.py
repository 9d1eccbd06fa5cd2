"""The MQTT topics, and what each retained one holds."""

import json
from collections.abc import Mapping
from hashlib import sha256
from typing import NamedTuple
from urllib.parse import quote

from polarface.service.door.messages import LastSeen
from polarface.sightings.finding import Sighting

type Retained = dict[str, bytes]

_LONGEST_LEVEL = 200


class Topics(NamedTuple):
    root: str

    @property
    def available(self) -> str:
        return f"{self.root}/available"

    @property
    def visits(self) -> str:
        return f"{self.root}/visits"

    @property
    def filters(self) -> list[str]:
        """They match every topic of a camera or a person."""
        return [f"{self.root}/cameras/+/+", f"{self.root}/people/+"]

    def camera(self, name: str, part: str) -> str:
        return f"{self.root}/cameras/{_level(name)}/{part}"

    def person(self, name: str) -> str:
        return f"{self.root}/people/{_level(name)}"


def states(topics: Topics, is_up: Mapping[str, bool], seen: LastSeen, faces: bool) -> Retained:
    retained = {topics.person(name): _as_json(last) for name, last in seen.people.items()}
    for name in is_up:
        last, face = seen.cameras.get(name, (None, b""))
        retained[topics.camera(name, "state")] = b"up" if is_up[name] else b"down"
        retained[topics.camera(name, "last")] = _as_json(last)
        if faces and face:
            retained[topics.camera(name, "face")] = face
    return retained


def digest(name: str) -> str:
    return sha256(name.encode()).hexdigest()[:16]


def _level(name: str) -> str:
    """In a topic, / + and # have a meaning, and brokers hang up at a control character."""
    level = quote(name, safe="")
    return level if len(level) <= _LONGEST_LEVEL else digest(name)


def _as_json(visit: Sighting | None) -> bytes:
    fields = {key: visit and getattr(visit, key) for key in ("id", "name", "camera", "time")}
    return json.dumps(fields).encode()
