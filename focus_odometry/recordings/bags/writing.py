"""Writing a ROS 2 bag: a folder with one compressed mcap file."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from focus_odometry.atomic import atomic_folder
from focus_odometry.recordings.bags.files import METADATA

# A header's seconds are an int32.
END_OF_STAMPS_NS = 2**31 * 1_000_000_000
STORE = get_typestore(Stores.ROS2_JAZZY)


class Serialized(NamedTuple):
    """A message that is CDR already."""

    type_name: str
    data: bytes


WriteMessage = Callable[[int, str, Any], None]
"""Takes the time of recording in nanoseconds, the topic and the message."""


@contextmanager
def new_bag(
    path: Path, mark: str, labels: Mapping[str, str], other_files: Collection[str] = ()
) -> Iterator[tuple[Path, WriteMessage]]:
    """Gives the folder to be, and the way to write. It becomes `path` only if the block succeeds.

    `mark` and `labels` go into the metadata. Only a bag with that mark, and at most `other_files`, is replaced.
    """

    def is_earlier_output(folder: Path) -> bool:
        own_files = {METADATA, f"{folder.name}.mcap", *other_files}
        is_marked = (folder / METADATA).is_file() and mark.encode() in (folder / METADATA).read_bytes()
        return is_marked and all(file.name in own_files for file in folder.iterdir())

    def write(received_ns: int, topic: str, message: Any) -> None:
        if not isinstance(message, Serialized):
            message = Serialized(message.__msgtype__, bytes(STORE.serialize_cdr(message, message.__msgtype__)))
        if topic not in connections:
            connections[topic] = writer.add_connection(topic, message.type_name, typestore=STORE)
        writer.write(connections[topic], received_ns, message.data)

    connections: dict[str, Any] = {}
    with atomic_folder(path, may_replace=is_earlier_output) as folder:
        writer = Writer(folder, version=8, storage_plugin=StoragePlugin.MCAP)
        writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        for name, label in {mark: "1", **labels}.items():
            writer.set_custom_data(name, label)
        with writer:
            yield folder, write


def geometry(name: str, *fields: Any) -> Any:
    return STORE.types[f"geometry_msgs/msg/{name}"](*fields)


def header(stamp_ns: int, frame: str) -> Any:
    stamp = STORE.types["builtin_interfaces/msg/Time"](*divmod(stamp_ns, 10**9))
    return STORE.types["std_msgs/msg/Header"](stamp, frame)
