"""One storage file of a bag, as channels and undecoded messages."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple, Protocol

from rosbags import rosbag1, rosbag2
from rosbags.interfaces import MessageDefinitionFormat

RawMessage = tuple[str, int, bytes]
"""The topic, the time of recording in nanoseconds, and the serialised message."""


class Channel(NamedTuple):
    topic: str
    type_name: str
    definition: str
    """In .msg syntax; empty if the file has none."""
    messages: int


class Storage(Protocol):
    channels: list[Channel]

    def read(self, topics: Collection[str]) -> Iterator[RawMessage]: ...

    def close(self) -> None: ...


class IntactStorage:
    """A file that its recorder finished, read through its index."""

    def __init__(self, file: Path) -> None:
        self._reader = rosbag1.Reader(file) if file.suffix == ".bag" else rosbag2.Reader(file)
        self._reader.open()
        self.channels = [
            Channel(
                connection.topic,
                connection.msgtype,
                connection.msgdef.data if connection.msgdef.format == MessageDefinitionFormat.MSG else "",
                connection.msgcount,
            )
            for connection in self._reader.connections
        ]

    def read(self, topics: Collection[str]) -> Iterator[RawMessage]:
        connections = [connection for connection in self._reader.connections if connection.topic in topics]
        # To rosbags, no connections means all of them.
        if connections:
            for connection, received_ns, data in self._reader.messages(connections):
                yield connection.topic, received_ns, data

    def close(self) -> None:
        self._reader.close()
