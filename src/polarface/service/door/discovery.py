"""The entities that Home Assistant finds by itself (home-assistant.io/integrations/mqtt).

A name goes only into fields that are plain text there, and never into a template.
"""

import json
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from polarface.service.door.messages import VisitMessage
from polarface.service.door.topics import Retained, Topics, digest

type _Entity = tuple[str, str, dict[str, Any]]
"""Its platform, what tells it from its owner's others, and its settings."""

# `value` is empty when a topic is cleared. A state may have no more than 255 characters.
_LAST_PERSON = "{{ (value_json.name or 'Stranger')[:255] if value and value_json.id else None }}"


class Discovery(NamedTuple):
    prefix: str
    topics: Topics
    faces: bool

    @property
    def filter(self) -> str:
        return f"{self.prefix}/+/{self.topics.root}/+/config"

    def configs(self, cameras: Iterable[str], people: Iterable[str]) -> Retained:
        """Each camera is a device, and the people share one."""
        root = self.topics.root
        configs: Retained = {}
        for name in cameras:
            owner = f"camera-{digest(name)}"
            device = {"identifiers": [f"{root}-{owner}"], "name": f"{root} {name}"}
            configs.update(self._config(owner, device, each) for each in self._of_camera(name))
        for name in people:
            owner, device = f"person-{digest(name)}", {"identifiers": [root], "name": root}
            configs.update(self._config(owner, device, each) for each in self._of_person(name))
        return configs

    def _of_camera(self, name: str) -> Iterator[_Entity]:
        topic = partial(self.topics.camera, name)
        kinds = {"event_types": ["known", "stranger"]}
        yield "event", "arrival", {"name": "Arrival", "state_topic": topic("arrival"), **kinds}
        last = {"value_template": _LAST_PERSON, "json_attributes_topic": topic("last")}
        yield "sensor", "last", {"name": "Last person", "state_topic": topic("last"), **last}
        up = {"device_class": "connectivity", "payload_on": "up", "payload_off": "down"}
        yield "binary_sensor", "up", {"name": "Camera", "state_topic": topic("state"), **up}
        if self.faces:
            yield "image", "face", {"name": "Last face", "image_topic": topic("face")}

    def _of_person(self, name: str) -> Iterator[_Entity]:
        topic = {"state_topic": self.topics.person(name)}
        when = {
            "value_template": "{{ value_json.time if value else None }}",
            "device_class": "timestamp",
        }
        yield "sensor", "time", {"name": f"{name} last seen", **topic, **when}
        where = {"value_template": "{{ value_json.camera if value else None }}"}
        yield "sensor", "camera", {"name": f"{name} last camera", **topic, **where}

    def _config(self, owner: str, device: dict[str, Any], entity: _Entity) -> tuple[str, bytes]:
        (platform, key, settings), root = entity, self.topics.root
        config = {
            **settings,
            "unique_id": f"{root}-{owner}-{key}",
            "availability_topic": self.topics.available,
            "device": device,
            "origin": {"name": "polarface"},
        }
        return f"{self.prefix}/{platform}/{root}/{owner}-{key}/config", json.dumps(config).encode()


def arrival(message: VisitMessage) -> VisitMessage:
    """Return what an event entity takes. The other fields become its attributes."""
    return {"event_type": "stranger" if message["name"] is None else "known", **message}
