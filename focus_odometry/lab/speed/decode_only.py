"""What `replay` is measured against: `python -m focus_odometry.lab.speed.decode_only BAG TOPIC...`."""

import sys
from pathlib import Path

from rosbags.highlevel import AnyReader


def decode(bag: Path, topics: list[str]) -> None:
    with AnyReader([bag]) as reader:
        for connection, _, data in reader.messages([each for each in reader.connections if each.topic in topics]):
            reader.deserialize(data, connection.msgtype)


if __name__ == "__main__":
    decode(Path(sys.argv[1]), sys.argv[2:])
