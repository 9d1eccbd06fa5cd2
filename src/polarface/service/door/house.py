"""What goes to the MQTT broker, and when."""

import json
from collections.abc import Mapping

from polarface.recognizer import Recognizer
from polarface.service.door.broker import Broker
from polarface.service.door.config import Mqtt
from polarface.service.door.discovery import Discovery, arrival
from polarface.service.door.messages import VisitMessage, last_seen
from polarface.service.door.topics import Retained, Topics, states


class House:
    """What is retained follows from the gallery and the history, so it forgets what they do."""

    def __init__(self, settings: Mqtt, recognizer: Recognizer) -> None:
        self._settings, self._recognizer = settings, recognizer
        self._topics = Topics(settings.topic)
        prefix = settings.discovery or Mqtt.discovery  # what an earlier run left there is cleared
        self._discovery = Discovery(str(prefix), self._topics, settings.faces)
        self.broker = Broker(settings, [self._discovery.filter, *self._topics.filters])
        self.fault = self.broker.fault
        self._retained: Retained = {}
        self._shown: object = None

    def update(self, is_up: Mapping[str, bool]) -> None:
        if self._shown != (now := (self._recognizer.revisions(), is_up)):
            seen = last_seen(self._recognizer)
            retained = states(self._topics, is_up, seen, self._settings.faces)
            if self._settings.discovery:
                retained |= self._discovery.configs(is_up, seen.people)
            self._retained, self._shown = retained, now
        self.broker.retain(self._retained)

    def announce(self, message: VisitMessage) -> None:
        self.broker.publish(self._topics.visits, json.dumps(message).encode())
        if message["type"] == "arrived":
            topic = self._topics.camera(message["camera"], "arrival")
            self.broker.publish(topic, json.dumps(arrival(message)).encode())
