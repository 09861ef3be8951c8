"""Outputs that appear whole or not at all."""

import os
import signal
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType

from focus_odometry.errors import FocusError


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Gives a path of the same name to write to. It replaces `path` only if the block succeeds."""
    if path.is_dir():
        raise FocusError(f"'{path}' is a folder. Name a file to write.")
    if path.exists() and not path.is_file():
        raise FocusError(f"'{path}' is not a regular file. Name a file to write.")
    with _staged(path) as (draft, target):
        yield draft
        os.replace(draft, target)


@contextmanager
def atomic_folder(path: Path, may_replace: Callable[[Path], bool] = lambda _: False) -> Iterator[Path]:
    """Gives a path of the same name at which to create a folder. It becomes `path` only if the block succeeds.

    A folder with something in it is replaced only if `may_replace` knows it as an earlier output.
    """
    if path.exists() and not (path.is_dir() and (not any(path.iterdir()) or may_replace(path))):
        raise FocusError(f"'{path}' exists and is not an earlier output of this kind. Choose another name.")
    with _staged(path) as (draft, target):
        yield draft
        earlier = draft.with_name(f"{draft.name}.earlier")
        try:
            if target.exists():
                os.replace(target, earlier)
            os.replace(draft, target)
        finally:
            if earlier.exists() and not target.exists():
                os.replace(earlier, target)


def require_apart(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse an output that is an input or another output, or a folder that holds one."""
    taken = [path.resolve() for path in inputs]
    for output in outputs:
        target = output.resolve()
        for other in taken:
            if other.is_relative_to(target) or (target.exists() and other.exists() and target.samefile(other)):
                raise FocusError(f"Writing '{output}' would overwrite '{other}'. Choose another name.")
        taken.append(target)


@contextmanager
def _staged(path: Path) -> Iterator[tuple[Path, Path]]:
    """A draft in a hidden folder beside the target, so that renaming it is one step."""
    target = path.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with _exit_on_sigterm(), tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as folder:
            yield Path(folder) / path.absolute().name, target
    except OSError as error:
        raise FocusError(f"Cannot write '{path}': {error.strerror or error}.") from None


@contextmanager
def _exit_on_sigterm() -> Iterator[None]:
    """By default SIGTERM ends Python without unwinding, which would leave the draft behind."""

    def leave(number: int, _: FrameType | None) -> None:
        raise SystemExit(128 + number)

    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, leave)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
