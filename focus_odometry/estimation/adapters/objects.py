"""Samples from messages' objects, of whatever type they turn out to be."""

from typing import Any

from focus_odometry.errors import FocusError
from focus_odometry.estimation.adapters.reader import TopicReader
from focus_odometry.estimation.adapters.registry import ADAPTERS
from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.samples import Received
from focus_odometry.estimation.status import Fault
from focus_odometry.parameters import Parameters


class ObjectReader:
    def __init__(self, parameters: Parameters, events: EventLog) -> None:
        self._parameters, self._events = parameters, events
        self._readers: dict[str, TopicReader] = {}

    def read(self, message: Any, received_ns: int) -> list[Received]:
        reader = self._reader(message)
        samples = reader.read(message, received_ns, is_object=True)
        if reader.dropped:
            self._events.dropped.update({f"{reader.topic}: {cause}": count for cause, count in reader.dropped.items()})
            reader.dropped.clear()
        refusal = next(filter(None, (each.refusal for each in self._readers.values())), None)
        self._events.report("messages", Fault("messages", refusal, lasting=False) if refusal else None)
        return samples

    def _reader(self, message: Any) -> TopicReader:
        for reader in self._readers.values():
            if all(hasattr(message, name) for name in reader.adapter.marks):
                return reader
        for adapter in ADAPTERS.values():
            if all(hasattr(message, name) for name in adapter.marks):
                parameters = self._parameters
                topic = parameters.joint_states_topic if "joints" in adapter.gives else parameters.imu_topic
                reader = TopicReader(topic, adapter, parameters.joint_names, True, True)
                return self._readers.setdefault(adapter.type_name, reader)
        raise FocusError(f"A {type(message).__name__} is none of the known messages: {', '.join(ADAPTERS)}.")
