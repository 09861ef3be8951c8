"""Streaming the messages of any ROS 2 or ROS 1 bag."""

import contextlib
import functools
import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from focus_odometry.errors import FocusError
from focus_odometry.estimation.adapters.registry import describe_types
from focus_odometry.recordings.bags.files import is_bag, storage_files, unpacked
from focus_odometry.recordings.bags.salvage import CutMcap, CutSqlite, write_ahead_log
from focus_odometry.recordings.bags.storage import Channel, IntactStorage, RawMessage, Storage
from focus_odometry.recordings.bags.zstd import zstd

__all__ = ["Bag", "is_bag"]

# A CDR message starts with a zero byte, so this marks one that was compressed.
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


class Bag:
    """A bag's folder or one storage file. Use it as a context manager.

    What had to be skipped is in `warnings`, which is complete once the messages have been read.
    """

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self.warnings: list[str] = []
        self._cut_files: set[Path] = set()
        try:
            with contextlib.ExitStack() as stack:
                self.files = storage_files(self.path, self.warnings)
                self._storages = {file: self._open(file, stack) for file in self.files}
                self._channels = [channel for storage in self._storages.values() for channel in storage.channels]
                if self._cut_files and not self._channels:
                    raise FocusError(f"'{self.path}' is damaged or not a bag: nothing in it can be read.")
                self._cleanup = stack.pop_all()
        except OSError as error:
            raise FocusError(f"Cannot read the bag '{self.path}': {error.strerror or error}.") from None
        self.topics = {channel.topic: channel.type_name for channel in self._channels}
        """Each topic's type, such as sensor_msgs/msg/Imu."""

    def __enter__(self) -> "Bag":
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def count(self, topics: Collection[str]) -> int:
        return sum(channel.messages for channel in self._channels if channel.topic in topics)

    def topics_of(self, types: Collection[str]) -> list[str]:
        """Those that have messages of one of `types`."""
        return sorted(topic for topic, kind in self.topics.items() if kind in types and self.count([topic]))

    def find_topic(self, name: str, types: Collection[str], parameter: str) -> str:
        """The bag's spelling of a topic, which must have messages of one of `types`."""
        topic = next((topic for topic in self.topics if topic.lstrip("/") == name.lstrip("/")), None)
        if topic is None:
            problem = f"The bag has no topic '{name}'"
        elif self.topics[topic] not in types:
            problem = f"The topic '{name}' is {self.topics[topic]}"
        elif not self.count([topic]):
            problem = f"The topic '{name}' has no messages"
        else:
            return topic
        kinds = describe_types(tuple(types))
        fitting = self.topics_of(types)
        if not fitting:
            raise FocusError(f"{problem}, and {parameter} needs {kinds}, of which the bag has none.")
        raise FocusError(f"{problem}. Set {parameter} to one of its {kinds} topics: {', '.join(fitting)}")

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, int, Any]]:
        """Topic, time of recording in nanoseconds and message, in order. Other topics are not decoded."""
        decoders = {
            channel.topic: functools.partial(_typestore(channel).deserialize_cdr, typename=channel.type_name)
            for channel in self._channels
            if channel.topic in topics
        }
        undecodable: Counter[str] = Counter()
        for topic, received_ns, data in self.raw_messages(topics):
            try:
                message = decoders[topic](data)
            except Exception:  # Damaged bytes raise whatever the generated decoder trips over.
                undecodable[topic] += 1
                continue
            yield topic, received_ns, message
        for topic, count in undecodable.items():
            if count == self.count([topic]):
                raise FocusError(f"No message on '{topic}' can be decoded as {self.topics[topic]}.")
            self.warn(f"{count} damaged message(s) on '{topic}' were skipped.")

    def raw_messages(self, topics: Collection[str]) -> Iterator[RawMessage]:
        """As `messages`, but as CDR bytes, whatever the bag stores. Those that cannot be made so are empty."""
        from_ros1 = {
            channel.topic: functools.partial(_typestore(channel).ros1_to_cdr, typename=channel.type_name)
            for channel in self._channels
            if channel.topic in topics and any(file.suffix == ".bag" for file in self.files)
        }
        for topic, received_ns, data in self._stored_messages(topics):
            if from_ros1 or data[:4] == ZSTD_MAGIC:
                try:
                    data = bytes(from_ros1[topic](data)) if from_ros1 else zstd.decompress(data)
                except Exception:  # As in decoding.
                    data = b""
            yield topic, received_ns, data

    def deserializer(self, topic: str) -> Callable[[bytes], Any] | None:
        """Makes objects of the topic's raw messages. None if the bag has no definition for them."""
        channel = next(channel for channel in self._channels if channel.topic == topic)
        if not channel.definition:
            return None
        return functools.partial(_typestore(channel).deserialize_cdr, typename=channel.type_name)

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)

    def _open(self, file: Path, stack: contextlib.ExitStack) -> Storage:
        def scratch() -> Path:
            return Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="focus-odometry-")))

        plain = unpacked(file, scratch()) if file.suffix == ".zstd" else file
        storage: Storage | None = None
        if not (write_ahead_log(plain).exists() and write_ahead_log(plain).stat().st_size):
            with contextlib.suppress(Exception):  # Each storage library has its own errors for a damaged file.
                storage = IntactStorage(plain)
        if storage is None:
            if plain.suffix == ".bag":
                raise FocusError(f"'{file}' is not a finished ROS 1 bag. If it was cut, run `rosbag reindex` on it.")
            storage = CutMcap(plain) if plain.suffix == ".mcap" else CutSqlite(plain, scratch())
            self._cut_files.add(file)
        stack.callback(storage.close)
        return storage

    def _stored_messages(self, topics: Collection[str]) -> Iterator[RawMessage]:
        first_ns = last_ns = None
        for file, storage in self._storages.items():
            try:
                for raw in storage.read(topics):
                    last_ns = raw[1]
                    first_ns = last_ns if first_ns is None else first_ns
                    yield raw
            except Exception:  # As in opening.
                self._cut_files.add(file)
            if file in self._cut_files and first_ns is not None and last_ns is not None:
                self.warn(
                    f"'{file}' is cut short or damaged. What is readable ended at {last_ns * 1e-9:.3f}, "
                    f"{(last_ns - first_ns) * 1e-9:.2f} s into the bag."
                )
            elif file in self._cut_files:
                self.warn(f"'{file}' is cut short or damaged, and ended before the first message.")


def _typestore(channel: Channel) -> Typestore:
    """One that knows the channel's type."""
    store, name = get_typestore(Stores.ROS2_HUMBLE), channel.type_name
    if name not in store.fielddefs:
        if not channel.definition:
            raise FocusError(f"The bag does not define {name}, the type of '{channel.topic}'.")
        try:
            types = get_types_from_msg(channel.definition, name)
            store.register({key: fields for key, fields in types.items() if key not in store.fielddefs})
        except TypesysError:
            raise FocusError(f"The bag's definition of {name} cannot be read.") from None
    return store
