"""Whatever a command prints stays text, even if it comes from a file or a topic's name."""

import contextlib
import re
import sys
from collections.abc import Iterator
from typing import Any, TextIO

from focus_odometry.errors import printable

# A progress bar starts or ends what it writes with a carriage return.
_LINE = re.compile(r"(?!\A\r)(?:[^\n\t\r]|\r(?!\Z))+")


class _TextOnly:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        return self._stream.write(_LINE.sub(lambda line: printable(line[0]), text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextlib.contextmanager
def text_only() -> Iterator[None]:
    with contextlib.redirect_stdout(_TextOnly(sys.stdout)), contextlib.redirect_stderr(_TextOnly(sys.stderr)):
        yield
