"""Storage files that their recorder never finished, read from the start to the first damage."""

import contextlib
import io
import shutil
import sqlite3
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO

import lz4.frame

from focus_odometry.recordings.bags.storage import Channel, RawMessage
from focus_odometry.recordings.bags.zstd import zstd

# Record layouts are from mcap.dev/spec. Libraries give up a cut chunk whole, and one chunk can be all of a bag.
MCAP_MAGIC = b"\x89MCAP0\r\n"
SCHEMA, CHANNEL, MESSAGE, CHUNK = 3, 4, 5, 6
RECORD_HEAD = struct.Struct("<BQ")
MESSAGE_HEAD = struct.Struct("<HIQQ")
CHUNK_HEAD_BYTES = 28
DECOMPRESSORS = {"zstd": zstd.ZstdDecompressor, "lz4": lz4.frame.LZ4FrameDecompressor}
PIECE_BYTES = 4096


class CutMcap:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._channels: dict[int, tuple[str, str, str]] = {}
        counts = Counter(channel for channel, _, _ in self._messages())
        self.channels = [Channel(*channel, counts[key]) for key, channel in self._channels.items()]

    def read(self, topics: Collection[str]) -> Iterator[RawMessage]:
        wanted = {key: topic for key, (topic, _, _) in self._channels.items() if topic in topics}
        for channel, received_ns, data in self._messages():
            if channel in wanted:
                yield wanted[channel], received_ns, data

    def close(self) -> None:
        """The file is open only while it is read."""

    def _messages(self) -> Iterator[tuple[int, int, bytes]]:
        schemas = {0: ("", "")}
        with self._file.open("rb") as stream, contextlib.suppress(struct.error, KeyError):
            if stream.read(len(MCAP_MAGIC)) != MCAP_MAGIC:
                return
            for opcode, body in _records(stream, self._file.stat().st_size):
                if opcode == MESSAGE:
                    channel, _, received_ns, _ = MESSAGE_HEAD.unpack_from(body)
                    yield channel, received_ns, body[MESSAGE_HEAD.size :]
                elif opcode == SCHEMA:
                    name, encoding, definition = _strings(body, 2, count=3)
                    schemas[struct.unpack_from("<H", body)[0]] = name, definition if encoding == "ros2msg" else ""
                elif opcode == CHANNEL:
                    key, schema = struct.unpack_from("<HH", body)
                    self._channels[key] = (_strings(body, 4, count=1)[0], *schemas[schema])


class CutSqlite:
    """Works on a copy, since SQLite must write to take up the log that a killed recorder leaves."""

    def __init__(self, file: Path, scratch: Path) -> None:
        copy = scratch / f"copy of {file.name}"
        shutil.copyfile(file, copy)
        if write_ahead_log(file).exists():
            shutil.copyfile(write_ahead_log(file), write_ahead_log(copy))
        self._database = sqlite3.connect(copy)
        self._topics: dict[int, tuple[str, str]] = {}
        with contextlib.suppress(sqlite3.DatabaseError):
            # This lets SQLite open a file that is shorter than its header says.
            self._database.execute("PRAGMA writable_schema = ON")
            self._topics = {row[0]: row[1:] for row in self._database.execute("SELECT id, name, type FROM topics")}
        counts = Counter(topic for topic, _, _ in self.read([topic for topic, _ in self._topics.values()]))
        self.channels = [Channel(topic, type_name, "", counts[topic]) for topic, type_name in self._topics.values()]

    def read(self, topics: Collection[str]) -> Iterator[RawMessage]:
        wanted = {key: topic for key, (topic, _) in self._topics.items() if topic in topics}
        with contextlib.suppress(sqlite3.DatabaseError):
            for key, received_ns, data in self._database.execute("SELECT topic_id, timestamp, data FROM messages"):
                if key in wanted and data:
                    yield wanted[key], received_ns, data

    def close(self) -> None:
        self._database.close()


def write_ahead_log(file: Path) -> Path:
    return file.with_name(f"{file.name}-wal")


def _records(stream: BinaryIO, size: int) -> Iterator[tuple[int, bytes]]:
    """Whole records, with chunks opened. Zeros, which a power loss often leaves, are no record."""
    while len(head := stream.read(RECORD_HEAD.size)) == RECORD_HEAD.size and head[0]:
        opcode, length = RECORD_HEAD.unpack(head)
        body = stream.read(min(length, size))
        if opcode == CHUNK:
            content = _chunk_content(body)
            yield from _records(io.BytesIO(content), len(content))
        elif len(body) == length:
            yield opcode, body


def _chunk_content(body: bytes) -> bytes:
    (compression,) = _strings(body, CHUNK_HEAD_BYTES, count=1)
    # The name has a 4-byte length before it and the content an 8-byte one.
    content = body[CHUNK_HEAD_BYTES + 4 + len(compression) + 8 :]
    if compression not in DECOMPRESSORS:
        return content
    # Piece by piece, since a call that meets the damage gives nothing.
    decompressor, pieces = DECOMPRESSORS[compression](), []
    with contextlib.suppress(zstd.ZstdError, RuntimeError, EOFError):
        for start in range(0, len(content), PIECE_BYTES):
            pieces.append(decompressor.decompress(content[start : start + PIECE_BYTES]))
    return b"".join(pieces)


def _strings(body: bytes, offset: int, count: int) -> list[str]:
    strings = []
    for _ in range(count):
        (length,) = struct.unpack_from("<I", body, offset)
        offset += 4 + length
        strings.append(body[offset - length : offset].decode(errors="replace"))
    return strings
